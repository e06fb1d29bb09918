"""Training examples: the features of recorded play, augmented with mirrored and degraded copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tioc_ros import progress
from tioc_ros.arrays import Bools, Floats, Ints
from tioc_ros.camera.features.inputs import FeatureSet
from tioc_ros.camera.features.presence import BIN_COUNTS
from tioc_ros.camera.features.stream import FeatureStream, Inputs
from tioc_ros.camera.methods.live.recipe import HORIZONS_S
from tioc_ros.camera.world.recording import BallCandidates, Detections, Players, Presences
from tioc_ros.settings.camera import Court

# Validation leaves out one fold at a time. Each is two unbroken blocks of play.
FOLDS, _BLOCKS = 3, 6
# Closer examples repeat each other, and long recordings need few copies.
_SPACING_S = (0.05, 0.19)
_MAX_PER_MIRROR = 40_000
_SPELL_S = 20.0
MIRRORS = ((False, False), (True, False), (False, True), (True, True))
Trajectory = tuple[Floats, Floats]
"""Stamps in seconds, and one axis's value at each."""


class Clip(NamedTuple):
    """Unbroken play on a field."""

    court: Court
    players: Players
    ball: BallCandidates | None


class Lesson(NamedTuple):
    """Training clips, and by axis the operator's path in each clip, in the units of `LiveParameters`."""

    clips: list[Clip]
    paths: dict[str, list[Trajectory]]


@dataclass(frozen=True)
class Examples:
    """n samples of features, with (n,) labels. The first `true_count` are the clips in order; the rest are copies."""

    features: FeatureSet
    inputs: Inputs
    time_s: Floats
    clip: Ints
    fold: Ints
    mirrored: Bools
    """Whether left and right are swapped."""
    true_count: int
    duration_s: float

    def without(self, fold: int | None) -> Ints:
        return np.flatnonzero(self.fold != fold)

    def ahead(self, paths: Sequence[Trajectory]) -> Floats:
        """Return (n, horizons): the value of each sample's clip's path that far ahead, or NaN after the path's end."""
        values, starts = np.empty((len(self.time_s), len(HORIZONS_S))), np.flatnonzero(np.diff(self.clip, prepend=-1))
        for start, stop in zip(starts, [*starts[1:], None], strict=True):
            path_s, path = paths[self.clip[start]]
            values[start:stop] = np.interp(self.time_s[start:stop, None] + HORIZONS_S, path_s, path, right=np.nan)
        return values


@dataclass(frozen=True)
class Task:
    """A regression from one kind of input to `targets`, (examples, rigs × horizons). `own_rig` indexes the user's."""

    examples: Examples
    kind: str
    targets: Floats
    crossing_s: Floats
    own_rig: int = 0

    @property
    def own(self) -> Ints:
        """The columns of the near future, for the user's rig."""
        return self.own_rig * len(HORIZONS_S) + np.flatnonzero(HORIZONS_S <= 1.4)

    def slope(self, forecasts: Floats, samples: Ints) -> Floats:
        """Return the gradient of a network's loss, the square error, in its forecasts at these samples."""
        errors = forecasts - self.targets[samples]
        return np.where(np.isnan(errors), 0.0, errors)


