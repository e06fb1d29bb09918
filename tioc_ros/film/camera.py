"""The virtual camera at work: it detects on the newest picture, and cuts the film from older ones."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.recording import Frame
from tioc_ros.errors import InputError
from tioc_ros.film.bounds import Bounds
from tioc_ros.film.cutting import VirtualHead, wide_px
from tioc_ros.film.follower import Follower
from tioc_ros.film.mounting import follower_limits, head_settings, without_other_head
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture, likely_rate_hz
from tioc_ros.video.picture import Picture, Size
from tioc_ros.video.planes import Mesh, Planes
from tioc_ros.video.writing import FilmWriter
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.detection.knocks import Shift
from tioc_ros.vision.detection.pipeline import Pipeline

DETECT_HZ = 10.0
MAX_RATE_HZ = 60.0
MAX_HELD_BYTES = 4e9
BORDER_EVERY_S = 1.0
# Pictures are halved for the detector while they keep this many pixels for each metre of the court's length.
_DETECT_PX_PER_M = 60
# In frames. More than a half, so that stamps that jitter about the middle do not drop and repeat pictures by turns.
_SLACK = 0.6


@dataclass
class _Held:
    index: int
    planes: Planes
    shift: Shift | None


class VirtualCamera:
    """Give it each capture to `see`, then let it `film` up to an earlier time. Its film has a constant rate."""

    def __init__(self, first: av.VideoFrame, rate_hz: float, points: CourtPoints, settings: Settings) -> None:
        self._to_planes, self._to_picture = VideoReformatter(), VideoReformatter()
        planes, film = Planes(first, self._to_planes), settings.film
        self.rate_hz = film.rate_hz or min(likely_rate_hz(rate_hz), MAX_RATE_HZ)
        if (held_bytes := planes.size_bytes * self.rate_hz * film.look_ahead_s) > MAX_HELD_BYTES:
            raise InputError(
                f"holding back {film.look_ahead_s:g} s of these pictures takes {held_bytes / 1e9:.1f} GB; "
                f"the limit is {MAX_HELD_BYTES / 1e9:g}, so lower --look-ahead or --fps"
            )
        self._source_size = size = planes.size
        points = replace(points, pixels=points.pixels_in(size), size=size)
        while max(size) >= 2 * _DETECT_PX_PER_M * settings.court.length_m:
            size = Size(size.width_px // 4 * 2, size.height_px // 4 * 2)
        self.pipeline = Pipeline(points, size, settings.court, settings.detector)
        self.head = VirtualHead.beside(self.pipeline.view, settings.court, film)
        self._bounds = Bounds(self.head)
        self.settings = head_settings(without_other_head(settings, self.head), self._bounds, planes.size)
        """Those for a policy that is to steer this camera."""
        self._follower = Follower(self._bounds, follower_limits(self.settings, self._bounds), 1 / self.rate_hz)
        self.picture: Picture = planes.picture(size, self._to_picture)
        """The last one that was detected on."""
        self.pose_deg: Floats | None = None
        self._pictures: deque[_Held] = deque()
        self._sounds: deque[tuple[float, av.AudioFrame]] = deque()
        self._detected: _Held | None = None
        self._origin_s, self._border_s = math.nan, -math.inf
        self._seen = self._filmed = 0
        self._cut: av.VideoFrame | None = None
        self._mesh: tuple[Mesh, Floats, Shift | None] | None = None
        planes.warped(self._mesh_for(self._bounds.widest_deg, None))  # Load the compiled code before pictures come.

    def see(self, capture: Capture) -> Frame | None:
        """Hold a capture back. Return what was detected in it, if it is one of those that are looked at."""
        time_s, frame = capture
        if isinstance(frame, av.AudioFrame):
            self._sounds.append((time_s, frame))
        if not isinstance(frame, av.VideoFrame):
            return None
        self._origin_s = time_s if math.isnan(self._origin_s) else self._origin_s
        place = (time_s - self._origin_s) * self.rate_hz
        if place < self._seen - _SLACK:
            return None
        index = self._seen if place <= self._seen + _SLACK else round(place)
        held = _Held(index, Planes(frame, self._to_planes), self.pipeline.shift)
        (width_px, height_px), was = held.planes.size, self._source_size
        if abs(width_px * was.height_px / (height_px * was.width_px) - 1) > 0.01:
            raise InputError(f"the pictures changed from {was} to {held.planes.size}; the points fit only one")
        self._pictures.append(held)
        self._seen = index + 1
        every = self.rate_hz / DETECT_HZ
        due = self._detected is None or (index + 0.5) // every > (self._detected.index + 0.5) // every
        return self._detect(held, time_s) if due else None

    def film(self, until_s: float, told_deg: Callable[[float], Floats], writer: FilmWriter | None) -> None:
        """Cut the film up to a time, at the poses that `told_deg` gives. A missing picture repeats the last."""
        while (time_s := self._origin_s + self._filmed / self.rate_hz) <= until_s + 1e-6:
            held = None
            while self._pictures and self._pictures[0].index <= self._filmed:
                held = self._pictures.popleft()
            nearest = held or next(iter(self._pictures), None)
            shift = nearest.shift if nearest else self.pipeline.shift
            self.pose_deg = self._follower.step(told_deg(time_s), shift, self.pipeline.shift)
            if not writer:
                self._cut = None
            elif held:
                self._cut = held.planes.warped(self._mesh_for(self.pose_deg, shift))
            if writer and self._cut:
                writer.add_picture(self._cut)
            self._filmed += 1
            # All the sound that has come is of use, as soon as there is a film to put it in.
            while self._sounds and (self._cut or self._sounds[0][0] < time_s - 1):
                sound_s, sound = self._sounds.popleft()
                if writer and self._cut:
                    writer.add_sound(sound_s - time_s + writer.duration_s - 1 / self.rate_hz, sound)

    @property
    def newest_s(self) -> float:
        """The film's time of the newest picture."""
        return self._origin_s + (self._seen - 1) / self.rate_hz

    def _detect(self, held: _Held, time_s: float) -> Frame | None:
        self.picture = held.planes.picture(self.pipeline.view.size, self._to_picture)
        frame = self.pipeline.detect(self.picture, time_s)
        if time_s - self._border_s >= BORDER_EVERY_S:
            self._bounds.learn_border(self.picture)
            self._border_s = time_s
        before, self._detected, held.shift = self._detected, held, self.pipeline.shift
        if before and before.shift is not held.shift:
            # The knock came somewhere between the two. Each picture in between goes with the one that it is more like.
            for between in (one for one in self._pictures if before.index < one.index < held.index):
                between.shift = min(before, held, key=partial(_difference, between)).shift
        return frame

    def _mesh_for(self, pose_deg: Floats, shift: Shift | None) -> Mesh:
        if self._mesh is None or self._mesh[2] is not shift or abs(pose_deg - self._mesh[1]).max() > 1e-4:
            wide, view = self.head.wide, self.head.view(*pose_deg)
            mesh = Mesh(view.size, wide.size, lambda pixels: wide_px(wide, view.directions(pixels), shift))
            self._mesh = mesh, pose_deg, shift
        return self._mesh[0]


def _difference(first: _Held, second: _Held) -> float:
    same_size = first.planes.size == second.planes.size
    return float(np.mean(cv2.absdiff(first.planes.sample(), second.planes.sample()))) if same_size else math.inf
