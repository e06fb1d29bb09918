"""The wide camera, live. One thread reads and locates every picture, and another searches the newest.

Neither waits for whoever takes the pictures, so the players are as fresh with a film as without.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, cast

from tioc_ros.camera.world.recording import Frame
from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture, is_picture, upright_size
from tioc_ros.video.live import Reader
from tioc_ros.video.pace import Pace
from tioc_ros.video.picture import Size
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.wide_camera import MAX_DETECT_HZ, WideCamera, WideFrame

SILENCE_S = 1.0
_log = logging.getLogger(__name__)


class Feed:
    """Reads a camera, a stream or a file. With no `source`, `put` gives it pictures. Listeners must not block."""

    def __init__(self, source: str, points: CourtPoints, settings: Settings, sound: bool = False) -> None:
        self._points, self._settings = points, settings
        self.on_capture: list[Callable[[WideFrame | Capture], object]] = []
        """These get every picture, and any sound."""
        self.on_detection: list[Callable[[Frame, Capture], object]] = []
        """These get the people and the ball, with the picture that they were found in."""
        self.reader = Reader(source, self.put, points.size, sound) if source else None
        # Making it ready now refuses bad points at once, and spares the first picture the wait.
        size = self.reader.file.size if self.reader and self.reader.file else points.size
        self.camera = self._camera_for(size) if size else None
        self.skipped = 0
        """Pictures that were due to be searched while the detector was busy."""
        self._pace, self._picture_s = Pace(MAX_DETECT_HZ), -math.inf
        self._trouble: tuple[float, Fault | None] = -math.inf, None
        self._newest: deque[WideFrame] = deque(maxlen=1)
        self._changed, self.is_closed = threading.Event(), False
        self.searched = threading.Event()
        """Set when the detector has finished a picture, and cleared when it is given the next."""
        self._detector = threading.Thread(target=self._detect, daemon=True)

    @property
    def has_ended(self) -> bool:
        return bool(self.reader and self.reader.ended)

    @property
    def is_silent(self) -> bool:
        return time.monotonic() - self._picture_s > SILENCE_S and not self.has_ended

    @property
    def faults(self) -> list[Fault]:
        now_s, (trouble_s, trouble) = time.monotonic(), self._trouble
        if trouble and now_s - trouble_s < 2 * SILENCE_S:
            return [trouble]
        if self.camera and not self.is_silent:
            return self.camera.faults
        return [(self.reader and self.reader.fault) or Code.NO_PICTURE.fault()]

    def start(self) -> None:
        self._detector.start()
        if self.reader:
            self.reader.start()

    def close(self) -> None:
        if self.reader:
            self.reader.close()
        self.is_closed = True
        self._changed.set()
        if self._detector.is_alive():
            self._detector.join()

    def put(self, capture: Capture) -> None:
        """Take a picture or a piece of sound, stamped by `time.monotonic`."""
        try:
            item = self._located(capture) if is_picture(capture) else capture
        except InputError as error:
            self.refuse(error)
        else:
            for listener in self.on_capture:
                listener(item)

    def refuse(self, error: InputError) -> None:
        """Note why a picture could not be used."""
        if (fault := Code.PICTURE_UNREADABLE.fault(cause=error)) != self._trouble[1]:
            _log.error("%s", fault)
        self._trouble = time.monotonic(), fault

    def _located(self, capture: Capture) -> WideFrame:
        size = upright_size(cast(Any, capture.frame))
        if self.camera is None or (self._picture_s == -math.inf and size != self.camera.size):
            self.camera = self._camera_for(size)
        frame, self._picture_s = self.camera.locate(capture), time.monotonic()
        if not self._settings.video.boxes_topic and self._pace.is_due(frame.clock_s):
            self.skipped += len(self._newest)
            self.searched.clear()
            self._newest.append(frame)
            self._changed.set()
        return frame

    def _detect(self) -> None:
        while self._changed.wait() and not self.is_closed:
            self._changed.clear()
            if self._newest and self.camera:
                frame = self._newest.pop()
                found = self.camera.detect(frame)
                for listener in self.on_detection if found else ():
                    listener(cast(Frame, found), frame.capture)
                self.searched.set()

    def _camera_for(self, size: Size) -> WideCamera:
        return WideCamera(self._points, size, self._settings.court, self._settings.detector)
