"""The live control loop's ticks: on an even grid, however late the timer fires and whatever the ROS clock does."""

import math

# A simulated clock that stands still for this long has paused, and the camera must go on to brake without it.
PAUSE_S = 0.25
JUMP_S = 1.0
MAX_CATCH_UP_S = 10.0
_CLOCK_TOLERANCE_S = 0.01
# A timer can seem a hair early against a clock that was read at another moment.
_EARLY_TICKS = 0.1


class TickGrid:
    """Counts control ticks by the steady clock, or by a `simulated` ROS clock while that runs forward.

    Their stamps are on the ROS clock, exactly a period apart except where that clock has jumped.
    """

    def __init__(self, period_s: float, simulated: bool, steady_s: float, ros_s: float) -> None:
        self._period_s, self._simulated = period_s, simulated
        self._steady_s = self._moved_at_s = steady_s
        self._ros_s = self._origin_s = ros_s
        self._elapsed_s, self._tick = 0.0, 0
        self._was_off = False
        self.missed_ticks = 0

    def due(self, steady_s: float, ros_s: float) -> list[float]:
        """Return the stamps of the ticks that have fallen due since the last call, given both clocks' readings."""
        self._elapsed_s += self._progress_s(steady_s, ros_s)
        if ros_s != self._ros_s:
            self._moved_at_s = steady_s
            self._follow_jump(ros_s)
        self._steady_s, self._ros_s = steady_s, ros_s
        last = math.floor(self._elapsed_s / self._period_s + _EARLY_TICKS)
        count, self._tick = last - self._tick, last
        if count > 1 and not self._simulated:
            self.missed_ticks += count - 1
        first = last + 1 - min(count, math.ceil(MAX_CATCH_UP_S / self._period_s))
        return [self._origin_s + tick * self._period_s for tick in range(first, last + 1)]

    def _progress_s(self, steady_s: float, ros_s: float) -> float:
        moved_s = ros_s - self._ros_s
        running = 0 < moved_s <= JUMP_S or (moved_s == 0 and steady_s - self._moved_at_s <= PAUSE_S)
        return moved_s if self._simulated and running else steady_s - self._steady_s

    def _follow_jump(self, ros_s: float) -> None:
        off = abs(ros_s - self._origin_s - self._elapsed_s) > _CLOCK_TOLERANCE_S
        # Two real clocks also differ once if the process was held up between reading them.
        if off and (self._was_off or self._simulated):
            self._origin_s, off = ros_s - self._elapsed_s, False
        self._was_off = off
