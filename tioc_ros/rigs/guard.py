"""A process of its own that stops a head when the program that drives it hangs or dies.

The two exchange a heartbeat over pipes. The kernel closes those however a program ends.
"""

import math
import os
import select
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

PERIOD_S = 0.05
GUARD_TIMEOUT_S = 1.0


class Guard:
    """Starts the guard process, and sends it heartbeats."""

    def __init__(self, module: str, *arguments: str, environment: Mapping[str, str] | None = None) -> None:
        # Its own session keeps it from the signals that end or suspend our process group.
        self._process = subprocess.Popen(
            [sys.executable, "-m", module, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._to_guard, self._from_guard = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(self._to_guard, False)
        os.set_blocking(self._from_guard, False)
        self._heard_s = -math.inf

    def beat(self) -> None:
        if self._process.poll() is not None:
            raise OSError("the process that guards the head has ended; start again")
        with suppress(BlockingIOError, BrokenPipeError):
            os.write(self._to_guard, b".")
            if os.read(self._from_guard, 4096):
                self._heard_s = time.monotonic()

    def is_ready(self) -> bool:
        """Whether the guard runs and can reach the head."""
        return time.monotonic() - self._heard_s < GUARD_TIMEOUT_S

    def close(self) -> None:
        """Call it once the head has been stopped."""
        self._process.kill()
        self._process.communicate()


class Heartbeat:
    """The guard process's side. Create it first: it redirects stdout, where a log line would pass for a beat."""

    def __init__(self) -> None:
        self._to_program = os.dup(1)
        os.dup2(2, 1)
        os.set_blocking(self._to_program, False)

    def silences(self, timeout_s: float, is_ready: Callable[[], object] = lambda: True) -> Iterator[bool]:
        """While no heartbeat comes, yield every period: True first, then False. Return when the program exits."""
        heard_s, is_new = time.monotonic(), True
        while True:
            if select.select([0], [], [], PERIOD_S)[0]:
                if not os.read(0, 4096):
                    return
                heard_s, is_new = time.monotonic(), True
                if is_ready():
                    with suppress(BlockingIOError, BrokenPipeError):
                        os.write(self._to_program, b".")
            elif time.monotonic() - heard_s > timeout_s:
                yield is_new
                is_new = False
