"""Listens to a rig's topics for a moment, and prints what it heard as JSON, for `tioc check`."""

import json
import time
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray

from tioc_ros.nodes.diagnostics import DIAGNOSTICS_TOPIC
from tioc_ros.nodes.messages import any_publisher, ros_time_s, stamp_s
from tioc_ros.nodes.parameters import declare_argument, declare_settings
from tioc_ros.nodes.runner import Finished, run_node, steady_timer
from tioc_ros.settings.joints import Joints
from tioc_ros.settings.topics import Topics

MOST_MESSAGES = 1000
CHECK_PERIOD_S = 0.1


class ListenerNode(Node):
    """Each message becomes [arrival_s, age_s or null, content]: positions, a vector's length, or joint names."""

    def __init__(self) -> None:
        super().__init__("listener", start_parameter_services=False)
        duration_s = declare_argument(self, "duration_s", 3.0, "How long to listen.")
        settings = declare_settings(self, Topics, Joints)
        topics, joints = settings.topics, settings.joints
        wanted = {
            "players": (topics.players, PoseArray, lambda one: [(p.position.x, p.position.y) for p in one.poses]),
            "presence": (topics.presence, Float32MultiArray, lambda one: len(one.data)),
            "head": (topics.head, JointState, lambda one: one.name),
            "joints": (joints.state_topic, JointState, lambda one: one.name),
        }
        self._heard: dict[str, list[Any]] = {role: [] for role in wanted}
        self._command_topic = joints.command_topic
        for role, (topic, kind, content) in wanted.items():
            self.create_subscription(kind, topic, partial(self._note, self._heard[role], content), any_publisher(10))
        self._diagnostics: dict[str, list[dict[str, str]]] = {}
        self.create_subscription(DiagnosticArray, DIAGNOSTICS_TOPIC, self._on_diagnostics, any_publisher(10))
        # Discovery can take seconds, so the time counts from the first message, and silence gets twice as long.
        self._duration_s, self._end_s = duration_s, time.monotonic() + 2 * duration_s
        steady_timer(self, CHECK_PERIOD_S, self._finish_if_due)

    def _note(self, heard: list[Any], content: Any, message: Any) -> None:
        sent_s = stamp_s(message.header.stamp) if hasattr(message, "header") else 0.0
        if not any(self._heard.values()):
            self._end_s = time.monotonic() + self._duration_s
        if len(heard) < MOST_MESSAGES:
            heard.append((time.monotonic(), ros_time_s(self) - sent_s if sent_s else None, content(message)))

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            self._diagnostics.setdefault(status.name, []).append({one.key: one.value for one in status.values})

    def _finish_if_due(self) -> None:
        if time.monotonic() < self._end_s:
            return
        published = {
            topic: sorted({one.topic_type for one in self.get_publishers_info_by_topic(topic)})
            for topic, _ in self.get_topic_names_and_types()
        }
        takers = self.get_subscriptions_info_by_topic(self._command_topic) if self._command_topic else []
        graph = {"published": published, "command_types": [one.topic_type for one in takers]}
        print(json.dumps(self._heard | graph | {"diagnostics": self._diagnostics}))
        raise Finished


def main() -> int:
    return run_node(ListenerNode)


if __name__ == "__main__":
    raise SystemExit(main())
