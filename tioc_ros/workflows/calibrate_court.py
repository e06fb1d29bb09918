"""Tie a wide camera's picture to the court, and show how well that went."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.outputs import OVERLAY, POINTS, POINTS_PICTURE, check_output
from tioc_ros.files.points import picture_path, read_points, write_points
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import is_live
from tioc_ros.video.file import VideoFile
from tioc_ros.video.live import snapshot
from tioc_ros.video.picture import Picture, Size, png_bytes
from tioc_ros.vision.calibration.fit import Calibration, calibrate
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.drawing import with_court


def still_picture(source: str, time_s: float = 0.0) -> Picture:
    """Return a camera's present picture, or a file's at `time_s`."""
    return snapshot(source) if is_live(source) else VideoFile(Path(source).expanduser()).picture_at(time_s)


def calibrate_court(
    source: str,
    given: Path | None,
    out: Path | None,
    time_s: float,
    settings: Settings,
    ask: Callable[[Picture, Court], CourtPoints],
) -> tuple[Calibration, Path]:
    """Calibrate from the `given` points file, or else `ask` the user. Return the fit and the overlay's path."""
    named = out or given
    if named is None:
        raise InputError("give --out for the points that you click, or --points for a file to check")
    if out and given and out.resolve() == given.resolve():
        out = None
    inputs: list[Path | str] = [source, *filter(None, [given]), *settings.files]
    if out:
        check_output(out, POINTS, inputs)
    overlay = named.with_name(f"{named.stem}-overlay.png")
    check_output(overlay, OVERLAY, inputs)
    picture = still_picture(source, time_s)
    size = Size.of(picture)
    points = read_points(given) if given else None
    court = (points.resolve(settings) if points else settings).court
    points = points or ask(picture, court)
    calibration = calibrate(points, size)
    if out:
        check_output(picture_path(out, points.pixels), POINTS_PICTURE, inputs)
        write_points(out, points if points.picture is not None else replace(points, picture=picture))
    with atomic_path(overlay) as draft:
        draft.write_bytes(png_bytes(with_court(picture, calibration.view, court, points.pixels_in(size))))
    return calibration, overlay


def points_for_film(
    film: Path, source: str, time_s: float, settings: Settings, ask: Callable[[Picture, Court], CourtPoints]
) -> Path:
    """Ask for the landmarks, and save them beside a film that is to be made, under a name that is free."""
    names = (f"{film.stem}-points{f'-{number}' if number > 1 else ''}.csv" for number in count(1))
    out = next(path for path in map(film.with_name, names) if not path.exists())
    calibrate_court(source, None, out, time_s, settings, ask)
    return out
