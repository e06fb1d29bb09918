"""Algorithm 2: gradient descent on w, with the double oracle inside. It is the reference, and slow."""

import logging
from collections.abc import Iterator

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.errors import InputError
from tioc_ros.game.oracle import OracleEquilibrium, double_oracle
from tioc_ros.game.problem import Objective
from tioc_ros.game.response import Response
from tioc_ros.game.results import Fit, check_stopping

# The games' tolerance, as a share of the gap so far: a rough gradient will do while w is far off.
INNER_GAP_SHARE = 0.01
# The best of 0.1, 0.3, 1 and 3 on simulated camera games.
RATE = 0.3
_log = logging.getLogger(__name__)


def learn_by_gradient(
    objective: Objective, tolerance: float = 0.01, max_iterations: int = 400, rate: float = RATE
) -> Fit:
    """Minimise the objective as `learn` does, by the paper's algorithms. Warn if it does not converge."""
    check_stopping(tolerance, max_iterations)
    if not 0 < rate < np.inf:
        raise InputError(f"the rate must be positive and finite, not {rate}")
    for fit in gradient_steps(objective, tolerance, rate):
        _log.info("Step %d: objective %.4g, gap %.3g", fit.iterations, fit.upper, fit.gap)
        if fit.converged or fit.iterations >= max_iterations:
            break
    fit.warn_if_unconverged("Algorithm 2")
    return fit


def gradient_steps(objective: Objective, tolerance: float, rate: float = RATE) -> Iterator[Fit]:
    """Yield the best fit so far after each step w ← w - λ_t (E[φ] - c̃ + ρw). It never ends.

    The step is taken in whitened features, with λ_t ∝ rate / √(Σ of the squared gradients so far). The lower
    bound comes from the running average of the adversary's policies, which matches the moments long before any one.
    """
    game, examples = objective.game, objective.examples
    loss_scale = float(game.loss.std()) or 1.0
    whitening = np.linalg.inv(_feature_covariance(objective) / loss_scale + np.diag(objective.penalty))
    weights = np.zeros(len(objective.demonstrated))
    solved: list[OracleEquilibrium | None] = [None] * len(examples)
    average = [np.zeros((example.features.steps, game.demonstrator.states)) for example in examples]
    iteration, lower, upper, squares = 0, -np.inf, np.inf, 1e-12 * loss_scale
    while True:
        iteration += 1
        inner = max(tolerance / 4, INNER_GAP_SHARE * min(upper - lower, loss_scale / iteration))
        games = [
            double_oracle(game, example.features.rewards(weights), inner, start=last)
            for example, last in zip(examples, solved, strict=True)
        ]
        solved, occupancies = list(games), [one.adversary.occupancy for one in games]
        bound = objective.upper_bound(weights, sum(one.upper * one.learner.steps for one in games))
        if bound < upper:
            upper, best_weights, learners = bound, weights, [one.learner for one in games]
        for mean, occupancy in zip(average, occupancies, strict=True):
            mean += (occupancy - mean) * (4 / (iteration + 3))
        totals = _totals(objective, average)
        least = -sum(Response(game.learner, -mean @ game.loss).value for mean in average)
        lower = max(lower, objective.lower_bound(totals, least))
        yield Fit(
            lower, upper, tolerance, iteration, best_weights, objective.moment_error(totals), learners.__getitem__
        )
        gradient = objective.moment_error(_totals(objective, occupancies)) + objective.penalty * weights
        squares += float(gradient @ whitening @ gradient)
        weights = weights - rate * np.sqrt(loss_scale / squares) * (whitening @ gradient)


def _totals(objective: Objective, occupancies: list[Floats]) -> Floats:
    parts = zip(objective.examples, occupancies, strict=True)
    return np.asarray(np.sum([one.features.totals(occupancy @ one.features.basis) for one, occupancy in parts], axis=0))


def _feature_covariance(objective: Objective) -> Floats:
    """Return the covariance of φ over all states, averaged over the steps."""
    total = np.zeros((len(objective.demonstrated),) * 2)
    for example in objective.examples:
        mixing, of_basis = example.features.mixing, np.atleast_2d(np.cov(example.features.basis.T, bias=True))
        total += np.tensordot(mixing @ of_basis, mixing, ([0, 2], [0, 2]))
    return total / objective.steps
