"""A small network over a set of people, with its gradient. One forward pass serves training and the rig.

Each person is encoded alone. The codes are pooled by a mean and by attention, which learns whom the operator
watches, and two more layers turn those and the scene into a path.
"""

import math
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats, Floats32, Ints
from tioc_ros.camera.features.stream import Inputs
from tioc_ros.compiled import compiled

_POOL_GAIN, _ONE = 3.0, np.float32(1)
_ENCODE, _REFINE, _ATTEND, _JOIN, _HIDDEN, _OUT = range(6)

Activations = tuple[Floats32, Floats32, Floats32, Floats32, Floats32, Floats32, Floats32, Floats32]


class Layers(NamedTuple):
    """A network's sizes. It reads the first `scene` features of the scene, and the first `person` of each person."""

    scene: int
    person: int
    outputs: int
    trust: int = 0
    """Which of a person's features weighs them in the pooling."""
    attended: int = 10
    """How many of a person's features each attention head passes on."""
    code: int = 32
    heads: int = 4
    hidden: int = 64


@compiled
def _layer_span(sizes: Layers, index: int) -> tuple[int, int, int]:
    """Return where a layer's weights start, and their rows and columns. The last row is the bias."""
    joined = sizes.scene + sizes.code + sizes.heads * sizes.attended
    rows = (sizes.person, sizes.code, sizes.code, joined, sizes.hidden, sizes.hidden)
    columns = (sizes.code, sizes.code, sizes.heads, sizes.hidden, sizes.hidden, sizes.outputs)
    start = 0
    for before in range(index):
        start += (rows[before] + 1) * columns[before]
    return start, rows[index] + 1, columns[index]


@compiled
def layer(weights: Floats32, sizes: Layers, index: int) -> Floats32:
    start, rows, columns = _layer_span(sizes, index)
    return weights[start : start + rows * columns].reshape((rows, columns))


def weight_count(sizes: Layers) -> int:
    start, rows, columns = _layer_span(sizes, _OUT)
    return start + rows * columns


def initial_weights(sizes: Layers, rng: np.random.Generator) -> Floats32:
    """Return weights whose output starts near zero."""
    weights = np.zeros(weight_count(sizes), np.float32)
    for index in range(_OUT + 1):
        matrix = layer(weights, sizes, index)[:-1]
        matrix[:] = rng.normal(0.0, (0.1 if index == _OUT else 1.0) / math.sqrt(max(len(matrix), 1)), matrix.shape)
    return weights


def with_mixed_outputs(networks: Floats32, sizes: Layers, mixing: Floats) -> Floats32:
    """Return `networks` (count, weights) with their outputs multiplied by the matrix `mixing`."""
    start, rows, columns = _layer_span(sizes, _OUT)
    last = networks[:, start:].reshape(-1, rows, columns) @ mixing
    return np.hstack([networks[:, :start], last.reshape(len(networks), rows * mixing.shape[1])]).astype(np.float32)


@compiled
def gather(sizes: Layers, inputs: Inputs, batch: Ints) -> Inputs:
    """Return the features that the network reads, of the samples in `batch`."""
    scene, people, first_row = inputs
    starts = np.zeros(len(batch) + 1, np.int64)
    for place in range(len(batch)):
        starts[place + 1] = starts[place] + first_row[batch[place] + 1] - first_row[batch[place]]
    scenes, rows = np.zeros((len(batch), sizes.scene), np.float32), np.zeros((starts[-1], sizes.person), np.float32)
    for place in range(len(batch)):
        _add(scenes[place], scene[batch[place]], _ONE)
        for row in range(starts[place + 1] - starts[place]):
            _add(rows[starts[place] + row], people[first_row[batch[place]] + row], _ONE)
    return Inputs(scenes, rows, starts)


@compiled
def _add(total: Floats32, values: Floats32, share: np.float32) -> None:
    """Add `share` of `values`, as far as both go. This compiles to quicker code than slices or a loop in 2-D."""
    for index in range(min(len(total), len(values))):
        total[index] += share * values[index]


@compiled
def _dense(inputs: Floats32, matrix: Floats32, floor: float) -> Floats32:
    """Return max(inputs · matrix + bias, floor)."""
    # For one row, a product of matrices would spend most of its time on repacking the weights.
    outputs = np.dot(inputs[0], matrix[:-1]).reshape(1, -1) if len(inputs) == 1 else np.dot(inputs, matrix[:-1])
    bias, least = matrix[-1], np.float32(floor)
    for row in range(len(outputs)):
        values = outputs[row]
        for column in range(len(bias)):
            values[column] = max(values[column] + bias[column], least)
    return outputs


