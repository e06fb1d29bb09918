"""Train a model, and exit."""

from launch import Action, LaunchDescription
from tioc_ros.nodes.launching import Arguments, describe, package_node, packaged_config, path_from, paths_from


def generate_launch_description() -> LaunchDescription:
    return describe(
        actions,
        recordings=(None, "CSV folders or bags with the players and the operator's pan, separated by commas."),
        out=(None, "The model file to write."),
        method=("", "live or paper. Empty leaves it to the settings."),
        config=(packaged_config("train.yaml"), "The settings file."),
    )


def actions(given: Arguments) -> list[Action]:
    parameters = {
        "recordings": paths_from(given["recordings"]),
        "out": path_from(given["out"]),
        "train.method": given["method"],
    }
    return [package_node("trainer", given["config"], parameters)]
