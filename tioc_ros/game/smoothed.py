"""One entropy-regularised game, and Newton's method on its equilibrium.

The adversary gives a soft best response to an estimate x of the learner's means, and the learner to an estimate y of
the adversary's. At equilibrium the estimates equal the true means. The Jacobian comes from each side's Gauss-Markov
approximation.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.game.problem import Features, Game
from tioc_ros.game.response import Response
from tioc_ros.game.riccati import solve_chain

# The line search accepts a step whose effect is at most this many times the predicted one, or a step this short.
OVERSHOOT, SHORTEST_STEP = 1.2, 0.01
# Variance added to each side, per unit of residual in the learner's means.
LEARNER_DAMPING, ADVERSARY_DAMPING = 0.8, 0.1
# As in Levenberg-Marquardt: a whole step with under this share of its predicted effect scales the damping by this.
UNDERSHOOT, DAMPING_DECAY = 0.6, 0.3
NO_WEIGHTS = np.empty(0)

Map = Callable[[Callable[["SmoothedGame"], Any], Sequence["SmoothedGame"]], Iterable[Any]]


class Iterate(NamedTuple):
    """Newton's unknowns: the weights, and the estimated means [y, x], (steps, 2 rank)."""

    weights: Floats
    means: Floats

    def toward(self, other: "Iterate", share: float) -> "Iterate":
        return Iterate(*(ours + share * (theirs - ours) for ours, theirs in zip(self, other, strict=True)))


class Linearisation(NamedTuple):
    """The result of a Newton step, as matrices that multiply [w - the iterate's weights, 1].

    `means`, (steps, 2 rank, features + 1), gives the change in the true means, and `totals`, (features, features + 1),
    the change in the adversary's feature totals.
    """

    means: Floats
    totals: Floats


