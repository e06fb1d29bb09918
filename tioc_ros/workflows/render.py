"""Film a wide video or a live camera with a virtual rig."""

import math
import signal
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tioc_ros import progress
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.recording import Frame
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.model import read_model
from tioc_ros.files.outputs import FILM, FILM_MARK, check_output
from tioc_ros.files.points import read_points
from tioc_ros.film.camera import VirtualCamera
from tioc_ros.film.mounting import Commands
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size
from tioc_ros.video.writing import FILM_SUFFIXES, INDEX_FIRST, FileOutput, FilmWriter
from tioc_ros.vision.detection.pipeline import NOBODY_SEEN
from tioc_ros.workflows.film import LiveFilm, finish, take
from tioc_ros.workflows.run import make_policy


@dataclass(frozen=True)
class Rendered:
    path: Path | None
    size: Size
    duration_s: float


class PolicyPilot:
    """Steps the very policy that would drive a real head, on the pictures' own clock."""

    def __init__(self, model: Model, camera: VirtualCamera) -> None:
        self._policy = make_policy(model, camera.settings)
        self.commands, self.hold_s = Commands(camera.head, camera.settings), camera.settings.film.look_ahead_s
        self.saw_people = False
        self._tick_s = math.nan
        self._frames: list[Frame] = []

    def advance(self, time_s: float, frame: Frame | None) -> None:
        """Step to the first tick at or after `time_s`. A frame is handed over at the first tick after its stamp."""
        self._tick_s = time_s if math.isnan(self._tick_s) else self._tick_s
        if frame:
            self._frames.append(frame)
            self.saw_people |= frame.people is not None and len(frame.people) > 0
        while self._tick_s < time_s + self._policy.period_s - 1e-6:
            arrived = [one for one in self._frames if one.time_s <= self._tick_s + 1e-6]
            del self._frames[: len(arrived)]
            if command := self._policy.step(self._tick_s, arrived):
                self.commands.add(command.time_s, command.pan_deg, command.tilt, command.zoom)
            self._tick_s += self._policy.period_s


def render_film(model_path: Path, video_path: Path, points_path: Path, out: Path, settings: Settings) -> Rendered:
    """Film a video file, as fast as it can be decoded."""
    check_output(out, FILM, [model_path, video_path, points_path, *settings.files])
    if out.suffix.lower() not in FILM_SUFFIXES:
        raise InputError(f"{out}: the name of a film ends in one of {', '.join(FILM_SUFFIXES)}")
    model, video, points = read_model(model_path), VideoFile(video_path), read_points(points_path)
    camera = VirtualCamera(video.first, video.rate_hz, points, model.resolve(points.resolve(settings)))
    pilot = PolicyPilot(model, camera)
    with atomic_path(out) as draft:
        output = FileOutput(draft, INDEX_FIRST, FILM_MARK)
        with closing(FilmWriter([output], camera.rate_hz, video.has_sound)) as writer:
            for capture in video.captures(sound=True, stage="Filming"):
                take(capture, camera, pilot, writer)
            finish(camera, pilot, writer)
        if not pilot.saw_people:
            raise InputError(f"{video.path}: {NOBODY_SEEN}")
    return Rendered(out, camera.head.lens.size, writer.duration_s)


def render_live(model_path: Path, source: str, points_path: Path, outs: Sequence[str], settings: Settings) -> Rendered:
    """Film a camera, a stream, or a file at its own pace, to a file and an address. Ctrl-C ends the film properly."""
    paths, addresses = [Path(one) for one in outs if "://" not in one], [one for one in outs if "://" in one]
    if len(paths) > 1 or len(addresses) > 1:
        raise InputError("a film goes to one file and one address at most")
    model, points = read_model(model_path), read_points(points_path)
    settings = model.resolve(points.resolve(settings))
    with _stop_signals() as signals, closing(LiveFilm(source, points, settings, partial(PolicyPilot, model))) as film:
        film.start(paths[0] if paths else None, addresses[0] if addresses else "")
        film.open()
        outputs = film.outputs
        while not (signals or film.has_ended):
            progress.report("Filming" if film.camera and not film.backlog.is_silent else "Waiting for pictures")
            film.step()
    if not (film.camera and film.filmed_s):
        raise InputError("no picture came, so nothing was filmed")
    if faults := [output.fault for output in outputs if output.has_failed]:
        raise InputError(faults[0])
    return Rendered(film.path, film.camera.head.lens.size, film.filmed_s)


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """Yield the stop signals that have come, so that the loop can end between two pictures."""
    signals: list[int] = []
    earlier = {}
    with suppress(ValueError):  # Only the main thread hears signals.
        for number in (signal.SIGINT, signal.SIGTERM):
            earlier[number] = signal.signal(number, lambda number, _: signals.append(number))
    try:
        yield signals
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
