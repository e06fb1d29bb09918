"""The entry point: parses, runs one command, and turns a failure into one line."""

import argparse
import importlib
import logging
import pkgutil
import sys
from collections.abc import Sequence

from tioc_ros.cli import commands
from tioc_ros.errors import InputError

INTERRUPTED = 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tioc", description="Learn how a human films basketball, and pan the same way."
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("tioc_ros").setLevel(logging.INFO)
    try:
        return int(arguments.run(arguments) or 0)
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants.
        return 1
    except (InputError, OSError) as error:
        print(f"tioc: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tioc: interrupted", file=sys.stderr)
        return INTERRUPTED