class SmoothedGame:
    """A game in which the adversary also earns `rewards`, (steps, states), or else w·φ for weights yet unknown.

    Call `evaluate`, then `plan_step` and `line_search` in turn. A step's effect is the inner product of its change in
    the rewards with the change in the policies: it is 0 for no step, and grows with the step's length.
    """

    def __init__(self, game: Game, rewards: Floats | Features) -> None:
        self.game = game
        basis, rank = game.adversary.basis, len(game.coupling)
        if isinstance(rewards, Features):
            self._features, self._fixed_rewards = rewards, None
        else:
            self._features, self._fixed_rewards = Features(basis, np.empty((len(rewards), 0, basis.shape[1]))), rewards
        self.steps = self._features.steps
        self._y, self._x = slice(0, rank), slice(rank, 2 * rank)
        # Both sides' rewards on their factors have the coefficients J @ [y, x], where J is `_coupling`.
        self._coupling = np.kron([[0, 1], [-1, 0]], np.diag(game.coupling))
        self._in_basis = np.linalg.lstsq(basis, self._features.basis - self._features.basis.mean(axis=0), rcond=None)[0]

    def with_fixed_weights(self, weights: Floats) -> "SmoothedGame":
        return SmoothedGame(self.game, self._rewards(weights))

    def zero_iterate(self) -> Iterate:
        return Iterate(np.zeros(self._features.count), np.zeros((self.steps, len(self._coupling))))

    def greedy_iterate(self, weights: Floats = NO_WEIGHTS) -> Iterate | None:
        """Guess that the adversary takes each step's best reward and the learner follows. None if all are 0."""
        game, rewards = self.game, self._rewards(weights)
        if not rewards.any():
            return None
        best = rewards.argmax(axis=1)
        nearest = game.loss.argmin(axis=1)[best]
        return Iterate(weights, np.concatenate([game.adversary.factors[best], game.imitator.factors[nearest]], axis=1))

    def evaluate(self, iterate: Iterate, temperature: float) -> None:
        """Find both soft best responses to an iterate, with their true `means` and the adversary's feature `totals`."""
        self.damping_share = 1.0
        self._evaluate_adversary(iterate, temperature)
        self._evaluate_learner()

    def _evaluate_adversary(self, iterate: Iterate, temperature: float) -> None:
        self.iterate, self.temperature = iterate, temperature
        self._linearisation: Linearisation | None = None
        occupancy, moments = self.game.adversary.moments(self.adversary(iterate, temperature))
        self._moments, self.means = [moments], moments.mean[:, self._y]
        self.totals = self._features.totals(occupancy @ self._features.basis)
        self._adversary_own = float(np.sum(occupancy @ self.game.adversary.own))
        if self._fixed_rewards is not None:
            self._adversary_own += float(np.vdot(occupancy, self._fixed_rewards))

    def _evaluate_learner(self) -> None:
        occupancy, moments = self.game.imitator.moments(self.learner(self.iterate, self.temperature))
        self._moments.append(moments)
        self.means = np.concatenate([self.means, moments.mean[:, self._y]], axis=1)
        self._learner_own = float(np.sum(occupancy @ self.game.imitator.own))

    def linearise(self) -> Linearisation:
        """Linearise about the last evaluation. This costs as much as evaluating, so it is done only on demand."""
        if self._linearisation is None:
            self._linearisation = self._solve_linear_system()
            del self._moments
        return self._linearisation

    def _solve_linear_system(self) -> Linearisation:
        adversary, learner = (moments.gauss_markov() for moments in self._moments)
        split, rank = adversary[0].shape[1], len(self.game.coupling)
        size, coupled = split + learner[0].shape[1], np.r_[:rank, split : split + rank]
        drift, noise = joint = np.zeros((2, self.steps, size, size))
        joint[:, :, :split, :split], joint[:, :, split:, split:] = adversary, learner
        residual = self.means - self.iterate.means
        damping = self._damping(residual, noise[:, coupled, coupled])[:, :, None] / self.temperature
        per_weight = self._in_basis @ self._features.mixing.transpose(0, 2, 1)
        gains = np.zeros((self.steps, size, size + self._features.count + 1))
        gains[:, :split, size:-1] = per_weight
        rows = gains[:, coupled]
        rows[:, :, coupled], rows[:, :, -1] = self._coupling, residual @ self._coupling.T
        # The damping N adds N h to the means, for reward coefficients h. (J N)² is diagonal, so I - J N inverts simply.
        rows += self._coupling @ (damping * rows)
        rows /= 1 + damping * (self._coupling**2 @ damping)
        gains[:, coupled] = rows
        changes = solve_chain(drift, noise / self.temperature, gains)
        changes[:, coupled] += damping * (rows[:, :, coupled] @ changes[:, coupled] + rows[:, :, size:])
        return Linearisation(changes[:, coupled], np.tensordot(per_weight, changes[:, :split], ([0, 1], [0, 1])))

    def _damping(self, residual: Floats, variance: Floats) -> Floats:
        """Return a variance to add to each mean, which fades with the residual and keeps Newton's step in bounds.

        A learner that is nearly sure of its action has almost no gradient, though another action is only
        log(1 / variance) nats away. The damping is the secant to that action.
        """
        error = self.damping_share * abs(residual[:, self._x])
        nats = np.log1p(error / np.maximum(variance[:, self._x], 1e-13))
        return np.concatenate([ADVERSARY_DAMPING * error, LEARNER_DAMPING * error / (1 + nats)], axis=1)

    def plan_step(self, weights: Floats) -> float:
        """Set `target`, the end of Newton's step to these weights.

        Return Newton's decrement per step: twice the divergence between the policies here and there, in nats.
        """
        model, columns = self.linearise(), np.append(weights - self.iterate.weights, 1.0)
        self.target = Iterate(weights, self.means + model.means @ columns)
        self._origin = self.iterate, self.means, self.totals
        self.predicted_effect = self._effect(self.target.means, self.totals + model.totals @ columns)
        return self.predicted_effect / self.temperature / self.steps

    def try_adversary(self, share: float) -> float:
        """Evaluate the adversary at a share of the planned step. Return the effect on it alone."""
        self._evaluate_adversary(self._origin[0].toward(self.target, share), self.temperature)
        return self._effect(np.concatenate([self.means, self._origin[1][:, self._x]], axis=1), self.totals)

    def try_learner(self) -> float:
        """After `try_adversary`, evaluate the learner at the same iterate. Return the effect on both sides."""
        self._evaluate_learner()
        return self._effect(self.means, self.totals)

    def _effect(self, means: Floats, totals: Floats) -> float:
        """Return the planned step's effect, if it led to these true means and feature totals."""
        start, start_means, start_totals = self._origin
        coefficients = (self.target.means - start.means) @ self._coupling.T
        by_weights = (self.target.weights - start.weights) @ (totals - start_totals)
        return float(np.vdot(coefficients, means - start_means) + by_weights)

    def regret(self) -> float:
        """Return what both sides lose against exact best responses: the part of the gap that only annealing removes."""
        weights, means = self.iterate
        earned = self._adversary_own + self._learner_own + np.vdot(means @ self._coupling.T, self.means)
        best = self.adversary(self.iterate).value + self.learner(self.iterate).value
        return best - float(earned + weights @ self.totals)

    def bounds(self, weights: Floats) -> tuple[float, float]:
        """Return a lower bound on the adversary's payoff without w·φ, and an upper bound on its payoff with w·φ."""
        actual = Iterate(weights, self.means)
        return self._adversary_own - self.learner(actual).value, self.adversary(actual).value - self._learner_own

    def adversary(self, iterate: Iterate, temperature: float = 0.0) -> Response:
        rewards = self.game.adversary.rewards(iterate.means[:, self._x] * self.game.coupling)
        rewards += self._rewards(iterate.weights)
        return Response(self.game.demonstrator, rewards, temperature)

    def learner(self, iterate: Iterate, temperature: float = 0.0) -> Response:
        rewards = self.game.imitator.rewards(-iterate.means[:, self._y] * self.game.coupling)
        return Response(self.game.learner, rewards, temperature)

    def _rewards(self, weights: Floats) -> Floats:
        return self._features.rewards(weights) if self._fixed_rewards is None else self._fixed_rewards


