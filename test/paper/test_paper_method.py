import json
import logging
import subprocess
import sys

import numpy as np
import pytest

from tioc_ros.camera.features.presence import presence_vectors
from tioc_ros.camera.methods.paper.fitting import presence_at
from tioc_ros.camera.methods.paper.learned import PaperParameters
from tioc_ros.camera.methods.paper.predictor import NEWTON_STEPS, TEMPERATURE
from tioc_ros.camera.methods.paper.training import lattice_objective, train_paper
from tioc_ros.camera.metrics import score
from tioc_ros.camera.simulator.game import simulate_game, simulate_split
from tioc_ros.camera.world.recording import Demonstration, Frame, Presences, Track, demonstrations
from tioc_ros.camera.world.shot import angles_of, geometry_of
from tioc_ros.cli.main import main
from tioc_ros.evaluation.baselines import reg_const_track
from tioc_ros.files.model import read_model, write_model
from tioc_ros.game.smoothed import quick_learner
from tioc_ros.settings.camera import Court, Limits
from tioc_ros.settings.paper import Paper
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.run import make_policy, run_players
from tioc_ros.workflows.train import train

PAPER = {"train.method": "paper"}


@pytest.fixture(scope="module")
def split():
    return simulate_split(3)


@pytest.fixture(scope="module")
def model(split):
    return train([split[0]], PAPER)


def test_training_at_the_papers_size_proves_its_gap():
    shown = demonstrations(simulate_game(4, 23, 400, rate_hz=10.0))
    game, summary = train_paper(shown, Settings.of({"limits.max_accel_deg_s2": 100, "paper.tick_s": 0.1}))
    assert game.lattice.operator.allowed.shape == (305, 305)
    assert summary["converged"] and summary["gap_deg2"] <= 0.01
    assert game.weights[1] == pytest.approx(-1, abs=0.01)


def test_it_recovers_an_operator_who_lags_the_players():
    time_s = np.arange(0, 200, 0.1)

    def crowd(time_s):
        return 3 * np.sin(0.4 * time_s) + 2 * np.sin(0.17 * time_s)

    players = Presences(time_s, 5 + np.outer(crowd(time_s), np.eye(14)[0]))
    pan = Track(time_s, 100 + 4 * crowd(time_s - 0.5))
    game, _ = train_paper([Demonstration(players, pan)], Settings.of({"paper.gap_deg2": 0.1}))
    track = game.offline_track(players, Court(), Limits())
    ignoring_the_lag = np.mean((100 + 4 * crowd(time_s) - pan.pan_deg) ** 2)
    assert np.mean((track.pan_deg - pan.at(track.time_s)) ** 2) < 0.2 * ignoring_the_lag


def test_advlearn_beats_regconst_on_simulated_play(model, split):
    test = split[1]
    adv_learn = model.learned.offline_track(test.players, model.court, model.limits)
    errors = [
        np.mean((track.pan_deg - test.pan.at(track.time_s)) ** 2)
        for track in (adv_learn, reg_const_track(model, test.players, model.limits))
    ]
    assert errors[0] < errors[1]


@pytest.mark.parametrize("clips", [23, 5])
def test_the_controller_beats_regconst_and_is_as_calm_as_the_operator(model, split, clips, tmp_path):
    write_model(tmp_path / "paper.npz", model if clips == 23 else train([simulate_split(3, 2 * clips)[0]], PAPER))
    model, shown = read_model(tmp_path / "paper.npz"), demonstrations(split[1])[:12]
    policy, operator = make_policy(model, {}), [one.pan for one in shown]
    ours = score(operator, [run_players(policy, one.players) for one in shown], model.limits)
    baseline = score(operator, [reg_const_track(model, one.players, model.limits) for one in shown], model.limits)
    assert ours.mse_deg2 < baseline.mse_deg2
    assert ours.accel_over_operator < 1.2


def test_the_ball_does_not_change_the_commands(model):
    game = simulate_game(5, 1, 200, ball=True)
    alone, with_ball = (run_players(make_policy(model, {}), game.players, ball) for ball in (None, game.ball))
    assert np.array_equal(alone.pan_deg, with_ball.pan_deg)


def test_a_stored_model_gives_the_learners_mixed_policy(model, split):
    game, slow = PaperParameters.from_stored(*model.learned.to_stored()), Limits(10, 30)
    presence = presence_vectors(split[1].players, model.court)[:360:12]
    found = game.equilibrium(presence, slow)
    path_deg = game.lattice.learner_pan_deg(slow)[found.learner.sample(np.random.default_rng(0))]
    assert found.converged and found.upper == model.learned.equilibrium(presence, slow).upper
    assert abs(np.diff(path_deg)).max() <= 10 * game.lattice.tick_s + 1e-9


