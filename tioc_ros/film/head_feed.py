"""The PTZ camera's own pictures, sound and angles, held back beside the wide camera's."""

import math
import threading
import time
from collections import deque
from typing import Any, cast

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.faults import Code, Fault
from tioc_ros.film.backlog import MAX_BEHIND_S
from tioc_ros.film.sight import CHEST_M, seen_points_m
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture, is_picture
from tioc_ros.video.live import Reader
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Planes
from tioc_ros.vision.view import Lens, View

GONE_AFTER_S = 0.5
USUAL_FOV_DEG = 35.0
# Further from a moment than this, a picture no longer stands for it.
_NEAR_S = 0.25
_SILENT_LEVEL, _SILENT_AFTER_S = 1e-4, 10.0
_SAMPLES = np.dstack(np.meshgrid(np.linspace(0, 1, 64), np.linspace(0, 1, 36)))
# A running clock in a frozen picture changes less than this share of it.
_CHANGED_LEVEL, _CHANGED_SHARE = 10, 0.01
_TURN_DEG, _LAG_DOUBT_S = 2.0, 0.6


class HeadFeed:
    """Any thread may add to it. Times are `time.monotonic`'s, and pictures are asked for by the wide camera's."""

    def __init__(self, mount: Viewpoint, settings: Settings) -> None:
        self._mount, self._court, self._head = mount, settings.court, settings.head
        self.lag_s = settings.head.picture_delay_s - settings.control.input_delay_s
        """How much later a moment is stamped in these pictures than in the wide camera's."""
        # As long as a film that has fallen behind may ask for them, and a second for the picture that it is at.
        self._keep_s = settings.film.look_ahead_s + MAX_BEHIND_S + 1
        self._pictures: deque[tuple[float, Planes]] = deque()
        self._sounds: deque[Capture] = deque(maxlen=1000)
        self._angles: deque[tuple[float, float, float, float]] = deque(maxlen=1000)
        self._pictured_s = self._heard_s = self._frozen_s = -math.inf
        self._changed_s, self._changed_levels = -math.inf, np.zeros(_SAMPLES.shape[:2], np.int16)
        self._lock = threading.Lock()
        source, has_sound = settings.head.picture, not settings.film.microphone
        self.reader = (
            Reader(source, self.put, None, has_sound, settings.head.picture_password_variable) if source else None
        )

    @property
    def fault(self) -> Fault | None:
        return Code.NO_HEAD_PICTURE.fault() if time.monotonic() - self._pictured_s > GONE_AFTER_S else None

    def put(self, capture: Capture) -> None:
        """Take a picture or a piece of sound. A black or frozen picture counts as none, and so does long silence."""
        frame = cast(Any, capture.frame)
        if not is_picture(capture):
            # As floats, since the range of loud 16-bit samples does not fit in 16 bits.
            if np.ptp(frame.to_ndarray().astype(float)) > _SILENT_LEVEL:
                self._heard_s = capture.time_s
            if capture.time_s - self._heard_s < _SILENT_AFTER_S:
                self._sounds.append(capture)
        elif not (planes := Planes(frame, self._head.picture_upside_down)).is_black:
            is_frozen = self._is_frozen(capture.time_s, planes)
            with self._lock:
                if is_frozen:
                    self._pictures = deque(one for one in self._pictures if one[0] <= self._changed_s)
                    return
                self._pictures.append((capture.time_s, planes))
                self._pictured_s = time.monotonic()
            self.forget_before(capture.time_s - self.lag_s - self._keep_s)

    def _is_frozen(self, stamp_s: float, planes: Planes) -> bool:
        """An empty court may not change either, but it does when the head turns."""
        levels = planes.levels_at(_SAMPLES)
        if np.mean(abs(levels - self._changed_levels) > _CHANGED_LEVEL) > _CHANGED_SHARE:
            self._changed_s, self._changed_levels = stamp_s, levels
        if stamp_s - self._changed_s < _LAG_DOUBT_S:
            return False
        before_deg, after_deg = (self.angles_at(one - self.lag_s) for one in (self._changed_s, stamp_s - _LAG_DOUBT_S))
        if before_deg is not None and after_deg is not None and abs(after_deg[0] - before_deg[0]) > _TURN_DEG:
            self._frozen_s = self._changed_s
        return self._frozen_s == self._changed_s

    def add_angles(self, time_s: float, pan_deg: float, tilt_deg: float | None, fov_deg: float | None) -> None:
        with self._lock:
            self._angles.append((time_s, pan_deg, math.nan if tilt_deg is None else tilt_deg, fov_deg or USUAL_FOV_DEG))

    def picture_at(self, time_s: float) -> tuple[float, Planes] | None:
        """Return the nearest picture, with its own stamp."""
        with self._lock:
            nearest = min(self._pictures, key=lambda one: abs(one[0] - self.lag_s - time_s), default=None)
        return nearest if nearest and abs(nearest[0] - self.lag_s - time_s) < _NEAR_S else None

    def pictures_between(self, start_s: float, end_s: float) -> list[tuple[float, Planes]]:
        with self._lock:
            return [one for one in self._pictures if start_s <= one[0] - self.lag_s <= end_s]

    def forget_before(self, time_s: float) -> None:
        with self._lock:
            while self._pictures and self._pictures[0][0] - self.lag_s < time_s - _NEAR_S:
                self._pictures.popleft()

    def sounds_until(self, time_s: float) -> list[Capture]:
        sounds = []
        while self._sounds and self._sounds[0].time_s - self.lag_s <= time_s:
            sound = self._sounds.popleft()
            sounds.append(sound._replace(time_s=sound.time_s - self.lag_s))
        return sounds

    def angles_at(self, time_s: float) -> Floats | None:
        """Return the pan, tilt and field of view in the picture of that time. An unknown tilt is NaN."""
        with self._lock:
            if not self._angles:
                return None
            read_s, *columns = np.array(self._angles).T
        wide_delay_s = max(self._head.picture_delay_s - self.lag_s, 0.0)
        return np.array([np.interp(time_s - wide_delay_s, read_s, one) for one in columns])

    def view(self, angles_deg: Floats, size: Size) -> View:
        """Return the head's view at these angles. With an unknown tilt, it faces the middle of the court."""
        mount, (pan_deg, tilt_deg, fov_deg) = self._mount, angles_deg
        usual_deg = math.degrees(math.atan2(CHEST_M - mount.z_m, abs(self._court.width_m / 2 - mount.y_m)))
        up_deg = usual_deg if math.isnan(tilt_deg) else tilt_deg + mount.zero_tilt_deg
        place_m = np.array([mount.x_m, mount.y_m, mount.z_m])
        return View.aimed(Lens(size), place_m, mount.zero_bearing_deg + pan_deg, -up_deg, fov_deg)

    def places_m(self, view: View, pixels: Floats) -> Floats:
        """Return (..., 3): what the head most likely sees at these pixels, a player's chest or else a wall."""
        return seen_points_m(self._court, view.position_m, view.directions(pixels), CHEST_M)
