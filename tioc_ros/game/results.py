"""What the solvers return. Each result carries its proof: bounds from two exact best responses."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from tioc_ros.arrays import Floats
from tioc_ros.game.policy import MixedPolicy


@dataclass(frozen=True, eq=False)
class Certificate:
    """The optimum, per step, lies from `lower` to `upper`."""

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
        return self.gap <= self.tolerance

    def warn_if_short(self, solver: str) -> None:
        if not self.converged:
            logging.getLogger(__name__).warning(
                "%s stopped short after %d iterations: its duality gap is %.3g per step, not %.3g",
                *(solver, self.iterations, self.gap, self.tolerance),
            )


@dataclass(frozen=True, eq=False)
class Equilibrium(Certificate):
    """One game's policies: `learner` pays at most `upper` to anyone, and `adversary` gets at least `lower`."""

    adversary: MixedPolicy
    learner: MixedPolicy


@dataclass(frozen=True, eq=False)
class Fit(Certificate):
    """Learned weights, whose objective is at most `upper`."""

    weights: Floats
    moment_error: Floats
    """The adversary's features less the demonstrated ones, per step."""
    learner: Callable[[int], MixedPolicy]
    """Gives the learner's policy in an example, by its index. `upper` was proved for these policies."""
