"""The lattice game, live: solved again and again over a receding horizon, from the past alone."""

import math
from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.planner import Smoothing
from tioc_ros.camera.features.presence import frame_presence
from tioc_ros.camera.methods.paper.fitting import presence_at
from tioc_ros.camera.model import Activity, Model, Situation
from tioc_ros.camera.world.recording import Frame
from tioc_ros.camera.world.shot import geometry_of, shots_along
from tioc_ros.game.smoothed import quick_learner
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings

if TYPE_CHECKING:
    from tioc_ros.camera.methods.paper.learned import PaperParameters

PAST_S, HORIZON_S = 0.6, 3.0
# The time constant with which the trend of the presence vector fades over the horizon.
COAST_S = 0.7
# Just under 0.2 s, so that each frame of a 5 Hz detector counts.
SOLVE_EVERY_S = 0.19
# In cells². A lower temperature takes many more steps, and moves the learner's mean by under a cell.
TEMPERATURE = 16.0
NEWTON_STEPS = 3


def game_offsets_s(tick_s: float) -> Floats:
    """Return the ticks of the game that is solved live, from the newest frame."""
    past, ahead = (math.ceil(span_s / tick_s - 1e-9) for span_s in (PAST_S, HORIZON_S))
    return tick_s * np.arange(-past, ahead + 1.0)


class PaperPredictor:
    """Solves the game from just before the newest frame to the horizon, for a forecast of the pull.

    The learner may start anywhere. The policy's planner then joins its mean path from where the head is.
    """

    def __init__(self, learned: "PaperParameters", model: Model, settings: Settings) -> None:
        lattice, limits, court = learned.lattice, settings.limits, model.court_at(settings.court)
        self.notes: list[str] = []
        self._learned, self._geometry = learned, geometry_of(model.court, model.viewpoint)
        self._game, self._learner_deg = lattice.game(limits), lattice.learner_pan_deg(limits)
        self._offsets_s = game_offsets_s(lattice.tick_s)
        self._forecast = learned.forecast.predictor(model, settings) if learned.forecast else _Coasting(learned, court)
        self.reset()
        # Load the compiled code now, so that the first call is as quick as the rest.
        self._mean_path_deg(np.zeros(len(self._offsets_s)))

    def reset(self) -> None:
        self._forecast.reset()
        self._situation = Situation(Activity.EMPTY)
        self._newest_s, self._solved_s, self._path_deg = 0.0, -math.inf, np.empty(0)

    def observe(self, frame: Frame) -> Situation:
        if frame.people is not None or frame.presence is not None:
            self._newest_s, self._situation = frame.time_s, self._forecast.observe(frame._replace(ball=None))
        return self._situation

    def smoothing(self, axis: str) -> Smoothing:
        return Smoothing(accel_cost_s4=0.03)

    def shots(self, time_s: Floats) -> Floats:
        if self._newest_s >= self._solved_s + SOLVE_EVERY_S:
            self._solved_s = self._newest_s
            self._path_deg = self._mean_path_deg(self._forecast.path("pan", self._solved_s + self._offsets_s))
        pan_deg = np.interp(time_s, self._solved_s + self._offsets_s, self._path_deg)
        return shots_along(pan_deg, np.zeros(len(time_s)), np.zeros(len(time_s)), self._geometry)

    def _mean_path_deg(self, pull: Floats) -> Floats:
        temperature = TEMPERATURE * self._learned.lattice.cell_deg**2
        return quick_learner(self._game, self._learned.rewards(pull), temperature, NEWTON_STEPS) @ self._learner_deg


class _Coasting:
    """The forecast of a stored model that has learned none: the players coast to a stop."""

    def __init__(self, learned: "PaperParameters", court: Court) -> None:
        self._learned, self._court, self._offsets_s = learned, court, game_offsets_s(learned.lattice.tick_s)
        self._seen: deque[tuple[float, Floats]] = deque()

    def reset(self) -> None:
        self._seen.clear()

    def observe(self, frame: Frame) -> Situation:
        presence = frame_presence(frame, self._court)
        if not presence.any():
            return Situation(Activity.EMPTY)
        if self._seen and self._seen[-1][0] == frame.time_s:
            self._seen.pop()
        self._seen.append((frame.time_s, presence))
        while self._seen[0][0] < frame.time_s + self._offsets_s[0] - self._learned.lattice.tick_s:
            self._seen.popleft()
        return Situation(Activity.PLAY)

    def path(self, axis: str, ticks_s: Floats) -> Floats:
        seen_s, presence = map(np.array, zip(*self._seen, strict=True))
        presence = presence_at(ticks_s, self._learned.lattice.tick_s, seen_s, presence)
        coasting = COAST_S * np.expm1(-np.maximum(self._offsets_s, 0) / COAST_S) / self._offsets_s[0]
        # The last tick holds the newest frame, and the first is the oldest.
        return self._learned.pull(presence + np.outer(coasting, presence[-1] - presence[0]))
