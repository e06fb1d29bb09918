"""Holds the newest command until it times out. Times are on the steady clock. No I/O."""

import math
from typing import NamedTuple

SENDER_TIMEOUT_S = 1.0
"""A sender that has been silent for this long is gone, and another may take its place."""


class Target(NamedTuple):
    """Where an axis should be at `time_s`, and how fast it should be moving."""

    time_s: float
    position_deg: float
    speed_deg_s: float

    def position_at(self, time_s: float) -> float:
        return self.position_deg + self.speed_deg_s * (time_s - self.time_s)


class Watchdog:
    """One axis's commands. One thread feeds it and another reads it; they share only whole, immutable values."""

    def __init__(self, timeout_s: float, delay_s: float) -> None:
        """`delay_s` is how long after its stamp a command falls due."""
        self._timeout_s, self._delay_s = timeout_s, delay_s
        self._newest: tuple[float, Target] | None = None
        self._last_stamp_s = math.nan
        self.is_refusing = False
        self.rejected = 0
        self.last_rejection = ""

    def feed(self, now_s: float, stamp_s: float, age_s: float, position_deg: float, speed_deg_s: float) -> None:
        """Take a command that arrived just now. `stamp_s` is on the sender's clock, and is 0 if it has none."""
        repeated, self._last_stamp_s = stamp_s == self._last_stamp_s, stamp_s
        age_s = age_s if stamp_s else 0.0
        if not math.isfinite(position_deg + speed_deg_s):
            self.reject("they are not finite numbers; check what sends them")
        elif stamp_s and repeated:
            self.reject("their clock stands still; check whether a bag is paused")
        elif age_s > self._timeout_s:
            self.reject(f"they are over {self._timeout_s:g} s old; set the machines' clocks alike")
        else:
            made_s, self.is_refusing = now_s - max(age_s, 0.0), False
            self._newest = (made_s, Target(made_s + self._delay_s, position_deg, speed_deg_s))

    def reject(self, cause: str) -> None:
        self.rejected += 1
        self.last_rejection, self.is_refusing = cause, True

    def halt(self) -> None:
        """Drop the newest command without waiting for it to grow old."""
        self._newest = None

    def target(self, now_s: float) -> Target | None:
        """Return what to follow, or None if the axis must stand still."""
        newest = self._newest
        return newest[1] if newest and now_s - newest[0] <= self._timeout_s else None


class Senders:
    """Of several senders of commands, the first is obeyed for as long as it keeps sending."""

    def __init__(self) -> None:
        self._first = self._refused = ("", -math.inf)

    def admit(self, now_s: float, sender: str) -> bool:
        if self.obeyed(now_s) in ("", sender):
            self._first = (sender, now_s)
            return True
        self._refused = (sender, now_s)
        return False

    def obeyed(self, now_s: float) -> str:
        return self._first[0] if now_s - self._first[1] <= SENDER_TIMEOUT_S else ""

    def refused(self, now_s: float) -> str:
        sender, heard_s = self._refused
        return sender if now_s - heard_s <= SENDER_TIMEOUT_S and self.obeyed(now_s) not in ("", sender) else ""
