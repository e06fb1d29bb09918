"""Closed-loop validation: held-out forecasts drive the planner. This sets the smoothing, and the error to expect."""

import math
from functools import cache

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.limiter import UNBOUNDED_DEG, Envelope
from tioc_ros.camera.control.planner import KNOT_TIMES_S, Smoothing, follow_plan, plan_path
from tioc_ros.camera.methods.live.examples import Examples
from tioc_ros.camera.methods.live.forecaster import path_at
from tioc_ros.camera.methods.live.recipe import HORIZONS_S
from tioc_ros.camera.metrics import MOVING_DEG_S, RESTING_DEG_S, visible_motion
from tioc_ros.camera.world.recording import SEQUENCE_GAP_S, Track, sequence_slices
from tioc_ros.compiled import compiled
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.live import Live

_ACCEL_COSTS_S4 = tuple(0.1 * 1.3**step for step in range(-10, 14))
_STICKINESSES = (0.0, 0.3, 0.6, 0.8)
_MERGE_S = 0.1
_USUAL = (10, 1)
# Penalties, added to log error: on log acceleration past the operator's and past the setting, and on moving in rests.
_ACCEL_PRICES = 0.4, 6.0
_RESTLESS_PRICE = 4.0
# The cap on that last penalty. Beyond it the operator's rests are mere turning points, which no smoothing would hit.
_MOST_RESTLESS = 0.06
# Each grid step from the usual smoothing costs this over the lesson's length, so short lessons stay near it.
_DOUBT_S = 2.0
# Up to this share of the operator's acceleration, less smoothing needs no such evidence.
_SURELY_CALM = 0.7
_HELD_BACK = 0.92
SEARCH_SAMPLES = 10_000
"""Enough play to choose a smoothing on. The error needs it all, as a few hard moments make most of it."""
_STRETCH_SAMPLES = 1000
_TICK_S = 1 / 30
_BLOCK_S = 20.0
# The spread of log error from game to game, which no length of lesson averages away.
_BETWEEN_GAMES = 0.15
MIN_JUDGED_S = 120.0
"""A shorter lesson cannot tell what error to expect."""


