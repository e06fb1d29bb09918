"""The player: publishes recordings, or the simulated game, as a detector would."""

import math
import time
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray, Float64, Float64MultiArray

from tioc_ros.camera.world.recording import Frame, Track
from tioc_ros.errors import InputError
from tioc_ros.files.model import read_model
from tioc_ros.nodes.lockstep import (
    LOSSLESS,
    NEWEST,
    PROGRESS_TOPIC,
    SCHEDULE_TOPIC,
    STAMP_ROUNDING_S,
    WINDOW,
    Event,
    schedule_of,
)
from tioc_ros.nodes.messages import angles_message, ball_message, players_message, to_stamp
from tioc_ros.nodes.parameters import declare_argument, declare_settings
from tioc_ros.nodes.runner import Finished, run_node, steady_timer
from tioc_ros.settings.camera import Control, Court
from tioc_ros.settings.recording import Checks
from tioc_ros.settings.simulation import Simulation
from tioc_ros.settings.topics import Topics
from tioc_ros.workflows.recordings import at_their_court
from tioc_ros.workflows.replay import MARGIN_S, Playlist, recordings_to_replay, simulated_match

PACES = ("live", "clock", "lockstep")
CLOCK_PERIOD_S = 0.005
# The clock gets to the end of a sequence's margin just when the evaluator has the command for its last frame.
MAX_CLOCK_LEAD_S = MARGIN_S + 2 * STAMP_ROUNDING_S
_HANDSHAKE_STEPS = 20


