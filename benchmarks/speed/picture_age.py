"""How old the newest picture is when a command goes out: under `ros2 launch`, and under the console as it records.

A simulated 1080p30 video plays at its own pace, and steers the simulated head.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import JointState

from benchmarks.speed.film import PLAY_S, looped
from benchmarks.speed.row import Row
from benchmarks.speed.video import FULL_HD, RATE_HZ
from benchmarks.stage import QUIET, Stage, stage
from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.console.venue import Venue
from tioc_ros.files.points import write_points
from tioc_ros.node_processes import running_nodes
from tioc_ros.nodes.messages import any_publisher, stamp_s
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.writing import write_film
from tioc_ros.vision.simulated_gym import Gym, wide_view
from tioc_ros.workflows.rig import with_simulated_head

SETTLE_S, WATCH_S = 4.0, 20.0


def measure() -> Iterator[Row]:
    if not shutil.which("ros2"):
        print("picture_age is skipped: it needs ros2 launch.", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as scratch, stage() as here:
        venue, settings = _venue(Path(scratch))
        launch = ["ros2", "launch", "tioc_ros", "rig.launch.py", f"rig:={venue.path('rig.yaml')}"]
        console = [sys.executable, "-m", "tioc_ros", "console", scratch, "--port", "0"]
        with running_nodes({"sim_head": settings.sim.as_overrides()}, here.domain, **QUIET):
            launched, idle = _ages_ms(here, launch), _ages_ms(here, console)
            venue.choose(filming="file")
            recording = _ages_ms(here, console)
        if not any(film.stat().st_size for film in (venue.folder / "films").glob("*.mp4")):
            raise RuntimeError("the console recorded nothing")
    work, (early, late) = "A picture's age at the command, mean", np.array_split(recording, 2)
    yield Row(f"{work}: the console", "`ros2 launch`", idle.mean(), launched.mean(), "ms", at_most=1.1)
    yield Row("The same while it records", "`ros2 launch`", recording.mean(), launched.mean(), "ms", at_most=1.1)
    yield Row("The recording's second half", "Its first", late.mean(), early.mean(), "ms", at_most=1.1)


def _venue(folder: Path) -> tuple[Venue, Settings]:
    venue, gym = Venue(folder), Gym(wide_view(Court(), FULL_HD), Court(), seed=103)
    venue.choose(sport="basketball")
    write_film(
        folder / "once.mp4", (frame.picture for frame in gym.frames(simulate_play(103, PLAY_S, RATE_HZ))), RATE_HZ
    )
    write_points(venue.path("points.csv"), replace(gym.points(), size=FULL_HD))
    video = {
        "video.source": looped(folder / "once.mp4", folder / "wide.mp4", 90),
        "video.points": venue.path("points.csv"),
    }
    settings = with_simulated_head(Settings.of({name: str(path) for name, path in video.items()}))
    venue.write_settings(settings.given)
    return venue, settings


def _ages_ms(here: Stage, command: list[str]) -> np.ndarray:
    captured_s, ages_ms = [], []

    def on_command(_: bytes) -> None:
        if captured_s and time.time() > captured_s[0] + SETTLE_S:
            ages_ms.append(1e3 * (time.time() - captured_s[-1]))

    def on_players(players: PoseArray) -> None:
        captured_s.append(stamp_s(players.header.stamp))

    listening = [
        here.probe.create_subscription(PoseArray, "/players", on_players, any_publisher(1)),
        here.probe.create_subscription(JointState, "/pan/command", on_command, any_publisher(1), raw=True),
    ]
    with subprocess.Popen(command, env=os.environ, **QUIET) as rig:
        try:
            here.spin_until(lambda: captured_s and captured_s[-1] > captured_s[0] + SETTLE_S + WATCH_S)
        finally:
            rig.send_signal(signal.SIGINT)
    for subscription in listening:
        here.probe.destroy_subscription(subscription)
    return np.array(ages_ms)
