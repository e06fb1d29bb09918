"""Putting the head's picture or the virtual view on air, in step, in the same colours, and over one sound track."""

import math
import os
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import av
import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.director import Director, Source
from tioc_ros.camera.policy import Mode, Policy
from tioc_ros.camera.world.recording import Frame
from tioc_ros.film import pairing
from tioc_ros.film.bumps import BumpWatch
from tioc_ros.film.head_feed import HeadFeed
from tioc_ros.film.holding import Tick
from tioc_ros.video.decoding import Capture
from tioc_ros.video.pace import Pace
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Planes
from tioc_ros.vision.room import MATCH_PX
from tioc_ros.vision.wide_camera import WideFrame

PERSONS_MODES = (Mode.HOLD, Mode.MANUAL, Mode.SHOT, Mode.HOME)
_SWINGING_DEG_S, _STEADY_DEG_S = 1.5, 3.0
_WIDE_GONE_S, _BLIND_S, _SOUND_GAP_S = 0.3, 1.0, 0.15
# The wide pictures of this long a past are compared with the head's, less _SEARCHED_S at either end.
_PAIRED_S, _SEARCHED_S, _PAIRED_HZ = 2.6, 0.65, 15.0
_PAIR_EVERY_S, _FIRST_PAIRINGS = 8.0, 3
# The sound is stretched to follow a smaller change of the lag. A larger one is made at once.
_LAG_STEP_S, _LAG_SLEW = 0.12, 0.001


