"""The compiled sweeps over time: value iteration backwards, and the state distribution forwards."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tioc_ros.arrays import Floats

# e^-30 is far under every tolerance: an action or a state so unlikely is left out.
NEGLIGIBLE_LOG = -30.0
NEGLIGIBLE = 1e-13
UNAVAILABLE = -1e300

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz", "nnan", "ninf"})


@compiled
def _exp(x: float) -> float:
    """e^x for x <= 0, to 1e-10 or better, as a polynomial: unlike the library's, it runs in vector registers."""
    y = max(x, NEGLIGIBLE_LOG) * (1 / 64)
    e = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720 + y * (1 / 5040)))))))
    e *= e
    e *= e
    e *= e
    e *= e
    e *= e
    return e * e if x > NEGLIGIBLE_LOG else 0.0


@compiled
def back_up(next_state: NDArray[np.uint32], probability: Floats, values: Floats, temperature: float) -> None:
    """Turn rewards (steps, states) into values, in place: V_t(s) = r_t(s) + τ log Σ_a exp(E[V_t+1 | s, a] / τ).

    At τ = 0 that is the maximum over actions: plain value iteration.
    """
    actions, outcomes, states = probability.shape
    worth, best, total = np.empty((actions, states)), np.empty(states), np.empty(states)
    for step in range(len(values) - 2, -1, -1):
        later, now = values[step + 1], values[step]
        for a in range(actions):
            for s in range(states):
                chance = probability[a, 0, s]
                worth[a, s] = chance * later[next_state[a, 0, s]] + (0.0 if chance > 0 else UNAVAILABLE)
            for o in range(1, outcomes):
                for s in range(states):
                    worth[a, s] += probability[a, o, s] * later[next_state[a, o, s]]
            for s in range(states):
                best[s] = max(best[s], worth[a, s]) if a else worth[a, s]
        for s in range(states):
            now[s] += best[s]
            total[s] = 0.0
        if temperature > 0:
            coldness = 1 / temperature
            for a in range(actions):
                for s in range(states):
                    total[s] += _exp((worth[a, s] - best[s]) * coldness)
            for s in range(states):
                if total[s] > 1:
                    now[s] += temperature * math.log(total[s])


@compiled
def spread(
    next_state: NDArray[np.uint32],
    probability: Floats,
    values: Floats,
    temperature: float,
    occupancy: Floats,
    flows: Floats,
    here: Floats,
    there: Floats,
    products: Floats,
) -> None:
    """Fill occupancy[1:] from occupancy[0], under the policy π(a | s) ∝ exp(E[V_t+1 | s, a] / τ).

    At τ = 0 the first best action is taken. The outputs start as zeros, and two may be left empty:
    flows (steps, states, actions) gets P(s_t, a_t). With here (states, d) and there (actions, states, d),
    products (steps, 2, d, d) gets E[here thereᵀ] and, if the process is stochastic, E[there thereᵀ].
    """
    actions, outcomes, states = probability.shape
    size = here.shape[1]
    worth, pull = np.empty(actions), np.empty(size)
    coldness = 1 / temperature if temperature > 0 else 0.0
    for step in range(len(values) - 1):
        for s in range(states):
            mass = occupancy[step, s]
            if mass < NEGLIGIBLE:
                continue
            best = 0
            for a in range(actions):
                worth[a] = 0.0 if probability[a, 0, s] > 0 else UNAVAILABLE
                for o in range(outcomes):
                    worth[a] += probability[a, o, s] * values[step + 1, next_state[a, o, s]]
                if worth[a] > worth[best]:
                    best = a
            top, total = worth[best], 0.0
            for a in range(actions):
                worth[a] = _exp((worth[a] - top) * coldness) if temperature > 0 else 1.0 * (a == best)
                total += worth[a]
            for i in range(size):
                pull[i] = 0.0
            for a in range(actions):
                flow = worth[a] * (mass / total)
                if flow == 0:
                    continue
                for o in range(outcomes):
                    occupancy[step + 1, next_state[a, o, s]] += flow * probability[a, o, s]
                if len(flows):
                    flows[step, s, a] = flow
                for i in range(size):
                    pull[i] += flow * there[a, s, i]
                    for j in range(size if outcomes > 1 else 0):
                        products[step, 1, i, j] += flow * there[a, s, i] * there[a, s, j]
            for i in range(size):
                for j in range(size):
                    products[step, 0, i, j] += here[s, i] * pull[j]
