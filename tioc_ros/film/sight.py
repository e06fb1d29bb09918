"""Where a camera's lines of sight end in the hall: on the floor or, for a scoreboard or the roof, at a wall."""

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.settings.camera import Court
from tioc_ros.vision.view import box_exits_m

CHEST_M = 1.0
"""The height at which a head that follows the play is taken to look."""
# The walls are not measured. They are taken to stand this far outside the lines, or outside the camera.
_WALLS_M = 2.0
_ROOF_M = 30.0


def seen_points_m(court: Court, place_m: Floats, directions: Floats, floor_m: float = 0.0) -> Floats:
    """Return (..., 3) x, y and height for (..., 3) directions from a place, with the floor raised by `floor_m`."""
    low_m = np.minimum((-_WALLS_M, -_WALLS_M, floor_m), place_m - (_WALLS_M, _WALLS_M, 0.1))
    high_m = np.maximum((court.length_m, court.width_m, _ROOF_M), place_m) + _WALLS_M
    return box_exits_m(place_m, directions, low_m, high_m)
