"""Look-ahead for a virtual camera. Its film is delayed, so the start of its horizon has been seen already."""

from collections import deque

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.model import Predictor


class LookAhead:
    """Wraps a predictor: for times already seen, it gives the shot that was predicted at that time's own frame."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self._past: deque[tuple[float, ...]] = deque()

    def reset(self) -> None:
        self._past.clear()

    def shots(self, time_s: Floats, newest_s: float) -> Floats:
        """Like `Predictor.shots`, where `newest_s` is the newest frame's stamp."""
        shots = self._predictor.shots(np.maximum(time_s, newest_s))
        if seen := int(np.searchsorted(time_s, newest_s)):
            if not self._past or newest_s > self._past[-1][0]:
                self._past.append((newest_s, *shots[0]))
            while len(self._past) > 1 and self._past[1][0] < time_s[0]:
                self._past.popleft()
            past_s, *columns = np.array(self._past).T
            shots[:seen] = np.column_stack([np.interp(time_s[:seen], past_s, column) for column in columns])
        return shots
