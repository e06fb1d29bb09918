"""Holding pictures back until their commands are known, and letting them go at the film's constant rate."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from tioc_ros.vision.wide_camera import WideFrame

# In frames. More than a half, so that stamps that jitter about the middle do not drop and repeat pictures by turns.
_SLACK = 0.6


class Tick(NamedTuple):
    """One picture of the film. Where the source has none, the last one is repeated."""

    time_s: float
    frame: WideFrame
    is_new: bool


class HoldBack:
    """Gives each frame a tick at the film's rate. A quicker source loses frames, and a slower one repeats them."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz, self._origin_s = rate_hz, math.nan
        self._held: deque[tuple[int, WideFrame]] = deque()
        self._added = self._released = 0
        self.newest: WideFrame | None = None
        self._last: WideFrame | None = None

    @property
    def newest_s(self) -> float:
        """The time of the newest picture's tick."""
        return self._origin_s + (self._added - 1) / self._rate_hz

    def add(self, frame: WideFrame) -> None:
        self._origin_s = frame.time_s if math.isnan(self._origin_s) else self._origin_s
        place = (frame.time_s - self._origin_s) * self._rate_hz
        if place >= self._added - _SLACK:
            index = self._added if place <= self._added + _SLACK else round(place)
            self._held.append((index, frame))
            self._added, self.newest = index + 1, frame

    def release(self, until_s: float) -> Iterator[Tick]:
        while (time_s := self._origin_s + self._released / self._rate_hz) <= until_s + 1e-6:
            earlier = self._last
            while self._held and self._held[0][0] <= self._released:
                self._last = self._held.popleft()[1]
            assert self._last
            self._released += 1
            yield Tick(time_s, self._last, self._last is not earlier)
