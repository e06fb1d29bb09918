"""The signals that ask a program to end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def on_stop_signals(handler: Any) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, handler)


@contextmanager
def interrupted_once() -> Iterator[None]:
    """The first stop signal raises KeyboardInterrupt. Later ones are ignored, so that the work can stop the head."""

    def interrupt(*_: object) -> None:
        on_stop_signals(signal.SIG_IGN)
        raise KeyboardInterrupt

    # Only the main thread hears signals. On another, the caller cancels through `progress`.
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, interrupt) for number in STOP_SIGNALS if is_main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
