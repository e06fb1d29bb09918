"""How much of the time the players and the ball are in a camera's picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tioc_ros.angles import wrapped_deg
from tioc_ros.arrays import Floats
from tioc_ros.camera.features.hindsight import in_hindsight
from tioc_ros.camera.world.field import on_court
from tioc_ros.camera.world.recording import BallCandidates, Detections, Players, Track
from tioc_ros.camera.world.viewpoint import Viewpoint, bearing_scale_deg
from tioc_ros.settings.camera import Court

_STRAY_DEG = 3.0


class Seen(NamedTuple):
    """Sightings of players or of the ball: (count,) times and (count, 2) positions on the court."""

    time_s: Floats
    places_m: Floats


NOTHING = Seen(np.empty(0), np.empty((0, 2)))


def people_on_court(players: Players, court: Court) -> Seen:
    if not isinstance(players, Detections):
        return NOTHING
    playing = on_court(players.people, court)
    return Seen(np.repeat(players.time_s, players.counts)[playing], players.people[playing, :2])


def ball_path(ball: BallCandidates | None, players: Players, court: Court) -> Seen:
    """Return a sequence's sightings of the ball: of several candidates, the nearest to the ball filter's estimate."""
    if ball is None or not len(ball.rows):
        return NOTHING
    time_s, places_m = np.repeat(ball.time_s, ball.counts), ball.rows[:, :2]
    if ball.counts.max() == 1:
        return Seen(time_s, places_m)
    if not (believed := in_hindsight(court, players, ball)):
        return NOTHING
    centre_deg, half_span_deg = bearing_scale_deg(court)
    believed_deg = half_span_deg * np.interp(time_s, believed.time_s, believed.ball)
    off_deg = abs(Viewpoint.of(court, centre_deg).pan_to(*places_m.T) - believed_deg)
    order = np.lexsort((off_deg, time_s))
    nearest = order[np.diff(time_s[order], prepend=-np.inf) > 0]
    nearest = nearest[off_deg[nearest] < _STRAY_DEG]
    return Seen(time_s[nearest], places_m[nearest])


def share_in_frame(seen: Sequence[Seen], tracks: Sequence[Track], camera: Viewpoint, fov_deg: float) -> float | None:
    """Return the share of sightings inside the picture, given one track per sequence. None if there are none."""
    offs_deg = [camera.pan_to(*one.places_m.T) - track.at(one.time_s) for one, track in zip(seen, tracks, strict=True)]
    off_deg = abs(wrapped_deg(np.concatenate(offs_deg)))
    return float(np.mean(off_deg <= fov_deg / 2)) if len(off_deg) else None
