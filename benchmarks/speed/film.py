"""`tioc render` beside FFmpeg's plain crop, as whole processes, and a live film on one core."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.speed.row import SHARED, Row
from benchmarks.speed.video import FULL_HD, RATE_HZ
from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.files.points import read_points, write_points
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.writing import QUALITY, write_film
from tioc_ros.vision.feed import Feed
from tioc_ros.vision.simulated_gym import Gym, wide_view
from tioc_ros.workflows.render import live_film

SHORT_S, LONG_S = 10, 20
PLAY_S = 5
# As `ffmpeg -i IN -vf crop=1280:720 -pix_fmt yuv420p -c:v libx264 ... OUT`, on the very libraries that we use.
CROP = f"""
import sys, av
with av.open(sys.argv[1]) as wide, av.open(sys.argv[2], "w") as film:
    source = wide.streams.video[0]
    stream = film.add_stream("libx264", source.average_rate, {QUALITY})
    encoder, graph = stream.codec_context, av.filter.Graph()
    source.codec_context.thread_type, encoder.thread_type, encoder.width, encoder.height = "AUTO", "FRAME", 1280, 720
    steps = graph.add("crop", "1280:720"), graph.add("format", "yuv420p"), graph.add("buffersink")
    graph.link_nodes(graph.add_buffer(source), *steps).configure()
    for frame in wide.decode(source):
        graph.vpush(frame)
        cropped = graph.vpull()
        cropped.pict_type = 0
        film.mux(stream.encode(cropped))
    film.mux(stream.encode())
"""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, gym = Path(scratch), Gym(wide_view(Court(), FULL_HD), Court(), seed=103)
        write_points(folder / "points.csv", replace(gym.points(), size=FULL_HD))
        pictures = [picture for _, picture in gym.frames(simulate_play(103, PLAY_S, RATE_HZ))]
        write_film(folder / "1080p.mp4", pictures, RATE_HZ)
        write_film(folder / "4K.mp4", (cv2.resize(picture, (3840, 2160)) for picture in pictures), RATE_HZ)
        del pictures
        _render_s(folder / "1080p.mp4", folder / "points.csv", folder)  # A first run may compile.
        for name in ("1080p", "4K"):
            yield from _beside_crop(f"simulated {name}30", folder / f"{name}.mp4", folder)
        if SHARED.is_dir():
            clip = SHARED / "data/clips/basketball/wide.mp4"
            yield from _beside_crop("the basketball clip", clip, folder, "--court", "28", "15")
        yield _live(folder)


def _cpu_s(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def looped(video: Path, out: Path, duration_s: float) -> Path:
    with av.open(out, "w") as longer:
        start = 0
        while not longer.streams or start * longer.streams[0].time_base < duration_s - 0.1:
            with av.open(video) as once:
                source = once.streams.video[0]
                stream = longer.streams[0] if longer.streams else longer.add_stream_from_template(source)
                for packet in filter(lambda packet: packet.size, once.demux(source)):
                    packet.pts, packet.dts, packet.stream = packet.pts + start, packet.dts + start, stream
                    longer.mux(packet)
                start += source.duration
    return out


def _render_s(video: Path, points: Path, folder: Path, *flags: str) -> float:
    return _cpu_s(
        "-m", "tioc_ros", "render", "builtin", video, "--points", points, "--out", folder / "film.mp4", *flags
    )


def _beside_crop(name: str, video: Path, folder: Path, *flags: str) -> Iterator[Row]:
    costs_s = []
    for duration_s in (SHORT_S, LONG_S):
        wide = looped(video, folder / "wide.mp4", duration_s)
        ours_s = _render_s(wide, video.with_name("points.csv"), folder, *flags)
        costs_s.append((ours_s, _cpu_s("-c", CROP, wide, folder / "crop.mp4")))
    peer = "FFmpeg's plain crop"
    yield Row(f"`tioc render`, {SHORT_S} s of {name}, with start-up", peer, *costs_s[0], "CPU s", at_most=1.3)
    further_s = np.subtract(costs_s[1], costs_s[0]) / (LONG_S - SHORT_S)
    yield Row("Each further second of it", peer, *further_s, "CPU s", at_most=1.3)


def _live(folder: Path) -> Row:
    """The video plays at its own pace, as a camera would. The row names what was skipped, as that is cheaper."""
    wide, points = looped(folder / "1080p.mp4", folder / "wide.mp4", LONG_S), read_points(folder / "points.csv")
    cores, threads = os.sched_getaffinity(0), cv2.getNumThreads()
    os.sched_setaffinity(0, {min(cores)})
    cv2.setNumThreads(1)  # Its threads were started earlier, and may use any core.
    feed = Feed(str(wide), points, Settings.of())
    with closing(live_film(read_model(BUILTIN), feed, Settings.of())) as film:
        start_s = time.process_time()
        film.start(folder / "live.mp4", "")
        file = film.file
        film.open()
        while not film.has_ended:
            film.step()
    os.sched_setaffinity(0, cores)
    cv2.setNumThreads(threads)
    work = f"Live, {file.saved_s:.0f} s of 1080p30 in and 720p30 out, on one core; "
    work += f"{film.backlog.skipped} pictures not filmed, and {feed.skipped} not searched"
    return Row(work, "Real time", time.process_time() - start_s, file.saved_s, "CPU s", at_most=1)
