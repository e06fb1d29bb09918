"""A pan motor that ramps to each speed that it is given. No I/O and no clock."""

import math
from collections import deque
from typing import NamedTuple

HISTORY = 256


class _Stretch(NamedTuple):
    start_s: float
    pan_deg: float
    speed_deg_s: float
    target_deg_s: float


class Motor:
    """Exact between changes of speed, so it may be read at any time, past or to come."""

    def __init__(self, accel_deg_s2: float, pan_deg: float = 0.0) -> None:
        self.accel_deg_s2 = accel_deg_s2
        self.stops_deg = (-math.inf, math.inf)
        self._stretches = deque([_Stretch(-1e9, pan_deg, 0.0, 0.0)], maxlen=HISTORY)

    def set_speed(self, start_s: float, target_deg_s: float) -> None:
        """Ramp to a speed from `start_s` on, or from the last change if that is later."""
        start_s = max(start_s, self._stretches[-1].start_s)
        self._stretches.append(_Stretch(start_s, *self.state_at(start_s), target_deg_s))

    def state_at(self, time_s: float) -> tuple[float, float]:
        """Return the pan and its speed. The motor halts at `stops_deg`."""
        stretch = next((one for one in reversed(self._stretches) if one.start_s <= time_s), self._stretches[0])
        elapsed_s = max(time_s - stretch.start_s, 0.0)
        change_deg_s = stretch.target_deg_s - stretch.speed_deg_s
        ramp_s = min(elapsed_s, abs(change_deg_s) / self.accel_deg_s2)
        speed_deg_s = stretch.speed_deg_s + math.copysign(self.accel_deg_s2 * ramp_s, change_deg_s)
        ramp_deg = (stretch.speed_deg_s + speed_deg_s) / 2 * ramp_s
        pan_deg = stretch.pan_deg + ramp_deg + stretch.target_deg_s * (elapsed_s - ramp_s)
        held_deg = min(max(pan_deg, self.stops_deg[0]), self.stops_deg[1])
        return held_deg, speed_deg_s if held_deg == pan_deg else 0.0
