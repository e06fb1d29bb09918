"""The simulated head's VISCA side."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from tioc_ros.rigs.link import RefusedError, now_s
from tioc_ros.rigs.sim.head import END_STOP_DEG, TILT_RANGE_DEG, ZOOM_COUNTS_PER_PERCENT, SimFault, SimulatedHead
from tioc_ros.rigs.visca import channel, frames
from tioc_ros.rigs.visca.frames import Position

ACCEPTED = [bytes.fromhex("90 41 FF"), bytes.fromhex("90 51 FF")]
NOT_UNDERSTOOD = [bytes.fromhex("90 60 02 FF")]
BUFFER_FULL = [bytes.fromhex("90 60 03 FF")]


class ViscaCamera:
    """Answers frames, after the network's and the camera's delays."""

    def __init__(self, head: SimulatedHead) -> None:
        self.head = head
        self._was_busy = False

    def receive(self, handle: Callable[[], list[bytes]], send: Callable[[bytes], None]) -> None:
        loop, head = asyncio.get_running_loop(), self.head

        def reply(replies: list[bytes]) -> None:
            for one in replies:
                if SimFault.SILENT not in head.faults:
                    send(one)

        loop.call_at(head.handled_s(now_s()), lambda: loop.call_later(head.settings.latency_s, reply, handle()))

    def answer(self, frame: bytes) -> list[bytes]:
        if SimFault.SLOW_MODE_OFF in self.head.faults:
            self.head.faults.remove(SimFault.SLOW_MODE_OFF)
            self.head.slow_mode = False
        if frame.startswith(b"\x81\x09"):
            payload = self._inquired(frame)
            return [b"\x90\x50" + payload + frames.TERMINATOR] if payload else NOT_UNDERSTOOD
        self._was_busy = SimFault.BUSY in self.head.faults and not self._was_busy
        if self._was_busy:
            return BUFFER_FULL
        commands = {"81010601": self._drive, "81010407": self._zoom, "81010607": self._limit, "81010644": self._slow}
        obey = commands.get(frame[:4].hex())
        return ACCEPTED if obey and obey(frame[4:-1]) else NOT_UNDERSTOOD

    def _inquired(self, frame: bytes) -> bytes:
        build = self.head.build
        if frame == frames.POSITION_INQUIRY:
            pan = round(self.head.reported_deg(now_s()) * build.counts_per_degree)
            tilt = round(self.head.tilt.reported_deg(now_s()) * abs(build.counts_per_degree))
            return Position(pan, tilt, *build.nibbles).encoded()
        if frame == frames.ZOOM_INQUIRY and "zoom" in self.head.axes:
            return Position(round(self.head.zoom.reported_deg(now_s()) * ZOOM_COUNTS_PER_PERCENT), 0).encoded()[:4]
        if frames.asks_for_position(frame) and build.reports_limits:
            stop_deg, limit = self.head.motor.stops_deg[frame[4]], self.head.tilt_limits[frame[4]]
            corner = Position(0, 0, *build.nibbles).unlimited()
            pan = round(stop_deg * build.counts_per_degree) if abs(stop_deg) < END_STOP_DEG else corner.pan
            return corner._replace(pan=pan, tilt=corner.tilt if limit is None else limit).encoded()
        if frame == frames.VERSION_INQUIRY:
            return build.vendor.to_bytes(2, "big") + bytes.fromhex("05 1C 01 00 02")
        if frame == frames.SLOW_MODE_INQUIRY and build.slow_speeds_deg_s:
            return b"\x02" if self.head.slow_mode else b"\x03"
        return b""

    def _drive(self, arguments: bytes) -> bool:
        signs = {frames.LEFT: -1, frames.RIGHT: 1, frames.STILL: 0}
        speeds = self.head.build.slow_speeds_deg_s if self.head.slow_mode else self.head.build.speeds_deg_s
        if len(arguments) != 4 or not all(
            1 <= arguments[k] <= len(speeds) and arguments[k + 2] in signs for k in (0, 1)
        ):
            return False
        self.head.turn(now_s(), signs[arguments[2]] * speeds[arguments[0] - 1])
        if "tilt" in self.head.axes:
            self.head.tilt.turn(now_s(), -signs[arguments[3]] * speeds[arguments[1] - 1])
        return True

    def _zoom(self, arguments: bytes) -> bool:
        sign, speed = {0: 0, 2: 1, 3: -1}.get(arguments[0] >> 4), arguments[0] & 0x0F
        if "zoom" not in self.head.axes or sign is None or speed > 7:
            return False
        self.head.zoom.turn(now_s(), sign * self.head.build.zoom_speeds_percent_s[speed])
        return True

    def _slow(self, arguments: bytes) -> bool:
        if not self.head.build.slow_speeds_deg_s:
            return False
        self.head.slow_mode = arguments == frames.SLOW_MODE_ON
        return True

    def _limit(self, arguments: bytes) -> bool:
        build, motor = self.head.build, self.head.motor
        try:
            corner = Position.decoded(arguments[2:])
        except RefusedError:
            return False
        clears, up_right = arguments[:2]
        here_deg, tilt_deg = self.head.tilt.motor.state_at(now_s())[0], corner.tilt / abs(build.counts_per_degree)
        low_deg, high_deg = (here_deg - 0.1, TILT_RANGE_DEG[1]) if up_right else (TILT_RANGE_DEG[0], here_deg + 0.1)
        tilt_fits = low_deg <= tilt_deg <= high_deg
        # The manuals do not say whether "no limit" may be set for the tilt alone, so this camera refuses it.
        if corner[2:] != build.nibbles or not (clears or tilt_fits):
            return False
        is_free = corner.pan == corner.unlimited().pan
        pan_deg = (END_STOP_DEG if up_right else -END_STOP_DEG) if is_free else corner.pan / build.counts_per_degree
        if abs(pan_deg) > END_STOP_DEG or (pan_deg >= motor.state_at(now_s())[0]) != up_right:
            return False
        self.head.tilt_limits[up_right] = None if clears else corner.tilt
        tilt_deg = TILT_RANGE_DEG[up_right] if clears else tilt_deg
        for one, limit_deg in ((motor, pan_deg), (self.head.tilt.motor, tilt_deg)):
            # Pin the motor's state first, or a head that rests against the old limit would leap to the new one.
            one.set_speed(now_s(), 0.0)
            one.stops_deg = (one.stops_deg[0], limit_deg) if up_right else (limit_deg, one.stops_deg[1])
        return True


class UdpServer(asyncio.DatagramProtocol):
    """Bare frames, or Sony's header with its sequence numbers."""

    def __init__(self, camera: ViscaCamera, has_header: bool) -> None:
        self._camera, self._has_header = camera, has_header
        self._last_sequence = -1

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def datagram_received(self, data: bytes, sender: Any) -> None:
        head = self._camera.head
        if SimFault.REPLY_PORT in head.faults:
            sender = (sender[0], channel.SONY_REPLY_PORT)

        def send(reply: bytes) -> None:
            if not (head.loses_packet() or self._transport.is_closing()):
                self._transport.sendto(reply, sender)

        if not head.loses_packet():
            self._camera.receive(lambda: (self._answer_packet if self._has_header else self._camera.answer)(data), send)

    def _answer_packet(self, packet: bytes) -> list[bytes]:
        if len(packet) <= frames.HEADER.size:
            return []
        payload_type, _, sequence = frames.HEADER.unpack_from(packet)
        echo = 1 if SimFault.SEQUENCE_ONE in self._camera.head.faults else sequence
        if payload_type == frames.CONTROL:
            self._last_sequence = -1
            return [frames.with_header(frames.CONTROL_REPLY, echo, b"\x01")]
        if sequence <= self._last_sequence:
            return [frames.with_header(frames.CONTROL_REPLY, echo, frames.BAD_SEQUENCE)]
        self._last_sequence = sequence
        replies = self._camera.answer(packet[frames.HEADER.size :])
        return [frames.with_header(frames.REPLY, echo, reply) for reply in replies]


class TcpSession(asyncio.Protocol):
    """One connection. `half-open` deafens it for good, without a word; a new one works."""

    def __init__(self, camera: ViscaCamera) -> None:
        self._camera = camera
        self._unsplit = b""
        self._is_deaf = False

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        faults = self._camera.head.faults
        if SimFault.HALF_OPEN in faults:
            faults.remove(SimFault.HALF_OPEN)
            self._is_deaf = True
        if SimFault.UNPLUGGED in faults:
            self._transport.abort()
        elif not self._is_deaf:
            whole, self._unsplit = frames.split_frames(self._unsplit + data)
            for frame in whole:
                self._camera.receive(partial(self._camera.answer, frame), self._send)

    def _send(self, reply: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(reply)
