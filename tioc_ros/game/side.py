"""One player as the solvers see it: rewards that depend on the other player through a few means per step."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.game.process import Process
from tioc_ros.game.response import Response

# Keeps regressions on a nearly certain state above the rounding error of its moments; a share of each variance.
RIDGE = 1e-8


class Side:
    """A player who earns own(s) + factors(s)·h_t in state s at step t; own is (states,), factors (states, rank)."""

    def __init__(self, process: Process, own: Floats, factors: Floats) -> None:
        self.process, self.own, self.factors = process, own, factors

    def rewards(self, coefficients: Floats) -> Floats:
        """Return (steps, states) for the coefficients h, (steps, rank)."""
        rewards = np.dot(coefficients, self.factors.T)
        rewards += self.own
        return np.asarray(rewards)

    @cached_property
    def basis(self) -> Floats:
        """z, (states, d): the factors, then centred columns for whatever else tells states apart."""
        states, coordinates = self.process.states, self.process.coordinates
        rest = np.eye(states) if coordinates is None else coordinates / np.maximum(coordinates.std(axis=0), 1e-300)
        known = np.column_stack([np.ones(states), self.factors])
        rest = rest - known @ np.linalg.lstsq(known, rest, rcond=None)[0]
        directions, strengths, _ = np.linalg.svd(rest, full_matrices=False)
        return np.column_stack([self.factors, directions[:, strengths > 1e-6] * np.sqrt(states)])

    @cached_property
    def ridge(self) -> Floats:
        return RIDGE * np.diag(self.basis.var(axis=0))

    @cached_property
    def _here_and_there(self) -> tuple[Floats, Floats]:
        """The basis now, z(s), and its expectation after each action, E[z(s') | s, a]. The last axis is s."""
        return self.basis.T.copy(), self.process.expected_next(self.basis).transpose(2, 0, 1).copy()

    @cached_property
    def _moment_table(self) -> Floats:
        basis = self.basis
        pairs = (basis[:, :, None] * basis[:, None]).reshape(len(basis), -1)
        return np.column_stack([np.ones(len(basis)), basis, pairs])

    def moments(self, response: Response) -> tuple[Floats, "Moments"]:
        """Return a policy's P(s_t), (steps, states), and its moments."""
        occupancy, products = response.visits(*self._here_and_there)
        moments = occupancy @ self._moment_table
        # The sweep drops negligible states, and centring would magnify even that little.
        products[:-1] /= moments[1:, 0, None, None, None]
        moments /= moments[:, :1]
        size = self.basis.shape[1]
        second = moments[:, 1 + size :].reshape(len(moments), size, size)
        return occupancy, Moments(self, moments[:, 1 : 1 + size], second, products[:-1])


class Moments(NamedTuple):
    """The raw moments of a side's basis z under a policy: E[z_t], E[z_t z_tᵀ], and the `products` of `propagate`."""

    side: Side
    mean: Floats
    second: Floats
    products: Floats

    def gauss_markov(self) -> tuple[Floats, Floats]:
        """Return A and Q, (steps, d, d) each, of the chain z_t = A_t z_t-1 + N(0, Q_t) that has these moments.

        A change h_t·z in the rewards moves the means by m_t = A_t m_t-1 + Q_t λ_t / τ, where λ_t = h_t + A_t+1ᵀ λ_t+1.
        That is exact if z tells all states apart. Q leaves out the noise that the player does not choose.
        """
        mean = self.mean
        outer = mean[:, :, None] * mean[:, None]
        covariance, lagged = self.second - outer, self.products[:, 0] - mean[:-1, :, None] * mean[1:, None]
        drift, noise = np.zeros(covariance.shape), covariance.copy()
        drift[1:] = np.linalg.solve(covariance[:-1] + self.side.ridge, lagged).transpose(0, 2, 1)
        process = self.side.process
        if process.probability.shape[1] > 1:
            noise[1:] = self.products[:, 1] - outer[1:]
        noise[1:] -= drift[1:] @ lagged
        if process.start is not None:
            noise[0] = 0
        return drift, noise


def step_scale(process: Process, values: Floats) -> Floats:
    """Return how far one choice of action typically moves each column of values, (states, k)."""
    available = process.available[:, :, None]
    after = np.where(available, process.expected_next(values), np.nan)
    return np.asarray(np.maximum(np.sqrt(np.nanvar(after, axis=0).mean(axis=0)), 0.01 * values.std(axis=0)))
