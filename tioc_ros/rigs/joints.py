"""What to tell a head that has a ROS driver of its own. No I/O and no clock; times are steady."""

from typing import NamedTuple

from tioc_ros.rigs.servo import chase_speed_deg_s, ramped_deg_s
from tioc_ros.rigs.watchdog import Aim
from tioc_ros.settings.camera import Limits

STATE_TIMEOUT_S = 0.4
LONGEST_TICK_S = 0.1


class Setpoint(NamedTuple):
    pan_deg: float
    speed_deg_s: float


class JointFollower:
    """Leads a setpoint from where the joint is to where the commands are, within the limits.

    A joint that takes positions has its own servo. One that takes velocities gets its position loop here.
    """

    def __init__(self, limits: Limits, delay_s: float, by_velocity: bool) -> None:
        self._limits, self._delay_s, self._by_velocity = limits, delay_s, by_velocity
        self._measured: tuple[float, float] | None = None
        self._setpoint: Setpoint | None = None
        self._stepped_s = 0.0

    def measure(self, now_s: float, pan_deg: float) -> None:
        self._measured = (now_s, pan_deg)

    def has_feedback(self, now_s: float) -> bool:
        return self._measured is not None and now_s - self._measured[0] <= STATE_TIMEOUT_S

    def step(self, now_s: float, aim: Aim | None) -> Setpoint | None:
        """Return the next setpoint, or None if the joint must stand still."""
        elapsed_s, self._stepped_s = min(now_s - self._stepped_s, LONGEST_TICK_S), now_s
        if aim is None or self._measured is None or not self.has_feedback(now_s):
            self._setpoint = None
            return None
        measured_s, measured_deg = self._measured
        pan_deg, speed_deg_s = self._setpoint or (measured_deg, 0.0)
        if self._by_velocity:
            # Judge the joint by where it should have been when it was measured, so that delay reads as no error.
            pan_deg = measured_deg + speed_deg_s * (now_s + self._delay_s - elapsed_s - measured_s)
        wanted_deg_s = chase_speed_deg_s(aim, now_s + self._delay_s - elapsed_s, pan_deg, self._limits)
        speed_deg_s = ramped_deg_s(speed_deg_s, wanted_deg_s, elapsed_s, self._limits)
        self._setpoint = Setpoint(pan_deg + speed_deg_s * elapsed_s, speed_deg_s)
        return self._setpoint
