"""Cut what the rig would film out of a wide camera's video, from a file or live.

The limits default to the model's. Here --axes defaults to pan,tilt,zoom. Ctrl-C ends a live film.
"""

import argparse
from pathlib import Path

from tioc_ros.cli.options import add_court, add_settings, settings_with_court
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Control, Limits
from tioc_ros.settings.film import KEY_VARIABLE, Film
from tioc_ros.settings.vision import Detector, is_live


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="A file from tioc train, or builtin.")
    parser.add_argument("video", metavar="VIDEO", help="The fixed wide camera: a file, /dev/videoN or rtsp://.")
    add_court(parser, points_required=True)
    text = (
        "The film to write, or an rtmp://, rtsp:// or srt:// address; give it twice for both. "
        f"In an address, {{password}} stands for the key in {KEY_VARIABLE}."
    )
    parser.add_argument("--out", action="append", required=True, metavar="film.mp4", help=text)
    add_settings(parser, Film, Limits, Control, Detector)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.workflows.render import render_film, render_live

    settings, video, outs = settings_with_court(arguments), arguments.video, arguments.out
    if is_live(video) or len(outs) > 1 or "://" in outs[0]:
        film = render_live(arguments.model, video, arguments.points, outs, settings)
    elif vars(arguments)["film.microphone"]:
        raise InputError("--microphone is for a live film; a video file brings its own sound")
    else:
        film = render_film(arguments.model, Path(video), arguments.points, Path(outs[0]), settings)
    print(f"{film.path or 'Streamed'}: {film.size}, {film.duration_s:.1f} s")
