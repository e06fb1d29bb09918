"""The virtual head's motion: it goes where it is told, within its limits, and eases to a stop at the picture's edge.

Each point of the view's outline may near the edge only as fast as leaves room to brake. The pan gives way at the sides
and the tilt at the top and bottom, which loses nothing that the wide camera saw. The view narrows only where it is too
tall to fit. In a corner, where those rules can conflict, a step after which braking would show black is not taken.
"""

from collections.abc import Sequence

import numpy as np

from tioc_ros.arrays import Bools, Floats
from tioc_ros.film.bounds import Bounds
from tioc_ros.vision.view import View

PAN, TILT, ZOOM = range(3)
_MARGIN_DEG = 0.25
_EASE_S = 0.3
# Of each axis's acceleration. The rest is for corners, curved edges and the other axes' motion.
_BRAKING_SHARE = 0.5
_PROBES_DEG = np.vstack([np.zeros(3), 0.2 * np.eye(3)])
_PATH_SHARES = np.linspace(0, 1, 7)[:, None]
_SAFE_PX = 0.3
_RETREAT = np.append(0, np.geomspace(1e-3, 1, 60))[:, None]


class Follower:
    """`limits` has a row for each of pan, tilt and zoom: lowest and highest angle, top speed, top acceleration."""

    def __init__(self, bounds: Bounds, limits: Floats, period_s: float) -> None:
        self._bounds, self._period_s = bounds, period_s
        self._low_deg, self.high_deg, self._top_deg_s, self._accel_deg_s2 = limits.T
        self._pose_deg: Floats | None = None
        self._told_deg, self._speed_deg_s = np.zeros(3), np.zeros(3)

    def step(self, told_deg: Floats, wide: View, coming: View) -> Floats:
        """Return the next pose. It fits in the `wide` view, and makes room for one that is `coming` after a knock."""
        told_deg, views = told_deg.clip(self._low_deg, self.high_deg), [wide] if wide is coming else [wide, coming]
        if self._pose_deg is None:
            self._pose_deg, self._told_deg = self.settled(told_deg, wide), told_deg
        wanted_deg_s = (told_deg - self._told_deg) / self._period_s + self._towards(self._told_deg - self._pose_deg)
        change_deg_s = self._accel_deg_s2 * self._period_s
        reach_deg_s = self._speed_deg_s - change_deg_s, self._speed_deg_s + change_deg_s
        speed_deg_s = self._allowed(self._pose_deg, wanted_deg_s, reach_deg_s, views)
        path_deg = self._pose_deg + np.vstack([np.zeros(3), self._stopping_path_deg(speed_deg_s)])
        here_px, *path_px = self._bounds.clearance(path_deg, wide).min(axis=1).tolist()
        if min(path_px) < min(here_px, _SAFE_PX):
            # The last step was taken only because braking from it was safe.
            speed_deg_s = np.clip(0.0, *reach_deg_s)
        pose_deg = (self._pose_deg + speed_deg_s * self._period_s).clip(self._low_deg, self.high_deg)
        self._pose_deg = pose_deg if min(path_px) >= _SAFE_PX else self._inside(pose_deg, wide)
        self._speed_deg_s, self._told_deg = speed_deg_s, told_deg
        return self._pose_deg

    def settled(self, told_deg: Floats, wide: View) -> Floats:
        """Return where the head would come to rest, so that a film starts there."""
        pose_deg = self._inside(told_deg, wide)
        for _ in range(200):
            speed_deg_s = self._allowed(pose_deg, self._towards(told_deg - pose_deg), (-np.inf, np.inf), [wide])
            if abs(speed_deg_s).max() < 0.01:
                break
            pose_deg = pose_deg + speed_deg_s * _EASE_S / 2
        return pose_deg

    def _towards(self, error_deg: Floats) -> Floats:
        return _closing_deg_s(error_deg, self._accel_deg_s2)

    def _allowed(
        self,
        pose_deg: Floats,
        wanted_deg_s: Floats,
        reach_deg_s: tuple[Floats | float, Floats | float],
        views: Sequence[View],
    ) -> Floats:
        """Return the speeds nearest to those wanted that can be reached, and that leave room to brake."""
        # The fastest speeds from which each axis can still stop within its range.
        change_deg_s = self._accel_deg_s2 * self._period_s / 2
        spare_deg = np.maximum([pose_deg - self._low_deg, self.high_deg - pose_deg], 0)
        most_deg_s = np.minimum(
            np.sqrt(2 * self._accel_deg_s2 * spare_deg + change_deg_s**2) - change_deg_s, self._top_deg_s
        )
        least_deg_s, most_deg_s = np.clip(most_deg_s * [[-1], [1]], *reach_deg_s)
        speed_deg_s: Floats = wanted_deg_s.clip(least_deg_s, most_deg_s)

        probed = np.hstack([self._bounds.clearance(pose_deg + _PROBES_DEG, wide) for wide in views])
        slopes = (probed[1:] - probed[0]) / _PROBES_DEG.max()
        steepness = np.maximum(np.hypot(slopes[PAN], slopes[TILT]), 1e-3)
        slopes, room_deg = slopes / steepness, probed[0] / steepness - _MARGIN_DEG
        level = abs(slopes[TILT]) >= np.maximum(abs(slopes[PAN]), 0.1)
        # Where the top and the bottom close in together, each has only its part of the zoom's braking.
        level_deg_s2 = min(self._accel_deg_s2[TILT], self._accel_deg_s2[ZOOM] / 3)
        closing_deg_s = _closing_deg_s(room_deg, np.where(level, level_deg_s2, self._accel_deg_s2[PAN]))
        if (slopes.T @ speed_deg_s + closing_deg_s >= 0).all():
            return speed_deg_s

        def interval(axis: int, points: Bools) -> tuple[float, float]:
            slope = slopes[axis, points]
            edge_deg_s = speed_deg_s[axis] - (speed_deg_s @ slopes + closing_deg_s)[points] / slope
            return edge_deg_s[slope > 0].max(initial=-1e6), edge_deg_s[slope < 0].min(initial=1e6)

        def give_way(axis: int, low_deg_s: float, high_deg_s: float) -> None:
            nearest = min(max(speed_deg_s[axis], low_deg_s), high_deg_s)
            nearest = nearest if low_deg_s <= high_deg_s else (low_deg_s + high_deg_s) / 2
            speed_deg_s[axis] = min(max(nearest, least_deg_s[axis]), most_deg_s[axis])

        low_deg_s, high_deg_s = interval(TILT, level)
        if low_deg_s > high_deg_s:
            width_px, height_px = self._bounds.head.lens.size
            give_way(ZOOM, -1e6, speed_deg_s[ZOOM] - (low_deg_s - high_deg_s) * width_px / height_px)
        give_way(TILT, *interval(TILT, level))
        # Each of these also makes up for what the axes before it were too slow to do.
        give_way(PAN, *interval(PAN, abs(slopes[PAN]) > 0.1))
        give_way(ZOOM, *interval(ZOOM, slopes[ZOOM] < -0.1))
        return speed_deg_s

    def _stopping_path_deg(self, speed_deg_s: Floats) -> Floats:
        """Return some of the places, from here, that one step at these speeds and then hard braking would pass."""
        change_deg_s = self._accel_deg_s2 * self._period_s
        last = abs(speed_deg_s) // change_deg_s
        steps = np.minimum(np.rint(_PATH_SHARES * last.max()), last)
        return np.asarray(
            (steps + 1) * (speed_deg_s - np.sign(speed_deg_s) * change_deg_s * steps / 2) * self._period_s
        )

    def _inside(self, pose_deg: Floats, wide: View) -> Floats:
        """Jump no further than it takes to show no black. Only a knock that was not seen coming should need this."""
        if self._bounds.first_inside(pose_deg[None], wide) is not None:
            return pose_deg
        middle_deg = np.append(self._bounds.widest_deg[:ZOOM], min(pose_deg[ZOOM], self._bounds.widest_deg[ZOOM] / 2))
        poses_deg = pose_deg + _RETREAT * (middle_deg - pose_deg)
        index = self._bounds.first_inside(poses_deg, wide)
        return np.asarray(poses_deg[-1 if index is None else index])


def _closing_deg_s(distance_deg: Floats, accel_deg_s2: Floats) -> Floats:
    """Return the speed from which to come gently to rest in a distance."""
    braking_deg_s2 = _BRAKING_SHARE * accel_deg_s2
    gentle_deg_s = braking_deg_s2 * _EASE_S
    speed_deg_s = np.sqrt(2 * braking_deg_s2 * abs(distance_deg) + gentle_deg_s**2) - gentle_deg_s
    return np.asarray(np.copysign(speed_deg_s, distance_deg))
