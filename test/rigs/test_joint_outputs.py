"""Heads with ROS drivers: the messages that ros2_control's controllers and flir_ptu require."""

import math
import signal
import time

import numpy as np
import pytest
from node_stage import Commander, driver_statuses
from scipy.interpolate import CubicHermiteSpline
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header
from trajectory_msgs.msg import JointTrajectory

from tioc_ros.nodes.messages import joints_message, stamp_s, to_stamp
from tioc_ros.rigs.axis_settings import read_axis
from tioc_ros.rigs.joints import JointFollower, RollingTrajectory
from tioc_ros.rigs.watchdog import Target
from tioc_ros.settings.resolved import Settings

TILT_RAD, START_RAD = -0.2, 0.3
CLOCK_AHEAD_S = 5000.0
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
        times_s = [stamp_s(message.header.stamp) + stamp_s(point.time_from_start) for point in message.points]
        is_timely = times_s == sorted(set(times_s)) and abs(times_s[-1] - time.monotonic() - CLOCK_AHEAD_S) < 5
        last = message.points[-1]
        return last.positions, message.joint_names == self.names and is_timely and not any(last.velocities)

    def _move_to(self, pan_rad):
        if pan_rad != self.pan_rad:
            self.pan_rad, self.moved_s = pan_rad, time.monotonic()

    def _tick(self):
        elapsed_s, self._ticked_s = time.monotonic() - self._ticked_s, time.monotonic()
        self._move_to(self.pan_rad + self.speed_rad_s * elapsed_s)
        position = [-1.0] * 3 if self.link_is_broken else [self.pan_rad, 9.0, TILT_RAD]
        header = Header(stamp=to_stamp(time.monotonic() + CLOCK_AHEAD_S))
        self._states.publish(JointState(header=header, name=["pan_joint", "wheel", "tilt_joint"], position=position))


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


@pytest.mark.parametrize("output", KINDS)
def test_a_tilt_joint_follows_within_its_own_limits_and_stops(ros, output):
    names, told = ["pan_joint", "tilt_joint"], ros.collect(KINDS[output], "head/commands")
    settings = {"joints.output": output, "joints.command_topic": "head/commands", "joints.names": " ".join(names)}
    states, commands = (ros.node.create_publisher(JointState, topic, 1) for topic in ("joint_states", "pan/command"))
    readings, joint = (
        ros.collect(JointState, "pan/joint_states"),
        {"rad": 0.0, "at_s": time.monotonic(), "is_led": True},
    )
    # flir_ptu counts its tilt upwards, and REP 103 downwards.
    up = 1 if output == "flir_ptu" else -1

    def tick():
        elapsed_s, joint["at_s"] = time.monotonic() - joint["at_s"], time.monotonic()
        if told and output == "velocity":
            joint["rad"] += told[-1].data[1] * elapsed_s
        elif told:
            last = told[-1]
            joint["rad"] = (
                last.data if output == "position" else last.position if up > 0 else last.points[-1].positions
            )[1]
        states.publish(JointState(name=names, position=[0.0, joint["rad"]]))
        if joint["is_led"]:
            commands.publish(joints_message(time.time(), "pan", {"pan": (0, 0), "tilt": (50, 0), "zoom": (30, 0)}))

    ros.node.create_timer(0.02, tick)
    ros.start("driver", settings | {"control.axes": "pan,tilt,zoom", "tilt.max_deg": 9, "tilt.max_speed_deg_s": 4})
    ros.wait_for(lambda: up * joint["rad"] > math.radians(2), "the joint to tilt up")
    joint["is_led"] = False
    time.sleep(0.7)
    rest_rad = joint["rad"]
    time.sleep(0.2)
    assert joint["rad"] == rest_rad and up * rest_rad < math.radians(8)
    assert (readings[-1].name, readings[-1].position[1]) == (["pan", "tilt"], pytest.approx(-up * rest_rad))


def test_a_joint_told_a_velocity_stops_when_its_driver_hangs_or_is_killed(ros):
    joint, commander = Joint(ros, "velocity"), Commander(ros)
    settings = {"joints.output": "velocity", "joints.command_topic": "head/commands", "joints.pan": "pan_joint"}
    settings |= {"joints.names": " ".join(joint.names)}
    driver = ros.start("driver", settings)
    commander.speed_deg_s = 1.0
    ros.wait_for(lambda: joint.speed_rad_s, "the joint to turn")
    second = ros.start("driver", settings, "-r", "__node:=second")
    assert second.exit_code() == 1
    assert f"/head/commands is in use by /driver (process {driver.pid})" in second.output
    for number in (signal.SIGSTOP, signal.SIGKILL):
        driver.send_signal(signal.SIGCONT)
        ros.wait_for(lambda: joint.speed_rad_s, "the joint to turn")
        driver.send_signal(number)
        ros.wait_for(lambda: time.monotonic() > joint.moved_s + 0.4, "the joint to rest", 10)
    assert driver.exit_code() == -signal.SIGKILL


