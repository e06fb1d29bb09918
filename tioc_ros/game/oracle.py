"""Algorithm 1: the double oracle."""

from dataclasses import dataclass

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.errors import InputError
from tioc_ros.game.policy import MixedPolicy, best_response, checked_rewards
from tioc_ros.game.problem import Game
from tioc_ros.game.results import Equilibrium, check_stopping
from tioc_ros.game.side import Side

Mixture = list[tuple[float, MixedPolicy]]


@dataclass(frozen=True, eq=False)
class OracleEquilibrium(Equilibrium):
    """An equilibrium, with each policy also as weights on the deterministic policies that it mixes."""

    adversary_mixture: Mixture
    learner_mixture: Mixture


class _PolicySet:
    """One player's deterministic policies Π, each with the reward that it earns alone and its factors' means."""

    def __init__(self, side: Side, rewards: Floats, coupling: Floats, start: Mixture) -> None:
        self._side, self._rewards, self._coupling = side, rewards, coupling
        self.policies: list[MixedPolicy] = []
        self.own: list[float] = []
        self.means: list[Floats] = []
        for _, policy in start or [self.respond(np.zeros(len(rewards) * len(coupling)))]:
            self.add(policy)

    def add(self, policy: MixedPolicy) -> None:
        self.policies.append(policy)
        self.own.append(policy.total(self._rewards) + float(policy.mean(self._side.own).sum()))
        self.means.append(policy.mean(self._side.factors).ravel())

    def respond(self, opposing_means: Floats) -> tuple[float, MixedPolicy]:
        coefficients = opposing_means.reshape(len(self._rewards), len(self._coupling)) * self._coupling
        return best_response(self._side.process, self._side.rewards(coefficients) + self._rewards)

    def mixture(self, weights: Floats) -> Mixture:
        return [(float(weights[index]), self.policies[index]) for index in np.flatnonzero(weights)]


def double_oracle(
    game: Game,
    rewards: Floats,
    tolerance: float = 0.01,
    max_iterations: int = 2000,
    start: OracleEquilibrium | None = None,
) -> OracleEquilibrium:
    """Solve the game of `solve_game` by growing both sets of deterministic policies, from those of `start` if given."""
    rewards = checked_rewards(game.demonstrator, rewards)
    steps = len(rewards)
    check_stopping(tolerance, max_iterations)
    if start and not (
        start.adversary.process is game.demonstrator
        and start.learner.process is game.learner
        and start.learner.steps == steps
    ):
        raise InputError("start must be a solution for the same two processes and the same number of steps")
    adversaries = _PolicySet(game.adversary, rewards, game.coupling, start.adversary_mixture if start else [])
    no_rewards = np.zeros((steps, game.learner.states))
    learners = _PolicySet(game.imitator, no_rewards, -game.coupling, start.learner_mixture if start else [])

    def restricted_equilibrium() -> tuple[float, Floats, Floats]:
        coupled = (np.array(adversaries.means) * np.tile(game.coupling, steps)) @ np.array(learners.means).T
        return matrix_game((coupled + np.subtract.outer(adversaries.own, learners.own)) / steps)

    iterations, lower, upper = 0, -np.inf, np.inf
    value, adversary, learner = restricted_equilibrium()
    while iterations == 0 or (upper - lower > tolerance and iterations < max_iterations):
        iterations += 1
        earned, response = adversaries.respond(learner @ learners.means)
        if (bound := (earned - learner @ learners.own) / steps) < upper:
            upper, learner_mixture = float(bound), learners.mixture(learner)
        if bound > value + tolerance / 4:
            adversaries.add(response)
            value, adversary, learner = restricted_equilibrium()
        earned, response = learners.respond(adversary @ adversaries.means)
        if (bound := (adversary @ adversaries.own - earned) / steps) > lower:
            lower, adversary_mixture = float(bound), adversaries.mixture(adversary)
        if bound < value - tolerance / 4:
            learners.add(response)
            value, adversary, learner = restricted_equilibrium()
    mixtures = adversary_mixture, learner_mixture
    policies = MixedPolicy.mixing(adversary_mixture), MixedPolicy.mixing(learner_mixture)
    equilibrium = OracleEquilibrium(lower, upper, tolerance, iterations, *policies, *mixtures)
    equilibrium.warn_if_unconverged("The double oracle")
    return equilibrium


def matrix_game(payoffs: Floats) -> tuple[float, Floats, Floats]:
    """Return the value and both mixed strategies of a zero-sum game in which rows maximise."""
    # Imported here because it takes longer than all else that a controller loads.
    from scipy.optimize import linprog

    rows, columns = payoffs.shape
    solution = linprog(
        np.r_[np.zeros(columns), 1],
        A_ub=np.c_[payoffs, -np.ones(rows)],
        b_ub=np.zeros(rows),
        A_eq=np.r_[np.ones(columns), 0][None],
        b_eq=[1],
        bounds=[(0, None)] * columns + [(None, None)],
        options={"presolve": False},
    )
    if not solution.success:
        raise ArithmeticError(f"HiGHS could not solve a {rows} x {columns} game: {solution.message}")
    row, column = np.maximum(-solution.ineqlin.marginals, 0), np.maximum(solution.x[:-1], 0)
    return float(solution.fun), row / row.sum(), column / column.sum()
