"""Policies, and the best response to rewards (equation 2)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from tioc_ros.arrays import Floats, Ints
from tioc_ros.errors import InputError
from tioc_ros.game.process import Process
from tioc_ros.game.response import Response


@dataclass(frozen=True, eq=False)
class MixedPolicy:
    """A stochastic policy, held as the probability of each state and action at each step.

    `flows` is sparse, (steps, states × actions). The last step takes no action; its states are stored under action 0.
    """

    process: Process
    flows: sparse.csr_array

    @classmethod
    def of(cls, response: Response) -> "MixedPolicy":
        flows = response.flows()
        return cls(response.process, sparse.csr_array(flows.reshape(len(flows), -1)))

    @classmethod
    def mixing(cls, parts: Iterable[tuple[float, "MixedPolicy"]]) -> "MixedPolicy":
        """Return the mixture of several policies: it draws one of them by weight, and follows it throughout."""
        (weight, first), *others = parts
        return cls(first.process, sum((share * one.flows for share, one in others), weight * first.flows))

    @property
    def steps(self) -> int:
        return int(self.flows.shape[0])

    @cached_property
    def _state_of_column(self) -> Ints:
        return np.repeat(np.arange(self.process.states), self.process.actions)

    def mean(self, values: Floats) -> Floats:
        """Return the expectation at each step of per-state values, (states,) or (states, k)."""
        return np.asarray(self.flows @ values[self._state_of_column])

    def total(self, rewards: Floats) -> float:
        """Return the expected sum of rewards, (steps, states)."""
        step = np.repeat(np.arange(self.steps), np.diff(self.flows.indptr))
        return float(self.flows.data @ rewards[step, self._state_of_column[self.flows.indices]])

    @property
    def occupancy(self) -> Floats:
        """P(s_t), (steps, states)."""
        return np.asarray(self.flows.toarray().reshape(self.steps, self.process.states, -1).sum(axis=2))

    def action_probabilities(self, step: int, state: int) -> Floats:
        """Return π_t(a | s), (actions,)."""
        if not 0 <= step < self.steps - 1:
            raise InputError(f"actions are taken at steps 0 to {self.steps - 2}, not {step}")
        flows = self._flows_at(step)[state]
        if not flows.any():
            raise InputError(f"the policy never reaches state {state} at step {step}")
        return np.asarray(flows / flows.sum())

    def sample(self, random: np.random.Generator) -> Ints:
        """Draw one path of states, (steps,)."""
        process, first = self.process, self._flows_at(0).sum(axis=1)
        path = [random.choice(process.states, p=first / first.sum())]
        for step in range(self.steps - 1):
            action = random.choice(process.actions, p=self.action_probabilities(step, path[-1]))
            outcomes = action, slice(None), path[-1]
            path.append(int(random.choice(process.next_state[outcomes], p=process.probability[outcomes])))
        return np.array(path, dtype=np.int64)

    def _flows_at(self, step: int) -> Floats:
        row, flows = slice(*self.flows.indptr[step : step + 2]), np.zeros(self.flows.shape[1])
        flows[self.flows.indices[row]] = self.flows.data[row]
        return flows.reshape(self.process.states, -1)


def best_response(process: Process, rewards: Floats) -> tuple[float, MixedPolicy]:
    """Return the highest expected total of `rewards`, (steps, states), and a deterministic policy that earns it."""
    response = Response(process, checked_rewards(process, rewards).copy())
    return response.value, MixedPolicy.of(response)


def checked_rewards(process: Process, rewards: Floats) -> Floats:
    """Return rewards as a finite (steps, states) array."""
    array = np.ascontiguousarray(rewards, dtype=float)
    if array.ndim != 2 or len(array) == 0 or array.shape[1] != process.states or not np.isfinite(array).all():
        raise InputError(f"rewards must be finite and of shape (steps, {process.states}), not {array.shape}")
    return array
