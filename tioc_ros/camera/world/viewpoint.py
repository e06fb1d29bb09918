"""Pan angles and points on the court. A bearing is clockwise from +y, seen from above."""

from dataclasses import dataclass

import numpy as np

from tioc_ros.angles import wrapped_deg
from tioc_ros.arrays import Floats
from tioc_ros.settings.camera import Court


@dataclass(frozen=True)
class Viewpoint:
    """Where a camera stands, and the way that it faces at zero pan and tilt."""

    x_m: float
    y_m: float
    zero_bearing_deg: float = 0.0
    z_m: float = Court.camera_z_m
    zero_tilt_deg: float = 0.0

    @classmethod
    def of(cls, court: Court, zero_bearing_deg: float = 0.0, zero_tilt_deg: float = 0.0) -> "Viewpoint":
        """Return the viewpoint at the operator's place on `court`."""
        return cls(court.camera_x_m, court.camera_y_m, zero_bearing_deg, court.camera_z_m, zero_tilt_deg)

    @classmethod
    def facing_centre(cls, court: Court, x_m: float, y_m: float, z_m: float = Court.camera_z_m) -> "Viewpoint":
        """Return the viewpoint of a level head at this place, whose zero pan faces the centre of the court."""
        return cls(x_m, y_m, float(cls(x_m, y_m).pan_to(court.length_m / 2, court.width_m / 2)), z_m)

    def pan_to(self, x_m: Floats | float, y_m: Floats | float) -> Floats:
        """Return the pan, from -180 to 180 degrees, that faces a point."""
        bearing_deg = np.degrees(np.arctan2(np.subtract(x_m, self.x_m), np.subtract(y_m, self.y_m)))
        return np.asarray(wrapped_deg(bearing_deg - self.zero_bearing_deg))

    def aim_x_m(self, pan_deg: Floats | float, y_m: float) -> Floats:
        """Return where the line of sight crosses the line at `y_m`, which runs along the court."""
        return np.asarray(self.x_m + (y_m - self.y_m) * np.tan(np.radians(np.add(pan_deg, self.zero_bearing_deg))))


def bearing_scale_deg(court: Court) -> tuple[float, float]:
    """Return the operator's bearing of the field's centre, and half of the angle from one end line to the other."""
    along_m = np.array([0.0, 0.5, 1.0]) * court.length_m
    left, centre, right = Viewpoint.of(court).pan_to(along_m, court.width_m / 2).tolist()
    return centre, (right - left) / 2
