"""The wide camera: its pictures come, change, fit the points, and show people."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import takewhile
from pathlib import Path

import numpy as np

from tioc_ros import progress
from tioc_ros.camera.world.recording import Frame
from tioc_ros.faults import Code, Fault, Level
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import is_live
from tioc_ros.video.decoding import Capture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import pixel_grid
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.feed import SILENCE_S, Feed
from tioc_ros.vision.wide_camera import WideCamera, WideFrame
from tioc_ros.workflows.check.finding import Finding, found, ok
from tioc_ros.workflows.check.topics import LEAST_RATE_HZ

# A freeze takes about two seconds to show.
LEAST_WATCH_S = 3.0
FIRST_PICTURE_S = 10.0
_RATE_HZ = 10.0
_POLL_S = 0.1
_STILL_S = 2.0
_SAMPLED = pixel_grid(np.linspace(0, 1, 320), np.linspace(0, 1, 180))
# In levels of 255: what someone who moves changes a pixel by, and what a live sensor's noise does on average.
_STIR_LEVELS, _NOISE_LEVELS = 32, 0.5
_Watched = tuple[WideCamera | None, list[Fault]]


class _Tally:
    """What has been seen of the wide camera so far."""

    def __init__(self) -> None:
        self.times_s: list[float] = []
        self.people = 0
        self._samples: deque[tuple[float, np.ndarray]] = deque()

    def add_picture(self, frame: WideFrame | Capture) -> None:
        if isinstance(frame, WideFrame):
            self.times_s.append(frame.time_s)
            self._samples.append((frame.time_s, frame.planes.levels_at(_SAMPLED)))
            while self._samples[0][0] <= frame.time_s - _STILL_S:
                self._samples.popleft()

    def add_detection(self, frame: Frame | None, *_: object) -> None:
        self.people = max(self.people, len(frame.people) if frame and frame.people is not None else 0)

    def is_still(self) -> bool:
        samples = np.array([sample for _, sample in self._samples])
        stirred = np.mean(np.ptp(samples, axis=0) > _STIR_LEVELS)
        return bool(stirred < 1e-4 and np.median(abs(np.diff(samples, axis=0)).mean(axis=(1, 2))) < _NOISE_LEVELS)


def check_source(points: CourtPoints, settings: Settings, watch_s: float) -> Iterator[Finding]:
    """Open video.source, and run the detector on it."""
    source, watch_s, tally = settings.video.source, max(watch_s, LEAST_WATCH_S), _Tally()
    if "://" not in source and not Path(source).expanduser().exists():
        yield found(Code.CAMERA_ABSENT.fault(source=source))
        return
    camera, faults = (_watch_live if is_live(source) else _watch_file)(points, settings, watch_s, tally)
    errors, times_s = [fault for fault in faults if fault.code.level is Level.ERROR], tally.times_s
    if errors or camera is None:
        yield from map(found, errors)
    elif len(times_s) < LEAST_RATE_HZ * watch_s or times_s[-1] - times_s[0] < watch_s - 1.5:
        yield found(Code.PICTURES_TOO_FEW.fault(count=len(times_s), watched_s=f"{watch_s:g}"))
    elif tally.is_still():
        yield found(Code.PICTURE_STILL.fault())
    else:
        yield ok(f"Pictures of {camera.size} come, and fit the points.")
        if not points.size and (fit := calibrate(points, camera.size)).kept.all() and (doubt := fit.doubt()):
            yield found(doubt)
        people = tally.people
        yield ok(f"Up to {people} people are seen on the court.") if people else found(Code.NOBODY_SEEN.fault())
        yield from map(found, faults)


def _watch_file(points: CourtPoints, settings: Settings, watch_s: float, tally: _Tally) -> _Watched:
    video = VideoFile(Path(settings.video.source).expanduser())
    camera = WideCamera(points, video.size, settings.court, settings.detector)
    for frame, detected in camera.watch(takewhile(lambda one: one.time_s <= watch_s, video.captures()), _RATE_HZ):
        progress.report("Watching the wide camera")
        tally.add_picture(frame)
        tally.add_detection(detected)
    return camera, camera.faults


def _watch_live(points: CourtPoints, settings: Settings, watch_s: float, tally: _Tally) -> _Watched:
    with closing(Feed(settings.video.source, points, settings.changed({"video.boxes_topic": ""}))) as feed:
        feed.on_capture.append(tally.add_picture)
        feed.on_detection.append(tally.add_detection)
        feed.start()
        _wait("Waiting for the wide camera", FIRST_PICTURE_S, lambda: tally.times_s)
        if tally.times_s:
            _wait("Watching the wide camera", watch_s, lambda: False)
            # Just after a pause of this program, a sound camera seems silent.
            _wait("Watching the wide camera", SILENCE_S, lambda: not feed.is_silent)
        return feed.camera, feed.faults


def _wait(doing: str, longest_s: float, is_done: Callable[[], object]) -> None:
    """Count polls and not the clock, so that a busy computer's pauses are not held against the camera."""
    for _ in range(round(longest_s / _POLL_S)):
        if is_done():
            return
        progress.report(doing)
        time.sleep(_POLL_S)