@pytest.mark.parametrize("speed_deg_s", [0.5, 15.0])
def test_a_joint_whose_reading_sticks_is_not_turned_on(speed_deg_s):
    follower, pans_deg = JointFollower(read_axis(Settings.of(), "pan"), 0.0, True), [0.0]
    for tick in range(120 * 60):
        follower.measure(tick / 60, pans_deg[min(tick, 120)])
        setpoint = follower.step(tick / 60, Target(0.0, 0.0, speed_deg_s))
        pans_deg.append(pans_deg[-1] + (setpoint.speed_deg_s / 60 if setpoint else 0))
    assert follower.is_stuck
    assert np.ptp(pans_deg[120:]) < 3 + 0.7 * speed_deg_s


def velocity_joint(path, sign=1, lag_ticks=1, pushed_deg_s=lambda time_s: 0.0):
    """Return the follower and the joint's angles after 30 s of commands along `path`."""
    follower, pans_deg, told_deg_s = JointFollower(read_axis(Settings.of(), "pan"), 0.0, True), [0.0], [0.0] * lag_ticks
    for time_s in (np.arange(30 * 60) / 60).tolist():
        follower.measure(time_s, pans_deg[-1])
        setpoint = follower.step(time_s, Target(time_s, path(time_s), 0.0))
        told_deg_s.append(setpoint.speed_deg_s if setpoint else 0.0)
        pans_deg.append(pans_deg[-1] + (pushed_deg_s(time_s) or sign * told_deg_s[-lag_ticks]) / 60)
        assert sign < 0 or pushed_deg_s(2) or not follower.goes_the_wrong_way
    return follower, pans_deg


def test_a_joint_whose_velocity_has_the_wrong_sign_is_stopped_after_each_rare_try():
    follower, pans_deg = velocity_joint(lambda time_s: 3.0, sign=-1)
    assert follower.goes_the_wrong_way
    assert np.ptp(pans_deg[: 8 * 60]) < 6 and np.ptp(pans_deg) < 12


def test_a_joint_that_lags_or_is_homed_by_its_own_driver_is_not_given_up():
    velocity_joint(lambda time_s: math.copysign(40, math.sin(time_s)), lag_ticks=20)
    _, pans_deg = velocity_joint(lambda time_s: 10.0, pushed_deg_s=lambda time_s: -20.0 * (1 < time_s < 4))
    assert pans_deg[-1] == pytest.approx(10, abs=0.1)


def test_the_trajectory_controller_commands_a_lagging_joint_smoothly():
    """It is modelled on its source: splines through the points, from the measured state if they all lie ahead."""
    follower, trajectory = JointFollower(read_axis(Settings.of(), "pan"), 0.1, False), RollingTrajectory()
    random, measured_deg, commands_deg, on_the_way, spline = np.random.default_rng(0), 0.0, [], [], None
    for tick in range(500):
        now_s = tick / 100
        if tick % 5 == 0 and tick < 400:
            follower.measure(now_s, measured_deg)
            points = trajectory.extended(follower.step(now_s, Target(0.0, 0.0, 10.0)))
            on_the_way.append((now_s + random.uniform(0, 0.03), points))
        if on_the_way and on_the_way[0][0] <= now_s:
            points = on_the_way.pop(0)[1]
            spline = CubicHermiteSpline(*np.array([(now_s, measured_deg, 0)] * (points[0][0] > now_s) + points).T)
        commands_deg.append(float(spline(min(now_s, spline.x[-1]))) if spline else 0.0)
        measured_deg += 0.15 * (commands_deg[-1] - measured_deg)
    speeds_deg_s = np.diff(commands_deg) * 100
    assert np.abs(np.diff(speeds_deg_s[:400])).max() * 100 < 30 * 1.31
    assert commands_deg[399] == pytest.approx(39.9, abs=0.05)
    assert not speeds_deg_s[416:].any()


@pytest.mark.parametrize(("by_velocity", "delay_ticks"), [(False, 0), (True, 0), (True, 12)])
def test_the_follower_joins_the_commands_from_afar_without_overshoot(by_velocity, delay_ticks):
    tick_s = 1 / 60
    follower = JointFollower(read_axis(Settings.of(), "pan"), delay_ticks * tick_s, by_velocity)
    pans_deg, speeds_deg_s = [-30.0], [0.0] * delay_ticks
    for tick in range(1, 900):
        now_s = 100 + tick * tick_s
        if tick % 3 == 1:
            follower.measure(now_s - tick_s, pans_deg[-1])
        setpoint = follower.step(now_s, Target(100.0, 0.0, 2.0))
        speeds_deg_s.append(setpoint.speed_deg_s)
        pans_deg.append(pans_deg[-1] + speeds_deg_s[tick - 1] * tick_s if by_velocity else setpoint.position_deg)
    errors_deg = np.array(pans_deg) - 2.0 * tick_s * np.arange(900)
    assert errors_deg.max() < 0.05
    assert abs(errors_deg[-1]) < 0.05
    assert np.abs(speeds_deg_s).max() <= 20
    assert np.abs(np.diff(speeds_deg_s[delay_ticks:])).max() <= 30 * tick_s * 1.31
    assert follower.step(now_s + 0.5, Target(100.0, 0.0, 2.0)) is None
