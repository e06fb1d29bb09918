"""The driver node's output for a head that has a ROS driver: ros2_control's controllers, or flir_ptu."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from tioc_ros.angles import from_ros_rad, to_ros_rad
from tioc_ros.faults import Code, Fault
from tioc_ros.nodes import velocity_guard
from tioc_ros.nodes.messages import any_publisher, stamp_or_now_s, to_stamp
from tioc_ros.nodes.runner import steady_timer
from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.rigs.claim import claim_topic
from tioc_ros.rigs.driver import OnReading
from tioc_ros.rigs.guard import PERIOD_S as GUARD_PERIOD_S
from tioc_ros.rigs.guard import Guard
from tioc_ros.rigs.joints import TRAJECTORY_HORIZON_S, JointFollower, RollingTrajectory
from tioc_ros.rigs.watchdog import Target, Watchdog
from tioc_ros.settings.resolved import Settings

FLIR_LINK_ERROR = -1.0
FLIR_SLOWEST_DEG_S = 1.0
FLIR_HORIZON_S = 0.3
"""flir_ptu's goal lies this far ahead, so that the head does not brake for it, yet stops soon if we die."""
CLOCK_SAMPLES = 50
# The message type and the rate in Hz. Each message costs flir_ptu four exchanges on a serial line.
_KINDS = {
    "position": (Float64MultiArray, 0.0),
    "velocity": (Float64MultiArray, 0.0),
    "trajectory": (JointTrajectory, 20.0),
    "flir_ptu": (JointState, 10.0),
}


@dataclass
class _Joint:
    index: int
    sign: float
    limits: HeadAxis
    watchdog: Watchdog
    follower: JointFollower


