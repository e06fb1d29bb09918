"""The built-in model: play that it has not seen, the ball, and moments when there is no game."""

import dataclasses

import numpy as np
import pytest
from policy_support import imitation_score, lopsided_operator, mse, team

from tioc_ros.camera.methods.live.recipe import FEATURES
from tioc_ros.camera.model import Activity
from tioc_ros.camera.policy import Mode
from tioc_ros.camera.simulator.detector import DetectorNoise, detect_ball, detect_people
from tioc_ros.camera.simulator.game import simulate_game, simulate_play, varied_game
from tioc_ros.camera.simulator.styles import STYLES
from tioc_ros.camera.world.recording import BallCandidates, Detections, Recording, Track
from tioc_ros.errors import InputError
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.workflows.evaluate import evaluate
from tioc_ros.workflows.run import make_policy, run_players
from tioc_ros.workflows.train import train

ALL_AXES = {"control.axes": "pan,tilt,zoom"}


@pytest.fixture(scope="module")
def builtin():
    return read_model(BUILTIN)


def scene(places_at, duration_s):
    """Detections at 10 Hz of `places_at(time)`, with jitter and misses."""
    rng, time_s = np.random.default_rng(0), np.arange(0, duration_s, 0.1)
    places = [np.reshape(places_at(now_s), (-1, 2)) for now_s in time_s]
    frames = [
        np.c_[one + rng.normal(0, 0.08, one.shape), np.ones(len(one))][rng.random(len(one)) > 0.05] for one in places
    ]
    return Detections.from_frames(time_s, frames)


def ring(x_m, now_s, count=10, pace=0.5):
    angles = 2 * np.pi * np.arange(count) / count + pace * now_s
    return np.c_[x_m + 3.5 * np.cos(angles), 7.6 + 4.5 * np.sin(angles)]


def mop(now_s):
    return [[3 + abs((1.2 * now_s) % 44 - 22), 6.0]]


def ball_at(players, places_at):
    rows = [np.reshape(places_at(now_s), (-1, 2)) for now_s in players.time_s]
    return BallCandidates.from_frames(players.time_s, [np.c_[one, np.tile([np.nan, 1], (len(one), 1))] for one in rows])


def test_it_was_made_with_todays_features(builtin):
    assert builtin.learned.features == FEATURES, "run `make builtin`"


@pytest.mark.parametrize("sport", ["basketball", "handball", "futsal", "soccer"])
def test_it_keeps_the_ball_in_the_picture_in_any_sport_with_goals(builtin, sport):
    recording, court, play = varied_game(5, sport, 120.0, 10.0)
    policy = make_policy(builtin, court.as_overrides() | ALL_AXES | {"zoom.max_deg": 90})
    track = run_players(policy, recording.players, recording.ball)
    off_deg = abs(policy.viewpoint.pan_to(*play.ball_m[:, :2].T) - track.at(play.time_s))
    assert np.mean(off_deg > np.interp(play.time_s, track.time_s, track.fov_deg) / 2) < 0.06
    assert np.std(np.diff(track.pan_deg[::12], 2)) / 0.2**2 < 6
    assert track.fov_deg.mean() < 0.65 * np.ptp(policy.pan_range_deg)


def test_its_zero_faces_the_centre_from_any_mount(builtin):
    policy = make_policy(builtin, {"court.sport": "handball", "mount.x_m": 5.0, "mount.y_m": 28.0})
    assert policy.viewpoint.pan_to(20.0, 10.0) == pytest.approx(0)


@pytest.mark.parametrize(
    ("places_at", "activity", "pans_deg"),
    [
        (mop, Activity.TOO_FEW, (-1, 1)),
        (lambda now_s: np.vstack([ring(6, now_s), ring(22.6, now_s)]), Activity.WARM_UP, (-25, -12)),
        (lambda now_s: np.vstack([ring(20, 0) * (1, 0.3) + (0, 10), mop(now_s)]), Activity.STANDING, (3, 25)),
    ],
)
def test_with_no_game_it_rests_wide_on_a_sensible_shot_and_says_why(builtin, places_at, activity, pans_deg):
    policy = make_policy(builtin, ALL_AXES)
    track = run_players(policy, scene(places_at, 40))
    assert np.ptp(track.pan_deg[600:]) < 0.5
    assert pans_deg[0] < track.pan_deg[-1] < pans_deg[1]
    assert track.fov_deg[-1] > 45
    assert policy.activity is activity


def test_it_is_back_within_a_second_when_play_starts(builtin):
    players = scene(lambda now_s: ring(7 + 2.5 * max(now_s - 10, 0), max(now_s - 10, 0)), 12)
    policy = make_policy(builtin, {"control.rate_hz": 10})
    modes = [policy.step(now_s, [players.frame(index)]).mode for index, now_s in enumerate(players.time_s)]
    assert (modes[99], modes[110]) == (Mode.IDLE, Mode.TRACKING)


@pytest.mark.parametrize("others", [[(1.0, 7.6)], [(2.0, 3.0), (2.5, 4.0), (3.0, 12.0), (4.0, 11.0)]])
def test_a_lone_keeper_or_idlers_do_not_hold_it(builtin, others):
    track = run_players(make_policy(builtin, {}), scene(lambda now_s: np.vstack([ring(22.6, now_s), others]), 20))
    assert track.pan_deg[480:].min() > 12


