"""Every way of stopping that involves ROS or a process, in real time."""

import signal
import time
from functools import partial

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Vector3
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from node_stage import Commander, ServedHead, driver_statuses
from rcl_interfaces.msg import Log, ParameterEvent
from rcl_interfaces.srv import GetParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter
from rig_support import ALL, simulated_head
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState, Joy
from std_srvs.srv import Trigger

from tioc_ros.nodes.messages import angles_message, joint_from, to_stamp
from tioc_ros.rigs.camera_guard import HUNG_S
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.server import free_port

STOP_WITHIN_S = 0.5


def wait_until_turning(ros, served, speed_deg_s=3):
    ros.wait_for(lambda: abs(served.told_deg_s) > speed_deg_s, "the head to turn")


def assert_stops(ros, served, cause, axes="pan", within_s=STOP_WITHIN_S):
    """`cause` is carried out while all of `axes` move."""
    motors = {name: served.head.axes[name] for name in axes.split()}
    wait_until_turning(ros, served, 3 * (axes == "pan"))
    ros.wait_for(lambda: all(one.told[-1].speed_deg_s for one in motors.values()), "all to move")
    start_s = time.monotonic()
    cause()
    ros.wait_for(lambda: not any(one.told[-1].speed_deg_s for one in motors.values()), "all to stop")
    for name in motors:
        assert ros.wait_for(partial(served.first_stop_after_s, start_s, name), "a stop") < within_s


def change_state(ros, node, transition):
    assert ros.call(ChangeState, f"{node}/change_state", transition=Transition(id=transition)).success


def test_stale_commands_deactivation_and_a_signal_each_stop_the_head(ros, request):
    served, commander, statuses = (
        ServedHead(request, simulated_head(pan_deg=-7.0)),
        Commander(ros),
        driver_statuses(ros),
    )
    pans = ros.collect(JointState, "pan/joint_states")
    driver = ros.start("driver", served.settings)
    assert ros.wait_for(lambda: pans, "a measured pan")[0].position[0] == pytest.approx(np.radians(7), abs=1e-3)
    change_state(ros, "driver", Transition.TRANSITION_DEACTIVATE)
    change_state(ros, "driver", Transition.TRANSITION_ACTIVATE)

    commander.speed_deg_s = 5.0
    ros.wait_for(lambda: "Following the commands" in statuses(), "a good report")
    assert_stops(ros, served, lambda: setattr(commander, "speed_deg_s", None))
    ros.wait_for(lambda: statuses()[-1].startswith("No commands"), "a warning")

    commander.speed_deg_s = 5.0
    assert_stops(ros, served, lambda: change_state(ros, "driver", Transition.TRANSITION_DEACTIVATE))
    assert served.told_deg_s == 0
    change_state(ros, "driver", Transition.TRANSITION_ACTIVATE)

    assert_stops(ros, served, lambda: driver.send_signal(signal.SIGINT))
    assert (driver.exit_code(), served.told_deg_s, served.head.slow_mode) == (0, 0, False)


