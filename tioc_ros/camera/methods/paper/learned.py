"""The trained lattice game: w, and all that is needed to give the learner's mixed policy for any play."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Bools, Floats
from tioc_ros.camera.control.projection import project_track
from tioc_ros.camera.features.presence import presence_vectors
from tioc_ros.camera.methods.live.learned import LiveParameters
from tioc_ros.camera.methods.paper.fitting import presence_at, tick_times_s
from tioc_ros.camera.methods.paper.lattice import FEATURE_COUNT, Lattice
from tioc_ros.camera.methods.paper.predictor import PaperPredictor
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.recording import PRESENCE_SIZE, Players, Track, sequence_slices
from tioc_ros.camera.world.ticks import sequence_ticks
from tioc_ros.game import Equilibrium, solve_game
from tioc_ros.settings.camera import Control, Court, Limits
from tioc_ros.settings.paper import Paper
from tioc_ros.settings.resolved import Settings

# In cells² per step. The learner's mean path has settled well before this gap.
OFFLINE_GAP = 0.1


@dataclass(frozen=True, eq=False)
class PaperParameters:
    """`weights` is w, for φ = [θ, θ², θ̇, θ̇², θX, θ̇X] with θ from the lattice's centre and X less `mean_presence`."""

    method: ClassVar[str] = "paper"
    axes: ClassVar[tuple[str, ...]] = ("pan",)
    lattice: Lattice
    mean_presence: Floats
    weights: Floats
    forecast: LiveParameters | None = None
    """A live model whose "pan" is the pull. Models from before 0.3.0 have none."""

    def pull(self, presence: Floats) -> Floats:
        """Return the weight on θ at each tick, for one presence vector per tick. The play enters w·φ only there."""
        return np.asarray(self.lattice.features(presence - self.mean_presence).mixing[:, :, 0] @ self.weights)

    def pull_over(self, players: Players, court: Court) -> tuple[Floats, Floats]:
        """Return the ticks of unbroken play, and the pull at each."""
        time_s, tick_s = players.time_s, self.lattice.tick_s
        ticks_s = tick_times_s(time_s[0], time_s[-1], tick_s)
        return ticks_s, self.pull(presence_at(ticks_s, tick_s, time_s, presence_vectors(players, court)))

    def rewards(self, pull: Floats) -> Floats:
        """Return w·φ, (steps, states)."""
        return np.asarray(np.outer(pull, self.lattice.basis[:, 0]) + self.lattice.basis[:, 1:] @ self.weights[1:4])

    def equilibrium(self, presence: Floats, limits: Limits) -> Equilibrium:
        """Return both mixed policies for one presence vector per tick. See `lattice.learner_pan_deg`."""
        return solve_game(self.lattice.game(limits), self.rewards(self.pull(presence)), Paper.gap_deg2)

    def offline_track(self, players: Players, court: Court, limits: Limits) -> Track:
        """Return advLearn: the mean of the learner's policy in each whole sequence's game. It sees the future.

        The mean is drawn at the control rate, and its corners are rounded to the limits.
        """
        game, pan_deg = self.lattice.game(limits), self.lattice.learner_pan_deg(limits)
        times_s, pans_deg = [control_s for control_s, _ in sequence_ticks(players.time_s, Control.rate_hz)], []
        for frames, control_s in zip(sequence_slices(players.time_s), times_s, strict=True):
            ticks_s, pull = self.pull_over(players.part(frames), court)
            policy = solve_game(game, self.rewards(pull), OFFLINE_GAP * self.lattice.cell_deg**2).learner
            pans_deg.append(np.interp(control_s, ticks_s, policy.mean(pan_deg)))
        return project_track(Track(np.concatenate(times_s), np.concatenate(pans_deg)), limits)

    def transition_masks(self, limits: Limits) -> tuple[Bools, Bools]:
        """Return the operator's and the learner's allowed transitions, both over the operator's states."""
        operator, learner = self.lattice.operator, self.lattice.learner(limits)
        state = self.lattice.operator_state(learner.angle, learner.speed)
        before, after = np.nonzero(learner.allowed)
        mask = np.zeros_like(operator.allowed)
        mask[state[before], state[after]] = True
        return operator.allowed, mask

    def predictor(self, model: Model, settings: Settings) -> PaperPredictor:
        return PaperPredictor(self, model, settings)

    def to_stored(self) -> tuple[dict[str, Any], Mapping[str, NDArray[Any]]]:
        lattice = self.lattice
        grid = lattice.centre_deg, lattice.cell_deg, lattice.angles, lattice.tick_s, lattice.class_cells
        described, arrays = self.forecast.to_stored() if self.forecast else ({}, {})
        return described, arrays | {
            "weights": self.weights,
            "mean_presence": self.mean_presence,
            "grid": np.array(grid),
            "operator_moves": lattice.operator_moves,
        }

    @classmethod
    def from_stored(cls, described: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> "PaperParameters":
        weights, mean_presence, grid = (arrays[name].astype(float) for name in ("weights", "mean_presence", "grid"))
        moves = arrays["operator_moves"].astype(bool)
        shapes_fit = weights.shape == (FEATURE_COUNT,) and mean_presence.shape == (PRESENCE_SIZE,) and moves.ndim == 2
        if not (shapes_fit and np.isfinite(np.r_[weights, mean_presence, grid]).all() and grid[-1] >= 1):
            raise ValueError("the lattice game's arrays do not fit together")
        centre_deg, cell_deg, angles, tick_s, class_cells = grid.tolist()
        # The settings' own bounds keep a damaged file from asking for a huge lattice.
        Paper(angles=int(angles), speeds=len(moves), tick_s=tick_s)
        if cell_deg <= 0:
            raise ValueError("the lattice's cell is not positive")
        lattice = Lattice(centre_deg, cell_deg, int(angles), tick_s, class_cells, moves)
        return cls(
            lattice, mean_presence, weights, LiveParameters.from_stored(described, arrays) if described else None
        )
