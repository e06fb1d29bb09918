"""What to tell a joint that has a ROS driver of its own. No I/O and no clock; times are steady."""

import math
from collections import deque

from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.rigs.estimator import Estimator
from tioc_ros.rigs.supervisor import FIRST_PAUSE_S, PAUSE_GROWTH
from tioc_ros.rigs.watchdog import Target

STATE_TIMEOUT_S = 0.4
LONGEST_TICK_S = 0.1
INSTANT_DEG_S2 = 1e4
TRAJECTORY_HORIZON_S, BRAKING_S = 0.1, 0.1
TRAJECTORY_POINTS = 6
WRONG_WAY_DEG = 5.0
"""A joint that goes this far against its velocity is not merely lagging, and the position loop would run away."""


class JointFollower:
    """Moves a setpoint from where the joint is to where the commands are, within the limits.

    A joint that takes positions has its own servo. One that takes velocities gets its position loop here.
    """

    def __init__(self, limits: HeadAxis, delay_s: float, by_velocity: bool) -> None:
        self._limits, self._delay_s, self._by_velocity = limits, delay_s, by_velocity
        self._estimator: Estimator | None = None
        self._setpoint: Target | None = None
        self._measured_s = -math.inf
        self._measured_deg = self._wrong_way_deg = 0.0
        self._retry_s, self._pause_s = -math.inf, FIRST_PAUSE_S

    @property
    def is_stuck(self) -> bool:
        return self._estimator is not None and self._estimator.is_stuck

    @property
    def goes_the_wrong_way(self) -> bool:
        return self._measured_s < self._retry_s

    def measure(self, now_s: float, position_deg: float) -> None:
        self._estimator = self._estimator or Estimator(INSTANT_DEG_S2, self._delay_s, now_s, position_deg)
        self._estimator.measure(now_s, position_deg)
        if self._estimator.is_disturbed or self._setpoint is None:
            self._estimator.restart()
        if self._by_velocity and self._setpoint:
            travel_deg = math.copysign(1.0, self._setpoint.speed_deg_s) * (position_deg - self._measured_deg)
            self._wrong_way_deg = max(self._wrong_way_deg - travel_deg, 0.0)
            self._pause_s = FIRST_PAUSE_S if self._estimator.is_confirmed else self._pause_s
        # Its own driver may only have been homing it, so it is tried again, ever more rarely.
        if self._wrong_way_deg > WRONG_WAY_DEG:
            self._wrong_way_deg, self._retry_s, self._pause_s = 0.0, now_s + self._pause_s, PAUSE_GROWTH * self._pause_s
        self._measured_s, self._measured_deg = now_s, position_deg

    def has_feedback(self, now_s: float) -> bool:
        return now_s - self._measured_s <= STATE_TIMEOUT_S

    def step(self, now_s: float, target: Target | None) -> Target | None:
        """Return the setpoint for `now_s`, or None if the joint must stand still."""
        if (estimator := self._estimator) is None:
            return None
        is_safe = self.has_feedback(now_s) and not self.goes_the_wrong_way
        target = estimator.safe_target(now_s, target if is_safe else None)
        self._setpoint = target and self._towards(target, now_s, estimator.position_at(now_s + self._delay_s))
        estimator.tell(now_s, self._setpoint.speed_deg_s if self._setpoint else 0.0)
        return self._setpoint

    def _towards(self, target: Target, now_s: float, estimate_deg: float) -> Target:
        last, limits = self._setpoint or Target(now_s, estimate_deg, 0.0), self._limits
        elapsed_s = min(now_s - last.time_s, LONGEST_TICK_S)
        position_deg = estimate_deg if self._by_velocity else last.position_deg + last.speed_deg_s * elapsed_s
        error_deg = target.position_at(now_s + self._delay_s) - position_deg
        wanted_deg_s = limits.allowed_deg_s(position_deg, target.speed_deg_s + limits.closing_deg_s(error_deg))
        speed_deg_s = limits.ramped_deg_s(last.speed_deg_s, wanted_deg_s, elapsed_s)
        return Target(now_s, position_deg + (speed_deg_s - last.speed_deg_s) / 2 * elapsed_s, speed_deg_s)


class RollingTrajectory:
    """Waypoints for joint_trajectory_controller, which goes to each new message's first one from the measured state.

    A joint always lags, so that would pull its command back at every message. Here each message begins in the past
    and repeats the waypoints already sent, so the controller joins it where it left the last, whenever it arrives.
    """

    def __init__(self) -> None:
        self._points: deque[Target] = deque(maxlen=TRAJECTORY_POINTS)

    def extended(self, setpoint: Target) -> list[Target]:
        """Return the waypoints up to `setpoint`, which falls due TRAJECTORY_HORIZON_S late, and then to rest."""
        if not self._points:
            self._points.append(setpoint)
        self._points.append(setpoint._replace(time_s=setpoint.time_s + TRAJECTORY_HORIZON_S))
        return self._to_rest()

    def ended(self) -> list[Target]:
        """Return waypoints that brake one tick sooner than the last did, and start afresh."""
        self._points.pop()
        points = self._to_rest()
        self._points.clear()
        return points

    def _to_rest(self) -> list[Target]:
        # The controller refuses a trajectory that ends in motion. This also stops the joint if we die.
        last = self._points[-1]
        return [*self._points, Target(last.time_s + BRAKING_S, last.position_at(last.time_s + BRAKING_S / 2), 0.0)]
