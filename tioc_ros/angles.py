"""Topics and bags use radians, counter-clockwise positive (REP 103). All else uses degrees, positive to the right."""

import math
from typing import Any

_RAD_PER_DEG = -math.pi / 180


def to_ros_rad(right_deg: Any) -> Any:
    """Convert an angle or a speed, as a number or an array. A Python float stays one, as rclpy needs."""
    return right_deg * _RAD_PER_DEG


def from_ros_rad(counter_clockwise_rad: Any) -> Any:
    """The inverse of `to_ros_rad`."""
    return counter_clockwise_rad / _RAD_PER_DEG


def wrapped_deg(angle_deg: Any) -> Any:
    """Return the same direction from -180 to 180 degrees, as a number or an array."""
    return (angle_deg + 180.0) % 360.0 - 180.0
