"""One game with both best responses softened, and Newton's method on its equilibrium.

The adversary answers the learner's supposed means x, and the learner the adversary's supposed means y. At equilibrium
the supposed means are the true ones. Newton's Jacobian comes from each side's Gauss-Markov chain.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.game.problem import Features, Game
from tioc_ros.game.response import Response
from tioc_ros.game.riccati import solve_chain
from tioc_ros.game.side import Visit

# A step is shortened while it passes the best length by this factor, down to this share of itself.
OVERSHOOT, SHORTEST_STEP = 1.2, 0.01
# Variance added to each side, per unit of mismatch in the learner's means.
LEARNER_FLOOR, ADVERSARY_FLOOR = 0.8, 0.1
NO_WEIGHTS = np.empty(0)

Map = Callable[[Callable[["SmoothedGame"], Any], Sequence["SmoothedGame"]], Iterable[Any]]


class Guess(NamedTuple):
    """Newton's unknowns: the weights, and (steps, d + d') means of both sides' bases, of which y and x count."""

    weights: Floats
    means: Floats

    def toward(self, other: "Guess", share: float) -> "Guess":
        return Guess(*(ours + share * (theirs - ours) for ours, theirs in zip(self, other, strict=True)))


class SmoothedGame:
    """A game in which the adversary also earns `rewards`, (steps, states), or else w·φ for weights yet unknown."""

    def __init__(self, game: Game, rewards: Floats | Features) -> None:
        self.game = game
        basis, rank = game.adversary.basis, len(game.coupling)
        if isinstance(rewards, Features):
            self._features, self._fixed_rewards = rewards, None
        else:
            self._features, self._fixed_rewards = Features(basis, np.empty((len(rewards), 0, basis.shape[1]))), rewards
        self.steps = self._features.steps
        self._split = basis.shape[1]
        size = self._split + game.imitator.basis.shape[1]
        self._y, self._x = slice(0, rank), slice(self._split, self._split + rank)
        # The tilt of both sides' rewards along their bases is J @ means + lift @ w, where J is `_coupling`.
        self._coupling = np.zeros((size, size))
        self._coupling[self._y, self._x] = np.diag(game.coupling)
        self._coupling -= self._coupling.T.copy()
        self._in_basis = np.linalg.lstsq(basis, self._features.basis - self._features.basis.mean(axis=0), rcond=None)[0]

    def blank_guess(self) -> Guess:
        return Guess(np.zeros(self._features.count), np.zeros((self.steps, len(self._coupling))))

    def favoured_guess(self) -> Guess | None:
        """Put the adversary where fixed rewards favour it, and the learner nearest to that. None without such."""
        game, rewards = self.game, self._fixed_rewards
        if rewards is None or not rewards.any():
            return None
        favoured = rewards.argmax(axis=1)
        nearest = game.loss[favoured].argmin(axis=1)
        return Guess(NO_WEIGHTS, np.concatenate([game.adversary.basis[favoured], game.imitator.basis[nearest]], axis=1))

    def play(self, guess: Guess, temperature: float) -> None:
        """Let both sides answer a guess, and build Newton's model there."""
        game = self.game
        adversary = game.adversary.visit(self.adversary(guess, temperature))
        learner = game.imitator.visit(self.learner(guess, temperature))
        self.guess, self.temperature = guess, temperature
        self.means = np.concatenate([adversary.mean, learner.mean], axis=1)
        self.totals = self._features.totals(adversary.occupancy @ self._features.basis)
        self._adversary_own = float(np.sum(adversary.occupancy @ game.adversary.own))
        if self._fixed_rewards is not None:
            self._adversary_own += float(np.vdot(adversary.occupancy, self._fixed_rewards))
        self._learner_own = float(np.sum(learner.occupancy @ game.imitator.own))
        self._linearise(adversary, learner)

    def _linearise(self, adversary: Visit, learner: Visit) -> None:
        """Find Newton's model: this game's equilibrium at weights w has the feature totals `offset` + `slope` @ w."""
        size, count, split = self.means.shape[1], self._features.count, self._split
        drift, noise = joint = np.zeros((2, self.steps, size, size))
        joint[:, :, :split, :split], joint[:, :, split:, split:] = adversary.chain(), learner.chain()
        mismatch = self.means - self.guess.means
        floor = self._floor(mismatch, noise)[:, :, None] / self.temperature
        lift = self._in_basis @ self._features.mixing.transpose(0, 2, 1)
        gains = np.zeros((self.steps, size, size + count + 1))
        gains[:, :, :size] = self._coupling
        gains[:, :split, size:-1] = lift
        gains[:, :, -1] = mismatch @ self._coupling.T
        # The floor N adds N h to the means, for a tilt h. On coupled pairs (J N)² is a negative number.
        gains += self._coupling @ (floor * gains)
        gains /= 1 + floor * (self._coupling**2 @ floor)
        moves = solve_chain(drift, noise / self.temperature, gains)
        self._tilts = gains[:, :, :size] @ moves + gains[:, :, size:]
        self._moves = moves + floor * self._tilts
        response = np.tensordot(lift, self._moves[:, :split], ([0, 1], [0, 1]))
        self.slope = response[:, :-1]
        self.offset = self.totals + response[:, -1] - self.slope @ self.guess.weights

    def aim(self, weights: Floats) -> float:
        """Find Newton's step to these weights. Return its decrement: twice the divergence that it expects, in nats."""
        columns = np.append(weights - self.guess.weights, 1.0)
        self._tilt, move = self._tilts @ columns, self._moves @ columns
        self.goal, self.curvature = Guess(weights, self.means + move), float(np.vdot(self._tilt, move))
        self._origin = self.guess, self.means
        return self.curvature / self.temperature

    def attempt(self, share: float) -> float:
        """Play a share of that step. Return its progress, which by the model reaches `curvature` at the full step."""
        start, means = self._origin
        self.play(start.toward(self.goal, share), self.temperature)
        return float(np.vdot(self._tilt, self.means - means))

    def regret(self) -> float:
        """Return what both sides give up by being soft: the part of the gap that only cooling removes."""
        tilt = self.guess.means @ self._coupling.T
        earned = self._adversary_own + self._learner_own + np.vdot(tilt, self.means) + self.guess.weights @ self.totals
        return self.adversary(self.guess).value + self.learner(self.guess).value - float(earned)

    def bounds(self, weights: Floats) -> tuple[float, float]:
        """Return the least that the adversary's policy gets (w·φ apart), and the most that the learner's gives."""
        actual = Guess(weights, self.means)
        return self._adversary_own - self.learner(actual).value, self.adversary(actual).value - self._learner_own

    def adversary(self, guess: Guess, temperature: float = 0.0) -> Response:
        rewards = self.game.adversary.rewards(guess.means[:, self._x] * self.game.coupling)
        rewards += self._features.rewards(guess.weights) if self._fixed_rewards is None else self._fixed_rewards
        return Response(self.game.demonstrator, rewards, temperature)

    def learner(self, guess: Guess, temperature: float = 0.0) -> Response:
        rewards = self.game.imitator.rewards(-guess.means[:, self._y] * self.game.coupling)
        return Response(self.game.learner, rewards, temperature)

    def _floor(self, mismatch: Floats, noise: Floats) -> Floats:
        """Return a variance to add to each mean, which fades with the mismatch and keeps Newton's step in bounds.

        A learner that is nearly sure of its action has almost no slope, though a choice lies log(1 / variance) nats
        away. The floor is the secant to that choice.
        """
        off = abs(mismatch[:, self._x])
        variance = np.maximum(np.diagonal(noise, axis1=1, axis2=2)[:, self._x], 1e-13)
        floor = np.zeros(mismatch.shape)
        floor[:, self._x] = LEARNER_FLOOR * off / (1 + np.log1p(off / variance))
        floor[:, self._y] = ADVERSARY_FLOOR * off
        return floor


def advance(games: Sequence[SmoothedGame], each: Map = map) -> None:
    """Take as much of the games' Newton steps, the same share of each, as does not overshoot far."""
    curvature, share = abs(sum(game.curvature for game in games)), 1.0
    while True:
        # The game is monotone, so progress grows with the share.
        progress = sum(each(partial(SmoothedGame.attempt, share=share), games))
        if progress <= OVERSHOOT * curvature or share < SHORTEST_STEP:
            return
        share *= min(0.7, max(0.2, curvature / progress))


def quick_learner(game: Game, rewards: Floats, temperature: float, newton_steps: int) -> Floats:
    """Return the learner's P(s_t), (steps, states), after a few steps at one temperature. It proves nothing."""
    smoothed = SmoothedGame(game, rewards)
    smoothed.play(smoothed.favoured_guess() or smoothed.blank_guess(), temperature)
    smoothed.aim(NO_WEIGHTS)
    for _ in range(newton_steps - 1):
        advance([smoothed])
        smoothed.aim(NO_WEIGHTS)
    return smoothed.learner(smoothed.goal, temperature).occupancy()
