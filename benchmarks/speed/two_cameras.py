"""A live 1080p30 film from a wide camera and a head's picture, both 1080p30, in one process on all cores.

Two simulated videos play at their own pace. The head stands still, so the director cuts as the play comes and goes.
"""

import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks.speed.film import looped
from benchmarks.speed.row import Row
from benchmarks.speed.video import FULL_HD, RATE_HZ
from tioc_ros.camera.director import Source
from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.film.camera import VirtualCamera
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.film.head_feed import HeadFeed
from tioc_ros.film.mounting import Commands
from tioc_ros.film.switcher import Switcher
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.file import VideoFile
from tioc_ros.video.writing import write_film
from tioc_ros.vision.feed import Feed
from tioc_ros.vision.simulated_gym import Gym, wide_view
from tioc_ros.workflows.film import LiveFilm
from tioc_ros.workflows.pilots import SecondCameraPilot

PLAY_S, FILM_S = 10, 30
PAN_DEG = 18.0


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, gym, model = Path(scratch), Gym(wide_view(Court(), FULL_HD), Court(), seed=103), read_model(BUILTIN)
        settings = Settings.of({"film.height_px": 1080, "head.picture_delay_s": 0.0})
        stand = VirtualHead.beside(gym.view, Court(), settings.film)
        write_film(folder / "w.mp4", (one for _, one in gym.frames(simulate_play(103, PLAY_S, RATE_HZ))), RATE_HZ)
        write_film(
            folder / "h.mp4", (stand.film(one, PAN_DEG) for _, one in VideoFile(folder / "w.mp4").frames()), RATE_HZ
        )
        wide, own = (str(looped(folder / f"{name}.mp4", folder / f"{name}-long.mp4", FILM_S)) for name in "wh")
        feed = Feed(wide, replace(gym.points(), size=FULL_HD), settings)
        head, detections = HeadFeed(stand.viewpoint, settings.changed({"head.picture": own})), deque()
        head.add_angles(0.0, PAN_DEG, stand.tilt_deg, stand.fov_deg)
        feed.on_detection.append(lambda found, _: detections.append(found))
        switcher, on_head = Switcher(head), []

        def pilot(camera: VirtualCamera) -> SecondCameraPilot:
            return SecondCameraPilot(model, detections, camera, switcher, Commands(camera.head, settings))

        with closing(LiveFilm(feed, settings, pilot, head=head)) as film:
            start_s = time.process_time()
            film.start(folder / "film.mp4", "")
            film.open()
            while not film.has_ended:
                film.step()
                on_head.append(switcher.director.source is Source.HEAD)
    work = f"Live from two cameras, 1080p30, {sum(on_head) / len(on_head):.0%} on the head; "
    work += f"{film.backlog.skipped} pictures not filmed, and {feed.skipped} not searched"
    yield Row(work, "Two cores, in real time", time.process_time() - start_s, 2 * FILM_S, "CPU s", at_most=1)
