"""The virtual head as a policy sees it: where it stands, what it may do, and how its commands are read."""

from collections import deque

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.limiter import pan_envelope
from tioc_ros.camera.world.shot import angles_of, depth_of, geometry_of, shots_along
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.film.bounds import Bounds
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.picture import Size

# Unless the user says otherwise, the view spans at least this many of the source's pixels, and is no wider than this.
MIN_SOURCE_PX = 480
MAX_FOV_DEG = 80.0
_SAME_PLACE_M = 0.5
_MAX_COMMANDS = 10_000


def head_settings(settings: Settings, bounds: Bounds, source_size: Size) -> Settings:
    """Return the settings with the virtual head's mount, axes, zoom range and look-ahead."""
    head, wide, place = bounds.head, bounds.head.wide, bounds.head.viewpoint
    sharp_deg = wide.span_deg(MIN_SOURCE_PX * wide.size.width_px / source_size.width_px)
    widest_deg = min(settings.given.get("zoom.max_deg", MAX_FOV_DEG), bounds.widest_deg[2])
    narrowest_deg = min(settings.given.get("zoom.min_deg", min(sharp_deg, head.fov_deg)), 0.9 * widest_deg)
    axes = "pan,tilt" if settings.film.fov_deg else "pan,tilt,zoom"
    own = {"mount.x_m": place.x_m, "mount.y_m": place.y_m, "mount.z_m": place.z_m, "mount.zero_tilt_deg": 0.0}
    own |= {"mount.zero_bearing_deg": place.zero_bearing_deg, "control.look_ahead_s": settings.film.look_ahead_s}
    own |= {"zoom.min_deg": float(narrowest_deg), "zoom.max_deg": float(widest_deg)}
    return settings.changed({"control.axes": axes, "tilt.min_deg": -89.0, **settings.given, **own})


def follower_limits(settings: Settings, bounds: Bounds) -> Floats:
    """Return the `Follower`'s. It may zoom in further than the policy, if nothing else fits."""
    tilt, zoom = settings.tilt, settings.zoom
    widest_deg = bounds.widest_deg[2] if settings.film.fov_deg else zoom.max_deg
    tilts = tilt.min_deg, tilt.max_deg, tilt.max_speed_deg_s, tilt.max_accel_deg_s2
    return np.array(
        [pan_envelope(settings.limits), tilts, (1, widest_deg, zoom.max_speed_deg_s, zoom.max_accel_deg_s2)]
    )


def is_elsewhere(settings: Settings, head: VirtualHead) -> bool:
    """Return whether `mount.*` is that of another head than the virtual one."""
    x_m, y_m, own = settings.mount.x_m, settings.mount.y_m, head.viewpoint
    return x_m is not None and y_m is not None and bool(np.hypot(x_m - own.x_m, y_m - own.y_m) > _SAME_PLACE_M)


def without_other_head(settings: Settings, head: VirtualHead) -> Settings:
    """Return the settings less the ranges of a real head elsewhere, whose angles mean nothing here."""
    ranges = ("min_deg", "max_deg", "min_pan_deg", "max_pan_deg") if is_elsewhere(settings, head) else ()
    given, *defaults = (
        {name: value for name, value in layer.items() if not name.endswith(ranges)}
        for layer in (settings.given, *settings.defaults)
    )
    return Settings.of(given, tuple(defaults))


class Commands:
    """The poses that a policy with `settings` has commanded, by the time of the picture that each is for.

    If that policy steers a real head elsewhere, they are turned to show the same part of the court from here.
    """

    def __init__(self, head: VirtualHead, settings: Settings) -> None:
        self._head, self._court, mount, own = head, settings.court, settings.mount, head.viewpoint
        self._ahead_s = settings.control.look_ahead_s - settings.control.delay_s
        bearing_deg = own.zero_bearing_deg if mount.zero_bearing_deg is None else mount.zero_bearing_deg
        self._zero_deg = np.array([bearing_deg - own.zero_bearing_deg, mount.zero_tilt_deg or 0.0, 0.0])
        self._other = None
        if is_elsewhere(settings, head):
            place = mount.x_m or 0.0, mount.y_m or 0.0, bearing_deg, mount.z_m or self._court.camera_z_m
            self._other = geometry_of(self._court, Viewpoint(*place, self._zero_deg[1]))
        self._idle_deg = np.array([0.0, head.tilt_deg, head.fov_deg])
        self._poses: deque[tuple[float, Floats]] = deque(maxlen=_MAX_COMMANDS)

    def add(
        self, time_s: float, pan_deg: float, tilt: tuple[float, object] | None, zoom: tuple[float, object] | None
    ) -> None:
        """Take a command's stamp and joints. Another thread may call this."""
        pose_deg = np.array([pan_deg, tilt[0] if tilt else np.nan, zoom[0] if zoom else np.nan])
        self._poses.append((time_s - self._ahead_s, pose_deg))

    def at(self, time_s: float) -> Floats:
        """Return the pose for a picture. Times must not go back. Beyond the commands, the nearest one holds."""
        while len(self._poses) > 1 and self._poses[1][0] <= time_s:
            self._poses.popleft()
        if not self._poses:
            return self._idle_deg
        before_s, pose_deg = self._poses[0]
        if before_s < time_s and len(self._poses) > 1 and (after := self._poses[1])[0] > time_s:
            pose_deg = pose_deg + (after[1] - pose_deg) * (time_s - before_s) / (after[0] - before_s)
        return np.where(np.isnan(pose_deg), self._idle_deg, self._from_here(pose_deg))

    def _from_here(self, pose_deg: Floats) -> Floats:
        if self._other is None:
            return np.asarray(pose_deg + self._zero_deg)
        pan_deg, tilt_deg, fov_deg = pose_deg[:, None]
        depth = np.nan_to_num(depth_of(pan_deg, tilt_deg, self._other)).clip(-1, 1)
        shot = shots_along(pan_deg, depth, np.nan_to_num(fov_deg, nan=1.0), self._other)
        return np.asarray(angles_of(shot, geometry_of(self._court, self._head.viewpoint), 0.0)[:, 0])
