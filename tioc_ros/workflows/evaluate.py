"""Compare models with an operator, on play that they were not trained on."""

import os
from collections.abc import Sequence
from pathlib import Path

from tioc_ros import progress
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.recording import Recording, Track
from tioc_ros.errors import InputError
from tioc_ros.evaluation.comparison import Evaluation, Run, compare
from tioc_ros.evaluation.markdown import markdown_table
from tioc_ros.evaluation.play import ScoredPlay, picture_width_deg, tripod_settings
from tioc_ros.files.model import read_model
from tioc_ros.files.outputs import REPORT, check_outputs
from tioc_ros.settings.camera import Mount
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides
from tioc_ros.workflows.recordings import at_their_court, load_recording
from tioc_ros.workflows.run import make_policy, run_players


def evaluate(
    models: Sequence[Model],
    recordings: Sequence[Recording],
    overrides: Overrides | Settings,
    tracks: Sequence[Track] | None = None,
    model_paths: Sequence[Path] = (),
) -> Evaluation:
    """Compare the methods. `tracks` holds the first model's commands for each recording, if the nodes made them.

    `model_paths` names the models in the table.
    """
    settings = models[0].resolve(overrides)
    if tracks is not None and settings.mount != Mount():
        raise InputError("commands for a head mounted elsewhere cannot be compared with the operator's; unset mount.*")
    if fov_deg := picture_width_deg(recordings):
        settings = settings.with_defaults({"report.fov_deg": fov_deg})
    play, settings = ScoredPlay(recordings), tripod_settings(settings)
    names = _short_names(model_paths) if model_paths else [f"model {index + 1}" for index in range(len(models))]
    runs = [] if tracks is None else [Run(models[0], names[0], tracks, "the nodes' own commands")]
    runs += [run_model(models[index], names[index], recordings, settings) for index in range(len(runs), len(models))]
    return compare(runs, play, settings, make_policy(models[0], settings).viewpoint)


def evaluate_files(
    model_paths: Sequence[Path], paths: Sequence[Path], settings: Settings, report: Path | None = None
) -> Evaluation:
    """Read and compare, and write the report into the folder `report` if there is one."""
    if report:
        check_outputs(report, REPORT, [*model_paths, *paths, *settings.files])
    models = [read_model(path) for path in model_paths]
    settings = models[0].resolve(at_their_court(paths, settings))
    recordings = [load_recording(path, settings, need_pan=True) for path in paths]
    evaluation = evaluate(models, recordings, settings, model_paths=model_paths)
    if report:
        from tioc_ros.evaluation.report.page import write_report

        write_report(report, evaluation)
    return evaluation


def run_model(model: Model, name: str, recordings: Sequence[Recording], settings: Settings) -> Run:
    """Return what the model commands for each recording, on the rig that `settings` gives."""
    policy, commands = make_policy(model, settings), []
    for recording in recordings:
        progress.report(f"Running {name} on {recording.name}")
        commands.append(run_players(policy, recording.players, recording.ball))
    return Run(model, name, commands, "the rig's commands", policy.notes)


def format_table(evaluation: Evaluation) -> str:
    """Return the results as text that is also a Markdown table."""
    rows = [("Method", "Equation 3 (deg²)", "Per frame (deg²)", "95% interval", "Accel / operator", "In limits")]
    for method in evaluation.methods:
        result = method.score
        rows.append(
            (
                method.label,
                f"{result.sequence_loss_deg2:.0f}",
                f"{result.mse_deg2:.2f}",
                "{:.1f} to {:.1f}".format(*result.mse_interval_deg2) if result.mse_interval_deg2 else "-",
                "-" if result.accel_over_operator is None else f"{result.accel_over_operator:.2f}",
                "yes" if result.keeps_limits else "no",
            )
        )
    verdict = " ".join([evaluation.verdict.headline, *evaluation.verdict.reasons])
    names = ", ".join(recording.name for recording in evaluation.play.recordings)
    return "\n\n".join([f"{names}: {evaluation.describe()}", markdown_table(rows), verdict, *evaluation.notes])


def _short_names(paths: Sequence[Path]) -> list[str]:
    """Return the paths without the folders that they all share."""
    whole = [Path(os.path.normpath(path.absolute())) for path in paths]
    shared = os.path.commonpath([path.parent for path in whole])
    names = [str(path.relative_to(shared)) for path in whole]
    return [name + " again" * names[:index].count(name) for index, name in enumerate(names)]
