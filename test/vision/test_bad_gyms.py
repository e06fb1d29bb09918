"""Simulated troubles of a gym, none of which is a player."""

from functools import partial

import cv2
import numpy as np
import pytest
from vision_support import NOBODY, gym, matched, pipeline

from tioc_ros.faults import Code

PEOPLE_M = np.array([[5.8, 7.6], [2.0, 4.5], [4.0, 10.5], [9.0, 5.0], [10.5, 12.0]])


def bands(picture, time_s):
    gains = 1 + 0.2 * np.sin(np.arange(len(picture)) / 5 + 9 * time_s)
    return (picture * gains[:, None, None]).clip(0, 255).astype(np.uint8)


def hunting(picture, time_s):
    swing = np.sin(3 * time_s)
    levels = (np.arange(256)[:, None] / 255 - 0.5) * (1 + 0.35 * swing) + 0.5 + 0.1 * swing
    return cv2.LUT(picture, (255 * levels.clip(0, 1) ** (1 + swing * np.array([-0.2, 0, 0.2]))).astype(np.uint8)[None])


def screen(picture, time_s):
    corners_px = gym().view.pixels(np.array([[16.0, 15.6], [26.0, 15.6]]), np.array([0.1, 1.1]))
    (left, bottom), (right, top) = corners_px.astype(int)
    panels = np.random.default_rng(round(10 * time_s)).integers(0, 256, (1, 12, 3), np.uint8)
    picture[top:bottom, left:right] = cv2.resize(panels, (right - left, bottom - top), interpolation=cv2.INTER_NEAREST)
    return picture


def spectator(picture, time_s, half_width_px=45):
    middle_px = round(max(700, 1100 - 400 * time_s) + 6 * np.sin(5 * time_s))
    cv2.circle(picture, (middle_px, 250), half_width_px // 2, (60, 85, 130), -1)
    return cv2.ellipse(picture, (middle_px, 540), (half_width_px, 280), 0, 0, 360, (50, 35, 35), -1)


def watch(detector, trouble):
    """Return the people in the last second of three. The first picture has nobody on the court."""
    pictures = [gym().picture(PEOPLE_M if index else NOBODY, index) for index in range(15)]
    return [detector.see(trouble(picture, index / 5), index / 5).people for index, picture in enumerate(pictures)][10:]


@pytest.mark.parametrize("trouble", [bands, hunting, screen, spectator])
def test_only_the_players_are_found(trouble):
    for people in watch(pipeline(), trouble):
        assert (matched(people, PEOPLE_M), len(people)) == (5, 5)


@pytest.mark.parametrize(
    ("trouble", "codes"), [(screen, []), (partial(spectator, half_width_px=130), [Code.COURT_HIDDEN])]
)
def test_a_warning_stands_while_much_of_the_court_is_hidden(trouble, codes):
    watch(detector := pipeline(), trouble)
    assert [fault.code for fault in detector.faults] == codes
    for index in range(15, 30):
        detector.see(gym().picture(PEOPLE_M, index), index / 2)
    assert not detector.faults


def test_a_row_of_players_at_the_side_line_is_no_screen():
    detector, row_m = pipeline(), np.column_stack([10 + 0.7 * np.arange(8), np.full(8, 14.8)])
    frames = [detector.see(gym().picture(row_m if index else NOBODY, index), index / 5) for index in range(15)]
    assert matched(frames[-1].people, row_m) >= 7
