"""Estimates an axis's position from its commands and readings, and notices when they disagree. No I/O and no clock.

A model of the motor is told each speed that the real one is (a Smith predictor). Readings only correct the model's
offset, so neither the delay nor the rate of feedback lies inside a control loop. Readings that have stopped changing
correct nothing, so the model alone then keeps the axis within its range.
"""

import math
from collections import deque
from typing import NamedTuple

from tioc_ros.rigs.axis import SLOWEST_REFRESH_S
from tioc_ros.rigs.motor import Motor
from tioc_ros.rigs.watchdog import Target

OFFSET_SMOOTHING_S = 0.2
NOISE_DEG = 0.1
"""A reading that changes by no more than this has not changed."""
DOUBT_DEG, STUCK_DEG = 1.0, 2.0
"""If the model travels DOUBT_DEG and the reading stays the same, that is ignored. At STUCK_DEG the axis is stopped."""
SETTLING_S = SLOWEST_REFRESH_S + 0.2
REST_TOLERANCE_DEG = 0.25
WINDOW_S, TOLERANCE_DEG, TOLERANCE_SHARE = 1.0, 0.6, 0.3
"""Over this window, a moving axis may stray from the model by this angle and this share of its travel."""
PROBE_S, PROBE_DEG_S = 0.3, 1.0
SHORTEST_PROBE_PAUSE_S, LONGEST_PROBE_PAUSE_S = 1.0, 30.0


class _Sample(NamedTuple):
    time_s: float
    measured_deg: float
    model_deg: float
    model_deg_s: float


class Estimator:
    """Starts with the axis at rest."""

    def __init__(self, accel_deg_s2: float, delay_s: float, now_s: float, position_deg: float) -> None:
        self.delay_s, self._model, self._offset_deg = delay_s, Motor(accel_deg_s2), position_deg
        self._newest = self._used = self._changed = _Sample(now_s, position_deg, 0.0, 0.0)
        self._window = deque([self._newest])
        self._driven_s = self._explained_s = now_s
        self._rest_deg: float | None = None
        self._stuck_s = self._probe_s = self._probe_sign = self._probe_origin_deg = 0.0
        self.is_stuck = False
        """The axis was told to move and its reading did not: it is blocked, or the reading is wrong."""
        self.is_disturbed = False
        """The axis has moved otherwise than it was told, since `restart`."""
        self.is_confirmed = False
        """The axis's latest motion matched its commands."""

    @property
    def changed_s(self) -> float:
        """When the reading last changed."""
        return self._changed.time_s

    @property
    def is_undriven(self) -> bool:
        """Whether the last commanded motion has settled, so that any motion now is someone else's."""
        return self._newest.time_s - self._driven_s > SETTLING_S

    def tell(self, now_s: float, speed_deg_s: float) -> None:
        self._model.set_speed(now_s + self.delay_s, speed_deg_s)

    def position_at(self, time_s: float) -> float:
        return self._model.state_at(time_s)[0] + self._offset_deg

    def measure(self, time_s: float, position_deg: float) -> None:
        previous, sample = self._newest, _Sample(time_s, position_deg, *self._model.state_at(time_s))
        self._newest = sample
        if sample.model_deg != previous.model_deg:
            self._driven_s, self._rest_deg = time_s, None
        self._check_for_sticking(sample)
        if not self.is_undriven:
            self._correct(sample)
        elif self._rest_deg is None:
            self._rest_deg = position_deg
            self._take_as_true(sample)
        else:
            self.is_disturbed |= abs(position_deg - self._rest_deg) > REST_TOLERANCE_DEG

    def restart(self) -> None:
        """Reset the estimate to the newest reading, and clear `is_disturbed`."""
        self._take_as_true(self._newest)
        self._rest_deg, self.is_disturbed = self._newest.measured_deg if self.is_undriven else None, False

    def safe_target(self, now_s: float, target: Target | None, slowest_deg_s: float = 0.0) -> Target | None:
        """Return `target`, unless the axis is stuck. Then rare small moves to and fro find out when it is free."""
        if target is None or not self.is_stuck:
            return target
        due_s = now_s + self.delay_s
        position_deg = self.position_at(due_s)
        pause_s = min(max(self._probe_s - self._stuck_s, SHORTEST_PROBE_PAUSE_S), LONGEST_PROBE_PAUSE_S)
        if now_s > self._probe_s + pause_s:
            if self._probe_s == self._stuck_s:
                self._probe_origin_deg = position_deg
            sign = math.copysign(1.0, target.position_deg - self._newest.measured_deg)
            has_tried = sign * (position_deg - self._probe_origin_deg) > NOISE_DEG
            self._probe_s, self._probe_sign = now_s, -sign if has_tried else sign
        if self._probe_s == self._stuck_s or now_s > self._probe_s + PROBE_S:
            return None
        return Target(due_s, position_deg, self._probe_sign * max(PROBE_DEG_S, slowest_deg_s))

    def _unseen_deg(self) -> float:
        """Return how far the model has gone since the reading last changed."""
        return abs(self._newest.model_deg - self._changed.model_deg)

    def _check_for_sticking(self, sample: _Sample) -> None:
        if abs(sample.measured_deg - self._changed.measured_deg) > NOISE_DEG:
            self._changed = sample
            if self.is_stuck:
                self.is_stuck = False
                self.restart()
        if self._unseen_deg() <= NOISE_DEG:
            self._explained_s = sample.time_s
        is_overdue = sample.time_s - self._explained_s > SLOWEST_REFRESH_S
        if is_overdue and self._unseen_deg() > STUCK_DEG and not self.is_stuck:
            self.is_stuck, self._stuck_s, self._probe_s = True, sample.time_s, sample.time_s

    def _take_as_true(self, sample: _Sample) -> None:
        if self._unseen_deg() <= DOUBT_DEG and not self.is_stuck:
            self._offset_deg, self._used = sample.measured_deg - sample.model_deg, sample
            self._window = deque([sample])

    def _correct(self, sample: _Sample) -> None:
        elapsed_s = max(sample.time_s - self._used.time_s, 0.0)
        # Some cameras renew their reading only a few times a second, and repeat it in between.
        is_stale = sample.model_deg_s or (sample.model_deg != self._used.model_deg and elapsed_s < SLOWEST_REFRESH_S)
        is_repeat = is_stale and sample.measured_deg == self._used.measured_deg
        if is_repeat or self._unseen_deg() > DOUBT_DEG or self.is_stuck:
            return
        self._used = sample
        error_deg = sample.measured_deg - sample.model_deg - self._offset_deg
        self._offset_deg -= math.expm1(-elapsed_s / OFFSET_SMOOTHING_S) * error_deg
        self._window.append(sample)
        while self._window[1].time_s < sample.time_s - WINDOW_S:
            self._window.popleft()
        travel_deg = sample.model_deg - self._window[0].model_deg
        stray_deg = abs(sample.measured_deg - self._window[0].measured_deg - travel_deg)
        top_deg_s = max(abs(one.model_deg_s) for one in self._window)
        self.is_disturbed |= stray_deg > TOLERANCE_DEG + TOLERANCE_SHARE * top_deg_s * WINDOW_S
        self.is_confirmed = abs(travel_deg) > DOUBT_DEG and stray_deg < TOLERANCE_SHARE * abs(travel_deg)
