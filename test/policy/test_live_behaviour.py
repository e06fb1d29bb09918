"""What the trained live policy does, on simulated play that it has not seen."""

import numpy as np
import pytest
from policy_support import imitation_score, lopsided_operator, mse, team

from tioc_ros.camera.features.presence import presence_vectors
from tioc_ros.camera.metrics import MOVING_DEG_S, score
from tioc_ros.camera.policy import Mode
from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.camera.world.recording import Detections, Presences, Recording, Track
from tioc_ros.camera.world.ticks import sequence_ticks
from tioc_ros.errors import InputError
from tioc_ros.evaluation.baselines import reg_const_track
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.workflows.run import make_policy, run_players
from tioc_ros.workflows.train import train

FROM_SCRATCH = {"live.builtin": False}
BENCH = [(x_m, 17.0) for x_m in range(4, 12)]


@pytest.fixture(scope="module")
def game():
    return simulate_game(2, 1, 60 * 180, 60.0)


def thinned(players, kept):
    return Detections.from_frames(players.time_s[kept], [players.frame(index).people for index in kept])


def run(model, players, overrides=None):
    return run_players(make_policy(model, overrides or {}), players)


@pytest.fixture(scope="module")
def ten_hz(game):
    return thinned(game.players, np.arange(0, len(game.players.time_s), 6))


def test_it_beats_the_baseline_as_calmly_as_the_operator(model, game, ten_hz):
    result = score([game.pan], [run(model, ten_hz)], model.limits)
    assert result.mse_deg2 < mse(reg_const_track(model, ten_hz, model.limits), game.pan) * 0.7
    assert result.accel_over_operator < 1.1
    assert result.moves_while_operator_rests < 0.08
    assert model.summary["expected_mse_low_deg2"] < result.mse_deg2 < model.summary["expected_mse_high_deg2"]


def test_from_scratch_it_learns_an_operator_whom_no_line_and_not_builtin_can_match():
    lesson, unseen = lopsided_operator(1, 300, 0.2), lopsided_operator(2, 120, 0.2)
    learned = imitation_score(train([lesson], FROM_SCRATCH), unseen)
    linear = imitation_score(train([lesson], FROM_SCRATCH | {"live.networks": False}), unseen)
    assert learned.mse_deg2 < 0.8 * linear.mse_deg2
    assert learned.mse_deg2 < 0.4 * imitation_score(read_model(BUILTIN), unseen).mse_deg2


@pytest.mark.parametrize("smoothing_s", [0.2, 2.0], ids=["lively", "calm"])
def test_from_scratch_it_becomes_as_calm_as_its_operator(smoothing_s):
    unseen = lopsided_operator(2, 120, smoothing_s)
    result = imitation_score(train([lopsided_operator(1, 300, smoothing_s)], FROM_SCRATCH), unseen)
    assert 0.8 < result.accel_over_operator < 1.2
    assert result.mse_deg2 < 0.5 * unseen.pan.pan_deg.var()


@pytest.mark.parametrize("cut", [1, 7, 333, 1200])
def test_cutting_off_the_future_changes_no_earlier_command(model, ten_hz, cut):
    whole, part = run(model, ten_hz), run(model, ten_hz.part(slice(0, cut)))
    assert np.array_equal(part.pan_deg, whole.pan_deg[: len(part.pan_deg)])
    assert part.time_s[-1] >= ten_hz.time_s[cut - 1]


def test_run_is_the_step_taken_tick_by_tick(model, game):
    players = thinned(game.players, np.sort(np.random.default_rng(0).choice(3000, 200, replace=False)))
    policy, stepped, handed = make_policy(model, {}), [], 0
    for ticks_s, arrived in sequence_ticks(players.time_s, 60):
        policy.reset()
        handed = np.searchsorted(players.time_s, ticks_s[0])
        for now_s, newest in zip(ticks_s, arrived, strict=True):
            stepped.append(policy.step(now_s, [players.frame(index) for index in range(handed, newest)]).pan_deg)
            handed = newest
    assert np.array_equal(stepped, run(model, players).pan_deg)


@pytest.mark.parametrize(("every", "worse"), [(1, 1.3), (30, 2.0), ("uneven", 1.5)])
def test_a_model_trained_at_ten_hertz_works_at_other_rates(model, game, ten_hz, every, worse):
    gaps = np.random.default_rng(0).integers(1, 25, 11000) if every == "uneven" else np.full(11000, every)
    kept = np.cumsum(gaps) - gaps[0]
    track = run(model, thinned(game.players, kept[kept < len(game.players.time_s)]))
    result = score([game.pan], [track], model.limits)
    assert result.mse_deg2 < worse * mse(run(model, ten_hz), game.pan)
    assert result.accel_over_operator < 1.3


