"""The ball, with nothing learned."""

from dataclasses import replace

import numpy as np
import pytest
from vision_support import SIZE, Pipeline, gym, matched, pipeline, slid

from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.cli.main import main
from tioc_ros.files.points import write_points
from tioc_ros.files.recording import read_recording
from tioc_ros.settings.camera import Court
from tioc_ros.settings.vision import Detector
from tioc_ros.video.writing import write_film

TIME_S = np.arange(60) / 15
FLYING = np.s_[22:37]


def kicked():
    return Pipeline(gym().points(), SIZE, replace(Court(), sport="futsal"), Detector())


def bearings_deg(places_m, camera_m):
    return np.degrees(np.arctan2(places_m[..., 0] - camera_m[0], places_m[..., 1] - camera_m[1]))


def a_pass(peak_m):
    """Two players come on. From 1 to 2.6 s the ball flies from one to the other, who then runs off with it."""
    passer_m = np.c_[6 + TIME_S, np.full(60, 6.0)]
    catcher_m = np.c_[19 + TIME_S + 3 * (TIME_S - 2.6).clip(0), np.full(60, 9.0)]
    share = ((TIME_S - 1) / 1.6).clip(0, 1)[:, None]
    ball_m = np.c_[passer_m + share * (catcher_m - passer_m), 1 + 4 * (peak_m - 1) * share * (1 - share)]
    people_m = np.stack([passer_m, catcher_m], axis=1)
    return replace(simulate_play(0, 4, 15), time_s=TIME_S, people_m=people_m, ball_m=ball_m)


def assert_follows(candidates, play, frames):
    for ball, true_m in zip(candidates[frames], play.ball_m[frames], strict=True):
        found_deg, true_deg = (bearings_deg(places_m, gym().view.position_m) for places_m in (ball, true_m))
        assert found_deg == pytest.approx([true_deg], abs=1)
        assert np.isnan(ball[0, 2])


@pytest.mark.parametrize(("peak_m", "knock_px"), [(1.0, 0), (7.5, 0), (4.0, 30)])
def test_a_kicked_ball_is_followed_even_above_the_camera_and_then_stays_with_its_taker(peak_m, knock_px):
    play, detector = a_pass(peak_m), kicked()
    found = [detector.see(slid(one, knock_px * (at_s > 0.5), 0), at_s).ball for at_s, one in gym().frames(play)]
    assert not any(map(len, found[:15]))
    assert_follows(found, play, FLYING)
    assert_follows(found, play, np.s_[43:])


def test_a_basketball_has_no_candidates_until_it_is_learned():
    detector = pipeline()
    assert not any(len(detector.see(picture, time_s).ball) for time_s, picture in gym().frames(a_pass(4.0)))


def test_running_players_and_their_reflections_are_not_the_ball():
    play, detector = simulate_play(21, 8, 15), kicked()
    play.ball_m[:] = (0, -5, 0)
    found = [detector.see(picture, time_s).ball for time_s, picture in gym().frames(play)]
    assert np.mean([len(ball) for ball in found]) < 0.1


def test_the_command_writes_the_ball_and_keeps_one_that_is_there(tmp_path):
    play, out = a_pass(4.0), tmp_path / "game"
    write_film(tmp_path / "wide.mp4", (frame.picture for frame in gym().frames(play)), 15)
    write_points(tmp_path / "points.csv", replace(gym().points(), sport="futsal"))
    command = ["detect", str(tmp_path / "wide.mp4"), "--points", str(tmp_path / "points.csv"), "--out", str(out)]
    assert main(command) == 0
    ball, court = read_recording(out).ball, read_recording(out).court
    assert court.length_m == 28.65
    assert_follows([ball.frame(index).ball for index in range(60)], play, FLYING)
    (out / "players.csv").unlink()
    assert main(command) == 1


def test_real_soccer(shared, tmp_path):
    clip, camera_m = shared / "data/clips/soccer", (51.5, -15.4)
    arguments = ["detect", clip / "wide.mp4", "--points", clip / "points.csv", "--out", tmp_path, "--sport", "soccer"]
    assert main(list(map(str, arguments))) == 0
    found = read_recording(tmp_path)
    balls, people = (np.loadtxt(clip / f"true_{name}.csv", delimiter=",", skiprows=1) for name in ("ball", "people"))
    seen_deg = [bearings_deg(found.ball.frame(round(25 * time_s)).ball, camera_m) for time_s in balls[:, 0]]
    true_deg = bearings_deg(balls[:, 1:], camera_m)
    assert np.mean([(abs(seen - true) < 1.5).any() for seen, true in zip(seen_deg, true_deg, strict=True)]) == 1
    frames = [found.players.frame(25 * time_s) for time_s in (5, 9)]
    hits = sum(matched(frame.people, people[people[:, 0] == frame.time_s, 1:3], 2.5) for frame in frames)
    assert hits >= 0.9 * max(len(people), sum(len(frame.people) for frame in frames))
