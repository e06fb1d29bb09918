"""The controller's timer: from activation until the camera is at rest again."""

import math
import time
from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import String

from tioc_ros.camera.control.pacing import TickGrid
from tioc_ros.camera.control.takeover import Takeover
from tioc_ros.camera.policy import Command, HeadState, Mode, Override, Policy
from tioc_ros.files.bag.stamps import NS_PER_S
from tioc_ros.nodes.inputs import LiveSubscriptions
from tioc_ros.nodes.messages import any_publisher, ros_time_s
from tioc_ros.nodes.ownership import PERSON, owner_topic, signature
from tioc_ros.nodes.runner import steady_timer
from tioc_ros.settings.camera import AXES
from tioc_ros.settings.topics import Topics

# Enough for a /clock slower than the ticks. After a longer hold-up, old commands are of no use to anyone.
_MAX_COMMANDS_AT_ONCE = 4
_OWNER_TIMEOUT_S = 0.5
_MOVED_DEG = 0.1


class LiveLoop:
    """Starts from the head's measured angles if there is a head to hear, or else from the `last` command before it."""

    def __init__(
        self,
        node: Node,
        topics: Topics,
        policy: Policy,
        takeover: Takeover,
        send: Callable[[Command, str, bool], None],
        wait_for_head: bool,
        last: Command | None,
    ) -> None:
        self._node, self._policy, self._takeover, self._send = node, policy, takeover, send
        self._wait_for_head, self._earlier = wait_for_head, last
        self._command: Command | None = None
        self.waiting_for_head, self._is_quitting = wait_for_head, False
        self.inputs = LiveSubscriptions(node, topics, takeover)
        self._signature, self._owner, self._owner_heard_s = signature(node), "", -math.inf
        topic = owner_topic(node, topics.command)
        self._owners = node.create_subscription(String, topic, self._on_owner, any_publisher(1))
        policy.reset()
        self._timer = steady_timer(node, policy.period_s, self._tick)
        simulated = node.get_parameter("use_sim_time").value
        self.grid = TickGrid(self._timer.timer_period_ns / NS_PER_S, simulated, *_both_clocks_s(node))
        self._timer.reset()

    @property
    def other_owner(self) -> str:
        """The head's owner as the driver publishes it, if that is not this controller."""
        return self._owner if time.monotonic() - self._owner_heard_s < _OWNER_TIMEOUT_S else ""

    def close(self) -> None:
        """Brake as hard as the limits allow, and return once the command is at rest."""
        self._node.destroy_timer(self._timer)
        self._node.destroy_subscription(self._owners)
        self.inputs.close()
        self._is_quitting = True
        while self._command is not None and any(speed_deg_s for _, speed_deg_s in self._command.joints.values()):
            self._advance(Override(Mode.HOLD))
            time.sleep(self._policy.period_s / 4)

    def _on_owner(self, message: String) -> None:
        self._owner, self._owner_heard_s = "" if message.data == self._signature else message.data, time.monotonic()
        if self._owner == PERSON:
            self._takeover.remote(self._owner_heard_s)

    def _tick(self) -> None:
        self._advance(self._takeover.override(time.monotonic()))

    def _advance(self, override: Override | None) -> None:
        stamps_s = self.grid.due(*_both_clocks_s(self._node))
        if not stamps_s:
            return
        frames, head = self.inputs.take()
        if self.other_owner not in ("", PERSON):
            self._start_afresh()
            return
        if self.other_owner and head and self._command and _has_moved(head, self._command):
            self._start_afresh()
        if self._command is None:
            self.waiting_for_head = head is None and (self._wait_for_head or self.inputs.head_is_published())
            if self.waiting_for_head:
                return
            if head is None and self._earlier is not None:
                head = HeadState(stamps_s[-1], *_angles_deg(self._earlier))
            del stamps_s[:-1]
        commands = [self._policy.step(stamp_s, override=override) for stamp_s in stamps_s[:-1]]
        self._command = self._policy.step(stamps_s[-1], frames, head, override)
        for command in filter(None, [*commands, self._command][-_MAX_COMMANDS_AT_ONCE:]):
            self._send(command, self._signature, self._is_quitting)

    def _start_afresh(self) -> None:
        """Have the next command start at rest from the head's measured angles."""
        self._command = None
        self._policy.reset()


def _angles_deg(command: Command) -> list[float]:
    """Return the pan, the tilt and the field of view, with NaN for an axis that is off."""
    return [command.joints.get(name, (math.nan,))[0] for name in AXES]


def _has_moved(head: HeadState, command: Command) -> bool:
    pairs = zip(head[1:], _angles_deg(command), strict=True)
    return any(seen_deg is not None and abs(seen_deg - told_deg) > _MOVED_DEG for seen_deg, told_deg in pairs)


def _both_clocks_s(node: Node) -> tuple[float, float]:
    """Return steady and ROS time at one moment. A pause between the readings would look like a clock's jump."""
    readings = [(time.monotonic(), ros_time_s(node), time.monotonic()) for _ in range(3)]
    return min(readings, key=lambda one: one[2] - one[0])[:2]
