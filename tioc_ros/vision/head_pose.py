"""Where a PTZ camera stands and looks, from its pictures of the room that the wide camera sees."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from tioc_ros.angles import wrapped_deg
from tioc_ros.arrays import Floats
from tioc_ros.video.picture import Picture, Size, shrunk
from tioc_ros.vision.room import Matches, Room, match_size
from tioc_ros.vision.view import Lens, View, bearing_and_tilt_deg

_LEAST_POINTS, _LEAST_SHARE, _TOLERANCE_PX = 12, 0.5, 1.5
# Of the patches of the court that were sought: with fewer there is no match, and with more no better one.
_LEAST_FOUND, _SURELY_FOUND = 0.3, 0.7
_ROUGH_PX = 8.0
# The determinant of the sharpness is 0 on a line, and 0.25 at a perfect corner.
_CORNER = 0.12
_REACHES_PX, _SETTLED_M = (32, 16, *[10] * 8), 0.05
_WALLS_M, _RISES = (3.0, 7.0, 1.0, 13.0), (0.0, -0.5, 0.5, -1.0, 1.0, -1.5, 1.5)


class Look(NamedTuple):
    """An upright picture, and how far the head's readings say that it has turned right and up since the first."""

    picture: Picture
    pan_deg: float = 0.0
    tilt_deg: float = 0.0


class Pose(NamedTuple):
    """A head at its first look. The bearing is clockwise from +y, and the tilt is up."""

    x_m: float
    y_m: float
    z_m: float
    bearing_deg: float
    tilt_deg: float
    fov_deg: float
    lean_x_deg: float = 0.0
    lean_y_deg: float = 0.0
    """Its base is turned off level about the court's x and y."""
    barrel: float = 0.0
    pan_gain: float = 1.0
    tilt_gain: float = 1.0
    """True degrees in a degree of the readings."""

    def view(self, size: Size, look: Look) -> View:
        bearing_deg = self.bearing_deg + self.pan_gain * look.pan_deg
        tilt_deg = self.tilt_deg + self.tilt_gain * look.tilt_deg
        level = View.aimed(Lens(size, self.barrel), np.zeros(3), bearing_deg, -tilt_deg, self.fov_deg)
        return View.at(level.lens, np.array(self[:3]), level.projection[:, :3] @ self._lean().T)

    def turn_to(self, x_m: float, y_m: float) -> tuple[float, float]:
        """Return the pan and tilt of the look that has a point of the floor in its middle."""
        pan_deg, tilt_deg = bearing_and_tilt_deg((np.array([x_m, y_m, 0.0]) - self[:3]) @ self._lean()) - self[3:5]
        return wrapped_deg(pan_deg) / self.pan_gain, tilt_deg / self.tilt_gain

    def _lean(self) -> Floats:
        return np.asarray(Rotation.from_rotvec([self.lean_x_deg, self.lean_y_deg, 0.0], degrees=True).as_matrix())


ANYWHERE = Pose(5.0, 5.0, 3.0, 30.0, 30.0, 20.0, 1.0, 1.0, 0.03, 0.1, 0.1)
"""How far each number of a guess may be out, when nothing is known of the head. 0 would hold it fixed."""


def is_upside_down(room: Room, picture: Picture) -> bool:
    recognised = _recognised(room, picture)
    return bool(recognised and recognised[3])


def located(room: Room, picture: Picture, place_m: Floats, doubt: Pose = ANYWHERE) -> Pose | None:
    """Find a head that may face any way, from a guess of its place. Return None if it does not see the court.

    The room keeps the distance of the wall that fitted best.
    """
    if not (recognised := _recognised(room, picture)):
        return None
    pixels, sight, angles_deg, _ = recognised
    looks, sharpness = [Look(picture)], np.tile(np.eye(2) / 4, (len(pixels), 1, 1))
    # Most of what is recognised is on the wall, which shows neither its own distance nor the head's height.
    # Only the floor can bear those out, so several are tried.
    best, best_share, best_wall_m = None, _LEAST_FOUND, room.wall_m
    for room.wall_m, rise in itertools.product(_WALLS_M, _RISES if doubt.z_m > 1 else _RISES[:1]):
        matches = room.along(sight, match_size(picture), pixels, sharpness)
        guess = Pose(*place_m, *angles_deg)._replace(z_m=max(place_m[2] + rise * doubt.z_m, 1.0))
        pose, share = _matched(room, looks, _fitted(looks, [matches], guess, doubt._replace(z_m=0.0)), doubt)
        if share > best_share:
            best, best_share, best_wall_m = pose, share, room.wall_m
        if share > _SURELY_FOUND:
            break
    room.wall_m = best_wall_m
    return best


def refined(room: Room, looks: Sequence[Look], pose: Pose, doubt: Pose = ANYWHERE) -> Pose | None:
    """Improve a pose that is right to a few degrees. Return None unless the court then matches."""
    pose, share = _matched(room, looks, pose, doubt)
    return pose if share > _LEAST_FOUND else None


