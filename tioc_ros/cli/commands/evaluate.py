"""Compare a model and the paper's baselines with the operator.

The limits default to the model's.
"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_recordings, add_settings, settings_from
from tioc_ros.settings.camera import Control, Court, Limits
from tioc_ros.settings.report import Reporting
from tioc_ros.settings.topics import Topics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="A file from tioc train.")
    add_recordings(parser, "A CSV folder or a bag that it was not trained on.")
    parser.add_argument(
        "--also", action="append", default=[], type=Path, metavar="MODEL", help="Another model, run on the same rig."
    )
    parser.add_argument("--report", type=Path, metavar="DIR", help="Write report.html, its figures and settings here.")
    add_settings(parser, Court, Limits, Control, Reporting, Topics)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.evaluate import evaluate_files, format_table

    models = [arguments.model, *arguments.also]
    print(format_table(evaluate_files(models, arguments.recordings, settings_from(arguments), arguments.report)))
