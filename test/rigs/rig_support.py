"""The real driver and the simulated head, joined by real sockets, in virtual time."""

import asyncio
import dataclasses
import functools
import os
import tempfile
from contextlib import asynccontextmanager

import numpy as np
from virtual_time import run_in_virtual_time

from tioc_ros.camera.policy import HeadState
from tioc_ros.faults import Code
from tioc_ros.rigs.axis_settings import driven_axes
from tioc_ros.rigs.connect import make_link
from tioc_ros.rigs.driver import CameraDriver
from tioc_ros.rigs.link import now_s
from tioc_ros.rigs.motor import Motor
from tioc_ros.rigs.sim.head import SimulatedHead
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.server import serving
from tioc_ros.rigs.watchdog import Watchdog
from tioc_ros.settings.camera import AXES, Limits
from tioc_ros.settings.head import HeadSimulation
from tioc_ros.settings.resolved import Settings

VISCA = ["visca+udp", "visca+tcp", "visca+bare-udp"]
PROTOCOLS = [*VISCA, "onvif"]
TICK_S = 1 / 60
ALL = "pan tilt zoom"
EVERY_AXIS = [
    *((protocol, moving) for protocol in PROTOCOLS for moving in ("pan", ALL)),
    *(("visca+udp", moving) for moving in ("tilt", "zoom")),
]
"""Protocols, and the axes that move. With any but the pan alone, the driver drives all three."""
# One path moves each axis, from this angle and by this share.
START_DEG, GAINS = {"pan": 0.0, "tilt": -10.0, "zoom": 25.0}, {"pan": 1.0, "tilt": 0.5, "zoom": 0.4}
# Notes of borrowed limits stay out of the real home folder.
STATE = tempfile.TemporaryDirectory()
os.environ["XDG_STATE_HOME"] = STATE.name


def virtual(test):
    """Let pytest run an async test, in virtual time."""

    @functools.wraps(test)
    def run(*arguments, **keywords):
        return run_in_virtual_time(test(*arguments, **keywords))

    return run


def simulated_head(protocol="visca+udp", build=None, pan_deg=0.0, **settings):
    if protocol == "onvif":
        import pytest

        pytest.importorskip("onvif")
    return SimulatedHead(HeadSimulation(protocol=protocol, **settings), build, pan_deg)


async def move_by_hand(head, speed_deg_s, duration_s, repeat_s=None):
    """A person pans to the true right, and lets go. The last command wins, whoever sent it.

    A remote sends one command on pressing and a stop on release. A joystick desk also repeats it every `repeat_s`.
    """
    end_s = now_s() + duration_s
    while (left_s := end_s - now_s()) > 1e-6:
        head.turn_by_hand(now_s(), speed_deg_s)
        await asyncio.sleep(min(repeat_s or left_s, left_s))
    head.turn_by_hand(now_s(), 0.0)