class Switcher:
    """Compares the two cameras, and asks the director which is on air. Other threads set only `pinned` and `mode`."""

    def __init__(self, head: HeadFeed, bumps: BumpWatch | None = None) -> None:
        self.head, self.director, self._bumps = head, Director(), bumps
        self.pinned: Source | None = None
        self.mode = Mode.TRACKING
        """The controller's."""
        self._recent, self._pace = deque[WideFrame](), Pace(_PAIRED_HZ)
        self._pairer = ThreadPoolExecutor(1, initializer=partial(os.nice, 5))
        self._pairing: Future[pairing.Pairing] | None = None
        self._lags_s: deque[float] = deque(maxlen=15)
        self._colours: deque[Floats] = deque(maxlen=5)
        self._shot_colours: Floats | None = None
        self._paired_s = self._checked_s = self._detected_s = self._sounded_s = self._tick_s = -math.inf

    def see(self, frame: WideFrame) -> None:
        """Take the newest wide frame, and now and then compare the two cameras."""
        if not frame.fault and self._pace.is_due(frame.clock_s):
            self._recent.append(frame)
        while self._recent and self._recent[0].time_s < frame.time_s - _PAIRED_S:
            self._recent.popleft()
        if self._pairing and self._pairing.done():
            paired, self._pairing = self._pairing.result(), None
            self._colours.append(paired.colours)
            if paired.lag_s is not None:
                self._lags_s.append(paired.lag_s)
        every_s = _PAIR_EVERY_S if len(self._lags_s) >= _FIRST_PAIRINGS else _PAIRED_S / 2
        if not self._pairing and frame.time_s - self._paired_s >= every_s and len(self._recent) > 10:
            self._paired_s = frame.time_s
            self._start_pairing(frame.time_s - _PAIRED_S + _SEARCHED_S, frame.time_s - _SEARCHED_S)

    def watch(self, time_s: float, view: Policy, frames: Sequence[Frame]) -> None:
        """Tell the director of the newest detections, which the virtual view's policy has just taken."""
        self._detected_s, angles_deg = time_s, self.head.angles_at(time_s)
        if self.head.fault or (self.mode in (Mode.SHOT, Mode.HOME) and self._speed_deg_s(time_s) > _SWINGING_DEG_S):
            self.director.insist(time_s, Source.WIDE)
        elif self.mode in PERSONS_MODES or angles_deg is None:
            self.director.insist(time_s, Source.HEAD if self.mode in PERSONS_MODES else Source.WIDE)
        else:
            head_view, (width_px, height_px) = self.head.view(angles_deg, pairing.SIZE), pairing.SIZE
            edges_m = self.head.places_m(head_view, np.array([[0, height_px / 2], [width_px, height_px / 2]]) - 0.5)
            edges_deg = view.viewpoint.pan_to(edges_m[:, 0], edges_m[:, 1])
            self.director.watch(time_s, float(edges_deg.mean()), max(float(np.ptp(edges_deg)), 1.0), view, frames)

    def choose(self, tick: Tick) -> None:
        """Decide what is on air at a tick. Call this for every tick, filmed or not."""
        elapsed_s, self._tick_s = min(tick.time_s - self._tick_s, 1.0), tick.time_s
        if len(self._lags_s) >= _FIRST_PAIRINGS:
            off_s = float(np.median(self._lags_s)) - self.head.lag_s
            is_at_once = abs(off_s) > _LAG_STEP_S or len(self._lags_s) == _FIRST_PAIRINGS
            most_s = math.inf if is_at_once else _LAG_SLEW * elapsed_s
            self.head.lag_s += min(max(off_s, -most_s), most_s)
        self.head.forget_before(min(tick.time_s, self._recent[0].time_s if self._recent else math.inf))
        has_head = self.head.picture_at(tick.time_s) is not None
        has_wide = not tick.frame.fault and tick.time_s - tick.frame.time_s < _WIDE_GONE_S
        # A frozen wide picture gives no detections.
        has_wide &= not (has_head and tick.time_s - self._detected_s > _BLIND_S and self.pinned is None)
        only = None if has_head == has_wide else Source.HEAD if has_head else Source.WIDE
        source = self.director.choose(tick.time_s, only if has_head or has_wide else self.director.source, self.pinned)
        if (source is Source.HEAD or self._shot_colours is None) and self._colours:
            self._shot_colours = np.median(self._colours, axis=0)

    def head_picture(self, tick: Tick, size: Size) -> av.VideoFrame | None:
        found = self.head.picture_at(tick.time_s)
        return found[1].fitted(size) if found else None

    def recolour(self, picture: av.VideoFrame) -> None:
        """Give a picture of the virtual view the head's colours. They change only between its shots."""
        if self._shot_colours is not None:
            pairing.recolour(picture, self._shot_colours)

    def sounds(self, of_wide: deque[Capture], until_s: float) -> list[Capture]:
        """Return the head's sound up to a time, whichever picture is on air, and the wide camera's in its gaps."""
        sounds = self.head.sounds_until(until_s)
        if sounds:
            self._sounded_s = sounds[-1].time_s
        while of_wide and of_wide[0].time_s <= until_s:
            sound = of_wide.popleft()
            if sound.time_s > self._sounded_s + _SOUND_GAP_S:
                sounds.append(sound)
        return sounds

    def _speed_deg_s(self, time_s: float) -> float:
        before_deg, after_deg = self.head.angles_at(time_s - 0.3), self.head.angles_at(time_s)
        return 0.0 if before_deg is None or after_deg is None else float(np.nanmax(abs(after_deg - before_deg))) / 0.3

    def _start_pairing(self, start_s: float, end_s: float) -> None:
        pace, angles_deg = Pace(_PAIRED_HZ), self.head.angles_at((start_s + end_s) / 2)
        pictures = [one for one in self.head.pictures_between(start_s, end_s) if pace.is_due(one[0])]
        is_steady = max(map(self._speed_deg_s, np.linspace(start_s, end_s, 4))) < _STEADY_DEG_S
        if len(pictures) > 5 and angles_deg is not None and is_steady:
            places_m = partial(self.head.places_m, self.head.view(angles_deg, pairing.SIZE))
            self._pairing = self._pairer.submit(pairing.pair, pictures, list(self._recent), places_m)
            if start_s - self._checked_s > _PAIR_EVERY_S / 2:
                stamp_s, planes = pictures[len(pictures) // 2]
                self._checked_s, time_s = start_s, stamp_s - self.head.lag_s
                wide = min(self._recent, key=lambda one: abs(one.time_s - time_s))
                check = self._pairer.submit(self._check_aim, wide, planes, self.head.angles_at(time_s))
                check.add_done_callback(Future.result)  # This logs a failure, which must not end the film.

    def _check_aim(self, wide: WideFrame, planes: Planes, angles_deg: Floats | None) -> None:
        if self._bumps and angles_deg is not None:
            size = Size(MATCH_PX, MATCH_PX * planes.size.height_px // planes.size.width_px)
            self._bumps.check(
                wide.planes.picture(wide.view.size), wide.view, planes.picture(size), self.head.view(angles_deg, size)
            )
