"""Turn a CSV folder into a rosbag2 bag, or a bag into a CSV folder."""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_settings, settings_from
from tioc_ros.settings.topics import Topics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recording", type=Path, metavar="RECORDING", help="A CSV folder or a bag.")
    parser.add_argument("out", type=Path, metavar="OUT", help="The folder to write. It must be new, or empty.")
    add_settings(parser, Topics)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.convert import convert

    convert(arguments.recording, arguments.out, settings_from(arguments))
