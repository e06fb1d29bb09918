"""Heads with ROS drivers: the messages that ros2_control's controllers and flir_ptu require."""

import math
import signal
import time

import numpy as np
import pytest
from node_stage import Commander, driver_statuses
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from tioc_ros.rigs.joints import JointFollower
from tioc_ros.rigs.watchdog import Aim
from tioc_ros.settings.camera import Limits

TILT_RAD, START_RAD = -0.2, 0.3
KINDS = {
    "position": Float64MultiArray,
    "velocity": Float64MultiArray,
    "trajectory": JointTrajectory,
    "flir_ptu": JointState,
}


class Joint:
    """An ideal joint behind each interface, which checks a message as its real driver does."""

    def __init__(self, ros, output):
        self.output, self.names = output, ["pan_joint", "tilt_joint"][:: 1 if output == "flir_ptu" else -1]
        self.pan_rad, self.speed_rad_s, self.moved_s = START_RAD, 0.0, 0.0
        self.link_is_broken = False
        self.problems = []
        self._states = ros.node.create_publisher(JointState, "joint_states", 10)
        self._ticked_s = time.monotonic()
        ros.node.create_subscription(KINDS[output], "head/commands", self._on_command, 10)
        ros.node.create_timer(0.02, self._tick)

    def _on_command(self, message):
        if self.output == "velocity":
            still, self.speed_rad_s = message.data
            fine = still == 0 and abs(self.speed_rad_s) <= math.radians(10) + 1e-9
        else:
            positions, fine = self._positions(message)
            goal = dict(zip(self.names, positions, strict=True))
            fine = fine and goal["tilt_joint"] == TILT_RAD and abs(goal["pan_joint"] - self.pan_rad) < 0.1
            self._move_to(goal["pan_joint"])
        if not fine:
            self.problems.append(message)

    def _positions(self, message):
        if self.output == "position":
            return message.data, True
        if self.output == "flir_ptu":
            return message.position, all(0 < speed <= math.radians(10) for speed in message.velocity)
        (point,) = message.points
        timed = point.time_from_start.nanosec > 0 and message.header.stamp.sec == 0
        return point.positions, message.joint_names == self.names and timed and not any(point.velocities)

    def _move_to(self, pan_rad):
        if pan_rad != self.pan_rad:
            self.pan_rad, self.moved_s = pan_rad, time.monotonic()

    def _tick(self):
        elapsed_s, self._ticked_s = time.monotonic() - self._ticked_s, time.monotonic()
        self._move_to(self.pan_rad + self.speed_rad_s * elapsed_s)
        position = [-1.0] * 3 if self.link_is_broken else [self.pan_rad, 9.0, TILT_RAD]
        self._states.publish(JointState(name=["pan_joint", "wheel", "tilt_joint"], position=position))


@pytest.mark.parametrize("output", KINDS)
def test_a_joint_follows_within_its_limits_and_stops(ros, output):
    joint, commander, statuses = Joint(ros, output), Commander(ros), driver_statuses(ros)
    pans = ros.collect(JointState, "pan/joint_states")
    settings = {"joints.output": output, "joints.command_topic": "head/commands", "limits.max_speed_deg_s": 10}
    driver = ros.start("driver", settings | {"joints.names": " ".join(joint.names), "joints.pan": "pan_joint"})
    assert ros.wait_for(lambda: pans, "a measured pan")[0].position[0] == pytest.approx(START_RAD)
    ros.wait_for(lambda: any(one.startswith("No commands") for one in statuses()), "the driver to find the joint")

    def assert_stops(cause):
        commander.speed_deg_s, before_rad = 5.0, joint.pan_rad
        ros.wait_for(lambda: joint.pan_rad < before_rad - 0.05, "the joint to turn clockwise")
        start_s = time.monotonic()
        cause()
        ros.wait_for(lambda: time.monotonic() > max(joint.moved_s, start_s) + 0.4, "the joint to rest")
        assert joint.moved_s - start_s < 0.5

    assert_stops(lambda: setattr(commander, "speed_deg_s", None))
    if output == "flir_ptu":
        joint.link_is_broken = True
        ros.wait_for(lambda: statuses()[-1].startswith("No state"), "a report of the broken link")
        assert min(message.position[0] for message in pans) > -0.9
        joint.link_is_broken = False
    assert_stops(lambda: driver.send_signal(signal.SIGTERM))
    assert (driver.exit_code(), joint.speed_rad_s, joint.problems) == (0, 0, [])


@pytest.mark.parametrize(("by_velocity", "delay_ticks"), [(False, 0), (True, 0), (True, 12)])
def test_the_follower_joins_the_commands_from_afar_without_overshoot(by_velocity, delay_ticks):
    tick_s = 1 / 60
    follower = JointFollower(Limits(), delay_ticks * tick_s, by_velocity)
    pans_deg, speeds_deg_s = [-30.0], [0.0] * delay_ticks
    for tick in range(1, 900):
        now_s = 100 + tick * tick_s
        if tick % 3 == 1:
            follower.measure(now_s - tick_s, pans_deg[-1])
        setpoint = follower.step(now_s, Aim(100.0, 0.0, 2.0))
        speeds_deg_s.append(setpoint.speed_deg_s)
        pans_deg.append(pans_deg[-1] + speeds_deg_s[tick - 1] * tick_s if by_velocity else setpoint.pan_deg)
    errors_deg = np.array(pans_deg) - 2.0 * tick_s * np.arange(900)
    assert errors_deg.max() < 0.05
    assert abs(errors_deg[-1]) < 0.05
    assert np.abs(speeds_deg_s).max() <= 20
    assert np.abs(np.diff(speeds_deg_s[delay_ticks:])).max() <= 30 * tick_s * 1.31
    assert follower.step(now_s + 0.5, Aim(100.0, 0.0, 2.0)) is None
