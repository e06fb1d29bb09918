"""Choosing between the head's picture and the virtual view. No I/O and no clock.

The pictures are held back, so by the time that one goes on air, the director has seen whether the head is about to
lose the play.
"""

import math
from collections import deque
from collections.abc import Sequence
from enum import Enum

import numpy as np

from tioc_ros.camera.control.planner import KNOT_TIMES_S
from tioc_ros.camera.policy import Policy
from tioc_ros.camera.world.recording import Frame

MIN_SHOT_S = 3.0
WIDER = 1.4
"""The virtual view's width over the head's. A cut between two alike pictures would look like a jump."""
# A risk is counted in half-widths of the head's picture. Past the higher one the head's shot ends, from where the risk
# passed the lower one; and it returns once the risk stays below that.
_HIGH_RISK, _LOW_RISK = 0.92, 0.52
_EARLY_S = 0.6
# A ball this far out, in half-widths, begins to count, and a tenth further it adds all of _BALL_RISK.
_BALL_EDGE, _BALL_RISK, _BALL_MEMORY_S = 0.92, 0.57, 0.5


class Source(Enum):
    HEAD = "head"
    WIDE = "wide"


class Director:
    """Tell it of the present with `watch` or `insist`, then ask it about a time up to the look-ahead earlier."""

    def __init__(self) -> None:
        self.source, self.cut_s = Source.HEAD, -math.inf
        self._risks: deque[tuple[float, float]] = deque()
        self._balls: deque[tuple[float, float]] = deque()

    def watch(self, time_s: float, pan_deg: float, fov_deg: float, view: Policy, frames: Sequence[Frame]) -> None:
        """Take the head's angles as the virtual view would have them, that view's policy, and the newest frames."""
        half_deg, aim_deg = fov_deg / 2, float(np.interp(view.control.look_ahead_s, KNOT_TIMES_S[2:], view.plan_deg))
        for ball in (frame.ball for frame in frames if frame.ball is not None):
            ball_deg = view.viewpoint.pan_to(ball[:, 0], ball[:, 1])
            outside = ((abs(ball_deg - pan_deg) / half_deg - _BALL_EDGE) / 0.1).clip(0, 1)
            in_virtual_view = abs(ball_deg - aim_deg) < WIDER * half_deg
            self._balls.append((time_s, float((ball[:, 3] * outside * in_virtual_view).max(initial=0))))
        while self._balls and self._balls[0][0] < time_s - _BALL_MEMORY_S:
            self._balls.popleft()
        ball_outside = np.mean([share for _, share in self._balls]) if self._balls else 0.0
        self._risks.append((time_s, abs(aim_deg - pan_deg) / half_deg + _BALL_RISK * float(ball_outside)))

    def insist(self, time_s: float, source: Source) -> None:
        """Note that this moment belongs on one camera, wherever the play is."""
        self._risks.append((time_s, math.inf if source is Source.WIDE else 0.0))

    def choose(self, time_s: float, only: Source | None = None, pinned: Source | None = None) -> Source:
        """Return what is on air at a time. If `only` one camera has a picture, it is cut to at once."""
        while len(self._risks) > 1 and self._risks[1][0] <= time_s:
            self._risks.popleft()
        wanted = only or (self.source if time_s - self.cut_s < MIN_SHOT_S else pinned or self._wanted(time_s))
        if wanted is not self.source or self.cut_s == -math.inf:
            self.source, self.cut_s = wanted, time_s
        return self.source

    def _wanted(self, time_s: float) -> Source:
        will_lose = any(risk > _HIGH_RISK for _, risk in self._risks)
        is_doubtful = any(risk > _LOW_RISK for at_s, risk in self._risks if at_s <= time_s + _EARLY_S)
        leaves = (will_lose and is_doubtful) if self.source is Source.HEAD else (will_lose or is_doubtful)
        return Source.WIDE if leaves else Source.HEAD
