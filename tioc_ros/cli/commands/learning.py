"""The commands that work on recordings and models."""

from argparse import Namespace
from pathlib import Path

from tioc_ros.cli.options import Decorator, argument, setting_flags, settings_from
from tioc_ros.settings.camera import Control, Court, Limits, Training
from tioc_ros.settings.report import Reporting
from tioc_ros.settings.simulation import Simulation
from tioc_ros.settings.topics import Topics


def _recordings(text: str) -> Decorator:
    return argument("recordings", text, nargs="+", type=Path, metavar="RECORDING")


def _swept(flag: str, metavar: str, *values: float) -> Decorator:
    text = f"Values to try. Default: {' '.join(f'{value:g}' for value in values)}."
    return argument(flag, text, nargs="+", type=float, default=values, metavar=metavar)


@_recordings("A CSV folder or a bag. One with the ball needs no pan.")
@argument("--out", "The model file to write.", required=True, type=Path, metavar="MODEL")
@setting_flags(Training, Court, Limits, Control, Topics)
def train(arguments: Namespace) -> None:
    """Learn an operator from recordings."""
    from tioc_ros.workflows.train import train_files

    train_files(arguments.recordings, arguments.out, settings_from(arguments))


@argument("model", "A file from tioc train, or builtin.", type=Path, metavar="MODEL")
@argument("recording", "A CSV folder or a bag. It needs no pan.", type=Path, metavar="RECORDING")
@argument("--out", "The track to write.", required=True, type=Path, metavar="TRACK.csv")
@argument("--director", "Write what is on air, from the head or the virtual view.", action="store_true")
@setting_flags(Court, Limits, Control, Topics)
def run(arguments: Namespace) -> None:
    """Write the pan that the controller would command for a recording's players.

    The limits default to the model's.
    """
    if arguments.director:
        from tioc_ros.workflows.direct import direct_files as write
    else:
        from tioc_ros.workflows.run import run_files as write

    write(arguments.model, arguments.recording, arguments.out, settings_from(arguments))


@argument("model", "A file from tioc train.", type=Path, metavar="MODEL")
@_recordings("A CSV folder or a bag that it was not trained on.")
@argument("--also", "Another model, run on the same rig.", action="append", default=[], type=Path, metavar="MODEL")
@argument("--report", "Write report.html, its figures and settings here.", type=Path, metavar="DIR")
@setting_flags(Court, Limits, Control, Reporting, Topics)
def evaluate(arguments: Namespace) -> None:
    """Compare a model and the paper's baselines with the operator.

    The limits default to the model's.
    """
    from tioc_ros.workflows.evaluate import evaluate_files, format_table

    models = [arguments.model, *arguments.also]
    print(format_table(evaluate_files(models, arguments.recordings, settings_from(arguments), arguments.report)))


@_recordings("A CSV folder or a bag.")
@argument("--out", "Default: sweep.", default=Path("sweep"), type=Path, metavar="DIR")
@argument("--model", "A model from other play. Then all of each recording is measured.", type=Path)
@_swept("--speeds", "DEG_S", 5.0, 7.5, 10.0, 15.0, 20.0, 40.0)
@_swept("--accels", "DEG_S2", 2.5, 5.0, 10.0, 15.0, 30.0, 60.0)
@_swept("--delays", "S", 0.0, 0.1, 0.2, 0.3, 0.5, 0.8)
@setting_flags(Training, Limits, Control, Topics)
def sweep(arguments: Namespace) -> None:
    """Plot the error against the rig's speed, acceleration and delay, to choose a head.

    It trains on the first three quarters of each recording, and measures on the rest.
    """
    from tioc_ros.evaluation.sweep import format_sweep
    from tioc_ros.workflows.sweep import sweep_files

    values = {
        "limits.max_speed_deg_s": arguments.speeds,
        "limits.max_accel_deg_s2": arguments.accels,
        "control.delay_s": arguments.delays,
    }
    settings = settings_from(arguments)
    print(format_sweep(sweep_files(arguments.recordings, arguments.model, values, arguments.out, settings)))


@argument("--out", "For the models and the report. Default: out/demo.", type=Path, default="out/demo", metavar="DIR")
@setting_flags(Limits, Simulation)
def demo(arguments: Namespace) -> None:
    """Train on a simulated game, replay it through the ROS 2 nodes, print the table and draw Figure 1.

    Without rclpy it runs offline.
    """
    from tioc_ros.workflows.demo import run_demo

    print(run_demo(arguments.out, settings_from(arguments)))


@argument("out", "The folder to write into.", type=Path, metavar="OUT")
@setting_flags(Simulation)
def simulate(arguments: Namespace) -> None:
    """Write a simulated game, with its ball, as two recordings: OUT/train and OUT/test."""
    from tioc_ros.workflows.simulate import simulate

    for folder, half in simulate(arguments.out, settings_from(arguments)).items():
        print(f"{folder}: {len(half.players.time_s):,} frames of a simulated game")


@argument("recording", "A CSV folder or a bag.", type=Path, metavar="RECORDING")
@argument("out", "The folder to write. It must be new, or empty.", type=Path, metavar="OUT")
@setting_flags(Topics)
def convert(arguments: Namespace) -> None:
    """Turn a CSV folder into a rosbag2 bag, or a bag into a CSV folder."""
    from tioc_ros.workflows.convert import convert

    convert(arguments.recording, arguments.out, settings_from(arguments))


@argument("path", "A CSV folder, a bag, a model file or builtin.", type=Path, metavar="PATH")
@setting_flags(Topics)
def inspect(arguments: Namespace) -> None:
    """Describe a recording, a bag or a model.

    A bag's messages are all read.
    """
    from tioc_ros.workflows.inspect import describe

    for line in describe(arguments.path, settings_from(arguments)):
        print(line)
