"""Draw a simulated game as a wide camera and an operator would film it."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path, metavar="OUT", help="A new folder.")
    parser.add_argument("--seconds", type=float, default=60.0, metavar="S", help="The game's length. Default: 60.")
    parser.add_argument("--seed", type=int, default=0, help="Which game. Default: 0.")


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.simulate_video import OPERATOR_FILM, simulate_video

    simulate_video(arguments.out, arguments.seed, arguments.seconds)
    operator = f"operator.mp4 (--fov {OPERATOR_FILM.fov_deg:g})"
    print(f"{arguments.out}: a simulated game in wide.mp4 with points.csv, {operator} and the recording truth/")