def test_presence_vectors_alone_work_and_it_says_what_is_missing(model, game, ten_hz):
    policy = make_policy(model, {})
    run_players(policy, ten_hz.part(slice(0, 5)))
    assert policy.notes == []
    track = run_players(policy, Presences(ten_hz.time_s, presence_vectors(ten_hz, model.court)))
    assert mse(track, game.pan) < mse(reg_const_track(model, ten_hz, model.limits), game.pan)
    assert "Only presence vectors" in policy.notes[0]


def test_benches_and_spectators_do_not_draw_the_camera(model):
    spectators = [(x_m, -0.8) for x_m in np.linspace(1, 8, 12)]
    alone, watched = (run(model, team(lambda now_s: 22, 30, extras=extras)) for extras in ((), BENCH + spectators))
    assert watched.pan_deg[-600:] == pytest.approx(alone.pan_deg[-600:], abs=2)


@pytest.mark.parametrize("place", ["court.camera_", "mount."])
def test_on_another_field_it_faces_the_attack_from_where_the_camera_stands(model, place):
    venue = {"court.length_m": 40, "court.width_m": 20, f"{place}x_m": 20, f"{place}y_m": -8}
    track = run(model, team(lambda now_s: 7, 20, extras=[(38.5, 10)]), venue)
    assert track.pan_deg[-300:].mean() == pytest.approx(np.degrees(np.arctan2(7 - 20, 7.5 + 8)), abs=8)


def test_a_model_taught_without_keepers_is_not_drawn_by_one(model):
    attack, handball = team(lambda now_s: 9, 10), {"court.sport": "handball"}
    frames = [np.vstack([attack.frame(index).people, (38.5, 10 + np.sin(index / 9), 1)]) for index in range(100)]
    with_keeper = Detections.from_frames(attack.time_s, frames)
    assert run(model, with_keeper, handball).pan_deg == pytest.approx(run(model, attack, handball).pan_deg, abs=0.1)


def test_a_bench_alone_is_an_empty_court(model):
    policy, bench = make_policy(model, {}), Detections.from_frames(np.zeros(1), [np.c_[BENCH, np.ones(len(BENCH))]])
    assert policy.step(0.0, [bench.frame(0)]).mode is Mode.EMPTY


def test_half_court_play_brings_no_twitch(model):
    speed_deg_s = np.diff(run(model, team(lambda now_s: 22, 40, jitter_m=0.2, milling_m=0.3)).pan_deg[300:]) * 60
    assert np.mean(abs(speed_deg_s) > MOVING_DEG_S) < 0.02
    assert speed_deg_s.std() < 0.6


def test_a_slow_drift_has_no_stair_steps(model):
    track = run(model, team(lambda now_s: 6 + 0.4 * now_s, 40, milling_m=0))
    pan_deg = track.pan_deg[600:2000]
    ripple_deg = pan_deg[90:-90] - np.convolve(pan_deg, np.full(181, 1 / 181), "valid")
    assert np.ptp(pan_deg) > 10
    assert (np.maximum.accumulate(pan_deg) - pan_deg).max() < 0.2
    assert ripple_deg.std() < 0.1


def test_a_declared_delay_brings_no_overshoot_or_hunting(model):
    players = team(lambda now_s: np.interp(now_s, [5, 10], [7, 22]), 25)
    prompt, delayed = (run(model, players, {"control.delay_s": delay_s}).pan_deg for delay_s in (0.0, 0.3))
    assert delayed.max() < prompt.max() + 1
    assert abs(np.diff(delayed[-480:])).max() * 60 < min(abs(np.diff(prompt[-480:])).max() * 60 + 0.3, MOVING_DEG_S)


@pytest.mark.parametrize("seed", range(3))
def test_thirty_seconds_teach_a_usable_model_with_any_zero(game, ten_hz, seed):
    short = simulate_game(10 + seed, 1, 600, 20.0)
    small = train([Recording("short", short.players, Track(short.pan.time_s, short.pan.pan_deg + 100))], {})
    assert mse(run(small, ten_hz), Track(game.pan.time_s, game.pan.pan_deg + 100)) < game.pan.pan_deg.var() / 10


def test_pan_and_players_need_not_share_stamps():
    game = simulate_game(3, 3, 150, 10.0)
    pan = Track(game.pan.time_s[::3] + 0.013, game.pan.pan_deg[::3])
    assert (
        train([Recording("apart", game.players, pan)], {}).summary["validation_mse_from_people_deg2"]
        < pan.pan_deg.var()
    )


def test_too_little_play_is_refused():
    with pytest.raises(InputError, match="training needs"):
        train([simulate_game(0, 1, 20, 10.0)], {})


def test_a_lesson_whose_court_is_mostly_empty_still_trains():
    game = simulate_game(0, 1, 1500, 5.0)
    game.players.rows[game.players.first_row[150] :, 1] = 25.0
    assert train([game], {"checks.place": False}).summary["validation_mse_from_people_deg2"] < game.pan.pan_deg.var()
