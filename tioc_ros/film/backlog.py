"""The pictures and sound of a live source that wait for the film's thread."""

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
        self._picture_s = time.monotonic()
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._items)

    def put(self, item: WideFrame | Capture) -> None:
        with self._changed:
            if isinstance(item, WideFrame):
                self._picture_s, self.pictures = time.monotonic(), self.pictures + 1
            elif len(self._items) - self.pictures >= MAX_SOUNDS:
                return
            self._items.append(item)
            while isinstance(item, WideFrame):
                oldest = next(place for place, one in enumerate(self._items) if isinstance(one, WideFrame))
                if self.pictures <= MAX_PICTURES and item.time_s - self._items[oldest].time_s <= MAX_BEHIND_S:
                    break
                del self._items[oldest]
                self.pictures, self.skipped = self.pictures - 1, self.skipped + 1
            self._changed.notify()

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
