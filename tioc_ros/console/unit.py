"""The systemd unit of a venue."""

import getpass
import os
import re
import sys
from pathlib import Path

from tioc_ros.console.venue import Venue
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.outputs import Kind, check_output
from tioc_ros.settings.console import Console

UNIT = Kind("unit from tioc autostart", rb"# Written by tioc autostart")
# What sourcing ROS 2 sets. Passwords are not among these, as anyone may read a unit.
_INHERITED = re.compile(r"(PYTHON|LD_LIBRARY_|AMENT_PREFIX_)?PATH|ROS_\w+|RMW_IMPLEMENTATION")
_TEXT = """\
# Written by tioc autostart.
[Unit]
Description=tioc_ros camera and console
Wants=network-online.target
After=network-online.target systemd-logind.service
StartLimitIntervalSec=0

[Service]
User={user}
# A desktop session is lent the cameras and microphones. A service needs their groups.
SupplementaryGroups=video audio
{environment}
# Unless the user lingers, logging out removes the shared memory through which the nodes talk.
ExecStartPre=-+loginctl enable-linger {user}
ExecStart={command}
Restart=always
RestartSec=3
# Only the parent is signalled, so that it stops the head in good order.
KillMode=mixed
NoNewPrivileges=yes

[Install]
WantedBy=multi-user.target
"""


def write_unit(venue: Venue, where: Console) -> Path:
    """Write, into the venue's folder, a unit that runs as this user, with this shell's Python and ROS 2."""
    if not where.port:
        raise InputError("--port 0 would give another address at each boot; name a port")
    arguments = ["-m", "tioc_ros", "console", str(venue.folder), "--host", where.host, "--port", str(where.port)]
    arguments += ["--sim"] * venue.choices["simulated"]
    variables = [f"{name}={value}" for name, value in sorted(os.environ.items()) if _INHERITED.fullmatch(name)]
    text = _TEXT.format(
        user=getpass.getuser(),
        environment="\n".join(f"Environment={_quoted(one)}" for one in variables),
        command=" ".join([_quoted(sys.executable), *(_quoted(word.replace("$", "$$")) for word in arguments)]),
    )
    path = venue.folder / f"tioc-{re.sub(r'[^A-Za-z0-9_-]', '-', venue.folder.name)[:100]}.service"
    check_output(path, UNIT)
    with atomic_path(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="surrogateescape")
    return path


def _quoted(word: str) -> str:
    """Quote as systemd.syntax(7) says, so that no character of a folder's name has a meaning."""
    return '"' + re.sub(r'[\x00-\x1f\x7f"\\]', lambda found: f"\\x{ord(found[0]):02x}", word).replace("%", "%%") + '"'
