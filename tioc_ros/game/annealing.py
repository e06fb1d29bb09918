"""Annealing: follow the equilibrium of entropy-regularised games, which may share weights, as the temperature falls.

Distances from equilibrium are Newton's decrement, in nats per step.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.game.smoothed import NO_WEIGHTS, Iterate, Map, SmoothedGame, line_search

# First temperatures, as shares of the loss's range: with no estimate of the weights, with one, and with fixed rewards.
HOT, WARM, COOL = 0.3, 0.08, 0.01
# Decrements: at which a temperature is solved, that a prediction should leave, and past which Newton's method is lost.
SOLVED, WELL_PREDICTED, DIVERGED = 1e-3, 0.05, 1.0
# The decrement under which a warm start is kept.
GOOD_START = 3.0
# Past this decrement the games share one line search, which keeps their weights the same.
FAR_OFF = 0.1
# The ratio of one temperature to the last: after a prediction that was exact, and the range for all others.
EXACT_RATIO, MIN_RATIO, MAX_RATIO = 0.03, 0.4, 0.75
# The factor by which the temperature rises if Newton's method fails even at this ratio to the last solved one.
REHEAT, MAX_BACK_OFF = 4.0, 0.9
# Annealing ends when the regularisation explains no more than this share of the tolerance.
REGRET_SHARE = 0.7
# In tolerances: the temperature from which that share is measured, and the gap with it.
NEARLY_COLD = 100
# Newton steps at one temperature, after which another is tried.
MAX_CORRECTIONS = 25
# A game whose decrement is OUTLIER times this quantile of all is solved on its own, in so many Newton steps.
USUAL_QUANTILE, OUTLIER, OUTLIER_STEPS = 0.8, 4.0, 8
# Iterations for a part of the work: a warm start, or annealing one game again.
MAX_INNER_ITERATIONS = 100


class Estimate(NamedTuple):
    """An estimate of the equilibrium at one temperature: the shared weights, and each game's iterate."""

    weights: Floats
    iterates: list[Iterate]
    temperature: float


