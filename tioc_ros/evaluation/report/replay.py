"""The data behind the page's animation, thinned so that the page stays small however long the play."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.world.field import on_court
from tioc_ros.camera.world.recording import Detections, Players
from tioc_ros.evaluation.comparison import Evaluation
from tioc_ros.evaluation.framing import Seen
from tioc_ros.evaluation.report.findings import Findings
from tioc_ros.evaluation.report.palette import OPERATOR_COLOUR, colours_of
from tioc_ros.settings.camera import Court
from tioc_ros.vision.markings import court_lines_m

_FINE_STEP_S = 0.1
_FINE_AROUND_MOMENT_S = 10.0
_MAX_SAMPLES = 20_000
_MAX_PEOPLE_DRAWN = 40
_PAN_UNIT_DEG = 0.05
_SURROUND_M = 2.5
_BALL_LASTS_S = 0.5


def replay_data(evaluation: Evaluation, findings: Findings) -> dict[str, Any]:
    """Return the animation's data. Arrays are little-endian base64; `clock` is seconds from a recording's start."""
    sequences, court, camera = evaluation.play.sequences, evaluation.settings.court, evaluation.viewpoint
    step_s = max(_FINE_STEP_S, evaluation.play.duration_s / _MAX_SAMPLES)
    times_s = [_sample_times_s(findings, index, step_s) for index in range(len(sequences))]
    starts_s = [findings["recordings"][one["recording"]]["start_s"] for one in findings["sequences"]]
    drawn = [_people_at(one.players, time_s, court) for one, time_s in zip(sequences, times_s, strict=True)]
    cameras = [("operator", OPERATOR_COLOUR, [shown.pan for shown in sequences])] + [
        (method.label, colour, method.tracks)
        for method, colour in zip(evaluation.methods, colours_of(evaluation), strict=True)
    ]
    return {
        "court": [court.length_m, court.width_m, _SURROUND_M],
        "lines": [line.round(2).tolist() for line in court_lines_m(court)],
        "viewpoint": [camera.x_m, camera.y_m, camera.zero_bearing_deg],
        "fov": evaluation.settings.report.fov_deg,
        "recordings": [one.name for one in evaluation.play.recordings],
        "recordingOfSequence": evaluation.play.recording_of_sequence,
        "sequenceLengths": [len(time_s) for time_s in times_s],
        "clock": _packed([time_s - start_s for start_s, time_s in zip(starts_s, times_s, strict=True)], "<f4"),
        "ball": _packed([_ball_at(*both, court) for both in zip(evaluation.balls, times_s, strict=True)], "u1"),
        "counts": _packed([counts for counts, _ in drawn], "u1"),
        "places": _packed([places for _, places in drawn], "u1"),
        "panUnit": _PAN_UNIT_DEG,
        "cameras": [
            {
                "name": name,
                "colour": colour,
                "pan": _packed(
                    [np.rint(one.at(t) / _PAN_UNIT_DEG) for one, t in zip(tracks, times_s, strict=True)], "<i2"
                ),
            }
            for name, colour, tracks in cameras
        ],
        "robot": 1 + [method.name for method in evaluation.methods].index(evaluation.controller.name),
    }


def _sample_times_s(findings: Findings, index: int, step_s: float) -> Floats:
    """Return the times to draw in a sequence: every `step_s`, and more often around its worst moments."""
    start_s, end_s = findings["sequences"][index]["start_s"], findings["sequences"][index]["end_s"]
    time_s = np.append(np.arange(start_s, end_s - _FINE_STEP_S / 2, step_s), end_s)
    for moment in findings["worst_moments"]:
        if moment["sequence"] == index:
            around_s = moment["time_s"] + np.arange(-_FINE_AROUND_MOMENT_S, _FINE_AROUND_MOMENT_S, _FINE_STEP_S)
            time_s = np.r_[time_s[abs(time_s - moment["time_s"]) >= _FINE_AROUND_MOMENT_S], around_s]
    return np.unique(np.clip(np.r_[start_s, time_s, end_s], start_s, end_s))


def _people_at(players: Players, time_s: Floats, court: Court) -> tuple[Ints, Floats]:
    """Return how many people are near the court at each time, and their places, from 0 to 255 across the drawing."""
    if not isinstance(players, Detections):
        return np.zeros(len(time_s), np.int64), np.empty((0, 2))
    frames = np.rint(np.interp(time_s, players.time_s, np.arange(len(players.time_s)))).astype(np.int64)
    sizes = players.counts[frames]
    sample = np.repeat(np.arange(len(frames)), sizes)
    rows = np.arange(len(sample)) + (players.first_row[frames] - np.cumsum(sizes) + sizes)[sample]
    across = _across(players.people[rows, :2], court)
    near = on_court(players.people[rows], court, _SURROUND_M)
    sample, across = sample[near], across[near]
    kept = np.arange(len(sample)) - np.searchsorted(sample, sample) < _MAX_PEOPLE_DRAWN
    return np.bincount(sample[kept], minlength=len(frames)), across[kept]


def _ball_at(ball: Seen, time_s: Floats, court: Court) -> Floats:
    """Return the ball's place at each time, scaled as in `_people_at`; (0, 0) if it was not seen recently."""
    newest = np.searchsorted(ball.time_s, time_s + _FINE_STEP_S / 2)
    fresh = time_s - np.append(-np.inf, ball.time_s)[newest] < _BALL_LASTS_S
    return np.asarray(np.vstack([(0, 0), _across(ball.places_m, court).clip(1, 255)])[newest] * fresh[:, None])


def _across(places_m: Floats, court: Court) -> Floats:
    return np.asarray(
        np.rint(255 * (places_m + _SURROUND_M) / np.add((court.length_m, court.width_m), 2 * _SURROUND_M))
    )


def _packed(parts: list[NDArray[Any]], dtype: str) -> str:
    return base64.b64encode(np.concatenate(parts).astype(dtype).tobytes()).decode()
