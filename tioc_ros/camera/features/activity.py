"""Whether a game is on, from how many people there are, how many move, and how they are spread."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.features.players import past_field_m
from tioc_ros.camera.features.stream import FeatureStream
from tioc_ros.camera.model import Activity, Situation
from tioc_ros.camera.world.field import on_court
from tioc_ros.camera.world.recording import Detections, Players
from tioc_ros.compiled import compiled
from tioc_ros.settings.camera import Court

_KINDS = (Activity.PLAY, Activity.TOO_FEW, Activity.STANDING, Activity.WARM_UP)
_PLAY, _TOO_FEW, _STANDING, _WARM_UP = range(4)
# How long each must last to be believed. Play has brief moments of all three, and must be taken up again at once.
_PATIENCE_S = (0.4, 1.5, 3.0, 4.0)
_MOVING_M_S = 0.7
_SPRINTING_M_S = 3.0
_DRIFTING_M_S = 0.25
_LEAST_MOVERS = 3
# In halves of the field's length.
_MIDFIELD_X = 0.18
_FURTHEST_REST_X = 0.65


def least_players(clips: Sequence[Players], court: Court, usual: int) -> int:
    """Return the fewest people who make a game: as usual, unless the clips are of a drill with fewer."""
    counts: list[Floats] = [np.full(1, np.inf)]
    for players in clips:
        if isinstance(players, Detections):
            counts.append(np.diff(np.r_[0, np.cumsum(on_court(players.people, court))][players.first_row]))
    seen = np.concatenate(counts)
    return int(np.clip(0.6 * np.quantile(seen[seen > 0], 0.2, method="lower"), min(usual, 1), usual))


class ActivityMonitor:
    """Classifies frames as play or a kind of pause, and changes its answer only once a new kind has lasted.

    `least_players` is the fewest that make a game. With `own_halves`, teams stay apart even in play.
    """

    def __init__(self, least_players: int, own_halves: bool) -> None:
        self._least_players, self._own_halves = least_players, own_halves
        self.reset()

    def reset(self) -> None:
        self._believed, self._seen, self._lasted_s, self._resting_x = -1, _PLAY, 0.0, 0.0

    def update(self, stream: FeatureStream, elapsed_s: float) -> Situation:
        seen, resting_x = _classify(stream.scene, stream.people, self._least_players, self._own_halves, self._resting_x)
        same = seen == self._seen
        self._seen, self._lasted_s = seen, self._lasted_s + elapsed_s if same and self._believed >= 0 else 0.0
        if self._believed < 0 or self._lasted_s >= _PATIENCE_S[seen]:
            self._believed = seen
        if seen == self._believed:
            self._resting_x = resting_x
        return Situation(_KINDS[self._believed], self._resting_x if self._believed > _TOO_FEW else None)


@compiled
def _classify(scenes: Any, people: Any, least_players: int, own_halves: bool, resting_x: float) -> tuple[int, float]:
    """Return this frame's index in _KINDS, and the x from -1 to 1 at which to rest if it is no game."""
    scene, xs = scenes[0], np.empty(len(people))
    count = left = right = middle = 0
    left_x = right_x = drift_m_s = top_m_s = 0.0
    for person in people[: int(scene.tracked)]:
        if person.confidence < 0.5 or past_field_m(person, scene) > 0.2:
            continue
        x = xs[count] = 2 * person.x / scene.length_m - 1
        count, drift_m_s = count + 1, drift_m_s + person.slow_vx
        speed_m_s = math.hypot(person.slow_vx, person.slow_vy)
        top_m_s = max(top_m_s, speed_m_s)
        # In the first moments nobody's speed is known.
        if speed_m_s > _MOVING_M_S or scene.watched_s < 1.5:
            if x < -_MIDFIELD_X:
                left, left_x = left + 1, left_x + x
            elif x > _MIDFIELD_X:
                right, right_x = right + 1, right_x + x
            else:
                middle += 1
    movers = left + right + middle
    if count < least_players:
        return _TOO_FEW, resting_x
    if not own_halves and min(left, right) >= max(0.25 * movers, least_players) and middle <= 0.12 * movers:
        # An empty midcourt is no shot, so rest on one team, and stay with it.
        x = right_x / right if resting_x > 0 or (resting_x == 0 and right > left) else left_x / left
        return _WARM_UP, min(max(x, -_FURTHEST_REST_X), _FURTHEST_REST_X)
    if (
        movers < min(_LEAST_MOVERS, least_players)
        and top_m_s < _SPRINTING_M_S
        and abs(drift_m_s) < _DRIFTING_M_S * count
    ):
        if own_halves:
            # They stand before every serve, which crosses the net too fast to follow.
            return _STANDING, 0.0
        x = scene.ball_peak if scene.ball_seen > 0.3 else np.sort(xs[:count])[count // 2]
        return _STANDING, min(max(x, -_FURTHEST_REST_X), _FURTHEST_REST_X)
    return _PLAY, 0.0
