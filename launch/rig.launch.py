"""Film a game: the controller and the head's driver, with the detector and a joystick if there are any."""

from pathlib import Path

from launch import Action, LaunchDescription
from tioc_ros.errors import InputError
from tioc_ros.nodes.launching import (
    FILM_ARGUMENTS,
    RIG_ARGUMENTS,
    THIS_MACHINE,
    Arguments,
    describe,
    film_from,
    flag_from,
    model_from,
    path_from,
    rig_actions,
    rig_node,
    settings_from,
    video_from,
)
from tioc_ros.workflows.rig import rig_nodes, with_simulated_head


def generate_launch_description() -> LaunchDescription:
    return describe(
        actions,
        rig=("", "The rig's settings file, from tioc calibrate-rig. Needed unless sim is true."),
        **RIG_ARGUMENTS,
        **FILM_ARGUMENTS,
        sim=("false", "Use the simulated head and game."),
        manual=("false", "Use no model: only the joystick pans."),
        console=("false", "Serve the console's game-night page, at console.host and console.port."),
    )


def actions(given: Arguments) -> list[Action]:
    sim, model = flag_from(given, "sim"), None if flag_from(given, "manual") else Path(model_from(given["model"]))
    if not sim and not given["rig"]:
        raise InputError("give rig:=FILE, or try sim:=true")
    settings = settings_from(given["rig"], video_from(given) | film_from(given))
    settings = with_simulated_head(settings) if sim else settings
    has_output = bool(settings.film.file or settings.film.stream)
    if (given["out"] or given["stream"]) and not (settings.video.points and model):
        raise InputError("a film needs points:=FILE, from tioc calibrate-court, and cannot be made with manual:=true")
    films = bool(model and settings.video.points and (has_output or settings.head.picture))
    nodes, where = rig_nodes(settings, model, sim, films), THIS_MACHINE if sim else {}
    if films:
        nodes["film"]["autostart"] = has_output
    started, shared = rig_actions(given, settings, nodes, **where), nodes["driver"]
    if sim and not settings.video.points:
        started.append(rig_node("player", shared, **where))
    if sim:
        started.append(rig_node("sim_head", shared, **where))
    if flag_from(given, "console"):
        own = {"venue": str(Path(path_from(given["rig"])).parent), "model": str(model or "builtin")}
        # However it ends, the rig films on.
        started.append(rig_node("console", shared | own, on_exit=None, **where))
    return started
