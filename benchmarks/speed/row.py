"""One comparison, and the timer that all of them use."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).resolve().parents[3] / "shared"
TIOC = [sys.executable, "-m", "tioc_ros"]
# The command runs in a grandchild, whose peak is not inflated by this process's own memory at the fork.
WITH_PEAK_KIB = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass(frozen=True)
class Row:
    """Our cost beside a peer's. A target is either `faster` (peer / ours, at least) or `at_most` (ours / peer)."""

    work: str
    peer: str
    ours: float
    theirs: float
    unit: str = "s"
    faster: float | None = None
    at_most: float | None = None
    peer_was_capped: bool = False

    def markdown(self) -> str:
        bound = "over " if self.peer_was_capped else ""
        if self.at_most is not None:
            ratio, met = f"{self.ours / self.theirs:.2f}× its cost", self.ours <= self.at_most * self.theirs
            target = f"at most {self.at_most:g}×"
        else:
            ratio, met = f"{bound}{self.theirs / self.ours:.1f}× as fast", self.theirs >= (self.faster or 0) * self.ours
            target = f"{self.faster:g}×" if self.faster else "none"
        costs = f"{self.ours:.3g} {self.unit} | {bound}{self.theirs:.3g} {self.unit}"
        return f"| {self.work} | {self.peer} | {costs} | {ratio} | {target}{'' if met else ', **missed**'} |"


def best_time_s(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the shortest wall time of several runs: the one least disturbed by the rest of the machine."""
    times_s = []
    for _ in range(repeats):
        start_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - start_s)
    return min(times_s)


def tioc(*arguments: object) -> tuple[float, float]:
    """Return a command's wall time in seconds and its peak memory in GB."""
    start_s = time.perf_counter()
    command = [sys.executable, "-c", WITH_PEAK_KIB, *TIOC, *map(str, arguments)]
    peak_kib = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start_s, int(peak_kib.split()[-1]) * 1024 / 1e9
