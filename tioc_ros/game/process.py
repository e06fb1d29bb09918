"""A finite decision process: the paper's τ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tioc_ros.arrays import Bools, Floats, Ints
from tioc_ros.errors import InputError


@dataclass(frozen=True, eq=False)
class Process:
    """Action a in state s leads to next_state[a, o, s] with probability[a, o, s], for each outcome o.

    An action whose probabilities are all zero is not available in that state. `start` is the (states,) distribution
    of the first state; None lets the player choose it.

    `coordinates`, (states, k), are a few numbers that describe a state, such as place and speed. They change no result,
    only the fast solver's cost: without them it treats each state apart, which takes states³ per step.
    """

    next_state: NDArray[np.uint32]
    probability: Floats
    start: Floats | None = None
    coordinates: Floats | None = None

    def __post_init__(self) -> None:
        totals = self.probability.sum(axis=1)
        if not ((self.probability >= 0).all() and ((totals == 0) | (abs(totals - 1) < 1e-9)).all()):
            raise InputError("each action's probabilities must sum to 1, or be all 0 where it is not available")
        if not totals.any(axis=0).all():
            raise InputError(f"state {np.argmin(totals.any(axis=0))} has no action")
        if not (self.available == (totals > 0)).all():
            raise InputError("an available action's first outcome must have a probability above 0")
        targets = self.next_state
        if targets.shape != self.probability.shape or not 0 <= targets.min() <= targets.max() < self.states:
            raise InputError("next_state must hold one state for each probability")
        table = self.coordinates
        if table is not None and not (table.ndim == 2 and len(table) == self.states and np.isfinite(table).all()):
            raise InputError(f"coordinates must be finite and of shape ({self.states}, k), not {table.shape}")
        start = self.start
        if start is not None and not (
            start.shape == (self.states,) and start.min() >= 0 and abs(start.sum() - 1) < 1e-9
        ):
            raise InputError(f"start must be a distribution over the {self.states} states")

    @classmethod
    def from_transitions(
        cls, transitions: ArrayLike, start: ArrayLike | None = None, coordinates: Floats | None = None
    ) -> "Process":
        """Take τ(s' | s, a) as a (states, actions, states) array. A row of zeros is an action that is not available."""
        dense = np.asarray(transitions, dtype=float)
        if dense.ndim != 3 or dense.shape[0] != dense.shape[2] or dense.size == 0:
            raise InputError(f"transitions must have shape (states, actions, states), not {dense.shape}")
        return cls._from_state_major(*_packed(dense), start, coordinates)

    @classmethod
    def from_successors(
        cls, allowed: ArrayLike, start: ArrayLike | None = None, coordinates: Floats | None = None
    ) -> "Process":
        """Take a boolean (states, states) matrix of allowed moves. Action a goes to a state's a-th successor."""
        moves = np.asarray(allowed, dtype=float)
        if moves.ndim != 2 or moves.shape[0] != moves.shape[1] or moves.size == 0:
            raise InputError(f"the matrix of moves must be square, not {moves.shape}")
        if not (moves >= 0).all():
            raise InputError("the matrix of moves must hold true or false, not negative numbers or NaN")
        next_state, probability = _packed((moves > 0).astype(float))
        return cls._from_state_major(next_state[..., None], probability[..., None], start, coordinates)

    @classmethod
    def _from_state_major(
        cls, next_state: NDArray[np.intp], probability: Floats, start: ArrayLike | None, coordinates: Floats | None
    ) -> "Process":
        # States go last so that the sweeps run along them in vector registers.
        return cls(
            np.ascontiguousarray(next_state.transpose(1, 2, 0), dtype=np.uint32),
            np.ascontiguousarray(probability.transpose(1, 2, 0)),
            None if start is None else np.array(start, dtype=float),
            None if coordinates is None else np.array(coordinates, dtype=float),
        )

    @property
    def states(self) -> int:
        return int(self.probability.shape[2])

    @property
    def actions(self) -> int:
        return int(self.probability.shape[0])

    @property
    def available(self) -> Bools:
        """Whether each action may be taken in each state, (actions, states)."""
        return np.asarray(self.probability[:, 0] > 0)

    def check_path(self, path: Ints) -> None:
        """Raise InputError, naming the first impossible step, unless some policy can take this path of states."""
        if self.start is not None and self.start[path[0]] == 0:
            raise InputError(f"the process never starts in state {path[0]}")
        leads_there = (self.next_state[:, :, path[:-1]] == path[1:]) & (self.probability[:, :, path[:-1]] > 0)
        if not (is_possible := leads_there.any(axis=(0, 1))).all():
            step = int(is_possible.argmin())
            raise InputError(f"no action leads from state {path[step]} at step {step} to state {path[step + 1]}")

    def expected_next(self, values: Floats) -> Floats:
        """Return E[values[s'] | s, a] as (actions, states, k), for values (states, k)."""
        return np.asarray(np.einsum("aos,aosk->ask", self.probability, values[self.next_state]))


def _packed(dense: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Return the indices and values of the non-zero entries along the last axis, padded with zeros to one length."""
    width = max(1, int(np.count_nonzero(dense, axis=-1).max()))
    places = np.argsort(dense == 0, axis=-1, kind="stable")[..., :width]
    return places, np.take_along_axis(dense, places, axis=-1)
