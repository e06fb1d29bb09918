"""The controller of one axis: its state, its plan and its limits. Pan, tilt and zoom each have one."""

import math

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.feedback import HeadOffset
from tioc_ros.camera.control.limiter import UNBOUNDED_DEG, Envelope
from tioc_ros.camera.control.planner import KNOT_TIMES_S, KNOTS, Smoothing, follow_plan, plan_path

_MOVE = Smoothing(accel_cost_s4=0.1)
_ARRIVED_DEG = 0.05


class AxisController:
    """Plans and commands one axis. `limits` bounds every command; `play` is the part that the model may use."""

    def __init__(self, limits: Envelope, play: Envelope, home_deg: float, period_s: float, delay_s: float) -> None:
        self.limits, self.play, self._period_s, self._delay_s = limits, play, period_s, delay_s
        self.home_deg = min(max(home_deg, play.low_deg), play.high_deg)
        self.plan_deg = np.zeros(KNOTS)
        self.failed_plans = 0
        # Load the compiled code now, so that the first tick is as quick as the rest.
        plan_path(self.plan_deg, 0.0, 0.0, play, _MOVE)
        follow_plan(np.zeros((1, 2)), self.plan_deg, 0, 0.0, 0.0, play, period_s)
        self.reset()

    def reset(self) -> None:
        self.angle_deg, self.speed_deg_s, self.aim_deg = math.nan, 0.0, math.nan
        self._head = HeadOffset(self._period_s, self._delay_s)
        self._envelope, self._ticks_done = self.limits, 0

    def measure(self, angle_deg: float | None, age_s: float, clock_s: float) -> None:
        """Take a reading of the real head. The first one is where the commands start."""
        if angle_deg is not None and abs(angle_deg) < UNBOUNDED_DEG:
            if math.isnan(self.angle_deg):
                self.angle_deg = float(angle_deg)
            self._head.measure(angle_deg, age_s, clock_s)

    def follow(self, wanted_deg: Floats, smoothing: Smoothing, clock_s: float) -> None:
        """Plan to follow `wanted_deg`, the angles at KNOT_TIMES_S, allowing for the head's measured offset."""
        self._begin(float(wanted_deg[2]))
        np.subtract(wanted_deg, self._head.offset_deg(clock_s), out=self.plan_deg)
        self._plan(self.play, smoothing)

    def go_to(self, angle_deg: float) -> None:
        """Plan one smooth move, and rest there."""
        self._begin(angle_deg)
        within_deg = min(max(angle_deg, self.limits.low_deg), self.limits.high_deg)
        if abs(self.angle_deg - within_deg) > _ARRIVED_DEG:
            self.plan_deg[:] = within_deg
            self._plan(self.limits, _MOVE)
        else:
            self._turn(0.0)

    def turn(self, speed_deg_s: float) -> None:
        """Plan a steady speed. Zero brakes as hard as the limits allow."""
        self._begin(self.home_deg)
        self._turn(speed_deg_s)

    def advance(self, states: Floats) -> None:
        """Fill `states` (ticks, 2) with the next angles and speeds."""
        self.angle_deg, self.speed_deg_s = follow_plan(
            states, self.plan_deg, self._ticks_done, self.angle_deg, self.speed_deg_s, self._envelope, self._period_s
        )
        self._ticks_done += len(states)
        self._head.commanded_deg.extend(states[:, 0].tolist())

    def _begin(self, first_deg: float) -> None:
        self._ticks_done = 0
        if math.isnan(self.angle_deg):
            first_deg = first_deg if math.isfinite(first_deg) else self.home_deg
            self.angle_deg = min(max(first_deg, self.play.low_deg), self.play.high_deg)
            # One tick early, so that the first command is at rest.
            self._ticks_done = -1

    def _plan(self, envelope: Envelope, smoothing: Smoothing) -> None:
        self._envelope, self.aim_deg = envelope, float(self.plan_deg[2])
        if not plan_path(self.plan_deg, self.angle_deg, self.speed_deg_s, envelope, smoothing):
            self.failed_plans += 1
            self._turn(0.0)

    def _turn(self, speed_deg_s: float) -> None:
        top_deg_s = self.limits.max_speed_deg_s
        speed_deg_s = 0.0 if math.isnan(speed_deg_s) else min(max(speed_deg_s, -top_deg_s), top_deg_s)
        self.plan_deg[:] = self.angle_deg + speed_deg_s * KNOT_TIMES_S
        self._envelope, self.aim_deg = self.limits, self.angle_deg
