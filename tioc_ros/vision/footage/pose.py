"""A tripod camera's rotation and focal length, fitted robustly to matched points, many of which are on players."""

from typing import NamedTuple

import cv2
import numpy as np

from tioc_ros.arrays import Bools, Floats

_HYPOTHESES = 128
_REFINEMENTS = 2


class Pose(NamedTuple):
    """A rotation, from camera axes (right, down, forward) to the world's, and a zoom. Pixels count from the centre."""

    rotation: Floats
    focal_px: float

    def directions(self, offsets_px: Floats) -> Floats:
        return np.column_stack([offsets_px / self.focal_px, np.ones(len(offsets_px))]) @ self.rotation.T

    def offsets_px(self, directions: Floats) -> Floats:
        seen = directions @ self.rotation
        return np.asarray(self.focal_px * seen[:, :2] / np.maximum(seen[:, 2:], 1e-3))

    def moved(self, step: Floats) -> "Pose":
        """Turn by step[:3] radians about the camera's own axes, and zoom by exp(step[3])."""
        return Pose(self.rotation @ cv2.Rodrigues(step[:3])[0], self.focal_px * float(np.exp(step[3])))

    def step_to(self, other: "Pose") -> Floats:
        turn = cv2.Rodrigues(self.rotation.T @ other.rotation)[0]
        return np.append(turn, np.log(other.focal_px / self.focal_px))

    def homography_to(self, other: "Pose", centre_px: Floats) -> Floats:
        """Return the (3, 3) map from this picture's pixels to the other's."""
        ours, theirs = (
            np.array([[focal_px, 0, centre_px[0]], [0, focal_px, centre_px[1]], [0, 0, 1]])
            for focal_px in (self.focal_px, other.focal_px)
        )
        return np.asarray(theirs @ other.rotation.T @ self.rotation @ np.linalg.inv(ours))


def jacobian(offsets_px: Floats, focal_px: float) -> Floats:
    """Return (points, 2, 4): how pixels move with each part of the step of `Pose.moved`."""
    x, y = offsets_px.T / focal_px
    return focal_px * np.array([[x * y, -1 - x * x, y, x], [1 + y * y, -x * y, -x, y]]).transpose(2, 0, 1)


def fit_pose(
    guess: Pose, directions: Floats, offsets_px: Floats, tolerance_px: float, random: np.random.Generator
) -> tuple[Pose, Bools]:
    """Return the pose with the most inliers, and their mask. RANSAC on pairs of points, then Gauss-Newton."""
    expected_px = guess.offsets_px(directions)
    slopes, misses_px = jacobian(expected_px, guess.focal_px), offsets_px - expected_px
    pairs = random.integers(len(directions), size=(_HYPOTHESES, 2))
    steps = _solve(slopes[pairs].reshape(-1, 4, 4), misses_px[pairs].reshape(-1, 4, 1))[..., 0].clip(-1, 1)
    left_px2 = (slopes[:, 0] @ steps.T - misses_px[:, :1]) ** 2 + (slopes[:, 1] @ steps.T - misses_px[:, 1:]) ** 2
    best = np.argmin(np.minimum(left_px2, tolerance_px**2).sum(axis=0))
    pose, agree = guess, left_px2[:, best] < tolerance_px**2
    for _ in range(_REFINEMENTS):
        pose = pose.moved(_solve(slopes[agree].reshape(-1, 4), misses_px[agree].reshape(-1, 1))[:, 0].clip(-1, 1))
        misses_px = offsets_px - pose.offsets_px(directions)
        slopes, squares_px2 = jacobian(offsets_px, pose.focal_px), (misses_px**2).sum(axis=1)
        agree = squares_px2 < tolerance_px**2
    return pose, agree


def pans_and_tilts_deg(rotations: Floats) -> tuple[Floats, Floats]:
    """Return the pans (rightwards from the first pose) and tilts (up from level) of (poses, 3, 3) rotations.

    The tripod's axis is estimated as the direction perpendicular to every picture's horizontal. With too little pan to
    show it, the first picture's vertical is used, and the tilt then counts from the first pose.
    """
    rights = rotations[:, :, 0]
    doubt = 1e-6 * np.outer(rotations[0, :, 2], rotations[0, :, 2])
    down = np.linalg.eigh(rights.T @ rights / len(rights) + doubt)[1][:, 0]
    down *= np.sign(down @ rotations[0, :, 1])
    forward = np.cross(rights[0], down)
    turned = np.unwrap(np.arctan2(-rights @ forward, rights @ np.cross(down, forward)))
    return np.degrees(turned), np.degrees(np.arcsin(-rotations[:, :, 2] @ down))


def _solve(system: Floats, target: Floats) -> Floats:
    """Least squares, damped just enough to survive a repeated point."""
    transposed = np.swapaxes(system, -1, -2)
    return np.asarray(np.linalg.solve(transposed @ system + 1e-3 * np.eye(4), transposed @ target))
