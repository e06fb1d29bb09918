"""The part of the picture that holds the court, no larger than it takes to make out a person."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Floats, Floats32
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture, Size, pixel_grid, shrunk
from tioc_ros.vision.shifts import apart_px, grid_over
from tioc_ros.vision.view import View, smooth_map

Mask = NDArray[np.uint8]
"""(height, width), from 0 to 255."""
PERSON_HEIGHT_M = 1.8
# Those just off the court must be seen whole, or their heads would be taken for people on it.
_SURROUND_M = 2.0
_PERSON_PX = 48
# The window has at most this share of the picture's pixels, within these bounds.
_PIXEL_SHARE, _MAX_PIXELS = 0.2, (300_000, 900_000)
# In the window's pixels: a smaller shift of the camera does the detector no harm.
_TOLERANCE_PX = 0.25


@dataclass(frozen=True)
class Window:
    """The box of `extent` at `corner_px` of the picture, shrunk to `size`."""

    corner_px: tuple[int, int]
    extent: Size
    size: Size

    @classmethod
    def around(cls, view: View, court: Court, margin_m: float, top_m: float = 1.4 * PERSON_HEIGHT_M) -> "Window":
        """Take in the court and its margin, from the floor up to `top_m`."""
        sides_m = (court.length_m, court.width_m)
        reach_m = margin_m + _SURROUND_M
        floor_m = pixel_grid(*(np.linspace(-reach_m, side_m + reach_m, 80) for side_m in sides_m)).reshape(-1, 2)
        feet_px, heads_px = view.pixels(floor_m), view.pixels(floor_m, top_m)
        seen = (abs(feet_px - view.size.centre_px) < np.array(view.size) / 2).all(axis=1)
        if seen.sum() < 20:
            raise InputError(f"by these points, the {sides_m[0]:g} x {sides_m[1]:g} m court is out of the picture")
        person_px = float(np.median(PERSON_HEIGHT_M * pixels_per_m(view, floor_m[seen])))
        both_px = np.concatenate([feet_px[seen], heads_px[seen]])
        low_px = np.maximum(np.nanmin(both_px, axis=0) - person_px / 2, 0).astype(int)
        extent_px = np.minimum(np.nanmax(both_px, axis=0) + person_px, view.size).astype(int) - low_px
        most_pixels = np.clip(_PIXEL_SHARE * np.prod(view.size), *_MAX_PIXELS)
        scale = min(1.0, _PERSON_PX / person_px, np.sqrt(most_pixels / extent_px.prod()))
        size = Size(*np.ceil(extent_px * scale).astype(int).tolist())
        return cls((int(low_px[0]), int(low_px[1])), Size(*extent_px.tolist()), size)

    @property
    def scale(self) -> Floats:
        return np.asarray(np.divide(self.size, self.extent))

    def crop(self, picture: Picture) -> Picture:
        left, top = self.corner_px
        return picture[top : top + self.extent.height_px, left : left + self.extent.width_px]

    def to_picture_px(self, window_px: Floats) -> Floats:
        return (window_px + 0.5) / self.scale - 0.5 + self.corner_px

    def from_picture_px(self, picture_px: Floats) -> Floats:
        return (picture_px - self.corner_px + 0.5) * self.scale - 0.5


class Steadied(NamedTuple):
    """A window's picture without the camera's shift. `unseen` marks what has left the camera's picture."""

    picture: Picture
    unseen: Mask | None = None


class SteadyWindow:
    """Cuts a window out of pictures as if the camera had not shifted."""

    def __init__(self, window: Window) -> None:
        self._window, self._grid_px = window, grid_over(window.corner_px, window.extent)
        self._mapped: tuple[View, View, tuple[Floats32, Floats32], Mask] | None = None

    def take(self, picture: Picture, view: View, wanted: View) -> Steadied:
        """Return the window as it looks in the `wanted` view, from a picture that was taken in `view`."""
        window, tolerance_px = self._window, _TOLERANCE_PX / self._window.scale[0]
        if apart_px(wanted, view, self._grid_px) < tolerance_px:
            return Steadied(shrunk(window.crop(picture), window.size))
        # Halving first, as `shrunk` does, gives the same sharpness as without a shift.
        step = 2 ** int(np.log2(1 / window.scale.max()))
        size = Size(*(side_px // step for side_px in Size.of(picture)))

        def source_px(pixels: Floats) -> Floats:
            return (view.pixels_along(wanted.directions(window.to_picture_px(pixels))) + 0.5) / step - 0.5

        mapped = self._mapped
        if not (mapped and mapped[0] is wanted and apart_px(mapped[1], view, self._grid_px) < tolerance_px):
            u_px, v_px = smooth_map(window.size, source_px)
            outside = (abs(u_px - size.centre_px[0]) > size[0] / 2) | (abs(v_px - size.centre_px[1]) > size[1] / 2)
            self._mapped = mapped = wanted, view, (u_px, v_px), outside.astype(np.uint8) * np.uint8(255)
        steady = cv2.remap(shrunk(picture, size), *mapped[2], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return Steadied(cast(Picture, steady), mapped[3])


def pixels_per_m(view: View, ground_m: Floats) -> Floats:
    """Return the picture's scale at (..., 2) points of the floor, across the line of sight."""
    away = ground_m - view.position_m[:2]
    bearing = np.arctan2(away[..., 0], away[..., 1])
    step_m = 0.01 * np.stack([np.cos(bearing), -np.sin(bearing)], axis=-1)
    return np.asarray(np.linalg.norm(view.pixels(ground_m + step_m) - view.pixels(ground_m), axis=-1) / 0.01)
