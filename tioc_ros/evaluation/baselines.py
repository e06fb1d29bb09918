"""The paper's baselines: a linear regression from the presence vector to the pan, with and without the rig's limits."""

from collections.abc import Sequence

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.limiter import chase, pan_envelope
from tioc_ros.camera.features.presence import presence_vectors
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.recording import PRESENCE_SIZE, Demonstration, Players, Track
from tioc_ros.camera.world.ticks import sequence_ticks
from tioc_ros.settings.camera import Control, Court, Limits

# In people². The three scales nearly repeat each other, and on a short recording plain least squares fits the gaps.
_RIDGE = 0.1


def fit_regression(demonstrations: Sequence[Demonstration], court: Court) -> Floats:
    """Return the (15,) weights on the presence vector, then the offset."""
    presence = np.concatenate([presence_vectors(shown.players, court) for shown in demonstrations])
    pan_deg = np.concatenate([shown.pan.at(shown.players.time_s) for shown in demonstrations])
    mean = presence.mean(0)
    centred = presence - mean
    covariance = centred.T @ centred / len(centred) + _RIDGE * np.eye(PRESENCE_SIZE)
    weights = np.linalg.solve(covariance, centred.T @ pan_deg / len(centred))
    return np.append(weights, pan_deg.mean() - mean @ weights)


def regression_track(model: Model, players: Players) -> Track:
    """Return the regression's pan at each frame. It ignores the limits, so no rig could follow it."""
    weights, offset_deg = model.regression[:PRESENCE_SIZE], model.regression[PRESENCE_SIZE]
    return Track(players.time_s, presence_vectors(players, model.court) @ weights + offset_deg)


def reg_const_track(model: Model, players: Players, limits: Limits) -> Track:
    """Return regConst: at each tick, the reachable pan nearest to the regression, braking in time not to overshoot."""
    return limited_track(regression_track(model, players), limits)


def limited_track(target: Track, limits: Limits) -> Track:
    """Chase the newest value of `target` within `limits`, from rest at the start of each sequence."""
    times_s, pans_deg = [], []
    for ticks_s, arrived in sequence_ticks(target.time_s, Control.rate_hz):
        times_s.append(ticks_s)
        pans_deg.append(chase(target.pan_deg[arrived - 1], pan_envelope(limits), 1 / Control.rate_hz))
    return Track(np.concatenate(times_s), np.concatenate(pans_deg))
