"""Learn the weights w of the paper's game, and the forecast with which it is played live."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.features.presence import presence_vectors
from tioc_ros.camera.features.stream import FeatureStream
from tioc_ros.camera.methods.live.forecaster import Forecaster
from tioc_ros.camera.methods.live.learned import FEATURES_OF, LiveParameters
from tioc_ros.camera.methods.live.network import weight_count
from tioc_ros.camera.methods.live.recipe import FEATURES, layers_for
from tioc_ros.camera.methods.paper.fitting import fit_lattice, presence_at
from tioc_ros.camera.methods.paper.lattice import FEATURE_COUNT, Lattice
from tioc_ros.camera.methods.paper.learned import PaperParameters
from tioc_ros.camera.methods.paper.predictor import game_offsets_s
from tioc_ros.camera.methods.ridge import ridge
from tioc_ros.camera.world.recording import Demonstration, Detections, Players
from tioc_ros.game import Example, Objective, learn, learn_by_gradient, loss_bound
from tioc_ros.settings.camera import Court, Limits
from tioc_ros.settings.paper import Paper
from tioc_ros.settings.resolved import Settings

# Longer sequences are cut, so that the cores share the work and a sweep stays in the cache.
MAX_STEPS = 400
STATE_PENALTY = 0.01
# The forecast's samples, and its ridge penalties in seconds of play. A short lesson leans on the players' bearing.
SPACING_S, LINE_PENALTY_S, SCENE_PENALTY_S = 0.19, 0.02, {"presence": 6.0, "people": 60.0}
_log = logging.getLogger(__name__)


def train_paper(demonstrations: Sequence[Demonstration], settings: Settings) -> tuple[PaperParameters, dict[str, Any]]:
    """Return the learned game, and a summary of its training."""
    paper, court, limits = settings.paper, settings.court, settings.limits
    lattice, mean_presence, objective = lattice_objective(demonstrations, court, limits, paper)
    _describe(lattice, limits)
    fit = (learn if paper.solver == "newton" else learn_by_gradient)(objective, paper.gap_deg2, paper.max_iterations)
    bound_deg2 = loss_bound(objective, fit).loss
    _log.info("Objective %.3f deg^2 per step, within %.2g of the optimum", fit.upper, fit.gap)
    _log.info("Bound: %.2f deg^2 per step on these plays, for any operator with the same moments", bound_deg2)
    summary = {
        "lattice": f"{lattice.angles} angles x {lattice.speeds} speeds",
        "cell_deg": round(lattice.cell_deg, 4),
        "tick_s": round(lattice.tick_s, 4),
        "solver": paper.solver,
        "iterations": fit.iterations,
        "converged": fit.converged,
        "objective_deg2": round(fit.upper, 4),
        "gap_deg2": round(fit.gap, 5),
        "bound_deg2": round(bound_deg2, 3),
        "weight_on_pan_squared": round(float(fit.weights[1]), 4),
    }
    learned, clips = PaperParameters(lattice, mean_presence, fit.weights), [shown.players for shown in demonstrations]
    kinds = ["presence", "people"] if all(isinstance(players, Detections) for players in clips) else ["presence"]
    forecasters = {kind: {"pan": _pull_forecaster(learned, clips, court, kind)} for kind in kinds}
    return replace(learned, forecast=LiveParameters(FEATURES, forecasters)), summary


def _pull_forecaster(learned: PaperParameters, clips: Sequence[Players], court: Court, kind: str) -> Forecaster:
    """Regress the pull around each frame on the live method's features. The operator's pan plays no part."""
    features, offsets_s = FEATURES[FEATURES_OF[kind]], game_offsets_s(learned.lattice.tick_s)
    parts = []
    for players in clips:
        wanted = np.diff(players.time_s // SPACING_S, prepend=np.nan) != 0
        seen, used = FeatureStream(features, court).run(players, None, np.zeros_like(wanted), wanted)
        pull = np.interp(players.time_s[used, None] + offsets_s, *learned.pull_over(players, court), right=np.nan)
        parts.append((np.c_[seen.scene, np.ones(len(pull))], pull))
    inputs, pulls = map(np.concatenate, zip(*parts, strict=True))
    penalty_s = [LINE_PENALTY_S if " line" in name else SCENE_PENALTY_S[kind] for name in features.scene]
    linear = ridge(inputs, pulls, np.array([*penalty_s, 1e-6]) / SPACING_S)
    layers = layers_for(kind, len(offsets_s))
    return Forecaster(offsets_s, np.ones(1), linear, layers, np.empty((0, weight_count(layers)), np.float32))


def lattice_objective(
    demonstrations: Sequence[Demonstration], court: Court, limits: Limits, paper: Paper
) -> tuple[Lattice, Floats, Objective]:
    """Return the fitted lattice, the mean presence vector that is subtracted from X, and Theorem 2's objective."""
    lattice, paths = fit_lattice([shown.pan for shown in demonstrations], limits, paper)
    presences = [
        presence_at(path.time_s, lattice.tick_s, shown.players.time_s, presence_vectors(shown.players, court))
        for shown, path in zip(demonstrations, paths, strict=True)
    ]
    mean_presence = np.concatenate(presences).mean(axis=0)
    examples = []
    for path, presence in zip(paths, presences, strict=True):
        states = lattice.operator_state(path.angle, path.move_cells)
        for steps in np.array_split(np.arange(len(states)), -(-len(states) // MAX_STEPS)):
            examples.append(Example(lattice.features(presence[steps] - mean_presence), states[steps]))
    if paper.max_training_steps is not None:
        examples = _even_sample(examples, paper.max_training_steps)
    duration_s = sum(example.features.steps for example in examples) * lattice.tick_s
    penalty = np.full(FEATURE_COUNT, paper.penalty_s / duration_s)
    # As with a regression's intercept, the weights on the camera's own state need no shrinking.
    penalty[:4] = np.minimum(penalty[:4], STATE_PENALTY)
    return lattice, mean_presence, Objective(lattice.game(limits), examples, penalty)


def _even_sample(examples: list[Example], max_steps: int) -> list[Example]:
    """Return evenly spread examples, of about `max_steps` steps in all."""
    share = max_steps / sum(example.features.steps for example in examples)
    if share >= 1:
        return examples
    count = max(int(share * len(examples)), 1)
    _log.info("Learning w from %d of %d pieces, evenly spread; see paper.max_training_steps", count, len(examples))
    return [examples[index * len(examples) // count] for index in range(count)]


def _describe(lattice: Lattice, limits: Limits) -> None:
    speed_cells, accel_cells = lattice.reach(limits)
    speed_deg_s = speed_cells * lattice.cell_deg / lattice.tick_s
    accel_deg_s2 = accel_cells * lattice.cell_deg / lattice.tick_s**2
    _log.info(
        "Lattice: %d cells of %.3g deg, a step every %.3g s; on it the learner reaches %.3g deg/s and %.3g deg/s^2",
        *(lattice.angles, lattice.cell_deg, lattice.tick_s, speed_deg_s, accel_deg_s2),
    )
    if speed_deg_s > 1.001 * limits.max_speed_deg_s or accel_deg_s2 > 1.001 * limits.max_accel_deg_s2:
        _log.warning(
            "One cell per tick is already past the rig's limits, so the game overrates the rig (tracks still keep "
            "them): raise paper.tick_s or lower paper.cell_deg"
        )
