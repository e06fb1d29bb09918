"""One light and one sentence from all the nodes' diagnostics: the worst thing, and what to do about it."""

from collections.abc import Callable, Mapping, Sequence

from tioc_ros.console.rig import NodeStatus
from tioc_ros.faults import Code, Fault, Level
from tioc_ros.node_processes import RESTART_DELAYS_S

STARTING_S = 60.0
# Nodes that have just started complain until the first picture and the first command come.
SETTLING_S = 10.0
# Causes come before their effects: without a picture, the controller complains too.
PARTS = {
    "detector": "Video",
    "film": "Video",
    "driver": "PTZ camera",
    "controller": "Tracking",
    "recorder": "Lesson",
}
_UNTIL_AUTO = {"hold": "Holding until you tap Auto.", "shot": "On a saved shot until you tap Auto."}
_REFUSALS = {
    "": "",
    "absent": "The rig is not running yet. Wait a moment.",
    "controller/wide": "The camera cannot zoom out by itself. Calibrate its zoom under Set-up.",
    "film/start": "The recording cannot start. Make room on the disk, and check the stream's address under Set-up.",
}


def refusal(service: str) -> str:
    """Return the words for a `Snapshot.refused`."""
    return _REFUSALS.get(service, "The rig cannot do that now. See the light above.")


def health(
    statuses: Mapping[str, NodeStatus], expected: Sequence[str], since_s: float, ended_by: Callable[[str], Fault | None]
) -> tuple[str, str]:
    """Return good, wait, warn or bad, and the sentence. `since_s` is the time since the nodes were asked for."""
    silent = [name for name in PARTS if name in expected and name not in statuses]
    for name in silent:
        if fault := ended_by(name):
            again = ", and is being started again" * (name in RESTART_DELAYS_S)
            return "bad", f"{PARTS[name]} stopped{again}. {fault.for_volunteer()}"
    if silent and since_s > STARTING_S:
        return "bad", f"{PARTS[silent[0]]} does not answer. If this lasts, restart the computer."
    faults = [(part, fault) for name, part in PARTS.items() if name in statuses and (fault := statuses[name].fault)]
    is_starting = silent or "controller" not in statuses or (faults and since_s < SETTLING_S)
    if is_starting and not any(fault.code is Code.FILE_UNWRITABLE for _, fault in faults):
        return "wait", "Starting…"
    if faults:
        part, worst = max(faults, key=lambda one: one[1].code.level)
        return "warn" if worst.code.level is Level.WARN else "bad", f"{part}: {worst.for_volunteer()}"
    controller = statuses["controller"]
    return "good", _UNTIL_AUTO.get(controller.values.get("mode", ""), controller.text)
