import json

import numpy as np
import pytest
from policy_support import team

from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.cli.main import main
from tioc_ros.errors import InputError
from tioc_ros.files.model import read_model, write_model
from tioc_ros.files.recording import read_track, write_folder
from tioc_ros.workflows.run import make_policy, run_players


@pytest.fixture
def path(model, tmp_path):
    write_model(tmp_path / "model.npz", model)
    return tmp_path / "model.npz"


def rewrite(path, **changes):
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **(arrays | changes))


def test_a_model_read_back_commands_the_same(model, path):
    players = team(lambda now_s: 5 + now_s, 10)
    before, after = (run_players(make_policy(one, {}), players).pan_deg for one in (model, read_model(path)))
    assert np.array_equal(before, after)
    assert read_model(path).summary == model.summary


def test_a_truncated_or_damaged_model_is_one_clear_line(path):
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    flipped = [whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :] for at in rng.integers(9000, 99000, 5)]
    for damaged in [b"", b"time_s,pan_deg\n", whole[:100], whole[: len(whole) // 2], whole[:-1], *flipped]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"^\S*model.npz: .*truncated or damaged.*$"):
            read_model(path)


def test_a_later_version_asks_for_an_upgrade(path):
    with np.load(path) as archive:
        header = json.loads(archive["header"].item())
    rewrite(path, header=json.dumps(header | {"version": 99}))
    with pytest.raises(InputError, match=r"version 99.*upgrade"):
        read_model(path)


def test_a_pickle_is_never_loaded(path):
    rewrite(path, regression=np.array([{}], dtype=object))
    with pytest.raises(InputError, match="pickle"):
        read_model(path)


def test_train_and_run_from_the_command_line(tmp_path, capsys):
    game, model, track = tmp_path / "game", tmp_path / "model.npz", tmp_path / "track.csv"
    write_folder(game, simulate_game(0, 2, 100, 10.0))
    assert main(["train", str(game), "--out", str(model), "--max-speed", "7"]) == 0
    assert main(["run", str(model), str(game), "--out", str(game / "pan.csv")]) == 1
    assert "is one of the inputs" in capsys.readouterr().err
    (game / "pan.csv").unlink()
    assert main(["run", str(model), str(game), "--out", str(track)]) == 0
    assert track.read_text().splitlines()[2].startswith("0.016667,")
    assert abs(np.diff(read_track(track).pan_deg[:600])).max() * 60 == pytest.approx(7, abs=0.01)


def test_ctrl_c_in_training_leaves_the_earlier_model(path, tmp_path, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("tioc_ros.camera.methods.live.descent.adam_step", interrupt)
    write_folder(tmp_path / "game", simulate_game(0, 2, 100, 10.0))
    before = path.read_bytes()
    assert main(["train", str(tmp_path / "game"), "--out", str(path)]) == 130
    assert capsys.readouterr().err.endswith("tioc: interrupted\n")
    assert path.read_bytes() == before


def test_a_long_run_on_several_cores_gives_the_same_track_and_warnings(path, tmp_path, monkeypatch, caplog):
    game = simulate_game(0, 7, 100, 10.0, ball=True)
    game.players.rows[[500, -500], 0] = 5e6
    write_folder(tmp_path / "game", game)
    results = []
    for frames_per_part in (10_000, 150):
        monkeypatch.setattr("tioc_ros.workflows.run._FRAMES_PER_PART", frames_per_part)
        caplog.clear()
        assert main(["run", str(path), str(tmp_path / "game"), "--out", str(tmp_path / "track.csv")]) == 0
        results.append(((tmp_path / "track.csv").read_text(), caplog.messages))
    assert results[0] == results[1]
    assert "Dropped 2 frames" in results[1][1][-1]
