"""Keeps a camera on the newest command, and stops it whenever anything is amiss."""

import asyncio
import logging
import math
from collections.abc import Callable
from contextlib import suppress

from tioc_ros.rigs.axis import Axis, Reading
from tioc_ros.rigs.link import Link, LinkError, RefusedError, abandon, now_s, within
from tioc_ros.rigs.servo import Servo, pan_range_deg, usable_steps
from tioc_ros.rigs.watchdog import Watchdog
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.head import Head

PERIOD_S = 0.05
REPEAT_S = 0.3
"""A speed is sent again this often, which feeds ONVIF's timeout and mends a frame that the camera dropped."""
REPEAT_STOP_FOR_S = 1.5
"""After this an idle driver only listens, so that the camera's remote works."""
RETRY_S, RETRY_AFTER_REFUSAL_S = 0.1, 2.0
FIRST_PAUSE_S, FORGIVE_AFTER_S = 0.5, 10.0
LAST_WORD_S = 0.1
PARKING_S = 3.0
FENCE_MARGIN_DEG = 2.0

log = logging.getLogger(__name__)


class _DisobeyedError(LinkError):
    """The link works, but the head is jammed, has another master, or is not the one that was calibrated."""


class CameraDriver:
    """`run` it in an event loop and feed its watchdog from anywhere. Cancelling `run` stops the head."""

    def __init__(
        self,
        link: Link,
        head: Head,
        limits: Limits,
        watchdog: Watchdog,
        on_reading: Callable[[Reading], None],
    ) -> None:
        usable_steps(head, limits)
        self._link, self._axis = link, Axis(link, head)
        self._head, self._limits = head, limits
        self._watchdog, self._on_reading = watchdog, on_reading
        self._sent_s = self._moved_s = self._pause_s = 0.0
        self._paused_until_s = -math.inf
        self.servo: Servo | None = None
        self.fault = "connecting"
        self.faults = 0
        self.stops_by_itself = False

    async def run(self) -> None:
        try:
            while True:
                try:
                    await self._follow(await self._connect())
                except LinkError as error:
                    await self._recover(error)
        finally:
            with suppress(LinkError):
                await within(PARKING_S, self._park())
            await self._link.dispose()

    async def _connect(self) -> Servo:
        await self._link.open()
        await self._axis.choose_table(self._head.slow_mode)
        here = await self._settled()
        # The fence takes in the present pan, as cameras differ in what they do outside their limits.
        pans_deg = (*pan_range_deg(self._limits), here.pan_deg)
        fence_deg = (min(pans_deg) - FENCE_MARGIN_DEG, max(pans_deg) + FENCE_MARGIN_DEG)
        self.stops_by_itself = await self._axis.fence(fence_deg)
        self._sent_s = self._moved_s = now_s()
        self.servo = Servo(self._head, self._limits, *here)
        self.fault = ""
        log.info("connected; the head is at %.1f deg", here.pan_deg)
        return self.servo

    async def _settled(self) -> Reading:
        """Wait out a stop that was just sent."""
        await asyncio.sleep(self._head.delay_s + self._limits.max_speed_deg_s / self._head.accel_deg_s2)
        return await self._axis.read()

    async def _follow(self, servo: Servo) -> None:
        """Steer until the link fails. A stop does not wait for a request that is under way."""
        while True:
            steering = asyncio.ensure_future(self._steer(servo))
            try:
                await asyncio.wait([steering], timeout=PERIOD_S)
                while not steering.done() and not (servo.step and self._watchdog.aim(now_s()) is None):
                    await asyncio.wait([steering], timeout=PERIOD_S)
                if steering.done():
                    steering.result()
            finally:
                abandon(steering)

    async def _steer(self, servo: Servo) -> None:
        while True:
            start_s, last_step = now_s(), servo.step
            aim = self._watchdog.aim(start_s)
            step = servo.choose(start_s, aim)
            if step or last_step:
                self._moved_s = start_s
            lately_moved = start_s - self._moved_s < REPEAT_STOP_FOR_S
            if step != last_step or (lately_moved and start_s - self._sent_s >= REPEAT_S):
                self._sent_s = start_s
                await self._axis.drive(step)
            reading = await self._axis.read()
            servo.measure(*reading)
            self._on_reading(reading)
            if lately_moved and not servo.is_obeyed():
                raise _DisobeyedError("the head does not move as it is told; free it, or run tioc calibrate-rig again")
            await asyncio.sleep(start_s + PERIOD_S - now_s())

    async def _recover(self, error: LinkError) -> None:
        if not self.fault:
            self.faults += 1
        if str(error) != self.fault:
            log.warning("stopping the head and reconnecting: %s", error)
        self.fault, was_connected, self.servo = str(error), self.servo is not None, None
        if was_connected:
            # A camera that has fallen silent may still be listening.
            with suppress(LinkError):
                await within(LAST_WORD_S, self._link.drive(0))
        if isinstance(error, _DisobeyedError):
            await self._axis.insist_on_stop()
            await asyncio.sleep(self._pause_after_disobedience_s())
        await self._link.close()
        # Quick retries of a refused login can lock the account; but a head that may be turning cannot wait.
        refused_again = isinstance(error, RefusedError) and not was_connected
        await asyncio.sleep(RETRY_AFTER_REFUSAL_S if refused_again else RETRY_S)

    def _pause_after_disobedience_s(self) -> float:
        """Each try moves a wrongly calibrated head a few degrees further off, so the tries grow rare."""
        again = now_s() - self._paused_until_s < FORGIVE_AFTER_S
        self._pause_s = 4 * self._pause_s if again else FIRST_PAUSE_S
        self._paused_until_s = now_s() + self._pause_s
        return self._pause_s

    async def _park(self) -> None:
        """Stop, and only then give the camera back as it was."""
        self.servo = None
        if not await self._axis.insist_on_stop():
            log.warning("the camera did not confirm the last stop")
            return
        await self._settled()
        await self._link.drive(0)
        await self._axis.give_back(self._head.slow_mode)
