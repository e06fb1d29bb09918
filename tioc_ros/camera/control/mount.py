"""Where the head is, and the angles with which it shows a shot."""

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.shot import angles_of, geometry_of, shots_along
from tioc_ros.camera.world.viewpoint import Viewpoint, bearing_scale_deg
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.resolved import Settings

# Seen from elsewhere, a line of sight that ends far beyond an end line points at a wall.
_FURTHEST_X = 1.21
_WHOLE_FIELD = np.array([[0.0, 0.0, 1.0]])


class Mounting:
    """Turns shots into angles for the head at `mount.*`. Unset values are those of the operator's tripod."""

    def __init__(self, model: Model, settings: Settings) -> None:
        court, mount = model.court_at(settings.court), settings.mount
        # The lesson's tripod never stood on another field, so there the venue says where the camera is.
        same_field = (court.length_m, court.width_m) == (model.court.length_m, model.court.width_m)
        stand = court if same_field else settings.court
        x_m = stand.camera_x_m if mount.x_m is None else mount.x_m
        y_m = stand.camera_y_m if mount.y_m is None else mount.y_m
        z_m = stand.camera_z_m if mount.z_m is None else mount.z_m
        if abs(y_m - court.width_m / 2) < 1.0:
            raise InputError("mount.y_m puts the head in line with both goals, where panning cannot follow play")
        zero_deg = Viewpoint.facing_centre(court, x_m, y_m).zero_bearing_deg
        if model.has_operator:
            zero_deg = model.zero_bearing_deg + (bearing_scale_deg(stand)[0] - bearing_scale_deg(model.court)[0])
        zero_deg = zero_deg if mount.zero_bearing_deg is None else mount.zero_bearing_deg
        zero_tilt_deg = model.zero_tilt_deg if mount.zero_tilt_deg is None else mount.zero_tilt_deg
        self.viewpoint = Viewpoint(x_m, y_m, zero_deg, z_m, zero_tilt_deg)
        self._geometry = geometry_of(court, self.viewpoint)
        self._moved = (x_m, y_m) != (model.court.camera_x_m, model.court.camera_y_m)
        self._centre_deg = float(np.mean(model.pan_range_deg)) if zero_deg == model.zero_bearing_deg else 0.0
        self.home_deg = self.angles_deg(_WHOLE_FIELD)[:, 0]
        """The angles that face the centre, and show the field from end to end."""
        self._centre_deg = float(self.home_deg[0])
        self.play_range_deg = model.pan_range_deg
        """The pans that follow the play."""
        if self._moved or zero_deg != model.zero_bearing_deg or court.length_m != model.court.length_m:
            tripod = geometry_of(model.court, model.viewpoint)
            ends = shots_along(np.array(model.pan_range_deg), np.zeros(2), np.ones(2), tripod)
            pans_deg = self.angles_deg(ends)[0]
            self.play_range_deg = float(pans_deg.min()), float(pans_deg.max())

    def angles_deg(self, shots: Floats) -> Floats:
        """Return (3, shots): pan, tilt and field of view."""
        if self._moved:
            shots = shots.copy()
            shots[:, 0].clip(-_FURTHEST_X, _FURTHEST_X, out=shots[:, 0])
        return angles_of(shots, self._geometry, self._centre_deg)

    def pan_range_deg(self, limits: Limits) -> tuple[float, float]:
        """Return the part of the play's range that is within `limits`."""
        low_deg, high_deg = self.play_range_deg
        left_deg = low_deg if limits.min_pan_deg is None else max(low_deg, limits.min_pan_deg)
        right_deg = high_deg if limits.max_pan_deg is None else min(high_deg, limits.max_pan_deg)
        if left_deg >= right_deg:
            raise InputError(
                f"the play lies between pans of {low_deg:.0f} and {high_deg:.0f} deg, "
                "outside limits.min_pan_deg and limits.max_pan_deg"
            )
        return left_deg, right_deg
