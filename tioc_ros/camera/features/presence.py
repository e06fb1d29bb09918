"""The paper's 14 presence features: soft counts of people in 2, 4 and 8 equal bins of bearing."""

import math

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.features.signals import Record, band_means, bearing_of, blend
from tioc_ros.camera.world.field import COURT_MARGIN_M, on_court
from tioc_ros.camera.world.recording import PRESENCE_SIZE, Detections, Frame, Players, Presences
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.compiled import compiled
from tioc_ros.settings.camera import Court

BIN_COUNTS = (2, 4, 8)


def bin_span_deg(court: Court) -> Floats:
    """Return the bearings at which the bins begin and end: those of the near corners."""
    return Viewpoint.of(court).pan_to(np.array([0.0, court.length_m]), 0.0)


def mean_bearing_deg(players: Players, court: Court) -> Floats:
    """Return the mean bearing of the people on the court in each frame, or NaN where there is nobody."""
    counts = presence_vectors(players, court, COURT_MARGIN_M)[:, -BIN_COUNTS[-1] :]
    totals = counts.sum(axis=1)
    return np.asarray(counts @ _bin_middles(*bin_span_deg(court)) / np.where(totals > 0, totals, np.nan))


def presence_vectors(players: Players, court: Court, margin_m: float = np.inf) -> Floats:
    """Return (frames, 14). The bins span the court's near line, left to right.

    Each person counts once per scale: everyone detected, or those within `margin_m` of the court.
    """
    if isinstance(players, Presences):
        return players.vectors
    frame_count = len(players.time_s)
    x_m, y_m = players.people[:, 0], players.people[:, 1]
    counted = on_court(players.people, court, margin_m)
    first_cell = np.repeat(np.arange(frame_count) * PRESENCE_SIZE, players.counts)[counted]
    camera = Viewpoint.of(court)
    left_deg, right_deg = bin_span_deg(court)
    across = (camera.pan_to(x_m[counted], y_m[counted]) - left_deg) / (right_deg - left_deg)
    counts = np.zeros(frame_count * PRESENCE_SIZE)
    for bins in BIN_COUNTS:
        place = np.clip(across * bins - 0.5, 0, bins - 1)
        lower = np.minimum(place.astype(np.int64), bins - 2)
        counts += np.bincount(first_cell + lower, 1 - (place - lower), len(counts))
        counts += np.bincount(first_cell + lower + 1, place - lower, len(counts))
        first_cell = first_cell + bins
    return counts.reshape(frame_count, PRESENCE_SIZE)


def presence_of_play(players: Players, court: Court) -> Floats:
    """Like `presence_vectors`, but zero where positions show that nobody is on the court."""
    on_field = presence_vectors(players, court, COURT_MARGIN_M).any(axis=1, keepdims=True)
    return np.asarray(presence_vectors(players, court) * on_field)


def frame_presence(frame: Frame, court: Court) -> Floats:
    """Like `presence_of_play`, for one frame: (14,)."""
    if frame.people is None:
        return np.asarray(frame.presence)
    alone = Detections.from_frames(np.zeros(1), [frame.people])
    return np.asarray(presence_vectors(alone, court)[0] * on_court(frame.people, court).any())


@compiled
def summarise_presence(scene: Record, presence: Floats, elapsed_s: float) -> bool:
    """Fill in the presence signals, and return whether anyone is there."""
    weights = np.abs(presence[-BIN_COUNTS[-1] :])
    total = weights.sum()
    if total < 1e-3:
        return False
    weights /= total
    bearings = _bin_middles(bearing_of(0.0, 0.0, scene), bearing_of(scene.length_m, 0.0, scene))
    mean, bands = np.dot(weights, bearings), scene.presence_bands.copy()
    band_means(bearings, weights, mean, bands)
    # A short mean gives a fast detector's frames the weight that a slow one's have.
    fresh = blend(elapsed_s, 0.08) if scene.played_s else 1.0
    rate = (mean - scene.presence_bearing) * fresh / elapsed_s
    scene.presence_rate += blend(elapsed_s, 0.4) * (rate - scene.presence_rate)
    scene.presence_rate *= scene.played_s > 0
    scene.presence_bearing += fresh * (mean - scene.presence_bearing)
    scene.presence_spread += fresh * (math.sqrt(np.dot(weights, (bearings - mean) ** 2)) - scene.presence_spread)
    scene.presence_bands[:] += fresh * (bands - scene.presence_bands)
    scene.presence_shares[:] += fresh * (presence / total - scene.presence_shares)
    return True


@compiled
def _bin_middles(left: float, right: float) -> Floats:
    """Return the middle of each bin of the finest scale, which ends the vector."""
    return left + (np.arange(BIN_COUNTS[-1]) + 0.5) / BIN_COUNTS[-1] * (right - left)
