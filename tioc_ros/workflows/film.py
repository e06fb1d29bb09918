"""A live film: from the wide camera's feed, through the studio, to its outputs. For `tioc render` and the node."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tioc_ros.errors import InputError
from tioc_ros.faults import Fault
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.files.points import read_points
from tioc_ros.film.backlog import Backlog
from tioc_ros.film.bounds import Bounds
from tioc_ros.film.camera import VirtualCamera
from tioc_ros.film.cutting import FULL_HD_ROWS, HD_ROWS, VirtualHead
from tioc_ros.film.head_feed import HeadFeed
from tioc_ros.film.mounting import head_settings
from tioc_ros.film.play_watch import PlayWatch
from tioc_ros.film.studio import Pilot, Studio
from tioc_ros.settings.film import with_key
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import is_live
from tioc_ros.video.decoding import Capture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.fragments import mend_folder
from tioc_ros.video.live import ALSA, Reader
from tioc_ros.video.planes import Planes
from tioc_ros.video.saving import LiveFile
from tioc_ros.video.streaming import StreamOutput
from tioc_ros.video.timeline import Event
from tioc_ros.video.writing import X264, FilmWriter, Output, require_encoder
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.feed import Feed
from tioc_ros.vision.wide_camera import WideFrame
from tioc_ros.workflows.run import make_policy

KBIT_S_PER_ROW = 6
FULL_HD_CORES, HURRY_S = 4, 60.0
DETECTOR_FIRST_S = 0.015

_log = logging.getLogger(__name__)


def film_rig_settings(settings: Settings, model_path: Path) -> Settings:
    """Return what the controller and the film node share, where one wide camera is the whole rig."""
    source, points = settings.video.source, read_points(Path(settings.video.points).expanduser())
    size = VideoFile(Path(source).expanduser()).size if source and not is_live(source) else points.size
    if size is None:
        raise InputError(f"{points.name}: for a live camera it needs picture_width_px and picture_height_px")
    model = read_model(model_path)
    settings = model.resolve(points.resolve(settings))
    head = VirtualHead.beside(calibrate(points, size).view, settings.court, settings.film)
    settings = head_settings(settings.changed({"control.delay_s": 0.0}), Bounds(head), size)
    make_policy(model, settings)
    if settings.film.stream:
        with_key(settings.film.stream)
    return settings.changed(settings.court.as_overrides() | settings.limits.as_overrides())


def play_watch(settings: Settings) -> PlayWatch:
    """The built-in model judges every film, as not every method can tell a pause."""
    model = read_model(BUILTIN)
    return PlayWatch(model.learned.predictor(model, model.resolve(settings)), settings.court)


class LiveFilm:
    """Call `open`, and then `step` in a loop. `start` and `stop` may come from another thread."""

    def __init__(
        self,
        feed: Feed,
        settings: Settings,
        pilot: Callable[[VirtualCamera], Pilot],
        may_stream: bool = True,
        head: HeadFeed | None = None,
    ) -> None:
        """The file and the stream share one encoder, so the bit rate of a film that `may_stream` is always capped."""
        self._feed, self._settings, self._pilot = feed, settings, pilot
        self.backlog, microphone = Backlog(), settings.film.microphone
        feed.on_capture.append(self.backlog.put)
        self._play, self.marks, self._filmed_until_s = play_watch(settings), 0, 0.0
        feed.on_detection.append(lambda found, _: self._play.see(found))
        self._microphone = Reader(ALSA + microphone, self.backlog.put, sound=True) if microphone else None
        self._head, self._readers = head, list(filter(None, [head.reader if head else None, self._microphone]))
        self.studio: Studio | None = None
        self.file: LiveFile | None = None
        self.stream: StreamOutput | None = None
        self._ending: dict[Output, float] = {}
        """Outputs that were stopped, and when. They still get the pictures that were held back then."""
        require_encoder(settings.film.encoder)
        self._may_stream, self.max_kbit_s = may_stream, KBIT_S_PER_ROW * HD_ROWS
        is_small = len(os.sched_getaffinity(0)) < FULL_HD_CORES and settings.film.encoder == X264
        if not settings.film.height_px and (head or is_small):
            self._settings = settings.changed({"film.height_px": HD_ROWS if is_small else FULL_HD_ROWS})
        # Closing an output can take seconds, for which the other must not wait.
        self._chores = ThreadPoolExecutor(2)
        self._lock = threading.RLock()
        if feed.reader and feed.reader.file:
            self._prepare(Planes(feed.reader.file.first))

    @property
    def outputs(self) -> list[Output]:
        return [output for output in (self.file, self.stream) if output]

    @property
    def faults(self) -> list[Fault | None]:
        return [*(output.fault for output in self.outputs), self._microphone.fault if self._microphone else None]

    @property
    def has_ended(self) -> bool:
        return self._feed.has_ended and not self.backlog

    def open(self) -> None:
        """Begin to read the source."""
        self._feed.start()
        for reader in self._readers:
            reader.start()

    def start(self, path: Path | None, address: str) -> None:
        """Film to this file and this stream from now on. One that is unchanged goes on undisturbed."""
        with self._lock:
            file, stream, earlier = self.file, self.stream, self.outputs
            if not (stream and stream.wanted == address):
                stream = StreamOutput(address) if address else None
            if not (file and file.wanted == path):
                file = LiveFile(path) if path else None
            if file and file is not self.file:
                _log.info("Filming to %s", file.path)
                self._chores.submit(mend_folder, file.path.parent)
                self.marks = 0
            self.file, self.stream = file, stream
            self._ending |= {output: time.monotonic() for output in earlier if output not in self.outputs}
            if not (self.studio and self.studio.writer):
                self._end_outputs(math.inf)

    def stop(self) -> None:
        """End the film with the present moment, once the pictures that are held back have reached it."""
        self.start(None, "")

    def mark(self) -> bool:
        """Note the present moment in the file's timeline. Return False if nothing is being recorded."""
        with self._lock:
            if not (self.file and self.file.is_saving and self.studio and self.studio.writer):
                return False
            self.studio.writer.note(Event.MARK, in_s=time.monotonic() - self._filmed_until_s)
            self.marks += 1
            return True

    def step(self) -> None:
        """Wait briefly for a frame or a sound, and film it."""
        for item in self.backlog.take():
            if self.studio:
                # With time to spare, let the detector go first: the film is held back anyway, and the players are not.
                self._feed.searched.wait(0 if self.backlog.pictures else DETECTOR_FIRST_S)
                with self._lock:
                    self._film(item, self.studio)
            elif isinstance(item, WideFrame):
                self._prepare(item.planes)
                self.backlog.clear()
            elif self._head and not self._head.fault and (camera := self._feed.camera):
                # The head's picture is filmed even if the wide camera has never come.
                black = camera.locate(Capture.of(item.time_s, np.zeros((*camera.size[::-1], 3), np.uint8)))
                self._prepare(black.planes).take(black)

    def close(self) -> None:
        try:
            if self.studio and self.studio.writer:
                self.studio.finish()
        finally:
            self.stop()
            self._end_outputs(math.inf)
            self._chores.shutdown()
            self._feed.close()
            for reader in self._readers:
                reader.close()

    def _film(self, item: WideFrame | Capture, studio: Studio) -> None:
        for output in self.outputs:
            studio.writer = studio.writer or FilmWriter(
                [],
                studio.rate_hz,
                sound=True,
                live=True,
                max_kbit_s=self.max_kbit_s,
                encoder=self._settings.film.encoder,
            )
            if output not in studio.writer.outputs:
                if isinstance(output, LiveFile):
                    output.timeline = studio.writer.timeline
                studio.writer.add_output(output)
        if studio.writer and self.backlog.is_past(0.5, item.time_s):
            studio.writer.hurry_until_s = studio.writer.duration_s + HURRY_S
        studio.take(item)
        self._filmed_until_s = item.time_s - studio.pilot.hold_s
        self._end_outputs(self._filmed_until_s)

    def _end_outputs(self, filmed_until_s: float) -> None:
        ended = [output for output, stop_s in self._ending.items() if stop_s <= filmed_until_s]
        if self.studio and (writer := self.studio.writer):
            if going_on := [output for output in writer.outputs if output not in ended]:
                writer.outputs = going_on
            else:
                self.studio.writer = None
                writer.flush()
        for output in ended:
            del self._ending[output]
            self._chores.submit(output.close)

    def _prepare(self, first: Planes) -> Studio:
        assert self._feed.camera
        reader = self._head.reader if self._head else self._feed.reader
        self.studio = Studio(
            self._feed.camera.home, first, reader.rate_hz if reader else 0.0, self._settings, self._pilot
        )
        self.studio.play = self._play
        rows = self.studio.camera.head.lens.size.height_px
        self.max_kbit_s = (self._settings.film.max_kbit_s or KBIT_S_PER_ROW * rows) * self._may_stream
        return self.studio
