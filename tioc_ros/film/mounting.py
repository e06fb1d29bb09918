"""The virtual head as a policy sees it: where it stands, what it may do, and how its commands are read."""

from collections import deque

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.limiter import pan_envelope
from tioc_ros.film.bounds import Bounds
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.film.sight import CHEST_M, seen_points_m
from tioc_ros.settings.camera import FRAMINGS
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.picture import Size
from tioc_ros.vision.view import bearing_and_tilt_deg

# Unless the user says otherwise, the view spans at least this many of the source's pixels, and is no wider than this.
MIN_SOURCE_PX = 480
MAX_FOV_DEG = 80.0
_SAME_PLACE_M = 0.5
_MAX_COMMANDS = 10_000


def head_settings(settings: Settings, bounds: Bounds, source_size: Size) -> Settings:
    """Return the settings with the virtual head's mount, axes, zoom range and look-ahead."""
    head, wide, place = bounds.head, bounds.head.wide, bounds.head.viewpoint
    least_px = MIN_SOURCE_PX * min(1.0, FRAMINGS[settings.control.framing])
    sharp_deg = wide.span_deg(least_px * wide.size.width_px / source_size.width_px)
    widest_deg = min(settings.given.get("zoom.max_deg", max(MAX_FOV_DEG, settings.zoom.max_deg)), bounds.widest_deg[2])
    narrowest_deg = min(settings.given.get("zoom.min_deg", min(sharp_deg, head.fov_deg)), 0.9 * widest_deg)
    axes = "pan,tilt" if settings.film.fov_deg else "pan,tilt,zoom"
    own = {"mount.x_m": place.x_m, "mount.y_m": place.y_m, "mount.z_m": place.z_m, "mount.zero_tilt_deg": 0.0}
    own |= {"mount.zero_bearing_deg": place.zero_bearing_deg, "control.look_ahead_s": settings.film.look_ahead_s}
    own |= {"zoom.min_deg": float(narrowest_deg), "zoom.max_deg": float(widest_deg)}
    return settings.changed(
        {"control.axes": axes, "control.framing": "normal", "tilt.min_deg": -89.0, **settings.given, **own}
    )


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
    """Return the settings less the ranges of a real head with another place or zero: its angles mean nothing here."""
    if not (is_elsewhere(settings, head) or abs(_zero_deg(settings, head)).max() > 1e-3):
        return settings
    ranges = "min_deg", "max_deg", "min_pan_deg", "max_pan_deg"
    given, *defaults = (
        {name: value for name, value in layer.items() if not name.endswith(ranges)}
        for layer in (settings.given, *settings.defaults)
    )
    return Settings.of(given | {"tilt.max_deg": 89.0}, tuple(defaults))


def _zero_deg(settings: Settings, head: VirtualHead) -> Floats:
    """Return what to add to a pose of the head at `mount.*`, to have it in the virtual head's angles."""
    mount, own_deg = settings.mount, head.viewpoint.zero_bearing_deg
    turn_deg = 0.0 if mount.zero_bearing_deg is None else mount.zero_bearing_deg - own_deg
    return np.array([turn_deg, mount.zero_tilt_deg or 0.0, 0.0])


class Commands:
    """The poses that a policy with `settings` has commanded, by the time of the picture that each is for.

    If that policy steers a real head elsewhere, they are turned to show the same part of the hall from here.
    """

    def __init__(self, head: VirtualHead, settings: Settings) -> None:
        self._head, self._court, mount = head, settings.court, settings.mount
        self._ahead_s = settings.control.look_ahead_s - settings.control.delay_s
        self._zero_deg = _zero_deg(settings, head)
        place_m = mount.x_m, mount.y_m, mount.z_m or self._court.camera_z_m
        self._other_m = np.array(place_m) if is_elsewhere(settings, head) else None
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
        pose_deg = pose_deg + self._zero_deg
        if self._other_m is None:
            return pose_deg
        own, (pan_deg, tilt_deg, fov_deg) = self._head.viewpoint, pose_deg
        bearing = np.radians(own.zero_bearing_deg + pan_deg)
        # A head that does not tilt is taken to look at the court's long axis.
        middle_m = max(self._court.width_m / 2 - self._other_m[1], 0.5) / max(np.cos(bearing), 0.01)
        rise = (CHEST_M - self._other_m[2]) / middle_m if np.isnan(tilt_deg) else np.tan(np.radians(tilt_deg))
        sight = np.array([np.sin(bearing), np.cos(bearing), rise])
        seen_m = seen_points_m(self._court, self._other_m, sight, CHEST_M)
        offset_m = seen_m - (own.x_m, own.y_m, own.z_m)
        half_width_m = np.tan(np.radians(fov_deg) / 2) * np.linalg.norm(seen_m - self._other_m)
        half_fov = np.arctan2(half_width_m, np.linalg.norm(offset_m))
        return np.array([own.pan_to(*seen_m[:2]), bearing_and_tilt_deg(offset_m)[1], 2 * np.degrees(half_fov)])
