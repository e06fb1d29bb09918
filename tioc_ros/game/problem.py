"""The game of Definition 2, and the data that it is learned from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tioc_ros.arrays import Floats, Ints
from tioc_ros.errors import InputError
from tioc_ros.game.process import Process
from tioc_ros.game.side import Side, step_scale


class Game:
    """A zero-sum game of two processes. Each step costs the learner loss[demonstrator's state, learner's state].

    The loss is factored exactly, as a(s) + b(s') + Σ_j σ_j U_j(s) V_j(s'). The players then interact only through the
    means of U and V at each step, and a square loss has one such factor. `adversary` earns a + U·σx against the
    learner's means x, and `imitator`, the learner's side, earns -b - V·σy against the adversary's means y.
    `coupling` is σ.
    """

    def __init__(self, demonstrator: Process, learner: Process, loss: ArrayLike) -> None:
        self.demonstrator, self.learner, self.loss = demonstrator, learner, np.array(loss, dtype=float)
        shape = (demonstrator.states, learner.states)
        if self.loss.shape != shape or not np.isfinite(self.loss).all():
            raise InputError(f"the loss must be finite and of shape {shape}, not {self.loss.shape}")
        by_row, by_column = self.loss.mean(axis=1), self.loss.mean(axis=0) - self.loss.mean()
        left, strengths, right = np.linalg.svd(self.loss - by_row[:, None] - by_column, full_matrices=False)
        kept = strengths > 1e-12 * np.linalg.norm(self.loss)
        left, right = left[:, kept], right[kept].T
        # In units of one move, the solver's thresholds mean the same in every game.
        left_scale, right_scale = step_scale(demonstrator, left), step_scale(learner, right)
        self.coupling = strengths[kept] * left_scale * right_scale
        self.adversary = Side(demonstrator, by_row, left / left_scale)
        self.imitator = Side(learner, -by_column, right / right_scale)


@dataclass(frozen=True, eq=False)
class Features:
    """One situation's φ_t(s) = mixing[t] @ basis[s], with basis (states, d) and mixing (steps, features, d)."""

    basis: Floats
    mixing: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "basis", np.asarray(self.basis, dtype=float))
        object.__setattr__(self, "mixing", np.asarray(self.mixing, dtype=float))
        if self.basis.ndim != 2 or self.mixing.ndim != 3 or self.mixing.shape[2] != self.basis.shape[1]:
            raise InputError(f"a mixing of shape {self.mixing.shape} does not fit a basis of shape {self.basis.shape}")
        if not (len(self.basis) and len(self.mixing)):
            raise InputError("features need at least one step and one state")
        if not (np.isfinite(self.basis).all() and np.isfinite(self.mixing).all()):
            raise InputError("features must be finite, with no NaN")

    @classmethod
    def constant(cls, table: ArrayLike, steps: int) -> "Features":
        """Take φ as (states, features), the same at every step."""
        basis = np.array(table, dtype=float)
        if basis.ndim != 2 or steps < 1:
            raise InputError(f"features need a (states, features) table and steps, not {basis.shape} and {steps}")
        return cls(basis, np.tile(np.eye(basis.shape[-1]), (steps, 1, 1)))

    @classmethod
    def varying(cls, table: ArrayLike) -> "Features":
        """Take φ as (steps, states, features)."""
        values = np.array(table, dtype=float)
        if values.ndim != 3:
            raise InputError(f"features need a (steps, states, features) table, not {values.shape}")
        return cls(np.eye(values.shape[1]), np.ascontiguousarray(values.transpose(0, 2, 1)))

    @property
    def steps(self) -> int:
        return len(self.mixing)

    @property
    def count(self) -> int:
        return int(self.mixing.shape[1])

    def rewards(self, weights: Floats) -> Floats:
        """Return w·φ_t(s), (steps, states)."""
        return np.asarray((weights @ self.mixing) @ self.basis.T)

    def totals(self, basis_means: Floats) -> Floats:
        """Return Σ_t E[φ_t], (features,), from the mean of the basis at each step, (steps, d)."""
        return np.asarray(np.einsum("tkd,td->k", self.mixing, basis_means))


@dataclass(frozen=True, eq=False)
class Example:
    """One situation's features, and the demonstrator's paths of states in it: (steps,), or (paths, steps)."""

    features: Features
    paths: Ints

    def __post_init__(self) -> None:
        steps, states = self.features.steps, len(self.features.basis)
        try:
            paths = np.array(self.paths, dtype=float)
        except (TypeError, ValueError):
            raise InputError(f"each path must be {steps} state numbers, one for each step of the features") from None
        if paths.ndim not in (1, 2) or paths.shape[-1] != steps or paths.size == 0:
            raise InputError(f"paths must have shape ({steps},) or (paths, {steps}), not {paths.shape}")
        if not (is_state := np.isin(paths, np.arange(states))).all():
            raise InputError(f"states must be whole numbers from 0 to {states - 1}, not {paths[~is_state][0]:g}")
        object.__setattr__(self, "paths", paths.astype(np.int64))

    def totals(self) -> Floats:
        """Return this example's part of c̃: Σ_t φ_t(s_t), averaged over its paths."""
        return self.features.totals(self.features.basis[np.atleast_2d(self.paths)].mean(axis=0))


class Objective:
    """Theorem 2's objective per step, with the moments relaxed by a penalty ρ on each weight:

        J(w) = (Σ_n V_n(w) - w·c̃) / steps + ½ Σ_k ρ_k w_k²

    V_n(w) is the value of example n's game with rewards w·φ. At the optimum the adversary's features per step differ
    from the demonstrated ones by the slack -ρ w. Without it, moments that no policy can match would send w to infinity.

    A path that the demonstrator's process cannot take is refused.
    """

    def __init__(self, game: Game, examples: Sequence[Example], penalty: ArrayLike = 1e-3) -> None:
        examples = tuple(examples)
        shapes = {(len(example.features.basis), example.features.count) for example in examples}
        if len(shapes) != 1 or next(iter(shapes))[0] != game.demonstrator.states:
            raise InputError("there must be examples, with the same features over the demonstrator's states")
        for index, example in enumerate(examples):
            for number, path in enumerate(np.atleast_2d(example.paths)):
                try:
                    game.demonstrator.check_path(path)
                except InputError as error:
                    raise InputError(
                        f"path {number} of example {index} is impossible for the demonstrator: {error}"
                    ) from None
        self.game, self.examples = game, examples
        self.steps = sum(example.features.steps for example in examples)
        self.demonstrated: Floats = np.sum([example.totals() for example in examples], axis=0) / self.steps
        given, shape = np.array(penalty, dtype=float), self.demonstrated.shape
        if given.shape not in ((), (1,), shape) or not (np.isfinite(given) & (given > 0)).all():
            raise InputError(f"the penalty must be one positive, finite number, or one for each of {shape[0]} features")
        self.penalty = np.broadcast_to(given, shape)

    def moment_error(self, totals: Floats) -> Floats:
        """Return an adversary's feature totals minus the demonstrated ones, per step."""
        return totals / self.steps - self.demonstrated

    def upper_bound(self, weights: Floats, best_against_learner: float) -> float:
        """Return an upper bound on J(w), given the adversary's best total against some learner's policies."""
        return float(best_against_learner) / self.steps + float(
            weights @ (self.penalty * weights / 2 - self.demonstrated)
        )

    def lower_bound(self, totals: Floats, least_loss: float) -> float:
        """Return a lower bound on min J, given an adversary's feature totals and the least loss against it."""
        return float(least_loss) / self.steps - float(np.sum(self.moment_error(totals) ** 2 / self.penalty)) / 2
