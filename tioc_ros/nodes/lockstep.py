"""Replay with no clock: lossless, repeatable, and as fast as the nodes can go.

Beside the frames, the player publishes a schedule: the order of frames and ticks, as pairs of an Event and a time.
The controller carries it out, waiting for any frame that has not come. The evaluator reports the stamp of the last
command that it has, and the player keeps no more than WINDOW events ahead of that. Every topic keeps more than a
window for late subscribers, so nothing is lost in whichever order the nodes start.
"""

from collections.abc import Iterator
from enum import IntEnum

from rclpy.qos import DurabilityPolicy, QoSProfile

from tioc_ros.camera.world.recording import Frame, Recording
from tioc_ros.camera.world.ticks import sequence_frames

SCHEDULE_TOPIC = "lockstep/schedule"
PROGRESS_TOPIC = "lockstep/progress"
WINDOW = 512
STAMP_ROUNDING_S = 1e-6
LOSSLESS = QoSProfile(depth=2 * WINDOW, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NEWEST = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Event(IntEnum):
    """Times are the recording's own. That of a SEQUENCE is the playlist's offset, which the commands' stamps get."""

    SEQUENCE = 0
    POSITIONS = 1
    PRESENCE = 2
    TICK = 3
    BALL = 4


def event_of(frame: Frame) -> Event:
    return Event.BALL if frame.ball is not None else Event.PRESENCE if frame.people is None else Event.POSITIONS


def schedule_of(recording: Recording, offset_s: float, rate_hz: float) -> Iterator[tuple[Event, float, Frame | None]]:
    """Yield the steps that `tioc run` takes. Like it, this leaves out any frame after a sequence's last tick."""
    for ticks_s, handed in sequence_frames(recording.players, recording.ball, rate_hz):
        yield Event.SEQUENCE, offset_s, None
        for tick, tick_s in enumerate(ticks_s):
            yield from ((event_of(frame), frame.time_s, frame) for frame in handed.get(tick, ()))
            yield Event.TICK, tick_s, None
