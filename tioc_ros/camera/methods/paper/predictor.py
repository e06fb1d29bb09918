"""The lattice game, live: solved again and again over a receding horizon, from the past alone."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.planner import Smoothing
from tioc_ros.camera.features.presence import frame_presence
from tioc_ros.camera.methods.paper.fitting import presence_at
from tioc_ros.camera.methods.paper.lattice import Lattice
from tioc_ros.camera.model import Activity, Model, Situation
from tioc_ros.camera.world.recording import PRESENCE_SIZE, Frame
from tioc_ros.camera.world.shot import geometry_of, shots_along
from tioc_ros.game.smoothed import quick_learner
from tioc_ros.settings.resolved import Settings

PAST_S = 0.6
# The time constant with which the trend of the presence vector fades over the horizon.
COAST_S = 0.7
# Just under 0.2 s, so that each frame of a 5 Hz detector counts.
SOLVE_EVERY_S = 0.19
# In cells². A lower temperature takes many more steps, and moves the learner's mean by under a cell.
TEMPERATURE = 16.0
NEWTON_STEPS = 3
HORIZON_S = 3.0


class PaperPredictor:
    """Solves the game from just before the newest frame to the horizon, taking the players to coast to a stop.

    The learner may start anywhere. The policy's planner then joins its mean path from where the head is.
    """

    def __init__(self, lattice: Lattice, rewards: Callable[[Floats], Floats], model: Model, settings: Settings) -> None:
        court, limits = model.court_at(settings.court), settings.limits
        self.notes: list[str] = []
        self._geometry = geometry_of(model.court, model.viewpoint)
        self._lattice, self._rewards, self._court = lattice, rewards, court
        self._game, self._learner_deg = lattice.game(limits), lattice.learner_pan_deg(limits)
        past, ahead = (math.ceil(span_s / lattice.tick_s - 1e-9) for span_s in (PAST_S, HORIZON_S))
        self._offsets_s = lattice.tick_s * np.arange(-past, ahead + 1)
        self._coasting = COAST_S * np.expm1(-np.maximum(self._offsets_s, 0) / COAST_S) / self._offsets_s[0]
        self._seen: deque[tuple[float, Floats]] = deque()
        self.reset()
        # Load the compiled code now, so that the first call is as quick as the rest.
        self._mean_path_deg(np.zeros((len(self._offsets_s), PRESENCE_SIZE)))

    def reset(self) -> None:
        self._seen.clear()
        self._situation = Situation(Activity.EMPTY)
        self._solved_s, self._path_deg = -math.inf, np.empty(0)

    def observe(self, frame: Frame) -> Situation:
        if frame.people is None and frame.presence is None:
            return self._situation
        presence = frame_presence(frame, self._court)
        self._situation = Situation(Activity.PLAY if presence.any() else Activity.EMPTY)
        if self._situation.activity is Activity.EMPTY:
            return self._situation
        if self._seen and self._seen[-1][0] == frame.time_s:
            self._seen.pop()
        self._seen.append((frame.time_s, presence))
        while self._seen[0][0] < frame.time_s + self._offsets_s[0] - self._lattice.tick_s:
            self._seen.popleft()
        return self._situation

    def smoothing(self, axis: str) -> Smoothing:
        return Smoothing(accel_cost_s4=0.03)

    def shots(self, time_s: Floats) -> Floats:
        newest_s = self._seen[-1][0]
        if newest_s >= self._solved_s + SOLVE_EVERY_S:
            seen_s, presence = map(np.array, zip(*self._seen, strict=True))
            ticks_s = newest_s + self._offsets_s
            presence = presence_at(ticks_s, self._lattice.tick_s, seen_s, presence)
            # The last tick holds the newest frame, and the first is the oldest.
            self._path_deg = self._mean_path_deg(presence + np.outer(self._coasting, presence[-1] - presence[0]))
            self._solved_s = newest_s
        pan_deg = np.interp(time_s, self._solved_s + self._offsets_s, self._path_deg)
        return shots_along(pan_deg, np.zeros(len(time_s)), np.zeros(len(time_s)), self._geometry)

    def _mean_path_deg(self, presence: Floats) -> Floats:
        temperature = TEMPERATURE * self._lattice.cell_deg**2
        return quick_learner(self._game, self._rewards(presence), temperature, NEWTON_STEPS) @ self._learner_deg
