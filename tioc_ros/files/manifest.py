"""recording.json, which says of a CSV folder or a bag what its data cannot."""

import json
from dataclasses import dataclass
from pathlib import Path

from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.settings.topics import Topics

MANIFEST_NAME = "recording.json"
VERSION = 1
_MAX_BYTES = 2**16


@dataclass(frozen=True)
class Manifest:
    """A folder without the file has the defaults."""

    simulated: bool = False
    joint: str = Topics().joint
    """In a bag, the operator's pan joint."""


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_NAME
    if not path.is_file():
        return Manifest()
    try:
        with path.open("rb") as stream:
            given = json.loads(stream.read(_MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
    if isinstance(given, dict) and str(given.get("version", VERSION)) != str(VERSION):
        raise InputError(f"{path}: version {given['version']!r}, but this tioc_ros reads {VERSION}; upgrade it")
    if not isinstance(given, dict) or not isinstance(given.get("simulated"), bool):
        raise InputError(f'{path}: expected {{"version": {VERSION}, "simulated": true}}, or false')
    return Manifest(given["simulated"], str(given.get("joint", Manifest.joint)))


def write_manifest(folder: Path, manifest: Manifest) -> None:
    joint = {} if manifest.joint == Manifest.joint else {"joint": manifest.joint}
    with atomic_path(folder / MANIFEST_NAME) as draft:
        draft.write_text(json.dumps({"version": VERSION, "simulated": manifest.simulated, **joint}) + "\n", "utf-8")
