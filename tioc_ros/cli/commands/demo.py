"""Train on a simulated game, replay it through the ROS 2 nodes, print the table and draw Figure 1.

Without rclpy it runs offline.
"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_settings, settings_from
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.simulation import Simulation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("out/demo"),
        metavar="DIR",
        help="For the models and the report. Default: out/demo.",
    )
    add_settings(parser, Limits, Simulation)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.demo import run_demo

    print(run_demo(arguments.out, settings_from(arguments)))
