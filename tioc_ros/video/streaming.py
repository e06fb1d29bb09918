"""Sending a film to a server. A child process does it, as FFmpeg can wait for ever on a server that has gone silent."""

import logging
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import av
from av.container import OutputContainer

from tioc_ros.faults import Code, Fault
from tioc_ros.settings.film import with_key
from tioc_ros.video import sender
from tioc_ros.video.live import host_of
from tioc_ros.video.srt import library
from tioc_ros.video.writing import RECENT_PACKETS, is_key_frame, mux_copy, packet_s

RETRY_S = 1.0
MAX_UNSENT_BYTES = 4_000_000
FAREWELL_S = 5.0
_log = logging.getLogger(__name__)


class _Unsent(bytearray):
    write = bytearray.extend


class StreamOutput:
    """Never waits for the network. After a fault it connects again, and starts at a key frame."""

    def __init__(self, address: str) -> None:
        self.wanted, self._address, self.name = address, with_key(address), host_of(address)
        if address.startswith("srt"):
            library()
        self.fault: Fault | None = Code.STREAM_CONNECTING.fault(host=self.name)
        self.has_failed = self._was_taken = False
        self._child: subprocess.Popen[bytes] | None = None
        self._container: OutputContainer | None = None
        self._retry_s = self._start_s = 0.0
        # Some servers line sound and picture up by their first packets.
        self._recent: deque[av.Packet[Any]] = deque(maxlen=RECENT_PACKETS)

    def write(self, packet: "av.Packet[Any]", streams: Sequence[Any]) -> None:
        self._recent.append(packet)
        packets = [packet]
        if not self._child and is_key_frame(packet, streams) and time.monotonic() > self._retry_s:
            self._connect(packet_s(packet))
            packets = list(self._recent)
        if self._container:
            for one in packets:
                if packet_s(one) >= self._start_s:
                    mux_copy(self._container, one, streams, self._start_s)
            self._pump()

    def close(self) -> None:
        if self._child and self._container:
            self._container.close()
            with suppress(subprocess.TimeoutExpired):
                self._child.communicate(bytes(self._unsent), FAREWELL_S)
            if self._child.returncode == 0:
                self.has_failed = False
            else:
                self._fail(Code.STREAM_DOWN)
        self._disconnect()

    def _connect(self, start_s: float) -> None:
        # Every user can read a command line, so the address goes by the environment. Ctrl-C is for the parent alone.
        self._child = subprocess.Popen(
            [sys.executable, "-m", sender.__name__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, sender.ADDRESS_VARIABLE: self._address},
            start_new_session=True,
        )
        assert self._child.stdin and self._child.stdout
        self._to_child, self._from_child = self._child.stdin, self._child.stdout
        for pipe in (self._to_child, self._from_child):
            os.set_blocking(pipe.fileno(), False)
        self._unsent, self._start_s = _Unsent(), start_s
        self._container = av.open(self._unsent, "w", "nut", container_options={"flush_packets": "1"})

    def _pump(self) -> None:
        assert self._child
        with suppress(BrokenPipeError):
            del self._unsent[: self._to_child.write(self._unsent) or 0]
        if self._from_child.read(1):
            self.fault, self.has_failed, self._was_taken = None, False, True
            _log.info("%s: streaming", self.name)
        if self._child.poll() is not None:
            self._fail(Code.STREAM_DOWN)
        elif len(self._unsent) > MAX_UNSENT_BYTES:
            self._fail(Code.STREAM_TOO_SLOW)

    def _fail(self, code: Code) -> None:
        if self.fault != (fault := code.fault(host=self.name)):
            _log.warning("%s", fault)
        self.fault, self._retry_s = fault, time.monotonic() + RETRY_S
        self.has_failed = not self._was_taken
        self._disconnect()

    def _disconnect(self) -> None:
        if self._child and self._container:
            self._container.close()
            with self._child:
                self._child.kill()
        self._child = self._container = None
