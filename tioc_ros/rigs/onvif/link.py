"""A camera that speaks ONVIF."""

import asyncio
import math
from collections.abc import Awaitable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from xml.etree.ElementTree import Element

from isodate import parse_duration

from tioc_ros.rigs.address import Address
from tioc_ros.rigs.link import DataSheet, Link, LinkError, RefusedError, UnsupportedError, within
from tioc_ros.rigs.onvif.soap import MEDIA, MEDIA2, PTZ, LoginError, SoapClient

SPACES = "http://www.onvif.org/ver10/tptz/PanTiltSpaces/"
AXES = {"pan": ("PanTilt", "x"), "tilt": ("PanTilt", "y"), "zoom": ("Zoom", "x")}
"""The element and the attribute that hold each axis in a velocity or a position."""
STEP_COUNT = 32
SLOWEST_SHARE = 0.01
STEP_SHARES = tuple(SLOWEST_SHARE ** (below_top / (STEP_COUNT - 1)) for below_top in reversed(range(STEP_COUNT)))
"""ONVIF's velocity has no unit, so it is cut into steps of equal ratio, whose speeds calibration measures."""
MOVE_TIMEOUT = timedelta(seconds=1)
LOGIN_TIMEOUT_S = 15.0


@dataclass
class _Session:
    soap: SoapClient
    profile: Element
    options: Element
    move_timeout: timedelta | None
    can_zoom: bool


