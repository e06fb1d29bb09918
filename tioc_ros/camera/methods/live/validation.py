"""Validation: held-out forecasts drive the real planner. This tunes how they are followed, and tells the error."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar

from tioc_ros import progress
from tioc_ros.arrays import Floats
from tioc_ros.camera.control.limiter import UNBOUNDED_DEG, Envelope
from tioc_ros.camera.control.planner import KNOT_TIMES_S, Smoothing, roll_out
from tioc_ros.camera.methods.live.examples import Lesson, Task
from tioc_ros.camera.methods.live.forecaster import Forecaster, path_at
from tioc_ros.camera.methods.live.recipe import HORIZONS_S
from tioc_ros.camera.metrics import calmness, visible_motion
from tioc_ros.camera.world.recording import Track, is_pause
from tioc_ros.camera.world.viewpoint import bearing_scale_deg
from tioc_ros.settings.resolved import Settings
from tioc_ros.threads import parallel_map

_USUAL = Smoothing(accel_cost_s4=0.19, merge_s=0.1, stickiness=0.3)
# What is tried: the logarithms of the least and the most cost, and these stickinesses.
_LOG_COSTS, _STICKINESSES = (-5.2, 1.8), (0.0, 0.3, 0.65)
# The error that each (deg/s^2)^2 is worth, beyond 1.1 times the operator's acceleration.
_ACCEL_COST_S4 = 0.08
# Prices in log error: of acceleration past the operator's and past the setting, and of moving in their rests.
_ACCEL_PRICE, _CEILING_PRICE, _RESTLESS_PRICE = 0.15, 6.0, 0.2
# Beyond this share, the operator's rests are mere turning points, which no smoothing would hit.
_MOST_RESTLESS = 0.14
# A lesson of about this length may hold no change of ends, and so make the operator seem calmer than they are.
_DOUBT_S = 90.0
# The error to expect is told from this much lesson on, by blocks of this length.
_MIN_JUDGED_S, _BLOCK_S = 120.0, 20.0
# The spread of log error from game to game, which no length of lesson averages away.
_BETWEEN_GAMES = 0.15


def held_out(task: Task, by_fold: Sequence[Forecaster]) -> Floats:
    """Return (true examples, horizons): forecasts for the user's rig, each by the fit that left its fold out."""
    forecasts = np.empty((task.examples.true_count, len(HORIZONS_S)))
    for fold, forecaster in enumerate(by_fold):
        held = np.flatnonzero(task.examples.fold[: len(forecasts)] == fold)
        forecasts[held] = forecaster.for_rigs(task.crossing_s[[task.own_rig]]).forecast(task.examples.inputs, held)
    return forecasts


