"""The live method's training, each step against something independent."""

import dataclasses

import numpy as np
import pytest

from tioc_ros.adam import adam_step
from tioc_ros.camera.methods.live.examples import MIRRORS, Clip, Lesson, Task, make_examples
from tioc_ros.camera.methods.live.linear import adapted
from tioc_ros.camera.methods.live.recipe import FEATURES, HORIZONS_S
from tioc_ros.camera.methods.live.targets import PanLimits, pan_task
from tioc_ros.camera.methods.ridge import ridge
from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.settings.camera import Court


@pytest.fixture(scope="module")
def clip():
    return Clip(Court(), simulate_game(0, 1, 1500, 5.0).players, None)


@pytest.fixture(scope="module")
def examples(clip):
    return make_examples([clip], FEATURES["positions"], np.random.default_rng(0), MIRRORS[:1])


def test_ridge_is_least_squares_on_the_rows_that_each_horizon_knows():
    rng = np.random.default_rng(0)
    inputs, targets, penalty = rng.normal(size=(40, 3)), rng.normal(size=(40, 2, 4)), np.array([0.5, 2.0, 9.0])
    for horizon in range(4):
        targets[40 - 7 * horizon :, :, horizon] = np.nan
    weights = ridge(inputs, targets, penalty)
    for horizon in range(4):
        known = slice(40 - 7 * horizon)
        padded = np.vstack([inputs[known], np.diag(penalty**0.5)]), np.pad(targets[known, :, horizon], ((0, 3), (0, 0)))
        assert weights[..., horizon] == pytest.approx(np.linalg.lstsq(*padded, rcond=None)[0])


def test_adam_finds_a_badly_scaled_minimum_and_decays_an_idle_weight():
    weights, moments = np.float32([0, 0, 1]), np.zeros((2, 3), np.float32)
    curvature, least = np.float32([100, 0.1, 0]), np.float32([2, -1, 0])
    for step in range(1, 1001):
        adam_step(weights, moments, curvature * (weights - least), 0.02 * (1 - step / 1000), 0.01, step)
    assert weights == pytest.approx([2, -1, np.exp(-0.01 * 0.01 * 1000)], abs=0.01)


def test_a_known_gain_timing_and_zero_are_recovered(examples):
    earlier = read_model(BUILTIN).learned.forecasters["people"]["pan"].for_rigs(np.array([2.5]))
    everything = examples.without(None)
    forecasts = earlier.forecast(examples.inputs, everything)
    targets = 0.8 * forecasts - 0.4 * np.gradient(forecasts, HORIZONS_S, axis=1) + 0.1
    task = Task(dataclasses.replace(examples, duration_s=1e6), "people", targets, np.array([2.5]))
    assert adapted(task, everything, earlier).forecast(examples.inputs, everything) == pytest.approx(targets, abs=1e-3)


@pytest.mark.parametrize(("speed", "least_s", "most_s"), [(0.3, -0.01, 0.01), (0.1, 0.3, 0.91)], ids=["quick", "slow"])
def test_only_a_rig_that_its_limits_hold_back_is_taught_a_head_start(clip, examples, speed, least_s, most_s):
    time_s = np.arange(0, 300, 0.05)
    lesson = Lesson([clip], {"pan": [(time_s, 0.7 * np.sin(time_s / 3))]})
    task = pan_task(examples, "people", lesson, PanLimits(speed, 0.5))
    inner = (examples.time_s > 30) & (examples.time_s < 30 + 12 * 6 * np.pi)
    taught, angle = task.targets[inner, task.own[0]], examples.time_s[inner] / 3
    assert least_s < 3 * np.arctan2(taught @ np.cos(angle), taught @ np.sin(angle)) < most_s
