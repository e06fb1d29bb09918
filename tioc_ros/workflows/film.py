"""A live film: its source, the virtual camera and its outputs. `tioc render` and the film node both run it."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from tioc_ros.camera.world.recording import Frame
from tioc_ros.errors import InputError
from tioc_ros.files.model import read_model
from tioc_ros.files.outputs import FILM, FILM_MARK, check_output
from tioc_ros.files.points import read_points
from tioc_ros.film.bounds import Bounds
from tioc_ros.film.camera import VirtualCamera
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.film.mounting import Commands, head_settings
from tioc_ros.settings.film import with_key
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import is_live
from tioc_ros.video.backlog import Backlog
from tioc_ros.video.decoding import Capture, is_picture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.live import ALSA, Reader
from tioc_ros.video.streaming import StreamOutput
from tioc_ros.video.writing import CRASH_PROOF, FileOutput, FilmWriter, Output
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.workflows.run import make_policy

KBIT_S_PER_ROW = 6

_log = logging.getLogger(__name__)


class Pilot(Protocol):
    """Whoever turns what the camera detects into its commands."""

    commands: Commands
    hold_s: float
    """How long after a picture its command is there."""

    def advance(self, time_s: float, frame: Frame | None) -> None: ...


def take(capture: Capture, camera: VirtualCamera, pilot: Pilot, writer: FilmWriter | None) -> None:
    """Pass one capture to the camera, and film as far as the commands then reach."""
    frame = camera.see(capture)
    if capture.frame is None or is_picture(capture):
        pilot.advance(capture.time_s, frame)
        camera.film(capture.time_s - pilot.hold_s, pilot.commands.at, writer)


def finish(camera: VirtualCamera, pilot: Pilot, writer: FilmWriter | None) -> None:
    """Film the pictures that are still held back."""
    pilot.advance(camera.newest_s + pilot.hold_s, None)
    camera.film(camera.newest_s, pilot.commands.at, writer)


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
    """Call `step` in a loop. `start` and `stop` may come from another thread. With no source, fill `backlog`."""

    def __init__(
        self, source: str, points: CourtPoints, settings: Settings, make_pilot: Callable[[VirtualCamera], Pilot]
    ) -> None:
        self._points, self._settings, self._make_pilot = points, settings, make_pilot
        self.backlog, microphone = Backlog(), settings.film.microphone
        self._readers = [Reader(ALSA + microphone, self.backlog.put, sound=True)] if microphone else []
        self._source = Reader(source, self._from_source, points.size, sound=True) if source else None
        self.camera: VirtualCamera | None = None
        self.path: Path | None = None
        self.filmed_s = 0.0
        self.outputs: list[Output] = []
        self._writer: FilmWriter | None = None
        self._stop_s, self._max_kbit_s = math.inf, 0
        self._lock = threading.RLock()
        if self._source and self._source.file:
            self._prepare(self._source.file.first)

    @property
    def is_filming(self) -> bool:
        return bool(self.outputs) and self._stop_s == math.inf

    @property
    def has_ended(self) -> bool:
        return bool(self._source and self._source.ended and not self.backlog)

    def open(self) -> None:
        """Begin to read the source."""
        self._readers += [self._source] if self._source else []
        for reader in self._readers:
            reader.start()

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
            if not self._writer:
                self.close_outputs()

    def step(self) -> None:
        """Wait briefly for a capture, and work it through."""
        for capture in self.backlog.take():
            if self.camera is None:
                if is_picture(capture):
                    self._prepare(capture.frame)
                    self.backlog.clear()
                continue
            with self._lock:
                if self.outputs and not self._writer:
                    self._writer = FilmWriter(
                        self.outputs, self.camera.rate_hz, sound=True, live=True, max_kbit_s=self._max_kbit_s
                    )
                take(capture, self.camera, self._pilot, self._writer)
                self.filmed_s = self._writer.duration_s if self._writer else self.filmed_s
                if capture.time_s - self._pilot.hold_s >= self._stop_s:
                    self.close_outputs()

    def close(self) -> None:
        try:
            if self.camera and self._writer:
                finish(self.camera, self._pilot, self._writer)
        finally:
            self.close_outputs()
            for reader in self._readers:
                reader.close()

    def close_outputs(self) -> None:
        with self._lock:
            writer, outputs, self._writer, self.outputs, self._stop_s = self._writer, self.outputs, None, [], math.inf
            self.filmed_s = writer.duration_s if writer else self.filmed_s
            for one in [writer] if writer else outputs:
                one.close()
            if outputs and self.path and not self.filmed_s:
                self.path.unlink(missing_ok=True)

    def _from_source(self, capture: Capture) -> None:
        if is_picture(capture) or not self._settings.film.microphone:
            self.backlog.put(capture)

    def _prepare(self, first: Any) -> None:
        camera = VirtualCamera(first, self._source.rate_hz if self._source else 0.0, self._points, self._settings)
        self._pilot = self._make_pilot(camera)
        self.camera = camera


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
