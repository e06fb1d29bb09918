"""The wide camera: its pictures come, change, fit the points, and show people."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import takewhile
from pathlib import Path

import numpy as np

from tioc_ros import progress
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import is_live
from tioc_ros.video.file import VideoFile, VideoFrame
from tioc_ros.video.live import LiveSource
from tioc_ros.video.picture import Size
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.detection.pipeline import Pipeline
from tioc_ros.workflows.check.finding import Finding, fail, ok, warn
from tioc_ros.workflows.check.topics import LEAST_RATE_HZ, NOBODY

# A freeze takes about two seconds to show.
LEAST_WATCH_S = 3.0
FIRST_PICTURE_S = 10.0
_RATE_HZ = 10.0
_STILL_S = 2.0
_FIRST_FEW = 3
# In levels of 255: what someone who moves changes a pixel by, and what a live sensor's noise does on average.
_STIR_LEVELS, _NOISE_LEVELS = 32, 0.5


def check_source(points: CourtPoints, settings: Settings, watch_s: float) -> Iterator[Finding]:
    """Open video.source, and run the detector on it."""
    source, watch_s = settings.video.source, max(watch_s, LEAST_WATCH_S)
    if "://" not in source and not Path(source).expanduser().exists():
        yield fail(f"video.source is {source}, which is not there. Is the wide camera plugged in?")
    elif is_live(source):
        arrived = threading.Event()
        with closing(LiveSource(source, arrived.set, points.size)) as camera:
            camera.start()
            yield from _judge(_live_frames(camera, arrived, watch_s), points, settings, watch_s)
    else:
        frames = VideoFile(Path(source).expanduser()).frames(_RATE_HZ)
        yield from _judge(takewhile(lambda frame: frame.time_s <= watch_s, frames), points, settings, watch_s)


def _live_frames(camera: LiveSource, arrived: threading.Event, watch_s: float) -> Iterator[VideoFrame]:
    """The watch starts once the first few pictures are dealt with, as the detector is slow to start."""
    end_s, count = time.monotonic() + FIRST_PICTURE_S, 0
    while time.monotonic() < end_s:
        progress.report("Waiting for the wide camera")
        if arrived.wait(0.5):
            arrived.clear()
            if frame := camera.take():
                yield frame
                if (count := count + 1) <= _FIRST_FEW:
                    end_s = time.monotonic() + watch_s


def _judge(frames: Iterable[VideoFrame], points: CourtPoints, settings: Settings, watch_s: float) -> Iterator[Finding]:
    pipeline, times_s, people = None, [], 0
    samples: list[VideoFrame] = []
    for time_s, picture in frames:
        progress.report("Watching the wide camera")
        pipeline = pipeline or Pipeline(points, Size.of(picture), settings.court, settings.detector)
        found = pipeline.detect(picture, time_s)
        people = max(people, len(found.people) if found and found.people is not None else 0)
        times_s.append(time_s)
        step = len(picture) // 180 + 1
        samples = [one for one in samples if one.time_s > time_s - _STILL_S] + [
            VideoFrame(time_s, picture[::step, ::step, 1].copy())
        ]
    if pipeline is None:
        yield fail("No picture comes. Check the camera's power, its cable, the address and the password.")
    elif pipeline.fault:
        yield fail(_sentence(pipeline.fault))
    elif len(times_s) < LEAST_RATE_HZ * watch_s or times_s[-1] - times_s[0] < watch_s - 1.5:
        yield fail(f"Only {len(times_s)} pictures came in {watch_s:g} s. The detector needs a steady 2 a second.")
    elif _is_still(np.array([sample for _, sample in samples], np.int16)):
        yield fail("The picture does not change: it is frozen, or the hall is empty. Have someone walk on the court.")
    else:
        yield ok(f"Pictures of {pipeline.view.size} come, and fit the points.")
        yield ok(f"Up to {people} people are seen on the court.") if people else warn(NOBODY)
        yield from (warn(_sentence(notice)) for notice in pipeline.notices)


def _is_still(samples: np.ndarray) -> bool:
    stirred = np.mean(np.ptp(samples, axis=0) > _STIR_LEVELS)
    return bool(stirred < 1e-4 and np.median(abs(np.diff(samples, axis=0)).mean(axis=(1, 2))) < _NOISE_LEVELS)


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:].rstrip('.')}."
