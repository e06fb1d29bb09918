"""One step of Adam with weight decay, for every network that the package trains."""

import math

import numpy as np

from tioc_ros.arrays import Floats32
from tioc_ros.compiled import compiled

_LEAST_GRADIENT = np.float32(1e-4)
# This keeps the moments of an idle weight out of the subnormal range, where arithmetic crawls.
_TINY = np.float32(1e-12)


@compiled
def adam_step(weights: Floats32, moments: Floats32, gradient: Floats32, rate: float, decay: float, step: int) -> None:
    """Update the flat `weights` and their `moments`, (2, weights), which start at zero. Steps count from 1."""
    mean, square = moments[0], moments[1]
    fresh, stride, shrink = np.float32(max(0.01, 1 / step)), np.float32(rate), np.float32(decay)
    for index in range(len(weights)):
        mean[index] += np.float32(0.1) * (gradient[index] + _TINY - mean[index])
        square[index] += fresh * (gradient[index] * gradient[index] + _TINY - square[index])
        weights[index] -= stride * (
            mean[index] / (math.sqrt(square[index]) + _LEAST_GRADIENT) + shrink * weights[index]
        )
