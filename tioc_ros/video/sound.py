"""An unbroken sound track, in step with the pictures, from sound that may drift, pause or change its format."""

import logging
import math
from collections.abc import Iterator

import av
import numpy as np

from tioc_ros.arrays import Floats32

SOUND_HZ = 48_000
# A small error is taken up by stretching the sound too little to hear, and a large one by a cut or by silence.
_STRETCH_FROM_S, _CUT_FROM_S = 0.008, 0.04
_STRETCH_SHARE = 0.002
# Sound that is this far ahead of the pictures belongs to other stamps, as where two recordings are joined.
MAX_LEAD_S = 10.0
# How far a live camera's sound may be behind and ahead of its newest picture, and for how long it may stray further.
_BEHIND_S, _AHEAD_S, _STRAY_S = 0.4, 4.0, 1.0
_log = logging.getLogger(__name__)


class SoundClock:
    """Keeps a live camera's sound beside its pictures when the stamps of one jump or pause, and the other's do not."""

    def __init__(self) -> None:
        self._shift_s, self._in_step_s = 0.0, math.inf

    def placed_s(self, stamped_s: float, picture_s: float) -> float | None:
        """Take the time that a sound's stamp gives it, and the newest picture's. Return None if it must be dropped."""
        lead_s, self._in_step_s = stamped_s - picture_s, min(self._in_step_s, picture_s)
        if -_BEHIND_S / 2 < lead_s < _AHEAD_S / 2:
            self._shift_s = 0.0  # The stamps agree again.
        if not -_BEHIND_S < lead_s + self._shift_s < _AHEAD_S:
            if picture_s - self._in_step_s < _STRAY_S:
                return stamped_s + self._shift_s if lead_s + self._shift_s < 0 else None
            self._shift_s = -lead_s
            _log.warning("The camera's sound lost step with its picture, and was put back.")
        self._in_step_s = picture_s
        return stamped_s + self._shift_s


class Soundtrack:
    """Yields the stereo frames to encode. Silence replaces sound that comes over `patience_s` after its picture."""

    def __init__(self, patience_s: float) -> None:
        self._patience_s = patience_s
        self._format: object = None
        self._written = 0
        self._picture_s = 0.0

    def add(self, time_s: float, frame: av.AudioFrame) -> Iterator[av.AudioFrame]:
        if time_s > self._picture_s + MAX_LEAD_S:
            return
        if self._format != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
            self._format, self._resampler = form, av.AudioResampler("fltp", "stereo", SOUND_HZ)
        for resampled in self._resampler.resample(frame):
            samples, late_s = resampled.to_ndarray().astype(np.float32), time_s - self._written / SOUND_HZ
            if abs(late_s) > (_CUT_FROM_S if self._written else 0):
                yield from self.silence_until(time_s)
                samples = samples[:, max(0, self._written - round(time_s * SOUND_HZ)) :]
            elif abs(late_s) > _STRETCH_FROM_S:
                count = samples.shape[1]
                places = np.linspace(0, count - 1, count + int(np.sign(late_s) * np.ceil(count * _STRETCH_SHARE)))
                samples = np.array([np.interp(places, np.arange(count), one) for one in samples], np.float32)
            if samples.size:
                yield self._stamped(samples)
            time_s += resampled.samples / SOUND_HZ

    def keep_up(self, picture_s: float) -> Iterator[av.AudioFrame]:
        self._picture_s = picture_s
        return self.silence_until(picture_s - self._patience_s)

    def silence_until(self, time_s: float) -> Iterator[av.AudioFrame]:
        while (missing := round(time_s * SOUND_HZ) - self._written) > 0:
            yield self._stamped(np.zeros((2, min(missing, SOUND_HZ)), np.float32))

    def _stamped(self, samples: Floats32) -> av.AudioFrame:
        # The encoder refuses NaN, which a damaged packet can decode to.
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(np.nan_to_num(samples).clip(-4, 4)), "fltp", "stereo")
        frame.sample_rate, frame.pts = SOUND_HZ, self._written
        self._written += frame.samples
        return frame
