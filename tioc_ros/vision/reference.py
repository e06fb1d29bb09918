"""A picture of the room whose view is known, with which later pictures are matched."""

from typing import NamedTuple

import cv2
import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.video.picture import Picture, Size
from tioc_ros.video.planes import Planes
from tioc_ros.vision.matching import FLOW_WINDOW_PX, Texture, flow_from, texture_of
from tioc_ros.vision.shifts import MIN_POINTS, shifted_view
from tioc_ros.vision.view import View

_MAX_PIXELS = 600_000
_MAX_CORNERS = 200
# In the reference's pixels.
_LEAST_PX, _TOLERANCE_PX, _ROUGH_PX = 0.1, 0.5, 3.0
# Of the corners that matched last time: with fewer, look further afield; with far fewer, give up.
_DOUBTFUL_SHARE, _LOST_SHARE = 0.6, 0.3
# A patch matches if it differs by less than this share of its own contrast.
_MAX_DIFFERENCE = 0.7
# In levels of 255. A pixel that changes by more is covered by someone, or has moved far.
_CHANGE = 10
_EVEN_LEVEL = 90
_AROUND_PX = np.array([(0, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


class RoomMatch(NamedTuple):
    """A picture's view, and the (corners, 3) lines of sight that agree with it."""

    view: View
    directions: Floats

    def distance_px(self, other: View) -> float:
        """Return how far the corners lie from their places in another view, as a root mean square."""
        apart_px = self.view.pixels_along(self.directions) - other.pixels_along(self.directions)
        return float(np.sqrt(2 * np.mean(np.nan_to_num(apart_px) ** 2)))


class Reference:
    """Pictures are matched in grey, halved until they are small. Players move too, but the room outvotes them."""

    def __init__(self, planes: Planes, view: View, home: View, time_s: float) -> None:
        self._view, self._home, self.taken_s = view, home, time_s
        self._step_px = 1
        while np.prod(view.size) > _MAX_PIXELS * self._step_px**2:
            self._step_px *= 2
        self.least_px = _LEAST_PX * self._step_px
        """A smaller shift than this cannot be told from noise."""
        self._size = Size(*(side_px // self._step_px for side_px in view.size))
        self._scale = np.divide(view.size, self._size)
        self._texture = self._texture_of(planes)
        corners_px = self._texture.corners_px
        self._corners_px = corners_px[:: 1 + len(corners_px) // (2 * _MAX_CORNERS)][:_MAX_CORNERS]
        self._directions = view.directions(self._enlarged(self._corners_px))
        contrast = cv2.blur(cv2.absdiff(self._texture.picture, np.array(128.0)), (FLOW_WINDOW_PX, FLOW_WINDOW_PX))
        self._contrast = contrast[tuple(self._corners_px.astype(int).T[::-1])]
        self._matched = self._most_matched = 0
        self._watch(planes, self._enlarged(self._corners_px))

    @property
    def is_usable(self) -> bool:
        return len(self._corners_px) >= 4 * MIN_POINTS

    @property
    def has_faded(self) -> bool:
        """Whether far fewer corners match than once did."""
        return self._matched < _DOUBTFUL_SHARE * self._most_matched

    def has_shifted(self, planes: Planes) -> bool:
        """Estimate from a few pixels whether the picture has moved since the last match. This costs next to nothing."""
        change = planes.levels_at(self._watched) - self._watched_levels
        if np.mean(abs(change).max(axis=1) > _CHANGE) > 0.3:
            return True
        return bool(np.linalg.norm(self._to_shift_px @ change.clip(-_CHANGE, _CHANGE).ravel()) > self.least_px)

    def match(self, planes: Planes, guess: View) -> RoomMatch | None:
        """Return the picture's view, starting from a guess; or None if it does not show this room."""
        texture = self._texture_of(planes)
        best, needed = self._refined(texture, guess), max(MIN_POINTS, len(self._corners_px) / 10)
        if not self._matched or len(best.directions) < _DOUBTFUL_SHARE * self._matched:
            then_px, now_px = map(self._enlarged, self._texture.features.alike_in(texture.features))
            rough, agree = shifted_view(self._home, self._view.directions(then_px), now_px, _ROUGH_PX * self._step_px)
            if agree.sum() < MIN_POINTS:
                # Corners on a line still match after a move along it.
                needed = max(needed, _LOST_SHARE * self._matched)
            elif _DOUBTFUL_SHARE * len((other := self._refined(texture, rough)).directions) > len(best.directions):
                best = other
        if len(best.directions) < needed:
            return None
        self._matched, self._most_matched = len(best.directions), max(len(best.directions), self._most_matched)
        self._watch(planes, best.view.pixels_along(best.directions))
        return best

    def _refined(self, texture: Texture, guess: View) -> RoomMatch:
        guessed_px = (np.nan_to_num(guess.pixels_along(self._directions)) + 0.5) / self._scale - 0.5
        found_px, difference = flow_from(guessed_px, self._texture.picture, texture.picture, self._corners_px, 1)
        found = difference < _MAX_DIFFERENCE * self._contrast
        directions, found_px = self._directions[found], self._enlarged(found_px[found])
        view, agree = shifted_view(self._home, directions, found_px, _TOLERANCE_PX * self._step_px)
        return RoomMatch(view, directions[agree])

    def _watch(self, planes: Planes, pixels: Floats) -> None:
        """Note the levels round some pixels, and how they would change with a small slide or roll of the picture."""
        step = self._step_px / np.array(self._home.size)
        self._watched = (pixels[:, None] + 0.5) / self._home.size + step * _AROUND_PX
        self._watched_levels = planes.levels_at(self._watched)
        across, down = (
            (planes.levels_at(self._watched + offset) - planes.levels_at(self._watched - offset)) / (2 * self._step_px)
            for offset in np.diag(step)
        )
        roll = down * (self._watched[..., 0] - 0.5) - across * (self._watched[..., 1] - 0.5)
        self._to_shift_px = np.linalg.pinv(np.stack([across, down, 3 * roll], axis=-1).reshape(-1, 3))

    def _texture_of(self, planes: Planes) -> Texture:
        grey = _blurred(planes.grey(self._size))
        # Flickering lamps make bands that travel down the picture, and would pass for a shift.
        row_levels = cv2.repeat(
            cv2.reduce(grey[:, ::4].copy(), 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F) + 8, 1, grey.shape[1]
        )
        even = np.asarray(cv2.divide(grey, row_levels, scale=_EVEN_LEVEL, dtype=cv2.CV_8U), np.uint8)
        # Detail as fine as a pixel would bias a shift by a tenth of one, which shows in the film.
        return Texture(_blurred(texture_of(even)))

    def _enlarged(self, pixels: Floats) -> Floats:
        return np.asarray((pixels + 0.5) * self._scale - 0.5)


def _blurred(picture: Picture) -> Picture:
    return np.asarray(cv2.GaussianBlur(picture, (3, 3), 0), np.uint8)
