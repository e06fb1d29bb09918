"""From where the ball went to the pan that an operator would have made, in a style of a few numbers.

Bearings are in the units of features/signals.py.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares

from tioc_ros import progress
from tioc_ros.arrays import Floats
from tioc_ros.camera.features.hindsight import Bearings, in_hindsight
from tioc_ros.camera.methods.live.examples import Clip, Lesson, Trajectory
from tioc_ros.errors import InputError

_STEP_S = 0.1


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


def fit_style(taught: Sequence[tuple[Bearings, Trajectory]]) -> OperatorStyle:
    """Return the most probable style, given the prior, of an operator who made these pans."""

    def residuals(values: Floats) -> Floats:
        paths = [(*OperatorStyle(*values).pan(bearings), pan) for bearings, pan in taught]
        off = [path - np.interp(time_s, *pan) for time_s, path, pan in paths]
        weight = np.sqrt(_STEP_S / _INDEPENDENT_S) / _ERROR
        return np.concatenate([weight * np.concatenate([np.empty(0), *off]), (values - OperatorStyle()) / _SPREAD])

    best = least_squares(residuals, OperatorStyle(), bounds=_BOUNDS, x_scale=_SPREAD, diff_step=1e-2)
    return OperatorStyle(*best.x.tolist())


def labelled(watched: Sequence[Clip], lesson: Lesson) -> Lesson:
    """Return watched play with a synthetic pan, in the style of the lesson's operator or else the built-in style."""
    progress.report("Finding the ball's path")
    shown = zip(lesson.clips, lesson.paths["pan"], strict=True)
    taught = [(bearings, pan) for clip, pan in shown if clip.ball and (bearings := in_hindsight(*clip))]
    style = fit_style(taught) if lesson.clips else BALL_KEEPING
    seen = [(clip, bearings) for clip in watched if (bearings := in_hindsight(*clip))]
    if not seen:
        raise InputError("nobody is on the court in the recordings with no pan; check court.length_m and court.width_m")
    return Lesson([clip for clip, _ in seen], {"pan": [style.pan(bearings) for _, bearings in seen]})
