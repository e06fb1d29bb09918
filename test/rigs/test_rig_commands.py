"""tioc calibrate-rig and tioc check, as users run them."""

import io
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PoseArray
from node_stage import ServedHead
from rig_support import simulated_head, virtual

from tioc_ros.cli.main import main
from tioc_ros.errors import InputError
from tioc_ros.files.config import read_config, write_config
from tioc_ros.files.model import read_model
from tioc_ros.nodes.messages import players_message
from tioc_ros.rigs.axis_settings import driven_axes
from tioc_ros.rigs.sim.head import Build
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.server import free_port, serving
from tioc_ros.settings.joints import Joints
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.check.files import check_model, check_settings
from tioc_ros.workflows.check.finding import Verdict
from tioc_ros.workflows.check.head import check_camera
from tioc_ros.workflows.check.topics import check_joints, check_players
from tioc_ros.workflows.rig import rig_settings, with_simulated_head

TWO_STEPS = Build(speeds_deg_s=(5.0, 9.0, *[20.0] * 22), slow_speeds_deg_s=(), counts_per_degree=14.4, vendor=2)
RIG = matching_head(simulated_head(), "visca+udp://127.0.0.1:9").as_overrides()
SILENCE = {"players": [], "presence": [], "head": [], "joints": [], "published": {}, "command_types": []}


def tioc(ros, *arguments):
    return ros.start_command([sys.executable, "-m", "tioc_ros", *map(str, arguments)], arguments[0])


def complaints(findings):
    return " ".join(text for verdict, text, _ in findings if verdict is not Verdict.OK)


def test_a_calibrated_rig_passes_the_check(ros, request, live_model_file, tmp_path):
    served, rig = ServedHead(request, simulated_head("visca+tcp", TWO_STEPS)), tmp_path / "rig.yaml"
    options = ["--counts-per-degree", 14.4, "--max-speed", 8, "--axes", "pan", "--out", rig]
    assert tioc(ros, "calibrate-rig", served.address, *options).exit_code() == 0
    settings = read_config(rig)
    assert settings["limits.max_speed_deg_s"] == pytest.approx(5, rel=0.05)
    assert settings["control.delay_s"] == pytest.approx(0.15, abs=0.06)

    players = ros.node.create_publisher(PoseArray, "players", 1)
    ros.node.create_timer(0.1, lambda: players.publish(players_message(time.time(), np.array([[3.0, 4.0, 1.0]]))))
    check = tioc(ros, "check", live_model_file, "--config", rig)
    assert check.exit_code() == 0
    for line in ("players comes at", "turns and stops as the rig file says", "simulated play", "marked WARN"):
        assert line in check.output


def test_a_check_with_everything_amiss_reports_each_part(ros, tmp_path):
    write_config(tmp_path / "rig.yaml", RIG | {"head.url": f"visca+tcp://127.0.0.1:{free_port('tcp')}"})
    check = tioc(ros, "check", tmp_path / "none.npz", "--config", tmp_path / "rig.yaml", "--listen", 0.2)
    assert check.exit_code() == 1
    assert [line.split()[1] for line in check.output.splitlines() if line.startswith("FAIL")] == [
        "model",
        "topics",
        "head",
    ]
    assert "Check its power" in check.output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_calibration_stops_the_head_and_keeps_the_old_file(ros, request, tmp_path, number):
    served, rig = ServedHead(request, simulated_head()), tmp_path / "rig.yaml"
    write_config(rig, RIG)
    old = rig.read_text()
    calibration = tioc(ros, "calibrate-rig", served.address, "--out", rig)
    ros.wait_for(lambda: served.told_deg_s, "the head to turn")
    assert calibration.stop(number) == 130
    assert (served.told_deg_s, rig.read_text(), calibration.output.splitlines()[-1]) == (0, old, "tioc: interrupted")


def test_a_killed_calibration_stops_a_camera_that_takes_no_limits(ros, request, tmp_path):
    served = ServedHead(request, simulated_head(build=Build(reports_limits=False)))
    calibration = tioc(ros, "calibrate-rig", served.address, "--out", tmp_path / "rig.yaml")
    ros.wait_for(lambda: served.told_deg_s, "the head to turn")
    calibration.stop(signal.SIGKILL)
    ros.wait_for(lambda: not served.told_deg_s, "a stop", 10)


