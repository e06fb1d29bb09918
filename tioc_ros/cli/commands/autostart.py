"""Write a systemd unit that runs a venue's console from boot, so that it films again after a power cut."""

import argparse
import shlex
from pathlib import Path

from tioc_ros.cli.options import add_settings, settings_from
from tioc_ros.settings.console import Console


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("venue", type=Path, metavar="VENUE", help="The venue's folder, which gets the unit.")
    add_settings(parser, Console)


def run(arguments: argparse.Namespace) -> None:
    from tioc_ros.console.access import announce, is_loopback, link_to
    from tioc_ros.console.unit import write_unit
    from tioc_ros.console.venue import Venue

    venue, where = Venue(arguments.venue), settings_from(arguments).console
    secret = "" if is_loopback(where.host) else venue.secret()
    unit = write_unit(venue, where)
    print(f"Wrote {unit}. To start it now and at every boot:")
    print(f"  sudo cp {shlex.quote(str(unit))} /etc/systemd/system/ && sudo systemctl enable --now {unit.name}")
    announce(link_to(where.host, where.port, secret))
