"""The fast solver: cool the smoothed game until exact best responses prove the result."""

import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tioc_ros.arrays import Floats
from tioc_ros.game.cooling import Cooling, Point
from tioc_ros.game.policy import MixedPolicy, checked_rewards
from tioc_ros.game.problem import Game, Objective
from tioc_ros.game.results import Equilibrium, Fit
from tioc_ros.game.smoothed import NO_WEIGHTS, SmoothedGame

PROGRESS_EVERY_S = 3.0
_log = logging.getLogger(__name__)


class _Proof(NamedTuple):
    """A bound, the point whose policies prove it, and the adversary's feature totals there."""

    bound: float
    point: Point
    totals: Floats


def solve_game(game: Game, rewards: Floats, tolerance: float = 0.01, max_iterations: int = 400) -> Equilibrium:
    """Solve min over the learner of max over the adversary of E Σ_t loss(s_t, s'_t) + rewards[t, s_t].

    It stops at a duality gap of `tolerance` per step, and warns if it stops short of that.
    """
    smoothed = SmoothedGame(game, checked_rewards(game.demonstrator, rewards))

    def bounds(_: Floats) -> tuple[float, float, Floats]:
        least, most = smoothed.bounds(NO_WEIGHTS)
        return least / smoothed.steps, most / smoothed.steps, NO_WEIGHTS

    lower, upper, iterations = _prove(Cooling([smoothed], NO_WEIGHTS, NO_WEIGHTS), bounds, tolerance, max_iterations)
    adversary = MixedPolicy.of(smoothed.adversary(lower.point.guesses[0], lower.point.temperature))
    learner = MixedPolicy.of(smoothed.learner(upper.point.guesses[0], upper.point.temperature))
    equilibrium = Equilibrium(lower.bound, upper.bound, tolerance, iterations, adversary, learner)
    equilibrium.warn_if_short("The game's solver")
    return equilibrium


def learn(objective: Objective, tolerance: float = 0.01, max_iterations: int = 400) -> Fit:
    """Minimise the objective to a duality gap of `tolerance` per step, on all cores. Warn if it stops short."""
    games = [SmoothedGame(objective.game, example.features) for example in objective.examples]

    def bounds(weights: Floats) -> tuple[float, float, Floats]:
        least, most = np.sum(list(pool.map(lambda game: game.bounds(weights), games)), axis=0)
        totals = np.sum([game.totals for game in games], axis=0)
        return objective.lower_bound(totals, least), objective.upper_bound(weights, most), totals

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(os.cpu_count()) as pool:
        cooling = Cooling(games, objective.demonstrated, objective.penalty, pool.map)
        lower, upper, iterations = _prove(cooling, bounds, tolerance, max_iterations)
    weights, guesses, temperature = upper.point

    def learner(index: int) -> MixedPolicy:
        return MixedPolicy.of(games[index].learner(guesses[index], temperature))

    fit = Fit(lower.bound, upper.bound, tolerance, iterations, weights, objective.moment_error(lower.totals), learner)
    fit.warn_if_short("Training")
    return fit


def _prove(
    cooling: Cooling, bounds: Callable[[Floats], tuple[float, float, Floats]], tolerance: float, max_iterations: int
) -> tuple[_Proof, _Proof, int]:
    """Return the best lower and upper bounds, and the iterations that they took."""
    if not tolerance > 0:
        raise ValueError("the tolerance must be positive")
    lowers: list[_Proof] = []
    uppers: list[_Proof] = []
    report_s = time.monotonic() + PROGRESS_EVERY_S
    for iteration, (point, is_promising) in enumerate(cooling.points(tolerance), 1):
        if is_promising or iteration >= max_iterations:
            lower, upper, totals = bounds(point.weights)
            lowers = [max([*lowers, _Proof(lower, point, totals)], key=lambda proof: proof.bound)]
            uppers = [min([*uppers, _Proof(upper, point, totals)], key=lambda proof: proof.bound)]
            if uppers[0].bound - lowers[0].bound <= tolerance or iteration >= max_iterations:
                break
        if time.monotonic() > report_s:
            _log.info("Iteration %d: cooled to %.2g, of about %.2g at the end", iteration, point.temperature, tolerance)
            report_s = time.monotonic() + PROGRESS_EVERY_S
    return lowers[0], uppers[0], iteration
