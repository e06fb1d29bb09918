"""The limiter that every command passes, on any axis. Angles are in degrees."""

import math
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.compiled import compiled
from tioc_ros.settings.camera import Limits

UNBOUNDED_DEG = 1e4


class Envelope(NamedTuple):
    """One axis's range, top speed and top acceleration."""

    low_deg: float
    high_deg: float
    max_speed_deg_s: float
    max_accel_deg_s2: float


def pan_envelope(limits: Limits) -> Envelope:
    return Envelope(
        -UNBOUNDED_DEG if limits.min_pan_deg is None else limits.min_pan_deg,
        UNBOUNDED_DEG if limits.max_pan_deg is None else limits.max_pan_deg,
        limits.max_speed_deg_s,
        limits.max_accel_deg_s2,
    )


@compiled
def _speed_that_stops_within(room_deg: float, speed_deg_s: float, accel_deg_s2: float, period_s: float) -> float:
    """Return the greatest next speed from which braking, tick by tick, ends inside `room_deg`."""
    half_change = accel_deg_s2 * period_s / 2
    spare_deg = room_deg - speed_deg_s * period_s / 2 - accel_deg_s2 * period_s**2 / 8
    return math.sqrt(half_change**2 + 2 * accel_deg_s2 * spare_deg) - half_change if spare_deg > 0 else 0.0


@compiled
def limited_step(
    angle_deg: float, speed_deg_s: float, wanted_deg_s: float, envelope: Envelope, period_s: float
) -> tuple[float, float]:
    """Return the next tick's angle and speed: as near to the wanted speed as `envelope` allows."""
    low_deg, high_deg, max_speed_deg_s, max_accel_deg_s2 = envelope
    max_change = max_accel_deg_s2 * period_s
    upward = _speed_that_stops_within(high_deg - angle_deg, speed_deg_s, max_accel_deg_s2, period_s)
    downward = _speed_that_stops_within(angle_deg - low_deg, -speed_deg_s, max_accel_deg_s2, period_s)
    next_deg_s = wanted_deg_s if math.isfinite(wanted_deg_s) else 0.0
    next_deg_s = min(max(next_deg_s, -min(downward, max_speed_deg_s)), min(upward, max_speed_deg_s))
    next_deg_s = min(max(next_deg_s, speed_deg_s - max_change), speed_deg_s + max_change)
    return angle_deg + (speed_deg_s + next_deg_s) / 2 * period_s, next_deg_s


@compiled
def chase(target_deg: Floats, envelope: Envelope, period_s: float) -> Floats:
    """Return the angles, (ticks,), of an axis that heads for each tick's target as fast as it can still stop."""
    angles_deg = np.empty_like(target_deg)
    angle_deg, speed_deg_s = min(max(target_deg[0], envelope[0]), envelope[1]), 0.0
    for tick in range(len(target_deg)):
        side = 1.0 if target_deg[tick] >= angle_deg else -1.0
        pace = _speed_that_stops_within(abs(target_deg[tick] - angle_deg), side * speed_deg_s, envelope[3], period_s)
        angle_deg, speed_deg_s = limited_step(angle_deg, speed_deg_s, side * pace, envelope, period_s)
        angles_deg[tick] = angle_deg
    return angles_deg
