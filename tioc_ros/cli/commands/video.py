"""The commands that read or write video."""

import math
import re
from argparse import Namespace
from pathlib import Path

from tioc_ros.cli.options import argument, court_flags, setting_flags, settings_from
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Control, Limits
from tioc_ros.settings.film import KEY_VARIABLE, Film
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.sports import SPORTS
from tioc_ros.settings.vision import Detector, is_live

_SPORT_OF = {standard: name for name, sport in SPORTS.items() for standard in sport.standards}
_OFFSET_HELP = "Seconds to add to this video's times: a moment's time in the wide video less its time in this one."
_FILM_HELP = (
    "The film to write, or an rtmp://, rtsp:// or srt:// address; give it twice for both. "
    f"In an address, {{password}} stands for the key in {KEY_VARIABLE}."
)


def seconds(text: str) -> float:
    """Read 90, 1:30 or 1:02:30."""
    if not re.fullmatch(r"(\d+:){0,2}\d+(\.\d*)?", text):
        raise ValueError(text)
    return float(sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":")))))


@argument("video", "The wide camera: a video, a picture, /dev/videoN or rtsp://.", metavar="VIDEO")
@court_flags(points_required=False)
@argument("--out", "The points to write.", type=Path, metavar="points.csv")
@argument("--standard", "The sport, and its court's size and markings.", choices=_SPORT_OF)
@argument("--at", "The time of the picture. Default: 0.", type=float, default=0.0, metavar="S")
@setting_flags()
def calibrate_court(arguments: Namespace) -> None:
    """Click the court's landmarks on a wide camera's picture, in the browser.

    With --points, check that file and open no page.
    """
    from tioc_ros.console.landmarks import ask_in_browser
    from tioc_ros.workflows.calibrate_court import calibrate_court

    stated = {}
    if arguments.standard:
        stated["court.sport"] = _SPORT_OF[arguments.standard]
        standard = SPORTS[stated["court.sport"]].standards[arguments.standard]
        arguments.court = arguments.court or (standard.length_m, standard.width_m)
    settings = settings_from(arguments).changed(stated)
    calibration, overlay = calibrate_court(
        arguments.video, arguments.points, arguments.out, arguments.at, settings, ask_in_browser
    )
    print("point     x_m     y_m  error_m")
    for index, (x_m, y_m) in enumerate(calibration.points.ground_m):
        note = "  wrong" if index in calibration.verdict.wrong_m else ""
        print(f"{index + 1:5} {x_m:7.2f} {y_m:7.2f} {calibration.errors_m[index]:8.2f}{note}")
    print(*filter(None, [calibration.doubt(), calibration.describe()]), sep="\n")
    print(f"{overlay}: the court drawn over the picture; its lines should lie on the real ones")


@argument("video", "The fixed wide camera's video.", type=Path, metavar="VIDEO")
@court_flags(points_required=True)
@argument("--out", "The folder for players.csv and ball.csv.", type=Path, required=True, metavar="RECORDING")
@argument("--replace", "Replace any players.csv and ball.csv there.", action="store_true")
@setting_flags(Detector)
def detect(arguments: Namespace) -> None:
    """Find the players and the ball in a wide camera's video."""
    from tioc_ros.workflows.detect import detect_file

    found = detect_file(arguments.video, arguments.points, arguments.out, arguments.replace, settings_from(arguments))
    frames, with_ball = len(found.players.time_s), (found.ball.counts > 0).mean()
    print(f"{arguments.out / 'players.csv'}: {frames} frames, {len(found.players.people) / frames:.1f} people in each")
    print(f"{arguments.out / 'ball.csv'}: a candidate for the ball in {with_ball:.0%} of them")
    if not with_ball:
        print("To find the ball, run tioc learn-ball first")


@argument("video", "The fixed wide camera's video, of a game or a warm-up.", type=Path, metavar="VIDEO")
@court_flags(points_required=True)
@argument("--taps", "Where the ball is at some moments, as time_s,u_px,v_px.", type=Path, metavar="taps.csv")
@argument("--seed", "Seed of the learning's random numbers. Default: 0.", type=int, default=0)
@setting_flags()
def learn_ball(arguments: Namespace) -> None:
    """Learn what the venue's ball looks like, and save that beside the points.

    Whatever is given those points then finds the ball. It takes a minute or two.
    """
    from tioc_ros.workflows.learn_ball import learn_from_file

    print(learn_from_file(arguments.video, arguments.points, arguments.taps, arguments.seed, settings_from(arguments)))


