"""The newest command, for as long as it can be trusted. All times are steady; no I/O."""

import math
from typing import NamedTuple


class Aim(NamedTuple):
    """Where the head should be at `time_s`, and how fast it should be turning."""

    time_s: float
    pan_deg: float
    speed_deg_s: float

    def pan_at(self, time_s: float) -> float:
        return self.pan_deg + self.speed_deg_s * (time_s - self.time_s)


class Watchdog:
    """One thread feeds it and another reads it; they share only whole, immutable values."""

    def __init__(self, timeout_s: float, delay_s: float) -> None:
        """`delay_s` is how long after its stamp a command falls due."""
        self._timeout_s, self._delay_s = timeout_s, delay_s
        self._newest: tuple[float, Aim] | None = None
        self._last_stamp_s = math.nan
        self._halted_s = -math.inf
        self.is_refusing = False
        self.rejected = 0
        self.last_rejection = ""

    def feed(self, now_s: float, stamp_s: float, age_s: float, pan_deg: float, speed_deg_s: float) -> None:
        """Take a command that arrived just now. `stamp_s` is on the sender's clock, and is 0 if it has none."""
        repeated, self._last_stamp_s = stamp_s == self._last_stamp_s, stamp_s
        age_s = age_s if stamp_s else 0.0
        if not math.isfinite(pan_deg + speed_deg_s):
            self.reject("a command is not a finite number")
        elif stamp_s and repeated:
            self.reject("the commands' clock stands still")
        elif age_s > self._timeout_s:
            self.reject(f"a command was {age_s:.2g} s old; if all are, set the machines' clocks alike")
        elif now_s - self._halted_s <= self._timeout_s:
            self._halted_s = now_s
        else:
            made_s, self.is_refusing = now_s - max(age_s, 0.0), False
            self._newest = (made_s, Aim(made_s + self._delay_s, pan_deg, speed_deg_s))

    def reject(self, cause: str) -> None:
        self.rejected += 1
        self.last_rejection, self.is_refusing = cause, True

    def halt(self, now_s: float) -> None:
        """Stop now, and pass over the commands that follow, until they pause or `resume` is called."""
        self._newest, self._halted_s = None, now_s

    def resume(self) -> None:
        self._halted_s = -math.inf

    def aim(self, now_s: float) -> Aim | None:
        """Return what to follow, or None if the head must stand still."""
        newest = self._newest
        return newest[1] if newest and now_s - newest[0] <= self._timeout_s else None
