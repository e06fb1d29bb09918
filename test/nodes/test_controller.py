"""The controller over real topics."""

import math
import signal
import time
from functools import partial

import numpy as np
import pytest
from controller_support import LEFT_M, RIGHT_M, Rig, team_at
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float32MultiArray
from visualization_msgs.msg import MarkerArray

from tioc_ros.camera.features.presence import frame_presence
from tioc_ros.camera.world.recording import Frame
from tioc_ros.nodes.messages import any_publisher, players_message, to_stamp
from tioc_ros.settings.camera import Court


def presence_at(x_m):
    return Float32MultiArray(data=frame_presence(Frame(0.0, team_at(x_m)), Court()).tolist())


def head_at(pan_deg):
    return JointState(name=["tilt", "pan"], position=[0.3, -math.radians(pan_deg)])


def set_moving(rig, **how):
    """Start on the left, and return when the camera is on its way to the right."""
    rig.show(LEFT_M, **how)
    rig.wait_until(lambda pan, speed: pan < -8, "a pan to the left")
    rig.show(RIGHT_M, **how)
    rig.wait_until(lambda pan, speed: speed > 8, "a move to the right")


def at_rest(pan_deg, speed_deg_s):
    return speed_deg_s == 0


def test_it_follows_a_best_effort_publisher_draws_the_scene_and_brakes_on_stale_input(ros, live_model_file):
    rig = Rig(ros, {"model": live_model_file, "control.stale_after_s": 0.5})
    markers = ros.collect(MarkerArray, "markers")
    set_moving(rig, qos=any_publisher(1))
    assert rig.wait_for_status(mode="tracking")[0].level == DiagnosticStatus.OK
    drawn = ros.wait_for(lambda: markers and {one.ns: one.points for one in markers[-1].markers if one.points})
    assert set(drawn) == {"court", "players", "pan", "aim", "plan"}
    assert np.mean([point.x for point in drawn["players"]]) == pytest.approx(RIGHT_M, abs=2)
    assert drawn["plan"][-1].x > drawn["pan"][0].x == pytest.approx(Court().camera_x_m)
    rig.show(None)
    assert rig.wait_for_status(mode="stale", speed_deg_s="0.00")[0].level == DiagnosticStatus.WARN
    assert np.median(np.diff(rig.commands[:, 0])) == pytest.approx(1 / 60, abs=1e-6)
    rig.assert_within_limits()


@pytest.mark.parametrize(
    "clock", [lambda: 0.0, time.monotonic, lambda: time.time() + 3600], ids=["none", "boot", "ahead"]
)
def test_it_follows_players_with_no_stamp_or_another_clocks(ros, live_model_file, clock):
    rig = Rig(ros, {"model": live_model_file})
    set_moving(rig, clock=clock)
    status, _ = rig.wait_for_status(mode="tracking")
    assert ("another clock" in status.message) == bool(clock())
    rig.assert_within_limits()


@pytest.mark.parametrize("method", ["live", "paper"])
def test_it_follows_a_plain_presence_vector(ros, request, method):
    rig = Rig(ros, {"model": request.getfixturevalue(f"{method}_model_file")})
    rig.feed(Float32MultiArray, "presence", lambda: presence_at(LEFT_M))
    rig.wait_until(lambda pan, speed: pan < -8, "a pan to the left")
    rig.feed(Float32MultiArray, "presence", lambda: presence_at(RIGHT_M))
    rig.wait_until(lambda pan, speed: speed > 8, "a move to the right")
    rig.assert_within_limits()


