"""The players, the ball and the operator's angles in a bag."""

import logging
from array import array
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.serde import SerdeError

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.recording import PRESENCE_SIZE, BallCandidates, Players, Track
from tioc_ros.errors import InputError
from tioc_ros.files import series
from tioc_ros.files.bag import fields
from tioc_ros.files.bag.stamps import Times, on_players_clock, stamp_ns, to_seconds, trusted_times
from tioc_ros.files.bag.storage import Bag, open_bag, typestore
from tioc_ros.files.table import MAX_DECIMALS
from tioc_ros.settings.topics import Topics

MAX_MESSAGES = 50_000_000
_FLOAT32_DECIMALS = 6
_log = logging.getLogger(__name__)


class NoSuchTopic(InputError):
    """The bag has no players under the name that was asked for."""


class _Topic:
    """One topic's decoded messages, as flat arrays of numbers, which take far less memory than the messages."""

    def __init__(self, bag: Bag, name: str, pan_joint: str) -> None:
        self.source, self.kind, self._pan_joint = f"{bag.path}: {name}", bag.types[name], pan_joint
        self.received_ns, self.stamps_ns, self.sizes, self.values = array("q"), array("q"), array("q"), array("d")
        self.joints: set[str] = set()

    def add(self, received_ns: int, message: Any) -> None:
        if self.kind == fields.POSE_ARRAY:
            values = [value for pose in message.poses for value in fields.position_and_score(pose)]
        elif self.kind == fields.JOINT_STATE:
            self.joints.update(message.name)
            if self._pan_joint not in message.name:  # Other joints may share the topic.
                return
            values = fields.angles_deg(message, self._pan_joint)
        else:
            values = message.data.tolist()
        self.received_ns.append(received_ns)
        self.stamps_ns.append(stamp_ns(message.header.stamp) if hasattr(message, "header") else 0)
        self.sizes.append(len(values))
        self.values.extend(values)

    def times(self) -> Times:
        return trusted_times(self.source, np.array(self.received_ns), np.array(self.stamps_ns))

    def rows(self) -> Floats:
        """Return one row per message. All the messages must have the same size."""
        return np.frombuffer(self.values).reshape(len(self.sizes), -1)


def read_bag(
    path: Path, topics: Topics, need_pan: bool, skip_pan: bool
) -> tuple[Players, Track | None, BallCandidates | None]:
    """Return the players, the pan and the ball. A missing pan or ball is an error if needed, or named by the user."""
    need_pan = need_pan or topics.operator != Topics().operator or topics.joint != Topics().joint
    with open_bag(path) as bag:
        players_topic, ball_topic = _players_topic(bag, topics), _ball_topic(bag, topics)
        pan_topic = None if skip_pan else _pan_topic(bag, topics, need_pan)
        scores = [f"{topic}{fields.SCORES_SUFFIX}" for topic in (players_topic, ball_topic) if topic]
        scores = [topic for topic in scores if bag.types.get(topic) == fields.FLOAT64_ARRAY]
        read = _decode(bag, [*filter(None, (players_topic, ball_topic, pan_topic)), *scores], topics.joint)
    clock = read[players_topic].times()
    players, ball = _players(read, players_topic, to_seconds(clock.happened_ns)), None
    if ball_topic:
        source = read[ball_topic].source
        time_s = on_players_clock(source, read[ball_topic].times(), clock)
        ball = series.ball_from_rows(source, *_pose_rows(read, ball_topic, time_s))
    return players, _track(read[pan_topic], topics.joint, clock, need_pan) if pan_topic else None, ball


def _fail_or_warn(cause: str, fatal: bool) -> None:
    if fatal:
        raise InputError(cause)
    _log.warning("%s", cause)


def _pan_topic(bag: Bag, topics: Topics, need_pan: bool) -> str | None:
    topic = _find(bag, topics.operator, fields.JOINT_STATE)
    if topic is None and (need_pan or fields.JOINT_STATE in bag.types.values()):
        _fail_or_warn(_no_topic(bag, topics.operator, "--operator-topic"), need_pan)
    return topic


def _ball_topic(bag: Bag, topics: Topics) -> str | None:
    named = topics.ball != Topics().ball
    try:
        topic = _find(bag, topics.ball, fields.POSE_ARRAY)
    except InputError as error:
        _fail_or_warn(f"{error}. The ball cannot be read", named)
        return None
    if topic is None and named:
        raise InputError(_no_topic(bag, topics.ball, "--ball-topic"))
    return topic


