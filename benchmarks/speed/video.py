"""The detector at 1080p beside full-frame MOG2, its memory, and pan extraction beside chained ORB. One core each."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.detection import PETS_COURT, Mog2Blobs
from benchmarks.speed.row import SHARED, Row
from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.files.points import read_points, write_points
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.settings.camera import Court
from tioc_ros.settings.film import Film
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import Detector
from tioc_ros.video.decoding import Capture, TimedPicture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size
from tioc_ros.video.writing import write_film
from tioc_ros.vision.ball.network import LearnedBall, new_network
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.footage.reading import read_footage
from tioc_ros.vision.simulated_gym import Gym, wide_view
from tioc_ros.vision.wide_camera import WideCamera
from tioc_ros.workflows.detect import detect_file

FULL_HD = Size(1920, 1080)
RATE_HZ = 30
FRAMES = 150


def measure() -> Iterator[Row]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    gym = Gym(wide_view(Court(), FULL_HD), Court(), seed=103)
    play = simulate_play(103, 10 * FRAMES / RATE_HZ, RATE_HZ)
    # A ball's network takes as long whatever it has learned.
    ball = LearnedBall("basketball", new_network(np.random.default_rng(0)), np.zeros((1, 1, 1, 3), np.uint8))
    wide = WideCamera(replace(gym.points(), ball=ball), FULL_HD, Court(), Detector())
    yield from _detection("simulated", gym.frames(play), wide)
    if SHARED.is_dir():
        yield next(_detection("PETS enlarged", *_enlarged_pets()))
    frames = list(gym.frames(simulate_play(104, FRAMES / RATE_HZ, RATE_HZ)))
    yield _through_files(gym, frames)
    yield _pan_extraction(gym, frames)
    cv2.setNumThreads(threads)


def _cpu_s(work: Callable[..., object], *arguments: object) -> float:
    start_s = time.process_time()
    work(*arguments)
    return time.process_time() - start_s


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _detection(name: str, frames: Iterator[TimedPicture], wide: WideCamera) -> Iterator[Row]:
    """The peer only subtracts the background here; it finds no blobs."""
    mog2 = cv2.createBackgroundSubtractorMOG2()
    times_s, memory_mb = [], []

    def detect(picture: np.ndarray, time_s: float) -> None:
        wide.detect(wide.locate(Capture.of(time_s, picture)))

    for time_s, picture in frames:
        times_s.append((_cpu_s(detect, picture, time_s), _cpu_s(mog2.apply, picture)))
        memory_mb.append(resident_mb())
    for count in (FRAMES, len(times_s)):
        ours_ms, theirs_ms = 1000 * np.mean(times_s[1:count], axis=0)
        yield Row(
            f"Detect one 1080p frame, {name}, of {count}", "MOG2's mask alone", ours_ms, theirs_ms, "ms", faster=2
        )
    work = f"Memory after {len(times_s)} frames"
    yield Row(work, f"Itself after {FRAMES}", memory_mb[-1], memory_mb[FRAMES - 1], "MB", at_most=1.05)


def _enlarged_pets() -> tuple[Iterator[TimedPicture], WideCamera]:
    """The hard case: the ground fills the whole picture, so nothing can be cropped."""
    video, points = VideoFile(SHARED / "data/pets/walkers.avi"), read_points(SHARED / "data/pets/points.csv")
    frames = (TimedPicture(time_s, cv2.resize(picture[72:504], FULL_HD)) for time_s, picture in video.frames())
    enlarged = CourtPoints("PETS", (points.pixels - (0, 72) + 0.5) * 2.5 - 0.5, points.ground_m)
    return frames, WideCamera(enlarged, FULL_HD, PETS_COURT, Detector())


def _through_files(gym: Gym, frames: list[TimedPicture]) -> Row:
    def peer(path: Path) -> None:
        capture, blobs = cv2.VideoCapture(str(path)), Mog2Blobs(gym.view)
        while (picture := capture.read()[1]) is not None:
            blobs.find(picture)

    with tempfile.TemporaryDirectory() as scratch:
        video, points = Path(scratch, "wide.mp4"), Path(scratch, "points.csv")
        write_film(video, (frame.picture for frame in frames), RATE_HZ)
        write_points(points, gym.points())
        ours_s, theirs_s = (
            _cpu_s(detect_file, video, points, Path(scratch, "out"), False, Settings.of()),
            _cpu_s(peer, video),
        )
    return Row("`tioc detect` on 5 s of 1080p, with decoding", "MOG2 with blobs", ours_s, theirs_s, faster=2)


def _pan_extraction(gym: Gym, frames: list[TimedPicture]) -> Row:
    def peer() -> None:
        orb, matcher, last = cv2.ORB.create(), cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True), None
        for _, picture in filmed:
            grey = cv2.cvtColor(cv2.resize(picture, None, fx=0.5, fy=0.5), cv2.COLOR_BGR2GRAY)
            points, descriptors = orb.detectAndCompute(grey, None)
            if last is not None:
                pairs = np.float32(
                    [(last[0][m.queryIdx].pt, points[m.trainIdx].pt) for m in matcher.match(last[1], descriptors)]
                )
                cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC)
            last = points, descriptors

    head = VirtualHead.beside(gym.view, Court(), Film(height_px=720))
    filmed = [TimedPicture(time_s, head.film(picture, 20 * np.sin(0.7 * time_s))) for time_s, picture in frames]
    ours_s, theirs_s = _cpu_s(read_footage, filmed, head.lens.size, head.fov_deg), _cpu_s(peer)
    return Row("Pan from 5 s of 720p footage", "ORB from frame to frame, at half size", ours_s, theirs_s, faster=2)
