"""The flags that several commands share, and the settings that they give."""

import argparse
from pathlib import Path
from typing import Any

from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Section, declared_settings
from tioc_ros.settings.sports import SPORTS


def add_settings(parser: argparse.ArgumentParser, *sections: type[Section]) -> None:
    """Add --config, and a flag for each setting of `sections` that declares one."""
    parser.add_argument("--config", type=Path, metavar="YAML", help="Settings file. Flags win over it.")
    for section in sections:
        for one in declared_settings(section).values():
            if not one.flag:
                continue
            text = one.description + ("" if one.default in (None, "") else f" Default: {one.default}.")
            kind: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
            if one.kind is not bool:
                metavar = one.unit.upper().replace("/", "_").replace("^", "") or one.flag.lstrip("-").upper()
                kind = {"type": one.kind, "choices": one.choices or None, "metavar": None if one.choices else metavar}
            parser.add_argument(one.flag, dest=one.name, help=text.replace("%", "%%"), **kind)


def settings_from(arguments: argparse.Namespace) -> Settings:
    """Return the settings, from --config and the flags."""
    flags = {name: value for name, value in vars(arguments).items() if "." in name and value is not None}
    if arguments.config:
        from tioc_ros.files.config import read_config

        return Settings.of(read_config(arguments.config) | flags).read_from(str(arguments.config))
    return Settings.of(flags)


def add_court(parser: argparse.ArgumentParser, points_required: bool) -> None:
    text = "The file of u_px,v_px,x_m,y_m that ties the picture to the court."
    parser.add_argument("--points", type=Path, required=points_required, metavar="points.csv", help=text)
    text = "The court's size in metres. Default: the one that the points were clicked for, or else the sport's."
    parser.add_argument("--court", type=float, nargs=2, metavar=("LENGTH", "WIDTH"), help=text)
    text = "What is played. Default: what the points were clicked for, or else basketball."
    parser.add_argument("--sport", dest="court.sport", choices=SPORTS, help=text)


def add_recordings(parser: argparse.ArgumentParser, text: str) -> None:
    parser.add_argument("recordings", nargs="+", type=Path, metavar="RECORDING", help=text)


def add_recording_out(parser: argparse.ArgumentParser, file_name: str) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="RECORDING", help=f"The folder for {file_name}.")
    parser.add_argument("--replace", action="store_true", help=f"Replace any {file_name} there.")


def settings_with_court(arguments: argparse.Namespace) -> Settings:
    """Like `settings_from`, with the size that --court gives."""
    court = dict(zip(("court.length_m", "court.width_m"), arguments.court or (), strict=False))
    return settings_from(arguments).changed(court)
