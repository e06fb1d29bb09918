"""Linear forecasts, from a line through the play's bearing up to one on the whole scene."""

import numpy as np

from tioc_ros.arrays import Floats, Floats32
from tioc_ros.camera.live.examples import FOLDS, Examples
from tioc_ros.camera.live.horizon import LEAD_COUNT
from tioc_ros.camera.live.network import INPUT_SIZE
from tioc_ros.camera.live.scene import BEARING_UNIT_DEG, SCENE_SIZE

# A penalty counts as that many seconds of play in which the feature had no effect. The first leaves only the line.
PENALTIES_S = (1e9, 300.0, 30.0, 3.0)
_LINE_PENALTY_S = 0.5


class Ridge:
    """Sums each fold's normal equations once, so that every fit after that is a small solve."""

    def __init__(self, examples: Examples, duration_s: float) -> None:
        size = INPUT_SIZE + 1
        self._gram = np.zeros((FOLDS, LEAD_COUNT, size, size))
        self._moment = np.zeros((FOLDS, LEAD_COUNT, size))
        self._examples_per_s = len(examples.inputs) / duration_s
        known_leads = np.isfinite(examples.pan_deg).sum(1)
        for fold in range(FOLDS):
            for known in range(1, LEAD_COUNT + 1):
                chosen = (examples.fold == fold) & (known_leads == known)
                design = np.c_[examples.inputs[chosen], np.ones(chosen.sum())]
                self._gram[fold, :known] += design.T @ design
                self._moment[fold, :known] += examples.pan_deg[chosen, :known].T @ design

    def fit(self, penalty_s: float, without_fold: int | None = None) -> Floats:
        """Return (INPUT_SIZE + 1, LEAD_COUNT) weights, the offset last. With no evidence, they face the players."""
        folds = np.arange(FOLDS) != without_fold
        penalty = np.full(INPUT_SIZE + 1, penalty_s)
        penalty[:2], penalty[SCENE_SIZE:] = _LINE_PENALTY_S, 1e-6
        penalty *= self._examples_per_s
        moment = self._moment[folds].sum(0)
        moment[:, 0] += penalty[0] * BEARING_UNIT_DEG
        return np.linalg.solve(self._gram[folds].sum(0) + np.diag(penalty), moment[..., None])[..., 0].T


def linear_forecast(weights: Floats, inputs: Floats32) -> Floats:
    return inputs @ weights[:-1].astype(np.float32) + weights[-1]
