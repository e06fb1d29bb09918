"""From where the ball went to the pan that an operator would have made, in a style of a few numbers.

Bearings are in the units of features/signals.py.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares

from tioc_ros.arrays import Floats
from tioc_ros.camera.features.inputs import Feature, FeatureSet
from tioc_ros.camera.features.stream import FeatureStream
from tioc_ros.camera.methods.live.examples import Clip, Trajectory
from tioc_ros.camera.world.recording import Detections

_STEP_S = 0.1
_SIGNALS = FeatureSet(
    {name: Feature({name: 1.0}) for name in ("bearing", "ball_bearing", "ball_spread")},
    {"trust": Feature({"trust": 1.0})},
)


class Bearings(NamedTuple):
    """The players' mean and the ball over a clip, known in hindsight."""

    time_s: Floats
    players: Floats
    ball: Floats


class OperatorStyle(NamedTuple):
    """A six-number model of how an operator pans, given the ball and the players. The defaults are the prior."""

    ball_share: float = 0.7
    """The ball's weight against the players' mean."""
    gain: float = 1.2
    plateau: float = 0.74
    """Where the pan levels off at each end."""
    anticipation_s: float = 0.2
    smoothing_s: float = 0.9
    zero: float = 0.0

    def pan(self, bearings: Bearings) -> Trajectory:
        time_s = np.arange(bearings.time_s[0], bearings.time_s[-1] + _STEP_S, _STEP_S)
        aim = self.ball_share * bearings.ball + (1 - self.ball_share) * bearings.players
        aim = self.gain / self.plateau * np.interp(time_s + self.anticipation_s, bearings.time_s, aim)
        levelled = self.plateau * aim / (1 + aim**4) ** 0.25
        return time_s, gaussian_filter1d(levelled, self.smoothing_s / _STEP_S, mode="nearest") + self.zero


BALL_KEEPING = OperatorStyle(ball_share=0.95, gain=1.1, plateau=0.8, anticipation_s=0.15, smoothing_s=0.65)
"""The built-in style, which keeps the ball in a picture of about half the field."""
# How far operators are taken to differ from the defaults, and the bounds.
_SPREAD = np.array(OperatorStyle(0.2, 0.3, 0.12, 0.4, 0.3, 0.1))
_BOUNDS = OperatorStyle(0.0, 0.3, 0.2, -1.5, 0.2, -1.0), OperatorStyle(1.0, 3.0, 2.0, 2.0, 3.0, 1.0)
# An error of this size, kept up for this long, counts as one standard deviation.
_ERROR, _INDEPENDENT_S = 0.08, 3.0


def fit_style(bearings: Sequence[Bearings], pans: Sequence[Trajectory]) -> OperatorStyle:
    """Return the most probable style, given the prior, of an operator who made `pans`."""

    def residuals(values: Floats) -> Floats:
        paths = [OperatorStyle(*values).pan(one) for one in bearings]
        off = [path - np.interp(time_s, *pan) for (time_s, path), pan in zip(paths, pans, strict=True)]
        weight = np.sqrt(_STEP_S / _INDEPENDENT_S) / _ERROR
        return np.concatenate([weight * np.concatenate([np.empty(0), *off]), (values - OperatorStyle()) / _SPREAD])

    return OperatorStyle(
        *least_squares(residuals, OperatorStyle(), bounds=_BOUNDS, x_scale=_SPREAD, diff_step=1e-2).x.tolist()
    )


def in_hindsight(clip: Clip) -> Bearings | None:
    """Return the clip's bearings, smoothed by a forward and a backward pass of the ball's filter. None if no play."""
    court, players, ball = clip
    assert isinstance(players, Detections)
    backwards = players.backwards(), ball and ball.backwards()
    passes, everything = np.zeros((2, len(players.time_s), 3)), np.ones(len(players.time_s), bool)
    for signals, seen in ((passes[0], (players, ball)), (passes[1, ::-1], backwards)):
        inputs, used = FeatureStream(_SIGNALS, court).run(*seen, ~everything, everything)
        signals[used] = inputs.scene
    known = (passes[:, :, 2] > 0).all(axis=0)
    if known.sum() < 2:
        return None
    bearing, ball_bearing, spread = passes[:, known].transpose(2, 0, 1)
    return Bearings(players.time_s[known], bearing.mean(axis=0), np.average(ball_bearing, 0, spread**-2.0))
