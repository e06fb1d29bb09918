"""Points files, which tie a wide camera's picture to the court."""

import csv
import zlib
from pathlib import Path

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.ball_look import ball_beside
from tioc_ros.files.header import Header, find_header
from tioc_ros.files.table import read_columns, table_rows
from tioc_ros.settings.sports import SPORTS
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size, png_bytes
from tioc_ros.vision.calibration.points import CourtPoints

_POINT_COLUMNS = ("u_px", "v_px", "x_m", "y_m")
_PICTURE_COLUMNS = ("picture_width_px", "picture_height_px")
_COURT_COLUMNS = ("court_length_m", "court_width_m")


def read_points(path: Path) -> CourtPoints:
    """Read the points, with the optional columns: the sport, the picture's size and the court's size."""
    extras = _PICTURE_COLUMNS + _COURT_COLUMNS
    header = find_header(path, [_POINT_COLUMNS], [*extras, "sport"])
    sport_column = header.columns.pop("sport", None)
    table = read_columns(path, header, may_be_blank=extras)

    def sides(names: tuple[str, str]) -> tuple[float, float] | None:
        first, second = ({value for value in table.get(name, ()) if not np.isnan(value)} for name in names)
        if not first and not second:
            return None
        if len(first) != 1 or len(second) != 1 or min(first | second) < 1:
            raise InputError(f"{path}: {' and '.join(names)} must each hold one positive value, or be left out")
        return float(min(first)), float(min(second))

    points = np.column_stack([table[name] for name in _POINT_COLUMNS])
    size = sides(_PICTURE_COLUMNS)
    venue = sides(_COURT_COLUMNS), None if sport_column is None else _read_sport(path, header, sport_column)
    original = picture_path(path, points[:, :2])
    picture = VideoFile(original).picture_at(0.0) if original.is_file() else None
    beside = picture, ball_beside(path)
    return CourtPoints(str(path), points[:, :2], points[:, 2:], size and Size(*map(round, size)), *venue, *beside)


def picture_path(path: Path, pixels: Floats) -> Path:
    """Return the path of the points' picture. Its name has the pixels' checksum, so edited points have no picture."""
    return path.with_name(f"{path.stem}-{zlib.crc32(str(pixels.round(2).tolist()).encode()):08x}.png")


def _read_sport(path: Path, header: Header, column: int) -> str | None:
    named = {cells[column].strip().lower() for _, cells in table_rows(path, header) if len(cells) > column} - {""}
    if len(named) > 1 or not named <= SPORTS.keys():
        raise InputError(f"{path}: sport must hold one of {', '.join(SPORTS)}, or be left out; it has {sorted(named)}")
    return min(named, default=None)


def write_points(path: Path, points: CourtPoints) -> None:
    """Write the points, and beside them the picture that they were set on, if it is known."""
    if points.picture is not None:
        with atomic_path(picture_path(path, points.pixels)) as draft:
            draft.write_bytes(png_bytes(points.picture))
    values = *(points.size or (None, None)), *(points.court_m or (None, None)), points.sport
    names = *_PICTURE_COLUMNS, *_COURT_COLUMNS, "sport"
    same = {name: value for name, value in zip(names, values, strict=True) if value}
    places = np.column_stack([points.pixels.round(2), points.ground_m.round(3)]).tolist()
    with atomic_path(path) as draft, draft.open("w", newline="") as stream:
        rows = [[*_POINT_COLUMNS, *same], *([*place, *same.values()] for place in places)]
        csv.writer(stream, lineterminator="\n").writerows(rows)
