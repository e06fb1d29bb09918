"""The film's end of the pipeline: hold back, aim, cut, compose, encode, and note what happens."""

from collections import deque
from collections.abc import Callable
from typing import cast

import av

from tioc_ros.arrays import Floats
from tioc_ros.camera.director import Source
from tioc_ros.errors import InputError
from tioc_ros.film.camera import VirtualCamera
from tioc_ros.film.cutting import FULL_HD_ROWS, HD_ROWS, VirtualHead
from tioc_ros.film.holding import HoldBack, Tick
from tioc_ros.film.mounting import Commands
from tioc_ros.film.play_watch import PlayWatch
from tioc_ros.film.score import Overlay
from tioc_ros.film.switcher import Switcher
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture, likely_rate_hz
from tioc_ros.video.planes import Planes
from tioc_ros.video.timeline import PAUSE, PLAY, Event
from tioc_ros.video.writing import FilmWriter
from tioc_ros.vision.view import View
from tioc_ros.vision.wide_camera import WideFrame

MAX_RATE_HZ = 60.0
MAX_HELD_BYTES = 4e9
_SOUND_AHEAD_S = 0.1
# A usual shot that spans more of the source's pixels than this loses detail at 720p.
_SHARP_PX = 1150
Monitor = Callable[[Callable[[], Planes]], None]


class Pilot:
    """Gives the virtual camera its commands. This one is handed them by a controller elsewhere."""

    def __init__(self, commands: Commands, hold_s: float) -> None:
        self.commands, self.hold_s = commands, hold_s
        """How long after a picture its command is there."""
        self.switcher: Switcher | None = None
        """Set where a real head's picture is filmed too."""

    def pose_at(self, time_s: float) -> Floats:
        return self.commands.at(time_s)

    def advance(self, time_s: float) -> None:
        """Make the commands up to this time."""


class Studio:
    """Give it the wide camera's frames and sound in order. It films only while it has a `writer`."""

    def __init__(
        self, home: View, first: Planes, source_hz: float, settings: Settings, pilot: Callable[[VirtualCamera], Pilot]
    ) -> None:
        film = settings.film
        self.rate_hz = film.rate_hz or min(likely_rate_hz(source_hz), MAX_RATE_HZ)
        if (held_bytes := first.size_bytes * self.rate_hz * film.look_ahead_s) > MAX_HELD_BYTES:
            raise InputError(
                f"holding back {film.look_ahead_s:g} s of these pictures takes {held_bytes / 1e9:.1f} GB; "
                f"the limit is {MAX_HELD_BYTES / 1e9:g}, so lower --look-ahead or --fps"
            )
        shot_deg = VirtualHead.beside(home, settings.court, film).fov_deg
        is_sharp = home.span_deg(_SHARP_PX * home.size.width_px / first.size.width_px) < shot_deg
        rows = FULL_HD_ROWS if is_sharp or settings.control.framing == "court" else HD_ROWS
        rows = film.height_px or (rows if min(first.size) >= FULL_HD_ROWS else HD_ROWS)
        self.camera = VirtualCamera(home, first, self.rate_hz, settings.changed({"film.height_px": rows}))
        self._overlay = Overlay(home, first.size, self.camera.head.lens.size, settings)
        self._monitor: Monitor = lambda picture: None
        self.pilot, self._new_pilot = pilot(self.camera), pilot
        self.writer: FilmWriter | None = None
        self.play: PlayWatch | None = None
        """Set for a film that keeps a timeline."""
        self._held = HoldBack(self.rate_hz)
        self._sounds: deque[Capture] = deque()
        self._picture: av.VideoFrame | None = None

    def follow(self, settings: Settings, monitor: Monitor) -> None:
        """Take any change of the score or the framing. `monitor` may ask for each picture, also with no writer."""
        self._overlay.newest, self._monitor = settings.score, monitor
        if (framing := settings.given.get("control.framing")) and framing != self.camera.settings.control.framing:
            self.camera.reframe(framing)
            self.pilot = self._new_pilot(self.camera) if self.pilot.switcher else self.pilot

    def take(self, item: WideFrame | Capture) -> None:
        """Take a frame, a sound or the time, and film as far as the commands then reach."""
        if isinstance(item, WideFrame):
            self._held.add(item)
            if self.pilot.switcher:
                self.pilot.switcher.see(item)
        elif item.frame is not None:
            return self._sounds.append(item)
        self._overlay.see(item)
        self.pilot.advance(item.time_s)
        return self._film_until(item.time_s - self.pilot.hold_s)

    def finish(self) -> None:
        """Film the pictures that are still held back."""
        self.pilot.advance(self._held.newest_s + self.pilot.hold_s)
        self._film_until(self._held.newest_s)

    def _film_until(self, until_s: float) -> None:
        for tick in self._held.release(until_s):
            self.camera.turn(self.pilot.pose_at(tick.time_s), tick.frame, self._held.newest or tick.frame)
            sounds = self._sounds_for(tick)
            if switcher := self.pilot.switcher:
                switcher.choose(tick)
            self._overlay.advance(tick.time_s)
            if self.play:
                self._note(self.play.is_play(tick.time_s))
            if self.writer:
                start_s = tick.time_s - self.writer.duration_s
                self.writer.add_picture(self._picture_of(tick))
                for sound in sounds:
                    self.writer.add_sound(sound.time_s - start_s, cast(av.AudioFrame, sound.frame))
            else:
                self._picture = None
            self._monitor(lambda: Planes(self._picture or self._picture_of(tick)))  # noqa: B023 (called at once)

    def _note(self, is_play: bool) -> None:
        if self.writer:
            self.writer.note(Event.ACTIVITY, PLAY if is_play else PAUSE)
            self.writer.note(Event.HOME, self._overlay.shown.home)
            self.writer.note(Event.AWAY, self._overlay.shown.away)
            if self.pilot.switcher:
                self.writer.note(Event.CAMERA, self.pilot.switcher.director.source.value)

    def _picture_of(self, tick: Tick) -> av.VideoFrame:
        """Return what is on air. Where that camera has no new picture, the last one stands."""
        switcher = self.pilot.switcher
        if switcher and switcher.director.source is Source.HEAD:
            self._picture = switcher.head_picture(tick, self.camera.head.lens.size) or self._picture
        elif tick.is_new or (switcher and switcher.director.cut_s == tick.time_s):
            self._picture = None
        if self._picture is None:
            self._picture = self.camera.cut(tick.frame)
            if switcher:
                switcher.recolour(self._picture)
        self._overlay.draw(self._picture, tick.time_s)
        return self._picture

    def _sounds_for(self, tick: Tick) -> list[Capture]:
        if self.pilot.switcher:
            return self.pilot.switcher.sounds(self._sounds, tick.time_s + _SOUND_AHEAD_S)
        sounds = []
        while self._sounds and (self.writer or self._sounds[0].time_s < tick.time_s - 1):
            sounds.append(self._sounds.popleft())
        return sounds
