"""What the launch files share. Only they import this, as only ROS 2 proper has `launch`."""

import atexit
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription
from tioc_ros.errors import InputError
from tioc_ros.files.config import read_config
from tioc_ros.files.model import BUILTIN
from tioc_ros.node_processes import (
    END_WITH_PARENT,
    LOOPBACK_ONLY,
    RESTART_DELAYS_S,
    private_domain,
    refused_to_start,
    without_secrets,
)
from tioc_ros.rigs.claim import refuse_if_driven
from tioc_ros.settings.passwords import masked
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import is_live

PACKAGE = "tioc_ros"
Arguments = Mapping[str, str]
# Simulated players must not steer a real head elsewhere on the network.
THIS_MACHINE: dict[str, Any] = {"additional_env": LOOPBACK_ONLY}
RIG_ARGUMENTS = {
    "model": ("builtin", "The model file, or builtin."),
    "video": ("", "The wide camera: a file, /dev/videoN or rtsp://. Empty with points set: the image topics."),
    "points": ("", "The wide camera's file from tioc calibrate-court. With it, the players are detected."),
    "joystick": ("true", "Start joy_node, if the joy package is installed."),
}
FILM_ARGUMENTS = {
    "out": ("", "The film's file. If the name is taken, a number is added."),
    "stream": ("", "An rtmp://, rtsp:// or srt:// address. {password} stands for the key in TIOC_STREAM_KEY."),
}
_ANY_LAUNCH_ARGUMENTS = ("launch-prefix", "launch-prefix-filter", "emulate_tty", "sigterm_timeout", "sigkill_timeout")


def describe(actions: Callable[[Arguments], Sequence[Action]], **arguments: tuple[Any, str]) -> LaunchDescription:
    """Declare each name=(default, description), then launch `actions(values)`. A default of None means required."""
    declarations = [
        DeclareLaunchArgument(name, default_value=None if default is None else str(default), description=description)
        for name, (default, description) in arguments.items()
    ]

    def start(context: LaunchContext) -> list[Action]:
        try:
            # Included in another launch file, this one also sees arguments that are not meant for it.
            if {PACKAGE, Path(context.locals.current_launch_file_path).name} <= set(sys.argv):
                for name in (given.partition(":=")[0] for given in context.argv):
                    if name not in (*arguments, *_ANY_LAUNCH_ARGUMENTS):
                        raise InputError(f"there is no launch argument '{name}'; there are {', '.join(arguments)}")
            return list(actions({name: context.launch_configurations[name] for name in arguments}))
        except InputError as error:
            raise InputError(masked(str(error))) from None

    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def packaged_config(name: str) -> Path:
    return Path(get_package_share_path(PACKAGE), "config", name)


def claim_private_domain() -> dict[str, str]:
    """Return the environment variables of a ROS domain that is this process's own until it exits."""
    claim = ExitStack()
    atexit.register(claim.close)
    return claim.enter_context(private_domain())


def settings_from(config: str, given: Arguments | None = None) -> Settings:
    """Read the settings file, if any, and put over it those of `given` that are not empty.

    Nodes get checked settings, never the file, so that a mistake is told once and a password reaches no other file.
    """
    in_file = read_config(Path(path_from(config))) if config else {}
    return Settings.of(in_file | {name: text for name, text in (given or {}).items() if text})


def video_from(given: Arguments) -> dict[str, str]:
    """Return the settings that the arguments video:= and points:= stand for."""
    source = given["video"] if "://" in given["video"] or "@" in given["video"] else path_from(given["video"])
    return {"video.source": source, "video.points": path_from(given["points"])}


def film_from(given: Arguments) -> dict[str, str]:
    """Return the settings that the arguments out:= and stream:= stand for."""
    if "://" in given["out"]:
        raise InputError("out:= names a file; give an address as stream:=")
    return {"film.file": path_from(given["out"]), "film.stream": given["stream"]}


def path_from(text: str) -> str:
    """Return an absolute path, or "" for "". A shell leaves the ~ in name:=~/file as it is."""
    return str(Path(text).expanduser().absolute()) if text else ""


def model_from(text: str) -> str:
    return text if text == str(BUILTIN) else path_from(text)


def recordings_from(text: str) -> list[str]:
    """Split a list of recordings at its commas, and check that each is there."""
    for path in paths_from(text):
        if not Path(path).exists():
            raise InputError(f"{path}: no such recording")
    return paths_from(text)


def paths_from(text: str, each: Callable[[str], str] = path_from) -> list[str]:
    return [each(part.strip()) for part in text.split(",") if part.strip()]


def flag_from(given: Arguments, name: str) -> bool:
    if given[name].lower() not in ("true", "false"):
        raise InputError(f"{name}:= must be true or false, not '{given[name]}'")
    return given[name].lower() == "true"


def package_node(
    executable: str, parameters: Mapping[str, Any], then: Sequence[Action] | None = None, **options: Any
) -> Node:
    """Return one of our nodes, with those of the `parameters` that are not empty. `options` go to launch_ros's Node.

    When the node succeeds the launch goes on to `then`, or ends if that is None. When it fails, so does the launch.
    A node that respawns is started again instead, unless it refuses to start, which no respawn would mend.
    """
    started_s = time.monotonic()

    def on_exit(event: Any, context: LaunchContext) -> Sequence[Action] | None:
        refused = refused_to_start(event.returncode, time.monotonic() - started_s)
        if context.is_shutdown or (options.get("respawn") and not refused):
            return None
        if event.returncode != 0:
            # Nothing but an exception gives `ros2 launch` an exit code other than 0.
            raise RuntimeError(f"the {executable} failed, with exit code {event.returncode}; it says why above")
        return [Shutdown(reason=f"the {executable} has finished")] if then is None else then

    given, hidden = without_secrets(parameters)
    options["additional_env"] = options.get("additional_env", {}) | hidden
    # The node lets Ctrl-C through once it has loaded.
    prefix = [f"{END_WITH_PARENT} env --block-signal=INT ", LaunchConfiguration("launch-prefix", default="")]
    options = {"output": "screen", "on_exit": on_exit, "prefix": prefix, **options}
    return Node(package=PACKAGE, executable=executable, exec_name=executable, parameters=[given], **options)


def _respawn(executable: str) -> dict[str, Any]:
    return {"respawn": executable in RESTART_DELAYS_S, "respawn_delay": RESTART_DELAYS_S.get(executable)}


def rig_node(executable: str, parameters: Mapping[str, Any], **options: Any) -> Node:
    """Return a node that follows the restart policy. One that reads a video file ends the launch with it."""
    source = parameters.get("video.source", "") if executable in ("detector", "film") else ""
    return package_node(
        executable, parameters, **(_respawn(executable) if not source or is_live(source) else {}), **options
    )


def rig_actions(
    given: Arguments, settings: Settings, nodes: Mapping[str, Mapping[str, Any]], **options: Any
) -> list[Action]:
    """Return the `nodes` of `rig_nodes`, and the joystick's. Refuse a head that something else drives."""
    refuse_if_driven(settings.topics.command, settings.joints.command_topic, url=settings.head.url)
    started: list[Action] = [rig_node(name, parameters, **options) for name, parameters in nodes.items()]
    if not flag_from(given, "joystick"):
        return started
    if "joy" not in get_packages_with_prefixes():
        return [*started, LogInfo(msg="No joystick is read, as the joy package is not installed.")]
    options |= {"remappings": [("joy", settings.topics.joy)], "prefix": END_WITH_PARENT, **_respawn("joy_node")}
    return [*started, Node(package="joy", executable="joy_node", exec_name="joy_node", **options)]