def _matched(room: Room, looks: Sequence[Look], pose: Pose, doubt: Pose) -> tuple[Pose, float]:
    """Return the improved pose, and the share of the court that its looks find."""
    # Detail that the wide camera cannot see would only spoil the likeness.
    size = match_size(looks[0].picture, 1.5 * pose.fov_deg / room.view.span_deg(1))
    for reach_px in _REACHES_PX:
        matches = [room.near(look.picture, pose.view(size, look), reach_px) for look in looks]
        if sum(one.on_court.sum() for one in matches) < _LEAST_POINTS:
            return pose, 0.0
        before, pose = pose, _fitted(looks, matches, pose, doubt)
        if reach_px == _REACHES_PX[-1] and math.dist(before[:3], pose[:3]) < _SETTLED_M:
            break
    # Every look that shows enough of the court must agree, or the readings are not to be trusted.
    each = zip(looks, matches, strict=True)
    shares = [_found_share(pose.view(size, look), one) for look, one in each if one.sought >= 2 * _LEAST_POINTS]
    return pose, float(np.mean(shares)) if 2 * len(shares) > len(looks) and min(shares) > _LEAST_FOUND / 3 else 0.0


def _found_share(view: View, matches: Matches) -> float:
    """Return the share of the court that matches. It is 0 unless corners do too, as lines match after a slide."""
    agree = np.linalg.norm(_misses_px(view, matches, _weights(view, matches)), axis=1) < _TOLERANCE_PX
    is_corner = np.linalg.det(matches.sharpness) > _CORNER
    has_corners = agree[is_corner].sum() >= _LEAST_SHARE * max(_LEAST_POINTS, is_corner.sum())
    return float(has_corners * agree[matches.on_court].sum() / matches.sought)


def _recognised(room: Room, picture: Picture) -> tuple[Floats, Floats, Floats, bool] | None:
    """Return the pixels and lines of sight that agree, a rough bearing, tilt and width, and if it is upside down."""
    size = match_size(picture)
    pixels, sight = room.recognised(shrunk(picture, size))
    if len(pixels) < _LEAST_POINTS:
        return None
    ahead = np.median(sight / np.linalg.norm(sight, axis=1, keepdims=True), axis=0)
    facing = View.aimed(Lens(size), np.zeros(3), bearing_and_tilt_deg(ahead)[0], 0.0, 90.0)
    flat_px = np.nan_to_num(facing.pixels_along(sight), nan=-1e4)
    homography, inliers = cv2.findHomography(flat_px, pixels, cv2.RANSAC, _ROUGH_PX, maxIters=10_000)
    if homography is None or len(np.unique(flat_px[(agree := inliers.ravel() > 0)], axis=0)) < _LEAST_POINTS:
        return None
    across_px = size.centre_px + np.array([[[-0.5, 0], [0, 0], [0.5, 0]]]) * size.width_px
    across = facing.directions(cv2.perspectiveTransform(across_px, np.linalg.pinv(homography))[0])
    bearings_deg, (_, tilt_deg, _) = bearing_and_tilt_deg(across)
    left_deg, bearing_deg, right_deg = np.unwrap(bearings_deg, period=360)
    fov_deg = np.clip(abs(right_deg - left_deg), 2, 140)
    return pixels[agree], sight[agree], np.array([bearing_deg, tilt_deg, fov_deg]), right_deg < left_deg


def _fitted(looks: Sequence[Look], matches: Sequence[Matches], guess: Pose, doubt: Pose) -> Pose:
    """Robust least squares on the pixels. It prefers a level head with a plain lens and true readings."""
    free, start = np.flatnonzero(doubt), np.array(guess)
    usual = (np.array(Pose(*guess[:6])) - start)[free] / np.array(doubt)[free]
    weights = [_weights(guess.view(one.size, look), one) for look, one in zip(looks, matches, strict=True)]

    def pose_at(steps: Floats) -> Pose:
        numbers = start.copy()
        numbers[free] += steps * np.array(doubt)[free]
        return Pose(*numbers.tolist())

    def misses(steps: Floats) -> Floats:
        pose, each = pose_at(steps), zip(looks, matches, weights, strict=True)
        pixels = [_misses_px(pose.view(one.size, look), one, weight).ravel() for look, one, weight in each]
        return np.concatenate([*pixels, steps - usual])

    steps = least_squares(misses, np.zeros(len(free)), loss="soft_l1", max_nfev=15, ftol=1e-3).x
    return pose_at(least_squares(misses, steps, loss="cauchy", f_scale=0.7, max_nfev=10, ftol=1e-3).x)


def _weights(view: View, matches: Matches) -> Floats:
    """Return (points, 2, 2) factors that leave out of a miss what a slide along a line, or a wrong depth, explains."""
    nearer_m = matches.room_m - matches.doubt_m
    parallax_px = np.nan_to_num(_shown_px(view, nearer_m) - _shown_px(view, matches.room_m))
    covariance = np.linalg.inv(matches.sharpness @ matches.sharpness + 1e-4 * np.eye(2)) / 2
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance + parallax_px[:, None] * parallax_px[..., None])))


def _misses_px(view: View, matches: Matches, weights: Floats) -> Floats:
    apart_px = np.nan_to_num(_shown_px(view, matches.room_m) - matches.pixels, nan=view.size.width_px)
    return np.asarray(np.einsum("pij,pj->pi", weights, apart_px))


def _shown_px(view: View, room_m: Floats) -> Floats:
    return view.pixels(room_m[:, :2], room_m[:, 2])
