"""The named signals from which a model's inputs are made. A signal whose meaning changes must get a new name.

Unless its name has a unit, a signal is in units of the field, so that a model serves on a field of any size:
x and y run from −1 to 1 between the lines, and a bearing is 0 at the centre and about ±1 at the end lines.
Rates are per second.
"""

import math
from typing import Any

import numpy as np

from tioc_ros.camera.world.recording import PRESENCE_SIZE
from tioc_ros.camera.world.viewpoint import bearing_scale_deg
from tioc_ros.compiled import compiled
from tioc_ros.settings.camera import Court

QUANTILE_EDGES = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0)
BANDS = len(QUANTILE_EDGES) - 1
Record = Any
"""One element of a structured array. Compiled code reads its fields as attributes."""


def record_type(*names: str, **sizes: int) -> np.dtype[Any]:
    """Return a structure of floats, with `sizes` giving the fields that are arrays."""
    return np.dtype([*((name, float) for name in names), *((name, float, (size,)) for name, size in sizes.items())])


SCENE = record_type(
    *("length_m", "width_m", "camera_x_m", "camera_y_m", "centre_rad", "half_span_rad"),
    # 1 in training examples that are mirror images, and 0 on a rig.
    *("mirrored_along", "mirrored_across"),
    # Time since the sequence began, since someone has been playing, and since the last new detections.
    *("watched_s", "played_s", "people_age_s"),
    # Weighted moments of the players, from players.py. x_vx is the covariance of x and vx.
    *("tracked", "players", "bearing", "bearing_rate", "bearing_spread", "x", "y", "vx", "vy", "x_spread", "y_spread"),
    *("speed_m_s", "x_vx", "y_vy", "x_y", "from_middle"),
    # The plain mean bearing of everyone detected, on the field or off it, averaged over 0.05 and 0.5 s.
    *("crowd_bearing", "crowd_slow_bearing", "crowd_checksum"),
    # Its rate, and how far that has carried it since the last new detections.
    *("crowd_rate", "crowd_advance"),
    # The bearing of the players' mean x on the field's long axis, and its rate.
    *("axis_bearing", "axis_rate"),
    # The belief about the ball, from ball.py.
    *("ball_bearing", "ball_spread", "ball_peak", "ball_seen", "ball_from_middle", "ball_age_s", "false_balls"),
    # Where the likeliest ball candidate lay.
    *("candidate_bearing", "candidate_x", "candidate_y", "candidate_z_m"),
    # The mean bearing of a presence vector, its rate and its spread, from presence.py.
    *("presence_bearing", "presence_rate", "presence_spread"),
    # The mean between each pair of QUANTILE_EDGES, less the mean of all.
    x_bands=BANDS,
    vx_bands=BANDS,
    presence_bands=BANDS,
    presence_shares=PRESENCE_SIZE,
)
PERSON = record_type(
    *("x", "y", "vx", "vy", "bearing", "speed_m_s", "from_long_axis", "roaming_m"),
    # Velocities averaged over 0.6 and 2 s.
    *("slow_vx", "slow_vy", "slower_vx"),
    # The scene's signals, to compare with.
    *("mean_x", "mean_y", "mean_vx", "ball_bearing", "candidate_y"),
    # From 0 to 1: how far to believe in this person, and how near the ball was when it was last seen.
    *("trust", "has_ball"),
)


def signal_columns(record: np.dtype[Any]) -> dict[str, int]:
    """Return each signal's place in a record that is read as floats. An array's are `name_0`, `name_1` and so on."""
    names = [
        f"{name}_{index}" if record[name].shape else name
        for name in record.names or ()
        for index in range(record[name].itemsize // 8)
    ]
    return {name: column for column, name in enumerate(names)}


def empty_scene(court: Court) -> np.ndarray[Any, Any]:
    """Return the (1,) scene of a sequence in which nothing has been seen yet."""
    scene = np.zeros(1, SCENE)
    for name in ("length_m", "width_m", "camera_x_m", "camera_y_m"):
        scene[name] = getattr(court, name)
    scene["centre_rad"], scene["half_span_rad"] = np.radians(bearing_scale_deg(court))
    return scene


@compiled
def bearing_of(x_m: float, y_m: float, scene: Record) -> float:
    return (math.atan2(x_m - scene.camera_x_m, y_m - scene.camera_y_m) - scene.centre_rad) / scene.half_span_rad


@compiled
def blend(elapsed_s: float, memory_s: float) -> float:
    """Return a new sample's weight in an exponential moving average with the time constant `memory_s`."""
    return 1.0 - math.exp(-elapsed_s / memory_s)


@compiled
def band_means(values: Any, weights: Any, centre: float, bands: Any) -> None:
    """Fill `bands` (BANDS,) with the weighted mean of `values` between each pair of QUANTILE_EDGES, less `centre`."""
    for band in range(BANDS):
        bands[band] = 0.0
    for index in range(len(values)):
        start = 0.0
        for other in range(len(values)):
            if values[other] < values[index] or (values[other] == values[index] and other < index):
                start += weights[other]
        for band in range(BANDS):
            low, high = QUANTILE_EDGES[band], QUANTILE_EDGES[band + 1]
            share = max(min(start + weights[index], high) - max(start, low), 0.0) / (high - low)
            bands[band] += share * (values[index] - centre)
