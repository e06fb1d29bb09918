"""Film a wide video or a live camera with a virtual rig."""

import logging
import signal
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tioc_ros import progress
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.recording import Frame
from tioc_ros.errors import InputError
from tioc_ros.faults import Code, FaultError
from tioc_ros.files.atomic import atomic_path, visible_draft
from tioc_ros.files.model import read_model
from tioc_ros.files.outputs import FILM, FILM_MARK, check_output
from tioc_ros.files.points import read_points
from tioc_ros.film.studio import Studio
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.joined import JoinedVideo
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Planes
from tioc_ros.video.timeline import timeline_path
from tioc_ros.video.writing import FILM_SUFFIXES, INDEX_FIRST, FileOutput, FilmWriter, require_encoder
from tioc_ros.vision.feed import Feed
from tioc_ros.vision.wide_camera import WideCamera, WideFrame
from tioc_ros.workflows.detect import NOBODY_SEEN
from tioc_ros.workflows.film import LiveFilm, play_watch
from tioc_ros.workflows.learn_ball import with_ball_learned
from tioc_ros.workflows.pilots import PolicyPilot
from tioc_ros.workflows.study_ball import study_ball

# Detecting more often gives no better film, as a file is filmed with look-ahead.
FILE_DETECT_HZ = 10.0
# A shorter film is a trial, which should not wait for the ball to be learned.
TRIAL_S = 60.0
ITEMS_AHEAD = 12
_NO_PICTURES = {Code.NO_PICTURE, Code.CAMERA_FORBIDDEN}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rendered:
    path: Path | None
    size: Size
    duration_s: float


def check_film_output(out: Path, inputs: Sequence[Path | str]) -> None:
    check_output(out, FILM, inputs)
    if out.suffix.lower() not in FILM_SUFFIXES:
        raise InputError(f"{out}: the name of a film ends in one of {', '.join(FILM_SUFFIXES)}")


def render_film(model_path: Path, footage: JoinedVideo, points_path: Path, out: Path, settings: Settings) -> Rendered:
    """Film video files, as fast as they can be decoded. Ctrl-C keeps what has been filmed, and is then raised."""
    check_film_output(out, [model_path, *footage.paths, points_path, *settings.files])
    require_encoder(settings.film.encoder)
    model, video, points = read_model(model_path), footage.first_file, read_points(points_path)
    settings, detections, saw_people = model.resolve(points.resolve(settings)), deque[Frame](), False
    points = with_ball_learned(video, points, settings) if footage.duration_s > TRIAL_S else points
    wide = WideCamera(points, video.size, settings.court, settings.detector)
    studio = Studio(wide.home, Planes(video.first), video.rate_hz, settings, partial(PolicyPilot, model, detections))
    play = studio.play = play_watch(settings)
    target, captures = out.resolve(), footage.captures("Filming")
    with _stop_signals() as signals, visible_draft(target) as draft:
        timeline_path(draft).unlink(missing_ok=True)  # That of an earlier part, which this draft replaces.
        file = FileOutput(draft, INDEX_FIRST, FILM_MARK)
        writer = studio.writer = FilmWriter([file], studio.rate_hz, footage.has_sound, encoder=settings.film.encoder)
        with closing(writer), closing(_ahead(wide.watch(captures, FILE_DETECT_HZ))) as watched:
            for item, found in watched:
                if found and found.people is not None:
                    detections.append(found)
                    play.see(found)
                    saw_people |= len(found.people) > 0
                studio.take(item)
                if signals and isinstance(item, WideFrame):
                    break
            studio.finish()
            file.set_chapters(writer.timeline.chapters(writer.duration_s), writer.duration_s)
        if not (saw_people or signals):
            raise InputError(f"{video.path}: {NOBODY_SEEN}")
    # A part of a film replaces no whole one.
    kept = draft if signals and target.exists() else draft.replace(target)
    with atomic_path(timeline_path(kept)) as draft:
        draft.write_text(writer.timeline.text())
    if signals:
        _log.warning("The first %.1f s of the film are in %s", writer.duration_s, kept)
        raise KeyboardInterrupt
    return Rendered(out, studio.camera.head.lens.size, writer.duration_s)


def _ahead(items: Iterator[Any]) -> Generator[Any, None, None]:
    """Work a few items ahead in another thread, so that reading and detecting go on beside cutting and encoding."""
    with ThreadPoolExecutor(1) as worker:
        ask = partial(worker.submit, partial(copy_context().run, lambda: next(items, None)))
        asked = deque(ask() for _ in range(ITEMS_AHEAD))
        while (item := asked.popleft().result()) is not None:
            asked.append(ask())
            yield item


def live_film(model: Model, feed: Feed, settings: Settings, may_stream: bool = False) -> LiveFilm:
    """Return a live film that the model steers, with no controller."""
    detections = deque[Frame]()
    feed.on_detection.append(lambda found, _: detections.append(found))
    return LiveFilm(feed, settings, partial(PolicyPilot, model, detections), may_stream)


def render_live(model_path: Path, source: str, points_path: Path, outs: Sequence[str], settings: Settings) -> Rendered:
    """Film a camera, a stream, or a file at its own pace, to a file and an address. Ctrl-C ends the film properly."""
    paths, addresses = [Path(one) for one in outs if "://" not in one], [one for one in outs if "://" in one]
    if len(paths) > 1 or len(addresses) > 1:
        raise InputError("a film goes to one file and one address at most")
    model, points = read_model(model_path), read_points(points_path)
    settings = model.resolve(points.resolve(settings)).changed({"video.boxes_topic": ""})
    feed = Feed(source, points, settings, sound=not settings.film.microphone)
    study_ball(feed, points, settings)
    with _stop_signals() as signals, closing(live_film(model, feed, settings, bool(addresses))) as film:
        film.start(paths[0] if paths else None, addresses[0] if addresses else "")
        file, outputs, writer = film.file, film.outputs, None
        if file and file.fault:
            raise FaultError(file.fault)
        film.open()
        while not (signals or film.has_ended):
            faults = {fault.code: fault for fault in feed.faults}
            if Code.PICTURE_UNREADABLE in faults and not film.studio:
                raise FaultError(faults[Code.PICTURE_UNREADABLE])
            doing = "Waiting for the disk; nothing is being saved" if file and file.fault else "Filming"
            progress.report("Waiting for pictures" if faults.keys() & _NO_PICTURES else doing)
            film.step()
            writer = film.studio.writer if film.studio else None
    if not (film.studio and writer and writer.duration_s):
        raise InputError("no picture came, so nothing was filmed")
    if film.backlog.skipped:
        _log.warning("The computer was too slow, and the film skips %d pictures; lower --height.", film.backlog.skipped)
    for output in outputs:
        if output.has_failed and output.fault:
            raise FaultError(output.fault)
    return Rendered(file.path if file else None, film.studio.camera.head.lens.size, writer.duration_s)


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """Yield the stop signals that have come, so that the loop can end between two pictures."""
    signals: list[int] = []
    hang_up = [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]  # nohup ignores it.
    with ExitStack() as stack:
        with suppress(ValueError):  # Only the main thread hears signals.
            for number in (signal.SIGINT, signal.SIGTERM, *hang_up):
                earlier = signal.signal(number, lambda number, _: signals.append(number))
                stack.callback(signal.signal, number, earlier)
        yield signals
