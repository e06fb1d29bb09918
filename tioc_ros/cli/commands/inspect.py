"""Describe a recording, a bag or a model.

A bag's messages are all read.
"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_settings, settings_from
from tioc_ros.settings.topics import Topics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="A CSV folder, a bag or a model file.")
    add_settings(parser, Topics)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.inspect import describe

    for line in describe(arguments.path, settings_from(arguments)):
        print(line)
