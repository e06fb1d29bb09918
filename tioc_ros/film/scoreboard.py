"""The gym's scoreboard, cut from the wide picture as if seen from straight in front, and freed of flicker."""

from bisect import bisect
from collections import deque
from functools import reduce
from itertools import accumulate
from typing import Any

import cv2
import numpy as np

from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court
from tioc_ros.video.mesh import Bytes
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Mesh, planes_of
from tioc_ros.vision.view import View
from tioc_ros.vision.wide_camera import WideFrame

_AREA_SHARE, _LONGEST_SHARES = 0.03, (0.3, 0.25)
_WALL_M = 3.0
# A lamp that is dark for less than this stays lit. The longer time blurs a clock's tenths, so it is used only
# on a board where it restores more than this share of the light.
_BLINK_S, _FLICKER_S, _FLICKER_SHARE = 0.07, 0.3, 0.1
_NOISE_LEVEL, _STALE_S, _MAX_CUTS = 30, 1.0, 600


class Scoreboard:
    def __init__(self, box: list[float], home: View, source: Size, film: Size, court: Court) -> None:
        """The board is taken to hang on the wall that it is seen against, and to touch each side of its `box`."""
        corner, sides = np.reshape(box, (2, 2)) / (source if max(box) > 1 else 1)
        if (corner + sides).max() > 1.001 or (sides * source).min() < 4:
            raise InputError(f"the scoreboard's box must lie in the picture of {source}, and be at least 4 pixels wide")
        self._sight = sight = home.directions((corner + sides / 2) * home.size - 0.5)
        walls_m = np.where(sight[:2] > 0, np.add((court.length_m, court.width_m), _WALL_M), -_WALL_M)
        facing = int(np.argmax(abs(sight[:2]) / abs(walls_m - home.position_m[:2])))
        axes = np.array([np.cross(np.eye(3)[facing] * sight[facing], (0, 0, 1)), (0, 0, -abs(sight[facing]))])
        # How many of the source's pixels, across and down, a unit along the wall and a unit down it take.
        slopes = abs(home.pixels_along(sight + 1e-3 * axes) - home.pixels_along(sight)).T * 1e3 / home.size * source
        extent = np.maximum(np.linalg.solve(slopes, sides * source), sides * source / slopes.diagonal() / 2)
        scale = min(np.sqrt(_AREA_SHARE * np.prod(film) / extent.prod()), *np.multiply(_LONGEST_SHARES, film) / extent)
        self._axes, self.size = axes * extent[:, None], _even(scale * extent)
        self._cut_size = _even(extent * min(scale, 2 * slopes.max()))
        self._mesh: tuple[View, Mesh] | None = None
        self._cuts: deque[tuple[float, Any]] = deque(maxlen=_MAX_CUTS)
        self._flicker = 0.0

    def see(self, frame: WideFrame) -> None:
        """Take the newest wide frame."""
        if frame.fault:
            return
        if not self._mesh or self._mesh[0] is not frame.view:
            view, size = frame.view, self._cut_size
            self._mesh = view, Mesh(size, view.size, lambda pixels: view.pixels_along(self._sights(pixels)))
        luma, *chroma = planes_of(frame.planes.warped(self._mesh[1]))
        # With luma as the highest byte of one number, the brighter pixel brings its own colour.
        packed = cv2.merge([*(cv2.resize(one, self._cut_size) for one in chroma), luma, luma]).view(np.uint32)
        self._cuts.append((frame.time_s, packed))

    def planes_at(self, time_s: float) -> list[Bytes]:
        """Return Y, U and V, or nothing while the wide camera is away. Times must not go back."""
        while self._cuts and self._cuts[0][0] < time_s - _STALE_S:
            self._cuts.popleft()
        if not self._cuts or self._cuts[0][0] > time_s + 1e-6:
            return []
        brief, long = (self._closed(time_s, gap_s) for gap_s in (_BLINK_S, _FLICKER_S))
        light = long[::2, ::2, 2].astype(np.int16)
        restored, lit = ((light - one - _NOISE_LEVEL).clip(0).sum() for one in (brief[::2, ::2, 2], light.mean()))
        self._flicker = max(restored / (lit + 1), self._flicker * 0.99)
        blue, red, luma, _ = cv2.split(long if self._flicker > _FLICKER_SHARE else brief)
        half = Size(self.size.width_px // 2, self.size.height_px // 2)
        sized: Any = [(luma, self.size), (blue, half), (red, half)]
        return [cv2.resize(plane, size, interpolation=cv2.INTER_CUBIC) for plane, size in sized]

    def _sights(self, pixels: Any) -> Any:
        return self._sight + ((pixels + 0.5) / self._cut_size - 0.5) @ self._axes

    def _closed(self, time_s: float, gap_s: float) -> Any:
        """Close the dark gaps in time: unlike an average or a hold, that leaves the moment of a change as it is."""
        times_s, cuts = zip(*self._cuts, strict=True)
        now, rate_hz = bisect(times_s, time_s + 1e-6) - 1, (len(cuts) - 1) / (times_s[-1] - times_s[0] + 1e-9)
        past, coming = ([*accumulate(cuts[now::way][: 1 + round(gap_s * rate_hz)], np.maximum)] for way in (-1, 1))
        # The brightest of each run of that length that holds this moment, and then the darkest of those.
        runs = zip(past[max(0, len(past) - len(coming)) :], reversed(coming), strict=False)
        return reduce(np.minimum, (np.maximum(*run) for run in runs)).view(np.uint8)


def _even(sides_px: Any) -> Size:
    return Size(*(2 * max(1, round(side_px / 2)) for side_px in sides_px))
