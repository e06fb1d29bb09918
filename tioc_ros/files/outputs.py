"""Guards against overwriting: an output may replace an earlier one of its kind, but no input, recording or footage.

Every workflow that writes calls `check_output` for each of its files, before the long work starts.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tioc_ros.errors import InputError
from tioc_ros.files.atomic import require_vacant
from tioc_ros.files.manifest import MANIFEST_NAME, read_manifest

FILM_MARK = "Filmed by tioc_ros"
"""The comment in a film's container, which tells it from footage."""
_TABLES = ("players.csv", "pan.csv", "ball.csv")
_RECORDING_FILE = re.compile(r"(players|pan|ball)\.csv|recording\.json|metadata\.yaml|.*\.(db3|mcap)(\.zstd)?", re.I)
_SAMPLE_BYTES = 2**16


class Kind(NamedTuple):
    """A kind of output file, and how to recognise an existing file of that kind."""

    name: str
    pattern: bytes
    """A regular expression, matched against the file's first 64 KiB joined to its last 64 KiB."""
    ending: str = ""
    """How the name must end too, for content such as a PNG that could be any file of the user's."""
    beside: str = ""
    """The name of a file that must lie next to it too, for the same reason."""


MODEL = Kind("model", rb"PK\x03\x04.*header\.npy")
# An operator's pan has the same header, but only the decimals that it needs.
TRACK = Kind("track from tioc run", rb"time_s,pan_deg[\w,]*\n((-?\d+\.\d{6}[,\n]){2}|\Z)")
RIG = Kind("rig file", rb".*^ +head:$.*^ +speeds_deg_s:")
POINTS = Kind("points file", rb"u_px,v_px,x_m,y_m")
POINTS_PICTURE = Kind("picture of the points", rb"\x89PNG")
OVERLAY = Kind("overlay", rb"\x89PNG", ending="-overlay.png")
BALL_PICTURE = Kind("picture of the ball", rb"\x89PNG", ending="-ball.png")
# A live film may bear the mark too, and must not be replaced. The encoder's note of its options tells them apart.
FILM = Kind("film from tioc render", b"(?!.* bframes=0 ).*" + FILM_MARK.encode())
_SETTINGS = rb"/\*\*:\n  ros__parameters:"
REPORT = {
    "report.json": Kind("report", rb'\{\s*"format": "tioc_ros report"'),
    "report.html": Kind("report", rb"<!doctype html>.*: tioc report</title>"),
    "figure1.png": Kind("report's figure", rb"\x89PNG", "figure1.png", "report.json"),
    "report-settings.yaml": Kind("report's settings", _SETTINGS, "report-settings.yaml", "report.json"),
}
SWEEP = {
    "sweep.json": Kind("sweep", rb'\{\s*"format": "tioc_ros sweep"'),
    "sweep.png": Kind("sweep's figure", rb"\x89PNG", "sweep.png", "sweep.json"),
    "sweep-settings.yaml": Kind("sweep's settings", _SETTINGS, "sweep-settings.yaml", "sweep.json"),
}


def check_output(path: Path, kind: Kind, inputs: Iterable[Path | str] = ()) -> None:
    """Refuse `path` if it cannot be written, or if writing would destroy anything but an earlier output of `kind`."""
    target = _writable(path)
    if any(_same_file(target, file) for one in map(Path, inputs) for file in (one, *_recording_files(one))):
        raise InputError(f"{path}: is one of the inputs; choose another name")
    for name in (path, target):
        if _RECORDING_FILE.fullmatch(name.name) and _recording_files(name.parent):
            raise InputError(f"{path}: that name belongs to the recording in {name.parent}; choose another")
    if target.exists() and target.stat().st_size and not _is_earlier(target, kind):
        raise InputError(f"{path}: exists already, and is not an earlier {kind.name}; choose another name, or move it")


def check_outputs(folder: Path, kinds: dict[str, Kind], inputs: Sequence[Path | str] = ()) -> None:
    """Like `check_output`, for several files in one folder, by name."""
    for name, kind in kinds.items():
        check_output(folder / name, kind, inputs)


def recording_table(folder: Path, name: str, replace: bool) -> Path:
    """Return the path for one CSV file of a recording. Refuse an existing file, unless `replace` is set."""
    files = _recording_files(folder)
    if any(file.name.lower() not in (*_TABLES, MANIFEST_NAME) for file in files):
        raise InputError(f"{folder}: is a bag; choose another folder")
    path = max((file for file in files if file.name.lower() == name), default=folder / name)
    _writable(path)
    if path.is_symlink():
        raise InputError(f"{path}: is a link to {path.readlink()}, which would be lost; choose another folder")
    if path.exists() and not replace:
        raise InputError(f"{path}: exists already; choose another folder, or add --replace")
    return path


def check_new_recording(folder: Path, simulated: bool = False) -> bool:
    """Refuse a folder that is not empty, unless one simulated game replaces another. Return True in that case."""
    _writable(folder / MANIFEST_NAME)
    names = {file.name for file in folder.iterdir()} if folder.is_dir() else set()
    replaces = simulated and names <= {*_TABLES, MANIFEST_NAME} and read_manifest(folder).simulated
    if not replaces:
        require_vacant(folder)
    return replaces


def _writable(path: Path) -> Path:
    """Return the file that writing to `path` would replace, through any links."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"{path}: is {'a folder' if target.is_dir() else 'a device or a pipe'}; name a file")
    nearest = next(folder for folder in target.parents if folder.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: exists already as a file, so {path} cannot be written")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: cannot write: {nearest} is read-only")
    return target


def _recording_files(folder: Path) -> list[Path]:
    return [file for file in folder.iterdir() if _RECORDING_FILE.fullmatch(file.name)] if folder.is_dir() else []


def _same_file(first: Path, second: Path) -> bool:
    with suppress(OSError):
        return first.samefile(second)
    return False


def _is_earlier(file: Path, kind: Kind) -> bool:
    with file.open("rb") as stream:
        sample = stream.read(_SAMPLE_BYTES)
        stream.seek(max(len(sample), file.stat().st_size - _SAMPLE_BYTES))
        sample += stream.read()
    placed = file.name.endswith(kind.ending) and (file.parent / kind.beside).exists()
    return placed and bool(re.match(kind.pattern, sample, re.DOTALL | re.MULTILINE))
