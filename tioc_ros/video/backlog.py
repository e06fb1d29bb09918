"""The captures of a live source that wait for a slower thread."""

import threading
import time
from collections import deque

from tioc_ros.video.decoding import Capture, is_picture

MAX_PICTURES = 30
MAX_CAPTURES = 1000
# Long enough to work off a burst from the network. Any longer, and the players would be too old to follow.
MAX_WAIT_S = 0.4
# With no picture for this long, the source is taken to be away, and time goes on without it.
SILENCE_S = 1.0
_POLL_S = 0.1


class Backlog:
    """Bounded. A reader that falls behind skips the oldest pictures, and keeps the sound."""

    def __init__(self) -> None:
        self.skipped = 0
        self._captures: deque[tuple[float, Capture]] = deque()
        self._pictures = 0
        self._picture_s = time.monotonic()
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._captures)

    @property
    def is_silent(self) -> bool:
        return time.monotonic() - self._picture_s > SILENCE_S

    def put(self, capture: Capture) -> None:
        with self._changed:
            if is_picture(capture):
                self._picture_s, self._pictures = time.monotonic(), self._pictures + 1
            elif len(self._captures) >= MAX_CAPTURES:
                return
            self._captures.append((time.monotonic(), capture))
            if self._pictures > MAX_PICTURES:
                self._skip(next(place for place, (_, one) in enumerate(self._captures) if is_picture(one)))
            self._changed.notify()

    def take(self) -> list[Capture]:
        """Wait briefly for the oldest capture. While no pictures come, add one that only tells the time."""
        with self._changed:
            late_s = time.monotonic() - MAX_WAIT_S
            while self._pictures > 1 and self._captures[0][0] < late_s and is_picture(self._captures[0][1]):
                self._skip(0)
            taken = [self._captures.popleft()[1]] if self._changed.wait_for(self.__len__, _POLL_S) else []
            self._pictures -= sum(map(is_picture, taken))
            return [*taken, Capture(time.monotonic() - SILENCE_S)] if self.is_silent and not self._pictures else taken

    def clear(self) -> None:
        with self._changed:
            self._captures.clear()
            self._pictures = 0

    def _skip(self, place: int) -> None:
        del self._captures[place]
        self._pictures, self.skipped = self._pictures - 1, self.skipped + 1