class JointOutput:
    """Until every joint's state has arrived, it sends only stops."""

    is_manual = False

    def __init__(
        self,
        node: Node,
        settings: Settings,
        axes: Mapping[str, HeadAxis],
        watchdogs: Mapping[str, Watchdog],
        on_reading: OnReading,
    ) -> None:
        self._node, self._on_reading = node, on_reading
        joints, self._names, self._output = settings.joints, settings.joints.names.split(), settings.joints.output
        topic = node.resolve_topic_name(joints.command_topic)
        self._claim = claim_topic(node.context.get_domain_id(), topic, node.get_fully_qualified_name())
        is_velocity, is_trajectory = self._output == "velocity", self._output == "trajectory"
        self._guard = Guard(velocity_guard.__name__, topic, str(len(self._names))) if is_velocity else None
        delay_s = settings.control.delay_s + TRAJECTORY_HORIZON_S * is_trajectory
        is_up = (self._output == "flir_ptu") != joints.reversed if joints.tilt_up is None else joints.tilt_up
        self._driven: dict[str, _Joint] = {}
        for name, limits in axes.items():
            index = joints.pan_index if name == "pan" else self._names.index(joints.tilt_name)
            sign = -1.0 if (joints.reversed if name == "pan" else is_up) else 1.0
            follower = JointFollower(limits, delay_s, is_velocity)
            self._driven[name] = _Joint(index, sign, limits, watchdogs[name], follower)
        self._trajectories = [RollingTrajectory() for _ in self._driven if is_trajectory]
        self._held_rad: list[float] = []
        self._clock_offsets_s: deque[float] = deque(maxlen=CLOCK_SAMPLES)
        self._sent: list[Target] = []
        """Each driven joint's last setpoint. It is empty while the head is stopped."""
        kind, rate_hz = _KINDS[self._output]
        self._publisher = node.create_publisher(kind, joints.command_topic, 1)
        self._states = node.create_subscription(JointState, joints.state_topic, self._on_state, any_publisher(10))
        self._timer = steady_timer(node, 1 / (rate_hz or max(settings.control.rate_hz, 1 / GUARD_PERIOD_S)), self._tick)

    def faults(self) -> Iterator[Fault]:
        faulty, names, states = Code.JOINTS_FAULTY.fault, " ".join(self._names), self._states.topic_name
        if not self._driven["pan"].follower.has_feedback(time.monotonic()):
            yield faulty(cause=f"No state of {names} comes on {states}; start the head's own driver.")
        if not self._publisher.get_subscription_count():
            yield faulty(cause=f"Nothing listens on {self._publisher.topic_name}; check joints.command_topic.")
        if self._guard and not self._guard.is_ready():
            yield Code.DRIVER_WAITING.fault(cause="The joint waits for its guard; if this lasts, restart the driver.")
        for name, one in self._driven.items():
            if one.follower.is_stuck:
                yield Code.HEAD_STUCK.fault(axis=name)
            if one.follower.goes_the_wrong_way:
                yield faulty(cause=f"The {name} joint turns against its velocity; correct the sign in its own driver.")

    def figures(self) -> dict[str, object]:
        return {"head": self._output, "told_deg_s": f"{self._sent[0].speed_deg_s if self._sent else 0:.2f}"}

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_subscription(self._states)
        self._stop()
        self._publisher.wait_for_all_acked(Duration(seconds=0.5))
        self._node.destroy_publisher(self._publisher)
        if self._guard:
            self._guard.close()
        self._claim.close()

    def _on_state(self, message: JointState) -> None:
        by_name = dict(zip(message.name, message.position, strict=False))
        state_rad = [by_name.get(name, math.nan) for name in self._names]
        if not math.isfinite(sum(state_rad)) or (self._output == "flir_ptu" and FLIR_LINK_ERROR in state_rad):
            return
        if not self._sent:
            # Held while we drive: following their measurements would let the other joints sag.
            self._held_rad = state_rad
        now_s, angles_deg = time.monotonic(), {}
        self._clock_offsets_s.append(stamp_or_now_s(self._node, message) - now_s)
        for name, one in self._driven.items():
            angles_deg[name] = one.sign * from_ros_rad(state_rad[one.index])
            one.follower.measure(now_s, angles_deg[name])
        self._on_reading(now_s, angles_deg)

    def _tick(self) -> None:
        now_s = time.monotonic()
        if self._guard:
            self._guard.beat()
        is_safe = self._guard is None or self._guard.is_ready()
        driven = self._driven.values()
        setpoints = [one.follower.step(now_s, one.watchdog.target(now_s) if is_safe else None) for one in driven]
        if not any(setpoints):
            self._stop()
            return
        # One message carries all joints, so one that has no setpoint is told to stay.
        measured_deg = [one.sign * from_ros_rad(self._held_rad[one.index]) for one in driven]
        held_deg = [one.position_deg for one in self._sent] or measured_deg
        self._sent = [one or Target(now_s, at_deg, 0.0) for one, at_deg in zip(setpoints, held_deg, strict=True)]
        self._publisher.publish(self._message(self._sent))

    def _stop(self) -> None:
        if self._guard:
            # An earlier driver may have left a velocity in force, so the zeros never cease.
            self._publisher.publish(Float64MultiArray(data=[0.0] * len(self._names)))
        elif self._sent and self._trajectories:
            self._publisher.publish(self._trajectory_message([one.ended() for one in self._trajectories]))
        elif self._sent:
            self._publisher.publish(self._message([one._replace(speed_deg_s=0.0) for one in self._sent]))
        self._sent = []

    def _message(self, setpoints: Sequence[Target]) -> Any:
        if self._trajectories:
            return self._trajectory_message(list(map(RollingTrajectory.extended, self._trajectories, setpoints)))
        if self._output == "velocity":
            return Float64MultiArray(data=self._velocities(setpoints))
        if self._output == "position":
            return Float64MultiArray(data=self._among(self._held_rad, [one.position_deg for one in setpoints]))
        # The follower keeps the end of the range at least this far ahead.
        positions = self._among(self._held_rad, [one.position_at(one.time_s + FLIR_HORIZON_S) for one in setpoints])
        speeds = {
            one.index: math.radians(min(max(abs(setpoint.speed_deg_s), FLIR_SLOWEST_DEG_S), one.limits.max_speed_deg_s))
            for one, setpoint in zip(self._driven.values(), setpoints, strict=True)
        }
        velocity = [speeds.get(index, max(speeds.values())) for index in range(2)]
        return JointState(name=self._names, position=positions, velocity=velocity)

    def _trajectory_message(self, waypoints: list[list[Target]]) -> JointTrajectory:
        """Name all joints, as by default the controller refuses a part, and give times on the controller's clock."""
        start_s = waypoints[0][0].time_s
        points = [
            JointTrajectoryPoint(
                positions=self._among(self._held_rad, [one.position_deg for one in point]),
                velocities=self._velocities(point),
                time_from_start=Duration(seconds=point[0].time_s - start_s).to_msg(),
            )
            for point in zip(*waypoints, strict=True)
        ]
        # Its states' stamps show that clock, and the least delayed shows it best.
        header = Header(stamp=to_stamp(max(start_s + max(self._clock_offsets_s), 0.0)))
        return JointTrajectory(header=header, joint_names=self._names, points=points)

    def _velocities(self, setpoints: Sequence[Target]) -> list[float]:
        return self._among([0.0] * len(self._names), [one.speed_deg_s for one in setpoints])

    def _among(self, others: list[float], driven_deg: list[float]) -> list[float]:
        """Return all joints' values in ROS's units, with the driven joints' replaced."""
        pairs = zip(self._driven.values(), driven_deg, strict=True)
        ours = {one.index: to_ros_rad(one.sign * value_deg) for one, value_deg in pairs}
        return [ours.get(index, value) for index, value in enumerate(others)]