@pytest.mark.parametrize(
    ("name", "damage"),
    [("weights", lambda a: a[:-1]), ("weights", lambda a: a * np.nan), ("grid", lambda a: a * [1, 1, 1e6, 1, 1])],
)
def test_damaged_arrays_are_refused(model, name, damage):
    arrays = dict(model.learned.to_stored()[1])
    with pytest.raises(ValueError, match=r"do not fit|paper\.angles"):
        PaperParameters.from_stored({}, arrays | {name: damage(arrays[name])})


def test_the_learner_has_fewer_transitions_than_the_operator(model):
    operator, learner = model.learned.transition_masks(Limits(10, 15))
    assert operator.shape == learner.shape == (305, 305)
    assert 0 < learner.sum() < operator.sum()


def test_the_controllers_quick_solve_is_near_the_proved_equilibriums_mean(model, split):
    game, differences_deg = model.learned, []
    pan_deg, lattice_game = game.lattice.learner_pan_deg(model.limits), game.lattice.game(model.limits)
    for shown in demonstrations(split[1])[:8]:
        time_s, tick_s = shown.players.time_s, game.lattice.tick_s
        ticks_s = time_s[0] + tick_s * np.arange(19)
        presence = presence_at(ticks_s, tick_s, time_s, presence_vectors(shown.players, model.court))
        quick = quick_learner(lattice_game, game.rewards(game.pull(presence)), TEMPERATURE, NEWTON_STEPS)
        differences_deg.append(quick @ pan_deg - game.equilibrium(presence, model.limits).learner.mean(pan_deg))
    assert np.sqrt(np.mean(np.square(differences_deg))) < 1.0


def test_the_live_track_is_causal_and_repeatable(model):
    players = simulate_game(5, 1, 600).players
    whole, part = (run_players(make_policy(model, {}), one) for one in (players, players.part(slice(0, 400))))
    assert np.ptp(part.pan_deg) > 1
    assert np.array_equal(whole.pan_deg[:390], part.pan_deg[:390])


@pytest.mark.parametrize("count", [1e-300, -5.0, 1e3, 1e30])
def test_an_absurd_presence_vector_gives_an_aim_on_the_lattice(model, count):
    predictor, lattice = model.learned.predictor(model, model.resolve({})), model.learned.lattice
    predictor.observe(Frame(0.0, presence=np.full(14, count)))
    pan_deg = angles_of(predictor.shots(np.linspace(0, 3, 31)), geometry_of(model.court, model.viewpoint), 0.0)[0]
    assert abs(pan_deg - lattice.centre_deg).max() <= 30.001 * lattice.cell_deg


def test_the_papers_algorithms_can_be_chosen_and_say_when_they_stop_short(caplog):
    shown = demonstrations(simulate_game(0, 2))
    with caplog.at_level(logging.WARNING):
        _, summary = train_paper(shown, Settings.of({"paper.solver": "gradient", "paper.max_iterations": 3}))
    assert not summary["converged"] and summary["iterations"] == 3
    assert "Algorithm 2 did not converge" in caplog.text


@pytest.mark.parametrize("halves", [("first_half", "second_half"), ("second_half", "first_half")])
def test_the_judge_calls_the_gym_tracks_valid(shared, tmp_path, halves):
    taught, filmed = (shared / "data/gym" / half for half in halves)
    model, track = str(tmp_path / "model.npz"), str(tmp_path / "track.csv")
    assert main(["train", str(taught), "--method", "paper", "--out", model]) == 0
    assert main(["run", model, str(filmed), "--out", track]) == 0
    judge = [
        sys.executable,
        shared / "tools/score_track.py",
        filmed / "pan.csv",
        track,
        "--max-speed=20",
        "--max-accel=30",
    ]
    assert json.loads(subprocess.run(judge, capture_output=True, check=True).stdout)["valid"]


def test_long_play_is_sampled_evenly_to_the_limit_on_steps():
    shown = demonstrations(simulate_game(0, 12, 300, rate_hz=10.0))
    whole, sample = (
        lattice_objective(shown, Court(), Limits(), Paper(max_training_steps=steps))[2] for steps in (10**6, 650)
    )
    assert 400 < sample.steps < 800 < whole.steps
    assert np.array_equal(sample.examples[2].paths, whole.examples[6].paths)


def test_long_play_is_used_whole_by_default():
    shown = demonstrations(simulate_game(0, 3, 300, rate_hz=10.0))
    once, often = (lattice_objective(times * shown, Court(), Limits(), Paper())[2] for times in (1, 40))
    assert often.steps == 40 * once.steps > 16_000