class Stage:
    def __init__(self, head, address, settings, limits, moving="pan", overrides=None):
        self.head, self.settings = head, settings
        self.moving = {name: head.axes[name] for name in moving.split()}
        given = settings.as_overrides() | limits.as_overrides() | {"tilt.max_deg": 60, "zoom.max_deg": 70}
        given |= {"control.axes": "pan" if moving == "pan" else ALL} | (overrides or {})
        axes = driven_axes(Settings.of(given))
        self.readings = []
        self.watchdogs = {name: Watchdog(settings.command_timeout_s, settings.delay_s) for name in axes}
        link = make_link(address, settings.reply_timeout_s)
        self.driver = CameraDriver(link, settings, axes, self.watchdogs, self._on_reading)
        self.task = asyncio.ensure_future(self.driver.run())

    def _on_reading(self, time_s, angles_deg):
        self.readings.append(HeadState(time_s, *map(angles_deg.get, AXES)))

    @property
    def fault(self):
        """The words of the first fault that keeps the head from being driven, or ""."""
        harmless = (Code.AXIS_MISSING, Code.HEAD_UNFENCED)
        return next((str(one) for one in self.driver.faults if one.code not in harmless), "")

    def state(self):
        """How far along the path the first moving axis is, and its speed."""
        name, axis = next(iter(self.moving.items()))
        angle_deg, speed_deg_s = axis.true_state(now_s())
        return (angle_deg - START_DEG[name]) / GAINS[name], speed_deg_s / GAINS[name]

    @property
    def pan_deg(self):
        return self.state()[0]

    @property
    def told_deg_s(self):
        return self.head.told[-1].speed_deg_s

    @property
    def all_move(self):
        return all(axis.told[-1].speed_deg_s > 0 for axis in self.moving.values())

    @property
    def all_rest(self):
        return not any(axis.told[-1].speed_deg_s for axis in self.head.axes.values())

    def told_since(self, time_s, axis=None):
        return [one for one in (axis or self.head).told if one.time_s >= time_s]

    def stopped_after_s(self, time_s):
        """How long after `time_s` the last axis was told the stop that still holds."""
        assert self.all_rest
        moves_s = {axis: max(one.time_s for one in axis.told if one.speed_deg_s) for axis in self.moving.values()}
        return max(self.told_since(last_s + 1e-9, axis)[0].time_s for axis, last_s in moves_s.items()) - time_s

    def stop_came_first_after_s(self, time_s):
        firsts = [self.told_since(time_s, axis)[0] for axis in self.moving.values()]
        assert not any(first.speed_deg_s for first in firsts)
        return max(first.time_s for first in firsts) - time_s

    def command(self, pan_deg, speed_deg_s):
        for name in self.moving:
            self.command_axis(name, START_DEG[name] + GAINS[name] * pan_deg, GAINS[name] * speed_deg_s)

    def command_axis(self, name, angle_deg, speed_deg_s=0.0):
        self.watchdogs[name].feed(now_s(), 1000 + now_s(), 0.0, angle_deg, speed_deg_s)

    async def follow(self, path, duration_s):
        """Command `path(t)`, and return the head's error and its speed at each tick, as the command falls due."""
        start_s, errors_deg, speeds_deg_s = now_s(), [], []
        while (t := now_s() - start_s) < duration_s:
            self.command(path(t), (path(t + 1e-4) - path(t)) / 1e-4)
            pan_deg, speed_deg_s = self.state()
            errors_deg.append(pan_deg - path(max(t - self.settings.delay_s, 0)))
            speeds_deg_s.append(speed_deg_s)
            await asyncio.sleep(TICK_S)
        return np.array(errors_deg), np.array(speeds_deg_s)

    async def pan(self, duration_s, speed_deg_s=8.0):
        start_deg = self.pan_deg
        return await self.follow(lambda t: start_deg + speed_deg_s * t, duration_s)

    async def until_connected(self):
        for _ in range(1000):
            if self.readings and not self.fault:
                return
            assert not self.task.done(), self.task.exception()
            await asyncio.sleep(0.01)
        raise AssertionError(self.fault)

    async def end(self):
        self.task.cancel()
        await asyncio.wait([self.task])
        assert self.task.cancelled(), self.task.exception()


@asynccontextmanager
async def staged(head, limits=None, password="", moving="pan", overrides=None, **settings):
    """Yield a connected driver that knows the head exactly, but for `settings`."""
    if "zoom" in moving:
        head.zoom.motor = Motor(head.zoom.motor.accel_deg_s2, 40.0)  # About 25 deg wide.
        head.zoom.motor.stops_deg = (0.0, 100.0)
    async with serving(head, password) as address:
        known = dataclasses.replace(matching_head(head, str(address)), **settings)
        stage = Stage(head, address, known, limits or Limits(), moving, overrides)
        try:
            await stage.until_connected()
            yield stage
        finally:
            await stage.end()
