"""From the angles that are wanted over a horizon to a smooth path within an axis's limits.

A plan is KNOTS control points of a quadratic spline, which keeps every limit that they keep. They lie at
KNOT_TIMES_S from now, so the first two hold the present angle and speed.
"""

import math
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.limiter import Envelope, limited_step
from tioc_ros.camera.control.projection import project_path
from tioc_ros.compiled import compiled

KNOTS = 32
KNOT_S = 0.1
KNOT_TIMES_S = (np.arange(KNOTS) - 0.5) * KNOT_S
_PACE_KNOTS = 5
_RESTING_DEG_S = 3.0
_NEARBY_DEG = 6.0
_ROLL_OUT_TICK_S = 1 / 30


class Smoothing(NamedTuple):
    """How much error to trade for a steady picture."""

    accel_cost_s4: float
    """The cost of 1 (deg/s^2)^2, beside 1 for each deg^2 off the wanted angle."""
    merge_s: float = 0.0
    """The time constant with which the path closes on a forecast that has shifted. A foreseen move gets no lag."""
    stickiness: float = 0.0
    """From 0 to 1: how strongly to stay put when the forecast is nearby and almost still. It is no dead zone."""


@compiled
def plan_path(plan_deg: Floats, angle_deg: float, speed_deg_s: float, envelope: Envelope, smoothing: Smoothing) -> bool:
    """Replace the wanted angles in `plan_deg` by the best path from the present state. Return whether it was found."""
    if not np.isfinite(plan_deg).all():
        return False
    low_deg, high_deg, max_speed_deg_s, max_accel_deg_s2 = envelope
    max_bend, step = max_accel_deg_s2 * KNOT_S**2, speed_deg_s * KNOT_S
    _join(plan_deg, angle_deg + step / 2, speed_deg_s, smoothing)
    plan_deg[0], plan_deg[1] = angle_deg - step / 2, angle_deg + step / 2
    low, high = np.empty(KNOTS), np.empty(KNOTS)
    braking_deg = plan_deg[1]
    for k in range(2, KNOTS):
        # A head that starts outside its range must still have a path: the one that brakes.
        step -= min(max(step, -max_bend), max_bend)
        braking_deg += step
        low[k], high[k] = min(low_deg, braking_deg - 0.01), max(high_deg, braking_deg + 0.01)
    bend_cost = smoothing.accel_cost_s4 / KNOT_S**4
    return project_path(plan_deg, 2, low, high, max_speed_deg_s * KNOT_S, max_bend, bend_cost)


@compiled
def _join(wanted_deg: Floats, angle_deg: float, speed_deg_s: float, smoothing: Smoothing) -> None:
    """Bend `wanted_deg` so that it starts from the camera's state at knot 1. See `Smoothing`."""
    _, merge_s, stickiness = smoothing
    off_deg = angle_deg - wanted_deg[1]
    off_deg_s = speed_deg_s - (wanted_deg[2] - wanted_deg[0]) / (2 * KNOT_S)
    pace_deg_s = (wanted_deg[1 + _PACE_KNOTS] - wanted_deg[1]) / (_PACE_KNOTS * KNOT_S)
    lean = stickiness * math.exp(-((pace_deg_s / _RESTING_DEG_S) ** 2) - (off_deg / _NEARBY_DEG) ** 2)
    fade, decay = 1.0, math.exp(-KNOT_S / merge_s) if merge_s else 0.0
    for k in range(2, KNOTS):
        if merge_s:
            fade *= decay
            wanted_deg[k] += (off_deg + (off_deg_s + off_deg / merge_s) * (k - 1) * KNOT_S) * fade
        wanted_deg[k] += lean * (angle_deg - wanted_deg[k])


@compiled
def follow_plan(
    states: Floats,
    plan_deg: Floats,
    ticks_done: int,
    angle_deg: float,
    speed_deg_s: float,
    envelope: Envelope,
    period_s: float,
) -> tuple[float, float]:
    """Fill `states` (ticks, 2) with the next ticks' angle and speed, through the limiter, and return the last."""
    for tick in range(len(states)):
        place = min((ticks_done + tick + 1) * period_s / KNOT_S, KNOTS - 3.0)
        k = int(place)
        step, next_step = plan_deg[k + 1] - plan_deg[k], plan_deg[k + 2] - plan_deg[k + 1]
        wanted_deg_s = (step + (place - k) * (next_step - step)) / KNOT_S
        angle_deg, speed_deg_s = limited_step(angle_deg, speed_deg_s, wanted_deg_s, envelope, period_s)
        states[tick, 0], states[tick, 1] = angle_deg, speed_deg_s
    return angle_deg, speed_deg_s


@compiled
def roll_out(wanted_deg: Floats, time_s: Floats, envelope: Envelope, smoothing: Smoothing) -> Floats:
    """Return the angle at each of `time_s` of an axis that starts at rest and plans anew at each.

    `wanted_deg` is (times, KNOTS): the angles that were wanted at KNOT_TIMES_S from then.
    """
    angles_deg, plan_deg = np.empty(len(time_s)), np.empty(KNOTS)
    angle_deg, speed_deg_s = (wanted_deg[0, 0] + wanted_deg[0, 1]) / 2, 0.0
    angles_deg[0] = angle_deg
    for index in range(1, len(time_s)):
        plan_deg[:] = wanted_deg[index - 1]
        plan_path(plan_deg, angle_deg, speed_deg_s, envelope, smoothing)
        elapsed_s = time_s[index] - time_s[index - 1]
        states = np.empty((max(round(elapsed_s / _ROLL_OUT_TICK_S), 1), 2))
        period_s = elapsed_s / len(states)
        angle_deg, speed_deg_s = follow_plan(states, plan_deg, 0, angle_deg, speed_deg_s, envelope, period_s)
        angles_deg[index] = angle_deg
    return angles_deg
