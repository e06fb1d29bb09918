"""Undo what the camera does to a whole picture: the bands of flickering lamps, and exposure and colour that hunt.

The model is picture = gain[row, channel] * curve[channel](background). Both are medians, which people do not sway.
"""

from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Bools, Floats32
from tioc_ros.compiled import njit
from tioc_ros.video.picture import Picture
from tioc_ros.vision.detection.window import Mask

# Added to every level of the background, so that ratios stay calm near black.
BLACK = np.float32(8.0)
_LEVELS = np.arange(256) + BLACK
_SAMPLES_A_ROW = 40
# A lighting is fitted if this share of the samples is off by this many levels, and used if it mends half of them.
_OFF_SHARE, _OFF_LEVELS = 0.08, 7
_BIN_LEVELS, _BIN_SAMPLES = 16, 12
_LEAST_SLOPE = 0.25
# A level this near to black or white may have been clipped.
_CLIPPED = 6


class Lighting(NamedTuple):
    row_gains: Floats32
    """(height, 3)."""
    curves: Floats32
    """(3, 256): what becomes of each level of the background."""

    def undone(self, picture: Picture, background: Floats32) -> Picture:
        """Return the picture as it would look in the background's light."""
        inverse = np.array([np.interp(np.arange(512), curve, _LEVELS) for curve in self.curves]) - BLACK
        return _undone(picture, background, 1 / self.row_gains, np.rint(inverse).astype(np.uint8))


def fit_lighting(picture: Picture, background: Floats32, covered: Mask) -> Lighting | None:
    """Return None if the picture is in the background's light already, or differs from it in some other way."""
    sampled = np.s_[:, :: max(1, picture.shape[1] // _SAMPLES_A_ROW)]
    if (off_share := _off_share(picture[sampled][::4] + BLACK, background[sampled][::4])) < _OFF_SHARE:
        return None
    seen, known, free = picture[sampled] + BLACK, background[sampled].copy(), covered[sampled] == 0
    row_gains = np.ones((len(picture), 3), np.float32)
    for _ in range(2):
        curves = _curves(seen[::3] / row_gains[::3, None], known[::3], free[::3])
        expected = known.copy()
        relight(expected, np.ones_like(row_gains), curves, 1.0)
        ratios = np.sort(np.where(free[:, None], (seen / expected).transpose(0, 2, 1), np.float32(np.inf)))
        row_gains = np.nan_to_num(ratios[np.arange(len(ratios)), :, free.sum(axis=1) // 2], posinf=1).clip(0.4, 2.5)
    lit = np.minimum(expected[::4] * row_gains[::4, None], _LEVELS[-1])
    return Lighting(row_gains, curves) if _off_share(seen[::4], lit) < off_share / 2 else None


def _off_share(seen: Floats32, expected: Floats32) -> float:
    return float(np.mean(abs(seen - expected) > _OFF_LEVELS))


@njit(cache=True, nogil=True)
def _curves(seen: Floats32, known: Floats32, free: Bools) -> Floats32:
    """Join the median changes of dark, middling and bright samples into a rising curve for each channel."""
    curves = np.empty((3, 256), np.float32)
    for channel in range(3):
        changes, totals = np.zeros((256 // _BIN_LEVELS, 512), np.int32), np.zeros(256 // _BIN_LEVELS)
        for v, u in zip(*np.nonzero(free)):  # noqa: B905 (numba)
            level = known[v, u, channel]
            group = min(max(int(level - BLACK), 0), 255) // _BIN_LEVELS
            changes[group, min(max(round(seen[v, u, channel] - level) + 256, 0), 511)] += 1
            totals[group] += level
        counts = changes.sum(axis=1)
        groups = np.flatnonzero(counts >= min(_BIN_SAMPLES, counts.max()))
        medians = np.array([np.argmax(2 * changes[group].cumsum() >= counts[group]) - 256.0 for group in groups])
        curve = _LEVELS + np.interp(_LEVELS, totals[groups] / np.maximum(counts[groups], 1), medians)
        for level in range(256):
            curves[channel, level] = max(curve[level], curves[channel, level - 1] + _LEAST_SLOPE if level else 1.0)
    return curves


@njit(cache=True, fastmath=True, nogil=True)
def relight(background: Floats32, row_gains: Floats32, curves: Floats32, share: float) -> None:
    """Move the background this share of the way into a lighting."""
    for v in range(background.shape[0]):
        for u in range(background.shape[1]):
            for channel in range(3):
                level = min(max(int(background[v, u, channel] - BLACK), 0), 255)
                change = row_gains[v, channel] * curves[channel, level] - (level + BLACK)
                background[v, u, channel] = max(background[v, u, channel] + share * change, 1.0)


@njit(cache=True, fastmath=True, nogil=True)
def _undone(picture: Picture, background: Floats32, row_gains: Floats32, curves: Mask) -> Picture:
    even = np.empty_like(picture)
    for v in range(picture.shape[0]):
        for u in range(picture.shape[1]):
            for channel in range(3):
                seen = picture[v, u, channel]
                level = curves[channel, np.uint64(min((seen + BLACK) * row_gains[v, channel] + 0.5, 511))]
                if not _CLIPPED <= seen <= 255 - _CLIPPED:
                    known = np.uint8(min(max(background[v, u, channel] - BLACK, 0), 255))
                    level = min(level, known) if seen < _CLIPPED else max(level, known)
                even[v, u, channel] = level
    return even
