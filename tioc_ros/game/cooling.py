"""Follow the smoothed equilibrium of several games that share their weights, from hot to cold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.game.smoothed import Guess, Map, SmoothedGame, advance

# First temperatures, as shares of the loss's range, and the decrement under which the lower one is kept.
HOT, WARM, CLOSE_ENOUGH = 0.3, 0.01, 1.0
# Newton's decrement, in nats per step: at which a temperature is settled, that a prediction should leave, and past
# which a prediction is given up.
SETTLED, WELL_PREDICTED, BADLY_PREDICTED = 1e-3, 0.05, 1.0
# Past this decrement the games step together, which keeps their weights the same.
FAR_OFF = 0.1
# The ratio of one temperature to the last. A leap follows a prediction that was exact.
LEAP_RATIO, BOLDEST_RATIO, MILDEST_RATIO = 0.03, 0.4, 0.75
# Cooling ends when softness explains no more than this share of the tolerance.
REGRET_SHARE = 0.7
# In tolerances: the temperature from which that share is measured, and a proof tried.
NEARLY_COLD = 100
# Corrections at one temperature, after which another is tried.
PATIENCE = 25


class Point(NamedTuple):
    """The shared weights, and each game's guess, at one temperature."""

    weights: Floats
    guesses: list[Guess]
    temperature: float


class Cooling:
    """A predictor-corrector method. Newton's steps settle each temperature, and a secant predicts the next.

    The weights w make the adversaries' features per step equal `demonstrated` - `penalty` w; there may be none.
    `each` maps a function over the games, perhaps in threads.
    """

    def __init__(self, games: Sequence[SmoothedGame], demonstrated: Floats, penalty: Floats, each: Map = map) -> None:
        self._games, self._demonstrated, self._penalty, self._each = games, demonstrated, penalty, each
        self._steps = sum(game.steps for game in games)
        self._settled: list[Point] = []
        self._ratio, self._reliance = 0.5, 0.0

    def points(self, tolerance: float) -> Iterator[tuple[Point, bool]]:
        """Yield, without end, where the games stand after each iteration, and whether a proof is worth trying."""
        self._begin(tolerance)
        regret, small_regret = np.inf, REGRET_SHARE * tolerance
        while True:
            weights, decrement = self._aim()
            is_settled = decrement < SETTLED
            is_promising = is_settled and self._temperature < NEARLY_COLD * tolerance
            if is_promising and regret > small_regret:
                regret = sum(self._each(SmoothedGame.regret, self._games)) / self._steps
            point = Point(weights, [game.guess for game in self._games], self._temperature)
            yield point, is_promising
            if self._corrections == 0 and self._reliance > 0 and decrement > BADLY_PREDICTED:
                self._predict(self._temperature, self._reliance - 0.5)
            elif is_settled and regret > small_regret:
                ratio = LEAP_RATIO if self._corrections == 0 and decrement < SETTLED**2 else self._ratio
                self._cool(weights, max(ratio, 0.9 * small_regret / regret))
            elif is_settled and self._corrections >= PATIENCE:
                self._cool(weights, MILDEST_RATIO)
            elif self._corrections >= PATIENCE:
                self._retreat()
            else:
                self._correct(decrement)

    def _begin(self, tolerance: float) -> None:
        """Start warm where fixed rewards point, if Newton's model finds that close; otherwise hot, from nothing."""
        loss_range = max(float(np.ptp(self._games[0].game.loss)), tolerance)
        favoured = [guess for game in self._games if (guess := game.favoured_guess())]
        if favoured:
            self._start(favoured, WARM * loss_range)
        if not favoured or not self._aim()[1] < CLOSE_ENOUGH:
            self._start([game.blank_guess() for game in self._games], HOT * loss_range)

    def _aim(self) -> tuple[Floats, float]:
        """Return the weights that Newton's model asks for, and its decrement per step."""
        slope = sum(game.slope for game in self._games) / self._steps + np.diag(self._penalty)
        weights = np.linalg.solve(slope, self._demonstrated - sum(game.offset for game in self._games) / self._steps)
        return weights, sum(game.aim(weights) for game in self._games) / self._steps

    def _correct(self, decrement: float) -> None:
        if self._corrections == 0 and self._settled:
            # A secant's error is the square of its reach, and the decrement is the square of that.
            reach = min(1.3, (WELL_PREDICTED / decrement) ** 0.25) if decrement > 0 else 1.0
            self._ratio = min(max(self._ratio**reach, BOLDEST_RATIO), MILDEST_RATIO)
        self._corrections += 1
        if decrement > FAR_OFF:
            advance(self._games, self._each)
        else:
            # Close by, one awkward game need not hold the others back.
            list(self._each(lambda game: advance([game]), self._games))

    def _retreat(self) -> None:
        """Start halfway back to the last settled temperature; or, if there is none, hotter."""
        if self._settled:
            self._predict(np.sqrt(self._temperature * self._settled[-1].temperature), 0.0)
        else:
            self._start([game.blank_guess() for game in self._games], 30 * self._temperature)

    def _cool(self, weights: Floats, ratio: float) -> None:
        self._settled = [*self._settled[-1:], Point(weights, [game.goal for game in self._games], self._temperature)]
        self._predict(ratio * self._temperature, min(1.0, self._reliance + 0.25) if len(self._settled) > 1 else 0.0)

    def _predict(self, temperature: float, reliance: float) -> None:
        """Start from the last settled point, moved by a share of the secant; near zero the path is straight.

        Too little of the secant only sharpens the policies. Too much can turn a reward upside down.
        """
        before, last = self._settled[0], self._settled[-1]
        self._reliance = max(reliance, 0.0)
        share = 0.0
        if reliance > 0:
            share = reliance * (temperature - last.temperature) / (before.temperature - last.temperature)
        pairs = zip(last.guesses, before.guesses, strict=True)
        self._start([now.toward(then, share) for now, then in pairs], temperature)

    def _start(self, guesses: list[Guess], temperature: float) -> None:
        guess_of = dict(zip(self._games, guesses, strict=True))
        self._temperature, self._corrections = temperature, 0
        list(self._each(lambda game: game.play(guess_of[game], temperature), self._games))
