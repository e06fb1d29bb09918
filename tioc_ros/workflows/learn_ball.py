"""Learning the venue's ball from a video file."""

import logging
import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from tioc_ros import progress
from tioc_ros.arrays import Floats
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.ball_look import BALL, ball_path, write_ball_look
from tioc_ros.files.outputs import BALL_PICTURE, check_output
from tioc_ros.files.points import read_points
from tioc_ros.files.table import read_table
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.pace import Pace
from tioc_ros.video.picture import png_bytes
from tioc_ros.vision.ball.cutouts import RATE_HZ, Moment
from tioc_ros.vision.ball.flights import Places
from tioc_ros.vision.ball.learning import Lesson, learn
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.wide_camera import WideCamera

MAX_TAPS = 100
# Of a longer video, this much is used: stretches that are spread over it, and the time around each tap.
_MAX_S, _STRETCHES, _AROUND_TAPS_S = 60.0, 10, 20.0
_log = logging.getLogger(__name__)


def learn_from_file(video_path: Path, points_path: Path, taps_path: Path | None, seed: int, settings: Settings) -> str:
    """Save the ball beside the points, unless the one there is better. Return what happened, in words."""
    out = ball_path(points_path)
    picture_path, video, points = out.with_suffix(".png"), VideoFile(video_path), read_points(points_path)
    check_output(out, BALL)
    check_output(picture_path, BALL_PICTURE)
    settings, taps = points.resolve(settings), _read_taps(taps_path, video) if taps_path else np.empty((0, 3))
    wide = WideCamera(points, video.size, settings.court, settings.detector)
    lesson = lesson_from(video, wide, settings.court.sport, taps)
    outcome = learn(lesson, wide.finder.ball.learned, seed % 2**32)
    sure = f"is sure of the ball in {outcome.sure / max(len(lesson.moments), 1):.0%} of the pictures"
    if outcome.earlier_is_better:
        return f"{out}: kept as it was, since learning again did no better. It {sure}"
    if not outcome.ball:
        raise InputError(
            f"{video_path}: the ball was not learned, and nothing was saved. It was seen to fly or bounce in "
            f"{outcome.flown} of {len(lesson.moments)} pictures, and tapped in {len(lesson.taps)}. "
            "Give a video with more play, or about ten --taps"
        )
    write_ball_look(out, outcome.ball)
    with atomic_path(picture_path) as draft:
        draft.write_bytes(png_bytes(outcome.ball.gallery()))
    return f"{out}: learned. It {sure}\n{picture_path}: what it takes for the ball; if that is wrong, give --taps"


def with_ball_learned(video: VideoFile, points: CourtPoints, settings: Settings) -> CourtPoints:
    """Learn the ball before a long video is filmed. The film is made whatever comes of it."""
    if not settings.detector.learn_ball or video.duration_s <= _MAX_S + 1:
        return points
    wide, out = WideCamera(points, video.size, settings.court, settings.detector), ball_path(Path(points.name))
    outcome = learn(lesson_from(video, wide, settings.court.sport, np.empty((0, 3))), wide.finder.ball.learned)
    if not outcome.ball:
        if not wide.finder.ball.learned:
            _log.warning("The ball was not learned from this video. To show it, run tioc learn-ball with --taps")
        return points
    try:
        check_output(out, BALL)
        write_ball_look(out, outcome.ball)
    except InputError as error:
        _log.warning("The ball was learned for this film only: %s", error)
    return replace(points, ball=outcome.ball)


def lesson_from(video: VideoFile, wide: WideCamera, sport: str, taps: Floats) -> Lesson:
    """`taps` are (taps, 3) as time_s, u_px and v_px of the video."""
    moments, tapped, pace, cutter = list[Moment](), Places(), Pace(RATE_HZ), wide.finder.ball.cutter
    for capture in _stretches(video, taps[:, 0]):
        is_now = taps[:, 0] <= capture.time_s + 0.5 / video.rate_hz
        now, taps = taps[is_now], taps[~is_now]
        if not (pace.is_due(capture.time_s) or len(now)) or (frame := wide.locate(capture)).fault:
            continue
        moment = cutter.cut(frame.planes.picture(wide.home.size), frame.view, capture.time_s)
        if len(now):
            seen_px = (now[-1, 1:] + 0.5) * wide.home.size / video.size - 0.5
            tapped[len(moments)] = place_px = wide.home.pixels_along(frame.view.directions(seen_px))
            moment.cutouts.append(cutter.around(place_px))
        moments.append(moment)
    return Lesson(moments, tapped, wide.home, sport)


def _stretches(video: VideoFile, taps_s: Floats) -> Iterator[Capture]:
    spans_s = [(0.0, max(_MAX_S, taps_s.max(initial=0) + 1))]
    if video.duration_s > _MAX_S:
        middles_s, half_s = (np.arange(_STRETCHES) + 0.5) * video.duration_s / _STRETCHES, _MAX_S / _STRETCHES / 2
        around_s = min(1.0, _AROUND_TAPS_S / 2 / max(len(taps_s), 1))
        spans_s = [(at_s - half_s, at_s + half_s) for at_s in middles_s]
        spans_s = sorted(spans_s + [(at_s - around_s, at_s + around_s) for at_s in taps_s])
    last_s = -math.inf
    for number, (start_s, end_s) in enumerate(spans_s):
        with closing(video.captures(start_s=start_s)) as captures:
            for capture in captures:
                progress.report("Looking for the ball", number / len(spans_s) if len(spans_s) > 1 else None)
                if capture.time_s > end_s:
                    break
                if capture.time_s >= start_s and capture.time_s > last_s:
                    last_s = capture.time_s
                    yield capture


def _read_taps(path: Path, video: VideoFile) -> Floats:
    table = read_table(path, ("time_s", "u_px", "v_px"))
    taps = np.column_stack([table["time_s"], table["u_px"], table["v_px"]])
    if len(taps) > MAX_TAPS:
        raise InputError(f"{path}: it has {len(taps)} taps, and {MAX_TAPS} is the limit; about ten will do")
    is_outside = ((taps < 0) | (taps > (video.duration_s or math.inf, *video.size))).any(axis=1)
    if is_outside.any():
        time_s, u_px, v_px = taps[is_outside][0]
        raise InputError(
            f"{path}: the tap at {time_s:g} s on {u_px:g}, {v_px:g} is outside the video, "
            f"which is {video.size} and {video.duration_s:.1f} s long"
        )
    return taps[np.argsort(taps[:, 0])]
