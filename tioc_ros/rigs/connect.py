"""Opens a link to a camera, and runs work on it that a signal can interrupt."""

import asyncio
import logging
import signal
import threading
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from tioc_ros.errors import InputError
from tioc_ros.faults import FaultError
from tioc_ros.rigs.address import Address
from tioc_ros.rigs.link import Link, LinkError
from tioc_ros.rigs.visca.link import ViscaLink

T = TypeVar("T")
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def make_link(address: Address, reply_timeout_s: float) -> Link:
    """Return a link that is not yet open."""
    if address.scheme.startswith("visca"):
        return ViscaLink(address, reply_timeout_s)
    # Importing onvif gives a bare root logger a handler, and a node's log would then show each line twice.
    logging.getLogger().addHandler(logging.NullHandler())
    try:
        from tioc_ros.rigs.onvif.link import OnvifLink
    except ImportError as error:
        raise InputError("ONVIF cameras need an extra package: pip install 'onvif-zeep-async>=4.2'") from error
    return OnvifLink(address, reply_timeout_s)


@asynccontextmanager
async def connected(address: Address, reply_timeout_s: float) -> AsyncIterator[Link]:
    """Yield an open link, for work that gives up at the first failure. Errors name the camera."""
    link = make_link(address, reply_timeout_s)
    try:
        await link.open()
        yield link
    except LinkError as error:
        raise type(error)(f"{address}: {error}") from error
    finally:
        await link.dispose()


def run_until_signal(work: Coroutine[Any, Any, T]) -> T:
    """Run work that turns a head. The first signal interrupts it. Later ones are ignored, so that it can stop."""

    def interrupt(*_: object) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    # Only the main thread hears signals. On another, the caller cancels through `progress`.
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, interrupt) for number in STOP_SIGNALS if is_main}
    try:
        return asyncio.run(work)
    except LinkError as error:
        raise FaultError(error.fault) from error
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
