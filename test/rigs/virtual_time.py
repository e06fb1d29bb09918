"""An event loop that skips its waits, so that the real driver and the simulated head play a game in seconds.

Their sockets are real. Both ends must live in this one loop, on loopback, which delivers at once.
"""

import asyncio
import selectors
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from tioc_ros.rigs.loop_thread import close_loop

T = TypeVar("T")


class _SkippingSelector(selectors.DefaultSelector):
    now_s = 0.0

    def select(self, timeout: float | None = None) -> Any:
        ready = super().select(None if timeout is None else 0)
        if not ready and timeout:
            self.now_s += timeout
        return ready


class _VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._clock = _SkippingSelector()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now_s

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> Any:  # type: ignore[override]
        """Work in line: time would race ahead of a thread."""
        done = self.create_future()
        done.set_result(func(*args))
        return done


def run_in_virtual_time(work: Coroutine[Any, Any, T]) -> T:
    loop = _VirtualLoop()
    try:
        return loop.run_until_complete(work)
    finally:
        close_loop(loop)
