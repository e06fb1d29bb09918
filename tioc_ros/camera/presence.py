"""The paper's 14 presence features: soft counts of people in 2, 4 and 8 equal bins of bearing."""

import numpy as np

from tioc_ros.arrays import Bools, Floats
from tioc_ros.camera.recording import PRESENCE_SIZE, Detections, Frame, Players, Presences
from tioc_ros.camera.viewpoint import Viewpoint
from tioc_ros.settings.camera import Court

BIN_COUNTS = (2, 4, 8)
# Wide enough for a player who steps out, too narrow for the benches.
COURT_MARGIN_M = 0.5


def on_court(people: Floats, court: Court, margin_m: float = COURT_MARGIN_M) -> Bools:
    """Return which rows of `people` lie within `margin_m` of the court."""
    half_m = np.array([court.length_m, court.width_m]) / 2
    return np.asarray((abs(people[:, :2] - half_m) <= half_m + margin_m).all(axis=1))


def anyone_on_court(frame: Frame, court: Court) -> bool:
    """Return whether a frame shows play. A presence vector cannot tell the benches from the court."""
    return bool(np.any(frame.presence if frame.people is None else on_court(frame.people, court)))


def bin_span_deg(court: Court) -> Floats:
    """Return the bearings at which the bins begin and end: those of the near corners."""
    return Viewpoint(court.camera_x_m, court.camera_y_m).pan_to(np.array([0.0, court.length_m]), 0.0)


def presence_vectors(players: Players, court: Court, margin_m: float = np.inf) -> Floats:
    """Return (frames, 14). The bins span the court's near line, left to right.

    Each person counts once per scale: everyone detected, or those within `margin_m` of the court.
    """
    if isinstance(players, Presences):
        return players.vectors
    frame_count = len(players.time_s)
    x_m, y_m = players.people[:, 0], players.people[:, 1]
    counted = on_court(players.people, court, margin_m)
    first_cell = np.repeat(np.arange(frame_count) * PRESENCE_SIZE, np.diff(players.first_row))[counted]
    camera = Viewpoint(court.camera_x_m, court.camera_y_m)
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


def frame_presence(frame: Frame, court: Court) -> Floats:
    """Return the (14,) vector of one frame."""
    if frame.people is None:
        return np.asarray(frame.presence)
    alone = Detections(np.zeros(1), np.array([0, len(frame.people)]), frame.people)
    return np.asarray(presence_vectors(alone, court)[0])
