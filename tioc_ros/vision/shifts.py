"""The view of a fixed camera that has shifted, by a knock or a swaying mount."""

from dataclasses import dataclass

import cv2
import numpy as np

from tioc_ros.arrays import Bools, Floats
from tioc_ros.video.picture import pixel_grid
from tioc_ros.vision.view import Lens, View

MIN_POINTS = 15


@dataclass(frozen=True, eq=False)
class _SlidLens(Lens):
    """A lens whose finished picture is moved by a homography, as a stabiliser or a crop moves it."""

    original: Lens | None = None
    homography: Floats | None = None

    def rays(self, pixels: Floats) -> Floats:
        assert self.original and self.homography is not None
        return self.original.rays(_mapped(pixels, np.asarray(np.linalg.inv(self.homography))))

    def pixels(self, rays: Floats) -> Floats:
        assert self.original and self.homography is not None
        return _mapped(self.original.pixels(rays), self.homography)


def shifted_view(home: View, directions: Floats, pixels: Floats, tolerance_px: float) -> tuple[View, Bools]:
    """Return the view that shows (points, 3) lines of sight at (points, 2) pixels, and which points agree with it.

    The camera has either turned from `home`, or its picture has slid. The closer fit is returned.
    """
    views = [home]
    rays = np.stack([directions @ home.projection[:, :3].T, home.lens.rays(pixels)])
    rays = rays[:, (rays[..., 2] > 0.2 * np.linalg.norm(rays, axis=-1)).all(axis=0)]
    before, after = rays[..., :2] / rays[..., 2:]
    if (turn := _homography(before, after, tolerance_px / home.size.radius_px)) is not None:
        views.append(View(home.lens, turn @ home.projection))
    if (slide := _homography(np.nan_to_num(home.pixels_along(directions)), pixels, tolerance_px)) is not None:
        views.append(View(_SlidLens(home.size, original=home.lens, homography=slide), home.projection))
    errors_px = np.array([np.linalg.norm(view.pixels_along(directions) - pixels, axis=1) for view in views])
    best = int((np.fmin(errors_px, tolerance_px) ** 2).sum(axis=1).argmin())
    return views[best], errors_px[best] < tolerance_px


def apart_px(first: View, second: View, pixels: Floats) -> float:
    """Return the furthest that any of (..., 2) pixels of the first view lies from its place in the second."""
    if first is second:
        return 0.0
    return float(np.nan_to_num(np.linalg.norm(second.pixels_along(first.directions(pixels)) - pixels, axis=-1)).max())


def grid_over(corner_px: tuple[int, int], extent_px: tuple[int, int]) -> Floats:
    """Return (points, 2) pixels spread evenly over a box."""
    return pixel_grid(*(np.linspace(0, side_px - 1, 7) for side_px in extent_px)).reshape(-1, 2) + corner_px


def _homography(source: Floats, target: Floats, tolerance: float) -> Floats | None:
    if len(source) < MIN_POINTS:
        return None
    found = cv2.findHomography(source, target, cv2.RANSAC, tolerance, maxIters=500)[0]
    return None if found is None or abs(np.linalg.det(found)) < 0.1 else np.asarray(found)


def _mapped(pixels: Floats, homography: Floats) -> Floats:
    mapped = pixels @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])
