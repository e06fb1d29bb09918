"""Changing the court or a camera loses nothing: what no longer applies is put aside, and returns with them."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from tioc_ros.console.venue import Venue
from tioc_ros.errors import InputError
from tioc_ros.files.config import read_config, write_config
from tioc_ros.files.points import read_points, write_points
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides
from tioc_ros.workflows.calibrate_rig import with_asked_limits

# Settings that a new calibration or court outdates. Others are kept, as the user may have added them by hand.
_CALIBRATED = r"head\.(?!url|picture|\w+_timeout_s)|mount\.|tilt\.|zoom\.|control\.(delay_s|axes)|limits\.(min|max)_pan"
_OF_THE_COURT = r"court\.|keep\.folder"
_POINTS = r"video\.points"


def uncalibrated(settings: Settings) -> dict[str, Any]:
    return _without(with_asked_limits(settings).given, _CALIBRATED)


def for_another_sport(settings: Settings) -> dict[str, Any]:
    return _without(uncalibrated(settings), f"{_OF_THE_COURT}|{_POINTS}")


def change_set_up(venue: Venue, changes: Overrides) -> None:
    """Write the sport's settings with another court's size, wide camera or head."""
    before = venue.settings()
    after, given = before.changed(changes), dict(before.given)
    old, new = _places(venue, before), _places(venue, after)
    if old["head"] != new["head"]:
        write_config(old["head"], _only(before.given, rf"{_CALIBRATED}|limits\."))
        given = uncalibrated(before) | _put_aside(new["head"])
    if old["court"] != new["court"]:
        write_config(old["court"], _only(before.given, _OF_THE_COURT))
        given = _without(given, _OF_THE_COURT) | _put_aside(new["court"])
    points = venue.path("points.csv")
    if old["points"] != new["points"] and given.pop("video.points", None):
        _copy_points(points, old["points"])
    venue.write_settings(given := given | dict(changes))
    # Only once that is saved, so that a power cut cannot leave one camera with another's points.
    if not (venue.unsaved or given.get("video.points")) and _copy_points(new["points"], points):
        venue.write_settings(given | {"video.points": str(points)})


def _places(venue: Venue, settings: Settings) -> dict[str, Path]:
    """Return each part's file, named by the court and the camera that it holds for."""

    def place(name: str, address: str, suffix: str) -> Path:
        camera = f"-{hashlib.sha256(address.encode()).hexdigest()[:12]}" if address else ""
        return venue.path("earlier", f"{settings.court.length_m:g}x{settings.court.width_m:g}-{name}{camera}{suffix}")

    return {
        "court": place("court", "", ".yaml"),
        "head": place("head", settings.head.url, ".yaml"),
        "points": place("points", settings.video.source, ".csv"),
    }


def _put_aside(path: Path) -> dict[str, Any]:
    return read_config(path) if path.exists() else {}


def _copy_points(source: Path, target: Path) -> bool:
    """Return whether there were any to copy. Their picture goes with them."""
    points = None
    with suppress(InputError):
        points = read_points(source)
    if points:
        write_points(target, points)
    return points is not None


def _without(given: Overrides, pattern: str) -> dict[str, Any]:
    return {name: value for name, value in given.items() if not re.match(pattern, name)}


def _only(given: Overrides, pattern: str) -> dict[str, Any]:
    return {name: value for name, value in given.items() if re.match(pattern, name)}
