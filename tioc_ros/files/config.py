"""YAML settings files: ROS 2 parameter files, in which the `/**` and `ros__parameters` levels are optional."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.settings.passwords import masked
from tioc_ros.settings.resolved import all_settings, checked_overrides
from tioc_ros.settings.section import Overrides

MAX_BYTES = 2**18
_MAX_ENTRIES = 10_000
_ROS_LEVEL = "ros__parameters"
# Any node takes this, and it means nothing to the command line.
_ROS_OWN = ("use_sim_time",)
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NULL_TAG = "tag:yaml.org,2002:null"


def read_config(path: Path) -> dict[str, Any]:
    """Return the file's checked settings, by full name.

    Each value is read as its setting's type. YAML's own guess would take 010 for 8, 1e2 for text and 1:30 for 90.
    """
    try:
        return _settings(yaml.compose(_text(path), yaml.SafeLoader))
    except OSError as error:
        raise InputError(f"{path}: cannot read the settings: {error.strerror or error}") from error
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        tabs = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        problem = ", ".join(filter(None, (error.context, error.problem)))
        raise InputError(f"{path}: {line}not valid YAML: {problem}{tabs}") from error
    except (yaml.YAMLError, InputError, RecursionError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error


def write_config(path: Path, overrides: Overrides) -> None:
    """Write settings so that both `--config` and every node read them."""
    sections: dict[str, dict[str, Any]] = {}
    for name, value in overrides.items():
        prefix, attribute = name.split(".")
        sections.setdefault(prefix, {})[attribute] = value
    with atomic_path(path) as draft:
        draft.write_text(yaml.safe_dump({"/**": {_ROS_LEVEL: sections}}, sort_keys=False), encoding="utf-8")


def _text(path: Path) -> bytes:
    with path.open("rb") as stream:
        text = stream.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"larger than the limit of {MAX_BYTES >> 10} KiB for settings")
    return text


def _settings(root: yaml.Node | None) -> dict[str, Any]:
    if root is None or root.tag == _NULL_TAG:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise InputError("expected lines such as 'limits.max_speed_deg_s: 10', with a space after the colon")
    settings: dict[str, Any] = {}
    for count, (name, node) in enumerate(_flattened(root, "")):
        if count > _MAX_ENTRIES:
            raise InputError(f"more than the limit of {_MAX_ENTRIES} entries")
        if name in _ROS_OWN or _is_empty_section(name, node):
            continue
        try:
            value = checked_overrides({name: _value(name, node)})[name]
            if settings.setdefault(name, value) != value:
                raise InputError(masked(f"{name} is given twice, as {settings[name]!r} and as {value!r}"))
        except InputError as error:
            raise InputError(f"line {node.start_mark.line + 1}: {error}") from error
    return settings


def _flattened(node: yaml.Node, name: str) -> Iterator[tuple[str, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode) or not node.value:
        yield name, node
        return
    for key, branch in node.value:
        word = key.value if isinstance(key, yaml.ScalarNode) else "?"
        if word != _ROS_LEVEL and re.fullmatch(r"ros_*param\w*", word):
            raise InputError(f"line {key.start_mark.line + 1}: '{word}' must be '{_ROS_LEVEL}', with two underscores")
        yield from _flattened(branch, "" if word == _ROS_LEVEL else f"{name}.{word}".lstrip("."))


def _is_empty_section(name: str, node: yaml.Node) -> bool:
    """Whether this is a heading with nothing under it, as when all of a section's lines are commented out."""
    is_empty = node.tag == _NULL_TAG or (isinstance(node, yaml.MappingNode) and not node.value)
    return is_empty and (name in ("", "/**") or any(known.startswith(f"{name}.") for known in all_settings()))


def _value(name: str, node: yaml.Node) -> Any:
    """Convert a YAML node to its setting's type. If that fails, return the text, for the setting's check to refuse."""
    if node.tag == _NULL_TAG or name not in all_settings():
        if isinstance(node, yaml.ScalarNode) and re.match(r"[\w.]+\s*[:=]\S", node.value) and "." not in name:
            raise InputError(f"write {node.value.split()[0]!r} as 'name: value', with a colon and a space")
        return None
    if not isinstance(node, yaml.ScalarNode):
        raise InputError(f"{name} takes one value, not a list; write it with no brackets or dashes")
    kind = all_settings()[name].kind
    if kind is bool:
        return _TRUTHS.get(node.value.lower(), node.value)
    with suppress(ValueError):
        return kind(node.value)
    return node.value
