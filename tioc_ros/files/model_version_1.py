"""Migrates a model of format version 1, whose features were fixed in the code and measured in metres and degrees."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tioc_ros.camera.control.planner import Smoothing
from tioc_ros.camera.features.inputs import Feature, FeatureSet, each, scaled, with_changes
from tioc_ros.camera.methods.live.forecaster import Forecaster
from tioc_ros.camera.methods.live.learned import FEATURES_OF, LiveParameters
from tioc_ros.camera.methods.live.network import Layers
from tioc_ros.camera.world.viewpoint import Viewpoint, bearing_scale_deg
from tioc_ros.settings.camera import Court

_HORIZONS_S = np.array([0.0, 0.3, 0.6, 1.0, 1.4, 1.8, 2.3, 2.9, 3.6])
_LAYERS = Layers(scene=97, person=16, outputs=9, trust=11, attended=10, code=32, heads=4, hidden=64)
_BEARING_UNIT_DEG, _RATE_UNIT_DEG_S = 20.0, 5.0


def migrated_live(arrays: Mapping[str, Any], court: Court, zero_bearing_deg: float) -> LiveParameters:
    """Return the same function of the same signals, described as a model describes itself today."""
    centre_deg, half_span_deg = bearing_scale_deg(court)
    centred = Viewpoint.of(court, centre_deg)
    reached_deg, framed_deg = centred.pan_to(np.array([0.75, 0.83]) * court.length_m, court.width_m / 2).tolist()
    features, forecasters = {}, {}
    for kind in ("presence", "people")[: 1 + ("people.linear" in arrays)]:
        scene, person = _features(kind, court, half_span_deg / _BEARING_UNIT_DEG, reached_deg)
        features[FEATURES_OF[kind]] = FeatureSet(scene, person, bool(arrays["history"]), repeats_are_stale=False)
        linear, game = arrays[f"{kind}.linear"].astype(float), arrays[f"{kind}.game_weights"]
        # A parked bearing's rate was the difference of two levelled bearings, which are now features of their own.
        for now in (-5, -3):
            rate = linear[now + 1] * framed_deg / _RATE_UNIT_DEG_S
            linear[now], linear[now + 1] = linear[now] * framed_deg / _BEARING_UNIT_DEG - rate, rate
        layers = _LAYERS._replace(person=len(person))
        networks = arrays[f"{kind}.networks"][:, (_LAYERS.person - layers.person) * layers.code :]
        gain_deg, (merge_s, stickiness) = float(arrays[f"{kind}.network_gain_deg"]), arrays[f"{kind}.calm"].tolist()
        smoothing = Smoothing(0.003 + 0.2 * merge_s**2.5, merge_s, stickiness)
        gain_deg = gain_deg or 1.0
        forecaster = Forecaster(_HORIZONS_S, np.ones(1), linear / gain_deg, layers, networks, smoothing)
        offset_deg = game[-1] + zero_bearing_deg - centre_deg
        forecasters[kind] = {"pan": forecaster.mixed(gain_deg * game[:-1] / half_span_deg, offset_deg / half_span_deg)}
    return LiveParameters(features, forecasters)


def _features(kind: str, court: Court, bearing: float, reached_deg: float) -> tuple[dict[str, Feature], ...]:
    """`bearing` turns today's bearings into the old ones, as `x` and `y` turn today's places into metres."""
    x, y = court.length_m / 2, court.width_m / 2
    if kind == "presence":
        summary = scaled(presence_bearing=bearing, presence_rate=3 * bearing, presence_spread=(4 * bearing, -2))
        summary |= each("presence_bands", 6, 2 * bearing) | each("presence_shares", 14, 4, -1)
        players = crowd = {"presence_bearing": bearing}, {"presence_rate": 3 * bearing}
        person = {}
    else:
        summary = scaled(bearing=bearing, vx=x / 2, x=x / 8, y=y / 3, vy=y, x_spread=(x / 2, -2), y_spread=(y, -3.5))
        summary |= scaled(speed_m_s=(1, -1.5), x_vx=x * x / 2, y_vy=y * y / 2, x_y=x * y / 4)
        summary |= each("x_bands", 6, x / 3) | each("vx_bands", 6, x)
        players = {"bearing": bearing}, {"vx": x / 2}
        crowd = {"crowd_bearing": bearing}, {"crowd_bearing": 8 * bearing, "crowd_slow_bearing": -8 * bearing}
        person = {
            **scaled(x=x / 8, y=y / 4),
            "x from players": Feature({"x": x / 3, "mean_x": -x / 3}),
            "y from players": Feature({"y": y / 3, "mean_y": -y / 3}),
            **scaled(vx=x / 2, vy=y / 1.5),
            "vx from players": Feature({"vx": x, "mean_vx": -x}),
            "x acceleration": Feature({"vx": x, "slow_vx": -x}),
            "y acceleration": Feature({"vy": y, "slow_vy": -y}),
            **scaled(slower_vx=x / 1.5, speed_m_s=(1 / 1.5, -1), trust=1, roaming_m=(0.5, -1)),
            **scaled(mean_x=x / 8, mean_vx=x / 2, from_long_axis=(y / 2, -2)),
        }
    scene = with_changes(summary, {0.5: 3.0, 1.5: 1.5, 5.0: 1.0})
    scene |= {f"start fading over {fade_s:g} s": Feature(offset=1.0, fade_s=fade_s) for fade_s in (8.0, 2.0, 0.3)}
    scene |= scaled(mirrored_along=1, mirrored_across=1) | {"crowd": Feature(crowd[0]), "crowd rate": Feature(crowd[1])}
    for name, (now, rate) in (("players", players), ("crowd", crowd)):
        for when, seconds in (("", 0.0), (" in 1 s", 1.0)):
            scales = {
                signal: (now.get(signal, 0) * _BEARING_UNIT_DEG + seconds * rate.get(signal, 0) * _RATE_UNIT_DEG_S)
                / reached_deg
                for signal in now | rate
            }
            scene[f"parked {name}{when}"] = Feature(scales, saturate=True)
    return scene, person
