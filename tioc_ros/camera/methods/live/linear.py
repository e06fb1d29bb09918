"""A forecaster's linear part: a first guess, corrected by ridge regression. Penalties are in seconds of play."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.methods.live.examples import Task
from tioc_ros.camera.methods.live.forecaster import Forecaster
from tioc_ros.camera.methods.live.network import weight_count
from tioc_ros.camera.methods.live.recipe import HORIZONS_S, layers_for
from tioc_ros.camera.methods.ridge import ridge

_MOST_EXAMPLES = 6000
# Until the data says otherwise, play carries on as it is going, for about two seconds.
_CARRY_ON_S = 2.0 * (1 - np.exp(-HORIZONS_S / 2.0))
_LINE_PENALTY_S, _EXTENT_PENALTY_S = 0.1, 0.5
_GAIN_TIMING_ZERO_PENALTIES_S = np.array([1.0, 0.1, 0.3])
_BALL_LINE, _EXTENT = ("ball from players", "ball_bearing", "candidate_bearing"), ("spread", "middle", "y")


def scene_penalties_s(task: Task) -> dict[str, float]:
    """Return a penalty for each feature of the scene that this input has. A short lesson may use only the extent."""
    names = list(task.examples.features.scene)[: layers_for(task.kind, 0).scene]
    return {name: _EXTENT_PENALTY_S if name.endswith(_EXTENT) else 2000 / task.examples.duration_s for name in names}


def fit_ridge(task: Task, penalties_s: Mapping[str, float]) -> Forecaster:
    """Return a regression on the named features."""
    nothing = _guess(task, {})
    return replace(nothing, linear=_correction(task, nothing, penalties_s, task.examples.without(None)))


def fit_line(task: Task, chosen: Ints, penalties_s: Mapping[str, float], crowd: bool, parked: bool) -> Forecaster:
    """Return a regression on the lines of recipe.py, with or without the `crowd` and `parked` ones, and on others."""
    line, has_ball = "crowd line" if crowd and task.kind != "presence" else "players line", task.kind == "ball"
    weights = {line: 1 - _CARRY_ON_S, f"{line} in 1 s": _CARRY_ON_S, "crowd_advance": 0.5 * crowd}
    guess, names = _guess(task, weights | {"ball from players": has_ball / 12}), task.examples.features.scene
    lines = [name for name in names if " line" in name or name == "crowd_advance"]
    lines = [name for name in lines if (crowd or "crowd" not in name) and (parked or "parked" not in name)]
    lines += [name for name in names if has_ball and name.startswith(_BALL_LINE)]
    change = _correction(task, guess, {**penalties_s, **dict.fromkeys(lines, _LINE_PENALTY_S)}, chosen)
    return replace(guess, linear=guess.linear + change)


def adapted(task: Task, chosen: Ints, earlier: Forecaster, twin: Forecaster | None = None) -> Forecaster:
    """Return `earlier` with this operator's gain, timing and zero, or else `twin`, whose input the lesson lacks."""
    earlier, used = earlier.for_rigs(task.crossing_s), _thinned(chosen[chosen < task.examples.true_count])
    rate = np.kron(np.eye(len(task.crossing_s)), np.gradient(np.eye(len(HORIZONS_S)), HORIZONS_S, axis=1))
    forecasts = earlier.forecast(task.examples.inputs, used)
    terms = np.dstack([forecasts, forecasts @ rate, np.ones_like(forecasts)])[:, task.own].reshape(-1, 3)
    errors = (task.targets[used] - forecasts)[:, task.own].reshape(-1, 1)
    penalty = _GAIN_TIMING_ZERO_PENALTIES_S * len(terms) / task.examples.duration_s
    gain, shift_s, _ = ridge(terms, errors, penalty)[:, 0]
    mixing = (1 + gain) * np.eye(len(rate)) + shift_s * rate
    fit = (twin or earlier).for_rigs(task.crossing_s).mixed(mixing)
    return replace(fit, linear=fit.linear + _correction(task, earlier.mixed(mixing), {}, chosen))


def _guess(task: Task, weights: Mapping[str, Floats | float]) -> Forecaster:
    """Return the forecaster with these weights on named features: a number, or one for each horizon."""
    rows = [weights.get(name, 0.0) * np.ones(len(HORIZONS_S)) for name in [*task.examples.features.scene, "offset"]]
    linear, layers = np.tile(rows, len(task.crossing_s)), layers_for(task.kind, task.targets.shape[1])
    return Forecaster(HORIZONS_S, task.crossing_s, linear, layers, np.empty((0, weight_count(layers)), np.float32))


def _correction(task: Task, guess: Forecaster, penalties_s: Mapping[str, float], chosen: Ints) -> Floats:
    """Return what to add to `guess.linear`: a regression of its errors at the `chosen` examples on named features."""
    # The mirror images get an offset of their own, so that an error in the operator's zero does no harm.
    examples, used, penalties_s = task.examples, _thinned(chosen), {**penalties_s, "mirrored_along": 1e-6}
    columns = [list(examples.features.scene).index(name) for name in penalties_s]
    inputs = np.c_[examples.inputs.scene[used][:, columns], np.ones(len(used))]
    errors = (task.targets[used] - guess.forecast(examples.inputs, used)).reshape(len(used), -1, len(HORIZONS_S))
    penalty = np.array([*penalties_s.values(), 1e-6]) * len(used) / examples.duration_s
    change = np.zeros_like(guess.linear)
    change[[*columns, -1]] = ridge(inputs, errors, penalty).reshape(len(penalty), -1)
    return change


def _thinned(samples: Ints) -> Ints:
    return samples[:: len(samples) // _MOST_EXAMPLES + 1]
