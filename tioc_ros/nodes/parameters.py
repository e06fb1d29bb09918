"""ROS parameters that follow from the declared settings."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidTopicNameException, ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.validate_topic_name import validate_topic_name

from tioc_ros.errors import InputError
from tioc_ros.settings.passwords import HIDDEN_PATHS, hide_path, masked
from tioc_ros.settings.resolved import Settings, all_settings, checked_overrides
from tioc_ros.settings.section import Section, Setting, declared_settings


def declare_argument(node: Node, name: str, default: Any, description: str) -> Any:
    """Declare a parameter that is no setting, such as a path, and return its value, of the type of `default`."""
    given = node.declare_parameter(name, default, ParameterDescriptor(description=description, dynamic_typing=True))
    if isinstance(default, list) and isinstance(given.value, str):
        return [given.value] if given.value else []
    value = float(given.value) if isinstance(default, float) and type(given.value) is int else given.value
    if type(value) is not type(default) or (isinstance(value, list) and not all(type(one) is str for one in value)):
        raise InputError(f"the parameter '{name}' must be of type {type(default).__name__}, not {value!r}")
    return value


def declare_settings(
    node: Node,
    *sections: type[Section],
    from_model: Collection[type[Section]] = (),
    on_change: Callable[[Settings, set[str]], bool] = lambda settings, names: False,
) -> Settings:
    """Declare the settings of `sections`, and return all the settings.

    Call this after the node's `declare_argument`s: any other unknown name is taken for a misspelling.
    Sections `from_model` are declared unset, as their defaults do not hold. A change at run time is offered to
    `on_change`, as the new settings and the names of the parameters being set. It returns whether it takes it.
    """
    overrides = _checked(_undeclared_parameters(node))
    # First, as a section may refuse a value, such as a password, that declaring would publish.
    settings = Settings.of(overrides)
    values = {name: value for one in sections for name, value in getattr(settings, one.prefix).as_overrides().items()}
    values |= {name: hide_path(values[name], name)[0] for name in HIDDEN_PATHS.keys() & values}
    declarations: list[Any] = [
        (one.name, (overrides if section in from_model else values).get(one.name), _descriptor(one))
        for section in (*sections, *from_model)
        for one in declared_settings(section).values()
    ]
    node.declare_parameters("", declarations, ignore_override=True)

    def offer(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal settings
        try:
            changed = settings.changed(_checked({one.name: one.value for one in parameters if "." in one.name}))
            is_taken = on_change(changed, {one.name for one in parameters})
        except InputError as error:
            return SetParametersResult(successful=False, reason=masked(str(error)))
        if not is_taken:
            return SetParametersResult(successful=False, reason="the node is running with the values that it has read")
        settings = changed
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(offer)
    return settings


def _undeclared_parameters(node: Node) -> dict[str, Any]:
    """Return the parameters given but not declared. Each is declared and refused, which reads it unpublished."""
    given: dict[str, Any] = {}

    def refuse(parameters: list[Parameter]) -> SetParametersResult:
        given.update({one.name: one.value for one in parameters if one.value is not None})
        return SetParametersResult(successful=False)

    node.add_on_set_parameters_callback(refuse)
    for name in sorted({*all_settings(), *_names_on_command_line()}):
        with suppress(ParameterException):
            node.declare_parameter(name, None, ParameterDescriptor(dynamic_typing=True))
    node.remove_on_set_parameters_callback(refuse)
    return given


def _names_on_command_line() -> Iterator[str]:
    """Yield the parameters' names for any node, misspelt ones too. ROS has checked the syntax already."""
    for flag, value in pairwise(sys.argv):
        if flag in ("-p", "--param"):
            yield value.partition(":=")[0].rpartition(":")[2]
        elif flag == "--params-file":
            yield from _names_in(yaml.load(Path(value).read_bytes(), yaml.BaseLoader))


def _names_in(tree: Any, name: str = "") -> Iterator[str]:
    if isinstance(tree, dict):
        for key, branch in tree.items():
            yield from _names_in(branch, f"{name}.{key}")
    elif name := name.partition("ros__parameters.")[2]:
        yield name


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    overrides = checked_overrides(given)
    for name, value in overrides.items():
        if name.startswith("topics.") and name != "topics.joint":
            try:
                validate_topic_name(value)
            except InvalidTopicNameException as error:
                raise InputError(f"{name}: {str(error).splitlines()[0]} '{value}'") from error
    return overrides


def _descriptor(setting: Setting) -> ParameterDescriptor:
    unit = f" ({setting.unit})" if setting.unit else ""
    # Dynamic typing lets a user write 20 for 20.0, and lets a setting be unset.
    return ParameterDescriptor(description=setting.description + unit, dynamic_typing=True)
