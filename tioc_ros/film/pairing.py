"""Comparing the head's pictures with the wide camera's, for the lag between the two and for their colours.

The head's view is cut from a run of wide pictures. From another place the players look different, so it is their
motion that is matched: when and roughly where each picture changes.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import av
import cv2
import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Mesh, Planes, planes_of
from tioc_ros.vision.wide_camera import WideFrame

SIZE = Size(256, 144)
_CELLS = Size(16, 6)
# In levels of 255: a smaller change is noise.
_LEAST_CHANGE = 6
_LAG_STEP_S = 0.01
# The least correlation of the two motions, and by how much it must outdo that at any lag further off than _NEAR_S.
_LEAST_CORRELATION, _CLEARLY, _NEAR_S = 0.3, 0.08, 0.25
_GAINS = 0.6, 1.6


class Pairing(NamedTuple):
    lag_s: float | None
    """How much later the head's pictures are stamped. None if too little moves to tell."""
    colours: Floats
    """(3, 2): for Y, U and V, the gain and the offset that turn the wide camera's levels into the head's."""


def pair(
    head: Sequence[tuple[float, Planes]], wide: Sequence[WideFrame], places_m: Callable[[Floats], Floats]
) -> Pairing:
    """Take a run of each, the wide one longer. `places_m` gives what lies at pixels of the head's picture at SIZE."""

    def cut(frame: WideFrame) -> av.VideoFrame:
        view = frame.view
        return frame.planes.warped(Mesh(SIZE, view.size, lambda px: view.pixels_along(places_m(px) - view.position_m)))

    seen, cuts = [planes.fitted(SIZE) for _, planes in head], [cut(frame) for frame in wide]
    lag_s = _lag_s(_motion([time_s for time_s, _ in head], seen), _motion([frame.time_s for frame in wide], cuts))
    return Pairing(lag_s, _colours(cuts[len(cuts) // 2], seen[len(seen) // 2]))


def recolour(picture: av.VideoFrame, colours: Floats) -> None:
    for plane, (gain, offset) in zip(planes_of(picture), colours, strict=True):
        plane[:] = cv2.LUT(plane, (gain * np.arange(256) + offset).clip(16, 240).round().astype(np.uint8))


def _motion(times_s: list[float], pictures: list[av.VideoFrame]) -> tuple[Floats, Floats]:
    """Return the times between pictures, and (times, cells) how much changes then, apart from the camera's own turn."""
    window, rows = cv2.createHanningWindow(SIZE, cv2.CV_32F), []
    lumas = [cv2.GaussianBlur(planes_of(one)[0].astype(np.float32), (3, 3), 0) for one in pictures]
    for before, after in pairwise(lumas):
        (right_px, down_px), _ = cv2.phaseCorrelate(before.copy(), after.copy(), window)
        turned = cv2.warpAffine(
            before, np.array([[1, 0, right_px], [0, 1, down_px]]), SIZE, borderMode=cv2.BORDER_REPLICATE
        )
        change = (abs(after - turned) - _LEAST_CHANGE).clip(0, 4 * _LEAST_CHANGE)
        rows.append(cv2.resize(cv2.blur(change, (17, 17)), _CELLS, interpolation=cv2.INTER_AREA).ravel())
    return np.convolve(times_s, (0.5, 0.5), "valid"), np.array(rows, float)


def _lag_s(head: tuple[Floats, Floats], wide: tuple[Floats, Floats]) -> float | None:
    (head_s, head_motion), (wide_s, wide_motion) = head, wide
    lags_s = np.arange(head_s[-1] - wide_s[-1], head_s[0] - wide_s[0], _LAG_STEP_S)
    if len(lags_s) * _LAG_STEP_S < 4 * _NEAR_S:
        return None
    # (lags, times, cells)
    shifted = np.stack([np.interp(head_s - lags_s[:, None], wide_s, cell) for cell in wide_motion.T], axis=-1)
    shifted, seen = shifted - shifted.mean(axis=1, keepdims=True), head_motion - head_motion.mean(axis=0)
    scores = (shifted * seen).sum(axis=(1, 2)) / np.sqrt((shifted**2).sum(axis=(1, 2)) * (seen**2).sum() + 1e-9)
    best = int(scores.argmax())
    least = max(_LEAST_CORRELATION, scores[abs(lags_s - lags_s[best]) > _NEAR_S].max() + _CLEARLY)
    return float(lags_s[best]) if 0 < best < len(scores) - 1 and scores[best] > least else None


def _colours(cut: av.VideoFrame, seen: av.VideoFrame) -> Floats:
    rows = []
    for wide, head in zip(planes_of(cut), planes_of(seen), strict=True):
        # Blurring keeps the head's sharper picture from passing for more contrast.
        wide_spread, head_spread = (cv2.blur(plane, (5, 5)).std() + 0.5 for plane in (wide, head))
        gain = np.clip(head_spread / wide_spread, *_GAINS)
        rows.append((gain, head.mean() - gain * wide.mean()))
    return np.array(rows)
