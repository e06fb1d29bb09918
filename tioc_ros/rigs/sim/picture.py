"""The simulated head's own picture, in this process or as JPEGs over HTTP."""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.rigs.link import now_s
from tioc_ros.rigs.sim.head import SimFault, SimulatedHead
from tioc_ros.rigs.sim.server import LOOPBACK
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture, Size, jpeg_bytes
from tioc_ros.vision.simulated_gym import LIVE_RATE_HZ, Gym, LiveGame, filmed, wide_view
from tioc_ros.vision.view import Lens, View

Scene = Callable[[float, View], Picture]
"""Draws what a camera sees at a time."""

SIZE = Size(640, 360)
SHUTTER_S = 1 / 60
BUMP_DEG = (3.0, -1.0)
_HEADER = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=picture\r\n\r\n"
_PART = b"--picture\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"


class SimulatedPicture:
    """Without a `scene`, it shows the gym and the game of the simulated wide camera."""

    def __init__(self, head: SimulatedHead, court: Court, scene: Scene | None = None) -> None:
        self._head, self.lens, self.place = head, Lens(SIZE), head.place(court)
        self._scene = scene or LiveGame(Gym(wide_view(court, SIZE), court), court).picture

    def view(self, time_s: float) -> View:
        """Return what the head truly looks at."""
        head, place = self._head, self.place
        pan_deg, tilt_deg, fov_deg = (axis.true_state(time_s)[0] for axis in (head, head.tilt, head.zoom))
        right_deg, up_deg = BUMP_DEG if SimFault.BUMPED in head.faults else (0.0, 0.0)
        bearing_deg, down_deg = place.zero_bearing_deg + pan_deg + right_deg, -place.zero_tilt_deg - tilt_deg - up_deg
        return View.aimed(self.lens, np.array([place.x_m, place.y_m, place.z_m]), bearing_deg, down_deg, fov_deg)

    def sent_at(self, time_s: float) -> Picture:
        """Return the picture that leaves the camera at this time. It shows an earlier moment."""
        return self._draw(*self._moment(time_s))

    async def serve(self, port: int) -> asyncio.Server:
        return await asyncio.start_server(self._stream, LOOPBACK, port)

    def _moment(self, sent_s: float) -> tuple[float, View, Floats]:
        time_s = sent_s - self._head.settings.picture_delay_s
        view, speeds_deg_s = self.view(time_s), [axis.true_state(time_s)[1] for axis in (self._head, self._head.tilt)]
        return time_s, view, np.array(speeds_deg_s) * SHUTTER_S / view.span_deg(1)

    def _draw(self, time_s: float, view: View, blur_px: Floats) -> Picture:
        picture = filmed(self._scene(time_s, view), blur_px, self._head.settings.ceiling)
        return picture % 4 if SimFault.COVERED in self._head.faults else picture

    async def _stream(self, request: asyncio.StreamReader, reply: asyncio.StreamWriter) -> None:
        with closing(reply), suppress(OSError, EOFError, asyncio.LimitOverrunError, asyncio.CancelledError):
            await request.readuntil(b"\r\n\r\n")
            reply.write(_HEADER)
            while not self._head.faults & {SimFault.NO_PICTURE, SimFault.UNPLUGGED}:
                # It is drawn ahead and in a thread, so that drawing delays neither the picture nor the head's replies.
                due_s = now_s() + 1 / LIVE_RATE_HZ
                jpeg = jpeg_bytes(await asyncio.to_thread(self._draw, *self._moment(due_s)), quality=80)
                await asyncio.sleep(due_s - now_s())
                reply.write(_PART % (len(jpeg), jpeg))
                await reply.drain()
