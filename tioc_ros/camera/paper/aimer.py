"""The lattice game, live: solved again and again over a receding horizon, from the past alone."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.model import HORIZON_KNOTS, KNOT_S
from tioc_ros.camera.paper.fitting import presence_at
from tioc_ros.camera.paper.lattice import Lattice
from tioc_ros.camera.presence import frame_presence
from tioc_ros.camera.recording import PRESENCE_SIZE, Frame
from tioc_ros.game.smoothed import SmoothedGame
from tioc_ros.settings.camera import Court, Limits

T = dict(past=2.0, ahead=3.0, temp=4.0, its=4, cost=0.1, every=0.2, dec=1e-2)
STAT = []
_KNOTS_S = KNOT_S * np.arange(1, HORIZON_KNOTS + 1)


class PaperAimer:
    """Plays the game from a little before the newest frame to the horizon, over which the players stand still."""

    def __init__(self, lattice: Lattice, rewards: Callable[[Floats], Floats], court: Court, limits: Limits) -> None:
        self.accel_cost_s4 = T["cost"]
        self._lattice, self._rewards, self._court = lattice, rewards, court
        self._game = lattice.game(limits)
        self._learner_deg = lattice.offset_deg(lattice.learner(limits).angle)
        self._offsets_s = lattice.tick_s * np.arange(
            -math.ceil(T["past"] / lattice.tick_s), math.ceil(T["ahead"] / lattice.tick_s) + 1
        )
        self._seen: deque[tuple[float, Floats]] = deque()
        self.reset()
        # Load the compiled code now, so that the first call is as quick as the rest.
        self._solve(np.zeros((len(self._offsets_s), PRESENCE_SIZE)))

    def reset(self) -> None:
        self._seen.clear()
        self._solved_s, self._path_deg = -math.inf, np.empty(0)

    def observe(self, frame: Frame) -> bool:
        presence = frame_presence(frame, self._court)
        if not presence.any():
            return False
        self._seen.append((frame.time_s, presence))
        while self._seen[0][0] < frame.time_s + self._offsets_s[0] - self._lattice.tick_s:
            self._seen.popleft()
        return True

    def aim(self, start_s: float, pan_deg: float | None, speed_deg_s: float) -> Floats:
        newest_s = self._seen[-1][0]
        if newest_s >= self._solved_s + T["every"] - 0.01:
            time_s, presence = map(np.array, zip(*self._seen, strict=True))
            self._path_deg = self._solve(
                presence_at(newest_s + self._offsets_s, self._lattice.tick_s, time_s, presence)
            )
            self._solved_s = newest_s
        return np.interp(start_s + _KNOTS_S, self._solved_s + self._offsets_s, self._path_deg)

    def _solve(self, presence: Floats) -> Floats:
        rewards = self._rewards(presence)
        smoothed = SmoothedGame(self._game, rewards)
        lattice = self._lattice
        rest = np.flatnonzero(lattice.operator.speed == 0)
        liked = rewards[:, rest].argmax(axis=1)
        learner_rest = np.searchsorted(self._learner_deg, lattice.offset_deg(liked))
        guess = smoothed.guess._replace(
            means=np.concatenate(
                [self._game.adversary.basis[rest[liked]], self._game.imitator.basis[learner_rest]], axis=1
            )
        )
        smoothed.play(guess, T["temp"] * lattice.cell_deg**2)
        for it in range(T["its"]):
            smoothed.linearise()
            dec = smoothed.aim(guess.weights) / smoothed.steps
            if dec < T["dec"]:
                break
            smoothed.advance()
        STAT.append((it, dec))
        z = self._game.imitator.factors[:, 0]
        slope, offset = np.polyfit(z[[0, -1]], self._learner_deg[[0, -1]], 1)
        return lattice.centre_deg + offset + slope * smoothed.means[:, smoothed._x][:, 0]
