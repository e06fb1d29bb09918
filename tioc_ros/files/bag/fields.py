"""Message types, joint names and units, shared by bags and nodes: rosbags and rclpy name the fields alike."""

import math
from typing import Any

import numpy as np

from tioc_ros.angles import to_ros_rad
from tioc_ros.arrays import Floats

POSE_ARRAY = "geometry_msgs/msg/PoseArray"
JOINT_STATE = "sensor_msgs/msg/JointState"
FLOAT32_ARRAY = "std_msgs/msg/Float32MultiArray"
FLOAT64_ARRAY = "std_msgs/msg/Float64MultiArray"
COURT_FRAME = "court"
TILT_JOINT, ZOOM_JOINT = "tilt", "zoom"
# A PoseArray has no field for scores, so a bag has them on a topic beside it: `players/scores`.
SCORES_SUFFIX = "/scores"


def joint_names(pan_joint: str) -> dict[str, str]:
    """Map each angle of a Track, such as pan_deg, to its joint's name, in the order of a JointState."""
    others = {"tilt_deg": TILT_JOINT, "fov_deg": ZOOM_JOINT}
    return {"pan_deg": pan_joint} | {angle: joint for angle, joint in others.items() if joint != pan_joint}


def rad_per_deg(joint: str) -> float:
    """Return the factor from our degrees to a joint's radians. In ROS (REP 103), left and down are positive."""
    return math.radians(1.0) if joint == ZOOM_JOINT else float(to_ros_rad(1.0))


def angles_deg(joint_state: Any, pan_joint: str) -> list[float]:
    """Return the angles of `joint_names`, with NaN for each that the message lacks."""
    positions_rad = dict(zip(joint_state.name, joint_state.position, strict=False))
    return [positions_rad.get(joint, math.nan) / rad_per_deg(joint) for joint in joint_names(pan_joint).values()]


def position_and_score(pose: Any) -> tuple[float, float, float, float]:
    """Return x, y, z and the score, which is 1 unless the orientation is the short quaternion (0, 0, 0, score)."""
    point, turn = pose.position, pose.orientation
    is_score = 0 < turn.w < 1 and turn.x == turn.y == turn.z == 0
    return point.x, point.y, point.z, turn.w if is_score else 1.0


def pose_rows(pose_array: Any) -> Floats:
    """Return (poses, 4) of x, y, z and score."""
    return np.array([position_and_score(pose) for pose in pose_array.poses], float).reshape(-1, 4)
