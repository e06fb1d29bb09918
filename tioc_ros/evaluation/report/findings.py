"""The report's numbers, as plain data: report.json holds them, and the page shows them."""

import dataclasses
from functools import partial
from typing import Any

import numpy as np

from tioc_ros.camera.metrics import error_deg, resampling_groups
from tioc_ros.evaluation.comparison import Evaluation
from tioc_ros.evaluation.framing import people_on_court, share_in_frame

FORMAT = "tioc_ros report"
VERSION = 1
_MOMENTS = 6
_MOMENTS_APART_S = 5.0

Findings = dict[str, Any]


def findings_of(evaluation: Evaluation) -> Findings:
    operator, balls = evaluation.play.operator, evaluation.balls
    people = [people_on_court(shown.players, evaluation.settings.court) for shown in evaluation.play.sequences]
    share = partial(share_in_frame, camera=evaluation.viewpoint, fov_deg=evaluation.settings.report.fov_deg)
    return {
        "format": FORMAT,
        "version": VERSION,
        "simulated": evaluation.play.simulated,
        "verdict": dataclasses.asdict(evaluation.verdict),
        "recordings": [
            {"name": one.name, "simulated": one.simulated, "start_s": float(one.players.time_s[0])}
            for one in evaluation.play.recordings
        ],
        "models": [
            {"name": name, "method": model.learned.method, "simulated": model.simulated, "summary": dict(model.summary)}
            for model, name in zip(evaluation.models, evaluation.model_names, strict=True)
        ],
        "settings": {name: value for name, value in evaluation.settings.given.items() if value is not None},
        "notes": evaluation.notes,
        "controller": evaluation.controller.name,
        "intervals_resample": resampling_groups(operator)[0],
        "operator_share_in_frame": share(people, operator),
        "operator_ball_in_frame": share(balls, operator),
        "methods": [
            {"name": one.name, "offline": one.offline, "remark": one.remark}
            | dataclasses.asdict(one.score)
            | {"share_in_frame": share(people, one.tracks), "ball_in_frame": share(balls, one.tracks)}
            for one in evaluation.methods
        ],
        "worst_moments": _worst_moments(evaluation),
        "sequences": [_sequence(evaluation, index) for index in range(len(operator))],
    }


def _sequence(evaluation: Evaluation, index: int) -> dict[str, Any]:
    pan = evaluation.play.sequences[index].pan
    return {
        "recording": evaluation.play.recording_of_sequence[index],
        "start_s": float(pan.time_s[0]),
        "end_s": float(pan.time_s[-1]),
        "samples": len(pan.time_s),
        "loss_deg2": {one.name: float(np.sum(error_deg(pan, one.tracks[index]) ** 2)) for one in evaluation.methods},
    }


def _worst_moments(evaluation: Evaluation) -> list[dict[str, Any]]:
    """Return the controller's greatest errors, largest first. Those of one sequence are some seconds apart."""
    sequences, robot, floor = evaluation.play.sequences, evaluation.controller.tracks, evaluation.methods[-1].tracks
    errors_deg = [abs(error_deg(shown.pan, track)) for shown, track in zip(sequences, robot, strict=True)]
    moments: list[dict[str, Any]] = []
    while len(moments) < _MOMENTS:
        index = int(np.argmax([errors.max() for errors in errors_deg]))
        pan, sample = sequences[index].pan, int(errors_deg[index].argmax())
        if errors_deg[index][sample] <= 0:
            break
        time_s, pan_deg = pan.time_s[sample], pan.pan_deg[sample]
        moments.append(
            {
                "sequence": index,
                "time_s": float(time_s),
                "operator_deg": float(pan_deg),
                "error_deg": float(robot[index].at(time_s) - pan_deg),
                "floor_error_deg": float(floor[index].at(time_s) - pan_deg),
            }
        )
        errors_deg[index][abs(pan.time_s - time_s) < _MOMENTS_APART_S] = 0
    return moments