def test_bad_messages_bursts_and_a_stall_break_no_limit(ros, live_model_file):
    rig = Rig(ros, {"model": live_model_file})
    for values, cause in [([1.0] * 3, "14 values, not 3"), ([math.nan] * 14, "not a finite count")]:
        rig.feed(Float32MultiArray, "presence", lambda values=values: Float32MultiArray(data=values))
        rig.wait_for_status(cause)
    assert not len(rig.commands)
    set_moving(rig)
    rng, players = np.random.default_rng(0), rig.publisher(PoseArray, "players")
    odd = [np.full((3, 3), math.nan), np.full((2, 3), 1e300), np.empty((0, 3)), np.ones((1001, 3))]
    for people in [*odd, *(team_at(x_m) for x_m in rng.uniform(0, 28, 400))]:
        players.publish(players_message(time.time() + rng.choice([0, 0, -0.2, 0.2, -1e6]), people))
    rig.process.send_signal(signal.SIGSTOP)
    time.sleep(0.3)
    rig.process.send_signal(signal.SIGCONT)
    rig.wait_until(lambda pan, speed: pan > 8, "a pan to the right")
    assert int(rig.wait_for_status(mode="tracking")[1]["missed_ticks"]) >= 15
    rig.assert_within_limits()


def test_it_survives_a_bag_that_pauses_and_loops(ros, live_model_file):
    rig = Rig(ros, {"model": live_model_file, "use_sim_time": True, "control.stale_after_s": 0.3})

    def play_from(start_s):
        shift_s = start_s - time.monotonic()
        rig.feed(Clock, "/clock", lambda: Clock(clock=to_stamp(time.monotonic() + shift_s)))
        return lambda: time.monotonic() + shift_s

    set_moving(rig, clock=play_from(5000.0))
    rig.show(None)
    rig.feed(Clock, "/clock", None)
    rig.wait_for_status(mode="stale", speed_deg_s="0.00")
    rig.assert_within_limits(clock_jumps=math.inf)
    rig.show(LEFT_M, clock=play_from(1000.0))
    time_s, *_ = rig.wait_until(lambda pan, speed: speed < -5, "a move to the left")
    assert 1000 < time_s < 1100
    rig.assert_within_limits(clock_jumps=math.inf)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_commands_at_rest(ros, live_model_file, number):
    rig = Rig(ros, {"model": live_model_file})
    set_moving(rig)
    assert rig.process.stop(number) == 0
    ros.wait_for(lambda: at_rest(*rig.commands[-1, 1:]), "a last command at rest")
    rig.assert_within_limits()


def set_on_controller(ros, name, value):
    change = [Parameter(name, value=value).to_parameter_msg()]
    return ros.call(SetParameters, "controller/set_parameters", parameters=change).results[0].successful


def test_a_running_controller_takes_only_a_framing_and_keeps_it(ros, live_model_file):
    rig = Rig(ros, {"model": live_model_file, "control.framing": "normal"})
    rig.show(LEFT_M)
    rig.wait_for_status("Following the play")
    assert not set_on_controller(ros, "model", "another.npz")
    assert set_on_controller(ros, "control.framing", "court")
    rig.wait_for_status("Showing the whole court")
    assert all(map(rig.transition, ("deactivate", "cleanup")))
    rig.wait_for_status("Not active")
    assert all(map(rig.transition, ("configure", "activate")))
    rig.wait_for_status(framing="court")


def test_the_lifecycle_brakes_on_deactivation_and_goes_on_from_where_it_stopped(ros, live_model_file):
    set_parameter = partial(set_on_controller, ros)
    rig = Rig(ros, {"autostart": False})
    assert not rig.transition("configure")
    assert rig.wait_for_status("'model'")[0].level == DiagnosticStatus.ERROR
    assert not set_parameter("limits.max_speed_deg_s", -1.0)
    assert set_parameter("model", str(live_model_file))
    assert rig.transition("configure") and not rig.request("hold") and rig.transition("activate")
    assert not set_parameter("limits.max_speed_deg_s", 5.0)
    set_moving(rig)
    assert rig.transition("deactivate")
    rig.wait_for_status("Not active")
    ros.wait_for(lambda: at_rest(*rig.commands[-1, 1:]), "a last command at rest")
    stopped = len(rig.commands)
    assert rig.transition("cleanup") and set_parameter("limits.max_speed_deg_s", 5.0)
    assert rig.transition("configure")
    ros.wait_for(lambda: ros.node.count_publishers("/pan/command"))
    assert len(rig.commands) == stopped
    rig.show(RIGHT_M if rig.commands[-1, 1] < 0 else LEFT_M)
    assert rig.transition("activate")
    rig.wait_until(lambda pan, speed: abs(speed) > 4, "a move to the other end")
    rig.wait_for_commands(20)
    assert rig.commands[stopped, 1] == pytest.approx(rig.commands[stopped - 1, 1], abs=0.5)
    assert abs(rig.commands[stopped:, 2]).max() <= 5 + 1e-9
    rig.assert_within_limits()


