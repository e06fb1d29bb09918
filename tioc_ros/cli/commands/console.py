"""Set up a rig, film and teach it, all in a browser.

It runs the rig until Ctrl-C.
"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_settings, settings_from
from tioc_ros.settings.console import Console


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "venue",
        nargs="?",
        type=Path,
        metavar="VENUE",
        help="The venue's folder. Default: this one, or none with --sim.",
    )
    parser.add_argument("--sim", action="store_true", help="Use simulated cameras.")
    add_settings(parser, Console)


def run(arguments: argparse.Namespace) -> int:
    from tioc_ros.console.processes import run_venue

    return run_venue(arguments.venue, arguments.sim, settings_from(arguments))
