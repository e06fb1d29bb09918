import numpy as np
import pytest
from random_games import random_dense, random_game

from tioc_ros.game import Game, Process, best_response, double_oracle, solve_game
from tioc_ros.game.response import Response
from tioc_ros.game.riccati import solve_chain


@pytest.mark.parametrize("seed", range(10))
def test_the_best_response_is_the_best_of_all_deterministic_policies(seed):
    random = np.random.default_rng(seed)
    dense, rewards = random_dense(random, 4, stochastic=seed % 2), random.normal(size=(4, 4))
    value, policy = best_response(dense.process(), rewards)
    assert value == pytest.approx(np.einsum("its,ts->i", dense.occupancies(4), rewards).max())
    assert np.sum(policy.occupancy * rewards) == pytest.approx(value)


@pytest.mark.parametrize("solver", [solve_game, double_oracle])
def test_samples_follow_the_policy_and_the_process(solver):
    random, _, learner, game = random_game(5)
    policy = solver(game, np.zeros((4, 4)), 1e-4).learner
    paths = np.array([policy.sample(random) for _ in range(1500)])
    assert np.eye(3)[paths].mean(axis=0) == pytest.approx(policy.occupancy, abs=0.05)
    for step, now in enumerate(policy.occupancy[:-1]):
        rows = [
            now[s] * policy.action_probabilities(step, s) @ learner.transitions[s] for s in np.flatnonzero(now > 1e-9)
        ]
        assert np.sum(rows, axis=0) == pytest.approx(policy.occupancy[step + 1], abs=1e-8)


def test_the_double_oracle_shows_its_deterministic_policies():
    free = Process.from_successors(np.ones((2, 2)))
    found = double_oracle(Game(free, free, 1 - np.eye(2)), np.zeros((1, 2)), 1e-9)
    assert sorted((round(weight, 9), policy.occupancy.argmax()) for weight, policy in found.learner_mixture) == [
        (0.5, 0),
        (0.5, 1),
    ]


@pytest.mark.parametrize("seed", range(6))
def test_the_chain_gives_the_derivative_of_the_means(seed):
    random, _, _, game = random_game(seed, (5, 3))
    side, rewards, temperature = game.adversary, random.normal(size=(6, 5)), 0.7
    coefficients = random.normal(size=(6, side.basis.shape[1]))

    def moments(share):
        return side.moments(Response(side.process, rewards + share * coefficients @ side.basis.T, temperature))[1]

    drift, noise = moments(0).gauss_markov()
    gains = np.concatenate([np.zeros(drift.shape), coefficients[:, :, None]], axis=2)
    by_differences = (moments(1e-5).mean - moments(-1e-5).mean) / 2e-5
    assert solve_chain(drift, noise / temperature, gains)[:, :, 0] == pytest.approx(by_differences, abs=1e-3, rel=1e-3)


def test_the_chain_solver_agrees_with_a_dense_solve():
    random, steps, size = np.random.default_rng(0), 5, 3
    drift, root, skew, forcing = random.normal(size=(4, steps, size, size))
    drift[0], noise, skew = 0, root @ root.transpose(0, 2, 1), skew - skew.transpose(0, 2, 1)

    def blocks(parts, offset=0):
        return np.einsum("tu,tij->tiuj", np.eye(steps, k=offset), parts).reshape(steps * size, -1)

    carry = np.linalg.inv(np.eye(steps * size) - blocks(drift, -1))
    covariance = carry @ blocks(noise) @ carry.T
    dense = np.linalg.solve(np.eye(steps * size) - covariance @ blocks(skew), covariance @ forcing.reshape(-1, size))
    assert solve_chain(drift, noise, np.concatenate([skew, forcing], axis=2)).reshape(-1, size) == pytest.approx(dense)
