"""The training target for a rig with limits: the path nearest to the operator's that the rig could have taken.

It is learned for a few rigs at once, so that one model serves under other limits. docs/live.md derives it.
"""

from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.projection import project_path
from tioc_ros.settings.camera import Limits

UNLIMITED_S = 2.5
"""A rig that crosses the field this quickly is taken to have no limits that matter."""
USUAL_CROSSINGS_S = (UNLIMITED_S, 5.0, 10.0, 20.0)
# Play's usual travel from end to end, in the bearings of features/signals.py.
_TRAVEL = 1.5
_KNOT_S = 0.2
# By crossing time: the head starts that gave the least error in closed-loop validation, on real basketball.
_HEAD_STARTS_S = (3.2, 5.6, 10.8), (0.0, 0.13, 0.6)


class PanLimits(NamedTuple):
    """A rig's top speed and acceleration, in the bearing units of features/signals.py per s and per s^2."""

    speed: float
    accel: float

    @classmethod
    def of(cls, limits: Limits, half_span_deg: float) -> "PanLimits":
        return cls(limits.max_speed_deg_s / half_span_deg, limits.max_accel_deg_s2 / half_span_deg)

    @property
    def crossing_s(self) -> float:
        """The time from rest at one end of the play to rest at the other."""
        top = min(self.speed, np.sqrt(_TRAVEL * self.accel))
        return float(_TRAVEL / top + top / self.accel)


def rigs_around(own: PanLimits | None) -> tuple[Floats, list[PanLimits | None], int]:
    """Return the rigs to learn: their crossing times, their limits (None is unlimited), and the index of `own`."""
    rigs: dict[float, PanLimits | None] = {UNLIMITED_S: None}
    for time_s in USUAL_CROSSINGS_S[1:]:
        speed = _TRAVEL / (time_s - 1.0)
        rigs[time_s] = PanLimits(speed, speed)
    own_s = UNLIMITED_S if own is None else own.crossing_s
    rigs = {time_s: rig for time_s, rig in rigs.items() if not 0.75 < time_s / own_s < 1.33} | {own_s: own}
    times_s = sorted(rigs)
    return np.array(times_s), [rigs[time_s] for time_s in times_s], times_s.index(own_s)


def path_to_learn(time_s: Floats, path: Floats, rig: PanLimits | None) -> tuple[Floats, Floats]:
    """Return the stamps and values of the nearest path within the rig's limits, moved a little earlier.

    The nearest path knows the future and leaves at the last moment. A live rig cannot make up for a late start, but
    can for an early one, so slower rigs get a head start.
    """
    knots_s, step_s = np.linspace(time_s[0], time_s[-1], round(np.ptp(time_s) / _KNOT_S) + 2, retstep=True)
    if rig is None:
        return time_s, path
    # The solver's tolerances suit degrees.
    scale = 30.0
    wanted = scale * np.interp(knots_s, time_s, path)
    nearest, far = wanted.copy(), np.full(len(wanted), 1e4)
    if len(knots_s) >= 3:
        project_path(nearest, 0, -far, far, scale * rig.speed * step_s, scale * rig.accel * step_s**2, 0.0)
    projected = path + np.interp(time_s, knots_s, nearest - wanted) / scale
    return time_s, np.interp(time_s + np.interp(rig.crossing_s, *_HEAD_STARTS_S), time_s, projected)
