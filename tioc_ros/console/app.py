"""The whole console: game night, and for a rig that it runs itself, set-up and teaching too."""

import os
import threading
import time
from functools import partial
from pathlib import Path

from tioc_ros.console.game_night import GameNight
from tioc_ros.console.health import health, refusal
from tioc_ros.console.jobs import Jobs
from tioc_ros.console.processes import last_fault
from tioc_ros.console.rig import Layout, RigTopics, RunningRig
from tioc_ros.console.server import Content, State
from tioc_ros.console.set_up import SetUp
from tioc_ros.console.teaching import Teaching
from tioc_ros.console.venue import Venue
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.run import make_policy


class LaunchedConsole(Content):
    """Game night alone, for a rig that `ros2 launch` has started."""

    def __init__(self, topics: RigTopics, venue: Venue, settings: Settings, model: Path) -> None:
        super().__init__()
        self._rig = RunningRig(topics, None)
        self._rig.layout, self._rig.expected = Layout.of(settings, model), ("controller", "driver")
        self._rig.changed_s = time.monotonic()
        self._game_night = GameNight(self, self._rig, venue)

    def nudge(self, right: float, up: float, closer: float) -> None:
        self._rig.topics.nudge(right, up, closer)

    def state(self, watched: bool) -> State:
        rig = self._rig
        rig.snapshot = rig.topics.listen(watched)
        self._game_night.keep_film_as_wanted()
        light = health(rig.snapshot.statuses, rig.expected, time.monotonic() - rig.changed_s, lambda name: None)
        return (
            {"health": light, "refusal": refusal(rig.snapshot.refused), **self._game_night.state()} if watched else {}
        )


class VenueConsole(Content):
    def __init__(self, topics: RigTopics, venue: Venue) -> None:
        super().__init__()
        os.environ.update(venue.passwords())
        self._venue, self._rig, self._jobs = venue, RunningRig(topics, venue), Jobs()
        self._game_night = GameNight(self, self._rig, venue)
        self._set_up = SetUp(self, self._rig, venue, self._jobs)
        self._teaching = Teaching(self, self._rig, venue, self._jobs, self._set_up)
        self.instant_actions["stop"] = self._jobs.stop
        self.actions["set_stream"] = self._set_stream

    def start(self) -> None:
        """Film if the venue is set up. Otherwise compile the controller meanwhile, which the first time is slow."""
        if not self._set_up.is_ready:
            threading.Thread(target=lambda: make_policy(read_model(BUILTIN), {}), daemon=True).start()
        self._set_up.apply()

    def _set_stream(self, address: str, key: str) -> None:
        self._set_up.require_idle()
        self._game_night.set_stream(address, key)
        self._set_up.apply()

    def nudge(self, right: float, up: float, closer: float) -> None:
        self._set_up.aiming.nudge(right, up)
        self._rig.topics.nudge(right, up, closer)

    def state(self, watched: bool) -> State:
        self._rig.snapshot = self._rig.topics.listen(watched)
        self._game_night.keep_film_as_wanted()
        self._teaching.keep_hands_off()
        if not watched:
            return {}
        return {
            "health": self._health(),
            "refusal": refusal(self._rig.snapshot.refused),
            "job": self._jobs.running,
            "outcome": self._jobs.outcome,
            "teach": self._teaching.state(),
            **self._set_up.state(),
            **self._game_night.state(),
        }

    def _health(self) -> tuple[str, str]:
        rig = self._rig
        if rig.failure:
            return "bad", f"It cannot start. {rig.failure}"
        if not rig.expected:
            return "wait", "Not filming during set-up." if self._jobs.running else "Finish the set-up to start filming."
        since_s = time.monotonic() - rig.changed_s
        level, text = health(rig.snapshot.statuses, rig.expected, since_s, partial(last_fault, self._venue))
        return level, "Recording a lesson. The camera is yours." if rig.lesson and level == "good" else text

    def close(self) -> None:
        self._jobs.close()
