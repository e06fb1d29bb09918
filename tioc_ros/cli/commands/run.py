"""Write the pan that the controller would command for a recording's players.

The limits default to the model's.
"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_settings, settings_from
from tioc_ros.settings.camera import Control, Court, Limits
from tioc_ros.settings.topics import Topics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="A file from tioc train, or builtin.")
    parser.add_argument("recording", type=Path, metavar="RECORDING", help="A CSV folder or a bag. It needs no pan.")
    parser.add_argument("--out", required=True, type=Path, metavar="TRACK.csv", help="The track to write.")
    add_settings(parser, Court, Limits, Control, Topics)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.run import run_files

    run_files(arguments.model, arguments.recording, arguments.out, settings_from(arguments))
