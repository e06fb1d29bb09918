"""Opens a link to a camera, and runs work on it that a signal can interrupt."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from tioc_ros.errors import InputError
from tioc_ros.faults import FaultError
from tioc_ros.rigs.address import Address
from tioc_ros.rigs.link import Link, LinkError
from tioc_ros.rigs.visca.link import ViscaLink
from tioc_ros.stop_signals import interrupted_once

T = TypeVar("T")
PATIENT_TIMEOUT_S = 2.0
"""The wait for a reply from a camera whose reply time is still to be measured."""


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
    """Run work that turns a head. A stop signal interrupts it, and a link's failure becomes a FaultError."""

    try:
        with interrupted_once():
            return asyncio.run(work)
    except LinkError as error:
        raise FaultError(error.fault) from error
