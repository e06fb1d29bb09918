"""A simulated operator who watches the ball, and so cannot be matched by a regression on presence vectors."""

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.recording import Track
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.compiled import compiled
from tioc_ros.settings.camera import Court

_HAND_TICK_S = 1 / 60
FORESIGHT_S = 0.6
_BALL_SHARE = 0.45
_ATTENTION = 0.21
"""How far from the ball players are noticed, as a share of the court."""
_END_MARGIN = 0.1
"""The share of the court at each end that is in the picture already, so that the operator never centres it."""
_START_OFF_DEG = 2.5
_SETTLED_DEG = 0.6
_SETTLED_DEG_S = 1.5
_HAND_RAD_S = 3.0


def film(time_s: Floats, players_x_m: Floats, ball_x_m: Floats, court: Court) -> Track:
    """Return the pan that keeps the ball and the players near it in the picture. `players_x_m` is (times, players)."""
    attention = np.exp(-0.5 * ((players_x_m - ball_x_m[:, None]) / (_ATTENTION * court.length_m)) ** 2)
    action_x_m = (attention * players_x_m).sum(axis=1) / attention.sum(axis=1)
    aim_x_m = _BALL_SHARE * ball_x_m + (1 - _BALL_SHARE) * action_x_m
    aim_x_m = np.clip(aim_x_m, _END_MARGIN * court.length_m, (1 - _END_MARGIN) * court.length_m)
    aim_deg = Viewpoint.of(court).pan_to(aim_x_m, court.width_m / 2)
    hand_time_s = np.arange(time_s[0], time_s[-1], _HAND_TICK_S)
    return Track(hand_time_s, _follow(np.interp(hand_time_s + FORESIGHT_S, time_s, aim_deg)))


@compiled
def _follow(aim_deg: Floats) -> Floats:
    """Return the pan of a critically damped hand that rests until the aim is well off centre, then recentres it."""
    pan_deg = np.empty(len(aim_deg))
    pan, speed, panning = aim_deg[0], 0.0, False
    for tick in range(len(aim_deg)):
        off_deg = aim_deg[tick] - pan
        settled = abs(off_deg) < _SETTLED_DEG and abs(speed) < _SETTLED_DEG_S
        panning = abs(off_deg) > _START_OFF_DEG or (panning and not settled)
        pull = _HAND_RAD_S**2 * off_deg if panning else 0.0
        speed += (pull - 2 * _HAND_RAD_S * speed) * _HAND_TICK_S
        pan += speed * _HAND_TICK_S
        pan_deg[tick] = pan
    return pan_deg
