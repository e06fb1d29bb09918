import tracemalloc

import cv2
import numpy as np
import pytest
from vision_support import NOBODY, gym, matched, pipeline

from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.cli.main import main
from tioc_ros.files.recording import read_players

LANE_M = np.array([[5.8, 7.6], [2.0, 4.5], [4.0, 10.5], [9.0, 5.0], [10.5, 12.0], [20.0, 3.0]])


def watch(detector, pictures, start_s, rate_hz=5):
    frames = [detector.see(picture, start_s + index / rate_hz) for index, picture in enumerate(pictures)]
    return [None if frame is None else frame.people for frame in frames]


def standing(count, people_m=LANE_M):
    return [gym().picture(people_m, 1.0 + index) for index in range(count)]


def settled(people_m, **settings):
    """Return a detector that has seen the empty gym, and then these people, up to 2 s."""
    detector = pipeline(**settings)
    watch(detector, [gym().picture(NOBODY)] * 5 + standing(5, people_m), 0.0)
    return detector


def assert_sees(people, truth_m):
    assert (matched(people, truth_m), len(people)) == (len(truth_m), len(truth_m))


def test_a_game_that_is_under_way_from_the_first_frame():
    play, detector = simulate_play(21, 14, 10), pipeline(margin_m=2.0)
    found = watch(detector, (frame.picture for frame in gym().frames(play)), 0.0, 10)[50:]
    hits = sum(map(matched, found, play.people_m[50:]))
    assert hits / (12 * len(found)) > 0.75
    assert hits / sum(map(len, found)) > 0.8


def test_players_who_stand_for_a_minute_are_kept_in_flat_memory_and_leave_no_ghosts():
    detector, pictures = settled(LANE_M), [gym().picture(LANE_M, time_s) for time_s in range(5)]
    tracemalloc.start()
    watch(detector, pictures, 2.0)
    before = tracemalloc.get_traced_memory()[0]
    for people in watch(detector, pictures * 24, 3.0, rate_hz=2):
        assert_sees(people, LANE_M)
    grown = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    assert grown < 100_000
    assert len(watch(detector, [gym().picture(NOBODY)], 63.0)[0]) == 0


def test_what_stands_past_the_limit_becomes_background():
    assert len(watch(settled(LANE_M, still_s=3.0), standing(20), 2.0)[-1]) == 0


def test_those_in_the_first_frame_leave_no_ghosts():
    moved_m = LANE_M + np.array([3, 0])
    found = watch(pipeline(), [gym().picture(LANE_M), *standing(8, moved_m)], 0.0)
    assert_sees(found[-1], moved_m)


@pytest.mark.parametrize("apart_m", [(0.45, 0.0), (0.35, 2.0)])
def test_people_who_touch_in_the_picture_are_split(apart_m):
    row_m = np.array([13.0, 4.0]) + np.arange(3)[:, None] * apart_m
    differs = cv2.absdiff(gym().picture(row_m), gym().picture(NOBODY)).max(axis=2) > 40
    areas = cv2.connectedComponentsWithStats(differs.astype(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    assert areas.max() > 0.8 * areas.sum()
    assert_sees(watch(settled(row_m), [gym().picture(row_m)], 2.0)[0], row_m)


def test_those_off_the_court_are_left_out():
    people_m = np.array([[10.0, 7.0], [12.0, 17.0], [16.0, -1.8], [-2.0, 8.0]])
    assert_sees(watch(settled(people_m), [gym().picture(people_m)], 2.0)[0], people_m[:1])


def half_dark(picture):
    return np.hstack([cv2.convertScaleAbs(picture[:, :400], alpha=0.5), picture[:, 400:]])


def sunlit(picture):
    patch = np.zeros(picture.shape, np.float32)
    patch[270:320, 480:560] = 0.4
    return cv2.multiply(picture, 1 + cv2.GaussianBlur(patch, (0, 0), 6), dtype=cv2.CV_8U)


@pytest.mark.parametrize(
    "light", [lambda p: cv2.convertScaleAbs(p, alpha=0.5), lambda p: cv2.convertScaleAbs(p, beta=40), half_dark, sunlit]
)
def test_standing_players_outlast_a_change_of_light(light):
    for people in watch(settled(LANE_M), map(light, standing(15)), 2.0)[4:]:
        assert_sees(people, LANE_M)


def test_a_blackout_gives_no_frames_and_costs_nothing_after():
    picture = gym().picture(LANE_M)
    *dark, after = watch(settled(LANE_M), [picture * 0] * 15 + [picture], 2.0)
    assert all(people is None for people in dark)
    assert_sees(after, LANE_M)


def test_stamps_may_jump_back():
    assert_sees(watch(settled(LANE_M), [gym().picture(LANE_M)] * 2, -100.0)[-1], LANE_M)


def test_real_video_through_the_command(shared, tmp_path):
    pets = shared / "data/pets"
    arguments = ["detect", pets / "walkers.avi", "--points", pets / "points.csv", "--out", tmp_path, "--court", 30, 25]
    assert main(list(map(str, arguments))) == 0
    players, truth = read_players(tmp_path / "players.csv"), np.loadtxt(pets / "truth.csv", delimiter=",", skiprows=1)
    frames = [players.frame(index) for index in range(50, 350)]
    hits = sum(matched(frame.people, truth[abs(truth[:, 0] - frame.time_s) < 0.01, 1:]) for frame in frames)
    assert hits / (truth[:, 0] > 4.99).sum() > 0.88
    assert hits / sum(len(frame.people) for frame in frames) > 0.92
