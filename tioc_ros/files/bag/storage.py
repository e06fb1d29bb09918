"""Reading a bag's raw messages, and checking their number against the counts that the bag states.

Each storage file is opened by itself: the rosbags folder reader needs metadata.yaml, and skips a topic whose QoS is
spelt differently there. SQLite files are read directly, since rosbags ignores the journal that a crash leaves.
"""

import re
import shutil
import sqlite3
import struct
import sys
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

import yaml
from rosbags.rosbag2 import Reader, ReaderError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from tioc_ros.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

METADATA_NAME = "metadata.yaml"
_MAX_METADATA_BYTES = 2**24
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

Message = tuple[str, int, bytes]
"""The topic, the time of receipt in nanoseconds, and the serialised message."""


@cache
def typestore() -> Typestore:
    """Return the standard message types, which old bags do not define themselves."""
    return get_typestore(Stores.ROS2_JAZZY)


class _Sqlite:
    def __init__(self, file: Path, stack: ExitStack) -> None:
        uri = f"{file.absolute().as_uri()}?mode=ro&immutable=1"
        self._database = stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
        ((page_bytes, pages),) = self._database.execute("SELECT * FROM pragma_page_size, pragma_page_count")
        if file.stat().st_size < page_bytes * pages:
            raise EOFError("its last page is not whole")
        topics = self._database.execute("SELECT id, name, type FROM topics").fetchall()
        self._names = {number: name for number, name, _ in topics}
        self.types = {name: kind for _, name, kind in topics}
        self.counts: Counter[str] = Counter()
        for number, count in Counter(row[0] for row in self._database.execute("SELECT topic_id FROM messages")).items():
            self.counts[self._names[number]] += count

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        numbers = [number for number, name in self._names.items() if name in topics]
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({','.join('?' * len(numbers))})"
        for number, received_ns, data in self._database.execute(query, numbers):
            yield self._names[number], received_ns, data


class _Mcap:
    def __init__(self, file: Path, stack: ExitStack) -> None:
        self._reader = stack.enter_context(Reader(file))
        self.types = {one.topic: one.msgtype for one in self._reader.connections}
        self.counts: Counter[str] = Counter()
        for one in self._reader.connections:
            self.counts[one.topic] += one.msgcount

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        # To rosbags, no connections means all of them.
        if connections := [one for one in self._reader.connections if one.topic in topics]:
            for connection, received_ns, data in self._reader.messages(connections):
                yield connection.topic, received_ns, data


_Storage = _Sqlite | _Mcap


class Bag:
    """An open bag: `types` and `counts` by topic. A count is the larger of the metadata's and the files' own."""

    def __init__(self, path: Path, storages: dict[Path, _Storage], types: dict[str, str], counts: Counter[str]) -> None:
        self.path = path
        self._storages = storages
        self.types = types | {topic: kind for one in storages.values() for topic, kind in one.types.items()}
        self.counts = counts | sum((one.counts for one in storages.values()), Counter())

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """Yield every message of `topics`, and fail at the end if the bag says that it has more."""
        read = dict.fromkeys(topics, 0)
        for file, storage in self._storages.items():
            with _reported_as_damage(file):
                for topic, received_ns, data in storage.messages(topics):
                    read[topic] += 1
                    yield topic, received_ns, zstd.decompress(data) if data.startswith(_ZSTD_MAGIC) else data
        for topic, count in read.items():
            if count < self.counts[topic]:
                raise InputError(
                    f"{self.path}: incomplete: {topic} should have {self.counts[topic]} messages, but has {count}; "
                    f"to use what is there, remove {METADATA_NAME}"
                )


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Open a bag's folder, with or without its metadata, or a single storage file."""
    path = path.parent if path.name == METADATA_NAME else path
    listed, types, counts = _read_metadata(path / METADATA_NAME)
    files = _storage_files(path) if path.is_dir() else [path]
    # Before version 4 the names have a folder, and some compressed bags list theirs without the ending.
    missing = {Path(name).name.removesuffix(".zstd") for name in listed} - {f.name.removesuffix(".zstd") for f in files}
    if missing or not files:
        raise InputError(f"{path}: incomplete: {min(missing, default='a .db3 or .mcap file')} is missing")
    with ExitStack() as stack:
        yield Bag(path, {file: _open_storage(file, stack) for file in files}, types, counts)


def _read_metadata(path: Path) -> tuple[list[str], dict[str, str], Counter[str]]:
    """Return the files, the types and the counts that the metadata states, if there is any."""
    types: dict[str, str] = {}
    counts: Counter[str] = Counter()
    if not path.is_file():
        return [], types, counts
    try:
        with path.open("rb") as stream:
            metadata = yaml.safe_load(stream.read(_MAX_METADATA_BYTES))["rosbag2_bagfile_information"]
        for entry in metadata["topics_with_message_count"]:
            topic = str(entry["topic_metadata"]["name"])
            types[topic] = str(entry["topic_metadata"]["type"])
            counts[topic] += int(entry["message_count"])
        return list(map(str, metadata["relative_file_paths"])), types, counts
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged or cut short; remove it, and the bag is read without it") from error


def _storage_files(folder: Path) -> list[Path]:
    """Return the storage files in numerical order. Of an archive and its unpacked copy, only the copy."""
    files = {}
    for file in sorted(folder.iterdir(), reverse=True):
        name = file.name.removesuffix(".zstd")
        if name.endswith((".db3", ".mcap")) and not name.startswith("._"):
            files[name] = file
    if len(bags := {re.sub(r"(_\d+)?\.\w+$", "", name) for name in files}) > 1:
        raise InputError(f"{folder}: holds more than one bag ({', '.join(sorted(bags)[:5])}); name one file")
    return [files[name] for name in sorted(files, key=lambda name: (len(name), name))]


def _open_storage(file: Path, stack: ExitStack) -> _Storage:
    with _reported_as_damage(file):
        plain = _readable_copy(file, stack)
        return _Mcap(plain, stack) if plain.suffix == ".mcap" else _Sqlite(plain, stack)


def _readable_copy(file: Path, stack: ExitStack) -> Path:
    """Unpack a file, or apply the journal that a crash left, in a scratch folder. The bag itself is never changed."""
    journals = [one for end in ("-wal", "-journal") if (one := file.with_name(file.name + end)).exists()]
    if file.suffix != ".zstd" and not journals:
        return file
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tioc-bag-")))
    if file.suffix == ".zstd":
        with zstd.open(file) as packed, (scratch / file.stem).open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        return scratch / file.stem
    for one in (file, *journals):
        shutil.copyfile(one, scratch / one.name)
    with closing(sqlite3.connect(scratch / file.name)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    return scratch / file.name


@contextmanager
def _reported_as_damage(file: Path) -> Iterator[None]:
    # On a damaged MCAP file, rosbags lets its parser's own errors through.
    parsing = (struct.error, LookupError, TypeError, ValueError, AssertionError, OverflowError, MemoryError)
    try:
        yield
    except (ReaderError, sqlite3.Error, zstd.ZstdError, EOFError, RuntimeError, *parsing) as error:
        mend = "; `mcap recover` may save part of it" if file.suffix == ".mcap" else ""
        raise InputError(f"{file}: damaged or cut short ({' '.join(str(error).split())}){mend}") from error
    except OSError as error:
        raise InputError(f"{file}: cannot read: {error.strerror or error}") from error
