"""The entry point: parses, runs one command, and turns a failure into one line."""

import argparse
import atexit
import gc
import importlib
import logging
import pkgutil
import sys
import time
from collections.abc import Sequence

from tioc_ros import progress
from tioc_ros.cli import commands
from tioc_ros.cli.options import COMMANDS
from tioc_ros.errors import InputError
from tioc_ros.settings.passwords import masked

INTERRUPTED = 130
PROGRESS_EVERY_S = 5.0


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tioc", description="Film a game with a robotic camera. Start with console.")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    for name, command in sorted((one.__name__.replace("_", "-"), one) for one in COMMANDS):
        text = command.__doc__ or ""
        subparser = subparsers.add_parser(name, help=text.partition("\n")[0], description=text)
        subparser.set_defaults(run=command)
        for flag, keywords in COMMANDS[command]:
            subparser.add_argument(flag, **keywords)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    atexit.register(gc.freeze)  # Or Python would search all that was loaded for garbage, several times, as it ends.
    logging.basicConfig(format="%(message)s")
    logging.getLogger("tioc_ros").setLevel(logging.INFO)
    try:
        with progress.reporting_to(_progress_printer()):
            return int(arguments.run(arguments) or 0)
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants.
        return 1
    except (InputError, OSError) as error:
        print(f"tioc: {masked(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tioc: interrupted", file=sys.stderr)
        return INTERRUPTED


def _progress_printer() -> progress.Listener:
    """Return a listener that prints a line every few seconds, so that quick work prints none."""
    printed_s = time.monotonic()

    def show(stage: str, done: float | None) -> None:
        nonlocal printed_s
        if time.monotonic() - printed_s >= PROGRESS_EVERY_S:
            printed_s = time.monotonic()
            print(f"{stage}..." if done is None else f"{stage}: {done:.0%}", file=sys.stderr)

    return show
