"""Measure a PTZ camera's speeds, acceleration and delay, and write the file that rig.launch.py reads.

The head turns up to 30 degrees each way, and tilts and zooms, for about four minutes. Point it at the centre spot
first. Only --sight and --measure-lens ask anything of you.
"""

import argparse
import sys
from pathlib import Path

from tioc_ros.cli.options import add_settings, settings_from
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.head import PASSWORD_VARIABLE, Head, LensAngles


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "url",
        metavar="URL",
        help="visca+udp://HOST (Sony), visca+tcp://HOST, visca+bare-udp://HOST, "
        "onvif://USER@HOST or onvif+https://USER@HOST, "
        f"with :PORT if it is not the usual one. The password goes in {PASSWORD_VARIABLE}.",
    )
    parser.add_argument("--out", required=True, type=Path, metavar="rig.yaml", help="The settings file to write.")
    parser.add_argument(
        "--sight",
        nargs="+",
        type=float,
        metavar=("X Y", "Z"),
        help="Find zero, sign, scale and height: the head stands at X Y, in metres, and Z high if you know that. "
        "You point it at the two far corners and the centre spot.",
    )
    text = "With --sight, point at these places instead."
    parser.add_argument("--landmark", nargs=2, type=float, metavar=("X", "Y"), action="append", help=text)
    parser.add_argument(
        "--measure-lens", action="store_true", help="Find the field of view at five zooms, with the camera's remote."
    )
    parser.add_argument("--axes", dest="control.axes", metavar="AXES", help="Measure only these, such as pan,tilt.")
    add_settings(parser, Head, Limits, LensAngles)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.calibrate_rig import calibrate_rig_file

    settings = settings_from(arguments)
    if arguments.sight:
        if len(arguments.sight) not in (2, 3):
            raise InputError("--sight takes the head's place in metres, as X Y or X Y Z")
        settings = settings.changed(dict(zip(("mount.x_m", "mount.y_m", "mount.z_m"), arguments.sight, strict=False)))
    elif arguments.landmark:
        raise InputError("--landmark needs --sight X Y, the head's own place")
    landmarks = [(x_m, y_m) for x_m, y_m in arguments.landmark or ()]
    point_at, ask = _point_at if arguments.sight else None, _ask if arguments.measure_lens else None
    rig = calibrate_rig_file(arguments.url, arguments.out, settings, landmarks, point_at, ask)
    print(
        f"Wrote {arguments.out}: delay {1000 * rig.head.delay_s:.0f} ms, motor {rig.head.accel_deg_s2:.0f} deg/s^2; "
        f"limits of {rig.limits.max_speed_deg_s:g} deg/s and {rig.limits.max_accel_deg_s2:g} deg/s^2."
    )
    print(f"It drives: {', '.join(rig.control.axis_names)}.")
    if "@" in rig.head.url:
        print(f"The file holds no password: set {PASSWORD_VARIABLE} before you launch.")


def _point_at(landmark: tuple[float, float]) -> None:
    x_m, y_m = landmark
    _ask(f"With the camera's remote or web page, centre the picture on the floor at x = {x_m:g} m, y = {y_m:g} m.")


def _ask(task: str) -> None:
    print(task, "Then press Enter.")
    if not sys.stdin.readline():
        raise InputError("--sight and --measure-lens need someone at the keyboard")
