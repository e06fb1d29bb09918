import os
import unittest
from contextlib import closing

import launch_testing
import pytest
from launch_support import including, scratch
from model_support import small_model_file
from ros_support import Ros
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray

FOLDER = scratch("controller")


@pytest.mark.launch_test
def generate_test_description():
    return including("controller.launch.py", model=small_model_file(FOLDER, "live"), namespace="gym")


class TestCommands(unittest.TestCase):
    def test_players_on_the_left_give_a_counter_clockwise_pan(self):
        on_the_left = Float32MultiArray(data=[float(count) for count in [10, 0, 8, 2, 0, 0, 2, 6, 2, 0, 0, 0, 0, 0]])
        with closing(Ros(dict(os.environ), FOLDER)) as ros:
            commands = ros.collect(JointState, "gym/pan/command")
            presence = ros.publisher(Float32MultiArray, "gym/presence")
            ros.node.create_timer(0.05, lambda: presence.publish(on_the_left))
            ros.wait_for(lambda: len(commands) > 30 and commands[-1].position[0] > 0.1, "a pan to the left")


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_the_controller_ends_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info, process="controller")
