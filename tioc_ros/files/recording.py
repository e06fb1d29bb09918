"""Recordings on disk: a folder of CSV files, or a bag."""

import logging
import os
from pathlib import Path

import numpy as np

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.world.recording import PRESENCE_SIZE, BallCandidates, Players, Presences, Recording, Track
from tioc_ros.errors import InputError
from tioc_ros.files import series
from tioc_ros.files.atomic import atomic_folder
from tioc_ros.files.header import find_header
from tioc_ros.files.manifest import MANIFEST_NAME, Manifest, read_manifest, write_manifest
from tioc_ros.files.outputs import check_new_recording
from tioc_ros.files.table import read_columns, read_table, write_table
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides

PLAYERS_NAME = "players.csv"
PAN_NAME = "pan.csv"
BALL_NAME = "ball.csv"
TRACK_DECIMALS = 6
_PERSON_COLUMNS = ("x_m", "y_m", "score")
_BALL_COLUMNS = ("x_m", "y_m", "z_m", "score")
_ANGLE_COLUMNS = ("pan_deg", "tilt_deg", "fov_deg")
_PRESENCE_COLUMNS = tuple(f"presence_{index}" for index in range(PRESENCE_SIZE))
_BAG_ENDINGS = (".db3", ".mcap", ".db3.zstd", ".mcap.zstd", "metadata.yaml")
_EPOCH_RANGE_S = (1e9, 4e9)  # The years 2001 to 2096.
_log = logging.getLogger(__name__)


def is_bag(path: Path) -> bool:
    """Return whether `path` is a bag, or one of its files. A folder with players.csv is a CSV recording."""
    if not path.is_dir():
        return path.name.endswith(_BAG_ENDINGS)
    return not _file_in(path, PLAYERS_NAME) and any(file.name.endswith(_BAG_ENDINGS) for file in path.iterdir())


def read_recording(
    path: Path, overrides: Overrides | Settings | None = None, need_pan: bool = False, skip_pan: bool = False
) -> Recording:
    """Read a CSV folder or a bag, by its own path or that of one of its files.

    A table of any other name is taken for the players, with the pan and the ball beside it.
    """
    if not path.exists():
        raise InputError(f"{path}: no such recording")
    folder = path if path.is_dir() else path.parent
    manifest = read_manifest(folder)
    if is_bag(path):
        from tioc_ros.files.bag.reader import read_bag

        topics = Settings.of(overrides).with_defaults({"topics.joint": manifest.joint}).topics
        players, pan, ball = read_bag(path, topics, need_pan, skip_pan)
    else:
        stands_for_folder = path.is_dir() or path.name.lower() in (PAN_NAME, BALL_NAME, MANIFEST_NAME)
        players = read_players(_players_file(folder) if stands_for_folder else path)
        pan_path = None if skip_pan else _file_in(folder, PAN_NAME)
        if pan_path is None and need_pan:
            raise InputError(f"{folder}: there is no {PAN_NAME} with the operator's pan")
        pan = read_track(pan_path) if pan_path else None
        ball = read_ball(ball_path) if (ball_path := _file_in(folder, BALL_NAME)) else None
    named = path if path.is_file() and path.suffix in (".db3", ".mcap") else folder
    return Recording(
        Path(os.path.normpath(named.absolute())).name, players, pan, manifest.simulated, ball, manifest.court
    )


def read_players(path: Path) -> Players:
    """Read positions or presence vectors, whichever the file has."""
    header = find_header(path, [("time_s", "x_m", "y_m"), ("time_s", *_PRESENCE_COLUMNS)], ["score"])
    table = read_columns(path, header, may_be_blank=_PERSON_COLUMNS + _PRESENCE_COLUMNS)
    time_s = _seconds(path, table["time_s"])
    if "x_m" not in table or "y_m" not in table:
        return series.presences_from_rows(str(path), time_s, np.column_stack([table[n] for n in _PRESENCE_COLUMNS]))
    return series.detections_from_rows(str(path), time_s, _places(path, time_s, table, _PERSON_COLUMNS))


