"""Run a model over a recording."""

import logging
from itertools import pairwise
from pathlib import Path

import numpy as np

from tioc_ros import progress
from tioc_ros.camera.model import Model
from tioc_ros.camera.policy import Policy
from tioc_ros.camera.world.recording import BallCandidates, Players, Track
from tioc_ros.camera.world.ticks import sequence_frames
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.files.outputs import TRACK, check_output
from tioc_ros.files.recording import write_track
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides
from tioc_ros.workflows.recordings import at_their_court, load_players

_COLUMNS = {"pan": "pan_deg", "tilt": "tilt_deg", "zoom": "fov_deg"}
_FRAMES_PER_REPORT = 5000
_log = logging.getLogger(__name__)


def make_policy(model: Model, overrides: Overrides | Settings) -> Policy:
    """Return the model's policy, on its own field and within its own limits unless `overrides` gives others.

    The built-in model serves any axis that this one has not learned.
    """
    settings = model.resolve(overrides)
    complete = set(settings.control.axis_names) <= set(model.learned.axes)
    return Policy([model] if complete else [model, read_model(BUILTIN)], settings)


def run_players(policy: Policy, players: Players, ball: BallCandidates | None = None) -> Track:
    """Hand the policy each frame at the first tick after it, as the controller node does."""
    times_s, angles_deg = [np.empty(0)], [np.empty((len(policy.axes), 0))]
    for ticks_s, handed in sequence_frames(players, ball, policy.control.rate_hz):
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
    track = run_players(policy, seen.players, seen.ball)
    for note in policy.notes:
        _log.warning("%s", note)
    if count := policy.frame_filter.rejected_frames:
        _log.warning("Dropped %d frames, the last because %s", count, policy.frame_filter.last_rejection)
    write_track(out, track)
