"""Players and pan over time, in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats, Ints

SEQUENCE_GAP_S = 1.0
PRESENCE_SIZE = 14
MAX_PEOPLE_PER_FRAME = 1000


class Frame(NamedTuple):
    """What was seen at one moment: court positions (people, 3) as x_m, y_m, score; or else a presence vector (14,)."""

    time_s: float
    people: Floats | None = None
    presence: Floats | None = None


def sequence_slices(time_s: Floats) -> list[slice]:
    """Split increasing stamps wherever they pause for over SEQUENCE_GAP_S."""
    # The microsecond keeps a pause of exactly one second whole, whatever the rounding of its stamps.
    edges = [0, *(np.flatnonzero(np.diff(time_s) > SEQUENCE_GAP_S + 1e-6) + 1).tolist(), len(time_s)]
    return [slice(start, stop) for start, stop in pairwise(edges) if stop > start]


def _check(time_s: Floats, values: Floats, shapes_fit: bool) -> None:
    if time_s.ndim != 1 or not shapes_fit:
        raise ValueError(f"values of shape {values.shape} do not fit stamps of shape {time_s.shape}")
    if not (np.isfinite(time_s).all() and np.isfinite(values).all()):
        raise ValueError("stamps and values must be finite")
    if (np.diff(time_s) <= 0).any():
        raise ValueError("stamps must increase")


@dataclass(frozen=True)
class Detections:
    """Frame f holds rows first_row[f]:first_row[f + 1] of `people`, each x_m, y_m, score. It may hold none."""

    time_s: Floats
    first_row: Ints
    people: Floats

    def __post_init__(self) -> None:
        rows_fit = len(self.first_row) == len(self.time_s) + 1 and self.first_row[0] == 0
        _check(self.time_s, self.people, rows_fit and self.people.shape == (self.first_row[-1], 3))

    @classmethod
    def from_frames(cls, time_s: Floats, people: list[Floats]) -> "Detections":
        """Join one (people, 3) array per frame."""
        first_row = np.cumsum([0, *map(len, people)], dtype=np.int64)
        return cls(time_s, first_row, np.concatenate([np.empty((0, 3)), *people]))

    def frame(self, index: int) -> Frame:
        return Frame(float(self.time_s[index]), people=self.people[self.first_row[index] : self.first_row[index + 1]])

    def part(self, frames: slice) -> "Detections":
        start, stop, _ = frames.indices(len(self.time_s))
        rows = self.first_row[start : stop + 1]
        return Detections(self.time_s[frames], rows - rows[0], self.people[rows[0] : rows[-1]])


@dataclass(frozen=True)
class Presences:
    """Ready presence vectors, (frames, 14), in place of positions."""

    time_s: Floats
    vectors: Floats

    def __post_init__(self) -> None:
        _check(self.time_s, self.vectors, self.vectors.shape == (len(self.time_s), PRESENCE_SIZE))

    def frame(self, index: int) -> Frame:
        return Frame(float(self.time_s[index]), presence=self.vectors[index])

    def part(self, frames: slice) -> "Presences":
        return Presences(self.time_s[frames], self.vectors[frames])


Players = Detections | Presences


@dataclass(frozen=True)
class Track:
    """Pan over time, positive to the operator's right."""

    time_s: Floats
    pan_deg: Floats

    def __post_init__(self) -> None:
        _check(self.time_s, self.pan_deg, self.pan_deg.shape == self.time_s.shape)

    def at(self, time_s: Floats) -> Floats:
        return np.interp(time_s, self.time_s, self.pan_deg)

    def part(self, samples: slice) -> "Track":
        return Track(self.time_s[samples], self.pan_deg[samples])


@dataclass(frozen=True)
class Recording:
    """Players and, where someone filmed them, the operator's pan, on one clock."""

    name: str
    players: Players
    pan: Track | None = None
    simulated: bool = False


@dataclass(frozen=True)
class Demonstration:
    """A stretch in which neither the players nor the operator's pan pause."""

    players: Players
    pan: Track


def demonstrations(recording: Recording) -> list[Demonstration]:
    """Cut a recording into the stretches that have both players and pan, with at least two samples of each."""
    players, pan = recording.players, recording.pan
    if pan is None:
        return []
    found = []
    for samples in sequence_slices(pan.time_s):
        filmed = pan.part(samples)
        seen = players.part(_between(players.time_s, filmed.time_s[0], filmed.time_s[-1]))
        for frames in sequence_slices(seen.time_s):
            time_s = seen.time_s[frames]
            overlap = filmed.part(_between(filmed.time_s, time_s[0], time_s[-1]))
            if len(time_s) > 1 and len(overlap.time_s) > 1:
                found.append(Demonstration(seen.part(frames), overlap))
    return found


def played_s(shown: Sequence[Demonstration]) -> float:
    """Return the length of the demonstrations together, without the pauses between them."""
    return float(np.sum([np.ptp(one.players.time_s) for one in shown]))


def _between(time_s: Floats, first_s: float, last_s: float) -> slice:
    return slice(int(np.searchsorted(time_s, first_s)), int(np.searchsorted(time_s, last_s, side="right")))