def read_ball(path: Path) -> BallCandidates | None:
    """Read ball.csv. Return None if it has no rows, as when the detector never saw the ball."""
    header = find_header(path, [("time_s", "x_m", "y_m")], ["z_m", "score"])
    table = read_columns(path, header, may_be_blank=_BALL_COLUMNS, may_be_empty=True)
    if not len(table["time_s"]):
        return None
    time_s = _seconds(path, table["time_s"])
    return series.ball_from_rows(str(path), time_s, _places(path, time_s, table, _BALL_COLUMNS))


def _places(path: Path, time_s: Floats, table: dict[str, Floats], names: tuple[str, ...]) -> Floats:
    """Return the columns side by side, with NaN for those that the file lacks."""
    halves = np.isnan(table["x_m"]) != np.isnan(table["y_m"])
    if halves.any():
        raise InputError(f"{path}: a row at {time_s[halves.argmax()]:.3f} s has only one of x_m and y_m")
    return np.column_stack([table.get(name, np.broadcast_to(np.nan, len(time_s))) for name in names])


def read_track(path: Path) -> Track:
    table = read_table(path, ("time_s", "pan_deg"), _ANGLE_COLUMNS[1:], may_be_blank=_ANGLE_COLUMNS)
    return series.track_from_rows(str(path), _seconds(path, table.pop("time_s")), **table)


def write_folder(path: Path, recording: Recording) -> None:
    """Write a recording as a new CSV folder. Only a simulated game may replace one, and only another simulated one."""
    with atomic_folder(path, replace=check_new_recording(path, recording.simulated)) as draft:
        draft.mkdir()
        write_players(draft / PLAYERS_NAME, recording.players)
        if recording.pan is not None:
            write_track(draft / PAN_NAME, recording.pan, decimals=None)
        if recording.ball is not None:
            write_ball(draft / BALL_NAME, recording.ball)
        write_manifest(draft, Manifest(recording.simulated, court=recording.court))


def write_players(path: Path, players: Players) -> None:
    """Write the file `path`, usually a folder's players.csv."""
    if isinstance(players, Presences):
        write_table(path, {"time_s": players.time_s, **dict(zip(_PRESENCE_COLUMNS, players.vectors.T, strict=True))})
    else:
        _write_frames(path, players.time_s, players.first_row, players.people, _PERSON_COLUMNS)


def write_ball(path: Path, ball: BallCandidates) -> None:
    """Write the file `path`, usually a folder's ball.csv."""
    _write_frames(path, ball.time_s, ball.first_row, ball.rows, _BALL_COLUMNS)


def _write_frames(path: Path, time_s: Floats, first_row: Ints, rows: Floats, names: tuple[str, ...]) -> None:
    """Write one row per detection. Leave out the score if it is always 1, and the height if it is never known."""
    needless = {"score": (rows[:, -1] == 1).all(), "z_m": np.isnan(rows[:, 2]).all()}
    time_s, rows = series.rows_from_frames(time_s, np.diff(first_row), rows)
    columns = {name: values for name, values in zip(names, rows.T, strict=True) if not needless.get(name)}
    write_table(path, {"time_s": time_s, **columns})


def write_track(path: Path, track: Track, decimals: int | None = TRACK_DECIMALS) -> None:
    write_table(path, {"time_s": track.time_s, **track.angles()}, decimals)


def _players_file(folder: Path) -> Path:
    if found := _file_in(folder, PLAYERS_NAME):
        return found
    inside = sorted(child.parent.name for child in folder.glob(f"*/{PLAYERS_NAME}"))
    hint = f"; its folders {', '.join(inside[:5])} are recordings" if inside else ""
    raise InputError(f"{folder}: not a recording: it has no {PLAYERS_NAME} and is no bag{hint}")


def _file_in(folder: Path, name: str) -> Path | None:
    """Find a file whatever its letter case, the lower-case name first."""
    return max((file for file in folder.iterdir() if file.name.lower() == name), default=None)


def _seconds(path: Path, stamps: Floats) -> Floats:
    """Return the stamps in seconds, converting those that are plainly ms, µs or ns since 1970."""
    for unit, per_second in (("milliseconds", 1e3), ("microseconds", 1e6), ("nanoseconds", 1e9)):
        if _EPOCH_RANGE_S[0] < stamps[0] / per_second < _EPOCH_RANGE_S[1]:
            _log.info("%s: read the stamps as %s since 1970", path, unit)
            return stamps / per_second
    return stamps
