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


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"tioc {importlib.import_module('importlib.metadata').version('tioc_ros')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tioc", description="Film a game with a robotic camera. Start with console.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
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
    began = "", 0.0, 0.0

    def show(stage: str, done: float | None) -> None:
        nonlocal printed_s, began
        now_s = time.monotonic()
        if done is not None and (stage != began[0] or done < began[2]):
            began = stage, now_s, done
        if now_s - printed_s >= PROGRESS_EVERY_S:
            printed_s, (_, began_s, began_at) = now_s, began
            line = f"{stage}..." if done is None else f"{stage}: {done:.0%}"
            if done is not None and began_at < done < 1:
                left_s = (now_s - began_s) * (1 - done) / (done - began_at)
                line += f", about {left_s:.0f} s left" if left_s < 90 else f", about {left_s / 60:.0f} min left"
            print(line, file=sys.stderr)

    return show
