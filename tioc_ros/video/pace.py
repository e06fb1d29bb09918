"""Thinning pictures to a rate."""

import math


class Pace:
    """Picks pictures at an even rate, whatever the source's."""

    def __init__(self, rate_hz: float) -> None:
        self._period_s, self._due_s = 1 / rate_hz, -math.inf

    def is_due(self, time_s: float) -> bool:
        if time_s < self._due_s - self._period_s / 4:
            return False
        self._due_s = max(self._due_s, time_s - self._period_s / 4) + self._period_s
        return True
