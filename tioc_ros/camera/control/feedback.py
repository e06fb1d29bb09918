"""How far the real head is from where it was told to be."""

import math
from collections import deque

_SMOOTHING_S = 1.0
# Below this, the difference is encoder steps and servo ripple, and answering it would shake the picture.
_DEAD_BAND_DEG = 0.5
# A head that is stuck must not wind the command up.
_MAX_OFFSET_DEG = 5.0
_HISTORY_S = 2.0


class HeadOffset:
    """Estimates measured minus commanded angle. It compares with the command due then, so delay is not error."""

    def __init__(self, period_s: float, delay_s: float) -> None:
        self._period_s, self._delay_s = period_s, delay_s
        self.commanded_deg: deque[float] = deque(maxlen=math.ceil((_HISTORY_S + delay_s) / period_s))
        self._smoothed_deg = 0.0
        self._measured_s = -math.inf

    def measure(self, angle_deg: float, age_s: float, clock_s: float) -> None:
        """Take a measurement made `age_s` before the tick that is about to be commanded."""
        age_s = age_s if 0 <= age_s < _HISTORY_S else 0.0
        ticks_ago = min(max(round((age_s + self._delay_s) / self._period_s), 1), len(self.commanded_deg))
        if ticks_ago:
            error_deg = angle_deg - self.commanded_deg[-ticks_ago]
            gain = 1 - math.exp(-min(clock_s - self._measured_s, _SMOOTHING_S / 2) / _SMOOTHING_S)
            bounded_deg = min(max(error_deg, -_MAX_OFFSET_DEG), _MAX_OFFSET_DEG)
            self._smoothed_deg += gain * (bounded_deg - self._smoothed_deg)
            self._measured_s = clock_s

    def offset_deg(self, clock_s: float) -> float:
        """Return head minus command, or zero without recent feedback."""
        if clock_s - self._measured_s > _HISTORY_S:
            return 0.0
        return math.copysign(max(abs(self._smoothed_deg) - _DEAD_BAND_DEG, 0.0), self._smoothed_deg)