@pytest.mark.parametrize(
    ("simulation", "change", "cause"),
    [
        ({}, {}, ""),
        ({"protocol": "onvif", "ceiling": True}, {}, ""),
        ({}, {"head.counts_per_degree": -51.2}, "wrong way"),
        ({}, {"head.slow_mode": False}, "it turns at"),
        ({}, {"head.delay_s": 0.4}, "responds after"),
        ({"latency_s": 0.15}, {}, "Replies take"),
        ({"protocol": "onvif", "faults": "refuse-timeout"}, {}, "no pan limits or timeout"),
        ({"build": Build(slow_speeds_deg_s=(0.0,) * 24)}, {"head.speeds_deg_s": "4"}, "does not turn"),
    ],
)
@virtual
async def test_the_check_turns_the_head_and_names_what_differs(simulation, change, cause):
    head = simulated_head(**simulation)
    async with serving(head) as address:
        findings = await check_camera(Settings.of(matching_head(head, str(address)).as_overrides() | change))
    found = complaints(findings)
    assert all(one.fault for one in findings if one.verdict is not Verdict.OK)
    assert cause in found
    assert bool(found) == bool(cause)
    assert (head.told[-1].speed_deg_s, head.slow_mode, head.motor.stops_deg) == (0, False, (-170, 170))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"limits.max_pan_deg": 5.0}, "beyond the pan limits"),
        ({"court.length_m": 22.0}, "Train on this court"),
        ({"limits.max_speed_deg_s": 20.0}, "13.2 deg/s"),
        ({"limits.max_accel_deg_s2": 500.0}, "manages only"),
        ({"control.delay_s": 0.0}, "control.delay_s"),
        ({"court.sport": "futsal", "court.length_m": 28.65, "court.width_m": 15.24}, "scaled to futsal"),
    ],
)
def test_the_check_names_settings_that_disagree(live_model_file, change, cause):
    model, fine = read_model(live_model_file), RIG | {"limits.max_speed_deg_s": 13.2}
    for overrides in (fine, fine | change):
        found = complaints(
            [
                *check_model(model, model.resolve(overrides)),
                *check_settings(driven_axes(Settings.of(overrides))["pan"], Settings.of(overrides)),
            ]
        )
        assert (cause in found) == (overrides is not fine)


@pytest.mark.parametrize(
    ("heard", "cause"),
    [
        ({"players": [(t / 10, 0.05, [(5, 5)]) for t in range(30)]}, ""),
        ({"players": [(t, 0.05, [(5, 5)]) for t in range(3)]}, "2 Hz or more"),
        ({"players": [(t / 10, 3.0, [(5, 5)]) for t in range(30)]}, "clocks"),
        ({"players": [(t / 10, None, [(640, 360)]) for t in range(30)]}, "Use metres"),
        ({"players": [(t / 10, None, []) for t in range(30)]}, "Nobody"),
        ({"presence": [(t / 10, None, 12) for t in range(30)]}, "12 numbers"),
        ({"published": {"/players": ["sensor_msgs/msg/Image"]}}, "must be geometry_msgs/msg/PoseArray"),
        ({"published": {"/gym/people": ["geometry_msgs/msg/PoseArray"]}}, "/gym/people?"),
    ],
)
def test_the_check_names_what_is_wrong_with_the_players(heard, cause):
    found = complaints(check_players(SILENCE | heard, Settings.of()))
    assert cause in found
    assert bool(found) == bool(cause)


def test_the_check_names_what_is_wrong_with_a_joint():
    joints = Joints("position", "commands", names="yaw")
    fine = {"joints": [(0, 0, ["yaw", "pitch"])], "command_types": ["std_msgs/msg/Float64MultiArray"]}
    assert not complaints(check_joints(fine, joints))
    assert "has neck" in complaints(check_joints(fine | {"joints": [(0, 0, ["neck"])]}, joints))
    assert "Nothing takes" in complaints(check_joints(fine | {"command_types": []}, joints))


def test_every_node_gets_limits_that_the_head_can_keep_and_its_delay(live_model_file):
    settings = rig_settings(Settings.of(RIG), live_model_file).given
    left_deg, right_deg = read_model(live_model_file).pan_range_deg
    assert (settings["limits.max_speed_deg_s"], settings["control.delay_s"]) == (13.2, RIG["head.delay_s"])
    assert left_deg - 20 < settings["limits.min_pan_deg"] < left_deg < right_deg < settings["limits.max_pan_deg"]
    with pytest.raises(InputError, match="calibrate-rig"):
        rig_settings(Settings.of({"head.url": "visca+udp://127.0.0.1"}), live_model_file)


def test_a_simulation_never_keeps_the_real_heads_address():
    real = RIG | {"head.url": "onvif://cam.invalid", "limits.max_speed_deg_s": 10.0}
    real |= {"joints.output": "velocity", "joints.command_topic": "commands"}
    settings = rig_settings(with_simulated_head(Settings.of(real)), None).given
    assert settings["head.url"] == f"visca+udp://127.0.0.1:{settings['sim.port']}"
    assert ("joints.output" in settings, settings["limits.max_speed_deg_s"]) == (False, 9.6)


def test_the_example_rig_file_needs_only_an_address():
    example = read_config(Path(__file__).parents[2] / "config/rig.yaml")
    with pytest.raises(InputError, match="no head is set"):
        driven_axes(Settings.of(example))
    overrides = example | {"head.url": RIG["head.url"]}
    assert not complaints(check_settings(driven_axes(Settings.of(overrides))["pan"], Settings.of(overrides)))


@pytest.mark.parametrize(("typed", "cause"), [("", "keyboard"), ("\n\n\n", "did not turn")])
def test_calibration_asks_for_each_landmark(request, tmp_path, monkeypatch, capsys, typed, cause):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    url, rig = str(ServedHead(request, simulated_head()).address), tmp_path / "rig.yaml"
    assert main(["calibrate-rig", url, "--sight", "14", "-8", "--out", str(rig)]) == 1
    printed = capsys.readouterr()
    assert "x = 0 m, y = 15.24 m" in printed.out
    assert cause in printed.err
    assert not rig.exists()
