"""Fitting one network, by Adam with weight decay."""

import math
import threading
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats32, Ints
from tioc_ros.camera.features.stream import Inputs
from tioc_ros.camera.features.tracker import MAX_PEOPLE
from tioc_ros.camera.methods.live.network import Layers, forward, gather, gradient
from tioc_ros.compiled import compiled

BATCH = 128
_WARM_UP_STEPS = 50
_NOISE_POOL = 4096


class Schedule(NamedTuple):
    steps: int
    learning_rate: float = 6e-3
    weight_decay: float = 0.15
    scene_noise: float = 0.4
    """The standard deviation of noise on scene features. It makes the network rely on the people, who vary more."""
    hidden_share: float = 0.15
    """Dropout: the share of people who are hidden at each step."""
    anchored: bool = False
    """Whether the weights decay towards their start, and not towards zero."""


class Loss(NamedTuple):
    """Weighted least squares, plus a penalty on outputs outside a band."""

    targets: Floats32
    """(samples, outputs). NaN is unknown."""
    output_weights: Floats32
    band: Floats32
    """(2, samples, outputs): the least and the most, or NaN. It is empty if there is no band."""
    band_weight: float


def fit_network(
    start: Floats32,
    sizes: Layers,
    inputs: Inputs,
    loss: Loss,
    chosen: Ints,
    schedule: Schedule,
    rng: np.random.Generator,
    stop: threading.Event,
) -> Floats32:
    """Return weights with a low loss at the `chosen` samples."""
    anchor = start * np.float32(schedule.anchored)
    weights, moments = start.copy(), np.zeros((2, len(start)), np.float32)
    noise = rng.standard_normal((_NOISE_POOL + BATCH, sizes.scene), np.float32) * np.float32(schedule.scene_noise)
    shown = (rng.random(_NOISE_POOL + BATCH * MAX_PEOPLE) >= schedule.hidden_share).astype(np.float32)
    for step, first in enumerate(rng.integers(_NOISE_POOL, size=schedule.steps).tolist()):
        if stop.is_set():
            break
        batch = chosen[rng.integers(len(chosen), size=BATCH)]
        rate = schedule.learning_rate * min((step + 1) / _WARM_UP_STEPS, 1 - step / schedule.steps)
        gradients = _gradient(weights, sizes, inputs, batch, noise[first : first + BATCH], shown[first:], loss)
        _adam(weights, anchor, moments, gradients, rate, schedule.weight_decay, step)
    return weights


@compiled
def _gradient(
    weights: Floats32, sizes: Layers, inputs: Inputs, samples: Ints, noise: Floats32, shown: Floats32, loss: Loss
) -> Floats32:
    batch = gather(sizes, inputs, samples)
    batch.scene[:] += noise
    for row in range(len(batch.people)):
        batch.people[row, sizes.trust] *= shown[row]
    passed = forward(weights, sizes, batch)
    errors = passed[0]
    for row in range(len(errors)):
        for column in range(sizes.outputs):
            output, sample = errors[row, column], samples[row]
            error = output - loss.targets[sample, column]
            if len(loss.band):
                under, over = loss.band[0, sample, column] - output, output - loss.band[1, sample, column]
                # The penalty's gradient is capped, so that unforeseeable misses do not outweigh the rest.
                error += loss.band_weight * (min(over, 1.0) if over > 0 else -min(under, 1.0) if under > 0 else 0.0)
            errors[row, column] = 0.0 if math.isnan(error) else error * loss.output_weights[column]
    steepest = gradient(weights, sizes, batch, passed, errors)
    # The gradient is normalised, or the few batches with a fast break would dominate.
    steepest *= np.float32(1 / (math.sqrt(np.dot(steepest, steepest)) + 1e-9))
    return steepest


@compiled
def _adam(
    weights: Floats32, anchor: Floats32, moments: Floats32, gradients: Floats32, rate: float, decay: float, step: int
) -> None:
    mean, square = moments[0], moments[1]
    pull, stride = np.float32(rate * decay), np.float32(rate * math.sqrt(1 - 0.99 ** (step + 1)))
    tiny = np.float32(1e-12)
    for index in range(len(weights)):
        # `tiny` keeps the moments of an idle weight out of the subnormal range, where arithmetic crawls.
        mean[index] += np.float32(0.1) * (gradients[index] + tiny - mean[index])
        square[index] += np.float32(0.01) * (gradients[index] * gradients[index] + tiny - square[index])
        weights[index] -= pull * (weights[index] - anchor[index]) + stride * mean[index] / math.sqrt(square[index])
