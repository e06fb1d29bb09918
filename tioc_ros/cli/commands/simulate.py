"""Write a simulated game, with its ball, as two recordings: OUT/train and OUT/test."""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_settings, settings_from
from tioc_ros.settings.simulation import Simulation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path, metavar="OUT", help="The folder to write into.")
    add_settings(parser, Simulation)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.simulate import simulate

    for folder, half in simulate(arguments.out, settings_from(arguments)).items():
        print(f"{folder}: {len(half.players.time_s):,} frames of a simulated game")
