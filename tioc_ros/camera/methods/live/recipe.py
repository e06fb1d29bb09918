"""The features that newly trained models use. Each is scaled to about ±1. A stored model has its own copy.

Their order matters: a network reads the first so many. The players' come first, then the ball's, and last those that
only the linear part reads: the lines. The players' line follows the tracked players, the long axis's only how far along
the field they are, and the crowd's everyone detected, which the next gym's seats would upset.
"""

from collections.abc import Mapping

import numpy as np

from tioc_ros.camera.features.inputs import Feature, FeatureSet, each, scaled, with_changes
from tioc_ros.camera.features.signals import BANDS
from tioc_ros.camera.methods.live.network import Layers
from tioc_ros.camera.world.recording import PRESENCE_SIZE

HORIZONS_S = np.array([0.0, 0.3, 0.6, 1.0, 1.4, 1.8, 2.3, 2.9, 3.6])
"""The forecast horizons: how long after a frame each output lies."""
# The bearing at which "parked" features saturate: many operators stop following there and rest on that half.
_PARKING_BEARING = 0.55
_CHANGES = {0.5: 3.0, 1.5: 1.5, 5.0: 1.0}


def _line(name: str, bearing: Mapping[str, float], in_a_second: Mapping[str, float]) -> dict[str, Feature]:
    """Return four features: a bearing now and extrapolated by a second, each plain and saturated ("parked")."""
    return {
        f"{kind}{name}{when}": Feature({signal: scale / reach for signal, scale in scales.items()}, saturate=bool(kind))
        for kind, reach in (("", 1.0), ("parked ", _PARKING_BEARING))
        for when, scales in (("", bearing), (" in 1 s", in_a_second))
    }


_CONTEXT = {f"start fading over {fade_s:g} s": Feature(offset=1.0, fade_s=fade_s) for fade_s in (8.0, 2.0, 0.3)}
_CONTEXT |= scaled(mirrored_along=1, mirrored_across=1, length_m=(1 / 20, -1.4), half_span_rad=(5, -2.8))
_PRESENCE = _CONTEXT | with_changes(
    scaled(presence_bearing=1.6, presence_rate=5, presence_spread=(6.5, -2))
    | each("presence_bands", BANDS, 3.3)
    | each("presence_shares", PRESENCE_SIZE, 4, -1),
    _CHANGES,
)
_PLAYERS = _CONTEXT | with_changes(
    scaled(bearing=1.6, vx=7, x=1.8, y=2.5, vy=7.5, x_spread=(7, -2), y_spread=(7.5, -3.5), speed_m_s=(1, -1.5))
    | scaled(x_vx=100, y_vy=30, x_y=27)
    | each("x_bands", BANDS, 4.8)
    | each("vx_bands", BANDS, 14),
    _CHANGES,
)
_PLAYERS |= scaled(people_age_s=1.5, players=(0.2, -2), bearing_spread=(7, -2), from_middle=(3, -1.5))
_BALL = (
    with_changes(
        scaled(ball_bearing=2.5) | {"ball from players": Feature({"ball_bearing": 6.0, "bearing": -6.0})},
        {0.25: 8.0, 0.6: 4.0, 1.5: 1.5, 5.0: 1.0},
    )
    | with_changes(scaled(candidate_y=2, candidate_z_m=1, ball_from_middle=(3, -1.5)), {0.6: 2.0, 2.5: 1.0})
    | with_changes(scaled(candidate_x=2, candidate_bearing=2), {0.15: 18.0, 0.5: 6.0, 1.5: 2.0})
    | with_changes({"ball's peak from mean": Feature({"ball_peak": 15.0, "ball_bearing": -15.0})}, {0.6: 1.0})
    | with_changes(scaled(ball_spread=(10, -1), ball_seen=(3, -1.5)), {1.5: 1.0})
    | scaled(false_balls=3)
)
_PERSON = {
    **scaled(x=1.8, y=1.9, bearing=1.8, vx=7, vy=5, slower_vx=9.5),
    "x from players": Feature({"x": 4.8, "mean_x": -4.8}),
    "vx from players": Feature({"vx": 14.0, "mean_vx": -14.0}),
    "x acceleration": Feature({"vx": 14.0, "slow_vx": -14.0}),
    "y acceleration": Feature({"vy": 7.5, "slow_vy": -7.5}),
    "y from players": Feature({"y": 2.5, "mean_y": -2.5}),
    **scaled(speed_m_s=(1 / 1.5, -1), trust=1, roaming_m=(0.5, -1), mean_x=1.8, mean_vx=7, from_long_axis=(3.8, -2)),
}
_PERSON_AND_BALL = {
    "bearing from the ball": Feature({"bearing": 5.0, "ball_bearing": -5.0}),
    "y from the ball": Feature({"y": 2.5, "candidate_y": -2.5}),
    **scaled(has_ball=3),
}
FEATURES = {
    "presence": FeatureSet(
        _PRESENCE | _line("players line", {"presence_bearing": 1.0}, {"presence_bearing": 1.0, "presence_rate": 1.0}),
        {},
    ),
    "positions": FeatureSet(
        _PLAYERS
        | _BALL
        | _line("players line", {"bearing": 1.0}, {"bearing": 1.0, "bearing_rate": 1.0})
        | _line("crowd line", {"crowd_bearing": 1.0}, {"crowd_bearing": 1.0, "crowd_rate": 1.0})
        | _line("long axis line", {"axis_bearing": 1.0}, {"axis_bearing": 1.0, "axis_rate": 1.0})
        | scaled(crowd_advance=1),
        _PERSON | _PERSON_AND_BALL,
    ),
}


def layers_for(kind: str, outputs: int) -> Layers:
    """Return the sizes of a network for one kind of input."""
    if kind == "presence":
        return Layers(len(_PRESENCE), 0, outputs, attended=0, code=1, heads=1)
    ball, trust = kind == "ball", list(_PERSON).index("trust")
    return Layers(len(_PLAYERS) + ball * len(_BALL), len(_PERSON) + ball * len(_PERSON_AND_BALL), outputs, trust)
