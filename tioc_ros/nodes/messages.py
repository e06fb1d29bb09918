"""Standard messages to and from our types. Every float is cast, as rclpy silently garbles any other number."""

import math
from array import array
from collections.abc import Mapping

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseArray
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image, JointState
from std_msgs.msg import Header

from tioc_ros.arrays import Floats
from tioc_ros.files.bag.fields import COURT_FRAME, TILT_JOINT, ZOOM_JOINT, joint_names, pose_rows, rad_per_deg
from tioc_ros.files.bag.stamps import NS_PER_S, stamp_ns

Joint = tuple[float, float | None]
"""A joint's angle in degrees and, if known, its speed in deg/s. Signs are a Track's: right, up and wider."""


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
    return stamp_ns(stamp) / NS_PER_S


def stamp_or_now_s(node: Node, message: PoseArray | JointState | Image | CompressedImage) -> float:
    """Return a message's time. One with no stamp is taken to have been sent just now."""
    return stamp_s(message.header.stamp) or ros_time_s(node)


def jpeg_message(time_s: float, jpeg: bytes) -> CompressedImage:
    return CompressedImage(header=Header(stamp=to_stamp(time_s)), format="jpeg", data=array("B", jpeg))


def players_message(time_s: float, people: Floats) -> PoseArray:
    """Pack rows of x_m, y_m and score. Scores are not sent."""
    return _pose_array(time_s, np.column_stack([people[:, :2], np.zeros(len(people)), np.ones(len(people))]))


def ball_message(time_s: float, candidates: Floats) -> PoseArray:
    """Pack rows of x_m, y_m, z_m and score. An unknown height stays NaN."""
    return _pose_array(time_s, candidates)


def _pose_array(time_s: float, rows: Floats) -> PoseArray:
    poses = [Pose() for _ in rows]
    for pose, row in zip(poses, rows.astype(float).tolist(), strict=True):
        pose.position.x, pose.position.y, pose.position.z, pose.orientation.w = row
    return PoseArray(header=Header(stamp=to_stamp(time_s), frame_id=COURT_FRAME), poses=poses)


def people_from(message: PoseArray) -> Floats:
    """Return rows of x_m, y_m and a score of 1."""
    people = pose_rows(message)[:, :3]
    people[:, 2] = 1.0
    return people


def ball_from(message: PoseArray) -> Floats:
    """Return rows of x_m, y_m, z_m and score."""
    return pose_rows(message)


def joints_message(time_s: float, pan_joint: str, joints: Mapping[str, Joint]) -> JointState:
    """Pack joints by axis name, with the pan renamed to `pan_joint`. Speeds are sent only if every joint has one."""
    named = {pan_joint if name == "pan" else name: joint for name, joint in joints.items()}
    velocity = [float(speed) * rad_per_deg(name) for name, (_, speed) in named.items() if speed is not None]
    return JointState(
        header=Header(stamp=to_stamp(time_s)),
        name=list(named),
        position=[float(angle) * rad_per_deg(name) for name, (angle, _) in named.items()],
        velocity=velocity if len(velocity) == len(named) else [],
    )


def angles_message(
    time_s: float, pan_joint: str, pan_deg: float, tilt_deg: float | None = None, fov_deg: float | None = None
) -> JointState:
    """Like `joints_message`, for angles whose speeds are not known."""
    every = {"pan": pan_deg, TILT_JOINT: tilt_deg, ZOOM_JOINT: fov_deg}
    return joints_message(
        time_s, pan_joint, {name: (angle, None) for name, angle in every.items() if angle is not None}
    )


def angles_from(message: JointState, pan_joint: str) -> dict[str, float]:
    """Return those of pan_deg, tilt_deg and fov_deg that the message has."""
    return {name: found[0] for name, joint in joint_names(pan_joint).items() if (found := joint_from(message, joint))}


def joint_from(message: JointState, joint: str) -> Joint | None:
    """Return the pan's joint, TILT_JOINT or ZOOM_JOINT. None if the message has no finite position for it."""
    angle_deg = dict(zip(message.name, message.position, strict=False)).get(joint, math.nan) / rad_per_deg(joint)
    speed_deg_s = dict(zip(message.name, message.velocity, strict=False)).get(joint, math.nan) / rad_per_deg(joint)
    return (angle_deg, speed_deg_s if math.isfinite(speed_deg_s) else None) if math.isfinite(angle_deg) else None