def test_a_person_works_all_three_axes_and_each_way_of_ending_stops_them_all(ros, request):
    served = ServedHead(request, simulated_head("visca+tcp"))
    head, settings = served.head, {"control.axes": "pan,tilt,zoom", "zoom.max_deg": 65, "joystick.hand_back_s": 0.2}
    readings, commands = (ros.collect(JointState, topic) for topic in ("pan/joint_states", "pan/command"))
    driver = ros.start("driver", served.settings | settings)
    controller = ros.start("controller", settings | {"model": "builtin", "wait_for_head": True})
    ros.wait_for(lambda: readings and commands, "the rig")
    assert readings[-1].name == commands[-1].name == ["pan", "tilt", "zoom"]
    assert readings[0].position == pytest.approx(np.radians([0, 10, 51]), abs=0.002)

    def pose_deg():
        return [axis.true_state(time.monotonic())[0] for axis in head.axes.values()]

    shot = angles_message(0.0, "pan", -6.0, -14.0, 44.0)
    ros.publisher(JointState, "controller/shot").publish(shot)
    ros.wait_for(lambda: pose_deg() == pytest.approx([-6, -14, 44], abs=1.5), "the saved shot")
    assert ros.call(Trigger, "controller/wide").success
    ros.wait_for(lambda: pose_deg()[2] > 55, "a wide picture")

    nudges, console = ros.node.create_publisher(Vector3, "controller/nudge", 1), {"is_on": True}
    ros.node.create_timer(0.05, lambda: console["is_on"] and nudges.publish(Vector3(x=0.1, y=0.2, z=0.6)))

    def assert_all_stop(cause, within_s=STOP_WITHIN_S):
        ros.wait_for(lambda: head.zoom.told[-1][1] < 0 < head.told[-1][1] * head.tilt.told[-1][1], "the nudge")
        assert_stops(ros, served, cause, ALL, within_s)

    assert ros.call(Trigger, "controller/hold").success
    # The controller brakes within the limits, which takes a while.
    assert_all_stop(lambda: console.update(is_on=False), 2.0)
    console["is_on"] = True
    for node in ("controller", "driver"):
        assert_all_stop(partial(change_state, ros, node, Transition.TRANSITION_DEACTIVATE))
        change_state(ros, node, Transition.TRANSITION_ACTIVATE)
    assert_all_stop(lambda: controller.send_signal(signal.SIGSTOP))
    controller.send_signal(signal.SIGCONT)
    assert_all_stop(lambda: driver.send_signal(signal.SIGTERM))
    assert driver.exit_code() == 0


def test_a_driver_that_is_suspended_or_killed_has_every_axis_stopped_and_its_successor_stops_first(ros, request):
    served, commander = ServedHead(request, simulated_head("visca+tcp")), Commander(ros, all_axes=True)
    head, limits = served.head, {"limits.min_pan_deg": -60, "limits.max_pan_deg": 70, "tilt.max_deg": 60}
    settings = served.settings | limits | {"control.axes": ALL}
    driver = ros.start("driver", settings)
    ros.wait_for(lambda: "connected" in driver.output, "the driver")
    commander.speed_deg_s = 4.0
    assert_stops(ros, served, lambda: driver.send_signal(signal.SIGSTOP), ALL, HUNG_S + STOP_WITHIN_S)
    driver.send_signal(signal.SIGCONT)
    assert_stops(ros, served, lambda: driver.send_signal(signal.SIGKILL), ALL)
    assert head.motor.stops_deg + head.tilt.motor.stops_deg == pytest.approx((-62, 72, -20, 62), abs=0.1)

    commander.speed_deg_s, killed_s = 0.0, time.monotonic()
    commander.pan_deg += 5
    successor = ros.start("driver", settings)
    ros.wait_for(lambda: "connected" in successor.output, "the new driver")
    commander.speed_deg_s = 4.0
    assert [served.told_since(killed_s, axis)[0].speed_deg_s for axis in head.axes] == [0, 0, 0]
    assert_stops(ros, served, lambda: successor.send_signal(signal.SIGTERM), ALL)
    assert successor.exit_code() == 0
    assert head.motor.stops_deg + head.tilt.motor.stops_deg == (-170, 170, -20, 90)


@pytest.mark.parametrize("last_word", [signal.SIGKILL, signal.SIGTERM])
def test_a_controller_that_is_deactivated_or_dies_stops_the_head(ros, request, last_word):
    served = ServedHead(request, simulated_head(pan_deg=-60.0))
    # So gentle that the controller's own braking would take too long.
    limits = {"limits.max_speed_deg_s": 6.0, "limits.max_accel_deg_s2": 6.0}
    ros.start("driver", served.settings | limits)
    controller = ros.start("controller", {"manual": True, "wait_for_head": True, **limits})
    stick = ros.node.create_publisher(Joy, "joy", 1)
    ros.node.create_timer(0.05, lambda: stick.publish(Joy(axes=[-1.0] * 4, buttons=[1] * 12)))
    if last_word == signal.SIGKILL:
        wait_until_turning(ros, served, 5.5)
        assert_stops(ros, served, lambda: change_state(ros, "controller", Transition.TRANSITION_DEACTIVATE))
        change_state(ros, "controller", Transition.TRANSITION_ACTIVATE)
    wait_until_turning(ros, served, 5.5)
    assert_stops(ros, served, lambda: controller.send_signal(last_word))
    controller.exit_code()
    assert served.told_deg_s == 0


