from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tioc_ros.camera.features.presence import presence_vectors
from tioc_ros.camera.simulator.detector import DetectorNoise, detect_ball
from tioc_ros.camera.simulator.game import simulate_game, simulate_play, simulate_split, varied_game
from tioc_ros.camera.world.field import on_court
from tioc_ros.camera.world.recording import sequence_slices
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.cli.main import main
from tioc_ros.files.recording import read_recording
from tioc_ros.settings.camera import Court
from tioc_ros.settings.sports import SPORTS


@pytest.fixture(scope="module")
def play():
    return simulate_play(1, 1200, 20)


def test_the_split_has_the_papers_size():
    train, test = simulate_split(0)
    lengths = [[part.stop - part.start for part in sequence_slices(half.players.time_s)] for half in (train, test)]
    assert np.shape(lengths) == (2, 23)
    assert np.mean(lengths) == pytest.approx(400, abs=1)
    assert np.median(np.diff(train.pan.time_s)) == pytest.approx(1 / 60)
    assert train.pan.time_s[-1] + 1 < test.pan.time_s[0]
    assert train.simulated and test.simulated


def test_a_seed_fixes_the_game():
    first, again, other = (simulate_game(seed, 2) for seed in (3, 3, 4))
    assert np.array_equal(first.players.people, again.players.people)
    assert abs(first.pan.pan_deg[:300] - other.pan.pan_deg[:300]).max() > 1


def test_the_play_is_the_same_at_any_rate_and_length(play):
    short = simulate_play(1, 30, 60)
    np.testing.assert_allclose(short.people_m[::3], play.people_m[:600], atol=1e-9)
    np.testing.assert_allclose(short.pan.pan_deg[::3], play.pan.pan_deg[:600], atol=1e-9)


def test_people_move_like_people_and_the_ball_changes_ends(play):
    speed_m_s = np.linalg.norm(np.diff(play.people_m, axis=0), axis=2) * 20
    assert 6 < speed_m_s.max() < 10
    assert 1 < speed_m_s.mean() < 3
    assert on_court(play.people_m, Court(), 2.0).all() and on_court(play.people_m, Court()).mean() > 0.99
    crossings = np.count_nonzero(np.diff(play.ball_m[:, 0] > 28.65 / 2))
    assert 10 < 1200 / crossings < 25


def test_the_operator_keeps_the_ball_in_view_and_often_rests(play):
    ball_deg = Viewpoint(Court().camera_x_m, Court().camera_y_m).pan_to(*play.ball_m.T[:2])
    assert np.mean(abs(ball_deg - play.pan.pan_deg) < 15) > 0.99
    assert 0.2 < np.mean(abs(np.diff(play.pan.pan_deg)) * 20 < 1) < 0.7


def test_detections_miss_people_and_invent_others(play):
    players = simulate_game(1, 1, 2000, 20).players
    distances_m = [np.linalg.norm(players.frame(k).people[:, None, :2] - play.people_m[k], axis=2) for k in range(2000)]
    assert 0.85 < np.mean([distance.min(axis=0) < 0.7 for distance in distances_m]) < 0.97
    assert 0.15 < np.mean(np.concatenate([distance.min(axis=1) > 1 for distance in distances_m])) < 0.35


def test_the_pan_is_not_linear_in_the_presence_features():
    game = simulate_game(2, 1, 20_000, 5)
    presence = presence_vectors(game.players, Court())
    linear = np.c_[presence, np.ones(len(presence))]

    def held_out_mse(features):
        weights = np.linalg.lstsq(features[:10_000], game.pan.pan_deg[:10_000], rcond=None)[0]
        return np.mean((features @ weights - game.pan.pan_deg)[10_000:] ** 2)

    shares = presence / presence[:, :2].sum(axis=1, keepdims=True)
    assert held_out_mse(np.c_[linear, shares, shares**2]) < 0.9 * held_out_mse(linear)


def test_the_game_fills_another_court():
    people_m = simulate_play(0, 120, 5, Court(length_m=14, width_m=8, camera_x_m=7)).people_m
    assert 13 < people_m[..., 0].max() <= 15 and 7 < people_m[..., 1].max() <= 9


