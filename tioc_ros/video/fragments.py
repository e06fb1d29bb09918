"""Fragmented MP4 files that were cut short. FFmpeg and players refuse one that ends inside a fragment's header."""

import fcntl
import os
import re
import struct
from contextlib import suppress
from pathlib import Path

from av.container import InputContainer

from tioc_ros.video.decoding import open_input

LIVE_MARK = "Filmed live by tioc_ros"
"""The comment in a live film. It differs from a rendered film's, as nothing may replace a live one."""
_ANY_MARK = re.compile(rb"Filmed (live )?by tioc_ros")
_BOX = struct.Struct(">I4s")
_HEADER_BYTES = 4096


def whole_bytes(path: Path) -> int | None:
    """Return where the last whole fragment ends, if a broken piece follows it."""
    place, whole, kind = 0, None, b""
    with path.open("rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        while len(header := os.pread(file.fileno(), _BOX.size, place)) == _BOX.size:
            earlier, (length, kind) = kind, _BOX.unpack(header)
            if length == 1 or (length, kind) == (0, b"mdat"):
                return None  # Other writers' ways to give a length.
            if length < _BOX.size or place + length > size:
                return whole
            place += length
            if (earlier, kind) == (b"moof", b"mdat"):
                whole = place
    return whole if place < size or kind in (b"moof", b"moov") else None


def open_whole(path: Path) -> InputContainer:
    """Open a video file, less any broken fragment at its end. The file stays as it is."""
    # An absolute path cannot be taken for an address.
    end, name = whole_bytes(path), path.resolve()
    return open_input(f"subfile,,start,0,end,{end},,:{name}" if end else str(name))


def mend(path: Path) -> None:
    """Cut the broken end off a live film. Other files are left, and so is a film that its writer still has locked."""
    with suppress(OSError), path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        header = file.read(_HEADER_BYTES)
        if _ANY_MARK.search(header) and (end := whole_bytes(path)):
            os.truncate(path, end)


def mend_folder(folder: Path) -> None:
    for path in folder.glob("*"):
        if path.suffix.lower() in (".mp4", ".mov") and path.is_file():
            mend(path)
