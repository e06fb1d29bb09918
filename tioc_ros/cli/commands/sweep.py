"""Plot the error against the rig's speed, acceleration and delay, to choose a head.

It trains on the first three quarters of each recording, and measures on the rest.
"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_recordings, add_settings, settings_from
from tioc_ros.settings.camera import Control, Limits, Training
from tioc_ros.settings.topics import Topics

_SWEPT = {
    "speeds": ("limits.max_speed_deg_s", "DEG_S", (5.0, 7.5, 10.0, 15.0, 20.0, 40.0)),
    "accels": ("limits.max_accel_deg_s2", "DEG_S2", (2.5, 5.0, 10.0, 15.0, 30.0, 60.0)),
    "delays": ("control.delay_s", "S", (0.0, 0.1, 0.2, 0.3, 0.5, 0.8)),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recordings(parser, "A CSV folder or a bag.")
    parser.add_argument("--out", default=Path("sweep"), type=Path, metavar="DIR", help="Default: sweep.")
    parser.add_argument("--model", type=Path, help="A model from other play. Then all of each recording is measured.")
    for flag, (_, metavar, values) in _SWEPT.items():
        text = f"Values to try. Default: {' '.join(f'{value:g}' for value in values)}."
        parser.add_argument(f"--{flag}", nargs="+", type=float, default=values, metavar=metavar, help=text)
    add_settings(parser, Training, Limits, Control, Topics)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.evaluation.sweep import format_sweep
    from tioc_ros.workflows.sweep import sweep_files

    values = {name: getattr(arguments, flag) for flag, (name, _, _) in _SWEPT.items()}
    settings = settings_from(arguments)
    print(format_sweep(sweep_files(arguments.recordings, arguments.model, values, arguments.out, settings)))
