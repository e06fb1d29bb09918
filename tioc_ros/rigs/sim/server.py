"""Puts the simulated head on loopback."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from tioc_ros.rigs.address import Address
from tioc_ros.rigs.sim.head import SimulatedHead
from tioc_ros.rigs.sim.visca import TcpSession, UdpServer, ViscaCamera

LOOPBACK = "127.0.0.1"


@asynccontextmanager
async def serving(head: SimulatedHead, password: str = "") -> AsyncIterator[Address]:
    """Serve the head in the protocol of its settings, and yield where to find it."""
    loop, protocol, port = asyncio.get_running_loop(), head.settings.protocol, head.settings.port
    camera = ViscaCamera(head)
    server: Any
    if protocol.endswith("udp"):
        udp = UdpServer(camera, has_header=protocol == "visca+udp")
        server, _ = await loop.create_datagram_endpoint(lambda: udp, local_addr=(LOOPBACK, port))
        port = server.get_extra_info("sockname")[1]
    else:
        sessions = _onvif_sessions(head, password) if protocol == "onvif" else lambda: TcpSession(camera)
        server = await loop.create_server(sessions, LOOPBACK, port)
        port = server.sockets[0].getsockname()[1]
    try:
        yield Address(protocol, LOOPBACK, port, "admin" if password else "", password)
    finally:
        server.close()


def picture_url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}/picture"


def free_port(protocol: str) -> int:
    """Return a port for a head that another process will serve."""
    with socket.socket(type=socket.SOCK_DGRAM if protocol.endswith("udp") else socket.SOCK_STREAM) as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def _onvif_sessions(head: SimulatedHead, password: str) -> Any:
    from aiohttp import web

    from tioc_ros.rigs.sim.onvif import OnvifCamera

    return web.Server(OnvifCamera(head, password).handle, access_log=None)
