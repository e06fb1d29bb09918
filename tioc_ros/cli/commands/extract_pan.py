"""Recover the operator's pan from the operator's own video.

If RECORDING holds players.csv, the pan is put on its clock.
"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_recording_out


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, metavar="VIDEO", help="Video from one camera on a tripod.")
    text = "The horizontal field of view at the video's start."
    parser.add_argument("--fov", type=float, required=True, metavar="DEG", help=text)
    add_recording_out(parser, "pan.csv")
    text = "Seconds to add to this video's times: a moment's time in the wide video less its time in this one."
    parser.add_argument("--offset", type=float, metavar="S", help=text)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.extract_pan import extract_pan

    pan, found_s = extract_pan(arguments.video, arguments.fov, arguments.out, arguments.offset, arguments.replace)
    if found_s is not None:
        print(f"By the players' running, this video starts at {found_s:.2f} s of the wide one")
    pan_deg = pan.pan_deg
    print(f"{arguments.out / 'pan.csv'}: {len(pan_deg)} frames, from {pan_deg.min():.1f} to {pan_deg.max():.1f} deg")
