"""Settings files, in the layout of ROS 2 parameter files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.settings.catalog import checked_overrides
from tioc_ros.settings.section import Overrides


def read_config(path: Path) -> dict[str, Any]:
    """Return the file's checked settings, by full name."""
    try:
        return checked_overrides(dict(_flattened(yaml.safe_load(path.read_bytes()) or {}, "")))
    except (OSError, yaml.YAMLError, InputError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error


def write_config(path: Path, overrides: Overrides) -> None:
    """Write settings so that both `--config` and every node read them."""
    sections: dict[str, dict[str, Any]] = {}
    for name, value in overrides.items():
        prefix, attribute = name.split(".")
        sections.setdefault(prefix, {})[attribute] = value
    with atomic_path(path) as draft:
        draft.write_text(yaml.safe_dump({"/**": {"ros__parameters": sections}}, sort_keys=False), encoding="utf-8")


def _flattened(tree: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(tree, dict):
        yield name, tree
        return
    for key, branch in tree.items():
        yield from _flattened(branch, "" if key == "ros__parameters" else f"{name}.{key}".lstrip("."))
