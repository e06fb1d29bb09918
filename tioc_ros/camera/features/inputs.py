"""Features: a model's inputs, each defined by arithmetic on named signals and stored with the model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tioc_ros.arrays import Floats, Floats32
from tioc_ros.camera.features.signals import PERSON, SCENE, blend, signal_columns
from tioc_ros.compiled import compiled
from tioc_ros.errors import InputError

FIRST_ELAPSED_S = 0.1
"""How long the first frame of a sequence counts for."""
MAX_FEATURES = 1000


@dataclass(frozen=True)
class Feature:
    """One input: `offset` plus up to two signals, each times its scale. The other steps follow in this order."""

    scales: Mapping[str, float] = field(default_factory=dict)
    offset: float = 0.0
    saturate: bool = False
    """Level off softly at ±1."""
    change_s: float = 0.0
    """If set, subtract the running mean that has this time constant."""
    fade_s: float = 0.0
    """If set, fade with this time constant from the start of play."""


@dataclass(frozen=True)
class FeatureSet:
    """The inputs for the scene and for each person, by name and in order. No `person` means presence vectors."""

    scene: Mapping[str, Feature]
    person: Mapping[str, Feature]
    history: bool = True
    """If False, all state is reset at every frame, so the model sees no past."""
    repeats_are_stale: bool = True
    """Take a frame that equals the last for a slow detector's repeat, not for people who stand still."""

    @cached_property
    def tables(self) -> tuple[Floats, Floats]:
        """The scene's and a person's features, as `evaluate_features` takes them."""
        return _table(list(self.scene.values()), SCENE), _table(list(self.person.values()), PERSON)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "FeatureSet":
        scene, person = ({name: Feature(**one) for name, one in stored[part].items()} for part in ("scene", "person"))
        features = cls(scene, person, bool(stored["history"]), bool(stored["repeats_are_stale"]))
        if not all(len(table) <= MAX_FEATURES and np.isfinite(table).all() for table in features.tables):
            raise ValueError("too many features, or some that are not finite")
        return features


def scaled(**signals: float | tuple[float, float]) -> dict[str, Feature]:
    """Return a feature of the same name for each signal, given its scale, or its scale and offset."""
    pairs = {name: one if isinstance(one, tuple) else (one, 0.0) for name, one in signals.items()}
    return {name: Feature({name: scale}, offset) for name, (scale, offset) in pairs.items()}


def each(name: str, count: int, scale: float, offset: float = 0.0) -> dict[str, Feature]:
    """Like `scaled`, for a signal that is an array."""
    return scaled(**{f"{name}_{index}": (scale, offset) for index in range(count)})


def with_changes(features: Mapping[str, Feature], gains: Mapping[float, float]) -> dict[str, Feature]:
    """Return the features, plus each one's difference from its running means. `gains` maps time constant to scale."""
    return dict(features) | {
        f"{name} change over {change_s:g} s": Feature(
            {signal: gain * scale for signal, scale in one.scales.items()}, change_s=change_s
        )
        for change_s, gain in gains.items()
        for name, one in features.items()
    }


def _table(features: Sequence[Feature], record: np.dtype[Any]) -> Floats:
    columns, table = signal_columns(record), np.zeros((len(features), 8))
    for row, feature in zip(table, features, strict=True):
        if unknown := feature.scales.keys() - columns.keys():
            raise InputError(f"it reads the signal '{min(unknown)}', which this tioc_ros lacks: upgrade")
        terms = [number for name, scale in feature.scales.items() for number in (columns[name], scale)]
        row[:] = *terms, *[0] * (4 - len(terms)), feature.offset, feature.saturate, feature.change_s, feature.fade_s
    return table


@compiled
def evaluate_features(
    table: Floats, signals: Floats, means: Floats, elapsed_s: float, played_s: float, inputs: Floats32
) -> None:
    """Fill `inputs` (features,) from `signals`, and update the running `means`, which restart when play does."""
    memory_s = fresh = 0.0
    for index in range(len(table)):
        row = table[index]
        value = signals[int(row[0])] * row[1] + signals[int(row[2])] * row[3] + row[4]
        saturate, change_s, fade_s = row[5], row[6], row[7]
        if saturate:
            value /= (1 + value**8) ** 0.125
        if change_s > 0:
            if change_s != memory_s:
                # The divisor makes it a mean of what has been seen, with no pull towards its first value.
                memory_s, fresh = change_s, blend(elapsed_s, change_s) / blend(played_s, change_s)
            means[index] += fresh * (value - means[index])
            value -= means[index]
        if fade_s > 0:
            value *= math.exp((FIRST_ELAPSED_S - played_s) / fade_s)
        inputs[index] = value
