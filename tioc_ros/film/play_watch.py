"""Whether a game is on, for the film's timeline. It goes by the people alone, whoever steers the camera.

A pause may be cut out of the film, so in doubt it is play.
"""

import math
from collections import deque

from tioc_ros.camera.model import Activity, Predictor
from tioc_ros.camera.world.recording import Frame
from tioc_ros.settings.camera import Court

_BLIND_AFTER_S = 2.0
_MAX_WAITING = 2000
# At a free throw or a kick-off, people stand in the middle half of the court's width. In a time-out they stand at the
# benches, and leave the middle to a referee or two.
_LINE_UP_PEOPLE, _LINE_UP_MEAN_S = 2.5, 2.0


class PlayWatch:
    def __init__(self, predictor: Predictor, court: Court) -> None:
        self._predictor, self._court = predictor, court
        self._waiting: deque[Frame] = deque(maxlen=_MAX_WAITING)
        self._seen_s, self._activity, self._in_middle = -math.inf, Activity.PLAY, 0.0

    def see(self, frame: Frame) -> None:
        """Take detections, from any thread."""
        if frame.people is not None:
            self._waiting.append(Frame(frame.time_s, frame.people))

    def is_play(self, time_s: float) -> bool:
        """Ask with rising times."""
        while self._waiting and self._waiting[0].time_s <= time_s:
            self._observe(self._waiting.popleft())
        if time_s - self._seen_s > _BLIND_AFTER_S or self._activity is Activity.PLAY:
            return True
        return self._activity is not Activity.WARM_UP and self._in_middle >= _LINE_UP_PEOPLE

    def _observe(self, frame: Frame) -> None:
        assert frame.people is not None
        if (elapsed_s := frame.time_s - self._seen_s) <= 0:
            return
        if elapsed_s > _BLIND_AFTER_S:
            self._predictor.reset()
        self._seen_s, self._activity = frame.time_s, self._predictor.observe(frame).activity
        along, across = abs(frame.people[:, :2] / (self._court.length_m, self._court.width_m) - 0.5).T
        count = int(((along < 0.5) & (across < 0.25)).sum())
        self._in_middle = count + (self._in_middle - count) * math.exp(-elapsed_s / _LINE_UP_MEAN_S)
