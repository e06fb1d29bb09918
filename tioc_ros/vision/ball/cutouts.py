"""What moves where a ball can be, cut out of the picture at the scale at which the network knows the ball."""

from collections import deque
from typing import Any, NamedTuple, cast

import cv2
import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture, Size, halved, pixel_grid
from tioc_ros.vision.ball.network import BALL_PX, PATCH_PX, STRIDE_PX, Network, heat_map, on_one_core
from tioc_ros.vision.ball.places import ball_window, usual_diameters_px
from tioc_ros.vision.detection.window import SteadyWindow, Window
from tioc_ros.vision.view import View

RATE_HZ = 15.0
"""How often pictures are cut up to learn from. A bounce must show in four of them."""
U_PX, V_PX, DIAMETER_PX, LOG_ODDS = range(4)
"""The columns of a spot: a place that looks like the ball."""
_LEAST_LOG_ODDS, _MAX_SPOTS = -4.0, 24
_CELL_PX = 8
_RING = np.exp(2j * np.pi * np.arange(16) / 16)
# The empty scene is the median of five pictures, this far apart at most.
_KEEP_EVERY_S = 2.0
# In levels of 255, and in median changes.
_MIN_CHANGE, _NOISE_MEDIANS = 16, 4
# This bounds the time that one picture takes. A whole game in motion takes about half.
_MAX_PIXELS = 200_000


class Cutout(NamedTuple):
    picture: Picture
    """(height, width, 6): the picture and the empty scene."""
    corner_px: Floats
    step_px: float
    """Its pixel p shows `corner_px + step_px * p` of the whole picture."""

    def patch(self, place_px: Floats, side_px: int) -> Picture:
        """Return the square around a place of the whole picture."""
        centre_px = ((place_px - self.corner_px) / self.step_px).tolist()
        halves = self.picture[..., :3], self.picture[..., 3:]
        return np.dstack([cv2.getRectSubPix(half, (side_px, side_px), centre_px) for half in halves])

    def depth_px(self, place_px: Floats) -> float:
        """Return how far inside a place of the whole picture lies, in the cutout's pixels."""
        own_px = (place_px - self.corner_px) / self.step_px
        return float(min(*own_px, *(Size.of(self.picture) - own_px)))


class Moment(NamedTuple):
    time_s: float
    cutouts: list[Cutout]


@on_one_core
def spots_in(moment: Moment, network: Network | None) -> Floats:
    """Return (spots, 4), the likeliest first. With no network, they are whatever is round and stands free."""
    found = [np.empty((0, 4))]
    for picture, corner_px, step_px in moment.cutouts:
        own_px, log_odds = _known_spots(picture, network) if network else _free_spots(picture)
        found.append(np.column_stack([corner_px + step_px * own_px, np.full(len(own_px), BALL_PX * step_px), log_odds]))
    spots = np.vstack(found)
    spots = spots[np.argsort(-spots[:, LOG_ODDS])[:_MAX_SPOTS]]
    repeats = np.linalg.norm(spots[:, None, :2] - spots[:, :2], axis=2) < spots[:, DIAMETER_PX]
    return spots[~np.tril(repeats, -1).any(axis=1) & (spots[:, LOG_ODDS] > _LEAST_LOG_ODDS)]


def _known_spots(picture: Picture, network: Network) -> tuple[Floats, Floats]:
    heat = heat_map(network, picture[None])[0]
    rows, columns = _peaks(np.ascontiguousarray(heat[..., 0]), _LEAST_LOG_ODDS)
    peaks = heat[rows, columns].astype(float)
    return STRIDE_PX * np.column_stack([columns, rows]) + (PATCH_PX - 1) / 2 + peaks[:, 1:], peaks[:, 0]


def _free_spots(picture: Picture) -> tuple[Floats, Floats]:
    """Compare the change in a disc with that in a ring around it, but for the part that an arm may take."""
    change = np.minimum(cv2.absdiff(picture[..., :3], picture[..., 3:]).mean(axis=2, dtype=np.float32), 60)
    discs, edge = cv2.GaussianBlur(change, (9, 9), 2.5), BALL_PX - 1
    rows, columns = np.add(_peaks(discs[edge:-edge, edge:-edge], _MIN_CHANGE / 2), edge)
    across, down = np.rint([edge * _RING.real, edge * _RING.imag]).astype(int)
    rings = np.sort(cv2.blur(change, (3, 3))[rows[:, None] + down, columns[:, None] + across])[:, -3]
    return np.column_stack([columns, rows]), 3 * np.log(discs[rows, columns] / (rings + 6)) - 4


def _peaks(values: Any, least: float) -> tuple[Any, ...]:
    return np.nonzero((values > least) & (values == cv2.dilate(values, np.ones((3, 3)))))


