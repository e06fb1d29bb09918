"""Composing the score into the lower left of whichever picture is on air: the board's inset, and a caption."""

import logging
import math
from collections import deque
from functools import lru_cache, partial
from itertools import groupby

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tioc_ros.errors import InputError
from tioc_ros.film.scoreboard import Scoreboard
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.score import Score
from tioc_ros.video.mesh import Bytes
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import planes_of
from tioc_ros.vision.view import View

_DARK, _LIGHT, _NO_COLOUR = 28, 235, 128
_log = logging.getLogger(__name__)


class Overlay:
    def __init__(self, home: View, source: Size, film: Size, settings: Settings) -> None:
        self._new_board = partial(Scoreboard, home=home, source=source, film=film, court=settings.court)
        self.board = self._new_board(settings.score.box) if settings.score.board else None
        self._scores = deque([(-math.inf, settings.score)])

    def keep(self, score: Score, time_s: float) -> None:
        """Take the score as it is now. It is shown from the picture of this time on."""
        if score.board != self._scores[-1][1].board:
            self.board = None
            try:
                self.board = self._new_board(score.box) if score.board else None
            except InputError as error:
                _log.warning("The film goes on without the scoreboard: %s", error)
        if score != self._scores[-1][1]:
            self._scores.append((time_s, score))

    def score_at(self, time_s: float) -> Score:
        """Times must not go back."""
        while len(self._scores) > 1 and self._scores[1][0] <= time_s + 1e-6:
            self._scores.popleft()
        return self._scores[0][1]

    def draw(self, picture: av.VideoFrame, time_s: float) -> None:
        left_px = margin_px = picture.height // 60 * 2
        inset = self.board.planes_at(time_s) if self.board else []
        for part in filter(None, (inset, _caption(self.score_at(time_s), picture.height // 36 * 2))):
            for plane, patch, step in zip(planes_of(picture), part, (1, 2, 2), strict=True):
                bottom = (picture.height - margin_px) // step
                room = plane[bottom - len(patch) : bottom, left_px // step :][:, : patch.shape[1]]
                room[:] = patch[:, : room.shape[1]]
            left_px += part[0].shape[1]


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

    paths = [font_manager.findfont("DejaVu Sans:bold"), *(one.fname for one in font_manager.fontManager.ttflist)]
    paths = [path for path in paths if "LastResort" not in path]
    return next((path for path in paths if ft2font.FT2Font(path).get_char_index(ord(letter))), paths[0])
