"""The film node, steered by the controller: one wide camera as a whole rig, or with a head's picture."""

from pathlib import Path

from launch import Action, LaunchDescription
from tioc_ros.errors import InputError
from tioc_ros.nodes import launching
from tioc_ros.workflows.rig import rig_nodes

NO_HEAD = {"head.url": "", "joints.output": "none"}


def generate_launch_description() -> LaunchDescription:
    return launching.describe(
        actions,
        **launching.RIG_ARGUMENTS,
        **launching.FILM_ARGUMENTS,
        config=("", "A settings file. If it has head.picture, that head is driven and filmed."),
        start=("true", "Film at once. If false, wait for /film/start."),
    )


def actions(given: launching.Arguments) -> list[Action]:
    settings = launching.settings_from(given["config"], launching.video_from(given) | launching.film_from(given))
    settings = settings if settings.head.picture else settings.changed(NO_HEAD)
    start = launching.flag_from(given, "start")
    if not settings.video.points or (start and not (settings.film.file or settings.film.stream)):
        raise InputError("give points:=FILE, and out:=FILE or stream:=ADDRESS")
    nodes = rig_nodes(settings, Path(launching.model_from(given["model"])), simulated=False, film=True)
    nodes["film"]["autostart"] = start
    return launching.rig_actions(given, settings, nodes)