class OnvifLink(Link):
    """Every move carries a timeout, and every stop goes out in both forms, as cameras honour only one or the other."""

    def __init__(self, address: Address, reply_timeout_s: float) -> None:
        self._address, self._reply_timeout_s = address, reply_timeout_s
        self.axes, self.step_shares = {"pan"}, dict.fromkeys(AXES, STEP_SHARES)
        self._session: _Session | None = None
        self._steps: dict[str, int] = {}

    async def open(self) -> None:
        if self._session:
            # The old login lets the stop go first. If a reboot has reset the camera's clock, it is refused.
            with suppress(RefusedError):
                return await self.stop()
        await self.dispose()
        soap = SoapClient(self._address)
        try:
            self._session = await within(LOGIN_TIMEOUT_S, _log_in(soap))
        except BaseException:
            await soap.close()
            raise
        return await self.stop()

    async def drive_axes(self, steps: Mapping[str, int]) -> None:
        """An element that a move leaves out keeps its speed, so a person may zoom while we pan."""
        self.axes.update(steps)
        before = self._moving()
        self._steps |= steps
        told, moving = {AXES[axis][0] for axis in steps}, self._moving()
        if not moving:
            await self._halt(told)
            return
        if before - moving:
            with suppress(RefusedError):
                await self._stop_call(before - moving)
        await self._move(told | moving)

    async def stop(self) -> None:
        self._steps.clear()
        has_zoom = "zoom" in self.axes and self._open_session.can_zoom
        await self._halt({"PanTilt", "Zoom"} if has_zoom else {"PanTilt"})

    async def positions(self, axes: Sequence[str]) -> dict[str, float]:
        return {axis: reading for axis, (reading, _) in (await self._positions(axes)).items()}

    async def data_sheet(self, axis: str = "pan") -> DataSheet:
        session, (_, space) = self._open_session, (await self._positions([axis]))[axis]
        ranges = _ranges(session.options, "Absolute{}PositionSpace", axis)
        if axis == "zoom":
            generic = next((span for name, span in ranges.items() if name.endswith("GenericSpace")), (0.0, 1.0))
            return DataSheet(reading_range=ranges.get(space, generic))
        # "PantTilt" is the standard's own spelling.
        space = space or session.profile.findtext(".//{*}DefaultAbsolutePantTiltPositionSpace", "").strip()
        reported = ranges.get(space or SPACES + "PositionGenericSpace")
        degrees = ranges.get(SPACES + "SphericalPositionSpaceDegrees")
        if not (reported and degrees):
            return DataSheet(reading_range=reported or (None if "Degrees" in space else (-1.0, 1.0)))
        scale = (reported[1] - reported[0]) / (degrees[1] - degrees[0])
        return DataSheet(scale, reading_range=reported, level_counts=reported[0] - degrees[0] * scale)

    async def fence(self, left_counts: float, right_counts: float, axis: str = "pan") -> bool:
        return self._open_session.move_timeout is not None

    async def close(self) -> None:
        """The HTTP client drops a failed connection by itself."""

    async def dispose(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.soap.close()

    @property
    def _open_session(self) -> _Session:
        if not self._session:
            raise LinkError("the connection is closed")
        return self._session

    def _moving(self) -> set[str]:
        return {AXES[axis][0] for axis, step in self._steps.items() if step}

    async def _positions(self, axes: Sequence[str]) -> dict[str, tuple[float, str]]:
        """Return each reading and the name of its space, if the camera gives that."""
        status, readings = await self._ptz("GetStatus"), {}
        for axis, (tag, attribute) in AXES.items():
            found = status.find(f".//{{*}}Position/{{*}}{tag}")
            if found is not None and not math.isnan(reading := _number(found.get(attribute))):
                readings[axis] = reading, found.get("space", "")
        for axis in axes:
            if axis not in readings or (axis == "zoom" and not self._open_session.can_zoom):
                raise UnsupportedError(f"the camera does not report its {axis} position")
        return readings

    async def _halt(self, tags: Collection[str]) -> None:
        outcomes = await asyncio.gather(self._move(tags), self._stop_call(tags), return_exceptions=True)
        failures = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
        # One refusal is a quirk. A form that was not heard may be the only one that this camera honours.
        for failure in failures:
            if len(failures) == len(outcomes) or type(failure) is not RefusedError:
                raise failure

    def _stop_call(self, tags: Collection[str]) -> Awaitable[Element]:
        return self._ptz("Stop", PanTilt="PanTilt" in tags, Zoom="Zoom" in tags)

    async def _move(self, tags: Collection[str]) -> None:
        session = self._open_session
        velocity: dict[str, dict[str, Any]] = {}
        for axis, (tag, attribute) in AXES.items():
            if tag not in tags:
                continue
            step = self._steps.get(axis, 0)
            ranges = _ranges(session.options, "Continuous{}VelocitySpace", axis)
            space = min(ranges, key=lambda name: not name.endswith("VelocityGenericSpace"), default="")
            top = ranges.get(space, (-1.0, 1.0))[step > 0]
            share = STEP_SHARES[min(abs(step), STEP_COUNT) - 1] * top if step else 0.0
            velocity.setdefault(tag, {"space": space or None})[attribute] = round(share, 5)
        try:
            await self._ptz("ContinuousMove", Velocity=velocity, Timeout=session.move_timeout)
        except RefusedError as error:
            if session.move_timeout is None or isinstance(error, LoginError):
                raise
            await self._ptz("ContinuousMove", Velocity=velocity)
            session.move_timeout = None

    async def _ptz(self, operation: str, **arguments: Any) -> Element:
        session = self._open_session
        call = session.soap.call(PTZ, operation, ProfileToken=session.profile.get("token", ""), **arguments)
        return await within(self._reply_timeout_s, call)


async def _log_in(soap: SoapClient) -> _Session:
    await soap.open()
    profiles = await soap.call(MEDIA if MEDIA in soap.paths else MEDIA2, "GetProfiles")
    movable = [(one, ptz) for one in profiles for ptz in one.findall("{*}PTZConfiguration") + one.findall("*/{*}PTZ")]
    if not movable:
        raise RefusedError("the camera has no profile that can pan")
    # A camera with two lenses may list one that only zooms first.
    profile, ptz = min(movable, key=lambda pair: pair[1].find("{*}DefaultContinuousPanTiltVelocitySpace") is None)
    options = await soap.optional(PTZ, "GetConfigurationOptions", ConfigurationToken=ptz.get("token", ""))
    if not _may_have(options, "ContinuousPanTiltVelocitySpace"):
        raise RefusedError("the camera cannot pan continuously")
    timeout = MOVE_TIMEOUT
    with suppress(ValueError, TypeError):
        timeout = max(timeout, parse_duration(options.findtext(".//{*}PTZTimeout/{*}Min", "").strip()))
    return _Session(soap, profile, options, timeout, can_zoom=_may_have(options, "ContinuousZoomVelocitySpace"))


def _may_have(options: Element, kind: str) -> bool:
    """A camera that advertises no spaces at all may have any."""
    return options.find(".//{*}Spaces/*") is None or options.find(".//{*}" + kind) is not None


def _ranges(options: Element, kind: str, axis: str) -> dict[str, tuple[float, float]]:
    """Return the axis's range in each advertised space of a kind."""
    tag, attribute = AXES[axis]
    ranges = {}
    for space in options.iterfind(".//{*}" + kind.format(tag)):
        low, high = (_number(space.findtext(f"{{*}}{attribute.upper()}Range/{{*}}{end}")) for end in ("Min", "Max"))
        if low < high:
            ranges[space.findtext("{*}URI", "").strip()] = low, high
    return ranges


def _number(text: str | None) -> float:
    """Return NaN for all but a finite number."""
    with suppress(ValueError):
        if math.isfinite(number := float(text or "")):
            return number
    return math.nan
