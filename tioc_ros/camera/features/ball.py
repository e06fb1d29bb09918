"""Where the ball is, from candidates of which any or all may be false: a Bayes filter on a grid of bearings.

Only bearings count, as a high ball projects far across the floor. Between sightings the belief spreads, moves
with the players and decays towards them. A candidate counts for little if no player is near it, if candidates keep
coming from a spot where nobody is (a spare ball), or if the detector gives many false ones.
"""

import math
from typing import Any

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.features.players import past_field_m, y_per_m
from tioc_ros.camera.features.signals import Record, bearing_of, blend
from tioc_ros.camera.features.tracker import INDEPENDENT_S
from tioc_ros.compiled import compiled

CELLS = 101
DEPTH_CELLS = 32
# Bearings, in the units of signals.py.
_REACH = 1.75
_CELL = 2 * _REACH / (CELLS - 1)
_CANDIDATE_SIGMA = 0.04
_PLAYER_SIGMA = 0.12
_DIFFUSION_PER_S = 0.025
# How often the ball is taken to turn up among the players anew, and to leave a place that no player is near.
_FALL_BACK_PER_S = 0.15
_ABANDON_PER_S = 2.0
_SPARE_MEMORY_S = 15.0
_SPARE_PENALTY = 4.0
_FIRST_FALSE_BALLS = 0.15
_LEAST_FALSE_BALLS = 0.01


@compiled
def track_ball(scene: Record, people: Any, belief: Floats, spots: Floats, candidates: Floats, elapsed_s: float) -> None:
    """Advance the filter by one frame, and fill in the scene's ball signals.

    `belief` (CELLS,) is the probability by bearing. `spots` (CELLS, DEPTH_CELLS) counts where spare balls lie.
    """
    nearness, density = np.zeros(CELLS), np.full(CELLS, 1e-9)
    for person in people:
        _add_bump(density, person.bearing, _PLAYER_SIGMA, person.weight)
    density /= density.sum()
    for cell in range(CELLS):
        nearness[cell] = min(density[cell] * 300.0, 1.0)
    if belief.sum() == 0:
        belief[:], scene.false_balls = density, _FIRST_FALSE_BALLS
        scene.candidate_bearing, scene.candidate_x, scene.candidate_y = scene.bearing, scene.x, scene.y
    _predict(belief, density, nearness, scene.bearing_rate * elapsed_s, elapsed_s)
    scene.ball_age_s += elapsed_s
    lost = blend(elapsed_s, 1.0)
    scene.candidate_bearing += lost * (scene.ball_peak - scene.candidate_bearing) * (scene.ball_age_s > elapsed_s)
    scene.candidate_x += lost * (scene.x - scene.candidate_x) * (1 - scene.ball_seen)
    scene.candidate_z_m *= 1 - lost
    found = _correct(scene, people, belief, spots, density, nearness, candidates) if len(candidates) else 0.0
    scene.ball_seen = max(scene.ball_seen * math.exp(-elapsed_s / 0.7), found)
    _summarise(scene, belief)
    gain = found * blend(max(elapsed_s, 0.02), 0.25)
    for person in people:
        near = math.exp(-0.5 * ((person.bearing - scene.ball_peak) / 0.08) ** 2)
        person.has_ball = person.has_ball * math.exp(-elapsed_s / 4.0) * (1 - gain) + gain * near


@compiled
def _add_bump(cells: Floats, bearing: float, sigma: float, height: float) -> None:
    """Add a bell of about the Gaussian's width that ends at 3 sigma. It is a polynomial, for speed."""
    middle, reach = (bearing + _REACH) / _CELL, 3 * sigma / _CELL
    for cell in range(max(math.ceil(middle - reach), 0), min(math.floor(middle + reach) + 1, CELLS)):
        cells[cell] += height * (1 - ((cell - middle) / reach) ** 2) ** 4


@compiled
def _predict(belief: Floats, density: Floats, nearness: Floats, shift: float, elapsed_s: float) -> None:
    moved, whole = np.zeros(CELLS), math.floor(shift / _CELL)
    part = shift / _CELL - whole
    for cell in range(max(-whole, 0), min(CELLS - whole - 1, CELLS)):
        moved[cell + whole] += (1 - part) * belief[cell]
        moved[cell + whole + 1] += part * belief[cell]
    # A running mean each way spreads it by a Laplace kernel, whose long tails allow for a pass.
    variance = _DIFFUSION_PER_S * elapsed_s / _CELL**2 + 1e-9
    kept = 1 + (1 - math.sqrt(1 + 2 * variance)) / variance
    for cell in range(1, CELLS):
        moved[cell] += kept * (moved[cell - 1] - moved[cell])
    for cell in range(CELLS - 2, -1, -1):
        moved[cell] += kept * (moved[cell + 1] - moved[cell])
    fall_back, abandon = blend(elapsed_s, 1 / _FALL_BACK_PER_S), blend(elapsed_s, 1 / _ABANDON_PER_S)
    for cell in range(CELLS):
        belief[cell] = moved[cell] * (1 - fall_back) * (1 - abandon * (1 - nearness[cell]))
    belief += max(1 - belief.sum(), 1e-9) * density
    belief /= belief.sum()