def line_search(games: Sequence[SmoothedGame], each: Map = map, first_cut: float = 0.55) -> None:
    """Take the same share of each planned step, shortening it until its effect is near the prediction or less."""
    predicted, share = abs(sum(game.predicted_effect for game in games)), 1.0
    while True:
        # Each side's effect is positive and grows with the share, so the adversary's alone can reject a step.
        effect = sum(each(partial(SmoothedGame.try_adversary, share=share), games))
        if effect <= OVERSHOOT * predicted or share < SHORTEST_STEP:
            effect = sum(each(SmoothedGame.try_learner, games))
            if effect <= OVERSHOOT * predicted or share < SHORTEST_STEP:
                break
        # The effect of a slightly long step grows faster than its length, so the first cut is the gentlest.
        share *= min(0.7, max(0.2, (predicted / effect) ** (first_cut if share == 1 else 1)))
    for game in games:
        if share == 1 and effect < UNDERSHOOT * predicted:
            game.damping_share *= DAMPING_DECAY
        elif share < 1:
            game.damping_share = 1.0


def quick_learner(game: Game, rewards: Floats, temperature: float, newton_steps: int) -> Floats:
    """Return the learner's P(s_t), (steps, states), after a few Newton steps at one temperature, with no bounds."""
    smoothed = SmoothedGame(game, rewards)
    smoothed.evaluate(smoothed.greedy_iterate() or smoothed.zero_iterate(), temperature)
    smoothed.plan_step(NO_WEIGHTS)
    for _ in range(newton_steps - 1):
        # So few steps do not converge, and their rule is then part of what a stored model commands.
        line_search([smoothed], first_cut=1.0)
        smoothed.damping_share = 1.0
        smoothed.plan_step(NO_WEIGHTS)
    return smoothed.learner(smoothed.target, temperature).occupancy()
