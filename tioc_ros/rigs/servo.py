"""Follows a smooth plan with one axis, whose motor has coarse speed steps and a delay. No I/O and no clock."""

import math

from tioc_ros.rigs.axis import CATCH_UP_S, HeadAxis
from tioc_ros.rigs.estimator import Estimator
from tioc_ros.rigs.watchdog import Target

HYSTERESIS = 0.3
"""A new step must be nearer than the present one by this share of the gap between them."""
HORIZON_S = 0.05
UNSEEN_DEG_S, DEAD_BAND_S, MAX_DEAD_BAND_DEG = 0.5, 1.0, 1.5
"""A target slower than the slowest step is followed in bursts. The faster that step, the wider the dead band."""
DRIFT_OVERSHOOT_S = 3.0
"""A burst overshoots by the dead band, but by no more than the target moves in this time."""
ZOOM_DEAD_BAND_DEG = 2.5
"""A zoom may lag further, but never runs ahead: coming back would pump the picture."""
STILL_DEG_S = 1e-3
WIDENING_MARGIN = 1.15
"""A step that only the zoom keeps within the limit leaves this much room for a zoom that widens between readings."""


class Servo:
    """Starts with the axis at rest. Steps are signed like their speeds."""

    def __init__(self, axis: HeadAxis, estimator: Estimator) -> None:
        self._axis, self.limits, self._estimator = axis, axis, estimator
        self._chosen_s = self._smooth_deg_s = 0.0
        self._last_target: Target | None = None
        self._is_catching_up, self._told_s = False, 0.0
        self.step = 0
        self.error_deg = 0.0
        self.slow_to(0.0, 1.0)

    def slow_to(self, now_s: float, share: float) -> None:
        """Take it that each step now gives this share of its speed, as on a camera that slows as it zooms in."""
        axis = self._axis
        self._usable = axis.slowed(min(WIDENING_MARGIN * share, 1.0)).usable_steps().keys()
        self._speeds_deg_s = axis.slowed(share)._replace(max_speed_deg_s=math.inf).usable_steps()
        self._slowest_deg_s = min(speed for speed in self._speeds_deg_s.values() if speed > 0)
        band_deg = min(DEAD_BAND_S * (self._slowest_deg_s - UNSEEN_DEG_S), MAX_DEAD_BAND_DEG)
        self._band_deg, self._overshoot_deg = (ZOOM_DEAD_BAND_DEG, 0.0) if axis.lens else (band_deg, band_deg)
        if self.step:
            self._estimator.tell(now_s, self.told_deg_s)

    @property
    def told_deg_s(self) -> float:
        return self._speeds_deg_s[self.step]

    def choose(self, now_s: float, target: Target | None) -> int:
        """Return the step to send. Without a target, that is a stop."""
        elapsed_s, self._chosen_s = now_s - self._chosen_s, now_s
        target = self._estimator.safe_target(now_s, target, self._slowest_deg_s)
        if target is None:
            self._smooth_deg_s, self.error_deg, self._is_catching_up = 0.0, 0.0, False
        else:
            due_s = now_s + self._estimator.delay_s
            position_deg = self._estimator.position_at(due_s)
            self.error_deg = target.position_at(due_s) - position_deg
            wanted_deg_s = self.limits.allowed_deg_s(position_deg, self._wanted_deg_s(now_s, target))
            self._smooth_deg_s = self.limits.ramped_deg_s(self._smooth_deg_s, wanted_deg_s, elapsed_s)
        self._last_target = target
        return self._nearest_step(self._smooth_deg_s)

    def tell(self, now_s: float, step: int) -> None:
        """Note that a step is being sent."""
        self._told_s = now_s
        if step != self.step:
            self.step = step
            self._estimator.tell(now_s, self.told_deg_s)

    def _wanted_deg_s(self, now_s: float, target: Target) -> float:
        band_deg = self._band_deg
        if STILL_DEG_S < abs(target.speed_deg_s) < self._slowest_deg_s and abs(self.error_deg) < 2 * band_deg:
            # No step is this slow, so the axis has to stop and start: better seldom than often.
            lag_deg = math.copysign(1.0, target.speed_deg_s) * self.error_deg
            if self._is_catching_up or not self.step:
                overshoot_deg = min(abs(target.speed_deg_s) * DRIFT_OVERSHOOT_S, self._overshoot_deg)
                self._is_catching_up = lag_deg > (-overshoot_deg if self._is_catching_up else band_deg)
                return math.copysign(self._slowest_deg_s, target.speed_deg_s) * self._is_catching_up
        self._is_catching_up = False
        # On a slow link each speed holds for long, and closing the error at the usual rate would overshoot.
        held_s = now_s - self._told_s if self.step else 0.0
        closing_deg_s = self.limits.closing_deg_s(self.error_deg) / max(2 * held_s / CATCH_UP_S, 1.0)
        return self._coming_deg_s(target) + closing_deg_s

    def _coming_deg_s(self, target: Target) -> float:
        """Return the speed that the target will soon have: a step holds for a while, and the motor ramps to it."""
        last, top_deg_s2 = self._last_target, self.limits.max_accel_deg_s2
        if last is None or target.time_s <= last.time_s:
            return target.speed_deg_s
        accel_deg_s2 = (target.speed_deg_s - last.speed_deg_s) / (target.time_s - last.time_s)
        return target.speed_deg_s + min(max(accel_deg_s2, -top_deg_s2), top_deg_s2) * HORIZON_S

    def _nearest_step(self, wanted_deg_s: float) -> int:
        # A zoom's limit falls as the picture widens.
        top_deg_s = max(self.limits.max_speed_deg_s, self._slowest_deg_s)
        speeds = {step: speed for step in self._usable if abs(speed := self._speeds_deg_s[step]) <= top_deg_s}
        nearest = min(speeds, key=lambda step: abs(speeds[step] - wanted_deg_s))
        gain_deg_s = abs(self.told_deg_s - wanted_deg_s) - abs(speeds[nearest] - wanted_deg_s)
        is_worth_it = gain_deg_s > HYSTERESIS * abs(speeds[nearest] - self.told_deg_s)
        return nearest if is_worth_it or self.step not in speeds else self.step
