import numpy as np
import pytest
from random_games import line_game

from tioc_ros.game import Example, Features, Objective, learn, newton
from tioc_ros.game.annealing import SOLVED, Annealing
from tioc_ros.game.smoothed import Iterate, SmoothedGame


def objective(examples, steps=30):
    random = np.random.default_rng(0)
    game, place = line_game(11)
    shown = []
    for _ in range(examples):
        path = [5]
        for _ in range(steps - 1):
            path.append(np.clip(path[-1] + random.integers(-1, 2), 0, 10))
        cue = place[path] + random.normal(size=steps)
        table = np.stack([np.outer(cue, place), np.tile(place**2, (steps, 1))], axis=2)
        shown.append(Example(Features.varying(table), path))
    return Objective(game, shown, 0.01)


def test_a_game_far_from_equilibrium_costs_the_others_no_work():
    problem = objective(12)
    games = [SmoothedGame(problem.game, example.features) for example in problem.examples]
    annealing = Annealing(games, problem.demonstrated, problem.penalty)
    annealing.start()
    solution = annealing.anneal_to(0.3)
    weights, means = games[3].iterate
    games[3].evaluate(Iterate(weights, -means), 0.3)
    assert games[3].plan_step(weights) > 1
    before = [game.iterate for game in games]
    point, _ = next(annealing.estimates(1e-3))
    assert games[3].plan_step(weights) < 10 * SOLVED
    assert sum(now is then for now, then in zip(point.iterates, before, strict=True)) >= 9
    assert point.weights == pytest.approx(solution.weights, abs=0.02)


def test_a_start_from_a_sample_ends_at_the_optimum_of_all_the_data(monkeypatch):
    problem = objective(12)
    plain = learn(problem, 1e-3)
    monkeypatch.setattr(newton, "WARM_START_STEPS", 90)
    started = learn(problem, 1e-3)
    assert plain.converged and started.converged
    assert started.iterations < plain.iterations
    assert started.value == pytest.approx(plain.value, abs=1e-3)