class Annealing:
    """A predictor-corrector method. Newton's steps solve each temperature, and a secant predicts the next.

    The weights w make the adversaries' features per step equal `demonstrated` - `penalty` w; there may be none.
    `each` maps a function over the games, perhaps in threads.
    """

    def __init__(
        self,
        games: Sequence[SmoothedGame],
        demonstrated: Floats = NO_WEIGHTS,
        penalty: Floats = NO_WEIGHTS,
        each: Map = map,
    ) -> None:
        self._games, self._demonstrated, self._penalty, self._each = games, demonstrated, penalty, each
        self._steps = sum(game.steps for game in games)
        loss_range = float(np.ptp(games[0].game.loss)) or 1.0
        self._hot, self.warm = HOT * loss_range, (WARM if len(penalty) else COOL) * loss_range
        self._solved: list[Estimate] = []
        self._ratio, self._secant_share = 0.5, 0.0

    def start(self, weights: Floats | None = None) -> None:
        """Start at a low temperature from these weights' greedy paths if those are close; else hot, from zero."""
        greedy = [] if weights is None else [one for game in self._games if (one := game.greedy_iterate(weights))]
        if is_warm := len(greedy) == len(self._games):
            self._start_from(greedy, self.warm)
        if not (is_warm and self._plan_step()[1] < GOOD_START):
            self._start_from([game.zero_iterate() for game in self._games], self._hot)

    def reheat(self, iterates: list[Iterate], temperature: float) -> None:
        """Raise the temperature until Newton's method can converge from these iterates, and restart there."""
        self._solved, self._secant_share = [], 0.0
        self._start_from(iterates, REHEAT * temperature)
        while self._temperature < self._hot and not self._plan_step()[1] < DIVERGED:
            self._start_from(iterates, REHEAT * self._temperature)

    def estimates(self, tolerance: float) -> Iterator[tuple[Estimate, bool]]:
        """Yield each iteration's estimate, and whether its duality gap is worth measuring. It never ends."""
        regret, small_regret = np.inf, REGRET_SHARE * tolerance
        while True:
            weights, decrement = self._plan_step()
            is_promising = decrement < SOLVED and self._temperature < NEARLY_COLD * tolerance
            if is_promising and regret > small_regret:
                regret = sum(self._each(SmoothedGame.regret, self._games)) / self._steps
            estimate = Estimate(weights, [game.iterate for game in self._games], self._temperature)
            yield estimate, is_promising and regret < 2 * tolerance
            if decrement < SOLVED and regret > small_regret:
                self._cool(weights, decrement, 0.9 * small_regret / regret)
            elif decrement < SOLVED and self._corrections >= MAX_CORRECTIONS:
                self._cool(weights, decrement, MAX_RATIO)
            else:
                self._correct(decrement)

    def anneal_to(self, temperature: float) -> Estimate:
        """Return the solution at a temperature; or, if the iterations run out, the last estimate of it."""
        for _ in range(MAX_INNER_ITERATIONS):
            weights, decrement = self._plan_step()
            estimate = Estimate(weights, [game.target for game in self._games], self._temperature)
            if not decrement < SOLVED:
                self._correct(decrement)
            elif self._temperature > 1.000001 * temperature:
                self._cool(weights, decrement, temperature / self._temperature)
            else:
                break
        return estimate

    def _plan_step(self) -> tuple[Floats, float]:
        """Plan a Newton step in every game. Return the weights that it leads to, and its decrement."""
        if len(self._games) > 1:
            self._solve_outliers()
        models = [game.linearise().totals for game in self._games]
        hessian = sum(model[:, :-1] for model in models) / self._steps + np.diag(self._penalty)
        totals_at_zero = sum(
            game.totals + model @ np.append(-game.iterate.weights, 1.0)
            for game, model in zip(self._games, models, strict=True)
        )
        weights = np.asarray(np.linalg.solve(hessian, self._demonstrated - totals_at_zero / self._steps), dtype=float)
        return weights, sum(game.plan_step(weights) * game.steps for game in self._games) / self._steps

    def _solve_outliers(self) -> None:
        """Give the few games that are far from equilibrium extra iterations, each at its own fixed weights.

        A large data set has such a game at every temperature, which would otherwise set the iterations for all.
        """
        decrements = list(self._each(lambda game: game.plan_step(game.iterate.weights), self._games))
        usual = float(np.quantile(decrements, USUAL_QUANTILE))
        if usual < DIVERGED:
            enough = max(SOLVED, min(OUTLIER * usual, DIVERGED))
            outliers = [game for game, decrement in zip(self._games, decrements, strict=True) if decrement > enough]
            list(self._each(lambda game: _solve_alone(game, enough), outliers))

    def _correct(self, decrement: float) -> None:
        """Take a Newton step, or start again if the method has diverged."""
        is_lost = not decrement < DIVERGED
        if is_lost and self._corrections == 0 and self._secant_share > 0:
            self._predict(self._temperature, self._secant_share - 0.5)
        elif (is_lost and self._solved) or self._corrections >= MAX_CORRECTIONS:
            self._back_off()
        else:
            if self._corrections == 0 and self._solved:
                # A secant's error is the square of its reach, and the decrement is the square of that.
                reach = min(1.3, (WELL_PREDICTED / decrement) ** 0.25) if decrement > 0 else 1.0
                self._ratio = min(max(self._ratio**reach, MIN_RATIO), MAX_RATIO)
            self._corrections += 1
            if decrement > FAR_OFF:
                line_search(self._games, self._each)
            else:
                list(self._each(lambda game: line_search([game]), self._games))

    def _back_off(self) -> None:
        """Retry halfway back to the last solved temperature; if that is very close or there is none, reheat."""
        if self._solved and self._temperature < MAX_BACK_OFF * self._solved[-1].temperature:
            self._ratio = MAX_RATIO
            self._predict(np.sqrt(self._temperature * self._solved[-1].temperature), 0.5 * (len(self._solved) > 1))
        else:
            self.reheat(self._solved[0].iterates if self._solved else self._first, self._temperature)

    def _cool(self, weights: Floats, decrement: float, min_ratio: float) -> None:
        was_exact = self._corrections == 0 and decrement < SOLVED**2
        temperature = self._temperature * max(EXACT_RATIO if was_exact else self._ratio, min_ratio)
        self._solved = [*self._solved[-1:], Estimate(weights, [game.target for game in self._games], self._temperature)]
        self._predict(temperature, min(1.0, self._secant_share + 0.25) if len(self._solved) > 1 else 0.0)

    def _predict(self, temperature: float, secant_share: float) -> None:
        """Guess the solution at a new temperature, by extrapolating from the last two solutions.

        Too little of the secant only sharpens the policies. Too much can change the sign of a reward.
        """
        before, last = self._solved[0], self._solved[-1]
        self._secant_share = max(secant_share, 0.0)
        share = 0.0
        if secant_share > 0:
            share = secant_share * (temperature - last.temperature) / (before.temperature - last.temperature)
        pairs = zip(last.iterates, before.iterates, strict=True)
        self._start_from([now.toward(then, share) for now, then in pairs], temperature)

    def _start_from(self, iterates: list[Iterate], temperature: float) -> None:
        iterate_of = dict(zip(self._games, iterates, strict=True))
        self._first, self._temperature, self._corrections = iterates, temperature, 0
        list(self._each(lambda game: game.evaluate(iterate_of[game], temperature), self._games))


def _solve_alone(game: SmoothedGame, enough: float) -> None:
    """Lower one game's decrement at its weights and temperature: by Newton steps, or else by annealing it again."""
    weights, means = game.iterate
    for _ in range(OUTLIER_STEPS):
        if not enough < game.plan_step(weights) < DIVERGED:
            break
        line_search([game])
    if game.plan_step(weights) < DIVERGED:
        return
    alone = Annealing([game.with_fixed_weights(weights)])
    alone.reheat([Iterate(NO_WEIGHTS, means)], game.temperature)
    solution = alone.anneal_to(game.temperature)
    game.evaluate(Iterate(weights, solution.iterates[0].means), game.temperature)