def test_the_command_writes_both_halves_marked_as_simulated(tmp_path):
    for _ in range(2):
        assert main(["simulate", str(tmp_path), "--sequences", "4", "--frames", "50", "--seed", "7"]) == 0
    for name, half in zip(("train", "test"), simulate_split(7, 4, 50, ball=True), strict=True):
        written = read_recording(tmp_path / name)
        assert written.simulated
        np.testing.assert_allclose(written.ball.rows, half.ball.rows, atol=1e-5)
        np.testing.assert_allclose(written.pan.pan_deg, half.pan.pan_deg, atol=1e-5)


def test_a_game_too_large_is_refused(tmp_path, capsys):
    assert main(["simulate", str(tmp_path), "--sequences", "10000", "--frames", "100000"]) == 1
    assert "at most" in capsys.readouterr().err


@pytest.mark.parametrize("sport", SPORTS)
@pytest.mark.parametrize("seed", range(4))
def test_every_sport_is_played_at_both_ends_within_human_limits(sport, seed):
    recording, court, truth = varied_game(seed, sport, 600, 5)
    assert truth.players_m.shape == (3000, SPORTS[sport].players, 2) and court.sport == sport
    assert np.array_equal(recording.players.time_s, truth.time_s) and np.array_equal(
        recording.ball.time_s, truth.time_s
    )
    assert np.linalg.norm(np.diff(truth.players_m, axis=0), axis=2).max() * 5 < 10
    assert on_court(truth.players_m, court, 3.0).all() and on_court(truth.ball_m, court, 3.0).all()
    assert truth.ball_m[:, 2].min() > 0.1 and 2 < truth.ball_m[:, 2].max() < 11
    assert truth.ball_m[:, 0].min() < 0.25 * court.length_m and truth.ball_m[:, 0].max() > 0.75 * court.length_m


def test_keepers_stay_at_home_and_nobody_crosses_the_net():
    keepers_m = simulate_play(0, 600, 2, Court(40, 20, 20, -10, "handball")).players_m[:, [0, -1], 0]
    assert np.mean(abs(keepers_m - 20) > 14) > 0.95
    sides = np.sign(simulate_play(0, 600, 2, Court(18, 9, 9, -9, "volleyball")).players_m[..., 0] - 9)
    assert np.mean(abs(sides[:, :6].sum(axis=1) - sides[:, 6:].sum(axis=1)) == 12) > 0.95


def test_a_sport_without_a_style_is_played_like_another(monkeypatch):
    monkeypatch.setitem(SPORTS, "hockey", replace(SPORTS["soccer"], players=30))
    truth = simulate_play(0, 600, 2, SimpleNamespace(**vars(Court(90, 55, 45, -20)) | {"sport": "hockey"}))
    assert truth.players_m.shape[1] == 30 and np.ptp(truth.ball_m[:, 0]) > 70


def test_the_ball_is_added_only_if_asked_and_changes_nothing_else():
    plain, with_ball = simulate_split(0, 2, 50)[1], simulate_split(0, 2, 50, ball=True)[1]
    assert plain.ball is None and np.array_equal(with_ball.ball.time_s, plain.players.time_s)
    assert np.array_equal(plain.players.people, with_ball.players.people)


def test_a_ball_without_height_lies_where_the_line_of_sight_meets_the_floor(play):
    exact = DetectorNoise(
        ball_seen_share=1, ball_jitter_m=0, camera_height_m=12, head_share=0, spare_balls=0, clutter=0
    )
    rows = detect_ball(np.random.default_rng(0), exact, play.time_s, play.people_m, play.ball_m, Court()).rows
    camera_m = np.array([14.33, -14.8, 12])
    sights = [places_m - camera_m for places_m in (np.c_[rows[:, :2], np.zeros(len(rows))], play.ball_m)]
    np.testing.assert_allclose(*(sight / np.linalg.norm(sight, axis=1, keepdims=True) for sight in sights), atol=1e-4)
    assert np.isnan(rows[:, 2]).all()


def test_fitted_basketball_has_the_statistics_of_real_play(shared, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from benchmarks.simulator import compared

    real, simulated = compared(shared / "data" / "nba" / "train", hours=1)
    assert simulated == pytest.approx(real, rel=0.2, abs=0.9)
