"""Shots: what to look at, in units of the field, and the angles that show it from a viewpoint.

A shot is a row of x, y and width. x and y run from −1 to 1 between the lines. The width is that of the picture at the
point, in lengths of the field. Angles are a row of pan, tilt and field of view, in the order of `AXES`.
"""

import math

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.compiled import compiled
from tioc_ros.settings.camera import Court

# Cameras aim at the players' chests.
_AIM_HEIGHT_M = 1.0
_FURTHEST_FIELDS = 5.0
Geometry = tuple[float, float, float, float, float, float, float]


def geometry_of(court: Court, view: Viewpoint) -> Geometry:
    """Return the field's size and the viewpoint as a flat tuple, for compiled code."""
    place = view.x_m, view.y_m, max(view.z_m - _AIM_HEIGHT_M, 0.1), view.zero_bearing_deg, view.zero_tilt_deg
    return court.length_m, court.width_m, *map(float, place)  # type: ignore[return-value]


@compiled
def shots_along(pan_deg: Floats, y: Floats, fov_deg: Floats, geometry: Geometry) -> Floats:
    """Return (pans, 3): the shots where each line of sight reaches the depth `y`, or a far point if it never does."""
    length_m, width_m, camera_x_m, camera_y_m, _, zero_deg, _ = geometry
    shots = np.empty((len(pan_deg), 3))
    for index in range(len(shots)):
        bearing_rad, depth_m = math.radians(pan_deg[index] + zero_deg), (y[index] + 1) * width_m / 2 - camera_y_m
        depth_m, furthest_m = max(depth_m, 0.5), _FURTHEST_FIELDS * length_m - camera_y_m
        range_m = depth_m / max(math.cos(bearing_rad), depth_m / furthest_m)
        shots[index, 0] = 2 * (camera_x_m + range_m * math.sin(bearing_rad)) / length_m - 1
        shots[index, 1] = 2 * (camera_y_m + range_m * math.cos(bearing_rad)) / width_m - 1
        shots[index, 2] = 2 * range_m * math.tan(math.radians(min(max(fov_deg[index], 0.1), 170.0)) / 2) / length_m
    return shots


@compiled
def angles_of(shots: Floats, geometry: Geometry, near_pan_deg: float) -> Floats:
    """Return (3, shots): pan, tilt and field of view in degrees. Pans are wrapped to within 180 of `near_pan_deg`."""
    length_m, width_m, camera_x_m, camera_y_m, height_m, zero_deg, zero_tilt_deg = geometry
    angles_deg = np.empty((3, len(shots)))
    for index in range(len(shots)):
        along_m = (shots[index, 0] + 1) * length_m / 2 - camera_x_m
        across_m = (shots[index, 1] + 1) * width_m / 2 - camera_y_m
        turn_deg, range_m = math.degrees(math.atan2(along_m, across_m)) - zero_deg, math.hypot(along_m, across_m)
        angles_deg[0, index] = turn_deg - 360.0 * np.rint((turn_deg - near_pan_deg) / 360.0)
        angles_deg[1, index] = -math.degrees(math.atan2(height_m, range_m)) - zero_tilt_deg
        angles_deg[2, index] = 2 * math.degrees(math.atan2(shots[index, 2] * length_m / 2, range_m))
    return angles_deg


def depth_of(pan_deg: Floats, tilt_deg: Floats, geometry: Geometry) -> Floats:
    """Return the y of the shots that these angles show."""
    _, width_m, _, camera_y_m, height_m, zero_deg, zero_tilt_deg = geometry
    range_m = height_m / np.tan(np.radians(np.clip(-tilt_deg - zero_tilt_deg, 1.0, 89.0)))
    return np.asarray(2 * (camera_y_m + range_m * np.cos(np.radians(pan_deg + zero_deg))) / width_m - 1)
