"""What the topics carry. A node in another process listens, as only nodes use rclpy."""

import importlib.util
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np

from tioc_ros import progress
from tioc_ros.camera.checks.players import share_on_court
from tioc_ros.camera.world.recording import PRESENCE_SIZE
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.files.bag.fields import FLOAT32_ARRAY, FLOAT64_ARRAY, JOINT_STATE, POSE_ARRAY
from tioc_ros.node_processes import FAULT_FILE_VARIABLE, node_command, read_fault
from tioc_ros.settings.camera import Control, Court
from tioc_ros.settings.joints import Joints
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.topics import Topics
from tioc_ros.workflows.check.finding import Finding, fail, found, ok, warn

COMMAND_TYPES = {
    "position": FLOAT64_ARRAY,
    "velocity": FLOAT64_ARRAY,
    "trajectory": "trajectory_msgs/msg/JointTrajectory",
    "flir_ptu": JOINT_STATE,
}
OLD_FRAME_S = 0.5
LEAST_RATE_HZ = 1.9

TopicSample = dict[str, Any]
"""A few seconds of the topics' messages, and who publishes them, as tioc_ros.nodes.listener prints them."""


def listen(settings: Settings, duration_s: float) -> TopicSample:
    if importlib.util.find_spec("rclpy") is None:
        raise InputError("rclpy is not installed. Source ROS 2 first.")
    progress.report("Listening to the topics")
    parameters = {name: value for name, value in settings.given.items() if name.startswith(("topics.", "joints."))}
    command = node_command("listener", parameters | {"duration_s": duration_s})
    with NamedTemporaryFile() as fault_file:
        environment = os.environ | {FAULT_FILE_VARIABLE: fault_file.name}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise InputError(f"The topics cannot be heard: {read_fault(Path(fault_file.name))}")
    return dict(json.loads(done.stdout.splitlines()[-1]))


def check_players(heard: TopicSample, settings: Settings) -> Iterator[Finding]:
    topics = settings.topics
    if heard["players"]:
        yield from _check_rate(topics.players, heard["players"])
        yield from _check_ages(heard["players"], settings.control)
        yield from _check_places([place for _, _, places in heard["players"] for place in places], settings.court)
    elif heard["presence"]:
        yield from _check_rate(topics.presence, heard["presence"])
        if (size := heard["presence"][-1][2]) != PRESENCE_SIZE:
            yield fail(f"The presence vectors have {size} numbers. They need {PRESENCE_SIZE}.")
    else:
        yield fail(f"No players come on {topics.players} or {topics.presence}. {_silence_advice(heard, topics)}")


def check_joints(heard: TopicSample, joints: Joints) -> Iterator[Finding]:
    wanted, seen = set(joints.names.split()), [set(names) for _, _, names in heard["joints"]]
    if any(wanted <= names for names in seen):
        yield ok(f"{joints.state_topic} reports {joints.names}.")
    elif seen:
        yield fail(f"{joints.state_topic} has {' '.join(sorted(set().union(*seen)))}. Set joints.names to match.")
    else:
        yield fail(f"Nothing comes on {joints.state_topic}. Start the head's own driver, or set joints.state_topic.")
    if COMMAND_TYPES[joints.output] not in heard["command_types"]:
        yield fail(
            f"Nothing takes {COMMAND_TYPES[joints.output]} on {joints.command_topic}. "
            "Activate the head's controller, or correct joints.command_topic or joints.output."
        )


def _check_rate(topic: str, messages: list[Any]) -> Iterator[Finding]:
    rate_hz = (len(messages) - 1) / max(messages[-1][0] - messages[0][0], 1e-3)
    if rate_hz < LEAST_RATE_HZ:
        yield fail(f"{topic} comes at {rate_hz:.1f} Hz. It needs 2 Hz or more; use a smaller picture or network.")
    else:
        yield ok(f"{topic} comes at {rate_hz:.0f} Hz.")


def _check_ages(messages: list[Any], control: Control) -> Iterator[Finding]:
    ages_s = [age_s for _, age_s, _ in messages if age_s is not None]
    age_s = float(np.median(ages_s)) if ages_s else 0.0
    if not -OLD_FRAME_S / 5 < age_s < min(OLD_FRAME_S, control.stale_after_s):
        yield warn(f"The players arrive {age_s:.2f} s after their stamps. Set the clocks alike, or detect faster.")


def _check_places(places_m: list[Any], court: Court) -> Iterator[Finding]:
    if not places_m:
        yield found(Code.NOBODY_SEEN.fault())
        return
    share = share_on_court(np.array(places_m), court)
    if share < 0.35:
        yield fail(f"Only {share:.0%} of the people are on the court. Use metres from the near left corner.")


def _silence_advice(heard: TopicSample, topics: Topics) -> str:
    published = heard["published"]
    for name, kind in ((topics.players, POSE_ARRAY), (topics.presence, FLOAT32_ARRAY)):
        if kinds := published.get("/" + name.lstrip("/")):
            if kind not in kinds:
                return f"{name} must be {kind}, not {kinds[0]}."
            return f"{name} has a publisher, but it is silent."
    if others := [topic for topic, kinds in published.items() if POSE_ARRAY in kinds]:
        return f"Should topics.players be {' or '.join(others)}?"
    return "Start your detector, or give --points to use the built-in one."
