"""One player's best response to fixed rewards: exact, or soft (entropy-regularised)."""

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.game.process import Process
from tioc_ros.game.sweeps import back_up, propagate

_NO_FLOWS = np.empty((0, 0, 0))


class Response:
    """The policy that maximises expected reward plus `temperature` times its causal entropy; at 0, a best response.

    `rewards`, (steps, states), is overwritten with the value of each state at each step.
    """

    def __init__(self, process: Process, rewards: Floats, temperature: float = 0.0) -> None:
        self.process, self._values, self._temperature = process, rewards, float(temperature)
        back_up(process.next_state, process.probability, rewards, self._temperature)

    @property
    def value(self) -> float:
        """The expected value of the first state: at temperature 0, the most reward that any policy can expect."""
        return float(self._first_states() @ self._values[0])

    def occupancy(self, flows: Floats = _NO_FLOWS) -> Floats:
        """Return P(s_t), (steps, states). Fill `flows`, if given."""
        nothing = np.empty((0, self.process.actions, self.process.states))
        return self.visits(np.empty((0, self.process.states)), nothing, flows)[0]

    def flows(self) -> Floats:
        """Return P(s_t, a_t), (steps, states, actions). The last step's states are stored under action 0."""
        flows = np.zeros((*self._values.shape, self.process.actions))
        flows[-1, :, 0] = self.occupancy(flows)[-1]
        return flows

    def visits(self, here: Floats, there: Floats, flows: Floats = _NO_FLOWS) -> tuple[Floats, Floats]:
        """Return P(s_t), (steps, states), and the second moments of `here` and `there`, as `propagate` defines them."""
        process, values, size = self.process, self._values, len(here)
        occupancy, products = np.zeros(values.shape), np.zeros((len(values), 2, size, size))
        occupancy[0] = self._first_states()
        propagate(
            process.next_state, process.probability, values, self._temperature, occupancy, flows, here, there, products
        )
        return occupancy, products

    def _first_states(self) -> Floats:
        if self.process.start is not None:
            return self.process.start
        first = self._values[0]
        if self._temperature > 0:
            weights = np.exp((first - first.max()) / self._temperature)
        else:
            weights = np.arange(len(first)) == first.argmax()
        return np.asarray(weights / weights.sum())
