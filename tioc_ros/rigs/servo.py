"""Follows a smooth plan with a motor that has coarse speed steps, a delay and slow feedback. No I/O and no clock.

A model of the motor is told each step that the real one is (a Smith predictor). Feedback only corrects the
model's offset, so neither the delay nor the rate of feedback lies inside the loop, and nothing hunts.
"""

import math
from collections import deque

from tioc_ros.errors import InputError
from tioc_ros.rigs.axis import SLOWEST_REFRESH_S
from tioc_ros.rigs.motor import Motor
from tioc_ros.rigs.watchdog import Aim
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.head import Head

UNSET_LIMIT_DEG = 90.0
CATCH_UP_S = 0.6
"""An error of e degrees adds e / CATCH_UP_S to the speed."""
END_APPROACH_S = 0.3
"""Coarse steps brake late, so the end of the range is never less than this far ahead."""
STICKINESS = 0.3
"""A new step must be nearer than the present one by this share of the gap between them."""
LEAD_S = 0.05
OFFSET_SMOOTHING_S = 0.2
ACCEL_HEADROOM = 1.3
"""The servo has to be able to outrun a plan that is at the limit."""
OBEDIENCE_WINDOW_S = 1.0
OBEDIENCE_SLACK_DEG, OBEDIENCE_SLACK_SHARE = 2.0, 0.5


def pan_range_deg(limits: Limits) -> tuple[float, float]:
    """Return how far the driver may pan. A head always gets limits, so an unset one has a value too."""
    left_deg, right_deg = limits.min_pan_deg, limits.max_pan_deg
    if left_deg is None:
        left_deg = min(-UNSET_LIMIT_DEG, (right_deg or 0.0) - UNSET_LIMIT_DEG)
    if right_deg is None:
        right_deg = max(UNSET_LIMIT_DEG, left_deg + UNSET_LIMIT_DEG)
    return left_deg, right_deg


def usable_steps(head: Head, limits: Limits) -> dict[int, float]:
    """Return the speed of each signed step that moves the head without passing the speed limit, and of step 0."""
    speeds = head.step_speeds_deg_s()
    if not speeds or head.counts_per_degree is None:
        raise InputError("the head's speeds and scale are not known; measure them with tioc calibrate-rig")
    forward = {step: speed for step, speed in enumerate(speeds, 1) if 0 < speed <= limits.max_speed_deg_s}
    if not forward:
        raise InputError(f"the head has no speed within limits.max_speed_deg_s, {limits.max_speed_deg_s:g} deg/s")
    return {0: 0.0} | forward | {-step: -speed for step, speed in forward.items()}


def chase_speed_deg_s(aim: Aim, time_s: float, pan_deg: float, limits: Limits) -> float:
    """Return the speed that closes in on `aim` from `pan_deg`, and can brake before it and before the range ends."""

    def closing(gap_deg: float) -> float:
        return math.copysign(min(abs(gap_deg) / CATCH_UP_S, math.sqrt(limits.max_accel_deg_s2 * abs(gap_deg))), gap_deg)

    def top(room_deg: float) -> float:
        room_deg = max(room_deg, 0.0)
        return min(limits.max_speed_deg_s, math.sqrt(2 * limits.max_accel_deg_s2 * room_deg), room_deg / END_APPROACH_S)

    wanted_deg_s = aim.speed_deg_s + closing(aim.pan_at(time_s) - pan_deg)
    left_deg, right_deg = pan_range_deg(limits)
    return min(max(wanted_deg_s, -top(pan_deg - left_deg)), top(right_deg - pan_deg))


def ramped_deg_s(speed_deg_s: float, wanted_deg_s: float, elapsed_s: float, limits: Limits) -> float:
    """Return a speed as near to the wanted one as the acceleration limit allows."""
    change_deg_s = ACCEL_HEADROOM * limits.max_accel_deg_s2 * elapsed_s
    return min(max(wanted_deg_s, speed_deg_s - change_deg_s), speed_deg_s + change_deg_s)


