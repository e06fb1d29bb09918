"""Find the players and the ball in a wide camera's video."""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_court, add_recording_out, add_settings, settings_with_court
from tioc_ros.settings.vision import Detector


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, metavar="VIDEO", help="The fixed wide camera's video.")
    add_court(parser, points_required=True)
    add_recording_out(parser, "players.csv and ball.csv")
    add_settings(parser, Detector)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.detect import detect_file

    settings = settings_with_court(arguments)
    found = detect_file(arguments.video, arguments.points, arguments.out, arguments.replace, settings)
    frames, with_ball = len(found.players.time_s), (found.ball.first_row[1:] > found.ball.first_row[:-1]).mean()
    print(f"{arguments.out / 'players.csv'}: {frames} frames, {len(found.players.people) / frames:.1f} people in each")
    print(f"{arguments.out / 'ball.csv'}: a candidate for the ball in {with_ball:.0%} of them")
