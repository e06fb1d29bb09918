"""Writing bags: version 8 on SQLite, which both Humble and Jazzy play."""

import heapq
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from types import MappingProxyType

from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionMode, StoragePlugin, Writer
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Writer
from rosbags.typesys import Stores, get_typestore

from tioc_ros.angles import to_ros_rad
from tioc_ros.camera.recording import Presences, Recording
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_folder
from tioc_ros.files.bag import cdr
from tioc_ros.files.manifest import write_manifest
from tioc_ros.settings.section import Overrides
from tioc_ros.settings.topics import Topics

_LAST_ROS_TIME_S = 2**31 - 1


class _Storage(Sqlite3Writer):
    """The library's storage takes its path for a URI, so a folder called 'game#1' would write to the file 'game'."""

    def __init__(self, path: Path, compression: CompressionMode) -> None:
        self.path = path / f"{path.name}_0.db3"
        self.conn = sqlite3.connect(self.path)
        self.conn.executescript(f"BEGIN; {self.SQLITE_SCHEMA} COMMIT;")
        self.cursor = self.conn.cursor()


class BagWriter(Writer):
    """A new bag, in a folder that does not exist yet. Until it is closed, it is a bag without metadata."""

    STORAGE_PLUGINS = MappingProxyType({StoragePlugin.SQLITE3: _Storage})

    def __init__(self, path: Path, types: Mapping[str, str]) -> None:
        """Give the message type of each topic that may be written."""
        super().__init__(path, version=8)
        self._types = types
        self._topics: dict[str, Connection] = {}

    def open(self) -> None:
        super().open()
        typestore = get_typestore(Stores.ROS2_JAZZY)
        for topic, kind in self._types.items():
            self._topics[topic] = self.add_connection(f"/{topic.lstrip('/')}", kind, typestore=typestore)

    def add(self, topic: str, received_ns: int, data: bytes) -> None:
        self.write(self._topics[topic], received_ns, data)

    def commit(self) -> None:
        """Put what was added on the disk, where it outlives a crash or a power cut."""
        assert isinstance(self.storage, _Storage)
        self.storage.conn.commit()


@contextmanager
def database_errors(path: Path) -> Iterator[None]:
    """Turn SQLite's report of a full or failing disk into one line."""
    try:
        yield
    except sqlite3.Error as error:
        raise InputError(f"{path}: cannot write: {error}") from error


def write_bag(path: Path, recording: Recording, overrides: Overrides = MappingProxyType({})) -> None:
    """Write a new bag, each message received at its own stamp. A folder that holds anything already is refused."""
    types, streams = _streams(recording, Topics().overridden(overrides))
    with database_errors(path), atomic_folder(path) as draft:
        with BagWriter(draft, types) as bag:
            for received_ns, topic, data in heapq.merge(*streams):
                bag.add(topic, received_ns, data)
        write_manifest(draft, recording.simulated)


def _streams(recording: Recording, topics: Topics) -> tuple[dict[str, str], list[Iterator[tuple[int, str, bytes]]]]:
    players, pan = recording.players, recording.pan
    for time_s in (players.time_s, *([pan.time_s] if pan else [])):
        if len(time_s) and not 0 <= time_s[0] <= time_s[-1] <= _LAST_ROS_TIME_S:
            raise InputError(
                f"{recording.name}: its stamps run from {time_s[0]:g} to {time_s[-1]:g} s, "
                f"but ROS time runs from 0 to {_LAST_ROS_TIME_S} s; shift them"
            )
    if isinstance(players, Presences):
        topic, kind, messages = topics.presence, cdr.FLOAT32_ARRAY, map(cdr.encode_presence, players.vectors)
        types, streams = {topic: kind}, [zip(cdr.to_ns(players.time_s).tolist(), repeat(topic), messages)]
    else:
        types = {topics.players: cdr.POSE_ARRAY}
        streams = [zip(cdr.to_ns(players.time_s).tolist(), repeat(topics.players), cdr.encode_players(players))]
    if pan is not None:
        if topics.operator.lstrip("/") in (topic.lstrip("/") for topic in types):
            raise InputError(f"the players and the operator cannot share the topic '{topics.operator}'")
        time_ns = cdr.to_ns(pan.time_s).tolist()
        joints = map(cdr.encode_joint, time_ns, repeat(topics.joint), to_ros_rad(pan.pan_deg))
        types[topics.operator] = cdr.JOINT_STATE
        streams.append(zip(time_ns, repeat(topics.operator), joints))
    return types, list(streams)
