"""Trains networks, by gradient descent, on what a forecaster's linear part leaves."""

import math
import os
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tioc_ros import progress
from tioc_ros.adam import adam_step
from tioc_ros.arrays import Ints
from tioc_ros.camera.features.tracker import MAX_PEOPLE
from tioc_ros.camera.methods.live.examples import Task
from tioc_ros.camera.methods.live.forecaster import Forecaster
from tioc_ros.camera.methods.live.network import forward, gather, gradient, initial_weights
from tioc_ros.camera.methods.live.recipe import HORIZONS_S

_BATCH, _WARM_UP_STEPS, _NOISE_POOL = 128, 50, 4096
# What a network's output of 1 stands for.
_UNIT = 0.25
# The near future decides the command; the far future only says when to start.
_HORIZON_WEIGHTS = 1 / (1 + (HORIZONS_S / 1.6) ** 2)
_OTHER_RIGS_WEIGHT = 0.2
# Dropout: the share of the people who are hidden at each step.
_HIDDEN_SHARE = 0.1


class Job(NamedTuple):
    """One network to train on the `chosen` examples. It goes on from one of those of `start`, if that has any."""

    start: Forecaster
    chosen: Ints
    steps: int
    learning_rate: float
    weight_decay: float
    scene_noise: float
    """Noise on the scene's features makes a network rely on the people, who vary more."""


def train_networks(task: Task, members: list[Job], others: list[Job], rng: np.random.Generator) -> list[Forecaster]:
    """Return the mean of the `members`, which share a start, and then the forecaster of each other job."""
    jobs, count = members + others, len(members)
    stop, rngs = threading.Event(), rng.spawn(len(jobs))
    # The jobs differ in length, and a spare thread keeps every core busy to the end.
    with ThreadPoolExecutor((os.cpu_count() or 1) + 1) as pool:
        try:
            running = [pool.submit(_descend, task, job, turn, rngs[turn], stop) for turn, job in enumerate(jobs)]
            while unfinished := wait(running, 0.5).not_done:
                progress.report(f"Learning from the {task.kind}", 1 - len(unfinished) / len(jobs))
        finally:
            # Ctrl-C must not wait for the other jobs.
            stop.set()
    fits = [one.result() for one in running]
    shares = [one.mixed(np.eye(one.layers.outputs) / count).networks for one in fits[:count]]
    return [replace(fits[0], networks=np.concatenate(shares)), *fits[count:]]


def _descend(task: Task, job: Job, turn: int, rng: np.random.Generator, stop: threading.Event) -> Forecaster:
    start, inputs, sizes, count = job.start, task.examples.inputs, job.start.layers, len(job.start.networks)
    same = np.eye(sizes.outputs)
    weights = start.mixed(same * count / _UNIT).networks[turn % count] if count else initial_weights(sizes, rng)
    moments = np.zeros((2, len(weights)), np.float32)
    linear = inputs.scene @ start.linear[:-1].astype(np.float32) + start.linear[-1].astype(np.float32)
    rig_weights = np.where(np.arange(len(task.crossing_s)) == task.own_rig, 1.0, _OTHER_RIGS_WEIGHT)
    output_weights = np.kron(rig_weights, _HORIZON_WEIGHTS)
    noise = rng.standard_normal((_NOISE_POOL + _BATCH, sizes.scene), np.float32) * np.float32(job.scene_noise)
    shown = rng.random(_NOISE_POOL + _BATCH * MAX_PEOPLE) >= _HIDDEN_SHARE
    for step, first in enumerate(rng.integers(_NOISE_POOL, size=job.steps).tolist(), 1):
        if stop.is_set():
            break
        samples = job.chosen[rng.integers(len(job.chosen), size=_BATCH)]
        batch = gather(sizes, inputs, samples)
        batch.scene[:] += noise[first : first + _BATCH]
        batch.people[:, sizes.trust : sizes.trust + 1] *= shown[first : first + len(batch.people), None]
        passed = forward(weights, sizes, batch)
        slope = task.slope(linear[samples] + _UNIT * passed[0], samples) * output_weights
        steepest = gradient(weights, sizes, batch, passed, slope.astype(np.float32))
        # The gradient is normalised, or the few batches with a fast break would dominate.
        steepest /= math.sqrt(steepest @ steepest) + 1e-9
        rate = job.learning_rate * min(step / _WARM_UP_STEPS, 1 - step / job.steps)
        adam_step(weights, moments, steepest, rate, job.weight_decay, step)
    return replace(replace(start, networks=weights[None]).mixed(same * _UNIT), linear=start.linear)
