"""Notices a head that was bumped or has lost its zero, by matching its picture with the wide camera's."""

from collections.abc import Callable

import numpy as np

from tioc_ros.angles import wrapped_deg
from tioc_ros.arrays import Floats
from tioc_ros.film.sight import seen_points_m
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.head_pose import Look, Pose, located, refined
from tioc_ros.vision.room import Room
from tioc_ros.vision.view import View, bearing_and_tilt_deg

BUMP_DEG, AGREEMENT_DEG = 1.2, 0.6
# A head that is not where the settings say has an error that changes as it pans, which no correction mends.
_ELSEWHERE_M = 1.5
_DOUBT = Pose(0.2, 0.2, 0.2, 30.0, 30.0, 10.0, 1.0, 1.0, 0.0, 0.0, 0.0)


class BumpWatch:
    """`correct` is told how much further right and up the head looks than its angles say, in degrees."""

    def __init__(self, court: Court, correct: Callable[[float, float], None]) -> None:
        self._court, self._correct = court, correct
        self._last_deg = np.full(2, np.nan)

    def check(self, wide: Picture, wide_view: View, picture: Picture, believed: View) -> None:
        """Compare pictures of one moment. It takes two matches that agree, as one may be a chance likeness."""
        if (off_deg := aim_error_deg(Room(wide, wide_view, self._court), picture, believed)) is None:
            return
        is_bumped = np.hypot(*off_deg) > BUMP_DEG and np.hypot(*(off_deg - self._last_deg)) < AGREEMENT_DEG
        if is_bumped:
            self._correct(*((off_deg + self._last_deg) / 2).tolist())
        self._last_deg = np.full(2, np.nan) if is_bumped else off_deg


def aim_error_deg(room: Room, picture: Picture, believed: View) -> Floats | None:
    """Return how far right of and above the `believed` aim the picture's middle lies. None if nothing matches."""
    place_m, believed_deg = believed.position_m, bearing_and_tilt_deg(believed.directions(believed.size.centre_px))
    guess = Pose(*np.r_[place_m, believed_deg, believed.span_deg(believed.size.width_px)])
    if not (pose := refined(room, [Look(picture)], guess, _DOUBT) or located(room, picture, place_m, _DOUBT)):
        return None
    if np.linalg.norm(pose[:3] - place_m) > _ELSEWHERE_M:
        return None
    # A narrow picture cannot tell a turn from a step sideways, but what it shows in its middle is certain.
    view = pose.view(Size.of(picture), Look(picture))
    middle_m = seen_points_m(room.court, view.position_m, view.directions(view.size.centre_px))
    return np.asarray(wrapped_deg(bearing_and_tilt_deg(middle_m - place_m) - believed_deg))
