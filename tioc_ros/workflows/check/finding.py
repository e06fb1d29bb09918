"""One line of the check."""

from enum import Enum
from functools import partial
from typing import NamedTuple

from tioc_ros.faults import Fault, Level


class Verdict(str, Enum):
    OK = "OK"
    WARN = "WARN"
    FAIL = "FAIL"


class Finding(NamedTuple):
    verdict: Verdict
    text: str
    fault: Fault | None = None


ok, warn, fail = (partial(Finding, verdict) for verdict in Verdict)


def found(fault: Fault) -> Finding:
    return Finding(Verdict.FAIL if fault.code.level is Level.ERROR else Verdict.WARN, str(fault), fault)
