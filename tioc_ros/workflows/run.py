"""Run a model over a recording."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np

from tioc_ros import progress
from tioc_ros.camera.model import Model
from tioc_ros.camera.policy import Policy
from tioc_ros.camera.world.recording import BallCandidates, Players, Track, sequence_slices
from tioc_ros.camera.world.ticks import sequence_frames
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.files.outputs import TRACK, check_output
from tioc_ros.files.recording import write_track
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides
from tioc_ros.workflows.recordings import at_their_court, load_players

_COLUMNS = {"pan": "pan_deg", "tilt": "tilt_deg", "zoom": "fov_deg"}
_FRAMES_PER_REPORT = 5000
# Fewer frames than this are not worth another process.
_FRAMES_PER_PART = 8000
_Part = tuple[Track, list[str], int, str]
"""Some sequences' track, the policy's notes, how many frames it dropped, and why it dropped the last."""
_run_part: Callable[[slice], _Part]
_log = logging.getLogger(__name__)


def make_policy(model: Model, overrides: Overrides | Settings) -> Policy:
    """Return the model's policy, on its own field and within its own limits unless `overrides` gives others.

    The built-in model serves any axis that this one has not learned.
    """
    settings = model.resolve(overrides)
    complete = set(settings.control.axis_names) <= set(model.learned.axes)
    return Policy([model] if complete else [model, read_model(BUILTIN)], settings)


def run_players(
    policy: Policy, players: Players, ball: BallCandidates | None = None, sequences: slice = slice(None)
) -> Track:
    """Hand the policy each frame at the first tick after it, as the controller node does."""
    times_s, angles_deg = [np.empty(0)], [np.empty((len(policy.axes), 0))]
    for ticks_s, handed in sequence_frames(players, ball, policy.control.rate_hz, sequences):
        policy.reset()
        states = np.full((len(policy.axes), len(ticks_s), 2), np.nan)
        for count, (start, stop) in enumerate(pairwise([*handed, len(ticks_s)])):
            if count % _FRAMES_PER_REPORT == 0:
                progress.report("Following the play", players.time_s.searchsorted(ticks_s[start]) / len(players.time_s))
            policy.advance(states[:, start:stop], ticks_s.item(start), handed[start])
        commanded = ~np.isnan(states[0, :, 0])
        times_s.append(ticks_s[commanded])
        angles_deg.append(states[:, commanded, 0])
    columns = {_COLUMNS[axis]: angles for axis, angles in zip(policy.axes, np.hstack(angles_deg), strict=True)}
    return Track(np.concatenate(times_s), **columns)


def run_files(model_path: Path, recording_path: Path, out: Path, settings: Settings) -> None:
    """Write the track that a model commands for a recording."""
    check_output(out, TRACK, [model_path, recording_path, *settings.files])
    model, settings = read_model(model_path), at_their_court([recording_path], settings)
    policy, seen = make_policy(model, settings), load_players(recording_path, model.resolve(settings))

    def run_part(sequences: slice) -> _Part:
        policy.frame_filter.rejected_frames = 0
        track = run_players(policy, seen.players, seen.ball, sequences)
        return track, policy.notes, policy.frame_filter.rejected_frames, policy.frame_filter.last_rejection

    tracks, notes, dropped, causes = zip(*_on_all_cores(run_part, seen.players), strict=True)
    for note in dict.fromkeys(note for of_part in notes for note in of_part):
        _log.warning("%s", note)
    if sum(dropped):
        last_cause = [cause for cause, count in zip(causes, dropped, strict=True) if count][-1]
        _log.warning("Dropped %d frames, the last because %s", sum(dropped), last_cause)
    columns = "time_s", *(_COLUMNS[axis] for axis in policy.axes)
    write_track(out, Track(**{name: np.concatenate([getattr(one, name) for one in tracks]) for name in columns}))


def _on_all_cores(run_part: Callable[[slice], _Part], players: Players) -> list[_Part]:
    """Run the sequences, which share no state, in parts. Forked workers need not load the compiled code again."""
    count = len(sequence_slices(players.time_s))
    edges = np.linspace(0, count, min(count, len(players.time_s) // _FRAMES_PER_PART) + 1).round().astype(int)
    if len(edges) <= 2:
        return [run_part(slice(None))]
    parts, done = [slice(*ends) for ends in pairwise(edges.tolist())], []
    workers = min(len(parts), len(os.sched_getaffinity(0)))
    with multiprocessing.get_context("fork").Pool(workers, _start_worker, [run_part]) as pool:
        for part in pool.imap(_work, parts):
            done.append(part)
            progress.report("Following the play", len(done) / len(parts))
    return done


def _start_worker(run_part: Callable[[slice], _Part]) -> None:
    global _run_part
    _run_part = run_part
    # Ctrl-C is for the parent, which then ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _work(sequences: slice) -> _Part:
    with progress.reporting_to(lambda *_: None):
        return _run_part(sequences)
