"""Writing bags: version 8 on SQLite, which both Humble and Jazzy play."""

import heapq
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise, repeat
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from rosbags.rosbag2 import CompressionMode, StoragePlugin, Writer
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Writer

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.world.recording import Presences, Recording, Track
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_folder
from tioc_ros.files.bag import fields
from tioc_ros.files.bag.stamps import NS_PER_S, to_ns
from tioc_ros.files.bag.storage import typestore
from tioc_ros.files.manifest import Manifest, write_manifest
from tioc_ros.settings.topics import Topics

_LAST_ROS_TIME_S = 2**31 - 1


class _SqliteWriter(Sqlite3Writer):
    """The library's storage takes its path for a URI, so a folder called 'game#1' would write to the file 'game'."""

    def __init__(self, path: Path, compression: CompressionMode) -> None:
        self.path = path / f"{path.name}_0.db3"
        self.conn = sqlite3.connect(self.path)
        self.conn.executescript(f"BEGIN; {self.SQLITE_SCHEMA} COMMIT;")
        self.cursor = self.conn.cursor()


class _Writer(Writer):
    STORAGE_PLUGINS = MappingProxyType({StoragePlugin.SQLITE3: _SqliteWriter})


class GrowingBag:
    """A bag that is being written. Until it is closed, it can be read as a bag without metadata.yaml."""

    def __init__(self, writer: _Writer, types: Mapping[str, str]) -> None:
        self._writer = writer
        self._connections = {
            topic: self._writer.add_connection(f"/{topic.lstrip('/')}", kind, typestore=typestore())
            for topic, kind in types.items()
        }
        self.save()

    def add(self, topic: str, received_ns: int, data: bytes | memoryview) -> None:
        self._writer.write(self._connections[topic], received_ns, data)

    def save(self) -> None:
        """Commit the messages so far, so that they survive a crash or a power cut."""
        assert isinstance(self._writer.storage, _SqliteWriter)
        self._writer.storage.conn.commit()


@contextmanager
def growing_bag(path: Path, types: Mapping[str, str], manifest: Manifest, shown: Path) -> Iterator[GrowingBag]:
    """Yield a bag in the new folder `path`. `types` gives each topic's message type; a disk error names `shown`."""
    try:
        writer = _Writer(path, version=8)
        writer.open()
        try:
            bag = GrowingBag(writer, types)
            write_manifest(path, manifest)
            yield bag
            writer.close()
        finally:
            writer.abort()  # After a failure, write no metadata: its counts would include what was not saved.
    except sqlite3.Error as error:
        raise InputError(f"{shown}: cannot write: {error}") from error


_USUAL_TOPICS = Topics()


def write_bag(path: Path, recording: Recording, topics: Topics = _USUAL_TOPICS) -> None:
    """Write a new bag, each message received at its own stamp. A folder that holds anything already is refused."""
    streams = list(_streams(recording, topics))
    _check(recording, streams)
    types = {stream.topic: stream.kind for stream in streams}
    rows = [zip(to_ns(stream.time_s).tolist(), repeat(stream.topic), stream.messages) for stream in streams]
    manifest = Manifest(recording.simulated, topics.joint, recording.court)
    with atomic_folder(path) as draft, growing_bag(draft, types, manifest, path) as bag:
        for received_ns, topic, message in heapq.merge(*rows, key=lambda row: row[0]):
            bag.add(topic, received_ns, typestore().serialize_cdr(message, types[topic]))


class _Stream(NamedTuple):
    topic: str
    kind: str
    time_s: Floats
    messages: Iterable[Any]


def _check(recording: Recording, streams: list[_Stream]) -> None:
    names = [stream.topic.lstrip("/") for stream in streams]
    for name, (_, _, time_s, _) in zip(names, streams, strict=True):
        if names.count(name) > 1:
            raise InputError(f"the players, the ball and the operator cannot share the topic '{name}'")
        if len(time_s) and not 0 <= time_s[0] <= time_s[-1] <= _LAST_ROS_TIME_S:
            raise InputError(
                f"{recording.name}: its stamps run from {time_s[0]:g} to {time_s[-1]:g} s, "
                f"but ROS time runs from 0 to {_LAST_ROS_TIME_S} s; shift them"
            )


def _streams(recording: Recording, topics: Topics) -> Iterator[_Stream]:
    """Yield one stream per topic. Messages with equal stamps are written in this order."""
    players, ball, pan = recording.players, recording.ball, recording.pan
    if ball is not None:
        yield from _pose_streams(topics.ball, ball.time_s, ball.first_row, ball.rows)
    if isinstance(players, Presences):
        arrays = (_array(fields.FLOAT32_ARRAY, vector) for vector in players.vectors.astype(np.float32))
        yield _Stream(topics.presence, fields.FLOAT32_ARRAY, players.time_s, arrays)
    else:
        on_floor = np.insert(players.people, 2, 0.0, axis=1)
        yield from _pose_streams(topics.players, players.time_s, players.first_row, on_floor)
    if pan is not None:
        yield _Stream(topics.operator, fields.JOINT_STATE, pan.time_s, _joint_states(pan, topics.joint))


def _pose_streams(topic: str, time_s: Floats, first_row: Ints, rows: Floats) -> Iterator[_Stream]:
    """Yield the poses from rows of x, y, z and score, and a second topic of the scores unless all are 1."""
    frames = [slice(*edges) for edges in pairwise(first_row.tolist())]
    poses = map(_pose_array, to_ns(time_s).tolist(), (rows[frame, :3] for frame in frames))
    yield _Stream(topic, fields.POSE_ARRAY, time_s, poses)
    if (rows[:, 3] != 1).any():
        scores = (_array(fields.FLOAT64_ARRAY, rows[frame, 3].copy()) for frame in frames)
        yield _Stream(topic + fields.SCORES_SUFFIX, fields.FLOAT64_ARRAY, time_s, scores)


def _pose_array(time_ns: int, positions_m: Floats) -> Any:
    unturned = _message("geometry_msgs/msg/Quaternion", 0.0, 0.0, 0.0, 1.0)
    points = [_message("geometry_msgs/msg/Point", *position_m) for position_m in positions_m.tolist()]
    poses = [_message("geometry_msgs/msg/Pose", point, unturned) for point in points]
    return _message(fields.POSE_ARRAY, _header(time_ns, fields.COURT_FRAME), poses)


def _joint_states(track: Track, pan_joint: str) -> Iterator[Any]:
    angles_deg, joints = track.angles(), fields.joint_names(pan_joint)
    if angles_deg.keys() - joints.keys():
        raise InputError(f"the pan cannot be the joint '{pan_joint}', as the recording has that axis too")
    names, none = [joints[angle] for angle in angles_deg], np.empty(0)
    positions_rad = np.column_stack(list(angles_deg.values())) * list(map(fields.rad_per_deg, names))
    for time_ns, position_rad in zip(to_ns(track.time_s).tolist(), positions_rad, strict=True):
        yield _message(fields.JOINT_STATE, _header(time_ns, ""), names, position_rad, none, none)


def _array(kind: str, values: Any) -> Any:
    return _message(kind, _message("std_msgs/msg/MultiArrayLayout", [], 0), values)


def _header(time_ns: int, frame: str) -> Any:
    return _message("std_msgs/msg/Header", _message("builtin_interfaces/msg/Time", *divmod(time_ns, NS_PER_S)), frame)


def _message(kind: str, *values: Any) -> Any:
    return typestore().types[kind](*values)