class Player(Node):
    """Paces: `live` loops for ever with wall-time stamps. `clock` plays once at real time, with the recordings' own
    stamps and /clock. `lockstep` plays once, as fast as the controller goes. The last two wait for the evaluator.
    """

    def __init__(self) -> None:
        super().__init__("player")
        paths = declare_argument(self, "recordings", [], "CSV folders or bags. None means the simulated game.")
        self._pace = declare_argument(self, "pace", "live", f"One of {', '.join(PACES)}.")
        model = declare_argument(self, "model", "", "A model on whose court the game is played, if not on court.*.")
        settings = declare_settings(self, Topics, Control, Court, Checks, Simulation)
        if self._pace not in PACES:
            raise InputError(f"the parameter 'pace' must be one of {', '.join(PACES)}, not '{self._pace}'")
        settings = at_their_court(map(Path, paths), settings)
        if model:
            settings = read_model(Path(model)).resolve(settings)
        if self._pace == "live" and not paths:
            self._playlist = Playlist([simulated_match(settings)])
        else:
            self._playlist = Playlist(recordings_to_replay(paths, settings))
        self._topics = settings.topics
        qos = LOSSLESS if self._pace == "lockstep" else 10
        # Topics are discovered in the order of their making, so whoever hears the players hears these two.
        clock = self.create_publisher(Clock, "/clock", 1) if self._pace == "clock" else None
        self._ball = self.create_publisher(PoseArray, self._topics.ball, qos)
        self._positions = self.create_publisher(PoseArray, self._topics.players, qos)
        self._presence = self.create_publisher(Float32MultiArray, self._topics.presence, qos)
        self._heard_s = -math.inf
        self.create_subscription(Float64, PROGRESS_TOPIC, self._on_progress, NEWEST)
        if self._pace == "lockstep":
            self._schedule = self.create_publisher(Float64MultiArray, SCHEDULE_TOPIC, LOSSLESS)
            self._work = self._play_in_lockstep(settings.control.rate_hz)
        else:
            self._operator = self.create_publisher(JointState, self._topics.operator, 10)
            self._work = self._play_live() if self._pace == "live" else self._play_with_clock(clock)
            steady_timer(self, CLOCK_PERIOD_S, self._go_on)
        names = ", ".join(recording.name for recording in self._playlist.recordings)
        self.get_logger().info(f"Playing {names} ({self._pace})")

    def _on_progress(self, message: Float64) -> None:
        self._heard_s = message.data
        if self._pace == "lockstep":
            self._go_on()

    def _go_on(self) -> None:
        """Each pace is a generator that yields whenever it has to wait."""
        if next(self._work, Finished) is Finished:
            raise Finished

    def _play_live(self) -> Iterator[None]:
        while True:
            for start_s, end_s, frames, pan in self._playlist.stretches():
                offset_s = time.time() - start_s
                shift_s, now_s = start_s - time.monotonic(), start_s
                while now_s < end_s:
                    now_s = time.monotonic() + shift_s
                    self._publish_due(frames, pan, now_s, offset_s)
                    yield

    def _play_with_clock(self, clock: Any) -> Iterator[None]:
        """The clock waits for a node that is held up, so that the commands cover every sequence."""
        yield from self._shake_hands(clock)
        for now_s, end_s, frames, pan in self._playlist.stretches():
            steady_s = time.monotonic()
            while now_s < end_s:
                before_s, steady_s = steady_s, time.monotonic()
                now_s = max(now_s, min(now_s + steady_s - before_s, self._heard_s + MAX_CLOCK_LEAD_S, end_s))
                clock.publish(Clock(clock=to_stamp(now_s)))
                self._publish_due(frames, pan, now_s, 0.0)
                yield

    def _shake_hands(self, clock: Any) -> Iterator[None]:
        """Repeat the first moment until the evaluator has a command for it, which proves that all are connected.

        A count of subscribers does not: one may be a viewer, or may not have found this node in turn.
        """
        start_s, *_ = next(self._playlist.stretches())
        first = self._playlist.recordings[0].players.frame(0)
        while self._heard_s < start_s:
            for step in range(_HANDSHAKE_STEPS):
                now_s = start_s + step * CLOCK_PERIOD_S
                clock.publish(Clock(clock=to_stamp(now_s)))
                if step == _HANDSHAKE_STEPS // 2:
                    self._publish_frame(now_s, first)
                yield

    def _play_in_lockstep(self, rate_hz: float) -> Iterator[None]:
        ahead_s: deque[float] = deque()
        for recording, offset_s in self._playlist.entries:
            steps = schedule_of(recording, offset_s, rate_hz)
            while batch := list(islice(steps, WINDOW // 8)):
                yield from self._wait_for_evaluator(ahead_s, WINDOW - len(batch))
                self._schedule.publish(Float64MultiArray(data=[float(part) for step in batch for part in step[:2]]))
                for event, time_s, frame in batch:
                    ahead_s.append(time_s + offset_s if event is Event.TICK else -math.inf)
                    if frame is not None:
                        self._publish_frame(time_s + offset_s, frame)
        yield from self._wait_for_evaluator(ahead_s, 0)

    def _wait_for_evaluator(self, ahead_s: deque[float], at_most: int) -> Iterator[None]:
        """Wait until no more than `at_most` events, whose times are `ahead_s`, lie past the evaluator's progress."""
        while len(ahead_s) > at_most:
            if ahead_s[0] <= self._heard_s + STAMP_ROUNDING_S:
                ahead_s.popleft()
            else:
                yield

    def _publish_due(self, frames: deque[Frame], pan: Track | None, now_s: float, offset_s: float) -> None:
        while frames and (time_s := frames[0].time_s) <= now_s:
            frame = frames.popleft()
            self._publish_frame(time_s + offset_s, frame)
            if frame.ball is None and pan is not None and pan.time_s[0] <= time_s <= pan.time_s[-1]:
                at = {name: float(np.interp(time_s, pan.time_s, angle)) for name, angle in pan.angles().items()}
                self._operator.publish(angles_message(time_s + offset_s, self._topics.joint, **at))

    def _publish_frame(self, stamp_s: float, frame: Frame) -> None:
        if frame.ball is not None:
            self._ball.publish(ball_message(stamp_s, frame.ball))
        elif frame.presence is not None:
            self._presence.publish(Float32MultiArray(data=frame.presence.tolist()))
        elif frame.people is not None:
            self._positions.publish(players_message(stamp_s, frame.people))


def main() -> int:
    return run_node(Player)


if __name__ == "__main__":
    raise SystemExit(main())