@compiled
def _dense_back(inputs: Floats32, matrix: Floats32, upstream: Floats32, matrix_gradient: Floats32) -> Floats32:
    """Backpropagate `upstream` through a dense layer: fill `matrix_gradient`, and return the inputs' gradient."""
    np.dot(inputs.T, upstream, matrix_gradient[:-1])
    for row in range(len(upstream)):
        _add(matrix_gradient[-1], upstream[row], _ONE)
    return np.dot(upstream, matrix[:-1].T)


@compiled
def _gate(upstream: Floats32, rectified: Floats32) -> Floats32:
    """Backpropagate through a ReLU, in place: zero `upstream` wherever its output `rectified` was zero."""
    flat, values = upstream.reshape(-1), rectified.reshape(-1)
    for index in range(len(flat)):
        flat[index] = flat[index] if values[index] > 0 else np.float32(0)
    return upstream


@compiled
def forward(weights: Floats32, sizes: Layers, batch: Inputs) -> Activations:
    """Return the outputs for a batch from `gather`, and then the activations that `gradient` needs."""
    inputs, people, first_row = batch
    rough = _dense(people, layer(weights, sizes, _ENCODE), 0.0)
    codes = _dense(rough, layer(weights, sizes, _REFINE), 0.0)
    attention = _dense(codes, layer(weights, sizes, _ATTEND), -np.inf)
    shares = np.empty((len(people), 1), np.float32)
    joined = np.zeros((len(inputs), len(layer(weights, sizes, _JOIN)) - 1), np.float32)
    for example in range(len(inputs)):
        start, stop, pooled = first_row[example], first_row[example + 1], joined[example]
        _add(pooled, inputs[example], _ONE)
        trust, mean = 1e-3, pooled[sizes.scene :]
        for row in range(start, stop):
            trust += people[row, sizes.trust]
        for row in range(start, stop):
            shares[row, 0] = share = np.float32(_POOL_GAIN * people[row, sizes.trust] / trust)
            _add(mean, codes[row], share)
        for head in range(sizes.heads):
            total, attended = np.float32(1e-6), pooled[sizes.scene + sizes.code + head * sizes.attended :]
            for row in range(start, stop):
                attention[row, head] = people[row, sizes.trust] * math.exp(min(attention[row, head], np.float32(40)))
                total += attention[row, head]
            for row in range(start, stop):
                attention[row, head] = share = attention[row, head] / total
                for column in range(sizes.attended):
                    attended[column] += share * people[row, column]
    first = _dense(joined, layer(weights, sizes, _JOIN), 0.0)
    second = _dense(first, layer(weights, sizes, _HIDDEN), 0.0)
    return _dense(second, layer(weights, sizes, _OUT), -np.inf), rough, codes, attention, shares, joined, first, second


@compiled
def gradient(weights: Floats32, sizes: Layers, batch: Inputs, passed: Activations, upstream: Floats32) -> Floats32:
    """Return the loss's gradient in `weights`, from `forward`'s results and the gradient at the outputs."""
    _, people, first_row = batch
    _, rough, codes, attention, shares, joined, first, second = passed
    total = np.zeros(len(weights), np.float32)
    upstream = _gate(_dense_back(second, layer(weights, sizes, _OUT), upstream, layer(total, sizes, _OUT)), second)
    upstream = _gate(_dense_back(first, layer(weights, sizes, _HIDDEN), upstream, layer(total, sizes, _HIDDEN)), first)
    upstream = _dense_back(joined, layer(weights, sizes, _JOIN), upstream, layer(total, sizes, _JOIN))
    attention_gradient = np.empty_like(attention)
    for example in range(len(joined)):
        for row in range(first_row[example], first_row[example + 1]):
            for head in range(sizes.heads):
                start, pull = sizes.scene + sizes.code + head * sizes.attended, np.float32(0)
                for column in range(sizes.attended):
                    pull += upstream[example, start + column] * (people[row, column] - joined[example, start + column])
                attention_gradient[row, head] = attention[row, head] * pull
    code_gradient = _dense_back(codes, layer(weights, sizes, _ATTEND), attention_gradient, layer(total, sizes, _ATTEND))
    for example in range(len(joined)):
        for row in range(first_row[example], first_row[example + 1]):
            _add(code_gradient[row], upstream[example, sizes.scene :], shares[row, 0])
    upstream = _gate(
        _dense_back(rough, layer(weights, sizes, _REFINE), _gate(code_gradient, codes), layer(total, sizes, _REFINE)),
        rough,
    )
    # The features need no gradient, so only the bias's row is passed.
    _dense_back(people, layer(weights, sizes, _ENCODE)[-1:], upstream, layer(total, sizes, _ENCODE))
    return total
