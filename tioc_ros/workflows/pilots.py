"""Steering the virtual camera by a model in this process, alone or beside a real head whose picture is filmed."""

import math
from collections import deque

from tioc_ros.arrays import Floats
from tioc_ros.camera.director import WIDER, Source
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.recording import Frame
from tioc_ros.film.camera import VirtualCamera
from tioc_ros.film.mounting import Commands
from tioc_ros.film.studio import Pilot
from tioc_ros.film.switcher import PERSONS_MODES, Switcher
from tioc_ros.workflows.run import make_policy

# The head's pictures get this long to arrive.
_TRAVEL_S = 0.2


class PolicyPilot(Pilot):
    """Steps the very policy that would drive a real head, on the pictures' own clock."""

    def __init__(self, model: Model, detections: deque[Frame], camera: VirtualCamera) -> None:
        """It takes `detections` as they are added, from any thread."""
        super().__init__(Commands(camera.head, camera.settings), camera.settings.film.look_ahead_s)
        self._policy, self._detections, self._tick_s = make_policy(model, camera.settings), detections, math.nan

    def advance(self, time_s: float) -> None:
        """Step to the first tick at or after `time_s`. A frame is handed over at the first tick after its stamp."""
        self._tick_s = time_s if math.isnan(self._tick_s) else self._tick_s
        while self._tick_s < time_s + self._policy.period_s - 1e-6:
            arrived = []
            while self._detections and self._detections[0].time_s <= self._tick_s + 1e-6:
                arrived.append(self._detections.popleft())
            if command := self._policy.step(self._tick_s, arrived):
                self.commands.add(command.time_s, command.pan_deg, command.tilt, command.zoom)
                if arrived and self.switcher:
                    self.switcher.watch(arrived[-1].time_s, self._policy, arrived)
            self._tick_s += self._policy.period_s


class SecondCameraPilot(PolicyPilot):
    """Keeps the virtual view on the play, a little wider than the head, for whenever the director wants it."""

    switcher: Switcher

    def __init__(
        self, model: Model, detections: deque[Frame], camera: VirtualCamera, switcher: Switcher, of_head: Commands
    ) -> None:
        super().__init__(model, detections, camera)
        self.switcher, self._of_head, self._look_ahead_s = switcher, of_head, self.hold_s

    def advance(self, time_s: float) -> None:
        self.hold_s = max(self._look_ahead_s, self.switcher.head.lag_s + _TRAVEL_S)
        super().advance(time_s)

    def pose_at(self, time_s: float) -> Floats:
        """Where the virtual view is all that there is, it obeys a person as the head would."""
        own_deg, head_deg, switcher = self.commands.at(time_s), self._of_head.at(time_s), self.switcher
        is_alone = switcher.pinned is Source.WIDE or switcher.head.fault
        return head_deg if is_alone and switcher.mode in PERSONS_MODES else own_deg * (1, 1, WIDER)
