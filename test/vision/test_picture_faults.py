"""A knocked camera and a frozen picture."""

from dataclasses import replace
from functools import cache
from itertools import islice

import cv2
import numpy as np
import pytest
from vision_support import NOBODY, SIZE, Pipeline, gym, matched, pipeline, slid

from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.faults import Code
from tioc_ros.files.points import read_points, write_points
from tioc_ros.film.cutting import VirtualHead, cut
from tioc_ros.settings.camera import Court
from tioc_ros.settings.film import Film
from tioc_ros.settings.vision import Detector
from tioc_ros.video.file import VideoFile
from tioc_ros.video.writing import write_film
from tioc_ros.vision.view import View
from tioc_ros.workflows.detect import detect_players

PEOPLE_M = np.array([[5.8, 7.6], [2.0, 4.5], [9.0, 5.0], [10.5, 12.0], [15.0, 8.0], [20.0, 3.0], [25.0, 10.0]])


@cache
def standing(index):
    return gym().picture(PEOPLE_M, index)


def turned(picture):
    wide, turn = gym().view, cv2.Rodrigues(np.radians([-1.5, 0.5, 2.0]))[0]
    forward = wide.projection[:, :3] @ turn
    return cut(picture, wide, View(wide.lens, np.column_stack([forward, -forward @ wide.position_m])))


def settled():
    detector = pipeline()
    for index in range(10):
        detector.see(gym().picture(NOBODY, index) if index < 7 else standing(index % 3), index / 5)
    return detector


def assert_sees_all(frame):
    assert matched(frame.people, PEOPLE_M, 0.6) == len(frame.people) == len(PEOPLE_M)


@pytest.mark.parametrize("knock", [(3, 0), (0, 12), (-40, 0), (28, -28), (0, 0, 1.5), None])
def test_a_knock_is_corrected_at_once_and_told(knock, caplog):
    detector = settled()
    for index in range(4):
        picture = slid(standing(index), *knock) if knock else turned(standing(index))
        assert_sees_all(frame := detector.see(picture, 2 + index / 5))
    assert "camera has moved" in caplog.text
    head = VirtualHead.beside(gym().view, Court(), Film(height_px=180))
    assert cv2.absdiff(replace(head, wide=detector.frame.view).film(picture, 10), head.film(standing(3), 10)).mean() < 3
    assert_sees_all(detector.see(standing(0), frame.time_s + 0.2))
    assert not detector.faults


@pytest.mark.parametrize("lost", [lambda picture: slid(picture, 500, 0), np.flipud, lambda picture: picture * 0 + 90])
def test_nothing_is_given_while_the_picture_cannot_be_matched(lost):
    detector = settled()
    assert [detector.see(lost(standing(index)).copy(), 2.0 + index) for index in range(4)] == [None] * 4
    assert detector.fault.code is Code.PICTURE_UNMATCHED
    assert_sees_all(detector.see(standing(0), 6.0))


def test_a_knock_since_the_points_were_set(tmp_path):
    write_points(tmp_path / "points.csv", replace(gym().points(), picture=cv2.convertScaleAbs(standing(0), alpha=0.6)))
    detector = Pipeline(read_points(tmp_path / "points.csv"), SIZE, Court(), Detector())
    for index, picture in enumerate([gym().picture(NOBODY), *map(standing, range(3))]):
        frame = detector.see(slid(picture, 10, 25), index / 5)
    assert_sees_all(frame)
    write_points(tmp_path / "points.csv", replace(gym().points(), pixels=gym().points().pixels + 10))
    assert read_points(tmp_path / "points.csv").picture is None


def test_points_that_were_set_after_the_camera_had_settled():
    detector = pipeline()
    for index in range(8):
        detector.see(slid(gym().picture(NOBODY, index), 3, -14), index / 5)
    assert_sees_all([detector.see(standing(index), 2 + index / 5) for index in range(3)][-1])
    assert not detector.faults
    assert_sees_all(detector.see(slid(standing(0), 0, 12), 2.6))
    assert detector.frame.view.pixels_along(detector.home.directions(np.array([400.0, 300.0]))) == pytest.approx(
        [400, 312], abs=1
    )


@pytest.mark.parametrize("kind", ["plain", "still", "showing people", "saved with the points"])
def test_a_long_title_is_not_taken_for_the_court(kind):
    title = cv2.resize(np.random.default_rng(0).integers(0, 255, (54, 96, 3), np.uint8), SIZE)
    title = title * 0 + 200 if kind == "plain" else title
    points = replace(gym().points(), picture=title if "saved" in kind else None)
    detector, people = Pipeline(points, SIZE, Court(), Detector()), cv2.absdiff(standing(0), gym().picture(NOBODY)) > 40
    for index in range(12):
        shown = np.where(people.any(axis=2, keepdims=True) & ("people" in kind and index > 8), standing(index), title)
        frame = detector.see(shown, index / 5)
    assert bool(len(frame.people)) == ("people" in kind)
    for index in range(12, 23):
        frame = detector.see(gym().picture(NOBODY, index) if index < 20 else standing(index % 3), index / 5)
    assert_sees_all(frame)


def test_a_knock_in_real_video(shared):
    pets = shared / "data/pets"
    video, truth = VideoFile(pets / "walkers.avi"), np.loadtxt(pets / "truth.csv", delimiter=",", skiprows=1)
    detector, counts = Pipeline(read_points(pets / "points.csv"), video.size, Court(30, 25), Detector()), []
    for time_s, picture in islice(video.frames(), 200, 300):
        frame = detector.see(slid(picture, 24, -32, 0.5) if time_s > 26 else picture, time_s)
        true_m = truth[abs(truth[:, 0] - time_s) < 0.01, 1:]
        counts.append((matched(frame.people, true_m), len(true_m), len(frame.people)))
    hits, there, found = np.sum(counts[61:], axis=0)
    assert min(hits / there, hits / found) > 0.85


def test_a_frozen_stretch_is_left_out_of_the_lesson_though_encoded_and_with_a_running_clock(tmp_path, caplog):
    play = [picture for _, picture in gym().frames(simulate_play(21, 4, 10))]
    pictures = (
        cv2.putText(picture.copy(), f"20:15:{index / 10:04.1f}", (700, 200), cv2.FONT_HERSHEY_SIMPLEX, 1, (255,) * 3, 2)
        for index, picture in enumerate(play[:30] + play[29:30] * 30 + play[30:])
    )
    write_film(tmp_path / "wide.mp4", pictures, 10)
    time_s = detect_players(VideoFile(tmp_path / "wide.mp4"), pipeline()).players.time_s
    assert time_s == pytest.approx(np.r_[:30, 60:70] / 10)
    assert "frozen" in caplog.text


def test_a_freeze_outlasts_the_background_and_a_still_empty_gym_is_none():
    detector, empty = pipeline(still_s=3.0), gym().picture(NOBODY)
    assert all(len(detector.see(empty, float(time_s)).people) == 0 for time_s in range(15))
    frames = [detector.see(standing(0), 15 + index / 4) for index in range(30)]
    assert (frames[10:], detector.fault.code) == ([None] * 20, Code.PICTURE_FROZEN)
