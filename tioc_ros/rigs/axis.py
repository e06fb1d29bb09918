"""One axis of a head: its limits, its motor, and how its readings convert to degrees."""

import math
from typing import NamedTuple

from tioc_ros.angles import wrapped_deg
from tioc_ros.rigs.lens import LensCurve
from tioc_ros.rigs.link import Link, now_s

SLOWEST_REFRESH_S = 0.55
"""A reading that stays the same for longer than this means that the head stands still."""
CATCH_UP_S = 0.6
"""An error of e degrees adds e / CATCH_UP_S to the speed."""
END_APPROACH_S = 0.3
"""Coarse steps brake late, so the axis slows until the end of its range is at least this far ahead."""
ACCEL_HEADROOM = 1.3
"""The motor may accelerate this many times harder than the commands, to catch up with them."""


class Reading(NamedTuple):
    """A measured angle. Its time is halfway between the request and the reply."""

    time_s: float
    angle_deg: float


class HeadAxis(NamedTuple):
    """Pan, tilt or zoom. Angles, speeds and steps are positive to the right, up and wider, as seen from the court."""

    name: str
    low_deg: float
    high_deg: float
    max_speed_deg_s: float
    max_accel_deg_s2: float
    accel_deg_s2: float
    """The motor's own acceleration."""
    delay_s: float
    sign: int = 1
    """-1 if the motor turns against its steps, as on a ceiling."""
    counts_per_degree: float = 1.0
    zero_counts: float = 0.0
    speeds_deg_s: tuple[float, ...] = ()
    """The motor's speed at each step, from step 1 on. A ROS joint takes any speed, and has none."""
    lens: LensCurve | None = None
    """A zoom's. Its limits are then fields of view, and its motor counts in the motor degrees of `rigs.lens`."""

    @classmethod
    def unmeasured(cls, name: str, counts_per_degree: float, zero_counts: float) -> "HeadAxis":
        """Return an axis with no limits or speeds yet. It serves only to read the angle during a timed run."""
        return cls(name, 0, 0, 0, 0, 0, 0, counts_per_degree=counts_per_degree, zero_counts=zero_counts)

    def usable_steps(self) -> dict[int, float]:
        """Return the speed of each signed step that moves the axis within its speed limit, and of step 0."""
        forward = {step: speed for step, speed in enumerate(self.speeds_deg_s, 1) if 0 < speed <= self.max_speed_deg_s}
        return {0: 0.0} | forward | {-step: -speed for step, speed in forward.items()}

    def slowed(self, share: float) -> "HeadAxis":
        """Return the pan or tilt of a camera that is zoomed in, and so turns at a share of its speeds."""
        return self if self.lens else self._replace(speeds_deg_s=tuple(share * one for one in self.speeds_deg_s))

    def slowest_deg_s(self) -> float:
        """Return the lowest speed limit that the motor can keep over the whole range."""
        slope = self.lens.slope(self.low_deg, self.high_deg) if self.lens else 1.0
        return slope * min(filter(None, self.speeds_deg_s), default=math.inf)

    def top_speed_deg_s(self) -> float:
        """Return the fastest usable step. A zoom's varies with the field of view, so it returns its limit."""
        return max(self.usable_steps().values()) if self.speeds_deg_s and not self.lens else self.max_speed_deg_s

    def in_motor_degrees(self) -> "HeadAxis":
        """Return the axis with a zoom's limits converted. Its speed limit is the highest that holds anywhere."""
        if not (lens := self.lens):
            return self
        return self._replace(
            low_deg=lens.motor_deg(self.low_deg),
            high_deg=lens.motor_deg(self.high_deg),
            max_speed_deg_s=self.max_speed_deg_s / lens.slope(self.low_deg, self.low_deg),
            max_accel_deg_s2=self.max_accel_deg_s2 / lens.slope(self.low_deg, self.high_deg),
        )

    def allowed_deg_s(self, position_deg: float, wanted_deg_s: float) -> float:
        """Return the nearest speed that keeps the limit and can brake before the range ends."""

        def top(room_deg: float) -> float:
            room_deg = max(room_deg, 0.0)
            return min(self.max_speed_deg_s, math.sqrt(2 * self.max_accel_deg_s2 * room_deg), room_deg / END_APPROACH_S)

        return min(max(wanted_deg_s, -top(position_deg - self.low_deg)), top(self.high_deg - position_deg))

    def closing_deg_s(self, error_deg: float) -> float:
        """Return the speed that closes an error and can brake in time."""
        size_deg = abs(error_deg)
        return math.copysign(min(size_deg / CATCH_UP_S, math.sqrt(self.max_accel_deg_s2 * size_deg)), error_deg)

    def ramped_deg_s(self, speed_deg_s: float, wanted_deg_s: float, elapsed_s: float) -> float:
        """Return a speed as near to the wanted one as the acceleration limit allows."""
        change_deg_s = ACCEL_HEADROOM * self.max_accel_deg_s2 * elapsed_s
        return min(max(wanted_deg_s, speed_deg_s - change_deg_s), speed_deg_s + change_deg_s)

    def degrees(self, counts: float) -> float:
        angle_deg = (counts - self.zero_counts) / self.counts_per_degree
        # An endless head's reading wraps round.
        return wrapped_deg(angle_deg) if self.name == "pan" else angle_deg

    async def read(self, link: Link) -> Reading:
        asked_s = now_s()
        counts = await link.position(self.name)
        return Reading((asked_s + now_s()) / 2, self.degrees(counts))

    async def fence(self, link: Link, low_deg: float, high_deg: float) -> bool:
        """Ask the camera to stop by itself at these angles, and return whether it will."""
        left, right = (self.zero_counts + end * self.counts_per_degree for end in (low_deg, high_deg)[:: self.sign])
        return await link.fence(left, right, self.name)

    async def narrowed_to_camera(self, link: Link) -> "HeadAxis":
        """Return the axis with its range cut to any limits that are set in the camera itself."""
        low_deg, high_deg = (
            side * math.inf if counts is None else (counts - self.zero_counts) / self.counts_per_degree
            for side, counts in zip((-1, 1), (await link.own_limits(self.name))[:: self.sign], strict=True)
        )
        if low_deg >= high_deg:  # The rig file has a wrong sign, which the supervisor will find out.
            return self
        return self._replace(low_deg=max(low_deg, self.low_deg), high_deg=min(high_deg, self.high_deg))
