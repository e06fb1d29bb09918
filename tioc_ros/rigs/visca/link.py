"""A camera that speaks VISCA. One request goes at a time, so that a slow camera never has a backlog."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from tioc_ros.rigs.address import Address
from tioc_ros.rigs.link import DataSheet, Link, LinkError, RefusedError, UnsupportedError, now_s, within
from tioc_ros.rigs.visca import frames
from tioc_ros.rigs.visca.channel import Channel
from tioc_ros.rigs.visca.frames import Position
from tioc_ros.rigs.visca.limits import BorrowedLimits
from tioc_ros.rigs.visca.models import data_sheet

FIRST_RESEND_SHARE, RESEND_GROWTH = 1 / 20, 1.1
"""A lost packet is sent again after this share of the timeout at the soonest, and each next time this much later."""
REPLY_MARGIN = 2.5
CONNECT_TIMEOUT_S = 1.0
BUSY_PAUSE_S = 0.03
FENCE_TRIES = 3


class ViscaLink(Link):
    """Replies are matched by their kind, not their sequence number, which some cameras always give as 1."""

    def __init__(self, address: Address, reply_timeout_s: float) -> None:
        self.axes = {"pan"}
        self.step_shares = {
            axis: tuple((step + 1) / frames.STEP_COUNTS["zoom" if axis == "zoom" else "pan"] for step in range(count))
            for axis, count in frames.STEP_COUNTS.items()
        }
        self._address, self._reply_timeout_s = address, reply_timeout_s
        self._has_header = address.scheme == "visca+udp"
        self._channel = Channel(self._on_bytes)
        self._unsplit = b""
        self._sequence = 0
        self._usual_reply_s = reply_timeout_s / 8
        self._is_unanswered = self._is_completion_due = False
        self._quiet_s = -math.inf
        self._steps: dict[str, int] = {}
        self._limits = BorrowedLimits(address, self._request_alone)
        self._replies: list[bytes] = []
        self._reply_came: asyncio.Future[None] | None = None

    async def open(self) -> None:
        await self._connect()
        await self.stop()

    async def _connect(self) -> None:
        self._channel, self._unsplit = Channel(self._on_bytes), b""
        try:
            await within(max(CONNECT_TIMEOUT_S, self._reply_timeout_s), self._channel.connect(self._address))
        except OSError as error:
            raise LinkError(f"cannot connect: {error.strerror or error}") from error
        if self._has_header:
            self._reset_sequence()

    async def drive_axes(self, steps: Mapping[str, int]) -> None:
        self.axes.update(steps)
        if turns := {axis: step for axis, step in steps.items() if axis != "zoom"}:
            self._steps |= turns
            await self._request(frames.drive(**self._steps))
        if "zoom" in steps:
            await self._request(frames.zoom(steps["zoom"]))

    async def stop(self) -> None:
        self._steps.clear()
        if "zoom" in self.axes and self._is_unanswered and self._channel.is_open:
            # A silent camera may still obey, so the zoom's stop must not wait for an answer to the pan's.
            for frame in (frames.drive(), frames.zoom()):
                self._channel.send(self._packet(frame))
        await self._request(frames.drive())
        if "zoom" in self.axes:
            with suppress(UnsupportedError):
                await self._request(frames.zoom())

    async def positions(self, axes: Sequence[str]) -> dict[str, float]:
        found: dict[str, float] = {}
        if {"pan", "tilt"} & {*axes}:
            found["pan"], found["tilt"], *_ = Position.decoded(await self._request(frames.POSITION_INQUIRY))
        if "zoom" in axes:
            found["zoom"] = frames.zoom_position(await self._request(frames.ZOOM_INQUIRY))
        return found

    async def data_sheet(self, axis: str = "pan") -> DataSheet:
        model = b""
        with suppress(LinkError):
            model = (await self._request_alone(frames.VERSION_INQUIRY))[:4]
        return data_sheet(model, axis)

    async def set_slow_mode(self, slow: bool) -> bool:
        # Cameras without the mode refuse these frames or say nothing.
        with suppress(LinkError):
            await self._request_alone(frames.slow_mode(slow))
            return await self.is_in_slow_mode()
        return False

    async def is_in_slow_mode(self) -> bool:
        return await self._request(frames.SLOW_MODE_INQUIRY) == frames.SLOW_MODE_ON

    async def own_limits(self, axis: str = "pan") -> list[float | None]:
        return [None, None] if axis == "zoom" else await self._limits.owners(axis)

    async def fence(self, left_counts: float, right_counts: float, axis: str = "pan") -> bool:
        # Silence may be a stall, or a camera with no limit inquiry. If it is a lost link, reading the tilt raises.
        for _ in range(0 if axis == "zoom" else FENCE_TRIES):
            if await self._limits.set(
                axis, round(left_counts), round(right_counts), round(await self.position("tilt"))
            ):
                return True
        return False

    async def unfence(self) -> None:
        await self._limits.give_back()

    async def close(self) -> None:
        self._channel.close()
        await asyncio.sleep(0)  # The loop frees the ports on its next turn.

    dispose = close

    async def _request_alone(self, frame: bytes) -> bytes:
        """For a frame that can wait and may be refused: no reply to it is taken for another's, nor another's for its.

        A slow camera answers each repeat of a frame, and neither a refusal nor a position says what it answers.
        """
        if self._is_completion_due:
            # The last command has only been acknowledged, and its completion would pass for this frame's.
            await self._answer(frames.drive(), True, now_s() + self._reply_timeout_s)
        await asyncio.sleep(self._quiet_s - now_s())
        try:
            reply = await self._request(frame, until_done=True)
        except RefusedError:
            await asyncio.sleep(self._quiet_s - now_s())
            raise
        except LinkError:
            # The reply may yet come, but not on a new connection.
            if self._channel.is_open:
                await self.close()
                await self._connect()
            raise
        await asyncio.sleep(self._quiet_s - now_s())
        return reply

    async def _request(self, frame: bytes, until_done: bool = False) -> bytes:
        """Send a frame until the camera takes it, and return the payload of an inquiry's reply."""
        start_s = now_s()
        deadline_s = start_s + self._reply_timeout_s
        # A repeat only lengthens a slow camera's queue, so it waits for well over the usual time.
        patience_s = max(FIRST_RESEND_SHARE * self._reply_timeout_s, REPLY_MARGIN * self._usual_reply_s)
        if self._address.scheme == "visca+tcp":
            patience_s = self._reply_timeout_s
        first_patience_s, self._is_unanswered = patience_s, True
        self._replies.clear()
        packet = self._packet(frame)
        problem = LinkError(f"no answer within {self._reply_timeout_s:g} s")
        while now_s() < deadline_s - 1e-3:
            if not self._channel.is_open:
                raise LinkError("the connection is closed")
            self._channel.send(packet)
            reply = await self._answer(frame, until_done, min(now_s() + patience_s, deadline_s))
            if reply is None:
                patience_s, self._quiet_s = patience_s * RESEND_GROWTH, now_s() + self._reply_timeout_s
                continue  # Under the same number, so that the camera can tell a repeat.
            # There is no telling which try was answered, so a late reply counts only as far as the first resend.
            self._usual_reply_s += (min(now_s() - start_s, first_patience_s) - self._usual_reply_s) / 4
            self._is_unanswered, self._is_completion_due = False, reply[1] >> 4 == 4
            if reply == frames.BAD_SEQUENCE:
                self._reset_sequence()
            elif reply[1] >> 4 != 6:
                return reply[2:-1]
            elif reply[2] == frames.SYNTAX_ERROR:
                raise UnsupportedError(f"the camera does not understand {frame.hex(' ')}")
            else:
                problem = RefusedError("the camera is busy, in standby or in a menu")
                await asyncio.sleep(BUSY_PAUSE_S)
            self._replies.clear()
            packet = self._packet(frame)
        raise problem

    async def _answer(self, frame: bytes, until_done: bool, deadline_s: float) -> bytes | None:
        """Wait for a reply that can belong to `frame`; those left over from earlier requests are passed by."""
        while True:
            while self._replies:
                reply = self._replies.pop(0)
                if _answers(reply, frame, until_done):
                    return reply
            self._reply_came = came = asyncio.get_running_loop().create_future()
            await asyncio.wait([came], timeout=deadline_s - now_s())
            if not came.done():
                return None

    def _packet(self, frame: bytes) -> bytes:
        if not self._has_header:
            return frame
        self._sequence += 1
        return frames.with_header(frames.INQUIRY if frames.is_inquiry(frame) else frames.COMMAND, self._sequence, frame)

    def _reset_sequence(self) -> None:
        self._sequence = 0
        self._channel.send(frames.RESET_SEQUENCE)

    def _on_bytes(self, data: bytes) -> None:
        # No VISCA frame begins as Sony's header does, and some cameras leave the header off their replies.
        if self._has_header and data[:1] in (b"\x01", b"\x02"):
            data = data[frames.HEADER.size :]
            replies = [data] if data == frames.BAD_SEQUENCE else frames.split_frames(data)[0]
        else:
            replies, self._unsplit = frames.split_frames(self._unsplit + data)
        self._replies += replies
        if replies and self._reply_came and not self._reply_came.done():
            self._reply_came.set_result(None)


def _answers(reply: bytes, frame: bytes, until_done: bool) -> bool:
    if reply == frames.BAD_SEQUENCE:
        return True
    # The first byte names the sender: 90 for camera 1, up to F0. A PTZOptics G3 answers as camera 2.
    if len(reply) < 3 or reply[0] not in range(0x90, 0x100, 0x10):
        return False
    kind = reply[1] >> 4
    if kind == 6:
        return reply[2] in (frames.SYNTAX_ERROR, frames.BUFFER_FULL, frames.NOT_NOW)
    if frames.is_inquiry(frame):
        is_position, is_zoom = frames.asks_for_position(frame), frame == frames.ZOOM_INQUIRY
        return kind == 5 and len(reply) > 3 and (len(reply) > 10, len(reply) == 7) == (is_position, is_zoom)
    return len(reply) == 3 and (kind == 5 or (kind == 4 and not until_done))
