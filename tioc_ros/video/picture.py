"""A colour picture as an array, and its size."""

import math
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Floats

Picture = NDArray[np.uint8]
"""(height, width, 3) in OpenCV's order: blue, green, red."""


class Size(NamedTuple):
    width_px: int
    height_px: int

    @classmethod
    def of(cls, picture: Picture) -> "Size":
        return cls(picture.shape[1], picture.shape[0])

    @property
    def centre_px(self) -> Floats:
        return np.array([(self.width_px - 1) / 2, (self.height_px - 1) / 2])

    @property
    def radius_px(self) -> float:
        return math.hypot(*self) / 2

    def has_shape_of(self, other: "Size") -> bool:
        """Return whether the two differ only in resolution."""
        return abs(self.width_px * other.height_px / (self.height_px * other.width_px) - 1) <= 0.01

    def __str__(self) -> str:
        return f"{self.width_px} x {self.height_px}"


def pixel_grid(columns: Floats, rows: Floats) -> Floats:
    """Return (rows, columns, 2) pixels as u, v."""
    grid = np.empty((len(rows), len(columns), 2))
    grid[..., 0], grid[..., 1] = columns, rows[:, None]
    return grid


def halved(picture: NDArray[Any]) -> Picture:
    return cast(Picture, cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def shrunk(picture: Picture, size: Size) -> Picture:
    """Resize without aliasing. Halving is several times quicker than averaging over any other area."""
    while picture.shape[1] >= 2 * size.width_px and picture.shape[0] >= 2 * size.height_px:
        picture = halved(picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2])
    return cast(Picture, cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR))


def grey_of(picture: Picture) -> Picture:
    return cast(Picture, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


def png_bytes(picture: Picture) -> bytes:
    return cv2.imencode(".png", picture)[1].tobytes()


def jpeg_bytes(picture: Picture, quality: int = 70) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