def test_the_watchdog_survives_a_bag_that_pauses_and_loops(ros, request):
    served, commander = ServedHead(request, simulated_head()), Commander(ros, all_axes=True)
    clock, bag = ros.node.create_publisher(Clock, "/clock", 1), {"time_s": 500.0, "playing": True}

    def play():
        bag["time_s"] += 0.01 * bag["playing"]
        clock.publish(Clock(clock=to_stamp(bag["time_s"])))

    ros.node.create_timer(0.01, play)
    driver = ros.start("driver", served.settings | {"use_sim_time": True, "control.axes": ALL, "tilt.max_deg": 60})
    ros.wait_for(lambda: "connected" in driver.output, "the driver")
    commander.clock, commander.speed_deg_s = lambda: bag["time_s"], 5.0
    assert_stops(ros, served, lambda: bag.update(playing=False), ALL)
    bag.update(time_s=3.0, playing=True)
    assert_stops(ros, served, lambda: setattr(commander, "speed_deg_s", None), ALL)


def test_a_password_reaches_the_camera_and_nothing_else(ros, request):
    served, commander = ServedHead(request, simulated_head("onvif"), "hunter2"), Commander(ros)
    topics = [(ParameterEvent, "/parameter_events"), (Log, "/rosout"), (DiagnosticArray, "/diagnostics")]
    heard, statuses = [ros.collect(kind, topic, 1000) for kind, topic in topics], driver_statuses(ros)
    careless = ros.start("driver", served.settings | {"head.url": str(served.address).replace("@", ":hunter2@")})
    ros.environment["TIOC_HEAD_PASSWORD"] = "hunter2"
    driver = ros.start("driver", served.settings)
    commander.speed_deg_s = 7.0
    assert careless.exit_code() == 1
    assert "TIOC_HEAD_PASSWORD" in careless.output
    ros.wait_for(lambda: "Following the commands" in statuses(), "a good report")
    names = ros.call(ListParameters, "driver/list_parameters").result.names
    parameters = repr(ros.call(GetParameters, "driver/get_parameters", names=names))
    ros.wait_for(lambda: "admin@127.0.0.1" in repr(heard), "the address in a report")
    assert_stops(ros, served, lambda: driver.send_signal(signal.SIGTERM))
    assert driver.exit_code() == 0
    assert "admin@127.0.0.1" in parameters
    assert "hunter2" not in repr(heard) + parameters + careless.output + driver.output


def test_the_simulated_head_node_is_driven_and_takes_faults_while_it_runs(ros):
    port, commander, statuses = free_port("udp"), Commander(ros), driver_statuses(ros)
    truth = ros.collect(JointState, "sim/joint_states")
    head = ros.start("sim_head", {"sim.port": port})
    ros.start("driver", matching_head(simulated_head(), f"visca+udp://127.0.0.1:{port}").as_overrides())
    commander.pan_deg, commander.speed_deg_s = 6.0, 0.0
    ros.wait_for(lambda: truth and abs(joint_from(truth[-1], "pan")[0] - 6) < 0.5, "the head to arrive")

    def switch(faults):
        change = Parameter("sim.faults", value=faults).to_parameter_msg()
        return ros.call(SetParameters, "sim_head/set_parameters", parameters=[change]).results[0]

    assert "half-open" in switch("gremlins").reason
    assert switch("unplugged").successful
    ros.wait_for(lambda: "no answer" in statuses()[-1], "a report of the lost link")
    assert switch("").successful
    ros.wait_for(lambda: statuses()[-1] == "Following the commands", "a recovery")
    assert head.stop() == 0


def test_there_is_no_default_address(ros):
    driver = ros.start("driver")
    assert driver.exit_code() == 1
    assert "calibrate-rig" in driver.output


