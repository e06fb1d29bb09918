"""Ridge regression of the forecast on chosen features, with cross-validation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.methods.live.examples import FOLDS, Examples
from tioc_ros.camera.methods.live.recipe import HORIZONS_S

_MAX_EXAMPLES = 24_000


class Term(NamedTuple):
    """One regressor: a weighted sum of features, by name. Its coefficient shrinks to `prior`, one or one a horizon."""

    features: Mapping[str, float]
    penalty_s: float
    """The ridge penalty, as the seconds of play that the prior is worth."""
    prior: Floats | float = 0.0


class Ridge:
    """Sums each fold's normal equations once, so that every fit after that is a small solve."""

    def __init__(self, examples: Examples, targets: Floats, duration_s: float) -> None:
        self._columns = {name: column for column, name in enumerate(examples.features.scene)}
        size, self._rigs = len(self._columns) + 1, targets.shape[1] // len(HORIZONS_S)
        self._gram = np.zeros((FOLDS, len(HORIZONS_S), size, size))
        self._moment = np.zeros((FOLDS, len(HORIZONS_S), size, self._rigs))
        used = np.arange(0, len(targets), len(targets) // _MAX_EXAMPLES + 1)
        self._examples_per_s = len(used) / duration_s
        paths = targets[used].reshape(len(used), self._rigs, len(HORIZONS_S))
        known_horizons = np.isfinite(paths[:, 0]).sum(1)
        for fold in range(FOLDS):
            for known in range(1, len(HORIZONS_S) + 1):
                chosen = (examples.fold[used] == fold) & (known_horizons == known)
                inputs = np.c_[examples.inputs.scene[used[chosen]], np.ones(chosen.sum())]
                self._gram[fold, :known] += inputs.T @ inputs
                self._moment[fold, :known] += np.tensordot(inputs, paths[chosen, :, :known], (0, 0)).transpose(2, 0, 1)

    def fit(self, terms: Sequence[Term]) -> list[Floats]:
        """Return (features + 1, outputs) weights, the offset last: without each fold in turn, and then with all."""
        # The mirror images get an offset of their own, so that an error in the operator's zero does no harm.
        terms = [*terms, Term({"mirrored_along": 1.0}, 1e-6)]
        basis = np.zeros((len(self._columns) + 1, len(terms) + 1))
        priors = np.zeros((len(HORIZONS_S), len(terms) + 1, 1))
        basis[-1, -1] = 1.0
        for index, term in enumerate(terms):
            basis[[self._columns[name] for name in term.features], index] = list(term.features.values())
            priors[:, index, 0] = term.prior
        penalty = np.diag([*(term.penalty_s for term in terms), 1e-6]) * self._examples_per_s
        grams, moments = basis.T @ self._gram @ basis, basis.T @ self._moment
        gram, moment = grams.sum(0) + penalty, moments.sum(0) + penalty @ priors
        solved = [np.linalg.solve(gram - own, moment - moments[fold]) for fold, own in enumerate(grams)]
        solved.append(np.linalg.solve(gram, moment))
        return [(basis @ weights).transpose(1, 2, 0).reshape(len(basis), -1) for weights in solved]
