"""How far a view is from the end of the wide picture."""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from tioc_ros.angles import wrapped_deg
from tioc_ros.arrays import Bools, Floats
from tioc_ros.errors import InputError
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Planes
from tioc_ros.vision.view import View, bearing_and_tilt_deg

_MAP_PIXELS = 130_000
_SURROUND_PX = 100
_BLACK_LEVEL = 8
# With less lit than this, the picture is fading in or covered. A fisheye's circle fills 44% of a 16:9 frame.
_MIN_LIT_SHARE = 0.3
_MAX_FOV_DEG = 125.0
_SPARE_SHARE = 0.03


class Bounds:
    """The wide picture's frame, less any black border in it, such as a fisheye or a stitched panorama has."""

    def __init__(self, head: VirtualHead) -> None:
        self.head = head
        wide_size = np.array(head.wide.size)
        self._size = Size(*np.ceil(wide_size * min(1, np.sqrt(_MAP_PIXELS / wide_size.prod()))).astype(int).tolist())
        self._lit: Bools | None = None
        self._lit_before: Bools | None = None
        self._measure(np.ones(self._size[::-1], bool))
        self.widest_deg = self._widest_pose_deg()
        """The pose of the widest view that fits in the frame."""

    def clearance(self, poses_deg: Floats, wide: View) -> Floats:
        """Return how far inside each point of each pose's outline is, in pixels of a small map. Outside is negative."""
        scale = np.divide(self._size, wide.size)
        pixels = (wide.pixels_along(self.head.outline(poses_deg)) + 0.5) * scale + _SURROUND_PX - 0.5
        u_px, v_px = np.moveaxis(np.nan_to_num(pixels), -1, 0)
        return np.asarray(map_coordinates(self._distance_px, [v_px, u_px], float, order=1, mode="nearest"))

    def first_inside(self, poses_deg: Floats, wide: View) -> int | None:
        """Return the index of the first pose whose whole view lies in the picture."""
        inside = np.flatnonzero(self.clearance(poses_deg, wide).min(axis=-1) >= 0)
        return int(inside[0]) if len(inside) else None

    def learn_border(self, planes: Planes) -> None:
        """The first proper picture shows the border. What is lit in two later ones was only dark."""
        lit = np.maximum.reduce(cv2.split(planes.picture(self._size))) > _BLACK_LEVEL
        if lit.mean() < _MIN_LIT_SHARE:
            return
        known = lit if self._lit is None else self._lit | (lit & self._lit_before)
        if self._lit is None or (known != self._lit).any():
            # A border reaches the frame's edge: a black shirt or doorway does not.
            parts = cv2.connectedComponents(np.pad(~known, 1, constant_values=True).astype(np.uint8), None, 4)[1]
            border = (parts == parts[0, 0])[1:-1, 1:-1]
            # Its rim is blurred, and so counted as lit.
            self._measure(cv2.dilate(border.astype(np.uint8), np.ones((3, 3), np.uint8)) == 0)
            known = ~border
        self._lit, self._lit_before = known, lit

    def _measure(self, usable: Bools) -> None:
        mask = np.pad(usable, _SURROUND_PX).astype(np.uint8)
        inside_px, outside_px = (cv2.distanceTransform(one, cv2.DIST_L2, 5) for one in (mask, 1 - mask))
        # Blurring evens out the steps of a slanting border.
        self._distance_px = cv2.blur(np.where(mask, inside_px - 0.5, 0.5 - outside_px), (5, 5))

    def _widest_pose_deg(self) -> Floats:
        bearing_deg, tilt_deg = bearing_and_tilt_deg(self.head.wide.directions(self.head.wide.size.centre_px))
        pan_deg = wrapped_deg(bearing_deg - self.head.viewpoint.zero_bearing_deg)
        tilts_deg = tilt_deg + np.linspace(-8, 8, 17)
        fovs_deg = np.geomspace(_MAX_FOV_DEG, 2, 100)
        poses_deg = np.stack(np.broadcast_arrays(pan_deg, tilts_deg, fovs_deg[:, None]), axis=-1).reshape(-1, 3)
        if (index := self.first_inside(poses_deg, self.head.wide)) is None:
            raise InputError("by these points, the wide picture is too narrow to cut a film from; are they metres?")
        return np.asarray(poses_deg[index] * (1, 1, 1 - _SPARE_SHARE))