class Cutter:
    """Cuts what moves out of each picture. Places are those of the `home` view, as if the camera had not shifted."""

    def __init__(self, home: View, court: Court) -> None:
        around = ball_window(home, court)
        size = Size(*(side_px // _CELL_PX * _CELL_PX for side_px in around.extent))
        self._home, self._steady = home, SteadyWindow(Window(around.corner_px, size, size))
        self.corner_px = np.array(around.corner_px)
        cells_px = self.corner_px + pixel_grid(*(np.arange(_CELL_PX / 2, side_px, _CELL_PX) for side_px in size))
        diameters_px = usual_diameters_px(home, court, cells_px)
        self._can_be = np.isfinite(diameters_px).view(np.uint8)
        self._steps_px = np.nan_to_num(diameters_px / BALL_PX, nan=np.nanmin(diameters_px) / BALL_PX)
        self._kept: deque[Picture] = deque(maxlen=5)
        self._started_s = self._kept_s = 0.0

    def cut(self, picture: Picture, view: View, time_s: float) -> Moment:
        """Times must rise."""
        self.picture = picture = self._steady.take(picture, view, self._home).picture
        half = halved(picture)
        if not self._kept:
            self._started_s, self._earlier = time_s, half
        if not self._kept or time_s - self._kept_s > min(_KEEP_EVERY_S, 0.15 + (time_s - self._started_s) / 3):
            self._kept.append(picture)
            self._empty, self._kept_s = _median((list(self._kept) * 5)[-5:]), time_s
            self._half_empty = halved(self._empty)
        stirred = cv2.dilate(_changed_cells(half, self._earlier), np.ones((3, 3)))
        moving, self._earlier = _changed_cells(half, self._half_empty) & stirred, half
        boxes = cv2.connectedComponentsWithStats(moving & self._can_be)[2][1:, :4]
        left, top, width, height = boxes.T
        steps_px = self._steps_px[top + height // 2, left + width // 2]
        sizes = STRIDE_PX * np.ceil(_CELL_PX * boxes[:, 2:] / steps_px[:, None] / STRIDE_PX) + PATCH_PX - STRIDE_PX
        order = np.argsort(sizes.prod(axis=1))
        order = order[sizes[order].prod(axis=1).cumsum() <= _MAX_PIXELS]
        centres_px = _CELL_PX * (boxes[:, :2] + boxes[:, 2:] / 2)
        return Moment(time_s, [self._cutout(centres_px[one], sizes[one], steps_px[one]) for one in order])

    def around(self, place_px: Floats) -> Cutout:
        """Cut a place out of the last picture, whether it moves or not."""
        own_px = place_px - self.corner_px
        column, row = (own_px // _CELL_PX).astype(int).clip(0, np.subtract(self._steps_px.shape[::-1], 1))
        return self._cutout(own_px, np.full(2, 2.0 * PATCH_PX), self._steps_px[row, column])

    def _cutout(self, centre_px: Floats, size: Floats, step_px: float) -> Cutout:
        # Sampling twice as finely and halving keeps a near ball from aliasing.
        fine, corner_px = 2 if step_px > 1.5 else 1, centre_px - step_px * size / 2
        warp = np.column_stack([np.eye(2) * step_px / fine, corner_px - step_px * (fine - 1) / 4])
        how: Any = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REPLICATE}
        both = [
            cv2.warpAffine(one, warp, (fine * size).astype(int).tolist(), **how) for one in (self.picture, self._empty)
        ]
        merged = cv2.merge([halved(one) for one in both] if fine > 1 else both)
        return Cutout(cast(Picture, merged), self.corner_px + corner_px, step_px)


def _changed_cells(half: Picture, other: Picture) -> Any:
    change = cv2.absdiff(half, other)
    threshold = _MIN_CHANGE + _NOISE_MEDIANS * float(np.median(change[::32, ::32]))
    shares = halved(halved(cv2.threshold(change, threshold, 255, cv2.THRESH_BINARY, change)[1]))
    return (cv2.cvtColor(shares, cv2.COLOR_BGR2GRAY) > 24).view(np.uint8)


def _median(pictures: list[Picture]) -> Picture:
    """Of five, by rows that stay in the processor's cache. The least and the greatest of four cannot be it."""
    median = np.empty_like(pictures[0])
    for top in range(0, len(median), _CELL_PX):
        a, b, c, d, e = (picture[top : top + _CELL_PX] for picture in pictures)
        one, other = np.maximum(np.minimum(a, b), np.minimum(c, d)), np.minimum(np.maximum(a, b), np.maximum(c, d))
        median[top : top + _CELL_PX] = np.maximum(np.minimum(one, other), np.minimum(np.maximum(one, other), e))
    return median
