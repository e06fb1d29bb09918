"""recording.json, which says of a CSV folder or a bag what its data cannot: the format's version, and its origin."""

import json
from pathlib import Path

from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path

MANIFEST_NAME = "recording.json"
VERSION = 1
_MAX_BYTES = 2**16


def is_simulated(folder: Path) -> bool:
    """Return whether the folder is marked as simulated. One without a manifest is real."""
    path = folder / MANIFEST_NAME
    if not path.is_file():
        return False
    try:
        with path.open("rb") as stream:
            manifest = json.loads(stream.read(_MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
    if not isinstance(manifest, dict) or not isinstance(manifest.get("simulated"), bool):
        raise InputError(f'{path}: expected {{"version": {VERSION}, "simulated": true}}, or false')
    if manifest.get("version", VERSION) != VERSION:
        raise InputError(f"{path}: version {manifest['version']!r}, but this tioc_ros reads {VERSION}; upgrade it")
    return bool(manifest["simulated"])


def write_manifest(folder: Path, simulated: bool) -> None:
    with atomic_path(folder / MANIFEST_NAME) as draft:
        draft.write_text(json.dumps({"version": VERSION, "simulated": simulated}) + "\n", encoding="utf-8")
