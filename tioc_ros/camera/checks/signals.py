"""The players' mean bearing, the ball's and the operator's pan on one grid of time, where they can be compared."""

from dataclasses import dataclass

import numpy as np

from tioc_ros.arrays import Bools, Floats
from tioc_ros.camera.features.presence import bin_span_deg, mean_bearing_deg
from tioc_ros.camera.world.recording import BallCandidates, Detections, Players, Track, is_pause
from tioc_ros.camera.world.viewpoint import bearing_scale_deg
from tioc_ros.settings.camera import Court

STEP_S = 0.2
# More of a long recording would only cost time.
_HALF_WINDOW_S = 3000.0


@dataclass(frozen=True)
class Signals:
    """The players' mean bearing and the pan: (samples,) arrays, STEP_S apart, and NaN where unknown."""

    bearing_deg: Floats
    pan_deg: Floats
    field_deg: float
    """The angle between the near corners."""
    ball_off_deg: Floats | None = None
    """The ball's bearing less the players', with no gaps. None without a ball."""

    def paired(self) -> tuple[Floats, Floats]:
        known = ~np.isnan(self.bearing_deg + self.pan_deg)
        return self.bearing_deg[known], self.pan_deg[known]

    def changes_ends(self) -> bool:
        """Return whether there is enough play, at both ends, that any operator would have had to follow it."""
        bearing_deg = self.paired()[0]
        return bool(len(bearing_deg) * STEP_S >= 15 and bearing_deg.std() > 0.11 * self.field_deg)


def sample_signals(players: Players, pan: Track, ball: BallCandidates | None, court: Court) -> Signals:
    """Sample up to 100 minutes around the middle of the players' and the pan's overlap, which must not be empty."""
    both_s = players.time_s[covered(pan.time_s, players.time_s)]
    middle_s = both_s[len(both_s) // 2]
    first_s = max(middle_s - _HALF_WINDOW_S, min(players.time_s[0], pan.time_s[0]))
    last_s = min(middle_s + _HALF_WINDOW_S, max(players.time_s[-1], pan.time_s[-1]))
    grid_s = np.arange(first_s, last_s + STEP_S, STEP_S)
    frames = np.unique(np.searchsorted(players.time_s, grid_s - 1e-3).clip(max=len(players.time_s) - 1))
    chosen = players.take(frames)
    bearing_deg = mean_bearing_deg(chosen, court)
    seen = ~np.isnan(bearing_deg)
    bearing_deg = _on_grid(grid_s, players.time_s[frames[seen]], bearing_deg[seen])
    off_deg = _ball_off_deg(grid_s, chosen, ball, court) if ball and isinstance(chosen, Detections) else None
    return Signals(bearing_deg, _on_grid(grid_s, pan.time_s, pan.pan_deg), float(np.ptp(bin_span_deg(court))), off_deg)


def _ball_off_deg(grid_s: Floats, players: Detections, ball: BallCandidates, court: Court) -> Floats | None:
    from tioc_ros.camera.features.hindsight import in_hindsight

    during = ball.part(slice(*np.searchsorted(ball.time_s, grid_s[[0, -1]])))
    found = in_hindsight(court, players, during) if len(during.rows) else None
    return found and np.interp(grid_s, found.time_s, found.ball - found.players) * bearing_scale_deg(court)[1]


def covered(time_s: Floats, asked_s: Floats) -> Bools:
    """Return which of `asked_s` lie within a sequence of `time_s`."""
    pauses = is_pause(np.diff(time_s, prepend=-np.inf, append=np.inf))
    return np.asarray(~pauses[np.searchsorted(time_s, asked_s, side="right")])


def _on_grid(grid_s: Floats, time_s: Floats, values: Floats) -> Floats:
    if not len(time_s):
        return np.full(len(grid_s), np.nan)
    return np.where(covered(time_s, grid_s), np.interp(grid_s, time_s, values), np.nan)
