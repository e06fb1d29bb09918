"""The wide camera's stage of the pipeline: each picture gets its view, and some are searched for people and the ball.

Every command and node that looks at the court does it through this. `feed.py` runs it live.
"""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.recording import Frame
from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault
from tioc_ros.settings.camera import Court
from tioc_ros.settings.vision import Detector
from tioc_ros.video.decoding import Capture, is_picture
from tioc_ros.video.pace import Pace
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Planes
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.detection.finder import Finder
from tioc_ros.vision.detection.window import Window
from tioc_ros.vision.shifts import grid_over
from tioc_ros.vision.steadier import KNOCK_PX, Motion, Scene, Steadier
from tioc_ros.vision.view import View

MAX_DETECT_HZ = 30.0
# A shorter fault, such as a flash, is not worth a message.
TELL_AFTER_S = 0.5
TELL_EVERY_S = 30.0
# A detector that fails this often in a row has probably spoilt its own state.
RESTART_AFTER_FAILURES = 10
# Pictures are halved for the detector while they keep this many pixels for each metre of the court's length.
_DETECT_PX_PER_M = 60
_USUAL_STEP_S, _LONGEST_STEP_S = 1 / 30, 1.0
_log = logging.getLogger(__name__)


class WideFrame(NamedTuple):
    """A picture with its view, which allows for any shift of the camera."""

    capture: Capture
    planes: Planes
    view: View
    scene: Scene
    clock_s: float
    """A time that always rises, however the source's stamps jump."""
    fault: Fault | None

    @property
    def time_s(self) -> float:
        return self.capture.time_s


class WideCamera:
    """For one fixed camera whose pictures are of `size`. One thread may `locate` while another runs `detect`."""

    def __init__(self, points: CourtPoints, size: Size, court: Court, settings: Detector) -> None:
        self.size, self._boxes_size = size, points.size or size
        points = replace(points, pixels=points.pixels_in(size), size=size)
        while max(size) >= 2 * _DETECT_PX_PER_M * court.length_m:
            size = Size(size.width_px // 4 * 2, size.height_px // 4 * 2)
        calibration = calibrate(points, size)
        _log.info("%s: %s", points.name, calibration.describe())
        self.home = calibration.view
        """The view that the points give, at the size at which pictures are searched."""
        window = Window.around(self.home, court, settings.margin_m)
        court_px, points_px = grid_over(window.corner_px, window.extent), points.pixels_in(size)[calibration.kept]
        self._steadier = Steadier(self.home, court_px, points_px, points.picture)
        self._new_finder = partial(Finder, self.home, window, court, settings)
        self.finder, self._failures = self._new_finder(), 0
        self.finder.ball.learned = points.ball if points.ball and points.ball.sport == court.sport else None
        left_out = calibration.left_out()
        self._left_out = [Code.POINTS_LEFT_OUT.fault(points=left_out)] if left_out else []
        self.fault: Fault | None = None
        """Why the last picture that was searched gave nothing."""
        self._stamp_s = self._clock_s = self._searched_s = self._good_s = 0.0
        self._told_s: dict[Code, float] = {}

    @property
    def faults(self) -> list[Fault]:
        """What has been wrong for a while, and then what has been worked around."""
        is_worth_telling = self._failures or self._searched_s - self._good_s >= TELL_AFTER_S
        lasting = [self.fault] if self.fault and is_worth_telling else []
        shift_px = self._steadier.shift_px * self.size.width_px / self.home.size.width_px
        moved = [Code.CAMERA_MOVED.fault(shift_px=round(shift_px))] if self._steadier.shift_px >= KNOCK_PX else []
        return lasting + self.finder.faults + moved + self._left_out

    @property
    def frozen_for_s(self) -> float:
        """A freeze shows only after a while, so what was detected in this long a past was false."""
        is_frozen = self.fault and self.fault.code is Code.PICTURE_FROZEN
        return self._searched_s - self.finder.freezes.still_since_s if is_frozen else 0.0

    def locate(self, capture: Capture) -> WideFrame:
        """Return a picture with its view."""
        planes, steadier = Planes(cast(Any, capture.frame)), self._steadier
        stamp_s = capture.time_s if capture.stamp_s is None else capture.stamp_s
        step_s, self._stamp_s = stamp_s - self._stamp_s, stamp_s
        self._clock_s += min(step_s, _LONGEST_STEP_S) if step_s > 0 else _USUAL_STEP_S
        if not planes.size.has_shape_of(self.size):
            cause = f"they changed from {self.size} to {planes.size}; the points fit only one"
            fault: Fault | None = Code.PICTURE_UNREADABLE.fault(cause=cause)
        elif planes.is_black:
            fault = Code.PICTURE_BLACK.fault()
        else:
            try:
                steadier.step(planes, self._clock_s)
                fault = Code.PICTURE_UNMATCHED.fault() if steadier.state is Motion.LOST else None
            except Exception as error:  # The film goes on with the last view.
                fault = Code.DETECTOR_FAILED.fault(cause=repr(error))
        return WideFrame(capture, planes, steadier.view, steadier.scene, self._clock_s, fault)

    def detect(self, frame: WideFrame) -> Frame | None:
        """Return the people and the ball; or None, and set `fault`, if the picture is not to be believed."""
        found = frame.fault or self._find(frame)
        self._searched_s = frame.clock_s
        if isinstance(found, Fault):
            self.fault = found
        else:
            self.fault, self._good_s = None, frame.clock_s
        self._tell()
        return None if isinstance(found, Fault) else found._replace(time_s=frame.time_s)

    def from_boxes(self, people: Floats, balls: Floats, time_s: float) -> Frame:
        """Take another detector's (boxes, 5), in pixels of the points' picture: centre, width, height and score."""
        scale = [*[self.home.size.width_px / self._boxes_size.width_px] * 4, 1]
        return self.finder.from_boxes(self._steadier.view, people * scale, balls * scale, time_s)

    def watch(self, captures: Iterable[Capture], rate_hz: float) -> Iterator[tuple[WideFrame | Capture, Frame | None]]:
        """Yield each picture with its view, and with what is in it at about `rate_hz`. Sound passes through."""
        pace = Pace(rate_hz)
        for capture in captures:
            if is_picture(capture):
                frame = self.locate(capture)
                yield frame, self.detect(frame) if pace.is_due(frame.clock_s) else None
            else:
                yield capture, None

    def _find(self, frame: WideFrame) -> Frame | Fault:
        try:
            if self._failures >= RESTART_AFTER_FAILURES:
                self._failures, learned, self.finder = 0, self.finder.ball.learned, self._new_finder()
                self.finder.ball.learned = learned
            found = self.finder.find(frame.planes.picture(self.home.size), frame.view, frame.scene, frame.clock_s)
        except Exception as error:  # The film must go on, whatever one picture does to the detector.
            self._failures += 1
            return Code.DETECTOR_FAILED.fault(cause=error if isinstance(error, InputError) else repr(error))
        self._failures = 0
        return found

    def _tell(self) -> None:
        """Log each fault as it begins, and one that comes and goes only now and then."""
        for fault in self.faults:
            if self._searched_s - self._told_s.get(fault.code, -math.inf) >= TELL_EVERY_S:
                _log.warning("Wide camera: %s", fault)
            self._told_s[fault.code] = self._searched_s
