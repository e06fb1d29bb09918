"""Keeps a camera on the newest command, gives way to its own remote, and stops it whenever anything is amiss."""

import asyncio
import logging
import math
from collections.abc import Callable, Mapping
from contextlib import suppress

from tioc_ros.faults import Code, Fault
from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.rigs.axis_settings import speed_share
from tioc_ros.rigs.driven_axis import MOVING_READ_PAUSE_S, DrivenAxis
from tioc_ros.rigs.link import Link, LinkError, RefusedError, UnsupportedError, abandon, now_s, within
from tioc_ros.rigs.watchdog import Watchdog
from tioc_ros.settings.head import Head

PERIOD_S = 0.05
READ_WITHIN_S, SLOW_LINK_S, READ_SLOW_LINK_WITHIN_S = 0.075, 0.2, 0.5
RETRY_S, RETRY_AFTER_REFUSAL_S = 0.1, 2.0
LAST_STOP_S = 0.1
PARKING_S = 3.0

OnReading = Callable[[float, dict[str, float]], None]
"""Takes the steady time of a reading, and each driven axis's angle in degrees."""

log = logging.getLogger(__name__)


class CameraDriver:
    """`run` it in an event loop and feed its watchdogs from anywhere. Cancelling `run` stops the head."""

    def __init__(
        self,
        link: Link,
        head: Head,
        axes: Mapping[str, HeadAxis],
        watchdogs: Mapping[str, Watchdog],
        on_reading: OnReading,
    ) -> None:
        self._link, self._head, self._on_reading = link, head, on_reading
        link.axes.update(axes)
        # These outlive a connection, so that reconnecting does not let a stuck or disobedient head move again.
        self._wanted = {name: DrivenAxis(axis, watchdogs[name]) for name, axis in axes.items()}
        self.axes = self._wanted
        self._link_fault: Fault | None = Code.HEAD_CONNECTING.fault()
        self._pan_s = self._zoom_s = -math.inf
        self._speed_share = 1.0
        self.link_losses = 0
        self.unfenced_axes: list[str] = []
        """The axes that would go on turning if the link were cut."""

    @property
    def faults(self) -> list[Fault]:
        """What is wrong now, with the link's fault first."""
        missing = [Code.AXIS_MISSING.fault(axis=name) for name in self._wanted if name not in self.axes]
        unfenced = Code.HEAD_UNFENCED.fault(axes=" and ".join(self.unfenced_axes)) if self.unfenced_axes else None
        return list(filter(None, [self._link_fault, *(one.fault for one in self.axes.values()), *missing, unfenced]))

    @property
    def is_manual(self) -> bool:
        """Whether a person is moving the head with the camera's own controls."""
        return any(one.supervisor.is_manual for one in self.axes.values()) and not self._link_fault

    async def run(self) -> None:
        try:
            while True:
                try:
                    await self._connect()
                    await self._follow()
                except LinkError as error:
                    await self._recover(error)
        finally:
            with suppress(LinkError):
                await within(PARKING_S, self._park())
            await self._link.dispose()

    async def _connect(self) -> None:
        await self._link.open()
        if not self._head.slow_mode:
            await self._link.require_slow_mode(False)
        elif not self.link_losses:
            # Tried now, but off until the first move, so that a person who films a lesson has the usual speeds.
            await self._link.require_slow_mode(True)
            await self._link.require_slow_mode(False)
        await self._settle()
        axes, unfenced = {}, []
        for name, one in self._wanted.items():
            try:
                # A VISCA zoom takes no limits, but can go no further than the end of its lens.
                if not await one.take_over(self._link) and name != "zoom":
                    unfenced.append(name)
                axes[name] = one
            except UnsupportedError:
                if name == "pan":
                    raise
        self.axes, self.unfenced_axes = axes, unfenced
        if self._head.slowing_counts:
            await self._read("zoom")
        self._link_fault = None
        log.info("connected; the head is at %.1f deg", axes["pan"].angle_deg)

    async def _settle(self) -> None:
        """Wait out a stop that was just sent."""
        await asyncio.sleep(max(one.stopping_s for one in self._wanted.values()))

    async def _follow(self) -> None:
        """Steer until the link fails. A stop does not wait for a request that is under way."""
        while True:
            steering = asyncio.ensure_future(self._steer())
            try:
                await asyncio.wait([steering], timeout=PERIOD_S)
                while not steering.done() and not any(one.is_overrunning(now_s()) for one in self.axes.values()):
                    await asyncio.wait([steering], timeout=PERIOD_S)
                if steering.done():
                    steering.result()
            finally:
                abandon(steering)

    async def _steer(self) -> None:
        while True:
            start_s = now_s()
            steps = self._steps_to_send()
            if self._head.slow_mode and self._turns(steps):
                # Anyone can switch slow mode off at any time, and the same step is then up to ten times as fast.
                if not await self._link.is_in_slow_mode():
                    await self._link.require_slow_mode(True)
                steps = self._steps_to_send()
            if steps:
                await self._link.drive_axes({name: self.axes[name].tell(now_s(), step) for name, step in steps.items()})
            # The next speed is more urgent than the next reading, above all on a slow link.
            read_within_s = READ_SLOW_LINK_WITHIN_S if now_s() - start_s > SLOW_LINK_S else READ_WITHIN_S
            if not any(steps.values()) or now_s() - self.axes["pan"].read_s > read_within_s:
                await self._read("pan")
                # Over VISCA the zoom needs an inquiry of its own, and it mostly rests.
                zoom, is_slow = self.axes.get("zoom"), now_s() - start_s > SLOW_LINK_S
                pause_s = zoom.reading_pause_s(now_s()) if zoom else math.inf
                pause_s = MOVING_READ_PAUSE_S if self._head.slowing_counts else pause_s
                if now_s() - self._zoom_s > pause_s + is_slow * READ_SLOW_LINK_WITHIN_S:
                    await self._read("zoom")
                self._on_reading(self._pan_s, {name: one.angle_deg for name, one in self.axes.items()})
            await asyncio.sleep(start_s + PERIOD_S - now_s())

    async def _read(self, axis: str) -> None:
        asked_s = now_s()
        found = await self._link.positions([axis])
        time_s = (asked_s + now_s()) / 2
        self._pan_s = time_s if "pan" in found else self._pan_s
        for name in found.keys() & self.axes:
            self.axes[name].measure(time_s, found[name], now_s())
        if "zoom" in found:
            self._zoom_s = now_s()
            if self._head.slowing_counts and (share := speed_share(self._head, found["zoom"])) != self._speed_share:
                self._speed_share = share
                for name in self._wanted.keys() - {"zoom"}:
                    self._wanted[name].servo.slow_to(now_s(), share)

    def _turns(self, steps: Mapping[str, int]) -> bool:
        """Whether sending `steps` would tell the pan or the tilt a speed. VISCA tells both in one frame."""
        turning = {name: one.servo.step for name, one in self.axes.items() if name != "zoom"}
        return bool(turning.keys() & steps) and any(steps.get(name, step) for name, step in turning.items())

    def _steps_to_send(self) -> dict[str, int]:
        time_s = now_s()
        allowed = {name: one.supervisor.allows(time_s, one.target(time_s)) for name, one in self.axes.items()}
        # A person who moves one axis has the whole head.
        steps = {
            name: one.step_to_send(time_s, allowed[name] and not self.is_manual) for name, one in self.axes.items()
        }
        return {name: step for name, step in steps.items() if step is not None}

    async def _recover(self, error: LinkError) -> None:
        was_connected = not self._link_fault
        if error.fault != self._link_fault:
            log.warning("stopping the head and reconnecting: %s", error)
        self._link_fault = error.fault
        if was_connected:
            self.link_losses += 1
            for one in self.axes.values():
                one.servo.tell(now_s(), 0)
            # A camera that has fallen silent may still be listening.
            with suppress(LinkError):
                await within(LAST_STOP_S, self._link.stop())
        await self._link.close()
        # Quick retries of a refused login can lock the account; but a head that may be turning cannot wait.
        refused_again = isinstance(error, RefusedError) and not was_connected
        await asyncio.sleep(RETRY_AFTER_REFUSAL_S if refused_again else RETRY_S)

    async def _park(self) -> None:
        """Stop, and only then give the camera back as it was."""
        if not await self._link.insist_on_stop():
            log.warning("the camera did not confirm the last stop")
            return
        await self._settle()
        await self._link.stop()
        await self._link.give_back(self._head.slow_mode)
