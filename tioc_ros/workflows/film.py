"""A live film: from the wide camera's feed, through the studio, to its outputs. For `tioc render` and the node."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from tioc_ros.errors import InputError
from tioc_ros.files.model import read_model
from tioc_ros.files.outputs import FILM, FILM_MARK, check_output
from tioc_ros.files.points import read_points
from tioc_ros.film.backlog import Backlog
from tioc_ros.film.bounds import Bounds
from tioc_ros.film.camera import VirtualCamera
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.film.mounting import head_settings
from tioc_ros.film.studio import Pilot, Studio
from tioc_ros.settings.film import with_key
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import is_live
from tioc_ros.video.decoding import Capture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.live import ALSA, Reader
from tioc_ros.video.planes import Planes
from tioc_ros.video.streaming import StreamOutput
from tioc_ros.video.writing import CRASH_PROOF, FileOutput, FilmWriter, Output
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.feed import Feed
from tioc_ros.vision.wide_camera import WideFrame
from tioc_ros.workflows.run import make_policy

KBIT_S_PER_ROW = 6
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


class LiveFilm:
    """Call `step` in a loop. `start` and `stop` may come from another thread."""

    def __init__(self, feed: Feed, settings: Settings, pilot: Callable[[VirtualCamera], Pilot]) -> None:
        self._feed, self._settings, self._pilot = feed, settings, pilot
        self.backlog, microphone = Backlog(), settings.film.microphone
        feed.on_capture.append(self.backlog.put)
        self._microphone = Reader(ALSA + microphone, self.backlog.put, sound=True) if microphone else None
        self.studio: Studio | None = None
        self.path: Path | None = None
        self.filmed_s = 0.0
        self.outputs: list[Output] = []
        self._stop_s, self._max_kbit_s = math.inf, 0
        self._lock = threading.RLock()
        if feed.reader and feed.reader.file:
            self._prepare(Planes(feed.reader.file.first))

    @property
    def is_filming(self) -> bool:
        return bool(self.outputs) and self._stop_s == math.inf

    @property
    def has_ended(self) -> bool:
        return self._feed.has_ended and not self.backlog

    def open(self) -> None:
        """Begin to read the source."""
        self._feed.start()
        if self._microphone:
            self._microphone.start()

    def start(self, path: Path | None, address: str) -> None:
        """Film to a file, a stream or both. If the file's name is taken, a number is added to it."""
        streams = [StreamOutput(address)] if address else []
        with self._lock:
            self.close_outputs()
            self.path = _claimed(path) if path else None
            files = [FileOutput(self.path, CRASH_PROOF, FILM_MARK, bool(address))] if self.path else []
            self.outputs, self.filmed_s = [*files, *streams], 0.0
            film = self._settings.film
            self._max_kbit_s = (film.max_kbit_s or KBIT_S_PER_ROW * film.height_px) if address else 0
        if self.path:
            _log.info("Filming to %s", self.path)

    def stop(self) -> None:
        """End the film with the present moment, once the pictures that are held back have reached it."""
        with self._lock:
            self._stop_s = time.monotonic()
            if not (self.studio and self.studio.writer):
                self.close_outputs()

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

    def close(self) -> None:
        try:
            if self.studio and self.studio.writer:
                self.studio.finish()
        finally:
            self.close_outputs()
            self._feed.close()
            if self._microphone:
                self._microphone.close()

    def close_outputs(self) -> None:
        with self._lock:
            outputs, self.outputs, self._stop_s = self.outputs, [], math.inf
            if self.studio and (writer := self.studio.writer):
                self.studio.writer, self.filmed_s = None, writer.duration_s
                writer.close()
            else:
                for output in outputs:
                    output.close()
            if outputs and self.path and not self.filmed_s:
                self.path.unlink(missing_ok=True)

    def _film(self, item: WideFrame | Capture, studio: Studio) -> None:
        if self.outputs and not studio.writer:
            studio.writer = FilmWriter(self.outputs, studio.rate_hz, sound=True, live=True, max_kbit_s=self._max_kbit_s)
        studio.take(item)
        self.filmed_s = studio.writer.duration_s if studio.writer else self.filmed_s
        if item.time_s - studio.pilot.hold_s >= self._stop_s:
            self.close_outputs()

    def _prepare(self, first: Planes) -> None:
        assert self._feed.camera
        source_hz = self._feed.reader.rate_hz if self._feed.reader else 0.0
        self.studio = Studio(self._feed.camera.home, first, source_hz, self._settings, self._pilot)


def _claimed(path: Path) -> Path:
    """Create an empty file of this name or, if that is taken, of the first free one with a number."""
    if path.suffix.lower() not in CRASH_PROOF:
        raise InputError(f"{path}: the name of a live film ends in one of {', '.join(CRASH_PROOF)}")
    for number in count(1):
        numbered = path if number == 1 else path.with_stem(f"{path.stem}-{number}")
        if not numbered.exists():
            check_output(numbered, FILM)
            numbered.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                numbered.touch(exist_ok=False)
                break
    return numbered
