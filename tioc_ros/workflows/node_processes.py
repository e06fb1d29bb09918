"""Nodes as child processes, on a ROS domain that nothing else uses: for the demo, the tests and the benchmarks."""

import fcntl
import json
import os
import random
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Above the ids that people pick by hand, and below those whose ports Linux hands out to other programs.
PRIVATE_DOMAINS = range(50, 102)


@contextmanager
def private_domain() -> Iterator[dict[str, str]]:
    """Yield the environment variables that keep nodes on this machine, and apart from any other user of this."""
    for domain in random.sample(PRIVATE_DOMAINS, len(PRIVATE_DOMAINS)):
        with Path(tempfile.gettempdir(), f"tioc-{os.getuid()}-domain-{domain}.lock").open("w") as claim:
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
            return
    raise OSError("every private ROS domain is in use")


def node_command(executable: str, parameters: Mapping[str, Any], *ros_arguments: str) -> list[str]:
    """Return the command line that runs one of this package's nodes."""
    command = [sys.executable, "-m", f"tioc_ros.nodes.{executable}", "--ros-args", *ros_arguments]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
    return command
