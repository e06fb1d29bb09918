"""The virtual head's geometry: what a second camera, in the wide one's place, would see."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.settings.camera import Court
from tioc_ros.settings.film import Film
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.view import Lens, View, smooth_map

HD_ROWS, FULL_HD_ROWS = 720, 1080
# A view that does not tilt faces this height above the court's centre.
_IDLE_AIM_M = 1.2
# Right and up, from -1 to 1, in order round a rectangle.
_OUTLINE = np.stack([np.interp(np.arange(48) / 12, range(5), side) for side in ([-1, 1, 1, -1, -1], [1, 1, -1, -1, 1])])


def cut(picture: Picture, wide: View, narrow: View) -> Picture:
    """Return `narrow`'s picture, black where the wide one ends. Both share a place, so this is exact at any depth."""
    maps = smooth_map(narrow.size, lambda pixels: wide.pixels_along(narrow.directions(pixels)))
    return cast(Picture, cv2.remap(picture, *maps, cv2.INTER_LINEAR))


@dataclass(frozen=True)
class VirtualHead:
    """A head in the wide camera's place. Zero pan faces the court's centre, and zero tilt is level.

    A pose is a pan, a tilt upwards and a field of view, in degrees. `tilt_deg` and `fov_deg` hold for an idle axis.
    """

    wide: View
    viewpoint: Viewpoint
    lens: Lens
    tilt_deg: float
    fov_deg: float

    @classmethod
    def beside(cls, wide: View, court: Court, film: Film) -> "VirtualHead":
        x_m, y_m, height_m = wide.position_m.tolist()
        distance_m = np.hypot(court.length_m / 2 - x_m, court.width_m / 2 - y_m)
        half_court_deg = 2 * np.degrees(np.arctan2(court.length_m / 4, np.hypot(distance_m, height_m)))
        rows = film.height_px or HD_ROWS
        return cls(
            wide,
            Viewpoint.facing_centre(court, x_m, y_m, min(max(height_m, 1), 200)),
            # Codecs want even sizes.
            Lens(Size(round(rows * 8 / 9) * 2, rows // 2 * 2)),
            float(np.degrees(np.arctan2(_IDLE_AIM_M - height_m, distance_m))),
            film.fov_deg or float(min(half_court_deg, wide.span_deg(wide.size.width_px - 1) / 2)),
        )

    def view(self, pan_deg: float, tilt_deg: float, fov_deg: float) -> View:
        return View.aimed(
            self.lens, self.wide.position_m, self.viewpoint.zero_bearing_deg + pan_deg, -tilt_deg, fov_deg
        )

    def outline(self, poses_deg: Floats) -> Floats:
        """Return (poses, points, 3) lines of sight round the edge of the view, for (poses, 3)."""
        bearing, tilt, fov = np.radians(np.add(poses_deg, (self.viewpoint.zero_bearing_deg, 0, 0))).T[..., None]
        half_width, (width_px, height_px) = np.tan(fov / 2), self.lens.size
        right, up = _OUTLINE[0] * half_width, _OUTLINE[1] * (half_width * height_px / width_px)
        ahead, sin, cos = np.cos(tilt) - up * np.sin(tilt), np.sin(bearing), np.cos(bearing)
        return np.stack([ahead * sin + right * cos, ahead * cos - right * sin, np.sin(tilt) + up * np.cos(tilt)], -1)

    def film(self, picture: Picture, pan_deg: float) -> Picture:
        return cut(picture, self.wide, self.view(pan_deg, self.tilt_deg, self.fov_deg))
