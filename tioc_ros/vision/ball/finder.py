"""Finding the ball in each picture. With nothing learned only a kicked one is, as a false ball is worse than none."""

from collections.abc import Callable

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.field import on_court
from tioc_ros.settings.camera import Court
from tioc_ros.settings.sports import SPORTS
from tioc_ros.video.pace import Pace
from tioc_ros.video.picture import Picture
from tioc_ros.vision.ball.cutouts import LOG_ODDS, RATE_HZ, Cutter, Moment, spots_in
from tioc_ros.vision.ball.linking import Linker
from tioc_ros.vision.ball.network import LearnedBall
from tioc_ros.vision.ball.rolling import RollingFinder
from tioc_ros.vision.view import View

SEARCH_HZ = 7.5
# A spot loses up to these log-odds, as it lies this far to the side of every player.
_DOUBT, _ASIDE_M = 6.0, (3.0, 7.0)


class BallFinder:
    def __init__(self, home: View, court: Court) -> None:
        ball = SPORTS[court.sport].ball
        self._home, self._court = home, court
        self.learned: LearnedBall | None = None
        """Any thread may set it."""
        self.on_moment: Callable[[Cutter, Moment], None] | None = None
        """This is given what moves, to learn from."""
        self.is_watched = False
        """Whether moments are wanted at the higher rate that learning needs."""
        self.cutter, self._linker = Cutter(home, court), Linker(ball.diameter_m)
        self._paces = {False: Pace(SEARCH_HZ), True: Pace(RATE_HZ)}
        self._rolling = RollingFinder(home, court) if ball.rolls else None

    def find(self, picture: Picture, view: View, people_m: Floats, time_s: float) -> Floats:
        """Return (balls, 3) as u_px, v_px and score, as if the camera had not shifted. Times must rise."""
        learned = self.learned
        if (learned or self.on_moment) and self._paces[self.is_watched].is_due(time_s):
            moment = self.cutter.cut(picture, view, time_s)
            if self.on_moment and len(people_m):
                self.on_moment(self.cutter, moment)
            if learned:
                self._linker.link(self._doubted(spots_in(moment, learned.network), people_m), time_s)
        rolling = self._rolling.find(picture, view, people_m, time_s) if self._rolling else np.empty((0, 3))
        return np.vstack([self._linker.sightings(time_s), rolling])

    def _doubted(self, spots: Floats, people_m: Floats) -> Floats:
        """What looks like a ball far from the play is more often a head on a bench, or a spare ball."""
        players_m = (people_m[on_court(people_m, self._court)] - self._home.position_m[:2]) @ (1, 1j)
        sights = self._home.directions(spots[:, :2])[:, :2] @ (1, 1j)
        aside_m = (abs(np.angle(sights[:, None] / players_m)) * abs(players_m)).min(axis=1, initial=np.inf)
        spots[:, LOG_ODDS] -= np.interp(aside_m, _ASIDE_M, (0, _DOUBT))
        return spots
