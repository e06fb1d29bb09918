"""Where the ball and the players were over a whole sequence, known afterwards. Bearings are as in signals.py."""

from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.features.inputs import Feature, FeatureSet
from tioc_ros.camera.features.stream import FeatureStream
from tioc_ros.camera.world.recording import BallCandidates, Detections, Players
from tioc_ros.settings.camera import Court

_SIGNALS = FeatureSet(
    {name: Feature({name: 1.0}) for name in ("bearing", "ball_bearing", "ball_spread")},
    {"trust": Feature({"trust": 1.0})},
)


class Bearings(NamedTuple):
    """The players' mean and the ball."""

    time_s: Floats
    players: Floats
    ball: Floats


def in_hindsight(court: Court, players: Players, ball: BallCandidates | None) -> Bearings | None:
    """Return the bearings, smoothed by a forward and a backward pass of the ball's filter. None if nobody is seen."""
    if not isinstance(players, Detections):
        return None
    backwards = players.backwards(), ball and ball.backwards()
    passes, everything = np.zeros((2, len(players.time_s), 3)), np.ones(len(players.time_s), bool)
    for signals, seen in ((passes[0], (players, ball)), (passes[1, ::-1], backwards)):
        inputs, used = FeatureStream(_SIGNALS, court).run(*seen, ~everything, everything)
        signals[used] = inputs.scene
    known = (passes[:, :, 2] > 0).all(axis=0)
    if known.sum() < 2:
        return None
    bearing, ball_bearing, spread = passes[:, known].transpose(2, 0, 1)
    return Bearings(players.time_s[known], bearing.mean(axis=0), np.average(ball_bearing, 0, spread**-2.0))
