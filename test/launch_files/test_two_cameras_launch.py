"""Both launch files film from the head's picture, and make one whole film while each camera is unplugged in turn."""

import asyncio
import time
import unittest
from dataclasses import replace

import av
import launch_testing
import numpy as np
import pytest
from launch_support import PATIENCE_S, including, scratch

from tioc_ros.files.config import write_config
from tioc_ros.files.points import write_points
from tioc_ros.rigs.loop_thread import LoopThread
from tioc_ros.rigs.sim.head import SimFault, SimulatedHead
from tioc_ros.rigs.sim.picture import SimulatedPicture
from tioc_ros.rigs.sim.server import free_port, serving
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.picture import Size
from tioc_ros.vision.simulated_gym import Gym, LiveGame, wide_view
from tioc_ros.workflows.rig import with_simulated_head

GYM = Gym(wide_view(Court(), Size(960, 540)), Court())
# The head's picture is green, which nothing else in the gym is. Its colours are then too far off to be matched.
GREEN = np.full((90, 160, 3), (0, 200, 0), np.uint8)


def blinking(time_s, _):
    """A picture that never changed would count as frozen."""
    return GREEN // (1 + int(5 * time_s) % 2)


class Cameras:
    def __init__(self, folder):
        given = {"sim.protocol": "visca+tcp", "sim.picture_port": free_port("tcp"), "control.axes": "pan,tilt,zoom"}
        self.settings = with_simulated_head(Settings.of(given | {"film.height_px": 90, "film.rate_hz": 10.0}))
        self.head, self.wide = SimulatedHead(self.settings.sim), SimulatedHead(self.settings.sim)
        self.wide_port, self.film = free_port("tcp"), folder / "film.mp4"
        self.thread = LoopThread(self._serve())

    async def _serve(self):
        game = LiveGame(GYM, Court())
        await SimulatedPicture(self.wide, Court(), lambda time_s, _: game.picture(time_s)).serve(self.wide_port)
        await SimulatedPicture(self.head, Court(), blinking).serve(self.settings.sim.picture_port)
        async with serving(self.head):
            await asyncio.Event().wait()

    def pictures(self):
        """Return, for each picture so far, whether it is the head's, and its brightness."""
        try:
            with av.open(self.film) as film:
                pictures = [frame.to_ndarray(format="bgr24") for frame in film.decode(video=0)]
        except av.FFmpegError:
            return []
        return [(one.std(axis=(0, 1)).max() < 6, one.mean()) for one in pictures]

    def wait_until_on_air(self, is_head):
        deadline_s, before = time.monotonic() + PATIENCE_S, len(self.pictures())
        while [one for one, _ in self.pictures()[before:][-10:]] != [is_head] * 10:
            assert time.monotonic() < deadline_s
            time.sleep(0.5)


@pytest.mark.launch_test
@launch_testing.parametrize("name, settings_argument", [("rig", "rig"), ("film", "config")])
def generate_test_description(name, settings_argument):
    cameras = Cameras(folder := scratch(f"two-cameras-{name}"))
    write_points(folder / "points.csv", replace(GYM.points(), size=GYM.view.size))
    write_config(folder / "rig.yaml", cameras.settings.given | {"film.camera": "head"})
    arguments = {settings_argument: folder / "rig.yaml", "points": folder / "points.csv", "out": cameras.film}
    description = including(f"{name}.launch.py", video=f"http://127.0.0.1:{cameras.wide_port}/", **arguments)
    return description, {"cameras": cameras}


class TestTwoCameras(unittest.TestCase):
    def test_either_camera_can_be_unplugged(self, cameras):
        cameras.wait_until_on_air(is_head=True)
        cameras.head.faults.add(SimFault.NO_PICTURE)
        cameras.wait_until_on_air(is_head=False)
        cameras.head.faults.clear()
        cameras.wait_until_on_air(is_head=True)
        cameras.wide.faults.add(SimFault.NO_PICTURE)
        deadline_s = time.monotonic() + PATIENCE_S
        while not (
            abs(cameras.head.true_state(now_s := time.monotonic())[0]) < 3
            and cameras.head.zoom.true_state(now_s)[0] > 55
        ):
            assert now_s < deadline_s, "the head did not open to the court"
            time.sleep(0.1)
        cameras.wait_until_on_air(is_head=True)


@launch_testing.post_shutdown_test()
class TestTheFilm(unittest.TestCase):
    def test_it_is_one_film_with_sound_and_no_black(self, proc_info, cameras):
        cameras.thread.close()
        launch_testing.asserts.assertExitCodes(proc_info, process="film")
        assert [path.name for path in cameras.film.parent.glob("*.mp4")] == ["film.mp4"]
        assert min(brightness for _, brightness in cameras.pictures()) > 25
        with av.open(cameras.film) as film:
            video, audio = (float(stream.duration * stream.time_base) for stream in film.streams)
        assert audio == pytest.approx(video, abs=0.3)
