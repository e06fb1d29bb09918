"""Learning the ball while a camera runs. Moments go into a scratch file, for a process that yields to all others.

That process is `python -m tioc_ros.workflows.study_ball POINTS SPORT`, with the file as its standard input.
"""

import copy
import logging
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import IO

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.errors import InputError
from tioc_ros.files.ball_lesson import read_lesson, write_moment, write_view
from tioc_ros.files.ball_look import BALL, ball_beside, ball_path, write_ball_look
from tioc_ros.files.outputs import check_output
from tioc_ros.node_processes import END_WITH_PARENT
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.ball.cutouts import Cutter, Moment
from tioc_ros.vision.ball.learning import MIN_TAPS, learn
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.feed import Feed

WATCH_S = 40.0
"""Each try learns from this much of people on the court."""
_REST_S, _RETRY_S, _POLL_S = 600.0, 20.0, 0.2
_LONGEST_STEP_S, _TAPS_APART_S = 0.25, 8.0
_MAX_TAPS, _NOT_LEARNED = 30, 3
_log = logging.getLogger(__name__)


class Stage(Enum):
    WATCHING = "watching"
    LEARNING = "learning"
    RESTING = "resting"
    FAILED = "failed"


class BallStudy:
    """It tries until the ball is learned, and again now and then, as the light and the ball may change."""

    def __init__(self, feed: Feed, points_path: Path, sport: str) -> None:
        self._feed, self._points_path, self._sport = feed, points_path, sport
        self.stage, self.taps = Stage.WATCHING, deque[tuple[Moment, Floats]](maxlen=_MAX_TAPS)
        self._moments = queue.Queue[Moment](30)
        self._newest: tuple[Cutter, Moment] | None = None
        self._held: tuple[Cutter, Moment] | None = None
        self._wanted = threading.Event()
        self._thread = threading.Thread(target=self._study, daemon=True)
        self._thread.start()

    def hold(self) -> Picture | None:
        """Return the newest picture of people on the court, for a person to tap the ball in."""
        self._held = self._newest
        return self._held[0].picture if self._held else None

    def tap(self, across: float, down: float) -> None:
        """Take a tap on the held picture, as shares of its sides."""
        if self._held and 0 <= across <= 1 and 0 <= down <= 1:
            (cutter, moment), self._held = self._held, None
            place_px = cutter.corner_px + np.multiply((across, down), Size.of(cutter.picture)) - 0.5
            self.taps.append((moment._replace(cutouts=[*moment.cutouts, cutter.around(place_px)]), place_px))
            if len(self.taps) >= MIN_TAPS:
                self._wanted.set()

    def _take(self, cutter: Cutter, moment: Moment) -> None:
        self._newest = copy.copy(cutter), moment
        if self.stage is Stage.WATCHING:
            with suppress(queue.Full):
                self._moments.put_nowait(moment)

    def _study(self) -> None:
        while not self._feed.is_closed:
            self.stage = Stage.WATCHING
            try:
                with tempfile.TemporaryFile() as lesson:
                    status = self._learn(lesson) if self._watch(lesson) else _NOT_LEARNED
            except OSError as error:
                _log.warning("The ball cannot be learned: %s", error)
                status = 1
            if status == 0 and self._feed.camera:
                self._feed.camera.finder.ball.learned = ball_beside(self._points_path)
            self.stage = Stage.RESTING if status in (0, _NOT_LEARNED) else Stage.FAILED
            self._wanted.wait(_RETRY_S if status == _NOT_LEARNED else _REST_S)
            self._wanted.clear()

    def _watch(self, lesson: IO[bytes]) -> bool:
        """Write the moments as they come, and then the taps. Return False if the feed is closed first."""
        camera, watched_s, last_s = None, 0.0, 0.0
        while camera is None or watched_s < WATCH_S:
            if self._feed.is_closed:
                return False
            if camera := self._feed.camera:
                camera.finder.ball.on_moment, camera.finder.ball.is_watched = self._take, True
            with suppress(queue.Empty):
                moment = self._moments.get(timeout=_POLL_S)
                write_moment(lesson, moment)
                watched_s, last_s = watched_s + min(moment.time_s - last_s, _LONGEST_STEP_S), moment.time_s
        self.stage, camera.finder.ball.is_watched = Stage.LEARNING, False
        self._wanted.clear()
        for number, (moment, place_px) in enumerate(list(self.taps), 1):
            write_moment(lesson, moment._replace(time_s=last_s + _TAPS_APART_S * number), place_px)
        write_view(lesson, camera.home)
        return True

    def _learn(self, lesson: IO[bytes]) -> int:
        lesson.seek(0)
        command = [*END_WITH_PARENT.split(), "nice", "-n", "19", sys.executable, "-m", __name__]
        with subprocess.Popen([*command, self._points_path, self._sport], stdin=lesson) as child:
            while child.poll() is None and not self._feed.is_closed:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_S)
            child.terminate()
        return child.returncode


def study_ball(feed: Feed, points: CourtPoints, settings: Settings) -> BallStudy | None:
    """Start learning, until the feed is closed. With another detector's boxes, no picture is searched."""
    is_wanted = settings.detector.learn_ball and not settings.video.boxes_topic
    return BallStudy(feed, Path(points.name), settings.court.sport) if is_wanted else None


def learn_beside(points_path: Path, sport: str) -> int:
    """Learn from standard input, and return the process's exit status."""
    try:
        check_output(ball_path(points_path), BALL)
        earlier = ball_beside(points_path)
        outcome = learn(read_lesson(sys.stdin.buffer, sport), earlier if earlier and earlier.sport == sport else None)
        if outcome.ball:
            write_ball_look(ball_path(points_path), outcome.ball)
    except InputError as error:
        _log.warning("The ball cannot be learned: %s", error)
        return 1
    return 0 if outcome.ball or outcome.earlier_is_better else _NOT_LEARNED


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Its parent ends it.
    raise SystemExit(learn_beside(Path(sys.argv[1]), sys.argv[2]))
