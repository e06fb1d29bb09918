"""Models whose aim is known, and small scenes."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tioc_ros.camera.control.planner import Smoothing
from tioc_ros.camera.metrics import score
from tioc_ros.camera.model import Activity, Model, Situation
from tioc_ros.camera.world.recording import Detections, Recording, Track
from tioc_ros.camera.world.shot import geometry_of, shots_along
from tioc_ros.settings.camera import AXES, Court, Limits
from tioc_ros.workflows.run import make_policy, run_players


class Scripted:
    """A method that wants `pan_at(times)`. Its depth and field of view follow the pan, so that every axis moves."""

    method, axes, notes = "scripted", AXES, ()

    def __init__(self, pan_at):
        self.pan_at = pan_at

    def predictor(self, model, settings):
        self.geometry = geometry_of(model.court, model.viewpoint)
        self.depth_gain = 0.02 * ("tilt" in settings.control.axis_names)
        return self

    def reset(self):
        pass

    def observe(self, frame):
        return Situation(Activity.PLAY if frame.people is None or len(frame.people) else Activity.EMPTY)

    def smoothing(self, axis):
        return Smoothing(0.001)

    def shots(self, time_s):
        pan_deg = np.zeros(len(time_s)) + self.pan_at(time_s)
        return shots_along(pan_deg, self.depth_gain * np.nan_to_num(pan_deg, posinf=0), 30 + pan_deg / 2, self.geometry)


def scripted_model(pan_at, limits=None):
    return Model(Scripted(pan_at), Court(), limits or Limits(), (-40.0, 40.0), 0.0, np.zeros(15), True, {})


def team(centre_x_m, duration_s, rate_hz=10.0, extras=(), jitter_m=0.05, milling_m=1.0):
    """Ten players who mill about `centre_x_m(time)`, and `extras` (x, y) who sit still."""
    rng = np.random.default_rng(0)
    places, phases = rng.uniform([-3, 3], [3, 12], (10, 2)), rng.uniform(0, 2 * np.pi, (10, 2))
    time_s = np.arange(0, duration_s, 1 / rate_hz)
    frames = []
    for now_s in time_s:
        xy_m = np.vstack(
            [
                places + np.array([centre_x_m(now_s), 0]) + milling_m * np.sin(0.8 * now_s + phases),
                np.reshape(extras, (-1, 2)),
            ]
        )
        frames.append(np.c_[xy_m + rng.normal(0, jitter_m, xy_m.shape), np.ones(len(xy_m))])
    return Detections.from_frames(time_s, frames)


def mse(track, operator):
    return np.mean((track.at(operator.time_s) - operator.pan_deg) ** 2)


def lopsided_operator(seed, duration_s, smoothing_s):
    """A team that roams the court, filmed by someone who aims right of it at midcourt and left of it at both ends.

    No line through the players' bearing gives that pan. A greater `smoothing_s` makes the operator calmer.
    """
    time_s, turns_s = np.arange(0, duration_s, 0.2), np.arange(0, duration_s + 4, 4.0)
    turns_m = np.random.default_rng(seed).uniform(-9, 9, len(turns_s))
    off_centre_m = gaussian_filter1d(np.interp(time_s, turns_s, turns_m), 3)
    players = team(lambda now_s: 14 + np.interp(now_s, time_s, off_centre_m), duration_s, 5.0, jitter_m=0.2)
    pan_deg = gaussian_filter1d(2 * off_centre_m + 5 * np.cos(off_centre_m / 2), smoothing_s / 0.2)
    return Recording("lopsided", players, Track(time_s, pan_deg))


def imitation_score(model, game):
    return score([game.pan], [run_players(make_policy(model, {}), game.players)], model.limits)
