"""The view of a fixed camera that has shifted, by a knock or a swaying mount."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from tioc_ros.arrays import Bools, Floats
from tioc_ros.video.picture import pixel_grid
from tioc_ros.vision.view import Lens, View

MIN_POINTS = 15
# A homography follows the noise more than a rigid move does, so it must fit this much better.
_HOMOGRAPHY_PENALTY = 1.3


@dataclass(frozen=True, eq=False)
class _SlidLens(Lens):
    """A lens whose finished picture is moved by a (2, 3) affine map, as a stabiliser or a crop moves it."""

    original: Lens = field(kw_only=True)
    move: Floats = field(kw_only=True)

    def rays(self, pixels: Floats) -> Floats:
        return self.original.rays((pixels - self.move[:, 2]) @ np.linalg.inv(self.move[:, :2]).T)

    def pixels(self, rays: Floats) -> Floats:
        return np.asarray(self.original.pixels(rays) @ self.move[:, :2].T + self.move[:, 2])


def shifted_view(home: View, directions: Floats, pixels: Floats, tolerance_px: float) -> tuple[View, Bools]:
    """Return the view that shows (points, 3) lines of sight at (points, 2) pixels, and which points agree with it.

    The camera has either turned from `home`, or its picture has slid. The closer fit is returned.
    """
    if len(pixels) < MIN_POINTS:
        return home, np.zeros(len(pixels), bool)
    fits = [(home, 1.0), *_turned(home, directions, pixels, tolerance_px)]
    home_px = np.nan_to_num(home.pixels_along(directions))
    move = cv2.estimateAffinePartial2D(home_px, pixels, ransacReprojThreshold=tolerance_px, maxIters=200)[0]
    if move is not None and np.linalg.det(move[:, :2]) > 0.1:
        fits.append((View(_SlidLens(home.size, original=home.lens, move=np.asarray(move)), home.projection), 1.0))
    errors_px = np.array([np.linalg.norm(view.pixels_along(directions) - pixels, axis=1) for view, _ in fits])
    costs = (np.fmin(errors_px, tolerance_px) ** 2).sum(axis=1) * [penalty for _, penalty in fits]
    return fits[costs.argmin()][0], errors_px[costs.argmin()] < tolerance_px


def _turned(home: View, directions: Floats, pixels: Floats, tolerance_px: float) -> list[tuple[View, float]]:
    """Fit a rotation, and a homography of the lens's rays, which also allows for a zoom or an inexact calibration."""
    rays = np.stack([directions @ home.projection[:, :3].T, home.lens.rays(pixels)])
    ahead = np.flatnonzero((rays[..., 2] > 0.2 * np.linalg.norm(rays, axis=-1)).all(axis=0))
    if len(ahead) < MIN_POINTS:
        return []
    before, after = rays[:, ahead, :2] / rays[:, ahead, 2:]
    homography, agree = cv2.findHomography(before, after, cv2.RANSAC, tolerance_px / home.size.radius_px, maxIters=500)
    if homography is None or abs(np.linalg.det(homography)) < 0.1:
        return []
    pairs = np.stack([home.directions(pixels), directions])[:, ahead[agree.ravel() > 0]]
    seen, true = pairs / np.linalg.norm(pairs, axis=-1, keepdims=True)
    left, _, right = np.linalg.svd(seen.T @ true)
    rotated = View.at(home.lens, home.position_m, home.projection[:, :3] @ left @ right)
    return [(rotated, 1.0), (View(home.lens, homography @ home.projection), _HOMOGRAPHY_PENALTY)]


def apart_px(first: View, second: View, pixels: Floats) -> float:
    """Return the furthest that any of (..., 2) pixels of the first view lies from its place in the second."""
    if first is second:
        return 0.0
    return float(np.nan_to_num(np.linalg.norm(second.pixels_along(first.directions(pixels)) - pixels, axis=-1)).max())


def grid_over(corner_px: tuple[int, int], extent_px: tuple[int, int]) -> Floats:
    """Return (points, 2) pixels spread evenly over a box."""
    return pixel_grid(*(np.linspace(0, side_px - 1, 7) for side_px in extent_px)).reshape(-1, 2) + corner_px
