"""Training the lattice game, on simulated play. To show 100×, the peer has to run for 100 times as long as we do."""

import time
from collections.abc import Iterator

from benchmarks.speed.game import check_converged, paper_problem
from benchmarks.speed.row import Row, best_time_s
from tioc_ros.game import Objective, learn
from tioc_ros.game.gradient import gradient_steps
from tioc_ros.settings.paper import Paper


def measure() -> Iterator[Row]:
    objective = paper_problem(23)[2]
    fit = learn(objective, Paper.gap_deg2)
    usual_s = _training_s(objective)
    yield _against_algorithm_2(objective, fit.upper, usual_s)
    tenfold_s = _training_s(paper_problem(230)[2])
    yield Row("Paper training, 230 × 400 steps", "Itself on 23", tenfold_s, usual_s, at_most=12)


def _training_s(objective: Objective) -> float:
    return best_time_s(lambda: check_converged(learn(objective, Paper.gap_deg2)), 1)


def _against_algorithm_2(objective: Objective, optimum_deg2: float, training_s: float) -> Row:
    """The peer need only reach our objective, not our gap. It is stopped after 100 times as long as we took."""
    start_s = time.perf_counter()
    for fit in gradient_steps(objective, Paper.gap_deg2):
        peer_s, arrived = time.perf_counter() - start_s, fit.upper <= optimum_deg2
        if arrived or peer_s > 100 * training_s:
            break
    peer = f"Algorithms 1 and 2, at objective {fit.upper:.3f} against {optimum_deg2:.3f}"
    return Row("Paper training, 23 × 400 steps", peer, training_s, peer_s, faster=100, peer_was_capped=not arrived)
