"""Recordings laid end to end on one clock, for the player and the evaluator."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.recording import (
    SEQUENCE_GAP_S,
    Frame,
    Recording,
    Track,
    ball_during,
    sequence_slices,
)
from tioc_ros.camera.world.ticks import sequence_ticks
from tioc_ros.files.manifest import venue_of
from tioc_ros.files.outputs import REPORT, TRACK, check_outputs
from tioc_ros.files.recording import write_track
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.recordings import at_their_court, load_recording

_BETWEEN_RECORDINGS_S = 5.0
_MATCH_S = 600.0
# Half the shortest pause, so that the margins of two sequences never overlap.
MARGIN_S = SEQUENCE_GAP_S / 2


def simulated_halves(settings: Settings, ball: bool = False) -> tuple[Recording, Recording]:
    """Return the simulated game's training and test halves."""
    from tioc_ros.camera.simulator.game import simulate_split

    game = settings.simulate
    return simulate_split(game.seed, game.sequences, game.frames, game.rate_hz, settings.court, ball=ball)


def simulated_match(settings: Settings) -> Recording:
    """Return ten minutes of unbroken simulated play, from a different seed than `simulated_halves` uses."""
    from tioc_ros.camera.simulator.game import simulate_game

    game = settings.simulate
    return simulate_game(game.seed + 1, 1, round(_MATCH_S * game.rate_hz), game.rate_hz, settings.court)


def recordings_to_replay(paths: Sequence[str], settings: Settings, need_pan: bool = False) -> list[Recording]:
    """Load the recordings, or return the simulated game's test half if there are no paths."""
    if not paths:
        return [simulated_halves(settings)[1]]
    return [load_recording(Path(path), settings, need_pan=need_pan) for path in paths]


def replay_nodes(
    models: Sequence[Path | str],
    recordings: Sequence[Path | str],
    out: Path | str,
    settings: Settings,
    real_time: bool = False,
) -> dict[str, dict[str, Any]]:
    """Return the parameters of a replay's three nodes, by node. The court defaults to the recordings' own."""
    given = {name: value for name, value in settings.given.items() if value is not None}
    if (noted := at_their_court(map(Path, recordings), settings)) is not settings:
        given |= venue_of(noted.court)
    return {
        "controller": {**given, "model": models[0], "lockstep": not real_time, "use_sim_time": real_time},
        "player": {**given, "model": models[0], "recordings": recordings, "pace": "clock" if real_time else "lockstep"},
        "evaluator": {**given, "models": models, "recordings": recordings, "out": out, "lockstep": not real_time},
    }


def check_replay_outputs(folder: Path, track_count: int, inputs: Sequence[Path | str]) -> None:
    """Refuse, before a replay starts, a folder that `report_replay` may not write into."""
    check_outputs(folder, REPORT | {f"track_{number + 1}.csv": TRACK for number in range(track_count)}, inputs)


def report_replay(
    models: Sequence[Model],
    recordings: Sequence[Recording],
    settings: Settings,
    tracks: Sequence[Track] | None,
    folder: Path,
    model_paths: Sequence[Path] = (),
) -> str:
    """Write the report and the nodes' `tracks`, if there are any, and return the table."""
    from tioc_ros.evaluation.report.page import write_report
    from tioc_ros.workflows.evaluate import evaluate, format_table

    for number, track in enumerate(tracks or (), 1):
        write_track(folder / f"track_{number}.csv", track)
    evaluation = evaluate(models, recordings, settings, tracks, model_paths)
    write_report(folder, evaluation)
    return f"{format_table(evaluation)}\n\nFigure 1: {folder / 'figure1.png'}\nReport: {folder / 'report.html'}"


class Playlist:
    """Recordings played in turn. One that would overlap the one before is delayed by whole seconds."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.recordings = recordings
        offsets_s, free_s = [], 0.0
        for recording in recordings:
            first_s, last_s = recording.players.time_s[[0, -1]].tolist()
            offsets_s.append(float(max(math.ceil(free_s - first_s), 0)))
            free_s = last_s + offsets_s[-1] + _BETWEEN_RECORDINGS_S
        self.entries = list(zip(recordings, offsets_s, strict=True))
        self.last_frame_s = last_s + offsets_s[-1]

    def tick_times_s(self, rate_hz: float) -> Floats:
        return np.concatenate(
            [
                ticks_s + offset_s
                for recording, offset_s in self.entries
                for ticks_s, _ in sequence_ticks(recording.players.time_s, rate_hz)
            ]
        )

    def stretches(self) -> Iterator[tuple[float, float, deque[Frame], Track | None]]:
        """Yield each sequence's start and end, with margins, its frames and the operator's pan. Pauses are skipped."""
        for recording, offset_s in self.entries:
            pan = recording.pan and replace(recording.pan, time_s=recording.pan.time_s + offset_s)
            for indices in sequence_slices(recording.players.time_s):
                players = recording.players.part(indices)
                first_s, last_s = players.time_s[[0, -1]].tolist()
                streams = (ball_during(recording, players.time_s), players)
                frames = [one.frame(index) for one in streams if one for index in range(len(one.time_s))]
                frames.sort(key=lambda frame: frame.time_s)
                shifted = deque(frame._replace(time_s=frame.time_s + offset_s) for frame in frames)
                yield max(first_s + offset_s - MARGIN_S, 0.0), last_s + offset_s + MARGIN_S, shifted, pan

    def split(self, commands: Track) -> list[Track]:
        """Return the commands for each recording, on that recording's own clock."""
        tracks = []
        for recording, offset_s in self.entries:
            shifted = replace(commands, time_s=commands.time_s - offset_s)
            first_s, last_s = recording.players.time_s[[0, -1]]
            tracks.append(
                shifted.part(slice(*shifted.time_s.searchsorted([first_s - MARGIN_S, last_s + SEQUENCE_GAP_S])))
            )
        return tracks
