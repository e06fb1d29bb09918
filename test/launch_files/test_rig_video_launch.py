"""rig.launch.py as on game night, from pixels to motor: a rig file, a model, a video and its points."""

import asyncio
import time
import unittest

import launch_testing
import pytest
from launch_support import PATIENCE_S, including, scratch
from model_support import small_model_file

from tioc_ros.files.config import write_config
from tioc_ros.files.recording import read_track
from tioc_ros.rigs.loop_thread import LoopThread
from tioc_ros.rigs.sim.head import SimulatedHead
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.server import free_port, serving
from tioc_ros.settings.head import HeadSimulation
from tioc_ros.workflows.simulate_video import simulate_video

FOLDER = scratch("rig-video")
HEAD = SimulatedHead(HeadSimulation("visca+tcp", free_port("tcp")))
SERVERS = []


async def serve():
    async with serving(HEAD):
        await asyncio.Event().wait()


@pytest.mark.launch_test
def generate_test_description():
    simulate_video(FOLDER / "game", seed=0, duration_s=16)
    write_config(FOLDER / "rig.yaml", matching_head(HEAD, f"visca+tcp://127.0.0.1:{HEAD.settings.port}").as_overrides())
    SERVERS.append(LoopThread(serve()))
    files = {"video": FOLDER / "game/wide.mp4", "points": FOLDER / "game/points.csv"}
    return including("rig.launch.py", rig=FOLDER / "rig.yaml", model=small_model_file(FOLDER, "live"), **files)


class TestPixelsToMotor(unittest.TestCase):
    def test_the_head_pans_to_where_the_operator_did(self):
        truth = read_track(FOLDER / "game/truth/pan.csv")
        later_deg = truth.pan_deg[truth.time_s > 6]
        operator_deg = later_deg[abs(later_deg).argmax()]
        assert abs(operator_deg) > 20
        deadline_s = time.monotonic() + PATIENCE_S
        while abs(HEAD.true_state(time.monotonic())[0] - operator_deg) > 10:
            assert time.monotonic() < deadline_s, "the head did not follow the video"
            time.sleep(0.05)


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_the_head_ends_stopped(self, proc_info):
        SERVERS.pop().close()
        for name in ("detector", "controller", "driver"):
            launch_testing.asserts.assertExitCodes(proc_info, process=name)
        assert HEAD.told[-1].speed_deg_s == 0
        assert not HEAD.slow_mode
