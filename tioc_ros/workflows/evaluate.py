"""The paper's evaluation: every method on the same recordings and the same rig, against the operator."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from tioc_ros.camera.baselines import reg_const_track, regression_track
from tioc_ros.camera.metrics import Score, score
from tioc_ros.camera.model import Model
from tioc_ros.camera.motion import project_track
from tioc_ros.camera.recording import Demonstration, Recording, Track, demonstrations, sequence_slices
from tioc_ros.errors import InputError
from tioc_ros.files.model import read_model
from tioc_ros.settings.camera import Control, Limits, Mount
from tioc_ros.settings.report import Report
from tioc_ros.settings.section import Overrides
from tioc_ros.workflows.recordings import load_recording
from tioc_ros.workflows.run import make_policy, run_players

if TYPE_CHECKING:
    from tioc_ros.camera.paper.learned import PaperGame

_UNCOVERED_S = 0.25
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Method:
    """One row of the table. `tracks` has one track for each of the evaluation's sequences."""

    name: str
    offline: bool
    remark: str
    tracks: list[Track]
    score: Score


@dataclass(frozen=True)
class Evaluation:
    """`models[0]` is the one under test: the baselines and the rig are its own, and `controller` holds its commands."""

    models: Sequence[Model]
    recordings: Sequence[Recording]
    sequences: list[Demonstration]
    recording_of_sequence: list[int]
    limits: Limits
    settings: dict[str, Any]
    methods: list[Method]
    controller: Method
    notes: list[str]

    @property
    def simulated(self) -> bool:
        return any(recording.simulated for recording in self.recordings)

    @property
    def duration_s(self) -> float:
        return float(sum(np.ptp(shown.pan.time_s) for shown in self.sequences))


class Trial:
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

    def cut(self, tracks: Sequence[Track]) -> list[Track]:
        """From one track per recording to one per sequence."""
        return [
            part
            for recording, shown, track in zip(self.recordings, self._shown, tracks, strict=True)
            for part in _parts(recording.name, track, shown)
        ]

    def followed(self, commands: Sequence[Track], control: Control) -> list[Track]:
        """Return the pan of a head that obeys each recording's commands, `control.delay_s` late."""
        return [Track(part.time_s + control.delay_s, part.pan_deg) for part in self.cut(commands)]

    def floor(self, limits: Limits) -> list[Track]:
        return [project_track(pan, limits) for pan in self.operator]


def evaluate(
    models: Sequence[Model],
    recordings: Sequence[Recording],
    overrides: Overrides,
    tracks: Sequence[Track] | None = None,
) -> Evaluation:
    """Compare the methods. `tracks` holds the first model's commands for each recording, if the nodes made them."""
    if tracks is not None and Mount().overridden(overrides) != Mount():
        raise InputError("commands for a head mounted elsewhere cannot be compared with the operator's; unset mount.*")
    trial, first = Trial(recordings), models[0]
    settings = tripod_settings(first.limits, overrides) | Report().overridden(overrides).as_overrides()
    limits, control = Limits().overridden(settings), Control().overridden(settings)
    notes = []

    def method(name: str, offline: bool, remark: str, parts: list[Track]) -> Method:
        return Method(name, offline, remark, parts, score(trial.operator, parts, limits))

    free = trial.cut([regression_track(first, one.players) for one in recordings])
    limited = trial.cut([reg_const_track(first, one.players, limits) for one in recordings])
    methods = [
        method("regression", False, "ignores the rig's limits", free),
        method("regConst", False, "the regression, chased within the limits", limited),
    ]
    controllers = []
    for index, (model, suffix) in enumerate(zip(models, _suffixes(models), strict=True)):
        if model.learned.method == "paper":
            _log.info("Solving the paper's game on %d sequences", len(trial.sequences))
            game = cast("PaperGame", model.learned)
            solved = [game.offline_track(shown.players, model.court, limits) for shown in trial.sequences]
            methods.append(method(f"advLearn{suffix}", True, "sees each whole sequence", solved))
        commands, remark = tracks, "the nodes' own commands"
        if index > 0 or commands is None:
            _log.info("Running the %s controller", model.learned.method)
            policy = make_policy(model, settings)
            commands, remark = [run_players(policy, one.players) for one in recordings], "the rig's commands"
            notes += policy.notes
        name = f"controller ({model.learned.method}){suffix}"
        controllers.append(method(name, False, remark, trial.followed(commands, control)))
    floor = method("floor", True, "the operator's own pan, within the limits", trial.floor(limits))
    if control.delay_s:
        notes.append(f"The controllers' heads move {control.delay_s:g} s late; the other methods have no delay.")
    if any(model.simulated for model in models):
        notes.append("Trained on simulated play.")
    return Evaluation(
        models=models,
        recordings=recordings,
        sequences=trial.sequences,
        recording_of_sequence=trial.recording_of_sequence,
        limits=limits,
        settings=first.court.as_overrides() | settings,
        methods=[*methods, *controllers, floor],
        controller=controllers[0],
        notes=list(dict.fromkeys(notes)),
    )


