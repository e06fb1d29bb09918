"""Notice a frozen picture: it shows people, none of whom stirs, and it has no sensor's noise.

Equal bytes would not do as the test. An encoder after the fault changes the picture a little at each key frame and
may add a running clock, while a working camera's encoder repeats an empty gym exactly. A frozen picture of an empty
court is not noticed, and does no harm.
"""

import cv2
import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.video.picture import Picture
from tioc_ros.vision.detection.window import PERSON_HEIGHT_M, Window
from tioc_ros.vision.view import View

# One person may keep still for this long, and several for their share of it, but never for less than the least.
STILL_PERSON_S = 10.0
LEAST_S = 1.5
# Someone stirs if this share of their box changes by this many levels of 255.
_STIR_SHARE, _STIR_LEVELS = 0.01, 24
# The mean change from one picture to the next, in levels, that shows a live sensor. A key frame may reach it too.
_NOISE_LEVELS = 0.5
_NOISY_SHARE = 0.75

Box = tuple[slice, slice]


class FreezeWatch:
    def __init__(self, view: View, window: Window) -> None:
        self._view, self._window = view, window
        self.still_since_s = self._seen_s = 0.0
        self._anchor: Picture | None = None
        self._sample: Picture | None = None
        self._noisy = self._count = 0
        self._frozen: list[Box] = []
        """Where the people were. The detector will come to take them for background, but the picture stays frozen."""

    def is_frozen(self, picture: Picture, steadied: Picture, people_m: Floats, time_s: float) -> bool:
        """Take a whole picture, its steadied window, and the (people, 2) places found in it."""
        last, self._sample = self._sample, picture[::16, ::16, 1].copy()
        self._count += 1
        self._noisy += last is not None and cv2.absdiff(last, self._sample).clip(max=3).mean() > _NOISE_LEVELS
        boxes, still_s = self._frozen + self._boxes(people_m), time_s - self.still_since_s
        live_sensor = still_s > LEAST_S / 2 and self._noisy > _NOISY_SHARE * self._count
        unwatched, self._seen_s = time_s - self._seen_s > LEAST_S and not self._frozen, time_s
        if not boxes or live_sensor or unwatched or any(self._stirs(steadied, box) for box in boxes):
            self._anchor, self.still_since_s, self._frozen = steadied, time_s, []
            self._noisy = self._count = 0
        elif not self._frozen and still_s >= max(LEAST_S, STILL_PERSON_S / len(boxes)):
            self._frozen = boxes
        return bool(self._frozen)

    def _boxes(self, people_m: Floats) -> list[Box]:
        ends_px = np.stack([self._view.pixels(people_m, height_m) for height_m in (0.0, PERSON_HEIGHT_M)])
        ends_px = self._window.from_picture_px(np.nan_to_num(ends_px))
        margin_px = 2 + np.linalg.norm(ends_px[0] - ends_px[1], axis=1, keepdims=True) / 5
        boxes = np.hstack([ends_px.min(axis=0) - margin_px, ends_px.max(axis=0) + margin_px])
        boxes = boxes.clip(0, np.tile(self._window.size, 2)).astype(int).tolist()
        return [np.s_[top:bottom, left:right] for left, top, right, bottom in boxes if top < bottom and left < right]

    def _stirs(self, now: Picture, box: Box) -> bool:
        if self._anchor is None:
            return True
        # An encoder's errors are finer than this blur.
        change = cv2.blur(cv2.subtract(now[box], self._anchor[box], dtype=cv2.CV_16S), (3, 3))
        return bool(np.mean(abs(change).max(axis=2) > _STIR_LEVELS) > _STIR_SHARE)
