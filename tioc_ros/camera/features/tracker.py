"""Velocities from detections that have no identities: one Kalman filter per person, in continuous time."""

import math
from typing import Any

import numpy as np

from tioc_ros.arrays import Bools, Floats, Ints
from tioc_ros.camera.features.signals import Record, blend, record_type
from tioc_ros.compiled import compiled

MAX_PEOPLE = 64
FILTER = record_type(
    # Metres and seconds. Both axes share one covariance.
    *("x", "y", "vx", "vy", "var_x", "cov_xv", "var_v"),
    # The share of recent frames that saw this person, and the times since they were first and last seen.
    *("confidence", "age_s", "unseen_s"),
    # Running means of velocity, of position, and of the distance from that mean position.
    *("slow_vx", "slow_vy", "slower_vx", "anchor_x", "anchor_y", "roaming_m"),
    # Filled in by players.py and ball.py.
    *("bearing", "weight", "has_ball"),
)

_DETECTION_VAR_M2 = 0.15**2
# Errors of frames closer than this are not independent, so a fast detector counts for no more than one at this period.
INDEPENDENT_S = 0.2
# A camera at the side sees depth poorly: a box's foot jumps by a stride, or by more when someone hides it.
_DEPTH_VAR_M2 = 0.5**2
_ACCEL_NOISE_M2_S3 = 3.0
_FIRST_SPEED_VAR = 2.5**2
_GATE_SIGMAS = 4.0
_FORGET_S = 0.9
_GRACE_S = 0.25
_CONFIDENCE_S = 0.5


@compiled
def predict_people(people: Any, elapsed_s: float) -> None:
    """Advance every Kalman filter by `elapsed_s`, at constant velocity."""
    noise = _ACCEL_NOISE_M2_S3 * elapsed_s
    for person in people:
        person.x += elapsed_s * person.vx
        person.y += elapsed_s * person.vy
        person.var_x += elapsed_s * (2 * person.cov_xv + elapsed_s * (person.var_v + noise / 3))
        person.cov_xv += elapsed_s * (person.var_v + noise / 2)
        person.var_v += noise
        person.age_s += elapsed_s
        person.unseen_s += elapsed_s


@compiled
def correct_people(people: Any, count: int, detections: Floats, wanted: Bools, since_s: float) -> int:
    """Correct the first `count` of `people` by the `wanted` detections, and return the new count.

    `since_s` is the time since the last correction. `wanted` is overwritten.
    """
    matches = _associate(people[:count], detections, wanted)
    variance_m2 = _DETECTION_VAR_M2 * max(1.0, INDEPENDENT_S / max(since_s, 1e-3))
    kept, recent = 0, blend(since_s, _CONFIDENCE_S)
    blends = blend(since_s, 0.6), blend(since_s, 2.0), blend(since_s, 5.0)
    for index in range(count):
        person, seen = people[index], matches[index] >= 0
        if seen:
            _correct(person, detections[matches[index]], variance_m2)
        person.confidence += recent * (seen - person.confidence)
        _remember(person, *blends)
        # A track survives unseen for little longer than it had been seen, so a false detection soon goes.
        if person.unseen_s < min(_FORGET_S, _GRACE_S + person.age_s - person.unseen_s):
            people[kept] = person
            kept += 1
    for index in range(len(detections)):
        if wanted[index] and kept < MAX_PEOPLE:
            people[kept : kept + 1].view(np.float64)[:] = 0.0
            person = people[kept]
            person.x = person.anchor_x = detections[index, 0]
            person.y = person.anchor_y = detections[index, 1]
            person.var_x, person.var_v = _DETECTION_VAR_M2, _FIRST_SPEED_VAR
            # With nobody known, no one is more likely to be a stray box than anyone else.
            person.confidence = 0.8 if count == 0 else recent
            # A newcomer is taken for a player until they have sat for a while.
            person.roaming_m = 1.5
            kept += 1
    return kept


@compiled
def _associate(people: Any, detections: Floats, wanted: Bools) -> Ints:
    """Pair people with detections, likeliest pair first, and clear `wanted` for those taken. -1 is no match."""
    costs = np.full((len(people), len(detections)), np.inf)
    for row, person in enumerate(people):
        variance_m2 = person.var_x + _DETECTION_VAR_M2
        vagueness = math.log(variance_m2 * (variance_m2 + _DEPTH_VAR_M2)) - 2 * math.log(person.confidence + 0.05)
        for column in range(len(detections)):
            along_m, across_m = detections[column, 0] - person.x, detections[column, 1] - person.y
            sigmas2 = along_m**2 / variance_m2 + across_m**2 / (variance_m2 + _DEPTH_VAR_M2)
            if wanted[column] and sigmas2 < _GATE_SIGMAS**2:
                costs[row, column] = sigmas2 + vagueness
    matches = np.full(len(people), -1)
    for _ in range(len(people)):
        least, best_row, best_column = np.inf, -1, -1
        for row in range(len(people)):
            if matches[row] < 0:
                for column in range(len(detections)):
                    if costs[row, column] < least and wanted[column]:
                        least, best_row, best_column = costs[row, column], row, column
        if best_row < 0:
            break
        matches[best_row], wanted[best_column] = best_column, False
    return matches


@compiled
def _correct(person: Record, detection: Floats, variance_m2: float) -> None:
    place_gain = person.var_x / (person.var_x + variance_m2)
    speed_gain = person.cov_xv / (person.var_x + variance_m2)
    along_m, across_m = detection[0] - person.x, detection[1] - person.y
    person.x, person.y = person.x + place_gain * along_m, person.y + place_gain * across_m
    person.vx, person.vy = person.vx + speed_gain * along_m, person.vy + speed_gain * across_m
    person.var_v -= speed_gain * person.cov_xv
    person.cov_xv *= 1 - place_gain
    person.var_x *= 1 - place_gain
    person.unseen_s = 0.0


@compiled
def _remember(person: Record, slow: float, slower: float, lasting: float) -> None:
    person.slow_vx += slow * (person.vx - person.slow_vx)
    person.slow_vy += slow * (person.vy - person.slow_vy)
    person.slower_vx += slower * (person.vx - person.slower_vx)
    person.anchor_x += lasting * (person.x - person.anchor_x)
    person.anchor_y += lasting * (person.y - person.anchor_y)
    away_m = math.hypot(person.x - person.anchor_x, person.y - person.anchor_y)
    person.roaming_m += lasting * (away_m - person.roaming_m)
