"""What is learned from a lesson. For the pan, that is the path nearest to the operator's that the rig could take.

It is learned for a few rigs at once, so that one model serves under other limits. docs/method.md derives it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tioc_ros.camera.control.projection import project_path
from tioc_ros.camera.methods.live.examples import Clip, Examples, Lesson, Task, Trajectory
from tioc_ros.camera.world.recording import Demonstration
from tioc_ros.camera.world.shot import depth_of, geometry_of
from tioc_ros.camera.world.viewpoint import Viewpoint, bearing_scale_deg
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court, Limits

# Times to cross the field. A rig as quick as the first is taken to have no limits that matter.
_UNLIMITED_S, _SLOWER_S = 2.5, (5.0, 10.0, 20.0)
# Play's usual travel from end to end, in the bearings of features/signals.py.
_TRAVEL = 1.5
# The projection's tolerances suit degrees, of which a bearing of 1 has about this many.
_KNOT_S, _DEGREES = 0.2, 30.0
# The head start, as a share of the time by which its limits hold a rig back, and at the most; and the hedge.
_HEAD_START, _MOST_HEAD_START_S, _HEDGE_PER_S = 0.7, 0.9, 0.05
_MIN_EXAMPLES = 10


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


def lesson_of(shown: Sequence[Demonstration], view: Viewpoint, court: Court) -> Lesson:
    """Return the lesson of an operator at `view`, with the axes that all its sequences have."""
    (centre_deg, span_deg), geometry = bearing_scale_deg(court), geometry_of(court, view)
    paths: dict[str, list[Trajectory]] = {"pan": [], "tilt": [], "zoom": []}
    for track in (one.pan for one in shown):
        paths["pan"].append((track.time_s, (track.pan_deg + view.zero_bearing_deg - centre_deg) / span_deg))
        if track.tilt_deg is not None:
            paths["tilt"].append((track.time_s, depth_of(track.pan_deg, track.tilt_deg, geometry).clip(-4, 4)))
        if track.fov_deg is not None:
            paths["zoom"].append((track.time_s, track.fov_deg / span_deg))
    clips = [Clip(court, one.players, one.ball) for one in shown]
    return Lesson(clips, {axis: found for axis, found in paths.items() if len(found) == len(clips)})


def framing_task(examples: Examples, kind: str, paths: Sequence[Trajectory], axis: str) -> Task:
    """Return the task of forecasting the tilt or the zoom."""
    targets = examples.ahead(paths)
    if axis == "tilt":
        targets[examples.inputs.scene[:, list(examples.features.scene).index("mirrored_across")] > 0] *= -1
    return Task(examples, kind, targets, np.array([_UNLIMITED_S]))


def pan_task(examples: Examples, kind: str, lesson: Lesson, own: PanLimits | None, with_game: bool = True) -> Task:
    """Return the task of forecasting the best pan for `own` and a few other rigs; with no game, the operator's."""
    rigs: dict[float, PanLimits | None] = {_UNLIMITED_S: None}
    rigs |= {time_s: PanLimits(*[_TRAVEL / (time_s - 1.0)] * 2) for time_s in _SLOWER_S if with_game}
    own_s = own.crossing_s if own and with_game else _UNLIMITED_S
    if own and with_game:
        rigs = {time_s: rig for time_s, rig in rigs.items() if not 0.75 < time_s / own_s < 1.33} | {own_s: own}
    times_s, pans = sorted(rigs), lesson.paths["pan"]
    targets = np.hstack([examples.ahead(_within(pans, rigs[time_s])) for time_s in times_s])
    if np.isfinite(targets[: examples.true_count, 0]).sum() < _MIN_EXAMPLES:
        raise InputError("hardly any frame has a player on the court; check court.length_m and court.width_m")
    targets[examples.mirrored] *= -1
    return Task(examples, kind, targets, np.array(times_s), times_s.index(own_s))


def _within(paths: Sequence[Trajectory], rig: PanLimits | None) -> Sequence[Trajectory]:
    """Return the nearest paths within the rig's limits, with a head start.

    The nearest path knows the future and leaves at the last moment. A live rig cannot make up for a late start, but
    can for an early one. For the same reason it hedges, by keeping a little nearer to the middle.
    """
    if rig is None:
        return paths
    nearest, square_misses, square_speeds = [], 0.0, 1e-9
    for time_s, path in paths:
        knots_s, step_s = np.linspace(time_s[0], time_s[-1], round(np.ptp(time_s) / _KNOT_S) + 3, retstep=True)
        wanted, far = _DEGREES * np.interp(knots_s, time_s, path), np.full(len(knots_s), 1e4)
        reached = wanted.copy()
        project_path(reached, 0, -far, far, _DEGREES * rig.speed * step_s, _DEGREES * rig.accel * step_s**2, 0.0)
        nearest.append((time_s, path + np.interp(time_s, knots_s, reached - wanted) / _DEGREES))
        square_misses += np.sum((reached - wanted) ** 2)
        square_speeds += np.sum((np.diff(wanted) / _KNOT_S) ** 2)
    early_s = min(_HEAD_START * np.sqrt(square_misses / square_speeds), _MOST_HEAD_START_S)
    return [
        (time_s, (1 - _HEDGE_PER_S * early_s) * np.interp(time_s + early_s, time_s, path)) for time_s, path in nearest
    ]
