"""Replay with no clock: lossless, repeatable, and as fast as the nodes can go.

Beside the frames, the player publishes a schedule: the order of frames and ticks, as pairs of an Event and a time.
The controller carries it out, waiting for any frame that has not come. The evaluator reports the stamp of the last
command that it has, and the player keeps no more than WINDOW events ahead of that. Every topic keeps more than a
window for late subscribers, so nothing is lost in whichever order the nodes start.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import chain

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile

from tioc_ros.camera.policy import Command, Policy
from tioc_ros.camera.recording import Frame
from tioc_ros.workflows.replay import Playlist

SCHEDULE_TOPIC = "replay/schedule"
PROGRESS_TOPIC = "replay/progress"
WINDOW = 512
STAMP_ROUNDING_S = 1e-6
LOSSLESS = QoSProfile(depth=2 * WINDOW, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NEWEST = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Event(IntEnum):
    SEQUENCE = 0
    FRAME = 1
    TICK = 2


def schedule_of(playlist: Playlist, rate_hz: float) -> Iterator[tuple[Event, float]]:
    """Yield the steps that `tioc run` takes. Frames after a sequence's last tick are sent, and never used."""
    frames_s, sent = playlist.frame_times_s, 0
    for ticks_s, arrived in playlist.ticks(rate_hz):
        first = int(np.searchsorted(frames_s, ticks_s[0]))
        yield from ((Event.FRAME, time_s) for time_s in frames_s[sent:first])
        yield Event.SEQUENCE, ticks_s[0]
        for tick_s, before, after in zip(ticks_s, chain([first], arrived), arrived, strict=False):
            yield from ((Event.FRAME, time_s) for time_s in frames_s[before:after])
            yield Event.TICK, tick_s
        sent = arrived[-1]


class Lockstep:
    """The controller's side."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._events: deque[tuple[float, float]] = deque()
        self._handed: list[Frame] = []

    def schedule(self, pairs: Sequence[float]) -> None:
        self._events.extend(zip(pairs[::2], pairs[1::2], strict=False))

    def commands(self, frames: deque[Frame]) -> Iterator[Command]:
        """Carry out the schedule as far as `frames` allow, and take those that are used."""
        while self._events and (frames or self._events[0][0] != Event.FRAME):
            event, time_s = self._events.popleft()
            if event == Event.SEQUENCE:
                self._policy.reset()
                self._handed = []
            elif event == Event.FRAME:
                self._handed.append(frames.popleft()._replace(time_s=time_s))
            else:
                command, self._handed = self._policy.step(time_s, self._handed), []
                if command is not None:
                    yield command
