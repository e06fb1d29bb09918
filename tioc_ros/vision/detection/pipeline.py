"""From pictures to people and the ball: the one path of `tioc detect`, `tioc render` and the detector node."""

import logging
from pathlib import Path

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.field import on_court
from tioc_ros.camera.world.recording import Frame
from tioc_ros.settings.camera import Court
from tioc_ros.settings.vision import Detector
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.detection.ball import BallFinder, candidates
from tioc_ros.vision.detection.freezes import FreezeWatch
from tioc_ros.vision.detection.knocks import Shift, Steadier
from tioc_ros.vision.detection.motion_detector import MotionDetector
from tioc_ros.vision.detection.network import NetworkDetector, people_from_boxes
from tioc_ros.vision.detection.window import Window

DARK = "the picture is black: the lens is covered, or the light is off"
UNMATCHED = (
    "the picture no longer matches the points: the camera is blocked, or has moved too far to correct. "
    "Put it back, or run tioc calibrate-court"
)
RELIT = "the light has changed all over, and the scene is being learned anew"
FROZEN = "the picture is frozen: nobody in it moves at all. Restart the camera"
NOBODY_SEEN = "nobody was seen on the court; check the points with tioc calibrate-court"
# A shorter fault, such as a flash, is not worth a message.
TELL_AFTER_S = 0.5
TELL_SHIFT_PX = 2.0
TELL_EVERY_S = 30.0
_DARK_LEVEL = 10
_USUAL_STEP_S = 1 / 30
_LONGEST_STEP_S = 1.0

_log = logging.getLogger(__name__)


class Pipeline:
    """For one fixed camera whose pictures are of `size`."""

    def __init__(self, points: CourtPoints, size: Size, court: Court, settings: Detector) -> None:
        calibration = calibrate(points, size)
        _log.info("%s: %s", points.name, calibration.describe())
        self._left_out = calibration.left_out()
        if self._left_out:
            _log.warning("%s", self._left_out)
        self.view, self._court, self._margin_m = calibration.view, court, settings.margin_m
        window = Window.around(self.view, court, settings.margin_m)
        self._finder = (
            NetworkDetector(Path(settings.onnx), self.view, window, settings)
            if settings.onnx
            else MotionDetector(self.view, window, settings.still_s)
        )
        self._steadier = Steadier(self.view.lens, window, points.pixels_in(size)[calibration.kept], points.picture)
        self._freezes, self._balls = FreezeWatch(self.view, window), BallFinder(self.view, court)
        self.fault = ""
        """Why the last picture gave no frame, in a user's words."""
        self.shift: Shift | None = None
        self.shift_px = 0.0
        # Our own clock counts the steps between stamps, so that stamps may jump either way.
        self._stamp_s = self._clock_s = self._good_s = 0.0
        self._told_fault, self._told_px, self._told_s = "", 0.0, -TELL_EVERY_S

    def detect(self, picture: Picture, time_s: float) -> Frame | None:
        """Return the people and the ball; or None, and set `fault`, if the picture is not to be believed."""
        step_s, self._stamp_s = time_s - self._stamp_s, time_s
        self._clock_s += min(step_s, _LONGEST_STEP_S) if step_s > 0 else _USUAL_STEP_S
        seen = self._seen(picture, time_s)
        self.fault = seen if isinstance(seen, str) else ""
        self._tell()
        return None if isinstance(seen, str) else seen

    def from_boxes(self, people: Floats, balls: Floats, time_s: float) -> Frame:
        """Take another detector's (boxes, 5): centre u, v, width and height in pixels, and score."""
        ball = candidates(self.view, self._court, balls[:, [0, 1, 4]])
        return Frame(time_s, self.on_court(people_from_boxes(self.view, people)), ball=ball)

    def on_court(self, people: Floats) -> Floats:
        return people[on_court(people, self._court, self._margin_m)]

    @property
    def frozen_for_s(self) -> float:
        """A freeze shows only after a while, so the frames of this long a past were false."""
        return self._clock_s - self._freezes.still_since_s if self.fault == FROZEN else 0.0

    @property
    def notices(self) -> list[str]:
        """What was wrong, and has been worked around."""
        moved = f"the camera has moved by {self.shift_px:.0f} px, and the points are corrected for it"
        return list(filter(None, [moved if self.shift_px >= TELL_SHIFT_PX else "", self._left_out]))

    def _seen(self, picture: Picture, time_s: float) -> Frame | str:
        if picture[::32, ::32].mean(axis=(0, 1)).max() < _DARK_LEVEL:
            return DARK
        if (steadied := self._steadier.steadied(picture, self._clock_s)) is None:
            return UNMATCHED
        if (moved := self._steadier.moved) is not self.shift:
            self.shift, self.shift_px = moved, self._steadier.distance_px(moved)
        if (people := self._finder.find(steadied, self._clock_s)) is None:
            return RELIT
        if self._freezes.is_frozen(steadied, self.on_court(people)[:, :2], self._clock_s):
            return FROZEN
        if origin := self._steadier.origin:
            people[:, :2] = self.view.ground_m(origin.forth(self.view.pixels(people[:, :2])))
        sightings = self._balls.find(picture, moved, people[:, :2], self._clock_s)
        if isinstance(self._finder, NetworkDetector):
            named = self._finder.balls
            sightings = np.vstack([np.c_[moved.back(named[:, :2]), named[:, 2]] if moved else named, sightings])
        people = self.on_court(people)
        self._steadier.is_vouched_for |= len(people) > 0
        return Frame(time_s, people, ball=candidates(self.view, self._court, sightings))

    def _tell(self) -> None:
        if not self.fault:
            if self._told_fault:
                _log.info("Wide camera: the picture is good again")
            self._told_fault, self._good_s = "", self._clock_s
        elif self.fault != self._told_fault and self._clock_s - self._good_s >= TELL_AFTER_S:
            self._told_fault, self._good_s = self.fault, self._clock_s
            _log.warning("Wide camera: %s. No players are given meanwhile.", self.fault)
        moved_again = min(self.shift_px, abs(self.shift_px - self._told_px)) >= TELL_SHIFT_PX
        if moved_again and self._clock_s - self._told_s >= TELL_EVERY_S:
            self._told_px, self._told_s = self.shift_px, self._clock_s
            _log.warning("Wide camera: %s", self.notices[0])
