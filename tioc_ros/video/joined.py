"""A camera's files as one video: it starts a new one every few gigabytes."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from tioc_ros import progress
from tioc_ros.errors import InputError
from tioc_ros.video.decoding import Capture, is_picture
from tioc_ros.video.file import LONGEST_GAP_S, VideoFile

# A piece of sound that starts just before the first picture reaches into it.
_SOUND_BEFORE_S = 0.1


class JoinedVideo:
    """The files in the order given, from `from_s` to `to_s` of the whole. They may differ in size, rate and sound."""

    def __init__(self, paths: Sequence[Path], from_s: float = 0.0, to_s: float = math.inf) -> None:
        files = [VideoFile(path) for path in paths]
        self._parts: list[tuple[VideoFile, float, float]] = []
        start_s = 0.0
        for file in files:
            if not file.size.has_shape_of(files[0].size):
                raise InputError(f"{file.path}: its {file.size} is another shape than the {files[0].size} before it")
            if not file.duration_s and file is not files[-1] and (from_s or to_s < math.inf):
                raise InputError(f"{file.path}: it states no length, so --from and --to cannot count past it")
            if max(from_s, start_s) < min(to_s, start_s + (file.duration_s or math.inf)):
                self._parts.append((file, max(0.0, from_s - start_s), to_s - start_s))
            start_s += file.duration_s
        if not self._parts:
            raise InputError(f"nothing lies between --from and --to; the video is {start_s:.1f} s long")
        self.paths = paths
        self.first_file, self.first_s, _ = self._parts[0]
        """The first file that is used, and from when."""
        self.has_sound = any(file.has_sound for file, _, _ in self._parts)
        self.duration_s = min(to_s, start_s) - from_s

    def captures(self, stage: str) -> Iterator[Capture]:
        """Yield the pictures and the sound on one clock. Each file's sound keeps its place beside its own pictures."""
        end_s = 0.0
        for file, from_s, to_s in self._parts:
            shift_s = end_s - from_s
            for capture in file.captures(True, "", LONGEST_GAP_S, from_s):
                time_s = capture.time_s + shift_s
                if capture.time_s < from_s - (0 if is_picture(capture) else _SOUND_BEFORE_S):
                    continue
                if is_picture(capture):
                    if capture.time_s >= to_s:
                        return
                    end_s = time_s + 1 / file.rate_hz
                    progress.report(stage, min(1.0, time_s / self.duration_s) if self.duration_s > 0 else None)
                elif capture.time_s >= min(to_s, file.duration_s or math.inf):
                    continue
                yield capture._replace(time_s=time_s)
