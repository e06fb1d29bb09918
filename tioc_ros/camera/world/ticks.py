"""When the control loop ticks during a recording, and which frames it has by then."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.world.recording import SEQUENCE_GAP_S, BallCandidates, Frame, Players, sequence_slices

# Above the rounding of epoch stamps, so that a frame stamped on a tick is never put off to the next.
_ROUNDING_S = 2e-6


def sequence_ticks(time_s: Floats, rate_hz: float) -> Iterator[tuple[Floats, Ints]]:
    """Yield each sequence's tick times, and for each tick the index one past the last frame that has come."""
    for frames in sequence_slices(time_s):
        stamps_s = time_s[frames]
        # The last frame lasts as long as the one before, provided that the pause after it stays a pause.
        end_s = stamps_s[-1] + (stamps_s[-1] - stamps_s[-2] if len(stamps_s) > 1 else 0.0)
        if frames.stop < len(time_s):
            end_s = min(end_s, time_s[frames.stop] - SEQUENCE_GAP_S)
        count = max(1, math.ceil((end_s - stamps_s[0] - 2 * _ROUNDING_S) * rate_hz))
        ticks_s = stamps_s[0] + np.arange(count) / rate_hz
        yield ticks_s, frames.start + np.searchsorted(stamps_s, ticks_s + _ROUNDING_S, side="right")


def sequence_frames(
    players: Players, ball: BallCandidates | None, rate_hz: float, sequences: slice = slice(None)
) -> Iterator[tuple[Floats, dict[int, list[Frame]]]]:
    """Yield each sequence's tick times, and its new frames by tick index: in time order, the ball first at a tie."""
    for ticks_s, _ in islice(sequence_ticks(players.time_s, rate_hz), sequences.start, sequences.stop):
        handed: dict[int, list[Frame]] = {}
        due_s = ticks_s + _ROUNDING_S
        frames: list[Frame] = []
        for channel in (players,) if ball is None else (ball, players):
            first = np.searchsorted(channel.time_s, ticks_s[0])
            frames += map(channel.frame, range(first, np.searchsorted(channel.time_s, due_s[-1], side="right")))
        frames.sort(key=lambda frame: frame.time_s)
        for tick, frame in zip(np.searchsorted(due_s, [one.time_s for one in frames]).tolist(), frames, strict=True):
            handed.setdefault(tick, []).append(frame)
        yield ticks_s, handed
