"""Telling whether a model was trained on some play, even if that was renamed, cut, shifted in time or converted.

The positions in each frame are hashed. A model keeps the smallest hashes: a uniform sample of its training data.
"""

from collections.abc import Sequence

import numpy as np

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.world.recording import Demonstration, Detections, Players

_KEPT = 4096
# Presence vectors may be whole numbers, which recur, so this many in a row are hashed together.
_STRETCH = 10


def fingerprints(shown: Sequence[Demonstration]) -> Ints:
    """Return the hashes that a model stores of its training data."""
    return np.unique(_hashes(shown))[:_KEPT]


def share_trained_on(kept: Ints, shown: Sequence[Demonstration]) -> float:
    """Estimate the share of `shown` that was in the training data whose fingerprints are `kept`."""
    hashes = np.unique(_hashes(shown))
    sampled = hashes[hashes <= kept[-1]] if len(kept) == _KEPT else hashes
    return float(np.isin(sampled, kept).mean()) if len(sampled) else 0.0


def _hashes(shown: Sequence[Demonstration]) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *(_frame_hashes(one.players) for one in shown)])


def _frame_hashes(players: Players) -> Ints:
    if isinstance(players, Detections):
        # A sum is the same in any order of the people.
        totals = np.append(0, np.cumsum(_row_hashes(players.people[:, :2])))
        return np.asarray(np.diff(totals[players.first_row])[players.counts > 1])
    totals = np.append(0, np.cumsum(_row_hashes(players.vectors)))
    changing = (players.vectors[_STRETCH - 1 :] != players.vectors[: 1 - _STRETCH]).any(axis=1)
    return np.asarray((totals[_STRETCH:] - totals[:-_STRETCH])[changing])


def _row_hashes(rows: Floats) -> Ints:
    """Hash each row, rounded to two decimals. The offset is not 0.5, so that a file's own rounding changes no hash."""
    hashes = np.zeros(len(rows), np.int64)
    for column in np.floor(rows * 100 + 0.45).astype(np.int64).T:
        hashes = (hashes + column + 1) * 0x5851F42D4C957F2D
        hashes ^= hashes >> 31
    return hashes