def evaluate_files(model_paths: Sequence[Path], paths: Sequence[Path], overrides: Overrides) -> Evaluation:
    models = [read_model(path) for path in model_paths]
    return evaluate(models, [load_recording(path, overrides, models[0].court, True) for path in paths], overrides)


def tripod_settings(limits: Limits, overrides: Overrides) -> dict[str, Any]:
    """Return the rig's limits and loop, as if it stood on the operator's tripod: only there do their pans compare."""
    limits = limits.overridden(overrides)
    if Mount().overridden(overrides) != Mount():
        _log.info("Comparing at the operator's tripod, so mount.* and the head's own pan range do not apply")
        limits = dataclasses.replace(limits, min_pan_deg=None, max_pan_deg=None)
    return limits.as_overrides() | Control().overridden(overrides).as_overrides()


def describe_data(evaluation: Evaluation) -> str:
    """Return one line that says what was compared, and on which rig."""
    limits, count, seconds = evaluation.limits, len(evaluation.sequences), evaluation.duration_s
    length = f"{seconds:.0f} s" if seconds < 600 else f"{seconds / 60:.0f} min"
    return (
        f"{count} sequence{'s' * (count > 1)}, {length} of {'simulated ' * evaluation.simulated}play; "
        f"rig of {limits.max_speed_deg_s:g} °/s and {limits.max_accel_deg_s2:g} °/s²"
    )


def format_table(evaluation: Evaluation) -> str:
    """Return the results as text that is also a Markdown table."""
    rows = [("Method", "Equation 3 (deg²)", "Per frame (deg²)", "95% interval", "Accel / operator", "In limits")]
    for method in evaluation.methods:
        result = method.score
        rows.append(
            (
                method.name + " (offline)" * method.offline,
                f"{result.sequence_loss_deg2:.0f}",
                f"{result.mse_deg2:.2f}",
                "{:.1f} to {:.1f}".format(*result.mse_interval_deg2) if result.mse_interval_deg2 else "-",
                "-" if result.accel_over_operator is None else f"{result.accel_over_operator:.2f}",
                "yes" if result.keeps_limits else "no",
            )
        )
    names = ", ".join(recording.name for recording in evaluation.recordings)
    return "\n\n".join([f"{names}: {describe_data(evaluation)}", markdown_table(rows), *evaluation.notes])


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """Align a heading and its rows: the first column to the left, and the others to the right."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = [[row[0].ljust(first), *map(str.rjust, row[1:], others)] for row in rows]
    lines.insert(1, ["-" * first, *(":".rjust(width, "-") for width in others)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _suffixes(models: Sequence[Model]) -> list[str]:
    """Number the models, if their methods do not tell them apart."""
    distinct = len({model.learned.method for model in models}) == len(models)
    return ["" if distinct else f" #{number}" for number in range(1, len(models) + 1)]


def _parts(name: str, track: Track, shown: Sequence[Demonstration]) -> Iterator[Track]:
    """Yield the samples of `track` that span each demonstration, never from beyond a pause."""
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
