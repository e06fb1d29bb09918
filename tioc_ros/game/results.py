"""What the solvers return. Each result carries a certificate: bounds on the optimum, from exact best responses."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass

from tioc_ros.arrays import Floats
from tioc_ros.errors import InputError
from tioc_ros.game.policy import MixedPolicy

# The bounds are sums of many floats. A gap under this share of their size could be rounding alone.
ROUNDING = 1e-13


def check_stopping(tolerance: float, max_iterations: int) -> None:
    """Refuse a tolerance or an iteration limit that makes no sense."""
    if not 0 < tolerance < math.inf:
        raise InputError(f"the tolerance must be positive and finite, not {tolerance}")
    if not max_iterations >= 1:
        raise InputError(f"max_iterations must be at least 1, not {max_iterations}")


@dataclass(frozen=True, eq=False)
class Certificate:
    """A solver's bounds: the optimal value per step lies between `lower` and `upper`."""

    lower: float
    upper: float
    tolerance: float
    iterations: int

    @property
    def value(self) -> float:
        return (self.lower + self.upper) / 2

    @property
    def gap(self) -> float:
        return self.upper - self.lower

    @property
    def converged(self) -> bool:
        """Whether the gap is within the tolerance. False if the bounds overflowed, crossed or lost precision."""
        return bool(abs(self.gap) <= self.tolerance and ROUNDING * abs(self.value) <= self.tolerance)

    def warn_if_unconverged(self, solver: str) -> None:
        if not self.converged:
            logging.getLogger(__name__).warning(
                "%s did not converge in %d iterations: its duality gap is %.3g per step, not %.3g",
                *(solver, self.iterations, self.gap, self.tolerance),
            )


@dataclass(frozen=True, eq=False)
class Equilibrium(Certificate):
    """One game's policies: `learner` loses at most `upper` per step, and `adversary` wins at least `lower`."""

    adversary: MixedPolicy
    learner: MixedPolicy


@dataclass(frozen=True, eq=False)
class Fit(Certificate):
    """Learned weights, whose objective is at most `upper`."""

    weights: Floats
    moment_error: Floats
    """The adversary's features minus the demonstrated ones, per step."""
    learner: Callable[[int], MixedPolicy]
    """Gives the learner's policy in an example, by its index. `upper` holds for these policies."""
