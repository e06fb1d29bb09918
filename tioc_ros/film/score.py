"""The score, in the lower left of whichever picture is on air: the gym's own board, and a caption."""

import math
from bisect import bisect
from collections import deque
from contextlib import suppress
from functools import lru_cache, partial, reduce
from itertools import accumulate, groupby
from typing import Any

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court
from tioc_ros.settings.film import Score
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture
from tioc_ros.video.mesh import Bytes
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Mesh, planes_of
from tioc_ros.vision.view import View
from tioc_ros.vision.wide_camera import WideFrame

_AREA_SHARE, _LONGEST_SHARES, _WALL_M = 0.03, (0.3, 0.25), 3.0
# A lamp that is dark for less than this stays lit. The longer time blurs a clock's tenths, so it is used only
# on a board where it restores more than this share of the light.
_BLINK_S, _FLICKER_S, _FLICKER_SHARE = 0.07, 0.3, 0.1
_NOISE_LEVEL, _STALE_S, _MAX_CUTS = 30, 1.0, 600
_DARK, _LIGHT, _NO_COLOUR = 28, 235, 128


class Overlay:
    """Call `see` as each frame arrives, and `advance` and `draw` when its picture is filmed, the look-ahead later."""

    def __init__(self, home: View, source: Size, film: Size, settings: Settings) -> None:
        box = settings.score.box
        if box and (max(box[0] + box[2] - source.width_px, box[1] + box[3] - source.height_px) > 0):
            raise InputError(f"the scoreboard's box must lie in the picture of {source}")
        self._new_board = partial(Scoreboard, home=home, source=source, film=film, court=settings.court)
        self._board, self._box = self._new_board(box) if box else None, box
        self.newest = self.shown = settings.score
        self._coming: deque[tuple[float, Score]] = deque()

    def see(self, item: WideFrame | Capture) -> None:
        """Take the newest wide frame, or only the time. The `newest` score is held back with it."""
        self._coming.append((item.time_s, score := self.newest))
        if score.box != self._box:
            self._board, self._box = self._new_board(score.box) if score.box else None, score.box
        if self._board and isinstance(item, WideFrame) and not item.fault:
            self._board.see(item)

    def advance(self, time_s: float) -> None:
        while self._coming and self._coming[0][0] <= time_s + 1e-6:
            self.shown = self._coming.popleft()[1]

    def draw(self, picture: av.VideoFrame, time_s: float) -> None:
        left_px = margin_px = picture.height // 60 * 2
        inset = self._board.planes_at(time_s) if self._board else []
        for part in filter(None, (inset, _caption(self.shown, picture.height // 36 * 2))):
            for plane, patch, step in zip(planes_of(picture), part, (1, 2, 2), strict=True):
                bottom = (picture.height - margin_px) // step
                room = plane[bottom - len(patch) : bottom, left_px // step :][:, : patch.shape[1]]
                room[:] = patch[:, : room.shape[1]]
            left_px += part[0].shape[1]


class Scoreboard:
    """Seen from straight in front. It is taken to hang flat on a wall, and to touch each side of its box."""

    def __init__(self, box: list[float], home: View, source: Size, film: Size, court: Court) -> None:
        corner, sides = (np.reshape(box, (2, 2)) / (source if max(box) > 1 else 1)).clip(0, 1)
        sides = sides.clip(0, 1 - corner).clip(1e-3)
        self._sight = sight = home.directions((corner + sides / 2) * home.size - 0.5)
        walls_m = np.where(sight[:2] > 0, np.add((court.length_m, court.width_m), _WALL_M), -_WALL_M)
        facing = int(np.argmax(abs(sight[:2]) / abs(walls_m - home.position_m[:2])))
        axes = np.array([np.cross(np.eye(3)[facing] * sight[facing], (0, 0, 1)), (0, 0, -abs(sight[facing]))])
        # How many of the source's pixels, across and down, a unit along the wall and a unit down it take.
        slopes = abs(home.pixels_along(sight + 1e-3 * axes) - home.pixels_along(sight)).T * 1e3 / home.size * source
        extent = np.maximum(np.linalg.solve(slopes, sides * source), sides * source / slopes.diagonal() / 2)
        scale = min(np.sqrt(_AREA_SHARE * np.prod(film) / extent.prod()), *np.multiply(_LONGEST_SHARES, film) / extent)
        self.size, self._cut_size = _even(extent * scale), _even(extent * min(scale, 2 * slopes.max()))
        self._axes = axes * (extent / self._cut_size)[:, None]
        self._mesh: tuple[View, Mesh] | None = None
        self._cuts: deque[tuple[float, Any]] = deque(maxlen=_MAX_CUTS)
        self._flicker = 0.0

    def see(self, frame: WideFrame) -> None:
        if not self._mesh or self._mesh[0] is not frame.view:
            view, size, sight, axes = frame.view, self._cut_size, self._sight, self._axes
            self._mesh = view, Mesh(size, view.size, lambda px: view.pixels_along(sight + (px - size.centre_px) @ axes))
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
        planes: Any = zip((luma, blue, red), np.floor_divide(self.size, [[1], [2], [2]]).tolist(), strict=True)
        return [cv2.resize(plane, size, interpolation=cv2.INTER_CUBIC) for plane, size in planes]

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


@lru_cache(1)
def _caption(score: Score, height_px: int) -> list[Bytes]:
    """Each text has a cell of its own, so that a name that is written from the right leaves the rest in order."""
    points = f"{score.home_points} : {score.away_points}" if score.period else "v" * bool(score.home and score.away)
    cells = []
    for place, text in enumerate((score.home, points, score.away, f"P{score.period}" * bool(score.period))):
        ink, paper = (_DARK, _LIGHT) if place % 2 else (_LIGHT, _DARK)
        edge = [np.full((height_px, height_px // 6 * 2), paper, np.uint8)] * bool(text)
        cells += edge
        for path, letters in groupby(text, _font_with):
            font, run = ImageFont.truetype(path, 0.55 * height_px), "".join(letters)
            cell = Image.new("L", (math.ceil(font.getlength(run) / 2) * 2, height_px), paper)
            ImageDraw.Draw(cell).text((0, 0.7 * height_px), run, ink, font, "ls")
            cells.append(np.asarray(cell))
        cells += edge
    return cells and [luma := np.hstack(cells), *[np.full_like(luma[::2, ::2], _NO_COLOUR)] * 2]


@lru_cache(256)
def _font_with(letter: str) -> str:
    """DejaVu has the European scripts, Arabic and Hebrew. For others, take a font of this computer's that has them."""
    from matplotlib import font_manager, ft2font  # Slow to load, and most films have no caption.

    usual = font_manager.findfont("DejaVu Sans:bold")
    for path in (usual, *sorted(font_manager.findSystemFonts())):
        with suppress(RuntimeError, OSError):  # Such as a font of emoji, which cannot be scaled.
            if ft2font.FT2Font(path).get_char_index(ord(letter)) and ImageFont.truetype(path):
                return path
    return usual
