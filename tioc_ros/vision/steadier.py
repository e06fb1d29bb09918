"""Find where the wide camera points in each picture, by matching the room's corners with a reference picture."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.video.picture import Picture
from tioc_ros.video.planes import Planes
from tioc_ros.vision.calibration.marks import mark_ranks, marked_sigmas
from tioc_ros.vision.reference import Reference, RoomMatch
from tioc_ros.vision.shifts import apart_px, shifted_view
from tioc_ros.vision.view import View

CHECK_EVERY_S, RETRY_S = 1.0, 0.2
# A first picture that matches for less than this long was a fade or a damaged frame.
SETTLE_S = 1.0
REST_AFTER_S = 0.5
RENEW_AFTER_S = 60.0
KNOCK_PX = 2.0
# How plainly the points lie on lines, in standard deviations: enough to keep a first picture, and to replace one.
_MARKED, _PLAINLY_MARKED = 2.0, 3.5
# The points belong to a later pose of the camera if their mean rank is better there by this much.
_BETTER_RANK = 0.04


class Motion(Enum):
    BLANK = auto()
    """No picture so far has had enough corners to match. The camera is taken to be where the points say."""
    STILL = auto()
    """The view holds. A few pixels of each picture tell when to match again."""
    MOVING = auto()
    """Each picture is matched, and gets a view of its own."""
    LOST = auto()
    """The camera is blocked, or has turned too far."""


@dataclass
class Scene:
    """A run of pictures of one room. A video that opens with a title has a second one."""

    first_view: View
    """Where the camera pointed in its first picture. This changes if the points prove to be for a later pose."""
    started_s: float = 0.0
    marked_sigmas: float = -math.inf
    """How plainly the points lie on its painted lines."""
    has_lasted: bool = False
    has_people: bool = False
    """The detector sets this, as a title shows none."""


class Steadier:
    """`home` is the view that the points give. `court_px`, (points, 2), spans the court in it."""

    def __init__(self, home: View, court_px: Floats, points_px: Floats, original: Picture | None) -> None:
        """`original` is the picture that the points were set on. Without it, the first picture of the court serves."""
        self._home, self._court_px, self._points_px = home, court_px, points_px
        self.state, self.view, self.scene = Motion.BLANK, home, Scene(home)
        self.shift_px = 0.0
        """How far the court lies from where the points put it. For a swaying camera, the furthest."""
        self._reference: Reference | None = None
        self._checked_s = -math.inf
        self._resting = 0.0, home
        """Since when the camera has kept to which view."""
        if original is not None:
            self._start_scene(Planes.of(original), 0.0)
            self.scene.has_lasted = self.scene.has_people = self.state is Motion.STILL

    def step(self, planes: Planes, time_s: float) -> None:
        """Bring `state`, `view` and `scene` up to this picture. Times must not go back."""
        if not self._is_due(planes, time_s):
            return
        self._checked_s = time_s
        match = self._reference and self._reference.match(planes, self.view)
        if match and self._shows_court(match.view):
            self._follow(match, planes, time_s)
        elif self.scene.has_lasted and not self._is_likelier_scene(planes, time_s):
            self.state = Motion.LOST
        else:
            self._start_scene(planes, time_s)

    def _is_due(self, planes: Planes, time_s: float) -> bool:
        if self.state is Motion.MOVING:
            return True
        if time_s - self._checked_s >= (RETRY_S if self.state is Motion.LOST else CHECK_EVERY_S):
            return True
        return self.state is Motion.STILL and self._reference is not None and self._reference.has_shifted(planes)

    def _follow(self, match: RoomMatch, planes: Planes, time_s: float) -> None:
        assert self._reference
        was_moving, (resting_s, resting_view) = self.state is Motion.MOVING, self._resting
        moved_px = match.distance_px(resting_view)
        if moved_px > self._reference.least_px * (3 if was_moving else 1):
            self.state, self._resting = Motion.MOVING, (time_s, match.view)
        elif not was_moving or time_s - resting_s >= REST_AFTER_S:
            self.state = Motion.STILL
        is_moving = self.state is Motion.MOVING
        if is_moving or was_moving:
            self.view = match.view
            if was_moving != is_moving and apart_px(self._home, self.view, self._court_px) >= KNOCK_PX:
                self._check_points(planes, time_s)
            shift_px = apart_px(self._home, self.view, self._court_px)
            self.shift_px = max(shift_px, self.shift_px) if was_moving and is_moving else shift_px
        self.scene.has_lasted |= time_s - self.scene.started_s >= SETTLE_S
        # Stands fill and the sun moves. Renewing no sooner than this keeps errors from adding up.
        if time_s - self._reference.taken_s > RENEW_AFTER_S and self._reference.has_faded:
            self._reference = self._reference_of(planes, time_s) or self._reference

    def _check_points(self, planes: Planes, time_s: float) -> None:
        """If the points lie on the painted lines better without the shift, they were set in this pose."""
        picture, points_px = planes.picture(self._home.size), self._points_px
        marked, shifted_px = marked_sigmas(picture, points_px), self.view.pixels_along(self._home.directions(points_px))
        better_rank = np.mean(mark_ranks(picture, points_px) - mark_ranks(picture, shifted_px))
        if marked > _MARKED and better_rank > _BETTER_RANK:
            first_px = self.scene.first_view.pixels_along(self.view.directions(self._court_px))
            first_view = shifted_view(self._home, self._home.directions(self._court_px), np.nan_to_num(first_px), 1)[0]
            self.scene.first_view, self.scene.marked_sigmas = first_view, marked
            self.view, self._resting = self._home, (time_s, self._home)
            self._reference = self._reference_of(planes, time_s) or self._reference

    def _shows_court(self, view: View) -> bool:
        """Return whether at least 70% of the court's part of the picture is still in it."""
        size = self._home.size
        pixels = view.pixels_along(self._home.directions(self._court_px))
        return bool((abs(pixels - size.centre_px) < np.multiply(size, 0.55)).all(axis=1).mean() >= 0.7)

    def _is_likelier_scene(self, planes: Planes, time_s: float) -> bool:
        """Return whether a picture that matches nothing is likelier to show the court than the present scene is."""
        scene = self.scene
        if scene.has_people and time_s - scene.started_s > RENEW_AFTER_S:
            return False
        if not scene.has_people and scene.marked_sigmas < _MARKED:
            return True
        marked = marked_sigmas(planes.picture(self._home.size), self._points_px)
        return marked > max(_PLAINLY_MARKED, scene.marked_sigmas + 1)

    def _start_scene(self, planes: Planes, time_s: float) -> None:
        self.view, self.shift_px, self._resting = self._home, 0.0, (time_s, self._home)
        earlier, self._reference = self._reference, self._reference_of(planes, time_s)
        self.state = Motion.STILL if self._reference else Motion.BLANK
        if earlier or self._reference:
            self.scene = Scene(self._home, time_s, marked_sigmas(planes.picture(self._home.size), self._points_px))

    def _reference_of(self, planes: Planes, time_s: float) -> Reference | None:
        reference = Reference(planes, self.view, self._home, time_s)
        return reference if reference.is_usable else None
