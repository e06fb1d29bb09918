"""Record an operator beside the players, into a bag that the trainer reads. Ctrl-C ends it."""

from pathlib import Path

from launch.actions import IncludeLaunchDescription

from launch import Action, LaunchDescription
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import require_vacant
from tioc_ros.nodes.launching import (
    THIS_MACHINE,
    Arguments,
    describe,
    flag_from,
    package_node,
    path_from,
    rig_node,
    settings_from,
    video_from,
)
from tioc_ros.workflows.rig import with_wide_camera

RIG_LAUNCH = Path(__file__).with_name("rig.launch.py")


def generate_launch_description() -> LaunchDescription:
    return describe(
        actions,
        out=("", "The bag's folder, which must be new. Empty names it by the time, in the current folder."),
        operator_topic=("", "The JointState to record. Empty: the head's with rig or sim, else topics.operator."),
        joint=("", "The pan joint's name in it. Empty leaves it to the settings."),
        rig=("", "A rig's file. The joystick then drives that head, and the head's pan is recorded."),
        sim=("false", "Like rig, with the simulated head and game."),
        video=("", "The wide camera, for the detector: a file, a device or an RTSP address."),
        points=("", "The court's points in that video. Empty starts no detector."),
        joystick=("true", "With rig or sim: start joy_node, if the joy package is installed."),
        config=("", "The settings file, when there is no rig's file."),
    )


def actions(given: Arguments) -> list[Action]:
    simulated = flag_from(given, "sim")
    if given["rig"] and given["config"]:
        raise InputError("give rig:= or config:=, not both: the rig's file holds all the settings")
    config = given["rig"] or given["config"]
    settings = with_wide_camera(settings_from(config, video_from(given)))
    if out := path_from(given["out"]):
        require_vacant(Path(out))
    topics, has_head = settings.topics, bool(given["rig"]) or simulated
    recording = {
        **settings.court.as_overrides(),
        **topics.as_overrides(),
        "topics.operator": given["operator_topic"] or (topics.head if has_head else topics.operator),
        "topics.joint": given["joint"] or topics.joint,
        "out": out,
        "simulated": simulated,
    }
    recorder = package_node("recorder", recording, **(THIS_MACHINE if simulated else {}))
    if has_head:
        # First, so that a mistake in the rig's file leaves no empty bag behind.
        rig = IncludeLaunchDescription(
            str(RIG_LAUNCH), launch_arguments=[("rig", config), ("manual", "true"), ("out", "")]
        )
        return [rig, recorder]
    if not given["video"] and not given["points"]:
        return [recorder]
    return [recorder, rig_node("detector", settings.given)]