@argument("video", "Video from one camera on a tripod.", type=Path, metavar="VIDEO")
@argument("--fov", "The horizontal field of view at the video's start.", type=float, required=True, metavar="DEG")
@argument("--out", "The folder for pan.csv.", type=Path, required=True, metavar="RECORDING")
@argument("--replace", "Replace any pan.csv there.", action="store_true")
@argument("--offset", _OFFSET_HELP, type=float, metavar="S")
def extract_pan(arguments: Namespace) -> None:
    """Recover the operator's pan from the operator's own video.

    If RECORDING holds players.csv, the pan is put on its clock.
    """
    from tioc_ros.workflows.extract_pan import extract_pan

    pan, found_s = extract_pan(arguments.video, arguments.fov, arguments.out, arguments.offset, arguments.replace)
    if found_s is not None:
        print(f"By the players' running, this video starts at {found_s:.2f} s of the wide one")
    pan_deg = pan.pan_deg
    print(f"{arguments.out / 'pan.csv'}: {len(pan_deg)} frames, from {pan_deg.min():.1f} to {pan_deg.max():.1f} deg")


@argument("model", "A file from tioc train, or builtin.", type=Path, metavar="MODEL")
@argument("video", "The fixed wide camera: its files in order, /dev/videoN or rtsp://.", nargs="+", metavar="VIDEO")
@court_flags(points_required=False)
@argument("--out", _FILM_HELP, action="append", required=True, metavar="film.mp4")
@argument("--from", "Start at this time of the files, as 90 or 1:30.", type=seconds, dest="from_s", metavar="TIME")
@argument("--to", "End at this time.", type=seconds, dest="to_s", metavar="TIME")
@argument("--scoreboard", "Inset this box of the video, in pixels.", nargs=4, metavar=("U", "V", "WIDTH", "HEIGHT"))
@argument("--teams", "Show the teams' names.", nargs=2, metavar=("HOME", "AWAY"))
@setting_flags(Film, Limits, Control, Detector)
def render(arguments: Namespace) -> None:
    """Cut what the rig would film out of a wide camera's video, from a file or live.

    Without --points, you click the court's landmarks in the browser.
    The limits default to the model's. Here --axes defaults to pan,tilt,zoom. Ctrl-C ends a live film.
    """
    from tioc_ros.video.joined import JoinedVideo
    from tioc_ros.workflows.render import check_film_output, render_film, render_live

    settings, sources, outs = settings_from(arguments), arguments.video, arguments.out
    if any(map(is_live, sources)) or len(outs) > 1 or "://" in outs[0]:
        if len(sources) > 1 or (arguments.from_s, arguments.to_s) != (None, None):
            raise InputError("a live film has one source, and no --from or --to")
        points = arguments.points or _clicked_points(outs, sources[0], 0.0, settings)
        film = render_live(arguments.model, sources[0], points, outs, settings)
    elif vars(arguments)["film.microphone"]:
        raise InputError("--microphone is for a live film; a video file brings its own sound")
    else:
        # Before anyone is asked to click the landmarks.
        check_film_output(Path(outs[0]), [arguments.model, *sources, *settings.files])
        to_s = math.inf if arguments.to_s is None else arguments.to_s
        video = JoinedVideo(list(map(Path, sources)), arguments.from_s or 0.0, to_s)
        points = arguments.points or _clicked_points(outs, str(video.first_file.path), video.first_s, settings)
        film = render_film(arguments.model, video, points, Path(outs[0]), settings)
    print(f"{film.path or 'Streamed'}: {film.size}, {film.duration_s:.1f} s")


def _clicked_points(outs: list[str], source: str, time_s: float, settings: Settings) -> Path:
    from tioc_ros.console.landmarks import ask_in_browser
    from tioc_ros.workflows.calibrate_court import points_for_film

    film = Path(next((out for out in outs if "://" not in out), "stream"))
    points = points_for_film(film, source, time_s, settings, ask_in_browser)
    print(f"Saved the landmarks. While the camera stands there, give --points {points}", flush=True)
    return points


@argument("film", "A film from the console or tioc render, with its timeline beside it.", type=Path, metavar="FILM")
@argument("--play-only", "Leave out the warm-up, the breaks and the time-outs.", action="store_true")
@argument("--marks", "Keep only the marked moments.", action="store_true")
@argument("--out", "A new file.", type=Path, required=True, metavar="FILE")
def cut(arguments: Namespace) -> None:
    """Shorten a film to its play, or to its marked moments. It copies, so no quality is lost."""
    from tioc_ros.workflows.cut import cut_film

    if arguments.play_only == arguments.marks:
        raise InputError("give either --play-only or --marks")
    print(f"{arguments.out}: {cut_film(arguments.film, arguments.out, arguments.marks):.1f} s")


@argument("out", "A new folder.", type=Path, metavar="OUT")
@argument("--seconds", "The game's length. Default: 60.", type=float, default=60.0, metavar="S")
@argument("--seed", "Which game. Default: 0.", type=int, default=0)
def simulate_video(arguments: Namespace) -> None:
    """Draw a simulated game as a wide camera and an operator would film it."""
    from tioc_ros.workflows.simulate_video import OPERATOR_FILM, simulate_video

    simulate_video(arguments.out, arguments.seed, arguments.seconds)
    operator = f"operator.mp4 (--fov {OPERATOR_FILM.fov_deg:g})"
    print(f"{arguments.out}: a simulated game in wide.mp4 with points.csv, {operator} and the recording truth/")
