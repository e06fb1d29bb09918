"""tioc extract-pan"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import Commands
from tioc_ros.cli.video_options import add_recording


def register(commands: Commands) -> None:
    summary = "Recover the operator's pan from the operator's own video."
    description = f"{summary} If RECORDING holds players.csv, the pan is put on its clock."
    parser = commands.add_parser("extract-pan", help=summary, description=description)
    parser.add_argument("video", type=Path, metavar="VIDEO", help="Video from one camera on a tripod.")
    text = "The horizontal field of view at the video's start."
    parser.add_argument("--fov", type=float, required=True, metavar="DEG", help=text)
    add_recording(parser, "pan.csv")
    text = "Seconds to add to this video's times: a moment's time in the wide video less its time in this one."
    parser.add_argument("--offset", type=float, metavar="S", help=text)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.extract_pan import extract_pan

    extract_pan(arguments.video, arguments.fov, arguments.out, arguments.offset, arguments.replace)
