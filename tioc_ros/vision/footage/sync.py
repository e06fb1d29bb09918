"""Synchronising two videos by cross-correlating the players' motion along the court.

The pan is not used: an operator anticipates or lags the play, and that timing is what the model must learn.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.recording import Detections, Track
from tioc_ros.correlation import lagged_correlation

STEP_S = 0.05
MIN_OVERLAP_S = 20.0
MIN_CORRELATION = 0.5
# How far the best offset must stand above any other, in units of Fisher's z for one independent sample a second.
MIN_PEAK_MARGIN = 2.5
_PEAK_HALF_WIDTH_S = 2.0
_STRIDE_S = 0.2
_TOP_SPEED_M_S = 9.0
# Slow swings are alike in every possession; the changes within a second or two tell them apart.
_SLOW_S = 1.5
_FAST_S = 0.15


def clock_offset_s(drift: Track, players: Detections) -> float | None:
    """Return the offset that puts `drift` on the players' clock, or None if the correlation has no clear peak."""
    running = _mean_velocity(players)
    if min(len(drift.time_s), len(running.time_s)) < 2:
        return None
    lags, correlation, overlap = lagged_correlation(_band_passed(drift), _band_passed(running))
    overlap_s = STEP_S * overlap
    strength = np.arctanh(correlation.clip(0, 0.99)) * np.sqrt(overlap_s.clip(0)) * (overlap_s >= MIN_OVERLAP_S)
    offsets_s = STEP_S * lags + running.time_s[0] - drift.time_s[0]
    best = np.argmax(strength)
    second_peak = strength[abs(offsets_s - offsets_s[best]) > _PEAK_HALF_WIDTH_S].max(initial=0)
    is_clear = correlation[best] >= MIN_CORRELATION and strength[best] - second_peak >= MIN_PEAK_MARGIN
    return float(offsets_s[best]) if is_clear else None


def _mean_velocity(players: Detections) -> Track:
    """Return the mean speed along the court, in m/s, from each person's nearest neighbour a moment later."""
    frames = np.unique(np.floor(players.time_s / _STRIDE_S * 2), return_index=True)[1]
    samples = []
    for first, second in zip(frames[:-2].tolist(), frames[2:].tolist(), strict=True):
        (start_s, before, *_), (stop_s, after, *_) = players.frame(first), players.frame(second)
        assert before is not None and after is not None
        if len(before) and len(after) and stop_s - start_s <= 1.0:
            distances_m = cdist(before[:, :2], after[:, :2])
            speeds = (after[distances_m.argmin(axis=1), 0] - before[:, 0]) / (stop_s - start_s)
            possible = distances_m.min(axis=1) < _TOP_SPEED_M_S * (stop_s - start_s)
            samples.append(((start_s + stop_s) / 2, np.mean(speeds * possible)))
    return Track(*np.reshape(samples, (-1, 2)).T)


def _band_passed(signal: Track) -> Floats:
    """Return the band-passed signal on a grid, NaN where it is unknown."""
    grid_s = np.arange(signal.time_s[0], signal.time_s[-1] + STEP_S, STEP_S)
    following = np.searchsorted(signal.time_s, grid_s).clip(1, len(signal.time_s) - 1)
    known = np.diff(signal.time_s)[following - 1] <= 1.0
    values = signal.at(grid_s)
    band = gaussian_filter1d(values, _FAST_S / STEP_S) - gaussian_filter1d(values, _SLOW_S / STEP_S)
    return np.where(known, band, np.nan)