def make_examples(
    clips: Sequence[Clip], features: FeatureSet, rng: np.random.Generator, mirrors: Sequence[tuple[bool, bool]]
) -> Examples:
    """Compute the clips' features once for each of `mirrors`, which are pairs of (flip along, flip across)."""
    starts_s = np.cumsum([0.0, *(np.ptp(clip.players.time_s) for clip in clips)])
    parts, true_count, total_s = [], 0, starts_s[-1]
    for mirror in mirrors:
        spacing_s = max(np.clip(total_s / 3000, *_SPACING_S), any(mirror) * total_s / _MAX_PER_MIRROR)
        for index, whole in enumerate(clips):
            progress.report("Watching the play")
            no_restarts = np.zeros(len(whole.players.time_s), bool)
            clip, restarts = _degraded(whole, rng) if any(mirror) else (whole, no_restarts)
            court, players, ball = _mirrored(clip) if mirror[0] else clip
            wanted = np.diff(np.floor((players.time_s - players.time_s[0]) / spacing_s), prepend=-1) > 0
            inputs, used = FeatureStream(features, court, mirror).run(players, ball, restarts, wanted)
            time_s = players.time_s[used]
            clock_s = starts_s[index] + time_s - whole.players.time_s[0]
            labels = time_s, np.full(len(time_s), index), clock_s, np.full(len(time_s), mirror[0])
            parts.append((inputs.scene, inputs.people, np.diff(inputs.first_row), *labels))
            true_count += 0 if any(mirror) else len(time_s)
    scene, people, counts, time_s, clip_of, clock_s, mirrored = map(np.concatenate, zip(*parts, strict=True))
    inputs = Inputs(scene, people, np.r_[0, np.cumsum(counts)])
    fold = np.searchsorted(clock_s[:true_count], clock_s) * _BLOCKS // (true_count + 1) % FOLDS
    return Examples(features, inputs, time_s, clip_of, fold, mirrored, true_count, float(total_s))


def _mirrored(clip: Clip) -> Clip:
    """Swap left and right, the camera's place too."""
    court, players, ball = clip

    def flipped(rows: Floats) -> Floats:
        return np.column_stack([court.length_m - rows[:, 0], rows[:, 1:]])

    if isinstance(players, Presences):
        scales = np.split(players.vectors, np.cumsum(BIN_COUNTS)[:-1], axis=1)
        players = Presences(players.time_s, np.hstack([bins[:, ::-1] for bins in scales]))
    else:
        players = replace(players, rows=flipped(players.rows))
    ball = replace(ball, rows=flipped(ball.rows)) if ball else None
    return Clip(replace(court, camera_x_m=max(court.length_m - court.camera_x_m, -200.0)), players, ball)


def _degraded(clip: Clip, rng: np.random.Generator) -> tuple[Clip, Bools]:
    """Return the clip with spells of a slow or a poor detector, and the frames at which the features start afresh."""
    court, players, ball = clip
    time_s = players.time_s
    spell = ((time_s - time_s[0]) // _SPELL_S).astype(np.int64)
    slow, poor, restarted = rng.random((3, spell[-1] + 1)) < 0.2
    period_s = rng.uniform(0.25, 0.5, len(slow))[spell]
    kept = ~slow[spell] | (np.diff(np.floor(time_s / period_s), prepend=np.nan) != 0)
    restarts = (np.diff(spell[kept], prepend=0) > 0) & restarted[spell[kept]]
    if isinstance(players, Presences):
        return Clip(court, players.take(np.flatnonzero(kept)), None), restarts
    frame = np.repeat(np.arange(len(time_s)), players.counts)
    people, spoiled = players.people.copy(), poor[spell[frame]]
    people[spoiled, :2] += rng.normal(0.0, 0.15, (spoiled.sum(), 2))
    luck = np.where(spoiled, rng.random(len(people)), 1.0)
    people[luck < 0.02, :2] = rng.random(((luck < 0.02).sum(), 2)) * (court.length_m, court.width_m)
    seen = kept[frame] & ((luck < 0.02) | (luck > 0.12))
    counts = np.bincount(frame[seen], minlength=len(time_s))[kept]
    if ball:
        # In a poor spell the ball is lost for seconds at a time.
        since_s = np.clip(ball.time_s - time_s[0], 0, np.ptp(time_s))
        lost = poor[(since_s // _SPELL_S).astype(np.int64)] & (np.sin(since_s * rng.uniform(0.4, 2.0)) > 0)
        ball = ball.take(np.flatnonzero(~lost))
    return Clip(court, Detections(time_s[kept], np.r_[0, np.cumsum(counts)], people[seen]), ball), restarts
