"""Decides when an axis must be left alone: a person is moving it, or it does not obey. No I/O and no clock.

A camera does not say that its remote is in use. It shows only as motion that we did not ask for, and so does a wrong
calibration. The difference is that a wrongly calibrated axis never obeys, and never moves unless it is driven.
"""

import math

from tioc_ros.rigs.estimator import SETTLING_S, Estimator
from tioc_ros.rigs.watchdog import Target

NEAR_DEG, PATIENCE_S = 0.5, 2.0
"""After a person lets go, a target within NEAR_DEG is followed once the axis settles; any other after PATIENCE_S."""
FORGIVEN_FAILURES = 2
FIRST_PAUSE_S, PAUSE_GROWTH = 8.0, 4


class Supervisor:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self._yielded_s: float | None = None
        self._failures = 0

    @property
    def is_manual(self) -> bool:
        """Whether a person is moving the axis, or has just done so."""
        return self._yielded_s is not None and not self.is_disobedient

    @property
    def is_disobedient(self) -> bool:
        return self._failures > FORGIVEN_FAILURES

    def allows(self, now_s: float, target: Target | None) -> bool:
        """Return whether the axis may be driven. Call it after each reading."""
        estimator = self._estimator
        if self._yielded_s is None and not estimator.is_disturbed:
            self._failures = 0 if estimator.is_confirmed else self._failures
            return True
        if self._yielded_s is None:
            self._yielded_s, self._failures = now_s, self._failures + 1
        if estimator.is_undriven and estimator.is_disturbed:
            self._failures = 0
        if estimator.is_disturbed:
            estimator.restart()
        if now_s - max(self._yielded_s, estimator.changed_s) > self._wait_s(now_s, target):
            self._yielded_s = None
            estimator.restart()
        return self._yielded_s is None

    def _wait_s(self, now_s: float, target: Target | None) -> float:
        """Return how long the axis must have been still before it is driven again."""
        if self.is_disobedient:
            # Each try moves a wrongly calibrated axis a little further off, so the tries grow rare.
            return FIRST_PAUSE_S * math.pow(PAUSE_GROWTH, self._failures - FORGIVEN_FAILURES - 1)
        is_near = target and abs(target.position_deg - self._estimator.position_at(now_s)) < NEAR_DEG
        return SETTLING_S if is_near else PATIENCE_S
