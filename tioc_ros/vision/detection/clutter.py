"""Foreground that cannot be players.

A screen ends below in a long straight edge, and not in feet. Someone before the lens is far taller than a person at
that place of the picture.
"""

import cv2
import numpy as np

from tioc_ros.arrays import Bools, Floats32
from tioc_ros.camera.world.field import on_court
from tioc_ros.compiled import njit
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Size
from tioc_ros.vision.detection.silhouettes import HEAD_V_PX, PX_PER_M
from tioc_ros.vision.detection.window import PERSON_HEIGHT_M, Mask

_CELL_PX, _EVERY_S = 2, 0.09
# A screen's pattern and a spectator's sway fill their outline only over some time. Often is in levels of 255.
_AVERAGE_S, _OFTEN = 2.0, 80
_THICK_M = _GAP_M = 0.3
# A screen beside the court may seem to stand this far inside its lines.
_LINE_M = 1.0
# In people's heights: the least edge of a screen; and of one that is on the court, or as high as a row of people.
_EDGE, _LONG_EDGE, _ROW_HEIGHTS = 1.0, 3.0, (0.75, 1.5)
# In people's heights: too tall for what rises from the picture's lower edge, and for anything that is also wide.
_TALL_FROM_EDGE, _TALL, _WIDE_M = 1.25, 1.8, 1.0
# Clutter is remembered for this many times as long as it was seen: briefly at most, but for a screen off the court.
_HOLD, _BRIEFLY_S, _SCREEN_HOLD_S = 5.0, 1.0, 60.0


class Clutter:
    """`mask` has the pixels to ignore, and `before_lens` those of someone who rises from the lower edge."""

    def __init__(self, places: Floats32, px_per_m: float, court: Court) -> None:
        self._size, self._cells_per_m = Size(places.shape[1], places.shape[0]), px_per_m / _CELL_PX
        cells = places[::_CELL_PX, ::_CELL_PX]
        person = np.maximum(abs(cells[..., HEAD_V_PX]), PERSON_HEIGHT_M * cells[..., PX_PER_M]) / _CELL_PX
        self._person_cells = np.where(person > 0, person, person[person > 0].min())
        self._on_court = on_court(cells[..., :2].astype(float), court, -_LINE_M) & (person > 0)
        self._court_cells = max(1, int(self._on_court.sum()))
        self._screen_hold_s = np.where(self._on_court, _BRIEFLY_S, _SCREEN_HOLD_S).astype(np.float32)
        self._average, self._screen_s, self._spectator_s = np.zeros((3, *person.shape), np.float32)
        self._waited_s = 0.0
        self.mask = self.before_lens = np.zeros(places.shape[:2], np.uint8)
        self.hidden_share = 0.0
        """Of the court's picture, over the last few seconds."""

    def update(self, foreground: Mask, elapsed_s: float) -> None:
        self._waited_s += elapsed_s
        if self._waited_s < _EVERY_S:
            return
        elapsed_s, self._waited_s = self._waited_s, 0.0
        now = cv2.resize(foreground, self._average.shape[::-1])
        cv2.accumulateWeighted(now, self._average, elapsed_s / _AVERAGE_S)
        often = (self._average > _OFTEN).view(np.uint8)
        solid = np.asarray(cv2.morphologyEx(often | (now > 127), cv2.MORPH_CLOSE, self._box(0, _GAP_M)), np.uint8)
        screens, rising, tall = _columns(solid, self._lower_edges(solid), self._person_cells, self._on_court)
        spectators = rising | cv2.morphologyEx(tall, cv2.MORPH_OPEN, self._box(_WIDE_M, 0))
        if rising.any():
            # Of someone whom the background holds, only the swaying outline shows.
            outlines = np.asarray(cv2.connectedComponents(often)[1])
            spectators |= often & np.isin(outlines, outlines[rising > 0])
        for left_s, seen, most_s in (
            (self._screen_s, cv2.dilate(screens, self._box(0.3, 0.1)), self._screen_hold_s),
            (self._spectator_s, cv2.dilate(spectators, self._box(0.6, 0.3)), _BRIEFLY_S),
        ):
            left_s += seen * np.float32((_HOLD + 1) * elapsed_s) - elapsed_s
            np.clip(left_s, 0, most_s, out=left_s)
        held = (self._screen_s > 0) | (self._spectator_s > 0)
        self.mask, self.before_lens = self._enlarged(held.view(np.uint8)), self._enlarged(rising)
        hidden_share = np.count_nonzero(held & self._on_court) / self._court_cells
        self.hidden_share += float(hidden_share - self.hidden_share) * elapsed_s / _AVERAGE_S

    def _lower_edges(self, solid: Mask) -> Floats32:
        """Return the width of the straight line, if any, at which thick foreground ends in each cell."""
        thick = cv2.morphologyEx(solid, cv2.MORPH_OPEN, self._box(0, _THICK_M))
        ends = cv2.dilate(cv2.subtract(thick[:-1], solid[1:]), np.ones((2, 1), np.uint8))
        least = round(_EDGE * self._person_cells[self._on_court].min(initial=len(solid)))
        lines = cv2.HoughLinesP(ends, 1, np.radians(2), least // 2, None, least, _GAP_M * self._cells_per_m)
        edges = np.zeros(solid.shape, np.float32)
        found = [] if lines is None else lines.reshape(-1, 2, 2).astype(int).tolist()
        for width, start, end in sorted((abs(end[0] - start[0]), start, end) for start, end in found):
            cv2.line(edges, start, end, width, 2)
        return edges

    def _box(self, width_m: float, height_m: float) -> Mask:
        return np.ones([round(side_m * self._cells_per_m) | 1 for side_m in (height_m, width_m)], np.uint8)

    def _enlarged(self, cells: Mask) -> Mask:
        return np.asarray(cv2.resize(cells * np.uint8(255), self._size, interpolation=cv2.INTER_NEAREST), np.uint8)


@njit(cache=True, nogil=True)
def _columns(solid: Mask, edges: Floats32, person_cells: Floats32, inside: Bools) -> Mask:
    """Mark the upright runs that stand on an edge, that rise too far from the last row, and that are too tall."""
    marks = np.zeros((3, *solid.shape), np.uint8)
    for u in range(solid.shape[1]):
        foot = last = len(solid) - 1
        for v in range(last, -2, -1):
            if v >= 0 and solid[v, u]:
                continue
            if v < foot:
                heights = (foot - v) / person_cells[foot, u]
                least_edge = _LONG_EDGE if inside[foot, u] or _ROW_HEIGHTS[0] < heights < _ROW_HEIGHTS[1] else _EDGE
                marks[0, v + 1 : foot + 1, u] = edges[foot, u] > least_edge * person_cells[foot, u]
                marks[1, v + 1 : foot + 1, u] = foot == last and heights > _TALL_FROM_EDGE
                marks[2, v + 1 : foot + 1, u] = heights > _TALL
            foot = v - 1
    return marks
