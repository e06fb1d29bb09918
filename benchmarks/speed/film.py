"""`tioc render` beside its codecs alone and FFmpeg's still `v360`, as whole processes, and a live film on one core."""

import os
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

from benchmarks.speed.row import SHARED, Row, tioc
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
# On the very libraries that we use. With a filter: `ffmpeg -i WIDE -vf FILTER ... OUT`. Without: decode the wide video,
# and encode the pictures of our film.
PEER = f"""
import sys, av
wide_path, film_path, out_path, *filters = sys.argv[1:]
def pictures(path):
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        yield from container.decode(video=0)
with av.open(wide_path) as wide, av.open(out_path, "w") as out:
    stream = out.add_stream("libx264", wide.streams.video[0].average_rate, {QUALITY})
    encoder, graph = stream.codec_context, av.filter.Graph()
    encoder.thread_type, encoder.width, encoder.height = "FRAME", 1920, 1080
    if filters:
        graph.link_nodes(graph.add_buffer(wide.streams.video[0]), graph.add(*filters), graph.add("buffersink"))
        graph.configure()
    ours = pictures(film_path)
    for frame in pictures(wide_path):
        if frame := graph.vpush(frame) or graph.vpull() if filters else next(ours, None):
            frame.pict_type = 0
            out.mux(stream.encode(frame))
    out.mux(stream.encode())
"""
DECODE = """
import sys, av
with av.open(sys.argv[1]) as film:
    film.streams.video[0].codec_context.thread_type = "AUTO"
    sum(1 for _ in film.decode(video=0))
"""
STILL_VIEW = "v360", "flat:flat:ih_fov=100:iv_fov=68:h_fov=45:v_fov=26:yaw=15:w=1920:h=1080"
FLAGS = "--height", "1080", "--scoreboard", "900", "100", "120", "70", "--teams", "Home", "Away"


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, gym = Path(scratch), Gym(wide_view(Court(), FULL_HD), Court(), seed=103)
        write_points(folder / "points.csv", replace(gym.points(), size=FULL_HD))
        pictures = [picture for _, picture in gym.frames(simulate_play(103, PLAY_S, RATE_HZ))]
        write_film(folder / "1080p.mp4", pictures, RATE_HZ)
        write_film(folder / "4K.mp4", (cv2.resize(picture, (3840, 2160)) for picture in pictures), RATE_HZ)
        del pictures
        _render(folder / "1080p.mp4", folder / "points.csv", folder)  # A first run may compile.
        for name in ("1080p", "4K"):
            yield from _beside_peers(f"simulated {name}30", folder / f"{name}.mp4", folder)
        if SHARED.is_dir():
            clip = SHARED / "data/clips/basketball/wide.mp4"
            yield from _beside_peers("the basketball clip", clip, folder, "--court", "28", "15")
        yield _memory(folder / "1080p.mp4", folder)
        yield _live(folder)


def _cost(*arguments: object) -> np.ndarray:
    """Return a Python process's CPU time and wall time in s."""
    start_s, process = (
        time.perf_counter(),
        subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL),
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert not process.returncode
    return np.array([usage.ru_utime + usage.ru_stime, time.perf_counter() - start_s])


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


def _render(video: Path, points: Path, folder: Path, *flags: str) -> np.ndarray:
    out = folder / "film.mp4"
    return _cost("-m", "tioc_ros", "render", "builtin", video, "--points", points, "--out", out, *FLAGS, *flags)


def _beside_peers(name: str, video: Path, folder: Path, *flags: str) -> Iterator[Row]:
    """The rows are for each second beyond the short run's, as a game is long and start-up is not."""
    costs, film, out = [], folder / "film.mp4", folder / "peer.mp4"
    for duration_s in (SHORT_S, LONG_S):
        wide = looped(video, folder / "wide.mp4", duration_s)
        ours = _render(wide, video.with_name("points.csv"), folder, *flags)
        codecs = _cost("-c", PEER, wide, film, out) - _cost("-c", DECODE, film)
        costs.append((ours, codecs, _cost("-c", PEER, wide, film, out, *STILL_VIEW)))
    ours, codecs, still = np.subtract(costs[1], costs[0]) / (LONG_S - SHORT_S)
    yield Row(
        f"`tioc render`, a second of {name} to 1080p", "Its codecs alone", ours[0], codecs[0], "CPU s", at_most=1.2
    )
    yield Row(f"The same, on {ours[0] / ours[1]:.1f} cores", "FFmpeg's still `v360`", ours[1], still[1])


def _memory(video: Path, folder: Path) -> Row:
    """Only the longer video would have its ball learned first, from a minute of it, so that is left out."""
    (folder / "no_ball.yaml").write_text("detector:\n  learn_ball: false\n")
    flags = "--points", folder / "points.csv", "--config", folder / "no_ball.yaml", "--out", folder / "film.mp4", *FLAGS
    long_gb, short_gb = (
        tioc("render", "builtin", looped(video, folder / "wide.mp4", duration_s), *flags)[1]
        for duration_s in (10 * SHORT_S, SHORT_S)
    )
    return Row(
        f"`tioc render`, {10 * SHORT_S} s of 1080p30", f"Itself on {SHORT_S} s", long_gb, short_gb, "GB", at_most=1.05
    )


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