def test_it_goes_with_a_lone_breakaway_given_the_ball(builtin):
    def runner(now_s):
        return [[np.interp(now_s, [8, 11], [9.0, 26.5]), 7.6]]

    players = scene(lambda now_s: np.vstack([ring(5, now_s, 9), runner(now_s)]), 16)
    track = run_players(make_policy(builtin, {}), players, ball_at(players, runner))
    assert track.pan_deg[13 * 60 :].min() > 13


@pytest.mark.parametrize(
    "false_at",
    [
        lambda now_s: [[3.0, 7.0]],
        lambda now_s: [[14 - now_s % 12, 16.5]],
        lambda now_s: np.random.default_rng(int(now_s * 10)).random((5, 2)) * (28, 15),
    ],
    ids=["lying", "carried", "clutter"],
)
def test_a_false_ball_never_drags_it_off_the_play(builtin, false_at):
    players = team(lambda now_s: 22, 30, milling_m=1.5)
    assert run_players(make_policy(builtin, {}), players, ball_at(players, false_at)).pan_deg.min() > 8


def test_a_ball_that_is_wrong_for_seconds_does_no_worse_than_none(builtin):
    play = simulate_play(0, 300.0, 5.0, style=STYLES["basketball"])
    seen = np.random.default_rng(0), DetectorNoise(ball_spell_s=3.0, spare_balls=0, one_ball=True), play.time_s
    players = detect_people(*seen, play.people_m, builtin.court)
    policy = make_policy(builtin, {})
    truth = Track(play.time_s, policy.viewpoint.pan_to(*play.ball_m[:, :2].T))
    ball = detect_ball(*seen, play.people_m, play.ball_m, builtin.court)
    assert mse(run_players(policy, players, ball), truth) < mse(run_players(policy, players), truth)


def test_watching_adds_to_a_short_lesson_and_needs_the_ball():
    lesson, watched, unseen = (
        simulate_game(seed, 1, frames, 5.0, ball=True) for seed, frames in ((1, 150), (2, 3000), (3, 1500))
    )
    watched = dataclasses.replace(watched, pan=None)
    errors = [
        mse(run_players(make_policy(model, {}), unseen.players, unseen.ball), unseen.pan)
        for model in (read_model(BUILTIN), train([lesson], {}), train([lesson, watched], {}))
    ]
    assert errors[2] < errors[1] < errors[0]
    with pytest.raises(InputError, match="no ball to learn from"):
        train([dataclasses.replace(watched, ball=None)], {})


def test_a_long_lesson_teaches_an_aim_that_neither_it_nor_a_line_can_match(builtin):
    lesson, unseen = lopsided_operator(1, 920, 0.2), lopsided_operator(2, 600, 0.2)
    learned = imitation_score(train([lesson], {}), unseen)
    assert learned.mse_deg2 < 0.8 * imitation_score(train([lesson], {"live.networks": False}), unseen).mse_deg2
    assert learned.mse_deg2 < 0.4 * imitation_score(builtin, unseen).mse_deg2
    assert 0.9 < learned.accel_over_operator < 1.2


def test_a_calm_operators_lesson_calms_it(builtin):
    lesson, unseen = lopsided_operator(1, 300, 2.0), lopsided_operator(2, 120, 2.0)
    assert 0.8 < imitation_score(train([lesson], {}), unseen).accel_over_operator < 1.2
    assert imitation_score(builtin, unseen).accel_over_operator > 1.5


def test_a_slow_rig_learns_to_leave_early_and_other_limits_stay_sensible(model):
    slow, unseen = {"limits.max_speed_deg_s": 4, "limits.max_accel_deg_s2": 4}, simulate_game(3, 1, 3000, 5.0)
    imitating = train([simulate_game(1, 1, 3000, 5.0)], {"live.game": False})
    ours, theirs = (mse(run_players(make_policy(one, slow), unseen.players), unseen.pan) for one in (model, imitating))
    assert ours < 0.85 * theirs


def test_a_lessons_tilt_and_zoom_are_learned_whatever_their_zero():
    def with_framing(game):
        tilt_deg, fov_deg = 5 + 0.002 * game.pan.pan_deg**2, 20 + 0.3 * abs(game.pan.pan_deg)
        return Recording("", game.players, Track(game.pan.time_s, game.pan.pan_deg, tilt_deg, fov_deg))

    lesson, unseen = (with_framing(simulate_game(seed, 1, 900, 5.0)) for seed in (1, 2))
    model = train([lesson], {})
    track = run_players(make_policy(model, ALL_AXES), unseen.players)
    assert np.interp(unseen.pan.time_s, track.time_s, track.tilt_deg) == pytest.approx(unseen.pan.tilt_deg, abs=1.5)
    misses_deg = np.interp(unseen.pan.time_s, track.time_s, track.fov_deg) - unseen.pan.fov_deg
    assert np.mean(misses_deg**2) < 0.5 * unseen.pan.fov_deg.var()
    assert evaluate([model], [lesson], {}).verdict.answer == "trained on"
    assert "expected_mse_low_deg2" in model.summary


def test_a_short_lesson_says_that_it_cannot_tell():
    summary = train([simulate_game(0, 1, 100, 5.0)], {}).summary
    assert "too short to tell" in summary["advice"]
    assert "expected_mse_low_deg2" not in summary


def test_a_misspelt_setting_is_refused(builtin):
    with pytest.raises(InputError, match=r"did you mean 'limits\.max_speed_deg_s'"):
        make_policy(builtin, {"limits.max_speed": 3})
