"""Standard messages to and from our types. Every float is cast, as rclpy silently garbles any other number."""

import math
from collections.abc import Mapping

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, Pose, PoseArray, Quaternion
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray, Header

from tioc_ros.angles import from_ros_rad, to_ros_rad
from tioc_ros.arrays import Floats
from tioc_ros.files.bag.cdr import COURT_FRAME, LEAST_SCORE, NS_PER_S, PoseArrays

DIAGNOSTICS_TOPIC = "/diagnostics"


def any_publisher(depth: int) -> QoSProfile:
    """Return a subscription's QoS that hears reliable and best-effort publishers alike."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def ros_time_s(node: Node) -> float:
    return float(node.get_clock().now().nanoseconds / NS_PER_S)


def to_stamp(time_s: float) -> Time:
    whole_s = math.floor(time_s)
    carry_s, nanosec = divmod(round((time_s - whole_s) * NS_PER_S), NS_PER_S)
    return Time(sec=whole_s + carry_s, nanosec=nanosec)


def stamp_s(stamp: Time) -> float:
    return float((stamp.sec * NS_PER_S + stamp.nanosec) / NS_PER_S)


def players_message(time_s: float, people: Floats) -> PoseArray:
    """Pack (people, 3) as x_m, y_m and score. As in bags, the score is the length of the quaternion."""
    poses = [
        Pose(position=Point(x=x_m, y=y_m), orientation=Quaternion(w=max(score, LEAST_SCORE)))
        for x_m, y_m, score in people.astype(float).tolist()
    ]
    return PoseArray(header=Header(stamp=to_stamp(time_s), frame_id=COURT_FRAME), poses=poses)


def frame_from(data: bytes) -> tuple[float, Floats]:
    """Return the stamp and the (people, 3) of a serialised PoseArray, far sooner than rclpy makes its objects."""
    decoder = PoseArrays()
    decoder.add(0, data)
    return int(decoder.times_ns()[1][0]) / NS_PER_S, decoder.people()


def presence_from(message: Float32MultiArray) -> Floats:
    return np.array(message.data, dtype=float)


def joint_message(time_s: float, joint: str, pan_deg: float, speed_deg_s: float | None = None) -> JointState:
    velocity = [] if speed_deg_s is None else [to_ros_rad(float(speed_deg_s))]
    header = Header(stamp=to_stamp(time_s))
    return JointState(header=header, name=[joint], position=[to_ros_rad(float(pan_deg))], velocity=velocity)


def joint_from(message: JointState, joint: str) -> tuple[float, float | None] | None:
    """Return the joint's pan_deg and, if given, its speed_deg_s. None if the message has no finite pan for it."""
    pan_rad = dict(zip(message.name, message.position, strict=False)).get(joint, math.nan)
    speed_rad_s = dict(zip(message.name, message.velocity, strict=False)).get(joint, math.nan)
    if not math.isfinite(pan_rad):
        return None
    return from_ros_rad(pan_rad), from_ros_rad(speed_rad_s) if math.isfinite(speed_rad_s) else None


def diagnostics_message(node: Node, level: bytes, summary: str, values: Mapping[str, object]) -> DiagnosticArray:
    """Return the node's state for DIAGNOSTICS_TOPIC. `level` is DiagnosticStatus.OK, WARN or ERROR."""
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    name = node.get_fully_qualified_name()
    status = DiagnosticStatus(level=level, name=name, message=summary, hardware_id="tioc", values=pairs)
    return DiagnosticArray(header=Header(stamp=node.get_clock().now().to_msg()), status=[status])
