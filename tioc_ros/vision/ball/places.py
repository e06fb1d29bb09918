"""Where in the picture a ball can be, how large it looks there, and where that is on the court."""

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.field import on_court
from tioc_ros.settings.camera import Court
from tioc_ros.settings.sports import SPORTS
from tioc_ros.vision.detection.window import Window
from tioc_ros.vision.view import View

MAX_CANDIDATES = 2
FURTHEST_M = 500.0
"""How far off a candidate is put whose line of sight meets the floor later, or never."""
_MARGIN_M = 1.0


def ball_window(view: View, court: Court) -> Window:
    return Window.around(view, court, 0.0, _ceiling_m(court))


def diameters_px(view: View, court: Court, pixels: Floats) -> Floats:
    """Return (..., 2): the least and the most that a ball over the court measures there. NaN where none can be."""
    rays = np.stack([view.directions(pixels + step_px) for step_px in ((0, 0), (1, 0), (0, 1))])
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    px_per_rad = 2 / np.linalg.norm(rays[1:] - rays[0], axis=-1).sum(axis=0)
    box_m = [(-_MARGIN_M, -_MARGIN_M, 0), (court.length_m + _MARGIN_M, court.width_m + _MARGIN_M, _ceiling_m(court))]
    walls_m = np.sort((box_m - view.position_m) / (rays[0][..., None, :] + 1e-12), axis=-2)
    near_m, far_m = np.maximum(walls_m[..., 0, :].max(axis=-1), 1.0), walls_m[..., 1, :].min(axis=-1)
    at_1_m_px = SPORTS[court.sport].ball.diameter_m * np.where(near_m < far_m, px_per_rad, np.nan)
    return np.asarray(at_1_m_px[..., None] / np.stack([far_m, near_m], -1))


def _ceiling_m(court: Court) -> float:
    return max(8.0, court.length_m / 5)


def usual_diameters_px(view: View, court: Court, pixels: Floats) -> Floats:
    """Return what a ball at its usual height measures, or else one over the court's edge. NaN where none can be."""
    ball = SPORTS[court.sport].ball
    least_px, most_px = np.moveaxis(diameters_px(view, court, pixels), -1, 0)
    # The least is that of a ball on the floor, or at the far edge. A raised one is nearer, unless it is at that edge.
    over_floor = on_court(view.ground_m(pixels), court, 3.0)
    nearer = np.where(over_floor, 1 / max(1 - ball.usual_height_m / view.position_m[2], 0.5), 1.15)
    return np.asarray(np.minimum(least_px * nearer, most_px))


def candidates(view: View, court: Court, sightings: Floats) -> Floats:
    """From (balls, 3) as u_px, v_px, score to `Frame.ball`: the best few that can be over the court, each once."""
    if not len(sightings):
        return np.empty((0, 4))
    sightings = sightings[np.argsort(-sightings[:, 2], kind="stable")]
    least_px = diameters_px(view, court, sightings[:, :2])[:, 0]
    repeats = np.tril(np.linalg.norm(sightings[:, None, :2] - sightings[:, :2], axis=2) < 2 * least_px, -1)
    sightings = sightings[np.isfinite(least_px) & ~repeats.any(axis=1)][:MAX_CANDIDATES]
    sight, camera_m = view.directions(sightings[:, :2]), view.position_m
    fall = np.maximum(-sight[:, 2], np.hypot(sight[:, 0], sight[:, 1]) * camera_m[2] / FURTHEST_M)
    places_m = camera_m[:2] + sight[:, :2] * camera_m[2] / fall[:, None]
    return np.column_stack([places_m, np.full(len(sight), np.nan), sightings[:, 2]])
