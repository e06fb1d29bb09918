"""The fast solver: anneal the entropy-regularised game until exact best responses show a small duality gap."""

import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tioc_ros.arrays import Floats
from tioc_ros.game.annealing import Annealing, Estimate
from tioc_ros.game.policy import MixedPolicy, checked_rewards
from tioc_ros.game.problem import Game, Objective
from tioc_ros.game.results import Equilibrium, Fit, check_stopping
from tioc_ros.game.smoothed import NO_WEIGHTS, Map, SmoothedGame

PROGRESS_EVERY_S = 3.0
# The size of the sample from which a larger data set takes its first weights.
WARM_START_STEPS = 4_000
_log = logging.getLogger(__name__)


class _Bound(NamedTuple):
    """A bound on the optimum, the estimate that gives it, and the adversary's feature totals there."""

    bound: float
    estimate: Estimate
    totals: Floats


def solve_game(game: Game, rewards: Floats, tolerance: float = 0.01, max_iterations: int = 400) -> Equilibrium:
    """Solve min over the learner of max over the adversary of E Σ_t loss(s_t, s'_t) + rewards[t, s_t].

    It stops at a duality gap of `tolerance` per step, and warns if it does not converge.
    """
    check_stopping(tolerance, max_iterations)
    smoothed = SmoothedGame(game, checked_rewards(game.demonstrator, rewards))

    def bounds(_: Floats) -> tuple[float, float, Floats]:
        least, most = smoothed.bounds(NO_WEIGHTS)
        return least / smoothed.steps, most / smoothed.steps, NO_WEIGHTS

    annealing = Annealing([smoothed])
    annealing.start(NO_WEIGHTS)
    lower, upper, iterations = _close_gap(annealing, bounds, tolerance, max_iterations)
    adversary = MixedPolicy.of(smoothed.adversary(lower.estimate.iterates[0], lower.estimate.temperature))
    learner = MixedPolicy.of(smoothed.learner(upper.estimate.iterates[0], upper.estimate.temperature))
    equilibrium = Equilibrium(lower.bound, upper.bound, tolerance, iterations, adversary, learner)
    equilibrium.warn_if_unconverged("The game's solver")
    return equilibrium


def learn(objective: Objective, tolerance: float = 0.01, max_iterations: int = 400) -> Fit:
    """Minimise the objective to a duality gap of `tolerance` per step, on all cores; or warn that it did not."""
    check_stopping(tolerance, max_iterations)
    games = [SmoothedGame(objective.game, example.features) for example in objective.examples]

    def bounds(weights: Floats) -> tuple[float, float, Floats]:
        least, most = np.sum(list(pool.map(lambda game: game.bounds(weights), games)), axis=0)
        totals = np.sum([game.totals for game in games], axis=0)
        return objective.lower_bound(totals, least), objective.upper_bound(weights, most), totals

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(os.cpu_count()) as pool:
        annealing = Annealing(games, objective.demonstrated, objective.penalty, pool.map)
        annealing.start(_starting_weights(objective, pool.map))
        lower, upper, iterations = _close_gap(annealing, bounds, tolerance, max_iterations)
    weights, iterates, temperature = upper.estimate

    def learner(index: int) -> MixedPolicy:
        return MixedPolicy.of(games[index].learner(iterates[index], temperature))

    fit = Fit(lower.bound, upper.bound, tolerance, iterations, weights, objective.moment_error(lower.totals), learner)
    fit.warn_if_unconverged("Training")
    return fit


def _starting_weights(objective: Objective, each: Map) -> Floats | None:
    """Return weights fitted to a sample of the examples, so that the full fit can skip the high temperatures.

    Return None if the data set is too small to gain by it.
    """
    stride = min(objective.steps // WARM_START_STEPS, len(objective.examples))
    if stride < 2:
        return None
    part = Objective(objective.game, objective.examples[stride // 2 :: stride], objective.penalty)
    games = [SmoothedGame(part.game, example.features) for example in part.examples]
    annealing = Annealing(games, part.demonstrated, part.penalty, each)
    annealing.start()
    return annealing.anneal_to(annealing.warm).weights


def _close_gap(
    annealing: Annealing, bounds: Callable[[Floats], tuple[float, float, Floats]], tolerance: float, max_iterations: int
) -> tuple[_Bound, _Bound, int]:
    """Return the best lower and upper bounds, and the iterations that they took."""
    lowers: list[_Bound] = []
    uppers: list[_Bound] = []
    report_s = time.monotonic() + PROGRESS_EVERY_S
    for iteration, (estimate, is_promising) in enumerate(annealing.estimates(tolerance), 1):
        if is_promising or iteration >= max_iterations:
            lower, upper, totals = bounds(estimate.weights)
            lowers = [max([*lowers, _Bound(lower, estimate, totals)], key=lambda one: one.bound)]
            uppers = [min([*uppers, _Bound(upper, estimate, totals)], key=lambda one: one.bound)]
            if uppers[0].bound - lowers[0].bound <= tolerance or iteration >= max_iterations:
                break
        if time.monotonic() > report_s:
            _log.info(
                "Iteration %d: temperature %.2g, falling to about %.2g", iteration, estimate.temperature, tolerance
            )
            report_s = time.monotonic() + PROGRESS_EVERY_S
    return lowers[0], uppers[0], iteration
