"""The terms of each linear candidate, by the features of recipe.py. The priors make the camera face the play."""

from collections.abc import Sequence

import numpy as np

from tioc_ros.camera.methods.live.recipe import HORIZONS_S, PARKING_BEARING, layers_for
from tioc_ros.camera.methods.live.ridge import Term

# Until the data says otherwise, play carries on as it is going, for about two seconds.
_CARRY_ON_S = 2.0 * (1 - np.exp(-HORIZONS_S / 2.0))
_BALL_TERMS = [
    Term({"ball from players": 1 / 6}, 0.1, 0.5),
    Term({"candidate_bearing": 1 / 2, "ball_bearing": -1 / 2.5}, 0.02),
    *(Term({f"candidate_bearing change over {change_s} s": 1.0}, 3.0) for change_s in (0.15, 0.5, 1.5)),
    Term({"ball_bearing change over 5 s": 1.0}, 3.0),
]


def lines(kind: str) -> dict[str, list[Term]]:
    """Return, by name, the terms of each regression on one bearing and its rate.

    "players" uses the tracked players. "crowd" uses everyone detected, for detections too rare or rough to track. "long
    axis" uses only how far along the field play is. A "parked" line saturates at the ends, as many operators do.
    """
    designs = {}
    for name in ("players line", "crowd line", "long axis line")[: 1 if kind == "presence" else None]:
        for prefix, reach in (("", 1.0), ("parked ", PARKING_BEARING * 1.25)):
            now, soon = prefix + name, f"{prefix}{name} in 1 s"
            terms = [Term({now: reach}, 1.0, 1.0), Term({soon: reach, now: -reach}, 0.05, _CARRY_ON_S)]
            terms += [Term({"crowd_advance": 1.0}, 0.02, 0.5)] * (name == "crowd line")
            designs[now] = terms + _BALL_TERMS * (kind == "ball")
    return designs


def whole_scene(names: Sequence[str], kind: str) -> dict[str, list[Term]]:
    """Return ridge regressions on every scene feature that a network reads, one for each penalty."""
    read = names[: layers_for(kind, 0).scene]
    return {f"scene {penalty_s:g} s": [Term({name: 1.0}, penalty_s) for name in read] for penalty_s in (100.0, 5.0)}


def framing_lines(kind: str) -> dict[str, list[Term]]:
    """Return, by name, the terms for tilt and zoom: a constant, and a regression on where the play is."""
    names = ["presence_spread"] if kind == "presence" else ["y", "from_middle", "x_spread"]
    names += ["candidate_y", "ball_from_middle"] * (kind == "ball")
    return {"constant": [], "place": [Term({name: 1.0}, 10.0) for name in names]}