@pytest.mark.parametrize("told", [True, False], ids=["told to wait", "finds a driver"])
def test_the_first_command_starts_from_where_the_head_is(ros, live_model_file, told):
    if not told:
        ros.node.create_publisher(JointState, "pan/joint_states", 10)
    rig = Rig(ros, {"model": live_model_file, "wait_for_head": told})
    rig.wait_for_status("Waiting for the joint 'pan'")
    rig.show(LEFT_M)
    rig.feed(JointState, "pan/joint_states", lambda: head_at(math.nan))
    ros.wait_for(lambda: int(rig.wait_for_status("Waiting")[1]["frames"]) > 0)
    # Commands that are sent before this process has found their publisher are lost, and the first one matters.
    ros.wait_for(lambda: ros.node.count_publishers("/pan/command"), "the commands' publisher")
    assert not len(rig.commands)
    rig.feed(JointState, "pan/joint_states", lambda: head_at(17.0))
    ros.wait_for(lambda: (rig.commands[:, 2] < -5).any(), "a move to the left")
    assert rig.commands[0, 1] == pytest.approx(17.0, abs=0.01)
    rig.assert_within_limits()


def test_the_joystick_and_the_services_take_over_and_hand_back(ros, live_model_file):
    rig = Rig(ros, {"model": live_model_file, "joystick.hand_back_s": 0.8})
    rig.show(LEFT_M)
    rig.wait_until(lambda pan, speed: pan < -8, "a pan to the left")
    rig.feed(Joy, "joy", lambda: Joy(axes=[-0.55]))
    rig.wait_until(lambda pan, speed: speed == pytest.approx(10, abs=1e-3), "half speed to the right")
    rig.feed(Joy, "joy", None)
    rig.wait_until(lambda pan, speed: abs(speed) < 1e-9, "a stop, as the joystick is silent")
    rig.wait_until(lambda pan, speed: speed < -1, "the way back to the players")
    assert rig.request("hold")
    rig.wait_for_status(mode="hold", speed_deg_s="0.00")
    assert rig.request("home")
    rig.wait_until(lambda pan, speed: abs(pan) < 4, "the middle of the court")
    assert rig.request("resume")
    rig.wait_until(lambda pan, speed: speed < -1, "the way back to the players")
    rig.assert_within_limits()


def test_without_a_model_only_the_joystick_pans_and_only_within_the_range(ros):
    rig = Rig(ros, {"manual": True, "limits.min_pan_deg": -5, "limits.max_pan_deg": 5})
    rig.feed(Joy, "joy", lambda: Joy(axes=[1.0]))
    rig.wait_until(lambda pan, speed: pan < -4.9 and abs(speed) < 0.01, "a stop at the left limit")
    assert not rig.request("resume")
    assert rig.commands[:, 1].min() >= -5
    rig.assert_within_limits()


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"model": "absent.npz"}, "absent.npz"), ({"manual": True, "topics.players": "no spaces"}, "topics.players")],
)
def test_a_bad_start_is_one_line_and_a_failure(ros, parameters, cause):
    controller = ros.start("controller", parameters)
    assert controller.exit_code() == 1
    (line,) = controller.output.splitlines()
    assert cause in line
