"""Click the court's landmarks on a wide camera's picture, in the browser.

With --points, check that file and open no page.
"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_court, add_settings, settings_with_court
from tioc_ros.settings.sports import SPORTS

_SPORT_OF = {standard: name for name, sport in SPORTS.items() for standard in sport.standards}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO", help="The wide camera: a video, a picture, /dev/videoN or rtsp://.")
    add_court(parser, points_required=False)
    parser.add_argument("--out", type=Path, metavar="points.csv", help="The points to write.")
    parser.add_argument("--standard", choices=_SPORT_OF, help="The sport, and its court's size and markings.")
    parser.add_argument("--at", type=float, default=0.0, metavar="S", help="The time of the picture. Default: 0.")
    add_settings(parser)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.console.landmarks import ask_in_browser
    from tioc_ros.workflows.calibrate_court import calibrate_court

    stated = {}
    if arguments.standard:
        stated["court.sport"] = _SPORT_OF[arguments.standard]
        standard = SPORTS[stated["court.sport"]].standards[arguments.standard]
        arguments.court = arguments.court or (standard.length_m, standard.width_m)
    settings = settings_with_court(arguments).changed(stated)
    calibration, overlay = calibrate_court(
        arguments.video, arguments.points, arguments.out, arguments.at, settings, ask_in_browser
    )
    print("point     x_m     y_m  error_m")
    for index, (x_m, y_m) in enumerate(calibration.points.ground_m):
        note = "" if calibration.kept[index] else "  left out"
        print(f"{index + 1:5} {x_m:7.2f} {y_m:7.2f} {calibration.errors_m[index]:8.2f}{note}")
    print(*filter(None, [calibration.left_out(), calibration.describe()]), sep="\n")
    print(f"{overlay}: the court drawn over the picture; its lines should lie on the real ones")