class Validation:
    """Replays at `most` so many held-out forecasts, (samples, horizons) in degrees, through the planner."""

    def __init__(self, examples: Examples, forecast_deg: Floats, pan_deg: Floats, limits: Limits, most: int) -> None:
        known = np.flatnonzero(np.isfinite(pan_deg) & np.isfinite(forecast_deg[:, 0]))
        time_s, clip = examples.time_s[known], examples.clip[known]
        steps_s = np.where(np.diff(clip, prepend=0), 2 * SEQUENCE_GAP_S, np.diff(time_s, prepend=time_s[0]))
        clock_s = np.cumsum(steps_s)
        stretches = [
            slice(start, min(start + _STRETCH_SAMPLES, whole.stop))
            for whole in sequence_slices(clock_s)
            for start in range(whole.start, whole.stop, _STRETCH_SAMPLES)
        ][:: len(time_s) // most + 1]
        self._forecasts_deg = [forecast_deg[known[part]] for part in stretches]
        self._operator = [Track(clock_s[part], pan_deg[known[part]]) for part in stretches]
        self._motion = [np.concatenate(parts) for parts in visible_motion(self._operator, self._operator)]
        self._envelope = Envelope(-UNBOUNDED_DEG, UNBOUNDED_DEG, limits.max_speed_deg_s, limits.max_accel_deg_s2)
        self.run = cache(self._run)

    def _run(self, smoothing: Smoothing) -> tuple[Floats, float, float]:
        """Return the square errors, the acceleration over the operator's, and the share of rests spent moving."""
        tracks = [
            Track(human.time_s, _drive(forecast_deg, human.time_s, self._envelope, smoothing))
            for human, forecast_deg in zip(self._operator, self._forecasts_deg, strict=True)
        ]
        errors = [(one.pan_deg - human.pan_deg) ** 2 for one, human in zip(tracks, self._operator, strict=True)]
        speed, accel = map(np.concatenate, visible_motion(self._operator, tracks))
        resting = abs(self._motion[0]) < RESTING_DEG_S
        restless = np.sum(abs(speed[resting]) > MOVING_DEG_S) / max(resting.sum(), 1)
        return np.concatenate(errors), float(np.linalg.norm(accel) / (np.linalg.norm(self._motion[1]) + 1e-9)), restless

    def choose_smoothing(self, settings: Live, duration_s: float) -> Smoothing:
        """Return the smoothing that best trades error against shaking, by a local search from the usual one."""
        # New play differs more from a short lesson, so that needs a margin.
        most = settings.accel_over_operator / (1 + min(1.5 / math.sqrt(duration_s), 0.15))

        def smoothing(place: tuple[int, int]) -> Smoothing:
            return Smoothing(_ACCEL_COSTS_S4[place[0]], _MERGE_S, _STICKINESSES[place[1]])

        # A rig that is held back by its limits must move while the operator rests, to be in time.
        restless_price = _RESTLESS_PRICE * (self.run(smoothing(_USUAL))[1] > _HELD_BACK)

        def cost(place: tuple[int, int]) -> float:
            errors, accel, restless = self.run(smoothing(place))
            shaking = np.dot(
                _ACCEL_PRICES, np.log(np.maximum([accel * 1.15 / settings.accel_over_operator, accel / most], 1))
            )
            steps = abs(place[0] - _USUAL[0]) + abs(place[1] - _USUAL[1])
            doubt = _DOUBT_S / duration_s * steps * (accel > _SURELY_CALM or place[0] > _USUAL[0])
            restless = np.clip(restless - settings.moves_while_resting, 0.0, _MOST_RESTLESS)
            return float(math.log(errors.mean() + 1e-9) + shaking + restless_price * restless + doubt)

        best = _USUAL
        for moves in ([(2, 0), (-2, 0)], [(0, 1), (0, -1), (1, -1)], [(1, 0), (-1, 0)]):
            for move in moves:
                while True:
                    other = best[0] + move[0], best[1] + move[1]
                    inside = 0 <= other[0] < len(_ACCEL_COSTS_S4) and 0 <= other[1] < len(_STICKINESSES)
                    if not inside or cost(other) >= cost(best):
                        break
                    best = other
        return smoothing(best)

    def error_range_deg2(self, smoothing: Smoothing) -> tuple[float, float]:
        """Return an interval that holds the mean square error on new play, for at least 8 lessons in 10."""
        errors = self.run(smoothing)[0]
        blocks = max(round(sum(np.ptp(human.time_s) for human in self._operator) / _BLOCK_S), 2)
        means = np.array([block.mean() for block in np.array_split(errors, min(blocks, len(errors)))]) + 1e-9
        # Most of the error comes from rare moments, of which a lesson may have too few or too many.
        doubt = math.hypot(max(means.std() / means.mean(), 1.0) / math.sqrt(blocks), _BETWEEN_GAMES)
        return float(errors.mean() * math.exp(-2.5 * doubt)), float(errors.mean() * math.exp(2.2 * doubt))


@compiled
def _drive(forecasts_deg: Floats, time_s: Floats, envelope: Envelope, smoothing: Smoothing) -> Floats:
    """Return the camera's pan at each forecast's sample."""
    pans_deg, states = np.empty(len(time_s)), np.empty((round(2 / _TICK_S), 2))
    pan_deg, speed_deg_s = forecasts_deg[0, 0], 0.0
    pans_deg[0] = pan_deg
    for sample in range(len(time_s) - 1):
        plan_deg = path_at(HORIZONS_S, forecasts_deg[sample], KNOT_TIMES_S)
        plan_path(plan_deg, pan_deg, speed_deg_s, envelope, smoothing)
        elapsed_s = time_s[sample + 1] - time_s[sample]
        ticks = max(round(elapsed_s / _TICK_S), 1)
        pan_deg, speed_deg_s = follow_plan(
            states[:ticks], plan_deg, 0, pan_deg, speed_deg_s, envelope, elapsed_s / ticks
        )
        pans_deg[sample + 1] = pan_deg
    return pans_deg
