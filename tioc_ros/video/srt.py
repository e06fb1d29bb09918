"""Calling an SRT listener through the system's libsrt, as PyAV's wheels are built without it."""

import ctypes
import socket
import struct
import time
from ctypes.util import find_library
from urllib.parse import unquote, urlsplit

from tioc_ros.errors import InputError

# From srt.h.
_LATENCY, _PASSPHRASE, _STREAMID = 23, 26, 46
_PAYLOAD_BYTES = 1316
_DRAIN_S = 0.5


def library() -> ctypes.CDLL:
    if not (name := find_library("srt-gnutls") or find_library("srt")):
        raise InputError("streaming to srt:// needs libsrt: apt install libsrt1.5-gnutls")
    return ctypes.CDLL(name)


class SrtCaller:
    """A file to write MPEG-TS to. The address takes `streamid`, `passphrase` and `latency` in µs, as FFmpeg's does."""

    def __init__(self, address: str) -> None:
        self._srt, parts = library(), urlsplit(address, allow_fragments=False)
        fields = {name: unquote(text) for name, _, text in (one.partition("=") for one in parts.query.split("&"))}
        self._srt.srt_startup()
        self._socket = self._srt.srt_create_socket()
        options = {_STREAMID: fields.get("streamid", "").encode(), _PASSPHRASE: fields.get("passphrase", "").encode()}
        options[_LATENCY] = struct.pack("i", int(fields.get("latency", 120_000)) // 1000)
        for option, value in options.items():
            self._check(self._srt.srt_setsockflag(self._socket, option, value, len(value)))
        # By name, IPv4 comes first: "localhost" may also give ::1, where few servers listen.
        family, *_, place = min(socket.getaddrinfo(parts.hostname, parts.port, type=socket.SOCK_DGRAM))
        host = socket.inet_pton(family, str(place[0]))
        host = host + bytes(8) if family == socket.AF_INET else bytes(4) + host + bytes(4)
        sockaddr = struct.pack("H", family) + struct.pack("!H", place[1]) + host
        self._check(self._srt.srt_connect(self._socket, sockaddr, len(sockaddr)))

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), _PAYLOAD_BYTES):
            payload = data[start : start + _PAYLOAD_BYTES]
            self._check(self._srt.srt_send(self._socket, payload, len(payload)))

    def close(self) -> None:
        time.sleep(_DRAIN_S)
        self._srt.srt_close(self._socket)

    @staticmethod
    def _check(result: int) -> None:
        if result < 0:
            raise ConnectionError("the SRT connection failed")
