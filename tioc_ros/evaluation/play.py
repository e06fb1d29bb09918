"""The play on which methods are compared with the operator."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence

import numpy as np

from tioc_ros.camera.control.projection import project_track
from tioc_ros.camera.world.recording import Demonstration, Recording, Track, demonstrations, sequence_slices
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Control, Limits, Mount
from tioc_ros.settings.resolved import Settings

_UNCOVERED_S = 0.25
_log = logging.getLogger(__name__)


class ScoredPlay:
    """The sequences of some recordings in which both the players and the operator are known."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.recordings = recordings
        self._shown = [demonstrations(recording) for recording in recordings]
        for recording, shown in zip(recordings, self._shown, strict=True):
            if not shown:
                raise InputError(f"{recording.name}: has no stretch with both players and the operator's pan")
        self.sequences = [one for shown in self._shown for one in shown]
        self.recording_of_sequence = [index for index, shown in enumerate(self._shown) for _ in shown]
        self.operator = [shown.pan for shown in self.sequences]
        self.duration_s = float(sum(np.ptp(pan.time_s) for pan in self.operator))
        self.simulated = any(recording.simulated for recording in recordings)

    def describe(self) -> str:
        count, seconds = len(self.sequences), self.duration_s
        length = f"{seconds:.0f} s" if seconds < 600 else f"{seconds / 60:.0f} min"
        return f"{count} sequence{'s' * (count > 1)}, {length} of {'simulated ' * self.simulated}play"

    def cut(self, tracks: Sequence[Track]) -> list[Track]:
        """Cut one track per recording into one track per sequence."""
        return [
            part
            for recording, shown, track in zip(self.recordings, self._shown, tracks, strict=True)
            for part in _parts(recording.name, track, shown)
        ]

    def followed(self, commands: Sequence[Track], control: Control) -> list[Track]:
        """Return the pan of a head that obeys each recording's commands, `control.delay_s` late."""
        return [dataclasses.replace(part, time_s=part.time_s + control.delay_s) for part in self.cut(commands)]

    def floor(self, limits: Limits) -> list[Track]:
        """Return the tracks nearest to the operator's that keep the limits. No method can do better."""
        return [project_track(pan, limits) for pan in self.operator]


def picture_width_deg(recordings: Sequence[Recording]) -> float | None:
    """Return the median width of the operator's picture, within the range of report.fov_deg, if it was recorded."""
    widths_deg = [one.pan.fov_deg for one in recordings if one.pan and one.pan.fov_deg is not None]
    return round(float(np.median(np.concatenate(widths_deg)).clip(1, 170)), 1) if widths_deg else None


def tripod_settings(settings: Settings) -> Settings:
    """Return the settings with the head moved to the operator's tripod, so that the two pans can be compared."""
    limits = settings.limits
    if settings.mount != Mount():
        _log.info("Comparing at the operator's tripod, so mount.* and the head's own pan range do not apply")
        limits = dataclasses.replace(limits, min_pan_deg=None, max_pan_deg=None)
    given = {"limits.min_pan_deg": limits.min_pan_deg, "limits.max_pan_deg": limits.max_pan_deg}
    for section in (settings.court, limits, settings.control, settings.report):
        given |= section.as_overrides()
    return Settings.of(given)


def _parts(name: str, track: Track, shown: Sequence[Demonstration]) -> Iterator[Track]:
    """Yield the part of `track` that covers each demonstration. No part reaches across a pause."""
    unbroken = [track.part(samples) for samples in sequence_slices(track.time_s)]
    starts_s = np.array([part.time_s[0] for part in unbroken])
    for one in shown:
        first_s, last_s = one.pan.time_s[[0, -1]]
        index = int(np.searchsorted(starts_s, first_s + _UNCOVERED_S, side="right")) - 1
        if index < 0 or unbroken[index].time_s[-1] < last_s - _UNCOVERED_S:
            raise InputError(f"{name}: the commands do not cover the sequence from {first_s:.1f} to {last_s:.1f} s")
        time_s = unbroken[index].time_s
        start = max(int(np.searchsorted(time_s, first_s, side="right")) - 1, 0)
        yield unbroken[index].part(slice(start, int(np.searchsorted(time_s, last_s)) + 1))
