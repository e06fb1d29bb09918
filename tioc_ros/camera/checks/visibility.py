"""Detects players taken from the operator's own picture, where who is in view leaks the pan to a model."""

from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.recording import Detections, Recording
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.settings.camera import Court

OWN_PICTURE = (
    "the players seem to come from the operator's own picture, as people appear and vanish when it pans. That makes "
    "every method look better than it will be with a fixed wide camera; record the players with that camera"
)
_SAMPLE_S, _STEP_S = 0.05, 0.2
_LONGEST_STEP_S = 2.5
_PANNING_DEG_S = 4.0
_JITTER_M, _RUNNING_M_S = 1.0, 7.0
_MAX_FRAMES, _MAX_PAIRS = 10_000, 1000


def seen_through_the_pan(recording: Recording, court: Court) -> bool:
    """Return whether people enter on the side that the camera turns to, and leave on the other.

    A fixed camera's detector misses and invents people too, but on both sides alike.
    """
    players, pan = recording.players, recording.pan
    if pan is None or not isinstance(players, Detections):
        return False
    camera = Viewpoint.of(court)
    frames = np.unique(np.floor(players.time_s / _SAMPLE_S), return_index=True)[1][:_MAX_FRAMES]
    seen = [players.rows_of(f)[:, :2] for f in frames]
    # A slow detector's frames may be repeated.
    fresh = np.flatnonzero([len(now) and not np.array_equal(last, now) for last, now in pairwise([seen[0][:0], *seen])])
    time_s = players.time_s[frames[fresh]]
    later = np.searchsorted(time_s, time_s + 0.95 * _STEP_S).clip(max=len(time_s) - 1)
    steps_s, turns_deg = time_s[later] - time_s, pan.at(time_s[later]) - pan.at(time_s)
    pairs = np.flatnonzero((steps_s < _LONGEST_STEP_S) & (abs(turns_deg) > _PANNING_DEG_S * steps_s))[:_MAX_PAIRS]
    if not len(pairs):
        return False
    shifts = [_edge_shift(seen[fresh[one]], seen[fresh[later[one]]], steps_s[one], camera) for one in pairs]
    votes = np.sign(turns_deg[pairs]) * shifts
    # Pairs that overlap in time are only partly independent.
    count, overlap = abs(votes).sum(), np.median(later[pairs] - pairs)
    return bool(votes.sum() > max(0.3 * count, 2 * np.sqrt(count * np.sqrt(overlap))))


def _edge_shift(before: Floats, after: Floats, step_s: float, camera: Viewpoint) -> int:
    """Return a vote from -4 to 4, positive if the outermost people enter on the right and exit on the left."""
    reach_m = _JITTER_M + _RUNNING_M_S * step_s
    apart_m = np.minimum(cdist(before, after), reach_m)
    matches = np.array(linear_sum_assignment(apart_m**2))
    stayed, known = matches[:, apart_m[tuple(matches)] < reach_m]
    old_deg, new_deg = camera.pan_to(*before.T), camera.pan_to(*after.T)
    came = (new_deg.argmax() not in known) - (new_deg.argmin() not in known)
    return came + (old_deg.argmin() not in stayed) - (old_deg.argmax() not in stayed)
