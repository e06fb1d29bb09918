"""The whole console: game night, and for a rig that it runs itself, set-up, teaching and the films too."""

import os
import threading

from tioc_ros.console.ball import BallCard
from tioc_ros.console.cameras import stream_address
from tioc_ros.console.films import Films
from tioc_ros.console.game_night import GameNight
from tioc_ros.console.jobs import Jobs
from tioc_ros.console.rig import RigTopics, VenueRig
from tioc_ros.console.server import State
from tioc_ros.console.set_up import SetUp
from tioc_ros.console.teaching import Teaching
from tioc_ros.console.venue import Venue
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.settings.film import KEY_VARIABLE
from tioc_ros.workflows.run import make_policy


class VenueConsole(GameNight):
    """Game night, set-up and teaching, for a rig whose nodes it starts itself."""

    _rig: VenueRig

    def __init__(self, topics: RigTopics, venue: Venue) -> None:
        super().__init__(VenueRig(topics, venue), venue)
        os.environ.update(venue.passwords())
        self._jobs = Jobs()
        self._set_up = SetUp(self, self._rig, venue, self._jobs)
        self._teaching = Teaching(self, self._rig, venue, self._jobs, self._set_up)
        self._films = Films(self, self._films_folder, self._jobs, self.undo)
        self._ball = BallCard(self, self._rig)
        self.instant_actions["stop"] = self._jobs.stop
        self.add(self.set_stream)

    def start(self) -> None:
        """Film if the venue is set up. Otherwise compile the controller meanwhile, which the first time is slow."""
        if not self._set_up.is_ready:
            threading.Thread(target=lambda: make_policy(read_model(BUILTIN), {}), daemon=True).start()
        self._set_up.apply()
        self._films.clear_leftovers()

    def set_stream(self, address: str, key: str) -> None:
        """A key alone replaces the stored one, as some sites give one for each game. Two blanks remove the stream."""
        self._set_up.require_idle()
        address, key = stream_address(address, key, self._venue.choices["stream"])
        self._venue.set_password(KEY_VARIABLE, key)
        self._venue.choose(stream=address)
        self.go_live(False)
        self._set_up.apply()

    def nudge(self, right: float, up: float, closer: float) -> None:
        self._set_up.aiming.nudge(right, up)
        super().nudge(right, up, closer)

    def state(self, watched: bool) -> State:
        state = super().state(watched)
        self._teaching.keep_hands_off()
        self._films.give_way(any(self._wanted), self._rig.snapshot.values("film").get("file", ""))
        if not watched:
            return {}
        jobs = {"job": self._jobs.running, "outcome": self._jobs.outcome}
        ball = self._ball.state(self._venue.folder / self._venue.sport / "points.csv")
        return state | jobs | self._set_up.state() | {"teach": self._teaching.state(), "ball": ball}

    def _health(self) -> tuple[str, str]:
        rig = self._rig
        if rig.failure:
            return "bad", f"It cannot start. {rig.failure}"
        if not rig.expected:
            return "wait", "Not filming during set-up." if self._jobs.running else "Finish the set-up to start filming."
        level, text = super()._health()
        return level, "Recording a lesson. The camera is yours." if rig.lesson and level == "good" else text

    def close(self) -> None:
        self._jobs.close()
