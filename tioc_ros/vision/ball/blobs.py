"""Patches of a picture that could be the ball: new, round, of its size, and clear of everyone."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Bools, Floats
from tioc_ros.camera.world.field import on_court
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture, pixel_grid
from tioc_ros.vision.ball.places import ball_window, diameters_px
from tioc_ros.vision.detection.window import PERSON_HEIGHT_M, SteadyWindow, pixels_per_m
from tioc_ros.vision.view import View

BALL_M = 0.22
_CELL_PX = 4
# A pixel is new if it differs from two earlier pictures, kept this far apart: it is where a thing is, not where it was.
_KEEP_EVERY_S = 0.16
# In levels of 255, and in median changes.
_MIN_CHANGE, _NOISE_MEDIANS = 14, 6
_MAX_BLOBS = 3000
_RING = np.exp(2j * np.pi * np.arange(12) / 12)
# New pixels around a blob, over its own.
_MAX_CROWDING = 1.0
_PERSON_HALF_WIDTH_M, _STRIDE_M = 0.4, 0.9
# A runner's shoe or reflection; a spectator, seen above the court; and anything else.
_RUNNER_M_S, _SPECTATOR_M_S, _CLUTTER_M_S = 7.0, 3.0, 0.5


class Blob(NamedTuple):
    place_px: complex
    """In the whole picture, as u + v * 1j."""
    diameter_px: float
    rival_m_s: float
    """How fast something else that looks like a ball may move there."""


class BlobFinder:
    def __init__(self, view: View, court: Court) -> None:
        self._window = window = ball_window(view, court)
        cells_px = pixel_grid(*(np.arange(0.0, side_px, _CELL_PX) + _CELL_PX / 2 for side_px in window.size))
        self._diameters_px = diameters_px(view, court, window.to_picture_px(cells_px)) * window.scale[0]
        on_floor = on_court(view.ground_m(window.to_picture_px(cells_px)), court)
        self._rivals_m_s = np.where(on_floor, _CLUTTER_M_S, _SPECTATOR_M_S)
        self._kept: deque[tuple[float, Picture]] = deque(maxlen=3)
        self._home, self._steady = view, SteadyWindow(window)

    def find(self, picture: Picture, view: View, bodies: "Bodies", time_s: float) -> list[Blob]:
        """Return the blobs of a picture in `view`, placed as if the camera had not shifted."""
        small = self._steady.take(picture, view, self._home).picture
        if not self._kept or time_s - self._kept[-1][0] >= _KEEP_EVERY_S - 1e-3:
            self._kept.append((time_s, small))
        if len(self._kept) < 3:
            return []
        change = cv2.min(*(cv2.cvtColor(cv2.absdiff(small, self._kept[age][1]), cv2.COLOR_BGR2GRAY) for age in (0, 1)))
        threshold = _MIN_CHANGE + _NOISE_MEDIANS * float(np.median(change[::16, ::16]))
        new = cv2.threshold(change, threshold, 1, cv2.THRESH_BINARY)[1]
        outlines = cv2.findContours(new, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        if not 0 < len(outlines) <= _MAX_BLOBS:
            return []
        boxes = np.array([cv2.boundingRect(outline) for outline in outlines])
        centres_px, (short_px, long_px) = boxes[:, :2] + (boxes[:, 2:] - 1) / 2, np.sort(boxes[:, 2:]).T
        cells = tuple(centres_px.astype(int).T[::-1] // _CELL_PX)
        (least_px, most_px), rivals_m_s = self._diameters_px[cells].T, self._rivals_m_s[cells]
        places_px = self._window.to_picture_px(centres_px) @ (1, 1j)
        # Blur widens a ball, and its motion lengthens it.
        likely = (long_px >= 0.7 * least_px) & (short_px >= 0.4 * least_px) & (long_px <= 3 * short_px)
        likely &= short_px <= np.minimum(1.5 * most_px, 4 * least_px) + 2
        likely[likely] = _stands_out(small, centres_px[likely], np.maximum(long_px, least_px)[likely], threshold)
        likely[likely] = (bodies.distances_m(places_px[likely]) > _PERSON_HALF_WIDTH_M).all(axis=1)
        near = (bodies.distances_m(places_px[likely], mirrored=True) < _STRIDE_M).any(axis=1)
        rivals_m_s[np.flatnonzero(likely)[near]] = _RUNNER_M_S
        blobs = []
        for index in np.flatnonzero(likely).tolist():
            (left, top, width, height), diameter_px = boxes[index].tolist(), max(least_px[index], short_px[index] - 2)
            reach = round(diameter_px) + 1
            own = np.count_nonzero(new[top : top + height, left : left + width])
            around = new[max(top - reach, 0) : top + height + reach, max(left - reach, 0) : left + width + reach]
            if own >= max(2, 0.4 * width * height) and np.count_nonzero(around) - own <= _MAX_CROWDING * own:
                blobs.append(Blob(places_px[index], diameter_px / self._window.scale[0], rivals_m_s[index]))
        return blobs


class Bodies:
    """Everyone at (people, 2) places, as a line in the picture from shins to head."""

    def __init__(self, view: View, people_m: Floats) -> None:
        self.places_m = people_m = people_m[np.isfinite(people_m).all(axis=1)]
        self.shins_px, heads_px = view.pixels(people_m, np.array([[0.2], [PERSON_HEIGHT_M]])) @ (1, 1j)
        self._up_px, self._px_per_m = heads_px - self.shins_px + 1e-9, pixels_per_m(view, people_m)

    def distances_m(self, places_px: NDArray[np.complex128], mirrored: bool = False) -> Floats:
        """Return (places, people): how far each place is from each person, or else from their image in the floor."""
        offsets_px = places_px[:, None] - self.shins_px
        along = (offsets_px * self._up_px.conj()).real / abs(self._up_px) ** 2
        aside_px = abs(offsets_px - along.clip(-1.2 if mirrored else 0, 1) * self._up_px)
        return np.asarray(np.nan_to_num(aside_px / self._px_per_m, nan=np.inf))


def _stands_out(picture: Picture, centres_px: Floats, sizes_px: Floats, threshold: float) -> Bools:
    """Return which places differ from nearly all of a ring around them. Floor that someone has just left does not."""
    around_px = (centres_px @ (1, 1j))[:, None] + (0.75 * sizes_px[:, None] + 1.5) * np.append(0, _RING)
    rows, columns = np.rint([around_px.imag, around_px.real]).astype(int)
    levels = picture[rows.clip(0, picture.shape[0] - 1), columns.clip(0, picture.shape[1] - 1)].astype(np.int16)
    return np.asarray((abs(levels[:, 1:] - levels[:, :1]).max(axis=2) > threshold).sum(axis=1) >= len(_RING) - 2)
