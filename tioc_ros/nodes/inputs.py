"""The controller's subscriptions, and what has come on them since its last tick."""

import heapq
import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray, Vector3
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float32MultiArray, Float64MultiArray

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.frame_filter import MAX_FRAMES_PER_TICK
from tioc_ros.camera.control.takeover import Takeover
from tioc_ros.camera.policy import Command, HeadState, Mode, Policy
from tioc_ros.camera.world.recording import Frame
from tioc_ros.nodes.lockstep import LOSSLESS, SCHEDULE_TOPIC, Event, event_of
from tioc_ros.nodes.messages import angles_from, any_publisher, ball_from, people_from, ros_time_s, stamp_or_now_s
from tioc_ros.settings.topics import Topics

NUDGE_TOPIC, SHOT_TOPIC = "~/nudge", "~/shot"
# Positions say more than presence vectors, so the vectors count only when positions have stopped for this long.
_PREFER_POSITIONS_S = 1.0


class Subscriptions:
    """The ball, and the players as positions or presence vectors. A message with no stamp is stamped as it arrives."""

    def __init__(self, node: Node, topics: Topics, qos: Any) -> None:
        self._node, self._topics = node, topics
        self._subscriptions: list[Any] = []
        self._positions_at_s = -math.inf
        self.frame_count = 0
        self.people: Floats | None = None
        self._subscribe(PoseArray, topics.ball, self._on_ball, qos)
        self._subscribe(PoseArray, topics.players, self._on_positions, qos)
        self._subscribe(Float32MultiArray, topics.presence, self._on_presence, qos)

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _subscribe(self, kind: type, topic: str, callback: Callable[[Any], None], qos: Any) -> None:
        # The executor polls each default handler of QoS events at every message, and a replay has no use for them.
        events = SubscriptionEventCallbacks(use_default_callbacks=qos is not LOSSLESS)
        self._subscriptions.append(self._node.create_subscription(kind, topic, callback, qos, event_callbacks=events))

    def _on_positions(self, message: PoseArray) -> None:
        self._positions_at_s = time.monotonic()
        self._add(Frame(stamp_or_now_s(self._node, message), people=people_from(message)))

    def _on_ball(self, message: PoseArray) -> None:
        self._add(Frame(stamp_or_now_s(self._node, message), ball=ball_from(message)))

    def _on_presence(self, message: Float32MultiArray) -> None:
        self._add(Frame(ros_time_s(self._node), presence=np.array(message.data, dtype=float)))

    def _add(self, frame: Frame) -> None:
        if frame.ball is None:
            self.frame_count += 1
            self.people = frame.people


class LiveSubscriptions(Subscriptions):
    """Also the head and a person's wishes. Of a burst, only the newest frames of the players and of the ball stay."""

    def __init__(self, node: Node, topics: Topics, takeover: Takeover) -> None:
        super().__init__(node, topics, any_publisher(MAX_FRAMES_PER_TICK))
        self._frames: deque[Frame] = deque(maxlen=MAX_FRAMES_PER_TICK)
        self._ball_frames: deque[Frame] = deque(maxlen=MAX_FRAMES_PER_TICK)
        self._head: HeadState | None = None
        self._takeover = takeover
        # A JointState topic may carry other joints' news between the pan's.
        self._subscribe(JointState, topics.head, self._on_head, any_publisher(10))
        self._subscribe(Joy, topics.joy, self._on_joy, any_publisher(10))
        self._subscribe(Vector3, NUDGE_TOPIC, self._on_nudge, any_publisher(1))
        self._subscribe(JointState, SHOT_TOPIC, self._on_shot, 1)

    def take(self) -> tuple[list[Frame], HeadState | None]:
        taken = list(heapq.merge(self._ball_frames, self._frames, key=lambda frame: frame.time_s)), self._head
        self._frames.clear()
        self._ball_frames.clear()
        self._head = None
        return taken

    def head_is_published(self) -> bool:
        return bool(self._node.count_publishers(self._node.resolve_topic_name(self._topics.head)))

    def _add(self, frame: Frame) -> None:
        super()._add(frame)
        (self._frames if frame.ball is None else self._ball_frames).append(frame)

    def _on_presence(self, message: Float32MultiArray) -> None:
        if time.monotonic() - self._positions_at_s > _PREFER_POSITIONS_S:
            super()._on_presence(message)

    def _on_head(self, message: JointState) -> None:
        if "pan_deg" in (angles := angles_from(message, self._topics.joint)):
            self._head = HeadState(stamp_or_now_s(self._node, message), **angles)

    def _on_shot(self, message: JointState) -> None:
        if angles := angles_from(message, self._topics.joint):
            self._takeover.request(Mode.SHOT, (angles.get("pan_deg"), angles.get("tilt_deg"), angles.get("fov_deg")))

    def _on_nudge(self, message: Vector3) -> None:
        self._takeover.nudge(time.monotonic(), message.x, message.y, message.z)

    def _on_joy(self, message: Joy) -> None:
        self._takeover.stick(time.monotonic(), message.axes, message.buttons)


class Lockstep(Subscriptions):
    """Also the player's schedule. Each topic has a queue, as only messages on one topic are sure to come in order."""

    def __init__(self, node: Node, topics: Topics, policy: Policy, send: Callable[[Command], None]) -> None:
        super().__init__(node, topics, LOSSLESS)
        self._policy, self._send = policy, send
        self._events: deque[tuple[float, float]] = deque()
        self._frames: dict[float, deque[Frame]] = {
            Event.POSITIONS: deque(),
            Event.PRESENCE: deque(),
            Event.BALL: deque(),
        }
        self._handed: list[Frame] = []
        self._offset_s = 0.0
        self._subscribe(Float64MultiArray, SCHEDULE_TOPIC, self._on_schedule, LOSSLESS)

    def _on_schedule(self, message: Float64MultiArray) -> None:
        self._events.extend(zip(message.data[::2], message.data[1::2], strict=False))
        self._proceed()

    def _add(self, frame: Frame) -> None:
        super()._add(frame)
        self._frames[event_of(frame)].append(frame)
        self._proceed()

    def _proceed(self) -> None:
        """Carry out the schedule, up to the first frame that has not come."""
        while self._events:
            event, time_s = self._events[0]
            if event in self._frames:
                if not self._frames[event]:
                    return
                self._handed.append(self._frames[event].popleft()._replace(time_s=time_s))
            elif event == Event.SEQUENCE:
                self._policy.reset()
                self._offset_s = time_s
            else:
                command, self._handed = self._policy.step(time_s, self._handed), []
                if command is not None:
                    self._send(command._replace(time_s=time_s + self._offset_s))
            self._events.popleft()
