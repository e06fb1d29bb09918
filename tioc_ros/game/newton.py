"""The fast solver: follow the smoothed equilibrium as it cools, until exact best responses certify it."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.game.policy import checked_rewards
from tioc_ros.game.problem import Game, Objective
from tioc_ros.game.results import Equilibrium, Fit
from tioc_ros.game.smoothed import P, Guess, SmoothedGame

P.update(
    dec=1e-3, s0=0.5, smin=0.45, smax=0.75, aim=0.05, rej=0.5, share=0.6, hot=0.2, fast=1, slow=4, log=None, inner=0
)

Map = Callable[[Callable[[SmoothedGame], Any], Sequence[SmoothedGame]], Iterable[Any]]


class _Point(NamedTuple):
    """A point on the path: shared weights, and each game's guess."""

    weights: Floats
    guesses: list[Guess]
    temperature: float


def _candidates(
    games: Sequence[SmoothedGame],
    demonstrated: Floats,
    penalty: Floats,
    hottest: float,
    tolerance: float,
    max_iterations: int,
    each: Map,
) -> Iterator[tuple[int, _Point]]:
    """Yield the points that are cool enough to be worth certifying, and the last one whatever it is."""
    steps = sum(game.steps for game in games)
    temperature, shrink, steps_here, is_cool = hottest * P["hot"], P["s0"], 0, False
    warmer: _Point | None = None
    log = P["log"] or (lambda *a: None)

    def start(game: SmoothedGame) -> tuple[Floats, Floats]:
        game.play(guesses[game], temperature)
        return game.linearise()

    def advance(game: SmoothedGame) -> tuple[Floats, Floats]:
        share = game.advance()
        model = game.linearise()
        for _ in range(P["inner"]):
            if share == 1:
                break
            game.aim(weights)
            share = game.advance()
            model = game.linearise()
        return model

    guesses = {game: game.guess for game in games}
    models = list(each(start, games))
    for iteration in range(1, max_iterations + 1):
        slope, offset = (sum(parts) / steps for parts in zip(*models, strict=True))
        weights = np.linalg.solve(slope + np.diag(penalty), demonstrated - offset)
        decrement = sum(game.aim(weights) for game in games) / steps
        log("%.0e" % decrement)
        point = _Point(weights, [game.guess for game in games], temperature)
        if steps_here == 0 and warmer is not None:
            shrink = min(P["smax"], max(P["smin"], shrink ** min(1.3, (P["aim"] / decrement) ** 0.25)))
            if decrement > P["rej"] and temperature / warmer.temperature < P["smax"]:
                temperature = (temperature * warmer.temperature) ** 0.5
                share = (temperature - warmer.temperature) / (before.temperature - warmer.temperature)
                guesses = {
                    g: now.toward(then, share)
                    for g, now, then in zip(games, warmer.guesses, before.guesses, strict=True)
                }
                models = list(each(start, games))
                log("R")
                continue
        settled = decrement < P["dec"]
        if settled and not is_cool:
            regret = sum(each(SmoothedGame.regret, games)) / steps
            is_cool = regret <= P["share"] * tolerance
        if (settled and regret <= tolerance) or iteration == max_iterations:
            yield iteration, point
        if not settled or is_cool:
            models, steps_here = list(each(advance, games)), steps_here + 1
            continue
        point = _Point(weights, [game._goal for game in games], temperature)
        temperature *= max(shrink, 0.9 * P["share"] * tolerance / regret)
        log("[%.2g r%.2g]" % (temperature, regret))
        # Near zero the path is a straight line in the temperature.
        before = warmer or point._replace(temperature=np.inf)
        share = (temperature - point.temperature) / (before.temperature - point.temperature)
        guesses = {
            g: now.toward(then, share) for g, now, then in zip(games, point.guesses, before.guesses, strict=True)
        }
        warmer, steps_here = point, 0
        models = list(each(start, games))


def solve_game(game: Game, rewards: Floats, tolerance: float = 0.01, max_iterations: int = 500) -> Equilibrium:
    """Solve min over the learner of max over the adversary of E Σ_t loss(s_t, s'_t) + rewards[t, s_t].

    It stops at a duality gap of `tolerance` per step, and warns if it stops short of that.
    """
    rewards = checked_rewards(game.demonstrator, rewards)
    smoothed, none, best = SmoothedGame(game, rewards), np.empty(0), None
    hottest = max(np.ptp(game.loss), tolerance)
    for iteration, point in _candidates([smoothed], none, none, hottest, tolerance, max_iterations, map):
        lower, upper = (bound / smoothed.steps for bound in smoothed.bounds(none))
        if P["log"]:
            P["log"]("(%.3g)" % (upper - lower))
        if upper - lower <= tolerance:
            break
    policies = (
        policy(point.guesses[0], point.temperature) for policy in (smoothed.adversary_policy, smoothed.learner_policy)
    )
    equilibrium = Equilibrium(lower, upper, tolerance, iteration, *policies)
    equilibrium.warn_if_short("The game's solver")
    return equilibrium


def learn(objective: Objective, tolerance: float = 0.01, max_iterations: int = 500) -> Fit:
    """Minimise the objective to a duality gap of `tolerance` per step, on all cores. Warn if it stops short."""
    games = [SmoothedGame(objective.game, example.features) for example in objective.examples]
    hottest = max(np.ptp(objective.game.loss), tolerance)
    with ThreadPoolExecutor(P.get("threads", os.cpu_count())) as pool:
        path = _candidates(
            games, objective.demonstrated, objective.penalty, hottest, tolerance, max_iterations, pool.map
        )
        for iteration, point in path:
            least, most = np.sum(list(pool.map(lambda game: game.bounds(point.weights), games)), axis=0)
            totals = np.sum([game.totals for game in games], axis=0)
            lower, upper = objective.lower_bound(totals, least), objective.upper_bound(point.weights, most)
            if P["log"]:
                P["log"]("(%.3g)" % (upper - lower))
            if upper - lower <= tolerance:
                break
    fit = Fit(
        lower,
        upper,
        tolerance,
        iteration,
        point.weights,
        objective.moment_error(totals),
        lambda index: games[index].learner_policy(point.guesses[index], point.temperature),
    )
    fit.warn_if_short("Training")
    return fit
