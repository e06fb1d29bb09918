"""The lattice game: single games, long sequences, and the live controller. All data is simulated."""

import time
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.flat_lp import flat_value
from benchmarks.speed.row import Row, best_time_s
from tioc_ros.arrays import Floats
from tioc_ros.camera.features.presence import presence_vectors
from tioc_ros.camera.methods.paper.lattice import Lattice
from tioc_ros.camera.methods.paper.learned import PaperParameters
from tioc_ros.camera.methods.paper.training import lattice_objective
from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.camera.world.recording import demonstrations
from tioc_ros.game import Game, Objective, double_oracle, learn, solve_game
from tioc_ros.game.results import Certificate
from tioc_ros.settings.camera import Court, Limits
from tioc_ros.settings.paper import Paper
from tioc_ros.workflows.run import make_policy
from tioc_ros.workflows.train import train

# The solver was tuned on seeds 0 to 4.
SEED = 11
# One cell per tick², and two per tick: both cameras have the paper's 61 x 5 states.
PAPER_LIMITS, PAPER = Limits(20.0, 100.0), Paper(tick_s=0.1)


def paper_problem(sequences: int) -> tuple[Lattice, Floats, Objective]:
    """Return what `lattice_objective` does, for sequences of about 400 steps."""
    shown = demonstrations(simulate_game(SEED, sequences, 400, rate_hz=10.0))
    return lattice_objective(shown, Court(), PAPER_LIMITS, PAPER)


def measure() -> Iterator[Row]:
    lattice, mean_presence, objective = paper_problem(23)
    fit = learn(objective, Paper.gap_deg2)
    long_play = presence_vectors(simulate_game(SEED + 1, 1, 4000, rate_hz=10.0).players, Court())
    learned = PaperParameters(lattice, mean_presence, fit.weights)
    rewards = learned.rewards(learned.pull(long_play))
    yield from _single_games(objective.game, rewards)
    yield from _long_game(objective.game, rewards)
    yield _controller()


def check_converged(result: Certificate) -> None:
    assert result.converged, "a time counts only if the gap was reached"


def _single_games(game: Game, rewards: Floats) -> Iterator[Row]:
    """Hard w is the learned one, at which the adversary mixes most. Twice that nearly pins it to one path.

    At 0.9 of it, the adversary's policy has two peaks, at the lattice's ends: a hard case for Newton's method.
    """
    for name, scale, faster in (("w = 0", 0, 1), ("easy w", 2, 1), ("hard w", 1, 10), ("0.9 × hard w", 0.9, 1)):
        batch = np.split(scale * rewards, 10)[:3]
        ours_s, oracle_s = (_mean_time_s(solver, game, batch) for solver in (solve_game, double_oracle))
        start_s = time.perf_counter()
        is_solved = flat_value(game, batch[0], time_limit_s=oracle_s) is not None
        flat_s = time.perf_counter() - start_s if is_solved else np.inf
        peer = "Double oracle, quicker than the flat LP" if oracle_s < flat_s else "Flat LP"
        yield Row(f"One 400-step game, {name}", peer, ours_s, min(oracle_s, flat_s), faster=faster)


def _long_game(game: Game, rewards: Floats) -> Iterator[Row]:
    short = np.split(rewards, 10)
    long_s, short_s = _mean_time_s(solve_game, game, [rewards]), _mean_time_s(solve_game, game, short)
    yield Row("One 4,000-step game", "Itself at 400", long_s, short_s, at_most=12)
    long_mb, short_mb = (_peak_mb(lambda part=part: solve_game(game, part)) for part in (rewards, short[0]))
    yield Row("One 4,000-step game, memory", "Itself at 400", long_mb, short_mb, "MB", at_most=12)


def _mean_time_s(solver: Callable[..., Certificate], game: Game, batch: list[Floats]) -> float:
    return float(
        np.mean([best_time_s(lambda one=one: check_converged(solver(game, one, Paper.gap_deg2)), 2) for one in batch])
    )


def _peak_mb(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return peak_mb


def _controller() -> Row:
    """A minute of frames at 60 Hz, through the step that the controller node calls."""
    policy = make_policy(train([simulate_game(SEED, 23)], {"train.method": "paper"}), {})
    players, times_ms = simulate_game(SEED + 1, 1, 3600).players, []
    for frame in map(players.frame, range(3600)):
        start_s = time.perf_counter()
        policy.step(frame.time_s, [frame])
        times_ms.append(1e3 * (time.perf_counter() - start_s))
    work = f"One step of the paper's method, p99 (worst {max(times_ms):.1f} ms)"
    return Row(work, "A tick at 60 Hz", float(np.percentile(times_ms, 99)), 1e3 / 60, "ms", faster=1)
