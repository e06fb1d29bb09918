import os
import time
import unittest

import launch_testing
import numpy as np
import pytest
import rclpy
from launch_support import PATIENCE_S, including, scratch
from sensor_msgs.msg import JointState, Joy

from tioc_ros.files.recording import read_recording
from tioc_ros.nodes.messages import any_publisher, joint_from

BAG = scratch("record") / "lesson"


@pytest.mark.launch_test
def generate_test_description():
    return including("record.launch.py", sim=True, out=BAG)


class TestTeaching(unittest.TestCase):
    def test_the_joystick_drives_the_head_while_the_recorder_hears_both(self, proc_output):
        proc_output.assertWaitFor("recording the players and the operator", timeout=PATIENCE_S, stream="stderr")
        context = rclpy.Context()
        context.init([], domain_id=int(os.environ["ROS_DOMAIN_ID"]))
        self.addCleanup(context.shutdown)
        node = rclpy.create_node("operator", context=context)
        self.addCleanup(node.destroy_node)
        executor = rclpy.executors.SingleThreadedExecutor(context=context)
        executor.add_node(node)
        pans_deg = [0.0]
        node.create_subscription(
            JointState,
            "pan/joint_states",
            lambda state: pans_deg.append(joint_from(state, "pan")[0]),
            any_publisher(10),
        )
        joystick = node.create_publisher(Joy, "joy", 10)
        node.create_timer(0.05, lambda: joystick.publish(Joy(axes=[-0.7])))
        deadline_s = time.monotonic() + PATIENCE_S
        while pans_deg[-1] < 20:
            assert time.monotonic() < deadline_s, "the head did not follow the joystick"
            executor.spin_once(0.1)


@launch_testing.post_shutdown_test()
class TestBag(unittest.TestCase):
    def test_the_bag_has_the_heads_pan_beside_the_players(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info, process="recorder")
        recording = read_recording(BAG, need_pan=True)
        assert recording.simulated
        assert np.ptp(recording.pan.pan_deg) > 10 and recording.pan.pan_deg[-1] > recording.pan.pan_deg[0]
        assert len(recording.players.people) > 5 * len(recording.players.time_s)
        assert abs(recording.players.time_s[-1] - recording.pan.time_s[-1]) < 2
