"""From recordings to a model."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from tioc_ros.camera.checks.visibility import seen_through_the_pan
from tioc_ros.camera.methods.live.examples import Clip
from tioc_ros.camera.methods.live.learned import LiveParameters
from tioc_ros.camera.methods.tripod import locate_tripod, operator_view, pan_range_deg
from tioc_ros.camera.model import Learned, Model
from tioc_ros.camera.world.recording import (
    BallCandidates,
    Detections,
    Recording,
    ball_during,
    demonstrations,
    played_s,
    sequence_slices,
)
from tioc_ros.camera.world.viewpoint import Viewpoint, bearing_scale_deg
from tioc_ros.errors import InputError
from tioc_ros.evaluation.baselines import fit_regression
from tioc_ros.evaluation.fingerprints import fingerprints
from tioc_ros.faults import Code
from tioc_ros.files.model import BUILTIN, read_model, write_model
from tioc_ros.files.outputs import MODEL, check_output
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides
from tioc_ros.workflows.recordings import load_lessons

MIN_TRAINING_S = 5.0
_ENOUGH_S = 1800.0
_log = logging.getLogger(__name__)


def train(recordings: Sequence[Recording], overrides: Overrides | Settings) -> Model:
    """Learn one operator from recordings that share a court and a tripod.

    Those with a pan are the lesson. The others are only watched, which takes the ball.
    """
    settings, builtin = Settings.of(overrides), read_model(BUILTIN)
    shown = [one for recording in recordings for one in demonstrations(recording)]
    watched = _watched(recordings, settings)
    duration_s = played_s(shown)
    if duration_s < MIN_TRAINING_S and (not watched or any(recording.pan for recording in recordings)):
        names = ", ".join(recording.name for recording in recordings) or "no recording"
        raise Code.LESSON_TOO_SHORT.error(
            cause=f"{names}: {duration_s:.1f} s have both players and pan; training needs {MIN_TRAINING_S:g} s"
        )
    simulated = any(recording.simulated for recording in recordings)
    watched_s = round(float(sum(np.ptp(players.time_s) for players, _ in watched)), 1)
    also = f", and {watched_s:.0f} s with no pan" * bool(watched)
    _log.info("Training on %.0f s of %splay in %d sequences%s", duration_s, "simulated " * simulated, len(shown), also)
    court = settings.court
    summary = {"training_s": round(duration_s, 1), "watched_s": watched_s, "sequences": len(shown)}
    found: dict[str, Any] = {}
    if shown:
        try:
            tripod = locate_tripod(shown, settings)
        except InputError as error:
            raise Code.OPERATOR_NOT_PLACED.error(cause=error) from error
        court, view = tripod.court, operator_view(shown, tripod, settings.mount)
        reach_deg, regression = pan_range_deg(shown, court, view.zero_bearing_deg), fit_regression(shown, court)
        found["operator_place"] = tripod.source
        found["players_from_operators_picture"] = any(seen_through_the_pan(one, court) for one in recordings)
    else:
        centre_deg, half_span_deg = bearing_scale_deg(court)
        view = Viewpoint.of(court, centre_deg)
        reach_deg, regression = (-half_span_deg, half_span_deg), builtin.regression
    settings = settings.changed(court.as_overrides())
    learned: Learned
    if settings.train.method == "paper":
        from tioc_ros.camera.methods.paper.training import train_paper

        learned, validated = train_paper(shown, settings)
    else:
        from tioc_ros.camera.methods.live.training import train_live

        clips = [Clip(court, *seen) for seen in watched]
        earlier = cast(LiveParameters, builtin.learned)
        partial_view = found.get("players_from_operators_picture", False)
        learned, validated = train_live(shown, clips, view, earlier, settings, partial_view)
        validated["advice"] = _advice(duration_s, validated | found)
        _log.info("%s", validated["advice"])
    return Model(
        learned=learned,
        court=court,
        limits=settings.limits,
        pan_range_deg=reach_deg,
        zero_bearing_deg=view.zero_bearing_deg,
        regression=regression,
        simulated=simulated,
        summary=summary | validated | found,
        zero_tilt_deg=view.zero_tilt_deg,
        fingerprints=fingerprints(shown),
        has_operator=bool(shown),
    )


def train_files(paths: Sequence[Path], out: Path, settings: Settings) -> Model:
    """Read, check and align recordings, train on them, and write the model."""
    check_output(out, MODEL, [*paths, *settings.files])
    model = train(*load_lessons(paths, settings))
    write_model(out, model)
    _log.info("Wrote %s", out)
    return model


def _watched(recordings: Sequence[Recording], settings: Settings) -> list[tuple[Detections, BallCandidates | None]]:
    """Return the sequences of the recordings that have no pan."""
    sequences = []
    for one in recordings:
        if one.pan is not None:
            continue
        no_pan = f"{one.name}: has no pan.csv or topic with the operator's pan"
        if settings.train.method == "paper":
            raise InputError(f"{no_pan}, which the paper's method needs")
        if not (isinstance(one.players, Detections) and one.ball and len(one.ball.rows)):
            raise InputError(f"{no_pan}, and no ball to learn from instead")
        parts = [one.players.part(frames) for frames in sequence_slices(one.players.time_s)]
        sequences += [(part, ball_during(one, part.time_s)) for part in parts if np.ptp(part.time_s) >= MIN_TRAINING_S]
    return sequences


def _advice(duration_s: float, summary: Mapping[str, Any]) -> str:
    """Say what to expect, and whether to record more."""
    if not duration_s:
        return "It learned by watching alone, in the built-in style. Record five minutes of panning to teach yours."
    if summary["players_from_operators_picture"]:
        return (
            "The players came from the operator's own picture, which hides the true error. Record with a wide camera."
        )
    if "expected_mse_low_deg2" not in summary:
        return "The lesson is too short to tell how well it will film. Record five minutes or more, at both ends."
    low, high = summary["expected_mse_low_deg2"], summary["expected_mse_high_deg2"]
    expected = f"Expect {low**0.5:.1f}° to {high**0.5:.1f}° off your pan."
    if duration_s < _ENOUGH_S:
        return f"{expected} Recording more will help, up to about {_ENOUGH_S / 60:g} minutes in all."
    return f"{expected} That is enough: more of the same would add little."
