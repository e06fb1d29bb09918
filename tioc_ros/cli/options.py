"""Decorators that make a function a command and declare its arguments, and the settings that those give."""

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Section, Setting, declared_settings
from tioc_ros.settings.sports import SPORTS

Subcommand = Callable[[Namespace], int | None]
Decorator = Callable[[Subcommand], Subcommand]
Argument = tuple[str, dict[str, Any]]
"""The name or flag, and the keywords, for argparse's `add_argument`."""

COMMANDS: dict[Subcommand, list[Argument]] = {}


def argument(name: str, text: str, **keywords: Any) -> Decorator:
    """Declare one argument, with `text` as its help."""
    return _declaring((name, {"help": text, **keywords}))


def setting_flags(*sections: type[Section]) -> Decorator:
    """Declare --config, and a flag for each setting of `sections` that has one."""
    config = {"type": Path, "metavar": "YAML", "help": "Settings file. Flags win over it."}
    flags = [_flag(one) for section in sections for one in declared_settings(section).values() if one.flag]
    return _declaring(("--config", config), *flags)


def court_flags(points_required: bool) -> Decorator:
    points = "The file of u_px,v_px,x_m,y_m that ties the picture to the court."
    size = "The court's size in metres. Default: the one that the points were clicked for, or else the sport's."
    sport = "What is played. Default: what the points were clicked for, or else basketball."
    return _declaring(
        ("--points", {"type": Path, "required": points_required, "metavar": "points.csv", "help": points}),
        ("--court", {"type": float, "nargs": 2, "metavar": ("LENGTH", "WIDTH"), "help": size}),
        ("--sport", {"dest": "court.sport", "choices": SPORTS, "help": sport}),
    )


def settings_from(arguments: Namespace) -> Settings:
    """Return the settings, from --config and the flags."""
    flags = {name: value for name, value in vars(arguments).items() if "." in name and value is not None}
    if court := vars(arguments).get("court"):
        flags["court.length_m"], flags["court.width_m"] = court
    if teams := vars(arguments).get("teams"):
        flags["score.home"], flags["score.away"] = teams
    if box := vars(arguments).get("scoreboard"):
        flags["score.board"] = " ".join(box)
    if arguments.config:
        from tioc_ros.files.config import read_config

        return Settings.of(read_config(arguments.config) | flags).read_from(str(arguments.config))
    return Settings.of(flags)


def _flag(one: Setting) -> Argument:
    text = one.description + ("" if one.default in (None, "") else f" Default: {one.default}.")
    kind: dict[str, Any] = {"action": BooleanOptionalAction}
    if one.kind is not bool:
        metavar = one.unit.upper().replace("/", "_").replace("^", "") or one.flag.lstrip("-").upper()
        kind = {"type": one.kind, "choices": one.choices or None, "metavar": None if one.choices else metavar}
    return one.flag, {"dest": one.name, "help": text.replace("%", "%%"), **kind}


def _declaring(*arguments: Argument) -> Decorator:
    def declare(command: Subcommand) -> Subcommand:
        # Decorators apply from the bottom up.
        COMMANDS[command] = [*arguments, *COMMANDS.get(command, [])]
        return command

    return declare
