"""From spots to the chance that each is the ball: a Bayes filter over where the ball was last seen.

A spot gains if a likely one was near it a moment ago, or was heading for it. A ball that is hidden stays where it was,
less and less surely.
"""

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.vision.ball.cutouts import DIAMETER_PX, LOG_ODDS

MIN_CHANCE = 0.4
# From the network's log-odds, which count half of what it sees as balls, to those of a spot with no past.
_SLOPE, _SHIFT, _MAX_LOG_ODDS = 1.2, -2.3, 5.0
# How much likelier a spot is where the ball was. It is no more than this, as a head stays where it was too.
_GAIN = 30.0
# The network repeats its mistakes in pictures that are closer than this.
_INDEPENDENT_S = 0.2
_SPREAD_M, _SPREAD_M_S, _FORGET_S, _COAST_S = 0.1, 3.0, 0.7, 0.1
_MAX_GUESSES, _SAME_M = 12, 0.6


class Linker:
    def __init__(self, diameter_m: float) -> None:
        self._diameter_m, self._time_s = diameter_m, -np.inf
        # For each guess, the likeliest first. Places are u + v * 1j.
        self._places_px, self._velocities_px_s = np.empty((2, 0), complex)
        self._seen_s, self._px_per_m, self._chances = np.empty((3, 0))

    def link(self, spots: Floats, time_s: float) -> Floats:
        """Return the chance of each spot. Times must rise."""
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        chances, ages_s = self._chances * np.exp(-elapsed_s / _FORGET_S), time_s - self._seen_s
        places_px, px_per_m = spots[:, :2] @ (1, 1j), spots[:, DIAMETER_PX] / self._diameter_m
        steps_px = places_px[:, None] - self._places_px
        misses_m = np.minimum(abs(steps_px), abs(steps_px - self._velocities_px_s * ages_s)) / self._px_per_m
        # Student's t, whose long tails allow for a pass.
        arriving = _GAIN * chances / (1 + (misses_m / (_SPREAD_M + _SPREAD_M_S * ages_s)) ** 2) ** 2
        prior = arriving.sum(axis=1) + 1.001 - chances.sum()
        looks = np.exp(_SLOPE * np.minimum(spots[:, LOG_ODDS], _MAX_LOG_ODDS) + _SHIFT)
        odds = prior * looks * min(elapsed_s / _INDEPENDENT_S, 1)
        velocities_px_s = (arriving * steps_px / ages_s).sum(axis=1) / prior
        chances = np.concatenate([odds, chances]) / (1 + odds.sum())
        kept = np.argsort(-chances)[:_MAX_GUESSES]
        self._places_px = np.concatenate([places_px, self._places_px])[kept]
        self._velocities_px_s = np.concatenate([velocities_px_s, self._velocities_px_s])[kept]
        self._seen_s = np.concatenate([np.full(len(spots), time_s), self._seen_s])[kept]
        self._px_per_m, self._chances = np.concatenate([px_per_m, self._px_per_m])[kept], chances[kept]
        return chances[: len(spots)]

    def sightings(self, time_s: float) -> Floats:
        """Return (balls, 3) as u_px, v_px and chance, the best first. Guesses that are close together count as one."""
        places_px = self._places_px + self._velocities_px_s * np.minimum(time_s - self._seen_s, _COAST_S)
        near = abs(places_px[:, None] - places_px) < _SAME_M * self._px_per_m
        chances = near @ self._chances * np.exp((self._time_s - time_s) / _FORGET_S)
        kept = (chances > MIN_CHANCE) & ~np.tril(near, -1).any(axis=1)
        return np.column_stack([places_px.real, places_px.imag, chances])[kept][np.argsort(-chances[kept])]
