"""Theorem 1's upper bound on the learner's loss."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tioc_ros.arrays import Floats
from tioc_ros.errors import InputError
from tioc_ros.game.problem import Objective
from tioc_ros.game.results import Fit


class Bound(NamedTuple):
    """The learner's expected loss per step, in the training situations, is at most `loss`.

    The condition: the true demonstrator's policy lies in Ξ. That is, it keeps to the demonstrator's process, and its
    expected features per step are each within `slack` of the demonstrated ones. It says nothing of other situations.
    """

    loss: float
    slack: Floats


def loss_bound(objective: Objective, fit: Fit, slack: ArrayLike = 0.0) -> Bound:
    """Return the bound for the policies in `fit`. It holds whether or not the solver converged.

    No policy gets more of loss + w·φ against the learner than the best response. So one whose features are c has
    loss ≤ best response - w·c ≤ (best response - w·c̃) + Σ_k |w_k| slack_k.
    """
    weights, slack = fit.weights, np.broadcast_to(np.asarray(slack, dtype=float), fit.weights.shape)
    if not (slack >= 0).all():
        raise InputError("the slack cannot be negative or NaN")
    return Bound(fit.upper - float(objective.penalty @ weights**2) / 2 + float(abs(weights) @ slack), slack)


def sampling_slack(objective: Objective, alpha: float = 0.05) -> Floats:
    """Return a slack under which the bound's condition holds with probability 1 - α, if the paths are independent.

    It is Hoeffding's inequality for each feature's total, over the range that any path could give it.
    """
    if not 0 < alpha < 1:
        raise InputError("alpha must be between 0 and 1")
    squares = np.zeros(len(objective.demonstrated))
    for example in objective.examples:
        basis, mixing = example.features.basis, example.features.mixing
        ranges = [np.ptp(mixing[:, feature] @ basis.T, axis=1).sum() for feature in range(len(squares))]
        squares += np.square(ranges) / len(np.atleast_2d(example.paths))
    return np.asarray(np.sqrt(squares * math.log(2 * len(squares) / alpha) / 2) / objective.steps)