class Validation:
    """Films the lesson again, under the rig's limits, from forecasts that never saw the moment that they film."""

    def __init__(self, task: Task, by_fold: Sequence[Forecaster], lesson: Lesson, settings: Settings) -> None:
        examples, limits, span_deg = task.examples, settings.limits, bearing_scale_deg(settings.court)[1]
        to_knots = np.array([path_at(HORIZONS_S, unit, KNOT_TIMES_S) for unit in np.eye(len(HORIZONS_S))])
        forecasts_deg = span_deg * held_out(task, by_fold)
        pan_deg = span_deg * examples.ahead(lesson.paths["pan"])[: examples.true_count, 0]
        known = np.flatnonzero(np.isfinite(pan_deg))
        breaks = (np.diff(examples.clip[known]) != 0) | is_pause(np.diff(examples.time_s[known]))
        stretches = np.split(known, 1 + np.flatnonzero(breaks))
        self._wanted_deg = [forecasts_deg[part] @ to_knots for part in stretches]
        self._operator = [Track(examples.time_s[part], pan_deg[part]) for part in stretches]
        self._square_accel = np.mean(np.concatenate([[0.0], *visible_motion(self._operator, self._operator)[1]]) ** 2)
        self._envelope = Envelope(-UNBOUNDED_DEG, UNBOUNDED_DEG, limits.max_speed_deg_s, limits.max_accel_deg_s2)
        # A slow rig must move while the operator rests, to be in time.
        self._restless_price = _RESTLESS_PRICE * (task.crossing_s[task.own_rig] < 6.0)
        self._kind, self._duration_s, self._settings = task.kind, examples.duration_s, settings.live

    def _run(self, smoothing: Smoothing) -> tuple[Floats, float, float]:
        """Return the square errors, the acceleration over the operator's, and the share of rests spent moving."""
        progress.report(f"Learning from the {self._kind}", 1.0)
        times_s, setting = [human.time_s for human in self._operator], (self._envelope, smoothing)
        tracks = parallel_map(lambda at_s, path: Track(at_s, roll_out(path, at_s, *setting)), times_s, self._wanted_deg)
        errors = [(one.pan_deg - human.pan_deg) ** 2 for one, human in zip(tracks, self._operator, strict=True)]
        accel, restless = calmness(self._operator, tracks)
        return np.concatenate(errors), accel or 0.0, restless or 0.0

    def best_smoothing(self) -> Smoothing:
        """Return the smoothing with the least loss: the log error of the planner's path, plus prices on its shaking."""
        # The folds' fits shake 3% more than the final one. New play differs more from a short lesson.
        ceiling, margin = self._settings.accel_over_operator, 1.03 - min((95.0 / self._duration_s) ** 1.5, 0.18)
        doubt = _DOUBT_S / self._duration_s

        def loss(log_cost: float, stickiness: float) -> float:
            errors, accel, restless = self._run(Smoothing(math.exp(log_cost), _USUAL.merge_s, stickiness))
            cost_deg2 = errors.mean() + _ACCEL_COST_S4 * self._square_accel * max(accel**2 - 1.1**2, 0)
            restless = min(restless, _MOST_RESTLESS) / (self._settings.moves_while_resting + 1e-3)
            excess = np.maximum([accel / margin, accel / margin / ceiling, restless], 1)
            prices = np.log(excess) @ (_ACCEL_PRICE, _CEILING_PRICE, self._restless_price)
            calmer = log_cost - math.log(_USUAL.accel_cost_s4)
            unusual = abs(calmer) + 4 * abs(stickiness - _USUAL.stickiness)
            prior = (doubt * max(calmer, 0)) ** 2 + doubt / 30 * unusual
            return float(math.log(cost_deg2 + 1e-9) + prices + prior)

        searches = {
            stickiness: minimize_scalar(loss, args=(stickiness,), bounds=_LOG_COSTS, options={"xatol": 0.12})
            for stickiness in _STICKINESSES
        }
        stickiness = min(searches, key=lambda one: searches[one].fun)
        return Smoothing(math.exp(searches[stickiness].x), _USUAL.merge_s, stickiness)

    def summary(self, smoothing: Smoothing) -> dict[str, float]:
        """Return the figures for a model's summary. The expected range holds on new play for 8 lessons in 10."""
        errors, accel, _ = self._run(smoothing)
        found = {f"validation_mse_from_{self._kind}_deg2": errors.mean(), "validation_accel_over_operator": accel}
        if self._duration_s >= _MIN_JUDGED_S:
            blocks = min(round(sum(np.ptp(human.time_s) for human in self._operator) / _BLOCK_S) + 1, len(errors))
            means = np.array([block.mean() for block in np.array_split(errors, blocks)]) + 1e-9
            # Most of the error comes from rare moments, of which a lesson may have too few or too many.
            spread = math.hypot(max(means.std() / means.mean(), 1.0) / math.sqrt(blocks), _BETWEEN_GAMES)
            found["expected_mse_low_deg2"] = errors.mean() * math.exp(-2.5 * spread)
            found["expected_mse_high_deg2"] = errors.mean() * math.exp(2.2 * spread)
        return {name: round(float(value), 3) for name, value in (found | smoothing._asdict()).items()}
