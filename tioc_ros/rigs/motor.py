"""A model of a motor that ramps to each speed that it is given. No I/O and no clock."""

import math
from collections import deque
from typing import NamedTuple

HISTORY = 256


class _Segment(NamedTuple):
    start_s: float
    angle_deg: float
    speed_deg_s: float
    target_deg_s: float


class Motor:
    """Its state is in closed form between changes of speed, so it can be read at any past or future time."""

    def __init__(self, accel_deg_s2: float, angle_deg: float = 0.0) -> None:
        self.accel_deg_s2 = accel_deg_s2
        self.stops_deg = (-math.inf, math.inf)
        self._segments = deque([_Segment(-1e9, angle_deg, 0.0, 0.0)], maxlen=HISTORY)

    def set_speed(self, start_s: float, target_deg_s: float) -> None:
        """Ramp to a speed from `start_s` on, or from the last change if that is later."""
        start_s = max(start_s, self._segments[-1].start_s)
        self._segments.append(_Segment(start_s, *self.state_at(start_s), target_deg_s))

    def state_at(self, time_s: float) -> tuple[float, float]:
        """Return the angle and its speed. The motor halts at `stops_deg`."""
        segment = next((one for one in reversed(self._segments) if one.start_s <= time_s), self._segments[0])
        elapsed_s = max(time_s - segment.start_s, 0.0)
        change_deg_s = segment.target_deg_s - segment.speed_deg_s
        ramp_s = min(elapsed_s, abs(change_deg_s) / self.accel_deg_s2)
        speed_deg_s = segment.speed_deg_s + math.copysign(self.accel_deg_s2 * ramp_s, change_deg_s)
        ramp_deg = (segment.speed_deg_s + speed_deg_s) / 2 * ramp_s
        angle_deg = segment.angle_deg + ramp_deg + segment.target_deg_s * (elapsed_s - ramp_s)
        held_deg = min(max(angle_deg, self.stops_deg[0]), self.stops_deg[1])
        return held_deg, speed_deg_s if held_deg == angle_deg else 0.0
