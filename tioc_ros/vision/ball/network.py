"""A small convolutional network that tells the ball from all else that moves, and how it is fitted.

It sees a picture in which the ball is `BALL_PX` wide, with the empty scene behind it: six channels of bytes. For each
square of `PATCH_PX`, every `STRIDE_PX`, it gives the log-odds of a ball in the middle, and the ball's offset.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from tioc_ros.adam import adam_step
from tioc_ros.arrays import Floats32
from tioc_ros.video.picture import Picture

BALL_PX, PATCH_PX, STRIDE_PX = 9, 24, 4
EXAMPLES = 12
# Side, stride, and channels in and out.
LAYERS = ((4, 2, 6, 16), (3, 2, 16, 32), (3, 1, 32, 32), (3, 1, 32, 48), (1, 1, 48, 3))
SHAPES = [(side * side * ins + 1, outs) for side, _, ins, outs in LAYERS]
Network = list[Floats32]
"""Each layer's weights, of `SHAPES`. The last row is the bias."""
# The real ball is among the patches that are said to have none. Past these log-odds, the network is believed.
_FORGIVEN = 4.0
_OFFSET_WEIGHT = 0.1
_RATE, _DECAY = 4e-3, 0.05
# From the picture and the empty scene to brightness and two colours, of the picture and of its difference.
_COLOURS = np.array([[0.3, 2, -1], [0.4, -1, -1], [0.3, -1, 2]]) / 64
_INPUTS = np.block([[_COLOURS, _COLOURS], [0 * _COLOURS, -_COLOURS]]).astype(np.float32)
on_one_core = ThreadpoolController().wrap(limits=1, user_api="blas")
"""A decorator. On products as small as these, more threads only spin."""


class LearnedBall(NamedTuple):
    sport: str
    network: Network
    examples: Picture
    """(n, side, side, 3): some of what it takes for the ball, for a person to check."""

    def gallery(self) -> Picture:
        """Return the examples in two rows, enlarged."""
        rows = np.resize(self.examples, (2, EXAMPLES // 2, *self.examples.shape[1:]))
        return np.vstack([np.hstack(list(row)) for row in rows]).repeat(4, axis=0).repeat(4, axis=1)


class Batch(NamedTuple):
    """Patches, of which the first have a ball, at (balls, 2) offsets."""

    patches: Picture | Floats32
    offsets_px: Floats32


def new_network(random: np.random.Generator) -> Network:
    return [random.normal(0, np.sqrt(1 / shape[0]), shape).astype(np.float32) for shape in SHAPES]


def heat_map(network: Network, pictures: Picture | Floats32, kept: list[Floats32] | None = None) -> Floats32:
    """From (n, height, width, 6) to (n, rows, columns, 3). Each layer adds its input and its windows to `kept`."""
    values: Floats32 = ((pictures.reshape(-1, 6) - np.float32(110)) @ _INPUTS).reshape(pictures.shape)
    for weights, (side, stride, _, outs) in zip(network, LAYERS, strict=True):
        # What `sliding_window_view` gives, in a tenth of the time.
        count, height, width, ins = values.shape
        picture, down, across, channel = np.array(values.strides).tolist()
        shape = count, (height - side) // stride + 1, (width - side) // stride + 1, side, side * ins
        windows = np.ndarray(shape, values.dtype, values, 0, (picture, stride * down, stride * across, down, channel))
        rows = windows.reshape(-1, len(weights) - 1)
        if kept is not None:
            kept += [values, rows]
        values = (rows @ weights[:-1]).reshape(*shape[:3], outs)
        values += weights[-1]
        if weights is not network[-1]:
            np.maximum(values, 0, out=values)
    return np.asarray(values)


def loss_and_gradient(network: Network, batch: Batch) -> tuple[float, Network]:
    """The loss is the cross entropy, bounded for patches with no ball, plus the squared error of the offsets."""
    kept: list[Floats32] = []
    outputs, balls = heat_map(network, batch.patches, kept).reshape(-1, 3), len(batch.offsets_px)
    yes, no, misses_px = outputs[:balls, 0], outputs[balls:, 0], outputs[:balls, 1:] - batch.offsets_px
    loss = np.logaddexp(0, -yes).sum() + (np.logaddexp(0, no) - np.logaddexp(0, no - _FORGIVEN)).sum()
    slopes, gradient = np.zeros_like(outputs), list[Floats32]()
    slopes[:, 0] = np.concatenate([-expit(-yes), expit(no) - expit(no - _FORGIVEN)])
    slopes[:balls, 1:] = _OFFSET_WEIGHT * misses_px
    for weights, (side, stride, ins, _) in zip(network[::-1], LAYERS[::-1], strict=True):
        rows, values = kept.pop(), kept.pop()
        gradient.insert(0, np.vstack([rows.T @ slopes, slopes.sum(axis=0)]))
        if kept:
            places = (values.shape[1] - side) // stride + 1
            spread, below = (slopes @ weights[:-1].T).reshape(-1, places, places, side, side, ins), 0 * values
            for v, u in np.ndindex(side, side):
                below[:, v : v + stride * places : stride, u : u + stride * places : stride] += spread[:, :, :, v, u]
            slopes = (below * (values > 0)).reshape(-1, ins)
    return float(loss + _OFFSET_WEIGHT * (misses_px**2).sum() / 2), gradient


@on_one_core
def fitted(network: Network, batches: Iterable[Batch], steps: int) -> Network:
    """Go on from `network` by Adam with weight decay, at a rate that rises and then falls to nothing."""
    network = [weights.copy() for weights in network]
    moments = [np.zeros((2, weights.size), np.float32) for weights in network]
    for step, batch in zip(range(1, steps + 1), batches, strict=False):
        rate = _RATE * min(step / 50, 1.0, 2 * (1 - step / steps))
        gradient = loss_and_gradient(network, batch)[1]
        for weights, own, slope in zip(network, moments, gradient, strict=True):
            adam_step(weights.reshape(-1), own, slope.ravel(), rate, _DECAY, step)
    return network
