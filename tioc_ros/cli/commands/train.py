"""Learn an operator from recordings."""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_recordings, add_settings, settings_from
from tioc_ros.settings.camera import Control, Court, Limits, Training
from tioc_ros.settings.topics import Topics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recordings(parser, "A CSV folder or a bag. One with the ball needs no pan.")
    parser.add_argument("--out", required=True, type=Path, metavar="MODEL", help="The model file to write.")
    add_settings(parser, Training, Court, Limits, Control, Topics)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.train import train_files

    train_files(arguments.recordings, arguments.out, settings_from(arguments))
