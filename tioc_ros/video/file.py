"""Video files: pictures with their true times."""

import logging
import math
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import cast

import av

from tioc_ros import progress
from tioc_ros.errors import InputError
from tioc_ros.video.decoding import (
    Capture,
    TimedPicture,
    decoded,
    likely_rate_hz,
    sound_tracks,
    upright_picture,
    upright_size,
)
from tioc_ros.video.fragments import open_whole
from tioc_ros.video.picture import Picture, Size, shrunk
from tioc_ros.video.sound import MAX_LEAD_S

MAX_PIXELS = 8192 * 4320
LONGEST_GAP_S = 5.0
"""A film skips a longer stretch without pictures, as where two recordings are joined."""

_SEEK_EARLY_S = 3.0
_log = logging.getLogger(__name__)


class _Skipped:
    """What one reading of a file has left out: damaged pictures, and time with none."""

    damaged, gaps_s = 0, 0.0

    def add_damaged(self) -> None:
        self.damaged += 1


class VideoFile:
    """A file that is known to hold a first picture. Times are the file's own stamps, from 0 at that picture."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if ":/" in str(path) and not path.is_file():
            raise InputError("this command takes a video file; for a live camera, run the detector node")
        if not path.is_file():
            raise InputError(f"{path}: there is no such video file")
        try:
            with open_whole(path) as container:
                stream = container.streams.video[0]
                codec = stream.codec_context
                if codec and codec.width * codec.height > MAX_PIXELS:
                    raise InputError(f"{path}: pictures of {Size(codec.width, codec.height)} are larger than 8K")
                self.first = cast(av.VideoFrame, next(decoded(container)))
                self.size, self.has_sound = upright_size(self.first), bool(sound_tracks(container))
                rate_hz = float(stream.average_rate or stream.guessed_rate or 0)
                length_s = stream.frames / rate_hz if stream.frames and rate_hz else (container.duration or 0) / 1e6
                if rate_hz < 0.4 * (usual_hz := float(stream.guessed_rate or 0)) and usual_hz <= 60:
                    rate_hz = usual_hz  # Long gaps have lowered the mean.
        except (av.FFmpegError, OSError, IndexError, StopIteration) as error:
            cause = "it is not a video, or it was cut short before its index"
            raise InputError(f"{path}: no picture can be read; {cause}") from error
        self.rate_hz = likely_rate_hz(rate_hz)
        self.duration_s = length_s
        """As the header gives it; 0 if it does not."""

    def frames(self, max_rate_hz: float = 1000.0, stage: str = "") -> Iterator[TimedPicture]:
        """Yield pictures at increasing times, thinned evenly to about `max_rate_hz`. Report progress as `stage`."""
        last_s = -math.inf
        for time_s, frame, _ in self.captures(stage=stage):
            if isinstance(frame, av.VideoFrame) and time_s - last_s > 0.75 / max_rate_hz:
                last_s = time_s
                picture = upright_picture(frame)
                yield TimedPicture(time_s, picture if Size.of(picture) == self.size else shrunk(picture, self.size))

    def captures(
        self, sound: bool = False, stage: str = "", longest_gap_s: float = math.inf, start_s: float = 0.0
    ) -> Generator[Capture, None, None]:
        """Yield every picture as it was decoded, of whatever size, and if asked the sound. Close longer gaps.

        They begin at `start_s`, or some seconds earlier.
        """
        held, skipped = None, _Skipped()
        for capture in self._timed(skipped, sound, longest_gap_s, start_s):
            time_s, frame, _ = capture
            if not isinstance(frame, av.VideoFrame):
                yield capture
                continue
            if stage:
                progress.report(
                    stage, min(1.0, (time_s + skipped.gaps_s) / self.duration_s) if self.duration_s else None
                )
            if held is not None:
                yield held
            held = capture
        if skipped.damaged:
            _log.warning("%s: %d damaged pictures were skipped.", self.path, skipped.damaged)
        if skipped.gaps_s:
            _log.warning("%s: %.0f s without pictures were skipped.", self.path, skipped.gaps_s)
        # The last picture of a file that was cut is usually half decoded.
        if held is not None and not self._warn_if_cut(held.time_s + skipped.gaps_s):
            yield held

    def picture_at(self, time_s: float) -> Picture:
        with closing(self._timed(_Skipped(), start_s=time_s)) as frames:
            for frame_s, frame, _ in frames:
                progress.report("Finding the picture")
                if frame_s >= time_s - 1e-6:
                    return upright_picture(cast(av.VideoFrame, frame))
        raise InputError(f"{self.path}: the video ends before {time_s:g} s")

    def _timed(
        self, skipped: _Skipped, sound: bool = False, longest_gap_s: float = math.inf, start_s: float = 0.0
    ) -> Generator[Capture, None, None]:
        """Where stamps are missing or start again, go on at the last rate. End where the file cannot be read."""
        # Some formats seek to a later key frame than was asked for, and a bare stream cannot seek.
        start_s = max(0.0, start_s - _SEEK_EARLY_S) if self.duration_s else 0.0
        step_s = 1 / self.rate_hz
        time_s, last_s, offset_s = -step_s, None, -(self.first.time or 0.0)
        with suppress(av.FFmpegError), open_whole(self.path) as container:
            container.streams.video[0].codec_context.thread_type = "AUTO"
            if start_s:
                container.seek(round((start_s - offset_s) * av.time_base))
            for frame in decoded(container, sound, on_damage=skipped.add_damaged):
                if isinstance(frame, av.AudioFrame):
                    # Sound that is far from any picture would only pile up.
                    if -1 < (sound_s := (frame.time or 0.0) + offset_s) < time_s + MAX_LEAD_S:
                        yield Capture(sound_s, frame)
                    continue
                # AVI stores only the order of decoding.
                stamp = frame.dts if container.format.name == "avi" else frame.pts
                stamp_s = None if stamp is None or not frame.time_base else float(stamp * frame.time_base)
                if start_s and stamp_s is not None and time_s < 0:
                    time_s = stamp_s + offset_s - step_s
                since_s = 0.0 if stamp_s is None or last_s is None else stamp_s - last_s
                if since_s > longest_gap_s:
                    skipped.gaps_s += since_s - step_s
                elif since_s > 0:
                    step_s = since_s
                time_s, last_s = time_s + step_s, stamp_s
                offset_s = offset_s if stamp_s is None else time_s - stamp_s
                yield Capture(round(time_s, 6), frame)

    def _warn_if_cut(self, last_s: float) -> bool:
        if not self.duration_s and last_s:
            _log.warning(
                "%s: the header gives no length. It is truncated, or a bare stream whose times assume %g frames/s.",
                *(self.path, self.rate_hz),
            )
        cut = last_s < self.duration_s - max(0.5, 2 / self.rate_hz)
        if cut:
            _log.warning(
                "%s: the pictures end at %.1f s of %.1f s: the video is truncated, or was trimmed. That part is used.",
                *(self.path, last_s, self.duration_s),
            )
        return cut
