"""Composing the model's shot: how tight it is, the attacked goal kept well inside it, and little wall."""

import numpy as np

from tioc_ros.angles import wrapped_deg
from tioc_ros.arrays import Floats
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.settings.camera import FRAMINGS
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.sports import SPORTS

# What must be seen stays within this share of the way from the picture's centre to its edge.
_INSIDE = 0.76
_HEIGHT_OVER_WIDTH = 9 / 16
# A picture that must reach further to one side turns by this share of the way, and widens for the rest.
_TURN_SHARE = 0.7
# The goal starts to count when the shot is this many times its `set_play_m` away.
_APPROACH = 1.35
# How high a player reaches, and how far behind the end line a volleyball is served.
_REACH_M, _SERVER_M = 2.6, 1.5


class Framing:
    """Works on (3, shots) angles: pan, tilt and field of view. With `keeps_pan`, it turns only if it cannot zoom."""

    def __init__(self, settings: Settings, viewpoint: Viewpoint, keeps_pan: bool) -> None:
        court, axes, name = settings.court, settings.control.axis_names, settings.control.framing
        self._court, self._viewpoint, sport = court, viewpoint, SPORTS[court.sport]
        self._fixed_deg = None if "zoom" in axes else settings.film.fov_deg
        self._widest_deg = self._fixed_deg or settings.zoom.max_deg
        self._scale, self._turn_share = FRAMINGS[name], 0.0 if keeps_pan else _TURN_SHARE
        self._goal = sport.goal if name != "model" and ("zoom" in axes or self._fixed_deg) else None
        self._has_net, self._trims_wall = sport.own_halves and "zoom" in axes, name != "model"
        self.still_deg = self._whole_court_deg() if name == "court" else None
        """The one pose of a camera that does not follow the play."""

    def compose(self, angles_deg: Floats, x: Floats) -> Floats:
        """`x` says where each shot lies along the field, from −1 to 1."""
        if not (self._has_net or self._trims_wall):
            return angles_deg
        court, goal, (pan_deg, tilt_deg, fov_deg) = self._court, self._goal, angles_deg
        half_deg = np.minimum(self._fixed_deg or self._scale * fov_deg, self._widest_deg) / 2
        middle_m, top_deg = np.full(len(x), court.width_m / 2), self._across_deg(pan_deg, _REACH_M).max(axis=0)
        if self._has_net:
            # No head is as quick as the ball, so both halves stay in the picture.
            near_m = middle_m * (0.7 if self._viewpoint.y_m < middle_m[0] else 1.3)
            for end_m in (-_SERVER_M, court.length_m + _SERVER_M):
                end_deg = self._viewpoint.pan_to(end_m, near_m)
                pan_deg, half_deg = self._reach(pan_deg, half_deg, end_deg, share=1.0, turn_share=0.5, inside=0.95)
        elif goal:
            from_end_m = (1 - abs(x)) * court.length_m / 2
            share = np.interp(from_end_m, (goal.set_play_m, _APPROACH * goal.set_play_m), (1, 0))
            goal_m = np.where(x > 0, court.length_m - goal.from_end_m, goal.from_end_m)
            for post_m in (middle_m - goal.width_m / 2, middle_m + goal.width_m / 2):
                post_deg = self._viewpoint.pan_to(goal_m, post_m)
                pan_deg, half_deg = self._reach(pan_deg, half_deg, post_deg, share, self._turn_share, _INSIDE)
            goal_deg = self._tilt_to(goal_m, middle_m, goal.height_m)
            top_deg = top_deg + (goal_deg - top_deg).clip(0) * share
            lowest_deg = goal_deg - _INSIDE * _HEIGHT_OVER_WIDTH * half_deg
            tilt_deg = tilt_deg + (lowest_deg - tilt_deg).clip(0) * share
        if self._trims_wall and not self._has_net:
            # Tilting further down than to centre the court would trade wall for stands.
            centred_deg = (top_deg + self._across_deg(pan_deg, 0.0).min(axis=0)) / 2
            tilt_deg = np.minimum(tilt_deg, np.maximum(top_deg - _INSIDE * _HEIGHT_OVER_WIDTH * half_deg, centred_deg))
        return np.array([pan_deg, tilt_deg, 2 * half_deg])

    def _reach(
        self, pan_deg: Floats, half_deg: Floats, to_deg: Floats, share: Floats | float, turn_share: float, inside: float
    ) -> tuple[Floats, Floats]:
        """Return the pan and the half width that bring `to_deg` inside, or that go a `share` of the way."""
        off_deg = wrapped_deg(to_deg - pan_deg)
        short_deg = (abs(off_deg) - inside * half_deg).clip(0) * share
        wider_deg = np.minimum(half_deg + (1 - turn_share) * short_deg / inside, self._widest_deg / 2)
        return pan_deg + np.sign(off_deg) * (short_deg - inside * (wider_deg - half_deg)), wider_deg

    def _across_deg(self, pan_deg: Floats, height_m: float) -> Floats:
        """Return (2, pans): the tilts to a height above the two side lines, along each line of sight."""
        lines_m = np.array([[0.0], [self._court.width_m]])
        x_m = np.array([self._viewpoint.aim_x_m(pan_deg, y_m) for y_m in lines_m[:, 0]])
        return self._tilt_to(x_m.clip(0, self._court.length_m), lines_m, height_m)

    def _tilt_to(self, x_m: Floats, y_m: Floats, height_m: float) -> Floats:
        place = self._viewpoint
        rise = np.arctan2(height_m - place.z_m, np.hypot(x_m - place.x_m, y_m - place.y_m))
        return np.asarray(np.degrees(rise) - place.zero_tilt_deg)

    def _whole_court_deg(self) -> list[float | None]:
        x_m, y_m = np.array([[0, 0, 1, 1], [0, 1, 0, 1]]) * [[self._court.length_m], [self._court.width_m]]
        corners_deg = self._viewpoint.pan_to(x_m, y_m)
        pan_deg = (corners_deg.min() + corners_deg.max()) / 2
        tilt_deg = self._across_deg(np.array([pan_deg]), 1.0).mean()
        return [float(pan_deg), float(tilt_deg), min(1.04 * float(np.ptp(corners_deg)), self._widest_deg)]
