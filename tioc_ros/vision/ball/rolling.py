"""A kicked ball, with nothing learned: blobs that keep to a smooth path, and whoever such a path ended at."""

from dataclasses import dataclass

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture
from tioc_ros.vision.ball.blobs import BALL_M, Blob, BlobFinder, Bodies
from tioc_ros.vision.view import View

HOLD_S = 3.0
_HELD_SCORE = 0.3
_REACH_M = 1.0
_MAX_PATHS = 30
_FASTEST_M_S = 30.0
_LOST_S = 0.3
# A path that has been slow for this long may have passed on to a shoe.
_DOUBT_S = 1.0
# A path is reported once it has this many sightings, and has outrun all else that it could be by this far.
_MIN_SIGHTINGS, _MIN_MARGIN_M = 4, 0.5


@dataclass
class _Flight:
    """Pixels are u + v * 1j."""

    start_px: complex
    place_px: complex
    seen_s: float
    velocity_px_s: complex = 0j
    sightings: int = 1
    rival_m: float = 0.0
    margin_m: float = 0.0
    quick_s: float = 0.0

    def leeway_px(self, blob: Blob, elapsed_s: float) -> float:
        if self.sightings == 1:
            return blob.diameter_px * _FASTEST_M_S / BALL_M * elapsed_s
        return 0.4 * abs(self.velocity_px_s) * elapsed_s + blob.diameter_px * (0.5 + 10 * elapsed_s)

    def extend(self, blob: Blob, time_s: float) -> None:
        elapsed_s = time_s - self.seen_s
        self.velocity_px_s = (blob.place_px - self.place_px) / elapsed_s
        self.place_px, self.seen_s, self.sightings = blob.place_px, time_s, self.sightings + 1
        if BALL_M * abs(self.velocity_px_s) / blob.diameter_px > blob.rival_m_s:
            self.quick_s = time_s
        elif time_s - self.quick_s > _DOUBT_S:
            self.margin_m = 0.0
        self.rival_m += elapsed_s * blob.rival_m_s
        margin_m = BALL_M * abs(self.place_px - self.start_px) / blob.diameter_px - self.rival_m
        if margin_m < 0:
            self.start_px, self.rival_m = self.place_px, 0.0
        elif self.sightings >= _MIN_SIGHTINGS and self.quick_s == time_s:
            self.margin_m = max(self.margin_m, margin_m)


class RollingFinder:
    def __init__(self, view: View, court: Court) -> None:
        self._view, self._blobs = view, BlobFinder(view, court)
        self._paths: list[_Flight] = []
        self._linked_s, self._free_s = 0.0, 0.0
        self._holder_m: Floats | None = None

    def find(self, picture: Picture, view: View, people_m: Floats, time_s: float) -> Floats:
        """Return (balls, 3) as u_px, v_px and score, as if the camera had not shifted. Times must rise."""
        bodies = Bodies(self._view, people_m)
        self._link(self._blobs.find(picture, view, bodies, time_s), time_s)
        sure = [path for path in self._paths if path.margin_m >= _MIN_MARGIN_M]
        found = [(path.place_px, path.margin_m / (path.margin_m + 1)) for path in sure if path.seen_s == time_s]
        if (holder := self._holder(sure, bodies, time_s)) is not None:
            found.append((bodies.shins_px[holder], _HELD_SCORE))
        return np.reshape([(place_px.real, place_px.imag, score) for place_px, score in found], (-1, 3))

    def _link(self, blobs: list[Blob], time_s: float) -> None:
        """Let each path, the longest first, take the blob nearest to where it was heading. The rest start paths."""
        paths = [
            path
            for path in sorted(self._paths, key=lambda path: -path.sightings)
            if path.seen_s == self._linked_s or (path.sightings > 2 and time_s - path.seen_s <= _LOST_S)
        ]
        for path in paths:
            elapsed_s = time_s - path.seen_s
            misses_px = [abs(blob.place_px - path.place_px - elapsed_s * path.velocity_px_s) for blob in blobs]
            if blobs and min(misses_px) <= path.leeway_px(blobs[nearest := misses_px.index(min(misses_px))], elapsed_s):
                path.extend(blobs.pop(nearest), time_s)
        self._paths = (paths + [_Flight(blob.place_px, blob.place_px, time_s) for blob in blobs])[:_MAX_PATHS]
        self._linked_s = time_s

    def _holder(self, sure: list[_Flight], bodies: Bodies, time_s: float) -> int | None:
        """Return who has the ball: the one at whom its path ended, for HOLD_S or until it is seen again."""
        best = max(sure, key=lambda path: path.margin_m, default=None)
        if best and best.seen_s == time_s:
            self._holder_m, self._free_s = None, time_s
            return None
        if best and self._holder_m is None:
            heading_px = best.place_px + (time_s - best.seen_s) * best.velocity_px_s
            apart_m = bodies.distances_m(np.array([heading_px]))[0]
        elif self._holder_m is not None and time_s - self._free_s <= HOLD_S:
            apart_m = np.linalg.norm(bodies.places_m - self._holder_m, axis=1) / 2
        else:
            self._holder_m = None
            return None
        if apart_m.min(initial=np.inf) > _REACH_M:
            return None
        self._holder_m = bodies.places_m[apart_m.argmin()]
        return int(apart_m.argmin())
