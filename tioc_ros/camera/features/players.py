"""Signals from people's positions: who is playing, a summary of them, and a description of each."""

import math
from typing import Any

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.features.signals import Record, band_means, bearing_of, blend
from tioc_ros.camera.features.tracker import correct_people
from tioc_ros.camera.world.field import past_lines_m
from tioc_ros.compiled import compiled

_past_lines_m = compiled(past_lines_m)


@compiled
def past_field_m(person: Record, scene: Record) -> float:
    """Return how far someone is past the nearest line; negative is inside."""
    return max(_past_lines_m(person.x, person.y, scene.length_m, scene.width_m))


@compiled
def see_detections(scene: Record, people: Any, detections: Floats) -> None:
    """Update the tracker, and the mean bearing of everyone detected, from a frame's (people, 3) detections."""
    wanted, crowd = np.empty(len(detections), np.bool_), 0.0 if len(detections) else scene.crowd_bearing
    for index in range(len(detections)):
        x_m, y_m = detections[index, 0], detections[index, 1]
        past_end_m, past_side_m = _past_lines_m(x_m, y_m, scene.length_m, scene.width_m)
        wanted[index] = past_end_m <= 2.0 and past_side_m <= 1.0
        crowd += bearing_of(x_m, y_m, scene) / len(detections)
    since_s, scene.people_age_s = scene.people_age_s, 0.0
    scene.tracked = correct_people(people, int(scene.tracked), detections, wanted, since_s)
    for person in people[: int(scene.tracked)]:
        if person.age_s == 0 and scene.watched_s - since_s > 0.5 and past_field_m(person, scene) > 0:
            # A spectator whom the detector loses and finds must not count as a player each time.
            person.roaming_m = 0.0
    quick, slow = (blend(since_s, 0.05), blend(since_s, 0.5)) if scene.played_s else (1.0, 1.0)
    rate = quick * (crowd - scene.crowd_bearing) / max(since_s, 1e-3)
    scene.crowd_rate = (scene.crowd_rate + blend(since_s, 0.4) * (rate - scene.crowd_rate)) * (scene.played_s > 0)
    scene.crowd_bearing += quick * (crowd - scene.crowd_bearing)
    scene.crowd_slow_bearing += slow * (crowd - scene.crowd_slow_bearing)


@compiled
def weigh_people(scene: Record, people: Any) -> bool:
    """Set each person's bearing, and weights that sum to 1. Return whether anyone is surely on the field."""
    anyone, total = False, 0.0
    for person in people:
        # Referees keep to the side lines, and benches never move.
        past_end_m, past_side_m = _past_lines_m(person.x, person.y, scene.length_m, scene.width_m)
        inside = min(max(1 - max(past_end_m - 1.0, past_side_m + 0.7), 0.02), 1.0)
        roams = min(max(person.roaming_m / 0.8 - 0.3, 0.05), 1.0)
        person.weight = person.confidence**2 * inside * roams + 1e-9
        person.bearing = bearing_of(person.x, person.y, scene)
        total += person.weight
        # One stray box on an empty court is not play. In the first moments there is no telling.
        settled = person.age_s > 0.3 or scene.watched_s - person.age_s < 0.3
        anyone |= max(past_end_m, past_side_m) < 0.2 and person.confidence > 0.55 and settled
    for person in people:
        person.weight /= total
    scene.players = total
    return anyone


@compiled
def summarise_people(scene: Record, people: Any) -> None:
    """Fill in the scene's weighted means, spreads, covariances and quantile bands of the people."""
    xs, vxs, weights = np.empty(len(people)), np.empty(len(people)), np.empty(len(people))
    bearing = turn_rad_s = x = y = vx = vy = speed_m_s = 0.0
    for index, person in enumerate(people):
        weight = weights[index] = person.weight
        xs[index], own_y, vxs[index], own_vy = _in_field_units(person, scene)
        x, y, vx, vy = x + weight * xs[index], y + weight * own_y, vx + weight * vxs[index], vy + weight * own_vy
        along_m, across_m = person.x - scene.camera_x_m, person.y - scene.camera_y_m
        turn_rad_s += weight * (person.vx * across_m - person.vy * along_m) / (along_m**2 + across_m**2 + 1.0)
        bearing += weight * person.bearing
        speed_m_s += weight * math.hypot(person.vx, person.vy)
    xx = yy = xy = x_vx = y_vy = bearing_var = 0.0
    for person in people:
        own_x, own_y, own_vx, own_vy = _in_field_units(person, scene)
        dx, dy, weight = own_x - x, own_y - y, person.weight
        xx, yy, xy = xx + weight * dx * dx, yy + weight * dy * dy, xy + weight * dx * dy
        x_vx, y_vy = x_vx + weight * dx * (own_vx - vx), y_vy + weight * dy * (own_vy - vy)
        bearing_var += weight * (person.bearing - bearing) ** 2
    scene.bearing, scene.bearing_rate = bearing, turn_rad_s / scene.half_span_rad
    scene.x, scene.y, scene.vx, scene.vy, scene.speed_m_s, scene.from_middle = x, y, vx, vy, speed_m_s, abs(x)
    scene.x_spread, scene.y_spread, scene.bearing_spread = math.sqrt(xx), math.sqrt(yy), math.sqrt(bearing_var)
    scene.x_vx, scene.y_vy, scene.x_y = x_vx, y_vy, xy
    scene.crowd_advance = scene.crowd_rate * min(scene.people_age_s, 2.0)
    scene.axis_bearing = bearing_of((x + 1) * scene.length_m / 2, scene.width_m / 2, scene)
    scene.axis_rate = bearing_of((x + vx + 1) * scene.length_m / 2, scene.width_m / 2, scene) - scene.axis_bearing
    band_means(xs, weights, x, scene.x_bands)
    band_means(vxs, weights, vx, scene.vx_bands)


@compiled
def describe_person(scene: Record, person: Record, signals: Record) -> None:
    """Fill in the PERSON `signals`."""
    signals.trust = (person.confidence - 0.1) / 0.9
    if past_field_m(person, scene) > 0:
        # Someone who has just stepped out is inbounding. Someone who stays there is watching.
        signals.trust *= min(max(2 * person.roaming_m - 0.6, 0.0), 1.0)
    signals.x, signals.y, signals.vx, signals.vy = _in_field_units(person, scene)
    signals.slow_vx, signals.slower_vx = 2 * person.slow_vx / scene.length_m, 2 * person.slower_vx / scene.length_m
    signals.slow_vy = person.slow_vy * y_per_m(scene)
    signals.bearing, signals.speed_m_s = person.bearing, math.hypot(person.vx, person.vy)
    signals.from_long_axis, signals.roaming_m = abs(signals.y), min(person.roaming_m, 4.0)
    signals.mean_x, signals.mean_y, signals.mean_vx = scene.x, scene.y, scene.vx
    signals.ball_bearing, signals.candidate_y, signals.has_ball = scene.ball_bearing, scene.candidate_y, person.has_ball


@compiled
def y_per_m(scene: Record) -> float:
    return (2 - 4 * scene.mirrored_across) / scene.width_m


@compiled
def _in_field_units(person: Record, scene: Record) -> tuple[float, float, float, float]:
    along, across = 2 / scene.length_m, y_per_m(scene)
    return person.x * along - 1, (person.y - scene.width_m / 2) * across, person.vx * along, person.vy * across