@compiled
def _correct(
    scene: Record, people: Any, belief: Floats, spots: Floats, density: Floats, nearness: Floats, candidates: Floats
) -> float:
    """Weigh the belief by a frame's candidates, and return the probability that the ball is among them."""
    since_s, scene.ball_age_s = scene.ball_age_s, 0.0
    evidence = min(max(since_s, 0.01) / INDEPENDENT_S, 1.0)
    spots *= math.exp(-since_s / _SPARE_MEMORY_S)
    likelihood, bump = np.ones(CELLS), np.empty(CELLS)
    odds = bearings = x = y = z_m = 0.0
    for x_m, y_m, height_m, _ in candidates:
        bearing, own_y = bearing_of(x_m, y_m, scene), (y_m - scene.width_m / 2) * y_per_m(scene)
        if abs(bearing) >= _REACH - _CELL:
            continue
        cell = round((bearing + _REACH) / _CELL)
        depth = min(max(int((y_m / scene.width_m + 0.2) * DEPTH_CELLS / 1.8), 0), DEPTH_CELLS - 1)
        # Most false candidates are heads, so they lie where the players do.
        clutter = (scene.false_balls + _LEAST_FALSE_BALLS) * (0.7 * density[cell] / _CELL + 0.1)
        height = (nearness[cell] + 0.01) / (2.5 * _CANDIDATE_SIGMA * clutter)
        height /= 1 + (_SPARE_PENALTY * max(spots[cell, depth] - 0.3, 0.0)) ** 2
        if not _may_be_held(scene, people, bearing, y_m):
            spots[cell - 1 : cell + 2, max(depth - 1, 0) : depth + 2] += 0.5 * evidence * INDEPENDENT_S
            spots[cell, depth] += 0.5 * evidence * INDEPENDENT_S
        bump[:] = 0.0
        _add_bump(bump, bearing, _CANDIDATE_SIGMA, height)
        likelihood += bump
        own_odds = np.dot(bump, belief)
        odds, bearings = odds + own_odds, bearings + own_odds * bearing
        x += own_odds * min(max(2 * x_m / scene.length_m - 1, -1.2), 1.2)
        y += own_odds * min(max(own_y, -1.5), 1.5)
        z_m += 0.0 if math.isnan(height_m) else own_odds * min(max(height_m, 0.0), 5.0)
    for cell in range(CELLS):
        if likelihood[cell] > 1:
            belief[cell] *= likelihood[cell] ** evidence
    belief /= belief.sum()
    found = odds / (1 + odds)
    if odds > 0:
        scene.candidate_bearing += found * (bearings / odds - scene.candidate_bearing)
        scene.candidate_x += found * (x / odds - scene.candidate_x)
        scene.candidate_y += found * (y / odds - scene.candidate_y)
        scene.candidate_z_m += found * (z_m / odds - scene.candidate_z_m)
    scene.false_balls += 0.08 * evidence * (min(len(candidates) - found, 3.0) - scene.false_balls)
    return found


@compiled
def _may_be_held(scene: Record, people: Any, bearing: float, y_m: float) -> bool:
    """Return whether a candidate is at a player, allowing for a held ball's projection on the floor behind them."""
    for person in people:
        beyond = (y_m - person.y) / (person.y - scene.camera_y_m)
        if abs(person.bearing - bearing) < 0.05 and -0.05 < beyond < 0.22 and past_field_m(person, scene) < 0:
            return True
    return False


@compiled
def _summarise(scene: Record, belief: Floats) -> None:
    mean = square = peak = sharp = 0.0
    for cell in range(CELLS):
        bearing, share = cell * _CELL - _REACH, belief[cell]
        mean, square = mean + share * bearing, square + share * bearing**2
        # Cubing the belief all but picks its highest peak, and never jumps between two.
        peak, sharp = peak + share**3 * bearing, sharp + share**3
    scene.ball_bearing, scene.ball_spread = mean, math.sqrt(max(square - mean**2, 0.0))
    scene.ball_peak, scene.ball_from_middle = peak / sharp, abs(mean)
