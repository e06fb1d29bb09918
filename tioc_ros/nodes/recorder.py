"""The recorder node: writes the players, the ball and the operator's pan into a bag that outlives a crash."""

import time
from collections import Counter
from functools import partial
from pathlib import Path

from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray

from tioc_ros.camera.world.recording import SEQUENCE_GAP_S
from tioc_ros.faults import Code
from tioc_ros.files.atomic import require_vacant
from tioc_ros.files.bag import fields
from tioc_ros.files.bag.writer import GrowingBag, growing_bag
from tioc_ros.files.manifest import Manifest, unless_default
from tioc_ros.nodes.diagnostics import Diagnostics
from tioc_ros.nodes.messages import any_publisher
from tioc_ros.nodes.parameters import declare_argument, declare_settings
from tioc_ros.nodes.runner import run_node, spin, steady_timer
from tioc_ros.settings.camera import Court
from tioc_ros.settings.topics import Topics

SAVE_PERIOD_S = 0.25
REPORT_PERIOD_S = 2 * SEQUENCE_GAP_S
# Enough for the messages that come while a slow disk holds up a save.
QUEUE_DEPTH = 2000
_STORED = Topics()
_TYPES = {
    _STORED.players: fields.POSE_ARRAY,
    _STORED.ball: fields.POSE_ARRAY,
    _STORED.presence: fields.FLOAT32_ARRAY,
    _STORED.operator: fields.JOINT_STATE,
}


class Recorder(Node):
    """Messages are stored as they came, under the default topic names, so that the trainer needs no options."""

    def __init__(self) -> None:
        super().__init__("recorder")
        out = declare_argument(self, "out", "", "The bag's folder, which must be new. Empty names it by the time.")
        self._simulated = declare_argument(self, "simulated", False, "Mark the bag as simulated play.")
        settings = declare_settings(self, Topics, Court)
        self._topics, self._court = settings.topics, unless_default(settings.court)
        self._path = Path(out or time.strftime("recording_%Y_%m_%d-%H_%M_%S")).expanduser()
        self._counts: Counter[str] = Counter()
        self._heard: set[str] = set()
        self._joints: set[str] = set()
        self._diagnostics = Diagnostics(self)

    def record(self) -> None:
        """Record until a signal comes."""
        require_vacant(self._path)
        if self._path.is_dir():
            self._path.rmdir()
        manifest = Manifest(self._simulated, self._topics.joint, self._court)
        with growing_bag(self._path, _TYPES, manifest, self._path) as bag:
            for kind, topic, name in (
                (PoseArray, self._topics.players, _STORED.players),
                (PoseArray, self._topics.ball, _STORED.ball),
                (Float32MultiArray, self._topics.presence, _STORED.presence),
                (JointState, self._topics.operator, _STORED.operator),
            ):
                self.create_subscription(
                    kind, topic, partial(self._add, bag, name), any_publisher(QUEUE_DEPTH), raw=True
                )
            steady_timer(self, SAVE_PERIOD_S, bag.save)
            steady_timer(self, REPORT_PERIOD_S, self._report)
            self.get_logger().info(f"Recording into {self._path}")
            spin(self)
        counts = ", ".join(f"{count} on {name}" for name, count in self._counts.items()) or "none"
        self.get_logger().info(f"Wrote {self._path}; messages: {counts}")

    def _add(self, bag: GrowingBag, name: str, data: bytes) -> None:
        bag.add(name, self.get_clock().now().nanoseconds, data)
        self._counts[name] += 1
        self._heard.add(name)
        if name == _STORED.operator and self._topics.joint not in self._joints:
            self._joints.update(deserialize_message(data, JointState).name)

    def _report(self) -> None:
        """Report missing inputs during the game, while they can still be mended."""
        problems = []
        if not self._heard & {_STORED.players, _STORED.presence}:
            problems.append(f"no players on {self.resolve_topic_name(self._topics.players)}")
        if _STORED.operator not in self._heard:
            problems.append(f"no pan on {self.resolve_topic_name(self._topics.operator)}")
        elif self._topics.joint not in self._joints:
            problems.append(f"no joint '{self._topics.joint}' among {', '.join(sorted(self._joints))}")
        self._heard.clear()
        fault = Code.RECORDING_INCOMPLETE.fault(cause="; ".join(problems)) if problems else None
        self._diagnostics.report([fault], "recording the players and the operator", {"bag": self._path, **self._counts})


def main() -> int:
    return run_node(Recorder, Recorder.record)


if __name__ == "__main__":
    raise SystemExit(main())
