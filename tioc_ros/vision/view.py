"""A camera that looks at the court: from metres to pixels and back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from tioc_ros.arrays import Floats, Floats32
from tioc_ros.video.picture import Size, pixel_grid


@dataclass(frozen=True)
class Lens:
    """The division model: a pixel at d from the centre, in half diagonals, sees along d / (1 + k1 |d|² + k2 |d|⁴)."""

    size: Size
    k1: float = 0.0
    k2: float = 0.0

    def rays(self, pixels: Floats) -> Floats:
        """Return homogeneous (..., 3) points of the undistorted picture."""
        # Column by column: NumPy is several times slower along a last axis as short as this.
        (width_px, height_px), radius_px, rays = self.size, self.size.radius_px, np.empty((*pixels.shape[:-1], 3))
        rays[..., 0] = right = (pixels[..., 0] - (width_px - 1) / 2) / radius_px
        rays[..., 1] = down = (pixels[..., 1] - (height_px - 1) / 2) / radius_px
        rays[..., 2] = self._depth(right**2 + down**2)
        return rays

    def pixels(self, rays: Floats) -> Floats:
        """The inverse of `rays`. NaN for a ray that the lens cannot see."""
        sideways = np.sqrt(rays[..., 0] ** 2 + rays[..., 1] ** 2 + 1e-300)
        radius = np.interp(np.arctan2(sideways, rays[..., 2]), *self._radius_by_angle, right=np.nan)
        return self.size.centre_px + rays[..., :2] * (self.size.radius_px * radius / sideways)[..., None]

    def _depth(self, squared_radius: Floats) -> Floats:
        return 1 + squared_radius * (self.k1 + self.k2 * squared_radius)

    @cached_property
    def _radius_by_angle(self) -> tuple[Floats, Floats]:
        radius = np.linspace(0, 3, 1500)
        angle = np.arctan2(radius, self._depth(radius**2))
        # Past its first turn the model folds back on itself.
        rising = np.logical_and.accumulate(np.diff(angle, prepend=-1) > 0)
        return angle[rising], radius[rising]


@dataclass(frozen=True)
class Panorama(Lens):
    """A cylinder, unrolled: each half diagonal to the right turns by k1 radians, and the horizon is k2 below centre."""

    def rays(self, pixels: Floats) -> Floats:
        right, down = np.moveaxis((pixels - self.size.centre_px) / self.size.radius_px - (0, self.k2), -1, 0) * self.k1
        slope = np.tan(down) if isinstance(self, SphericalPanorama) else down
        return np.stack([np.sin(right) / self.k1, slope / self.k1, np.cos(right)], axis=-1)

    def pixels(self, rays: Floats) -> Floats:
        right, down, ahead = np.moveaxis(rays * (self.k1, self.k1, 1), -1, 0)
        dip = np.arctan2(down, np.hypot(right, ahead))
        turns = np.stack([np.arctan2(right, ahead), dip if isinstance(self, SphericalPanorama) else np.tan(dip)], -1)
        return np.asarray(self.size.centre_px + self.size.radius_px * (turns / self.k1 + (0, self.k2)))


class SphericalPanorama(Panorama):
    """Equirectangular: rows are even steps of angle too."""


@dataclass(frozen=True)
class View:
    """`projection`, (3, 4), takes x_m, y_m, height_m, 1 to the lens's rays, with positive depth in front."""

    lens: Lens
    projection: Floats

    @classmethod
    def aimed(cls, lens: Lens, position_m: Floats, bearing_deg: float, tilt_deg: float, fov_deg: float) -> "View":
        """Return a level camera. The bearing is clockwise from +y, the tilt is down, the field of view horizontal."""
        angles = np.radians([bearing_deg, tilt_deg])
        (east, dip), (north, level) = np.sin(angles).tolist(), np.cos(angles).tolist()
        right, down = (north, -east, 0), (-east * dip, -north * dip, -level)
        forward = east * level, north * level, -dip
        edge = lens.rays(lens.size.centre_px + np.array([lens.size.width_px / 2, 0]))
        focal = edge[0] / edge[2] / np.tan(np.radians(fov_deg) / 2)
        return cls.at(lens, position_m, np.array([right, down, forward]) * [[focal], [focal], [1]])

    @classmethod
    def at(cls, lens: Lens, position_m: Floats, turn: Floats) -> "View":
        """Return the camera at a place. `turn`, (3, 3), takes lines of sight to the lens's rays."""
        return cls(lens, np.column_stack([turn, -turn @ position_m]))

    @property
    def size(self) -> Size:
        return self.lens.size

    @cached_property
    def position_m(self) -> Floats:
        return np.asarray(-self._from_rays @ self.projection[:, 3])

    @cached_property
    def _from_rays(self) -> Floats:
        return np.asarray(np.linalg.inv(self.projection[:, :3]))

    def pixels(self, ground_m: Floats, height_m: Floats | float = 0.0) -> Floats:
        """Return where (..., 2) points of the floor, raised by `height_m`, appear."""
        raised = np.asarray(height_m)[..., None] * self.projection[:, 2]
        return self.lens.pixels(ground_m @ self.projection[:, :2].T + raised + self.projection[:, 3])

    def directions(self, pixels: Floats) -> Floats:
        """Return the (..., 3) lines of sight in the court's axes, of any length."""
        return np.asarray(self.lens.rays(pixels) @ self._from_rays.T)

    def span_deg(self, width_px: float) -> float:
        """Return the angle across so many pixels about the picture's centre."""
        left, right = self.directions(self.size.centre_px + np.array([[-width_px / 2, 0], [width_px / 2, 0]]))
        return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(left, right)), left @ right)))

    def pixels_along(self, directions: Floats) -> Floats:
        """The inverse of `directions`."""
        return self.lens.pixels(directions @ self.projection[:, :3].T)

    def ground_m(self, pixels: Floats) -> Floats:
        """Return the (..., 2) points of the floor that pixels show. NaN above the horizon."""
        sight = self.directions(pixels)
        fall = np.where(sight[..., 2:] < 0, -sight[..., 2:], np.nan)
        return np.asarray(self.position_m[:2] + sight[..., :2] * self.position_m[2] / fall)


