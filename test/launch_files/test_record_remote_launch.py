"""A lesson filmed with the camera's own remote, on all three axes."""

import asyncio
import os
import time
import unittest

import launch_testing
import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import PoseArray
from launch_support import PATIENCE_S, including, scratch

from tioc_ros.files.config import write_config
from tioc_ros.files.recording import read_recording
from tioc_ros.nodes.messages import players_message
from tioc_ros.rigs.loop_thread import LoopThread
from tioc_ros.rigs.sim.head import SimulatedHead
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.server import free_port, serving
from tioc_ros.settings.head import HeadSimulation

FOLDER = scratch("record-remote")
HEAD = SimulatedHead(HeadSimulation("visca+tcp", free_port("tcp")))
SERVERS = []


async def serve():
    async with serving(HEAD):
        await asyncio.Event().wait()


@pytest.mark.launch_test
def generate_test_description():
    rig = matching_head(HEAD, f"visca+tcp://127.0.0.1:{HEAD.settings.port}").as_overrides()
    write_config(FOLDER / "rig.yaml", rig | {"control.axes": "pan,tilt,zoom", "head.reply_timeout_s": 2.0})
    SERVERS.append(LoopThread(serve()))
    return including("record.launch.py", rig=FOLDER / "rig.yaml", out=FOLDER / "lesson")


class TestTeaching(unittest.TestCase):
    def test_the_remote_moves_each_axis_and_the_rig_leaves_it_there(self, proc_output):
        context = rclpy.Context()
        context.init([], domain_id=int(os.environ["ROS_DOMAIN_ID"]))
        self.addCleanup(context.shutdown)
        node = rclpy.create_node("detector", context=context)
        self.addCleanup(node.destroy_node)
        players, people = (
            node.create_publisher(PoseArray, "players", 10),
            np.random.default_rng(0).uniform(3, 9, (10, 3)),
        )

        def play(duration_s):
            for _ in range(round(duration_s * 10)):
                players.publish(players_message(time.time(), people))
                time.sleep(0.1)

        proc_output.assertWaitFor("Holding until", timeout=PATIENCE_S, stream="stderr")
        play(2)
        # The zoom ends wider than zoom.max_deg.
        for axis, speed in ((HEAD, 12.0), (HEAD.tilt, -3.0), (HEAD.zoom, 9.0)):
            axis.turn_by_hand(time.monotonic(), speed)
            play(1.5)
            axis.turn_by_hand(time.monotonic(), 0.0)
        play(5)
        assert not any(one.speed_deg_s for axis in HEAD.axes.values() for one in axis.told)


@launch_testing.post_shutdown_test()
class TestBag(unittest.TestCase):
    def test_the_bag_has_all_three_angles(self, proc_info):
        SERVERS.pop().close()
        launch_testing.asserts.assertExitCodes(proc_info, process="recorder")
        track = read_recording(FOLDER / "lesson", need_pan=True).pan
        angles_deg = np.array([track.pan_deg, track.tilt_deg, track.fov_deg])
        assert angles_deg[:, 0] == pytest.approx([0, -10, 51], abs=0.1)
        assert angles_deg[:, -1] == pytest.approx(
            [one.true_state(time.monotonic())[0] for one in HEAD.axes.values()], abs=0.1
        )
