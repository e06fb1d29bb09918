"""Every part of the check. One that fails does not keep the others from running."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tioc_ros import progress
from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault, fault_of
from tioc_ros.files.model import read_model
from tioc_ros.files.points import read_points
from tioc_ros.rigs.axis_settings import driven_axes
from tioc_ros.settings.passwords import masked
from tioc_ros.settings.resolved import Settings
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.workflows.check.files import check_model, check_settings, describe_court
from tioc_ros.workflows.check.finding import Finding, Verdict, fail, found, ok, warn
from tioc_ros.workflows.check.head import check_camera_if_free
from tioc_ros.workflows.check.picture_topics import check_picture_topics
from tioc_ros.workflows.check.topics import TopicSample, check_joints, check_players, listen
from tioc_ros.workflows.check.wide_camera import check_source

_IN_USE = Code.HEAD_IN_USE.fault(what="the camera", holder="a running node")
_NOT_TRIED = found(Code.NOT_TRIED.fault())


class Line(NamedTuple):
    """A finding, with the part of the rig that it is about."""

    part: str
    verdict: Verdict
    text: str
    fault: Fault | None = None


def check_rig(model_path: Path, settings: Settings, listen_s: float = 3.0) -> Iterator[Line]:
    """Yield the findings as they are made. The head turns a few degrees each way."""
    if not 0 < listen_s <= 600:
        raise InputError("--listen must be over 0 and at most 600 s")
    for name, check in _Checklist(model_path, settings, listen_s).parts.items():
        progress.report(f"Checking the {name}")
        try:
            yield from (Line(name, *finding) for finding in check())
        except InputError as error:
            yield Line(name, *fail(masked(str(error)), fault_of(error)))


def conclusion(lines: Iterable[Line]) -> Finding:
    """Return the verdict on the whole rig. It is ready only if nothing is in doubt."""
    counts = Counter(line.verdict for line in lines)
    if counts[Verdict.FAIL]:
        return fail(f"Not ready: fix the {counts[Verdict.FAIL]} marked FAIL.")
    if counts[Verdict.WARN]:
        return warn(f"Nothing failed, but look into the {counts[Verdict.WARN]} marked WARN first.")
    return ok("Ready.")


class _Checklist:
    """Later parts use what earlier ones could read."""

    def __init__(self, model_path: Path, settings: Settings, listen_s: float) -> None:
        self._model_path, self._settings, self._listen_s = model_path, settings, listen_s
        self._points: CourtPoints | None = None
        self._is_drivable = False
        self._heard: TopicSample | None = None
        self.parts: dict[str, Callable[[], Iterable[Finding]]] = {
            "points": self._check_points,
            "model": self._check_model,
            "settings": self._check_settings,
            "topics": self._check_topics,
            "picture": self._check_picture,
            "head": self._check_head,
        }

    def _check_points(self) -> Iterator[Finding]:
        video = self._settings.video
        if video.points:
            points = read_points(Path(video.points).expanduser())
            self._settings, self._points = points.resolve(self._settings), points
            yield ok(f"{len(points.pixels)} points load.")
            # Without their picture's size they are judged with the picture. A fit that fails is told there too.
            with suppress(InputError):
                if points.size and (fit := calibrate(points, points.size)).kept.all() and (doubt := fit.doubt()):
                    yield found(doubt)
        elif video.source:
            yield fail("video.source needs video.points. Run tioc calibrate-court.")

    def _check_model(self) -> Iterator[Finding]:
        model = read_model(self._model_path)
        self._settings = model.resolve(self._settings)
        yield from check_model(model, self._settings)
        if self._points:
            # Where nothing else names the court, it is the model's, which the points may contradict too.
            self._points.resolve(self._settings)

    def _check_settings(self) -> Iterator[Finding]:
        yield ok(f"The venue is {describe_court(self._settings.court)}.")
        pan = driven_axes(self._settings)["pan"]
        self._is_drivable = True
        yield from check_settings(pan, self._settings)

    def _check_topics(self) -> Iterator[Finding]:
        self._heard = heard = listen(self._settings, self._listen_s)
        if heard["players"] or heard["presence"] or not self._settings.video.points:
            yield from check_players(heard, self._settings)

    def _check_picture(self) -> Iterable[Finding]:
        video, heard = self._settings.video, self._heard
        if not (video.points or video.source):
            return []
        if self._points is None:
            return [_NOT_TRIED]
        if not video.source:
            return check_picture_topics(heard, self._settings, self._listen_s) if heard else [_NOT_TRIED]
        if video.source.startswith("/dev/") and heard and heard["players"]:
            return [warn("A detector is running, so the wide camera is left alone. See /diagnostics.", _IN_USE)]
        return check_source(self._points, self._settings, self._listen_s)

    def _check_head(self) -> Iterable[Finding]:
        if self._is_drivable and not self._settings.head.url and self._heard:
            return check_joints(self._heard, self._settings.joints)
        if not (self._is_drivable and self._settings.head.url):
            return [_NOT_TRIED]
        if self._heard and self._heard["head"]:
            return [warn("A driver is running, so the head is left alone. See /diagnostics.", _IN_USE)]
        return check_camera_if_free(self._settings)