def bearing_and_tilt_deg(sight: Floats) -> Floats:
    """Return (2, ...) for (..., 3) lines of sight: the bearing, clockwise from +y, and the tilt upwards."""
    east, north, up = np.moveaxis(sight, -1, 0)
    return np.asarray(np.degrees(np.arctan2([east, up], [north, np.hypot(east, north)])))


def box_exits_m(place_m: Floats, sight: Floats, low_m: Floats, high_m: Floats) -> Floats:
    """Return where (..., 3) lines of sight from a place leave the box between two corners."""
    room_m = np.where(sight > 0, high_m - place_m, place_m - low_m)
    reach = (room_m / np.maximum(abs(sight), 1e-9)).min(axis=-1, keepdims=True)
    return np.asarray(place_m + reach * sight)


def smooth_table(size: Size, values: Callable[[Floats], Floats], grid_px: int) -> Floats32:
    """Return (height, width, n) values of a smooth function of pixels, which is called on a coarse grid only."""
    cells = [np.arange(-1, length_px // grid_px + 2) for length_px in size]
    coarse = values(pixel_grid(*((cell + 0.5) * grid_px - 0.5 for cell in cells))).astype(np.float32)
    fine = cast(Floats32, cv2.resize(coarse, None, fx=grid_px, fy=grid_px))
    return fine[grid_px : grid_px + size.height_px, grid_px : grid_px + size.width_px]


def smooth_map(size: Size, source_px: Callable[[Floats], Floats]) -> tuple[Floats32, Floats32]:
    """Return the u and v that `cv2.remap` takes."""
    u_px, v_px = cv2.split(smooth_table(size, lambda pixels: np.nan_to_num(source_px(pixels), nan=-1e4), 8))
    return cast(Floats32, u_px), cast(Floats32, v_px)
