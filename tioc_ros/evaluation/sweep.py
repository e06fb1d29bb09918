"""Which head to buy: the error on held-out play, as the rig's speed, acceleration and delay change one at a time."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tioc_ros import progress
from tioc_ros.camera.metrics import Score, score
from tioc_ros.camera.world.recording import Recording
from tioc_ros.evaluation.comparison import Run
from tioc_ros.evaluation.markdown import markdown_table
from tioc_ros.evaluation.play import ScoredPlay
from tioc_ros.settings.resolved import Settings, all_settings

HELD_OUT_SHARE = 0.25
_ENOUGH_PLAY_S = 120.0
_log = logging.getLogger(__name__)

Values = Mapping[str, Sequence[float]]
"""The values to try, by the setting's full name."""


@dataclass(frozen=True)
class SweepPoint:
    """The controller's score at one value of a setting, and the least error that any controller could have there."""

    value: float
    score: Score
    floor_mse_deg2: float


@dataclass(frozen=True)
class Sweep:
    """One curve for each swept setting. Along a curve, the other settings keep their values in `settings`."""

    curves: dict[str, list[SweepPoint]]
    settings: dict[str, Any]
    play: str
    simulated: bool


def hold_out(recording: Recording) -> tuple[Recording, Recording]:
    """Split a recording in time, for training and testing. The second part has HELD_OUT_SHARE of the filmed play."""
    filmed_s = np.concatenate([pan.time_s for pan in ScoredPlay([recording]).operator])
    cut_s = filmed_s[int(len(filmed_s) * (1 - HELD_OUT_SHARE))]
    return _during(recording, -np.inf, cut_s), _during(recording, cut_s, np.inf)


def _during(recording: Recording, start_s: float, stop_s: float) -> Recording:
    series = {"players": recording.players, "pan": recording.pan, "ball": recording.ball}
    parts: dict[str, Any] = {
        name: one and one.part(slice(*np.searchsorted(one.time_s, [start_s, stop_s]))) for name, one in series.items()
    }
    return replace(recording, **parts)


def sweep(run: Callable[[Settings], Run], play: ScoredPlay, values: Values, settings: Settings) -> Sweep:
    """Score what `run` commands on each rig. Each curve also passes through the rig that `settings` gives."""
    if play.duration_s < _ENOUGH_PLAY_S:
        _log.warning(
            "Only %.0f s are held out, which may have no fast break: too little to choose a head by", play.duration_s
        )
    tried = {name: sorted({*values[name], settings.given[name]}) for name in values}
    rigs = {(name, value): settings.changed({name: value}) for name in tried for value in tried[name]}
    distinct = {(rig.limits, rig.control): rig for rig in rigs.values()}
    scores, floors_deg2, notes = {}, {}, ""
    for index, ((limits, control), rig) in enumerate(distinct.items()):
        progress.report("Trying rigs", index / len(distinct))
        result = run(rig)
        scores[limits, control] = score(play.operator, play.followed(result.commands, control), limits)
        if limits not in floors_deg2:
            floors_deg2[limits] = score(play.operator, play.floor(limits), limits).mse_deg2
        notes = " (the model learned from simulated play)" * (result.model.simulated and not play.simulated)
    curves: dict[str, list[SweepPoint]] = {name: [] for name in tried}
    for (name, value), rig in rigs.items():
        curves[name].append(SweepPoint(value, scores[rig.limits, rig.control], floors_deg2[rig.limits]))
    kept = settings.limits.as_overrides() | settings.control.as_overrides()
    return Sweep(curves, kept, play.describe() + notes, play.simulated)


def format_sweep(result: Sweep) -> str:
    rows = [("Setting", "Value", "Per frame (deg²)", "Floor (deg²)", "Time at top speed", "At top acceleration")]
    for name, points in result.curves.items():
        rows += [
            (
                name,
                f"{'* ' * (point.value == result.settings[name])}{point.value:g} {all_settings()[name].unit}",
                f"{point.score.mse_deg2:.2f}",
                f"{point.floor_mse_deg2:.2f}",
                f"{point.score.share_at_speed_limit:.0%}",
                f"{point.score.share_at_accel_limit:.0%}",
            )
            for point in points
        ]
    return f"Held out: {result.play}. A * marks the value kept while the others change.\n\n{markdown_table(rows)}"
