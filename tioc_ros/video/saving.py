"""Saving a live film, through a full disk or one that is pulled out."""

import errno
import fcntl
import logging
import os
import shutil
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault
from tioc_ros.video.fragments import LIVE_MARK, mend, open_whole
from tioc_ros.video.timeline import Timeline, timeline_path
from tioc_ros.video.writing import RECENT_PACKETS, is_key_frame, mux_copy, packet_s, set_chapters

# Each second of the file is whole in itself, and is handed to the system at once. Closing adds an index and a length.
_FRAGMENTS = {
    "movflags": "hybrid_fragmented+empty_moov+delay_moov+default_base_moof+frag_keyframe",
    "frag_duration": "1000000",
}
CRASH_PROOF = {
    suffix: options | {"flush_packets": "1"}
    for suffix, options in {".mp4": _FRAGMENTS, ".mov": _FRAGMENTS, ".mkv": {"cluster_time_limit": "1000"}}.items()
}
# A file ends while there is still room for its index, and for other programs' small files. The next needs twice that.
_RESERVE_BYTES, _RESERVE_SHARE = 20e6, 0.05
_log = logging.getLogger(__name__)


class LiveFile:
    """An output that replaces no file: a taken name gets a number. After a fault, each key frame tries a new file."""

    def __init__(self, wanted: Path) -> None:
        if wanted.suffix.lower() not in CRASH_PROOF:
            raise InputError(f"{wanted}: the name of a live film ends in one of {', '.join(CRASH_PROOF)}")
        self.wanted = self.path = wanted
        self.fault: Fault | None = None
        """It stays until a new file holds pictures, so a disk that takes only a few bytes does not clear it."""
        self.saved_s = self._start_s = self._last_s = 0.0
        self.timeline, self._noted = Timeline(), ""
        """That of the writer. Each file gets its own part of it."""
        self._claim: ExitStack | None = None
        self._container: OutputContainer | None = None
        self._recent: deque[av.Packet[Any]] = deque(maxlen=RECENT_PACKETS)
        try:
            self._claim_name()
        except OSError as error:
            self._fail(error)

    @property
    def has_failed(self) -> bool:
        return self.fault is not None

    @property
    def is_saving(self) -> bool:
        return self._container is not None and not self.fault

    def write(self, packet: "av.Packet[Any]", streams: Sequence[Any]) -> None:
        self._recent.append(packet)
        try:
            if self._container:
                self._append(self._container, packet, streams)
            elif is_key_frame(packet, streams):
                self._begin(packet_s(packet), streams)
        except (av.FFmpegError, OSError) as error:
            self._fail(error)

    def close(self) -> None:
        try:
            self._end()
        except (av.FFmpegError, OSError) as error:
            self._fail(error)

    def _claim_name(self) -> None:
        if not self.saved_s:  # Later, a folder that is missing is on a disk that was pulled out.
            self.wanted.parent.mkdir(parents=True, exist_ok=True)
        self._require_room(2)
        for number in count(1):
            path = self.wanted.with_stem(f"{self.wanted.stem}-{number}") if number > 1 else self.wanted
            with suppress(FileExistsError), ExitStack() as claim:
                file = claim.enter_context(path.open("xb"))
                with suppress(OSError):  # Some network disks have no locks.
                    fcntl.flock(file, fcntl.LOCK_EX)
                self.path, self._claim = path, claim.pop_all()
                return

    def _begin(self, start_s: float, streams: Sequence[Any]) -> None:
        if not self._claim:
            self._claim_name()
        options = CRASH_PROOF[self.path.suffix.lower()]
        self._container = av.open(str(self.path.absolute()), "w", container_options=options)
        self._container.metadata["comment"] = LIVE_MARK
        self._start_s, self._last_s, self._noted = start_s, start_s, ""
        self._save_timeline()
        for packet in self._recent:
            if packet_s(packet) >= start_s:
                mux_copy(self._container, packet, streams, start_s)

    def _append(self, container: OutputContainer, packet: "av.Packet[Any]", streams: Sequence[Any]) -> None:
        if (time_s := packet_s(packet)) >= self._start_s:
            mux_copy(container, packet, streams, self._start_s)
        if is_key_frame(packet, streams):
            # Writing to a file that has been deleted, or unmounted, may give no error. Looking it up does.
            if self.path.stat().st_size and self.fault:
                self.fault = None
                _log.info("Filming to %s", self.path)
            self._require_room(1)
            self._save_timeline()
        if packet.stream is streams[0] and not self.fault:
            self.saved_s, self._last_s = self.saved_s + time_s - self._last_s, time_s

    def _save_timeline(self) -> None:
        """Add what is new. Like the film, it does not wait for the disk."""
        timeline = self.timeline.since(self._start_s)
        if timeline.entries and (text := timeline.text()) != self._noted:
            with timeline_path(self.path).open("a" if self._noted else "w") as file:
                file.write(text.removeprefix(self._noted))
            self._noted = text

    def _require_room(self, reserves: int) -> None:
        disk = shutil.disk_usage(self.wanted.parent)
        if disk.free < reserves * min(_RESERVE_BYTES, _RESERVE_SHARE * disk.total):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _end(self) -> None:
        container, claim, self._container, self._claim = self._container, self._claim, None, None
        if claim:
            with claim:
                if container:
                    duration_s = self._last_s - self._start_s
                    set_chapters(container, self.timeline.since(self._start_s).chapters(duration_s), duration_s)
                    container.close()
                    self._save_timeline()
                else:
                    self.path.unlink(missing_ok=True)

    def _fail(self, error: av.FFmpegError | OSError) -> None:
        if self._claim:
            with suppress(av.FFmpegError, OSError):
                self._end()
            with suppress(OSError):
                if self.fault or not _holds_pictures(self.path):
                    timeline_path(self.path).unlink(missing_ok=True)
                    self.path.unlink()
            mend(self.path)
        if not self.fault:
            self.fault = Code.FILE_UNWRITABLE.fault(name=self.path.name, cause=error.strerror)
            _log.error("%s", self.fault)


def _holds_pictures(path: Path) -> bool:
    with suppress(av.InvalidDataError, av.EOFError), open_whole(path) as container:
        return any(packet.size for packet in container.demux())
    return False
