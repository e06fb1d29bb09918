"""From a wide video to players and the ball on the court."""

import logging
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np

from tioc_ros import progress
from tioc_ros.arrays import Floats
from tioc_ros.camera.world.recording import BallCandidates, Detections
from tioc_ros.errors import InputError
from tioc_ros.faults import Fault
from tioc_ros.files.manifest import Manifest, read_manifest, unless_default, write_manifest
from tioc_ros.files.outputs import recording_table
from tioc_ros.files.points import read_points
from tioc_ros.files.recording import BALL_NAME, PLAYERS_NAME, write_ball, write_players
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.file import VideoFile
from tioc_ros.video.pace import Pace
from tioc_ros.vision.wide_camera import MAX_DETECT_HZ, WideCamera

NOBODY_SEEN = "nobody was seen on the court; check the points with tioc calibrate-court"
# A video's start is looked at twice, as the floor behind those in its first picture shows only once they have moved.
_PREVIEW_S, _PREVIEW_HZ = 5.0, 5.0

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Detected:
    """What was seen in every frame that could be believed, to the millimetre, at the video's own times."""

    players: Detections
    ball: BallCandidates


def detect_players(video: VideoFile, wide: WideCamera) -> Detected:
    """Search a whole video. Frames that cannot be believed are left out, and counted in a warning."""
    for _ in wide.watch(takewhile(lambda one: one.time_s < _PREVIEW_S, video.captures()), _PREVIEW_HZ):
        progress.report("Learning the empty court")
    times_s, people, ball = list[float](), list[Floats](), list[Floats]()
    faults, pace = Counter[Fault | None](), Pace(MAX_DETECT_HZ)
    for capture in (one for one in video.captures(stage="Detecting") if pace.is_due(one.time_s)):
        time_s, frame = capture.time_s, wide.detect(wide.locate(capture))
        if frame is not None and frame.people is not None and frame.ball is not None:
            times_s.append(time_s)
            people.append(frame.people.round(3))
            ball.append(frame.ball.round(3))
        else:
            kept = bisect_right(times_s, time_s - wide.frozen_for_s + 1e-6)
            faults[wide.fault] += 1 + len(times_s) - kept
            del times_s[kept:], people[kept:], ball[kept:]
    for fault, count in faults.items():
        _log.warning("%s: %d frames are left out. %s", video.path, count, fault)
    players = Detections.from_frames(np.round(times_s, 6), people)
    if not len(players.people):
        raise InputError(f"{video.path}: {NOBODY_SEEN}")
    return Detected(players, BallCandidates.from_frames(players.time_s, ball))


def detect_file(video_path: Path, points_path: Path, out: Path, replace: bool, settings: Settings) -> Detected:
    """Write players.csv and ball.csv into the folder `out`, and note the court there."""
    players_path, ball_path = (recording_table(out, name, replace) for name in (PLAYERS_NAME, BALL_NAME))
    manifest = read_manifest(out)
    video, points = VideoFile(video_path), read_points(points_path)
    court = points.resolve(settings).court
    detected = detect_players(video, WideCamera(points, video.size, court, settings.detector))
    write_players(players_path, detected.players)
    write_ball(ball_path, detected.ball)
    noted = court if points.court_m or "court.length_m" in settings.given else unless_default(court)
    write_manifest(out, Manifest(manifest.simulated, manifest.joint, noted or manifest.court))
    return detected