class Servo:
    """Starts with the head at rest. Steps are signed, positive to the true right."""

    def __init__(self, head: Head, limits: Limits, now_s: float, pan_deg: float) -> None:
        self._speeds_deg_s = usable_steps(head, limits)
        self._limits, self._delay_s = limits, head.delay_s
        self._model = Motor(head.accel_deg_s2)
        self._offset_deg = pan_deg
        self._last_reading = (now_s, pan_deg, 0.0)
        self._recent = deque([(now_s, pan_deg, 0.0)])
        self._chosen_s, self._smooth_deg_s = now_s, 0.0
        self._last_aim: Aim | None = None
        self.step = 0
        self.error_deg = 0.0

    @property
    def told_deg_s(self) -> float:
        return self._speeds_deg_s[self.step]

    def choose(self, now_s: float, aim: Aim | None) -> int:
        """Return the step to send now. Without an aim, that is a stop."""
        elapsed_s, self._chosen_s = now_s - self._chosen_s, now_s
        due_s = now_s + self._delay_s
        if aim is None:
            self._smooth_deg_s = self.error_deg = 0.0
        else:
            pan_deg = self._model.state_at(due_s)[0] + self._offset_deg
            self.error_deg = aim.pan_at(due_s) - pan_deg
            wanted_deg_s = chase_speed_deg_s(self._led(aim, due_s), due_s, pan_deg, self._limits)
            self._smooth_deg_s = ramped_deg_s(self._smooth_deg_s, wanted_deg_s, elapsed_s, self._limits)
        self._last_aim = aim
        step = self._nearest_step(self._smooth_deg_s)
        if step != self.step:
            self.step = step
            self._model.set_speed(due_s, self.told_deg_s)
        return step

    def measure(self, time_s: float, pan_deg: float) -> None:
        """Take a reading of the real pan."""
        model_deg, model_deg_s = self._model.state_at(time_s)
        last_s, last_deg, last_model_deg = self._last_reading
        if pan_deg == last_deg and model_deg != last_model_deg and time_s - last_s < SLOWEST_REFRESH_S:
            return  # Some cameras renew their reading only a few times a second, and repeat it in between.
        self._last_reading = (time_s, pan_deg, model_deg)
        offset_deg = pan_deg - model_deg
        weight = -math.expm1(-max(time_s - last_s, 0.0) / OFFSET_SMOOTHING_S)
        self._offset_deg += weight * (offset_deg - self._offset_deg)
        self._recent.append((time_s, offset_deg, abs(model_deg_s)))
        while self._recent[1][0] < time_s - OBEDIENCE_WINDOW_S:
            self._recent.popleft()

    def is_obeyed(self) -> bool:
        """Whether the head has lately moved about as it was told. A wrong sign, table or mode, or a jam, fails this."""
        (first_s, first_deg, _), (last_s, last_deg, _) = self._recent[0], self._recent[-1]
        travel_deg = max(speed for _, _, speed in self._recent) * (last_s - first_s)
        return abs(last_deg - first_deg) <= OBEDIENCE_SLACK_DEG + OBEDIENCE_SLACK_SHARE * travel_deg

    def _led(self, aim: Aim, due_s: float) -> Aim:
        """Return the aim with the speed that it will soon have: a step holds for a while, and the motor ramps to it."""
        last = self._last_aim
        if last is None or aim.time_s <= last.time_s:
            return aim
        top_deg_s2 = self._limits.max_accel_deg_s2
        accel_deg_s2 = min(
            max((aim.speed_deg_s - last.speed_deg_s) / (aim.time_s - last.time_s), -top_deg_s2), top_deg_s2
        )
        return Aim(due_s, aim.pan_at(due_s), aim.speed_deg_s + accel_deg_s2 * LEAD_S)

    def _nearest_step(self, wanted_deg_s: float) -> int:
        speeds = self._speeds_deg_s
        nearest = min(speeds, key=lambda step: abs(speeds[step] - wanted_deg_s))
        gain_deg_s = abs(self.told_deg_s - wanted_deg_s) - abs(speeds[nearest] - wanted_deg_s)
        return nearest if gain_deg_s > STICKINESS * abs(speeds[nearest] - self.told_deg_s) else self.step