def test_newcomers_are_refused_by_name_and_the_first_films_on(ros, request):
    served, statuses = ServedHead(request, simulated_head(pan_deg=-80.0)), driver_statuses(ros)
    settings = {"manual": True, "wait_for_head": True, "limits.max_speed_deg_s": 0.9}
    driver, controller = ros.start("driver", served.settings), ros.start("controller", settings)
    stick = ros.node.create_publisher(Joy, "joy", 1)
    ros.node.create_timer(0.05, lambda: stick.publish(Joy(axes=[-1.0])))
    wait_until_turning(ros, served, 0.8)
    by_name = served.settings | {"head.url": str(served.address).replace("127.0.0.1", "localhost")}
    newcomers = ros.start("driver", by_name, "-r", "__ns:=/other"), ros.start("controller", settings)
    # This stands for a controller on another machine, which no lock here can refuse.
    stranger = Commander(ros)
    stranger.pan_deg, stranger.speed_deg_s = -89.0, 0.0
    ros.wait_for(lambda: any("an unnamed publisher are refused, as /controller" in one for one in statuses()))
    assert served.head.true_state(time.monotonic())[0] > -80.5
    stranger.speed_deg_s = None
    for newcomer, name, first in zip(newcomers, ("driver", "controller"), (driver, controller), strict=True):
        assert newcomer.exit_code() == 1
        assert f"in use by /{name} (process {first.pid})" in newcomer.output
    ros.wait_for(lambda: statuses()[-1] == "Following the commands" and served.told_deg_s > 0, "the first to film on")


def test_a_hold_outlasts_the_cameras_remote_and_a_respawn(ros, request, live_model_file):
    served, statuses = ServedHead(request, simulated_head()), driver_statuses(ros)
    commands, reports = ros.collect(JointState, "pan/command"), ros.collect(DiagnosticArray, "/diagnostics")
    settings = {"model": live_model_file, "wait_for_head": True}
    ros.start("driver", served.settings)
    controller = ros.start("controller", settings)
    ros.wait_for(lambda: "Following the commands" in statuses(), "a good report")
    assert ros.call(Trigger, "controller/hold").success
    served.head.turn_by_hand(time.monotonic(), 4.0)
    ros.wait_for(lambda: joint_from(commands[-1], "pan")[0] > 5, "the commands to follow the person")
    served.head.turn_by_hand(time.monotonic(), 0.0)

    def wait_for_hold():
        reports.clear()
        ros.wait_for(lambda: any("Holding until" in one.status[0].message for one in list(reports)), "a hold")

    wait_for_hold()
    controller.stop(signal.SIGKILL)
    ros.start("controller", settings)
    time.sleep(0.2)
    wait_for_hold()
    assert joint_from(commands[-1], "pan")[0] == pytest.approx(served.head.true_state(time.monotonic())[0], abs=0.2)
    assert not any(one.speed_deg_s for one in served.head.told)


def test_a_correction_turns_the_head_back_within_its_limits_and_is_reported(ros, request):
    served, commander, statuses = ServedHead(request, simulated_head()), Commander(ros), driver_statuses(ros)
    pans = ros.collect(JointState, "pan/joint_states")
    corrections = ros.node.create_publisher(JointState, "pan/joint_states/correction", 1)
    ros.start("driver", served.settings | {"limits.min_pan_deg": -3.0})
    commander.speed_deg_s = 0.0
    ros.wait_for(lambda: pans and corrections.get_subscription_count(), "the driver")

    def rests_at(own_deg, shown_deg):
        true_deg, speed_deg_s = served.head.true_state(time.monotonic())
        return not speed_deg_s and max(abs(true_deg - own_deg), abs(joint_from(pans[-1], "pan")[0] - shown_deg)) < 0.4

    corrections.publish(angles_message(0.0, "pan", 2.0))
    ros.wait_for(lambda: rests_at(-2.0, 0.0), "the head to face the command again")
    ros.wait_for(lambda: "bumped" in statuses()[-1], "a warning")
    corrections.publish(angles_message(0.0, "pan", 3.0))
    ros.wait_for(lambda: rests_at(-3.0, 2.0), "the head to rest at its limit")
