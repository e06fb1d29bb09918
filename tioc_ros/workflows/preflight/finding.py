"""One line of the check."""

from enum import Enum
from typing import NamedTuple


class Verdict(Enum):
    GOOD = "ok"
    DOUBTFUL = "look"
    BAD = "MEND"


class Finding(NamedTuple):
    verdict: Verdict
    text: str


def good(text: str) -> Finding:
    return Finding(Verdict.GOOD, text)


def doubtful(text: str) -> Finding:
    return Finding(Verdict.DOUBTFUL, text)


def bad(text: str) -> Finding:
    return Finding(Verdict.BAD, text)
