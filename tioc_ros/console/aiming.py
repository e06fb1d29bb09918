"""Turning a head that is not yet calibrated with the arrows on screen, until it faces a landmark."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from contextvars import copy_context

from tioc_ros import progress
from tioc_ros.console.server import Content
from tioc_ros.console.venue import Venue
from tioc_ros.rigs.address import Address, parse_address
from tioc_ros.rigs.calibration.scale import USUAL_COUNTS_PER_DEGREE
from tioc_ros.rigs.calibration.step_response import stopped_afterwards
from tioc_ros.rigs.connect import connected
from tioc_ros.rigs.link import Link, RefusedError
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.live import LiveSource
from tioc_ros.video.picture import Picture, Size, jpeg_bytes, shrunk

PERIOD_S = 0.02
PICTURE_PERIOD_S, PICTURE_PX = 0.1, 640
SILENCE_S = 0.25
REPEAT_S = 0.3
REPLY_TIMEOUT_S = 0.5
# Of the camera's top speed, at a full push: about 15 deg/s.
TOP_SHARE = 0.25
# The camera's own limits are kept this far ahead, so that it stops even if this program is killed.
FENCE_DEG = 40.0


class Aiming:
    """`nudge` and `confirm` come from the server's thread, while `point_at` runs on the job's."""

    def __init__(self, content: Content, venue: Venue) -> None:
        self._content, self._venue = content, venue
        self._push, self._pushed_s, self._confirmed = {"pan": 0.0, "tilt": 0.0}, -math.inf, False
        self.target = ""
        content.instant_actions["aimed"] = self.confirm

    def nudge(self, right: float, up: float) -> None:
        self._push, self._pushed_s = {"pan": right, "tilt": up}, time.monotonic()

    def confirm(self) -> None:
        self._confirmed = True

    def point_at(self, landmark: tuple[float, float]) -> None:
        """Obey the arrows until the user confirms. The head is then told to stop, however it ends."""
        settings = self._venue.settings()
        end = {0: "left", settings.court.length_m: "right"}.get(landmark[0])
        self._confirmed, self.target = False, f"far {end} corner" if end else "centre of the court"
        # The caller's thread is inside the calibration's event loop.
        with ThreadPoolExecutor(1) as thread, self._pictures(settings) as newest:
            steering = thread.submit(copy_context().run, asyncio.run, self._steer(parse_address(settings.head.url)))
            try:
                while not wait([steering], PICTURE_PERIOD_S).done:
                    if (picture := newest()) is not None:
                        size = Size(PICTURE_PX, round(PICTURE_PX * picture.shape[0] / picture.shape[1]))
                        self._content.show("head", jpeg_bytes(shrunk(picture, size)))
            finally:
                self._confirmed, self.target = True, ""
            steering.result()

    @contextmanager
    def _pictures(self, settings: Settings) -> Iterator[Callable[[], Picture | None]]:
        if (head := settings.head).picture:
            with closing(LiveSource(head.picture, head.picture_password_variable)) as camera:
                camera.start()
                yield lambda: frame.picture if (frame := camera.take()) else None
        else:
            yield lambda: None

    async def _steer(self, address: Address) -> None:
        async with connected(address, REPLY_TIMEOUT_S) as link, stopped_afterwards(link, from_slow_mode=False):
            await self._follow(link)

    async def _follow(self, link: Link) -> None:
        reach = FENCE_DEG * abs((await link.data_sheet()).counts_per_degree or USUAL_COUNTS_PER_DEGREE)
        sent, sent_s = {"pan": 0, "tilt": 0}, 0.0
        start, sign, fenced = 0.0, 0.0, math.inf
        while not self._confirmed:
            progress.report("Aiming")
            fresh = time.monotonic() - self._pushed_s < SILENCE_S
            steps = {axis: _step(link.step_shares[axis], push) if fresh else 0 for axis, push in self._push.items()}
            if steps != sent or (any(steps.values()) and time.monotonic() - sent_s > REPEAT_S):
                if steps["pan"] and not sent["pan"]:
                    start = await link.position()
                await link.drive(steps["pan"])
                if steps["tilt"] or sent["tilt"]:
                    with suppress(RefusedError):  # Not every head tilts.
                        await link.drive(steps["tilt"], "tilt")
                sent, sent_s = steps, time.monotonic()
            elif steps["pan"]:
                here = await link.position()
                # Which way the reading grows is known only once the head has moved.
                if not sign and abs(here - start) > reach / 50:
                    sign = math.copysign(1, (here - start) * steps["pan"])
                if sign and abs(here - fenced) > reach / 3:
                    await link.fence(here - sign * reach, here + sign * reach)
                    fenced = here
            await asyncio.sleep(PERIOD_S)


def _step(shares: tuple[float, ...], push: float) -> int:
    """Return the signed speed step for a push from -1 to 1. A light one gives the first step, for fine aiming."""
    count = max(1, sum(share <= TOP_SHARE * push**2 for share in shares))
    return int(math.copysign(count, push)) if push else 0
