"""The script behind `make builtin`, on a lesson too small to learn much from."""

from pathlib import Path

import numpy as np

from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.files.model import read_model, write_model
from tioc_ros.workflows.run import make_policy, run_players


def test_it_makes_a_model_that_is_stored_and_follows_the_play(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from scripts import make_builtin

    monkeypatch.setattr(make_builtin, "GAMES", {"basketball": 2, "volleyball": 1})
    monkeypatch.setattr(make_builtin, "STEPS", dict.fromkeys(make_builtin.STEPS, 20))
    monkeypatch.setattr(make_builtin, "_BREAKAWAY_ODDS", 1)
    write_model(tmp_path / "model.npz", make_builtin.builtin_model())
    game = simulate_game(3, 1, 600, 10.0)
    track = run_players(make_policy(read_model(tmp_path / "model.npz"), {}), game.players)
    assert np.corrcoef(track.pan_deg, game.pan.at(track.time_s))[0, 1] > 0.8
