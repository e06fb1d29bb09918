"""Lockstep replay through the player, the controller and the evaluator, from the first command to the last."""

from collections.abc import Iterator

import numpy as np

from benchmarks.speed.row import Row
from benchmarks.stage import simulated_model, watched_replay
from tioc_ros.camera.simulator.game import simulate_game

RATE_HZ = 60


def measure() -> Iterator[Row]:
    with simulated_model() as model:
        for minutes in (2, 20):
            progress, _ = watched_replay(model, simulate_game(minutes, 1, minutes * 60 * RATE_HZ, RATE_HZ))
            wall_s, game_s = np.ptp(progress[:, :2], axis=0)
            yield Row(
                f"Lockstep replay, {minutes} min of players at {RATE_HZ} Hz", "Real time", wall_s, game_s, faster=20
            )
