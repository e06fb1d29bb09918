"""recording.json: whether a recording is simulated, its court and its pan joint."""

import json
from dataclasses import dataclass
from pathlib import Path

from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.topics import Topics

MANIFEST_NAME = "recording.json"
VERSION = 1
_MAX_BYTES = 2**16
_VENUE = ("sport", "length_m", "width_m")


@dataclass(frozen=True)
class Manifest:
    """The contents of recording.json. A recording without that file has the defaults."""

    simulated: bool = False
    joint: str = Topics().joint
    """In a bag, the operator's pan joint."""
    court: Court | None = None
    """Where it was played. Only the sport and the size are kept."""


def venue_of(court: Court) -> dict[str, object]:
    """Return the court's sport and size, as settings."""
    return {f"court.{name}": getattr(court, name) for name in _VENUE}


def unless_default(court: Court) -> Court | None:
    """Return the court, or None if it is the default one, which may only mean that the user stated none."""
    return None if venue_of(court) == venue_of(Court()) else court


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_NAME
    if not path.is_file():
        return Manifest()
    try:
        with path.open("rb") as stream:
            given = json.loads(stream.read(_MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
    if isinstance(given, dict) and given.get("version", VERSION) not in (VERSION, str(VERSION)):
        raise InputError(f"{path}: version {given['version']!r}, but this tioc_ros reads {VERSION}; upgrade it")
    if isinstance(given, dict) and "court" in given:
        given.setdefault("simulated", False)
    if not isinstance(given, dict) or not isinstance(given.get("simulated"), bool):
        raise InputError(f'{path}: expected {{"version": {VERSION}, "simulated": true}}, or false')
    # Other keys are the user's own notes, but these would leave the court at its default without a word.
    if stray := [key for key in given if key != "court" and key.lower().startswith(("court", *_VENUE))]:
        raise InputError(f'{path}: write the court as "court": {{"sport": "futsal", "length_m": 38}}, not "{stray[0]}"')
    return Manifest(given["simulated"], str(given.get("joint") or Manifest.joint), _court(path, given.get("court")))


def _court(path: Path, noted: object) -> Court | None:
    if not noted:
        return None
    if not isinstance(noted, dict) or noted.keys() - _VENUE:
        raise InputError(f"{path}: court must be an object with only {', '.join(_VENUE)}")
    try:
        return Settings.of({f"court.{name}": value for name, value in noted.items()}).court
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def write_manifest(folder: Path, manifest: Manifest) -> None:
    fields: dict[str, object] = {"version": VERSION, "simulated": manifest.simulated}
    if manifest.joint != Manifest.joint:
        fields["joint"] = manifest.joint
    if manifest.court:
        fields["court"] = {name: getattr(manifest.court, name) for name in _VENUE}
    with atomic_path(folder / MANIFEST_NAME) as draft:
        draft.write_text(json.dumps(fields) + "\n", "utf-8")
