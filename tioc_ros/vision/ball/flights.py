"""Spots that rise or fall freely for a while, as in a shot or a bounce. Heads and shoes do not, so these are balls."""

from collections.abc import Sequence

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.vision.ball.cutouts import DIAMETER_PX, LOG_ODDS
from tioc_ros.vision.view import View

Places = dict[int, Floats]
"""The ball's u_px and v_px, by the number of the moment."""
_GRAVITY_M_S2 = 9.81
_MIN_S, _MAX_S, _MIN_SPOTS, _MIN_RISE_M = 0.19, 0.9, 4, 0.45
_TRIED_SPOTS = 8
# In log-odds: what each spot that lies just on the arc adds, and what a flight needs.
_ON_ARC, _MIN_EVIDENCE = 3.0, 2.0
# A ball may be nearer or further than it is taken to be, and so seem to fall faster or more slowly.
_FALLS = np.array([0.7, 0.9, 1.1, 1.35])[:, None]


def flights(times_s: Floats, spots: Sequence[Floats], view: View, diameter_m: float) -> Places:
    table = np.full((len(spots), _TRIED_SPOTS, 4), np.nan)
    for row, own in zip(table, spots, strict=True):
        row[: len(own)] = own[:_TRIED_SPOTS]
    # Bearing + 1j * slope: times the distance, these are metres on an upright wall, whatever the lens.
    east, north, up = np.moveaxis(view.directions(np.stack([table[..., :2], table[..., :2] + (1, 0)])), -1, 0)
    places, beside = np.arctan2(east, north) + 1j * (up / np.hypot(east, north))
    distances_m = diameter_m / table[..., DIAMETER_PX] / abs(beside - places)
    found = Places()
    for first, start_s in enumerate(times_s):
        span = np.arange(first, max(np.searchsorted(times_s, start_s + _MIN_S) + 1, first + _MIN_SPOTS))
        if span[-1] >= len(spots) or times_s[span[-1]] - start_s > _MAX_S:
            continue
        # The axes are the first spot, the last, the fall, the moment, and that moment's spot.
        elapsed_s, distance_m = times_s[span] - start_s, distances_m[first][:, None, None, None]
        start, end = places[first][:, None, None, None], places[span[-1]][:, None, None]
        lift_m = 0.5j * _GRAVITY_M_S2 * _FALLS * elapsed_s * (elapsed_s[-1] - elapsed_s)
        arcs_m = distance_m * (start + (end - start) * elapsed_s / elapsed_s[-1]) + lift_m
        misses_m = abs(arcs_m[..., None] - distance_m[..., None] * places[span])
        spread_m = 0.03 + 0.08 * elapsed_s[-1] ** 2
        fits = np.nan_to_num(np.minimum(table[span, :, LOG_ODDS], 2) / 2 - (misses_m / spread_m) ** 2 / 2, nan=-np.inf)
        evidence = fits.max(axis=4).sum(axis=3) + _ON_ARC * (len(span) - 2)
        evidence[~(abs(np.diff(arcs_m.imag)).sum(axis=3) > _MIN_RISE_M)] = -np.inf
        best = np.unravel_index(evidence.argmax(), evidence.shape)
        if evidence[best] > _MIN_EVIDENCE:
            found |= dict(zip(span.tolist(), table[span, fits[best].argmax(axis=1), :2], strict=True))
    return found
