"""The pictures and sound of a live source that wait for the film's thread."""

import math
import threading
import time
from collections import deque

from tioc_ros.video.decoding import Capture
from tioc_ros.vision.feed import SILENCE_S
from tioc_ros.vision.wide_camera import WideFrame

MAX_PICTURES, MAX_BEHIND_S = 30, 3.0
MAX_SOUNDS = 1000
_POLL_S = 0.1


class Backlog:
    """Bounded. A film that falls behind skips the oldest pictures, and keeps the sound."""

    def __init__(self) -> None:
        self.skipped = 0
        self._items: deque[WideFrame | Capture] = deque()
        self.pictures = 0
        self._picture_s, self._newest_s = time.monotonic(), -math.inf
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._items)

    def put(self, item: WideFrame | Capture) -> None:
        with self._changed:
            if isinstance(item, WideFrame):
                self._items.append(item)
                self._picture_s, self.pictures = time.monotonic(), self.pictures + 1
                self._newest_s = item.time_s
                self._skip_oldest()
            elif len(self._items) - self.pictures < MAX_SOUNDS:
                self._items.append(item)
            self._changed.notify()

    def is_past(self, share: float, time_s: float) -> bool:
        """Return whether a film that has reached this time is behind by more than that share of either bound."""
        return self.pictures > share * MAX_PICTURES or self._newest_s - time_s > share * MAX_BEHIND_S

    def _skip_oldest(self) -> None:
        """Drop pictures until those that wait are within both bounds. The newest always is."""
        while True:
            oldest = next(place for place, one in enumerate(self._items) if isinstance(one, WideFrame))
            if not self.is_past(1, self._items[oldest].time_s):
                return
            del self._items[oldest]
            self.pictures, self.skipped = self.pictures - 1, self.skipped + 1

    def take(self) -> list[WideFrame | Capture]:
        """Wait briefly for the oldest item. While the camera is away, add a capture that only tells the time."""
        with self._changed:
            taken = [self._items.popleft()] if self._changed.wait_for(self.__len__, _POLL_S) else []
            self.pictures -= sum(isinstance(one, WideFrame) for one in taken)
            silent_from_s = time.monotonic() - SILENCE_S
            return [*taken, Capture(silent_from_s)] if self._picture_s < silent_from_s and not self.pictures else taken

    def clear(self) -> None:
        with self._changed:
            self._items.clear()
            self.pictures = 0
