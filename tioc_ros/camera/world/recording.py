"""Players and pan over time, in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np

from tioc_ros.arrays import Bools, Floats, Ints
from tioc_ros.settings.camera import Court

SEQUENCE_GAP_S = 1.0
PRESENCE_SIZE = 14
MAX_PEOPLE_PER_FRAME = 1000
RowsT = TypeVar("RowsT", bound="_RowsByFrame")


class Frame(NamedTuple):
    """The detections at one time. A channel is None if it was not measured, and has no rows if nothing was found."""

    time_s: float
    people: Floats | None = None
    """(people, 3): x_m, y_m and the detector's score."""
    presence: Floats | None = None
    """(14,): the paper's presence vector, in place of `people`."""
    ball: Floats | None = None
    """(candidates, 4): x_m, y_m, z_m, score. If z_m is NaN, x_m and y_m are where the line of sight meets the floor."""


def is_pause(steps_s: Floats) -> Bools:
    """Return which steps between stamps end a sequence: those over SEQUENCE_GAP_S."""
    # The microsecond keeps a pause of exactly one second whole, whatever the rounding of its stamps.
    return steps_s > SEQUENCE_GAP_S + 1e-6


def sequence_slices(time_s: Floats) -> list[slice]:
    """Split increasing stamps wherever they pause."""
    edges = [0, *(np.flatnonzero(is_pause(np.diff(time_s))) + 1).tolist(), len(time_s)]
    return [slice(start, stop) for start, stop in pairwise(edges) if stop > start]


def _check(time_s: Floats, values: Floats, shapes_fit: bool) -> None:
    if time_s.ndim != 1 or not shapes_fit:
        raise ValueError(f"values of shape {values.shape} do not fit stamps of shape {time_s.shape}")
    if not (np.isfinite(time_s).all() and np.isfinite(values).all()):
        raise ValueError("stamps and values must be finite")
    if (np.diff(time_s) <= 0).any():
        raise ValueError("stamps must increase")


@dataclass(frozen=True)
class _RowsByFrame:
    """Any number of rows for each stamp: frame f has rows[first_row[f]:first_row[f + 1]], which may be none."""

    time_s: Floats
    first_row: Ints
    rows: Floats
    _COLUMNS: ClassVar[int]
    _FINITE_COLUMNS: ClassVar[int]

    def __post_init__(self) -> None:
        shapes_fit = len(self.first_row) == len(self.time_s) + 1 and self.first_row[0] == 0
        shapes_fit = shapes_fit and self.rows.shape == (self.first_row[-1], self._COLUMNS)
        _check(self.time_s, self.rows[..., : self._FINITE_COLUMNS], shapes_fit)

    @classmethod
    def from_frames(cls: type[RowsT], time_s: Floats, frames: list[Floats]) -> RowsT:
        """Join one array of rows per frame."""
        first_row = np.cumsum([0, *map(len, frames)], dtype=np.int64)
        return cls(time_s, first_row, np.concatenate([np.empty((0, cls._COLUMNS)), *frames]))

    @property
    def counts(self) -> Ints:
        """The number of rows in each frame."""
        return np.diff(self.first_row)

    def rows_of(self, index: int) -> Floats:
        return self.rows[self.first_row[index] : self.first_row[index + 1]]

    def part(self: RowsT, frames: slice) -> RowsT:
        start, stop, _ = frames.indices(len(self.time_s))
        edges = self.first_row[start : stop + 1]
        return type(self)(self.time_s[frames], edges - edges[0], self.rows[edges[0] : edges[-1]])

    def take(self: RowsT, frames: Ints) -> RowsT:
        """Return a copy of the frames with these indices, which must increase."""
        counts = self.counts[frames]
        first_row = np.append(0, np.cumsum(counts))
        rows = np.arange(first_row[-1]) + np.repeat(self.first_row[frames] - first_row[:-1], counts)
        return type(self)(self.time_s[frames], first_row, self.rows[rows])

    def backwards(self: RowsT) -> RowsT:
        """Return the frames in reverse order, with their stamps negated."""
        return type(self)(-self.time_s[::-1], self.first_row[-1] - self.first_row[::-1], self.rows[::-1])


class Detections(_RowsByFrame):
    """The people detected in each frame, as rows of x_m, y_m and score."""

    _COLUMNS = _FINITE_COLUMNS = 3

    @property
    def people(self) -> Floats:
        return self.rows

    def frame(self, index: int) -> Frame:
        return Frame(float(self.time_s[index]), people=self.rows_of(index))


class BallCandidates(_RowsByFrame):
    """What may be the ball in each frame, in rows as in `Frame.ball`. Its stamps need not be the players'."""

    _COLUMNS, _FINITE_COLUMNS = 4, 2

    def frame(self, index: int) -> Frame:
        return Frame(float(self.time_s[index]), ball=self.rows_of(index))


@dataclass(frozen=True)
class Presences:
    """The paper's presence vectors, (frames, 14), for recordings that have no positions."""

    time_s: Floats
    vectors: Floats

    def __post_init__(self) -> None:
        _check(self.time_s, self.vectors, self.vectors.shape == (len(self.time_s), PRESENCE_SIZE))

    def frame(self, index: int) -> Frame:
        return Frame(float(self.time_s[index]), presence=self.vectors[index])

    def part(self, frames: slice | Ints) -> "Presences":
        return Presences(self.time_s[frames], self.vectors[frames])

    take = part


Players = Detections | Presences


@dataclass(frozen=True)
class Track:
    """A camera's angles, each (samples,): pan to the right and, if recorded, tilt upwards and field of view."""

    time_s: Floats
    pan_deg: Floats
    tilt_deg: Floats | None = None
    fov_deg: Floats | None = None

    def __post_init__(self) -> None:
        for values in self.angles().values():
            _check(self.time_s, values, values.shape == self.time_s.shape)

    def angles(self) -> dict[str, Floats]:
        """Return the angles that are known, by their attribute's name."""
        return {name: values for name, values in vars(self).items() if name != "time_s" and values is not None}

    def at(self, time_s: Floats) -> Floats:
        """Return the pan in degrees at these times, interpolated linearly."""
        return np.interp(time_s, self.time_s, self.pan_deg)

    def part(self, samples: slice) -> "Track":
        return Track(self.time_s[samples], **{name: values[samples] for name, values in self.angles().items()})


@dataclass(frozen=True)
class Recording:
    """Players and, where someone filmed them, the operator's pan, on one clock."""

    name: str
    players: Players
    pan: Track | None = None
    simulated: bool = False
    ball: BallCandidates | None = None
    court: Court | None = None
    """Where it was played, if that was noted."""


@dataclass(frozen=True)
class Demonstration:
    """A stretch in which neither the players nor the operator's pan pause."""

    players: Players
    pan: Track
    ball: BallCandidates | None = None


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
                found.append(Demonstration(seen.part(frames), overlap, ball_during(recording, time_s)))
    return found


def ball_during(recording: Recording, time_s: Floats) -> BallCandidates | None:
    """Return the recording's ball from the first of `time_s` to the last."""
    ball = recording.ball
    return ball.part(_between(ball.time_s, time_s[0], time_s[-1])) if ball else None


def played_s(shown: Sequence[Demonstration]) -> float:
    """Return the length of the demonstrations together, without the pauses between them."""
    return float(np.sum([np.ptp(one.players.time_s) for one in shown]))


def _between(time_s: Floats, first_s: float, last_s: float) -> slice:
    return slice(int(np.searchsorted(time_s, first_s)), int(np.searchsorted(time_s, last_s, side="right")))
