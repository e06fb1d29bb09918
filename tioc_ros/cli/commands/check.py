"""Test the model, the settings, the topics, the wide camera and the head before a game.

The head turns a few degrees each way. Give the rig file as --config.
"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_settings, settings_from
from tioc_ros.settings.camera import Court


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="A file from tioc train, or builtin.")
    parser.add_argument("--points", dest="video.points", metavar="points.csv", help="As points:= of rig.launch.py.")
    parser.add_argument("--video", dest="video.source", metavar="SOURCE", help="As video:= of rig.launch.py.")
    parser.add_argument("--listen", type=float, default=3.0, metavar="S", help="How long to listen. Default: 3.")
    add_settings(parser, Court)


def run(arguments: argparse.Namespace) -> int:
    from tioc_ros.workflows.check.checklist import check_rig, conclusion
    from tioc_ros.workflows.check.finding import Verdict

    lines = []
    for line in check_rig(arguments.model, settings_from(arguments), arguments.listen):
        print(f"{line.verdict.value:<5}{line.part:<9}{line.text}", flush=True)
        lines.append(line)
    verdict, text, _ = conclusion(lines)
    print(text)
    return int(verdict is Verdict.FAIL)
