"""One axis of a camera that is being driven: its limits, its servo, and what to send next."""

import math

from tioc_ros.faults import Code, Fault
from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.rigs.estimator import SETTLING_S, Estimator
from tioc_ros.rigs.link import Link
from tioc_ros.rigs.servo import Servo
from tioc_ros.rigs.supervisor import Supervisor
from tioc_ros.rigs.watchdog import Target, Watchdog

REPEAT_S = 0.3
"""A speed is sent again this often, which feeds ONVIF's timeout and mends a frame that the camera dropped."""
REPEAT_STOP_FOR_S = 0.75
"""After this an idle driver only listens, so that the camera's remote works."""
MOVING_READ_PAUSE_S, RESTING_READ_PAUSE_S = 0.03, 0.2
FENCE_MARGIN_DEG = 2.0
ZOOM_HORIZON_S = 0.6


class DrivenAxis:
    """A zoom's commands and readings are fields of view, while its servo works in motor degrees."""

    def __init__(self, axis: HeadAxis, watchdog: Watchdog) -> None:
        self.axis, self._motor, self._watchdog = axis, axis.in_motor_degrees(), watchdog
        self._estimator = Estimator(axis.accel_deg_s2, axis.delay_s, 0.0, 0.0)
        self.supervisor, self.servo = Supervisor(self._estimator), Servo(self._motor, self._estimator)
        self.stopping_s = axis.delay_s + self._motor.max_speed_deg_s / axis.accel_deg_s2
        self._sent_s = self._moved_s = self.read_s = -math.inf
        self.angle_deg = math.nan

    @property
    def fault(self) -> Fault | None:
        if self._estimator.is_stuck:
            return Code.HEAD_STUCK.fault(axis=self.axis.name)
        if self.supervisor.is_disobedient:
            return Code.HEAD_MISCALIBRATED.fault(cause=f"The head's {self.axis.name} does not move as it is told")
        return None

    async def take_over(self, link: Link) -> bool:
        """Start from rest on a new connection. Return whether the axis would stop by itself."""
        time_s, here_deg = await self.axis.read(link)
        # The fence takes in the present position, as cameras differ in what they do outside their limits.
        low_deg, high_deg = min(self._motor.low_deg, here_deg), max(self._motor.high_deg, here_deg)
        is_fenced = await self.axis.fence(link, low_deg - FENCE_MARGIN_DEG, high_deg + FENCE_MARGIN_DEG)
        self.servo.limits = await self._motor.narrowed_to_camera(link)
        self._take(time_s, here_deg)
        self._estimator.restart()
        self.servo.choose(time_s, None)
        return is_fenced

    def measure(self, time_s: float, counts: float, now_s: float) -> None:
        self.read_s = now_s
        self._take(time_s, self.axis.degrees(counts))

    def reading_pause_s(self, now_s: float) -> float:
        """Return how long the axis may go unread."""
        is_moving = now_s - max(self._moved_s, self._estimator.changed_s) < SETTLING_S
        return MOVING_READ_PAUSE_S if is_moving else RESTING_READ_PAUSE_S

    def is_overrunning(self, now_s: float) -> bool:
        """Whether it was last told a speed, and has no command any more."""
        return bool(self.servo.step) and self._watchdog.target(now_s) is None

    def target(self, now_s: float) -> Target | None:
        target, lens = self._watchdog.target(now_s), self.axis.lens
        if not (target and lens):
            return target
        fov_deg = target.position_deg
        speed_deg_s = target.speed_deg_s / lens.slope(fov_deg, fov_deg) * (lens.tele_deg < fov_deg < lens.wide_deg)
        return Target(target.time_s, lens.motor_deg(fov_deg), speed_deg_s)

    def step_to_send(self, now_s: float, is_allowed: bool) -> int | None:
        if not is_allowed:
            # One stop, in case our own speed is still in force. Any more would fight the person.
            must_stop, self._moved_s = self.servo.step or now_s - self._moved_s < REPEAT_STOP_FOR_S, -math.inf
            step = self.servo.choose(now_s, None)
            return step if must_stop else None
        if lens := self.axis.lens:
            fov_deg = lens.fov_deg(self._estimator.position_at(now_s + self._estimator.delay_s))
            reach_deg = self.axis.max_speed_deg_s * ZOOM_HORIZON_S
            slope = lens.slope(fov_deg - reach_deg, fov_deg + reach_deg)
            self.servo.limits = self.servo.limits._replace(
                max_speed_deg_s=self.axis.max_speed_deg_s / slope, max_accel_deg_s2=self.axis.max_accel_deg_s2 / slope
            )
        step = self.servo.choose(now_s, self.target(now_s))
        if step or self.servo.step:
            self._moved_s = now_s
        is_repeat_due = now_s - self._moved_s < REPEAT_STOP_FOR_S and now_s - self._sent_s >= REPEAT_S
        return step if step != self.servo.step or is_repeat_due else None

    def tell(self, now_s: float, step: int) -> int:
        """Note that a step is being sent, and return it with the camera's own sign."""
        self._sent_s = now_s
        self.servo.tell(now_s, step)
        return self.axis.sign * step

    def _take(self, time_s: float, motor_deg: float) -> None:
        self._estimator.measure(time_s, motor_deg)
        self.angle_deg = self.axis.lens.fov_deg(motor_deg) if self.axis.lens else motor_deg
