"""Nodes as child processes: their command lines, when they are started again, and ROS domains of their own."""

import fcntl
import json
import os
import random
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import Popen
from typing import Any

from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault
from tioc_ros.folders import temporary_folder
from tioc_ros.settings.passwords import HIDDEN_PATHS, hide_path, masked

# Above the ids that people pick by hand, and below those whose ports Linux hands out to other programs.
PRIVATE_DOMAINS = range(50, 102)
# This keeps a replay's commands from a real head, should its driver be on one of those domains after all.
NAMESPACE = "/replay"
LOOPBACK_ONLY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
# Linux then sends the node SIGTERM when its parent dies, however it dies. setpriv is part of util-linux.
END_WITH_PARENT = "setpriv --pdeathsig TERM"
# A parent may name a file here, into which a node writes the fault that ends it.
FAULT_FILE_VARIABLE = "TIOC_FAULT_FILE"
# The restart policy of a rig, under the console and under launch: the wait before each process is started again.
# Any other stays ended. The recorder is one, as it would have to overwrite its bag.
RESTART_DELAYS_S = {
    **dict.fromkeys(("controller", "driver", "detector", "film", "keeper", "joy_node", "sim_head", "sim_camera"), 0.2),
    "console": 2.0,
}
START_UP_S = 60.0


def refused_to_start(exit_code: int, ran_s: float) -> bool:
    """Return whether a node turned down its input. Starting it again at once would only burn a core."""
    return exit_code == 1 and ran_s < START_UP_S


def write_fault(fault: Fault) -> None:
    if path := os.environ.get(FAULT_FILE_VARIABLE):
        with suppress(OSError):
            Path(path).write_text(json.dumps({name: masked(value) for name, value in fault.as_values().items()}))


def read_fault(path: Path) -> Fault:
    """Return the fault that an ended node wrote. One that was killed wrote none."""
    with suppress(OSError, ValueError):
        if fault := Fault.from_values(json.loads(path.read_bytes())):
            return fault
    return Code.NODE_ENDED.fault()


@contextmanager
def private_domain() -> Iterator[dict[str, str]]:
    """Yield the environment variables that keep nodes on this machine, and apart from any other user of this."""
    for domain in random.sample(PRIVATE_DOMAINS, len(PRIVATE_DOMAINS)):
        with (temporary_folder() / f"domain-{domain}.lock").open("w") as claim:
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield {"ROS_DOMAIN_ID": str(domain), **LOOPBACK_ONLY}
            return
    raise OSError("every private ROS domain is in use")


def node_command(executable: str, parameters: Mapping[str, Any], *ros_arguments: str) -> list[str]:
    """Return the command line that runs one of this package's nodes."""
    command = [sys.executable, "-m", f"tioc_ros.nodes.{executable}", "--ros-args", *ros_arguments]
    for name, value in parameters.items():
        if value != []:  # ROS cannot parse an empty list.
            command += ["-p", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
    return command


def without_secrets(parameters: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the parameters that are not empty, and the environment variables for what no parameter may show."""
    given, hidden = {name: value for name, value in parameters.items() if value not in ("", [], None)}, dict[str, str]()
    for name in HIDDEN_PATHS.keys() & given:
        given[name], path = hide_path(given[name], name)
        hidden |= path
    return given, hidden


@contextmanager
def running_nodes(
    nodes: Mapping[str, Mapping[str, Any]], domain: Mapping[str, str], **options: Any
) -> Iterator[dict[str, Popen[bytes]]]:
    """Start each executable with its parameters, and end them all afterwards. `options` go to Popen."""
    with ExitStack() as cleanup:
        processes = {}
        for name, parameters in nodes.items():
            command = [*END_WITH_PARENT.split(), *node_command(name, parameters, "-r", f"__ns:={NAMESPACE}")]
            process = Popen(command, env={**os.environ, **domain}, **options)
            processes[name] = cleanup.enter_context(process)
            cleanup.callback(process.terminate)
        yield processes


def wait_for_node(processes: Mapping[str, Popen[bytes]], last: str) -> None:
    """Return when the node `last` has finished. Raise as soon as any has failed, which will have said why."""
    while True:
        codes = {name: process.poll() for name, process in processes.items()}
        for name, code in codes.items():
            if code:
                raise InputError(f"the {name} failed, with exit code {code}")
        if codes[last] == 0:
            return
        time.sleep(0.05)
