"""The sockets that carry VISCA."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tioc_ros.rigs.address import DEFAULT_PORTS, Address

SONY_REPLY_PORT = DEFAULT_PORTS["visca+udp"]


class Channel(asyncio.Protocol, asyncio.DatagramProtocol):
    """Sends bytes to one camera, and hands what that camera sends to `on_bytes`."""

    def __init__(self, on_bytes: Callable[[bytes], None]) -> None:
        self._on_bytes = on_bytes
        self._transports: list[Any] = []
        self._udp_peer: Any = None

    async def connect(self, address: Address) -> None:
        loop = asyncio.get_running_loop()
        if address.scheme == "visca+tcp":
            await loop.create_connection(lambda: self, address.host, address.port)
            return
        family, *_, self._udp_peer = (await loop.getaddrinfo(address.host, address.port, type=socket.SOCK_DGRAM))[0]
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect(self._udp_peer)  # Sends nothing; finds the one interface that leads to the camera.
            own_host = probe.getsockname()[0]
        await loop.create_datagram_endpoint(lambda: self, local_addr=(own_host, 0))
        # Some cameras answer to Sony's port, whichever port asked. If it is taken, the others still work.
        if address.scheme == "visca+udp" and self._udp_peer[:2] != (own_host, SONY_REPLY_PORT):
            with suppress(OSError):
                await loop.create_datagram_endpoint(lambda: self, local_addr=(own_host, SONY_REPLY_PORT))

    @property
    def is_open(self) -> bool:
        return bool(self._transports) and not self._transports[0].is_closing()

    def send(self, data: bytes) -> None:
        if self._udp_peer:
            self._transports[0].sendto(data, self._udp_peer)
        else:
            self._transports[0].write(data)

    def close(self) -> None:
        for transport in self._transports:
            transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transports.append(transport)

    def data_received(self, data: bytes) -> None:
        self._on_bytes(data)

    def datagram_received(self, data: bytes, sender: Any) -> None:
        if sender[0] == self._udp_peer[0]:
            self._on_bytes(data)