def _players_topic(bag: Bag, topics: Topics) -> str:
    """Return the topic of positions, or else of presence vectors. If the user named only one, only that will do."""
    named_players, named_presence = topics.players != Topics().players, topics.presence != Topics().presence
    if (named_players or not named_presence) and (topic := _find(bag, topics.players, fields.POSE_ARRAY)):
        return topic
    if (named_presence or not named_players) and (topic := _find(bag, topics.presence, fields.FLOAT32_ARRAY)):
        return topic
    wanted = topics.presence if named_presence and not named_players else topics.players
    raise NoSuchTopic(_no_topic(bag, wanted, "--players-topic or --presence-topic"))


def _find(bag: Bag, name: str, kind: str) -> str | None:
    """Return the non-empty topic called `name`, or else the only one called so under a namespace."""
    used = [topic for topic in bag.types if bag.counts[topic]]
    found = [topic for topic in used if topic.lstrip("/") == name.lstrip("/")]
    found = found or [topic for topic in used if topic.endswith(f"/{name}")]
    if len(found) > 1:
        raise InputError(f"{bag.path}: '{name}' could be {' or '.join(sorted(found))}; give the topic's full name")
    if found and bag.types[found[0]] != kind:
        raise InputError(f"{bag.path}: {found[0]} is a {bag.types[found[0]]}, but must be a {kind}")
    if found and bag.counts[found[0]] > MAX_MESSAGES:
        raise InputError(f"{bag.path}: {found[0]} has more than the limit of {MAX_MESSAGES:,} messages; split the bag")
    return found[0] if found else None


def _no_topic(bag: Bag, name: str, flag: str) -> str:
    used = [f"{topic} ({kind.rpartition('/')[2]})" for topic, kind in sorted(bag.types.items()) if bag.counts[topic]]
    there = f"it has {', '.join(used)}. Choose with {flag}" if used else "the bag is empty"
    return f"{bag.path}: no messages on '{name}'; {there}"


def _decode(bag: Bag, names: list[str], pan_joint: str) -> dict[str, _Topic]:
    read = {name: _Topic(bag, name, pan_joint) for name in names}
    for name, received_ns, data in bag.messages(read):
        try:
            read[name].add(received_ns, typestore().deserialize_cdr(data, read[name].kind))
        except SerdeError as error:
            raise InputError(f"{bag.path}: cannot read a message on {name}: {error}") from error
    return read


def _players(read: Mapping[str, _Topic], name: str, time_s: Floats) -> Players:
    topic = read[name]
    if topic.kind == fields.POSE_ARRAY:
        time_s, rows = _pose_rows(read, name, time_s)
        return series.detections_from_rows(topic.source, time_s, np.delete(rows, 2, axis=1))
    if wrong := set(topic.sizes) - {PRESENCE_SIZE}:
        raise InputError(f"{topic.source}: a message has {min(wrong)} values, not {PRESENCE_SIZE}")
    return series.presences_from_rows(topic.source, time_s, np.round(topic.rows(), _FLOAT32_DECIMALS))


def _pose_rows(read: Mapping[str, _Topic], name: str, time_s: Floats) -> tuple[Floats, Floats]:
    """Return a stamp and (x, y, z, score) for each pose. Scores are matched to poses by time of receipt."""
    topic = read[name]
    rows, counts = np.frombuffer(topic.values).reshape(-1, 4), np.array(topic.sizes) // 4
    if scores := read.get(name + fields.SCORES_SUFFIX):
        pose_ns, score_ns = np.repeat(topic.received_ns, counts), np.repeat(scores.received_ns, scores.sizes)
        if np.array_equal(pose_ns, score_ns):
            rows[:, 3] = scores.values
        else:
            _log.warning("%s: these do not match the poses one for one, and are left out", scores.source)
    rows[np.isinf(rows)] = np.nan
    lost = np.isnan(rows[:, 0] + rows[:, 1])
    if lost.any():
        _log.warning("%s: left out %d of %d positions that are not a number", topic.source, lost.sum(), len(lost))
    return series.rows_from_frames(time_s, counts, rows)


def _track(topic: _Topic, pan_joint: str, clock: Times, need_pan: bool) -> Track | None:
    if not topic.sizes:
        there = ", ".join(map(repr, sorted(topic.joints))) or "none"
        _fail_or_warn(f"{topic.source} has no joint {pan_joint!r}; it has {there}. Choose with --joint", need_pan)
        return None
    # Rounding takes away what the way through radians added.
    angles_deg = dict(zip(fields.joint_names(pan_joint), np.round(topic.rows(), MAX_DECIMALS).T, strict=True))
    return series.track_from_rows(topic.source, on_players_clock(topic.source, topic.times(), clock), **angles_deg)
