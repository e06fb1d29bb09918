"""The commands that set up, check and run a rig."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from tioc_ros.cli.options import argument, setting_flags, settings_from
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court, Limits
from tioc_ros.settings.console import Console
from tioc_ros.settings.head import PASSWORD_VARIABLE, Head, LensAngles

_URL_HELP = (
    "visca+udp://HOST (Sony), visca+tcp://HOST, visca+bare-udp://HOST, onvif://USER@HOST or onvif+https://USER@HOST, "
    f"with :PORT if it is not the usual one. The password goes in {PASSWORD_VARIABLE}."
)
_SIGHT_HELP = (
    "Find zero, sign, scale and height: the head stands at X Y, in metres, and Z high if you know that. "
    "You point it at the two far corners and the centre spot."
)
_LANDMARK_HELP = "With --sight, point at these places instead."


@argument("venue", "The venue's folder. Default: this one, or none with --sim.", nargs="?", type=Path, metavar="VENUE")
@argument("--sim", "Use simulated cameras.", action="store_true")
@setting_flags(Console)
def console(arguments: Namespace) -> int:
    """Set up a rig, film and teach it, all in a browser.

    It runs the rig until Ctrl-C.
    """
    from tioc_ros.console.processes import run_venue

    return run_venue(arguments.venue, arguments.sim, settings_from(arguments))


@argument("venue", "The venue's folder, which gets the unit.", type=Path, metavar="VENUE")
@setting_flags(Console)
def autostart(arguments: Namespace) -> None:
    """Write a systemd unit that runs a venue's console from boot, so that it films again after a power cut."""
    from tioc_ros.console.access import announce, is_loopback, link_to
    from tioc_ros.console.unit import write_unit
    from tioc_ros.console.venue import Venue

    venue, where = Venue(arguments.venue), settings_from(arguments).console
    secret = "" if is_loopback(where.host) else venue.secret()
    unit = write_unit(venue, where)
    print(f"Wrote {unit}. To start it now and at every boot:")
    print(f"  sudo cp {shlex.quote(str(unit))} /etc/systemd/system/ && sudo systemctl enable --now {unit.name}")
    announce(link_to(where.host, where.port, secret))


@argument("model", "A file from tioc train, or builtin.", type=Path, metavar="MODEL")
@argument("--points", "As points:= of rig.launch.py.", dest="video.points", metavar="points.csv")
@argument("--video", "As video:= of rig.launch.py.", dest="video.source", metavar="SOURCE")
@argument("--listen", "How long to listen. Default: 3.", type=float, default=3.0, metavar="S")
@setting_flags(Court)
def check(arguments: Namespace) -> int:
    """Test the model, the settings, the topics, the wide camera and the head before a game.

    The head turns a few degrees each way. Give the rig file as --config.
    """
    from tioc_ros.workflows.check.checklist import check_rig, conclusion
    from tioc_ros.workflows.check.finding import Verdict

    lines = []
    for line in check_rig(arguments.model, settings_from(arguments), arguments.listen):
        print(f"{line.verdict.value:<5}{line.part:<9}{line.text}", flush=True)
        lines.append(line)
    verdict, text, _ = conclusion(lines)
    print(text)
    return int(verdict is Verdict.FAIL)


@argument("url", _URL_HELP, metavar="URL")
@argument("--out", "The settings file to write.", required=True, type=Path, metavar="rig.yaml")
@argument("--video", "The wide camera, for matching with --picture.", dest="video.source", metavar="SOURCE")
@argument("--points", "Its file from tioc calibrate-court.", dest="video.points", metavar="points.csv")
@argument("--sight", _SIGHT_HELP, nargs="+", type=float, metavar=("X Y", "Z"))
@argument("--landmark", _LANDMARK_HELP, nargs=2, type=float, metavar=("X", "Y"), action="append")
@argument("--measure-lens", "Find the field of view at five zooms, with the camera's remote.", action="store_true")
@argument("--axes", "Measure only these, such as pan,tilt.", dest="control.axes", metavar="AXES")
@setting_flags(Head, Limits, LensAngles)
def calibrate_rig(arguments: Namespace) -> None:
    """Measure a PTZ camera's speeds, acceleration and delay, and write the file that rig.launch.py reads.

    Face it towards the court first. It turns, tilts and zooms for some minutes. With --picture, --video and --points
    it also finds its own place and lens. Only --sight and --measure-lens ask anything of you.
    """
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
