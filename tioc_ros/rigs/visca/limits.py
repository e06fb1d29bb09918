"""Borrows a VISCA camera's limits, so that its pan and tilt stop by themselves, and gives the owner's back.

A limit is a corner: down-left or up-right, each with a pan and a tilt. Only a driven axis is changed, and only inwards.
"""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import quote

from tioc_ros.folders import state_folder
from tioc_ros.rigs.address import Address
from tioc_ros.rigs.link import LinkError, RefusedError
from tioc_ros.rigs.visca import frames
from tioc_ros.rigs.visca.frames import Position

CORNERS = (False, True)
"""Whether each is the up-right one."""


class BorrowedLimits:
    """The owner's limits are noted in a file before they are changed, so that they outlive a killed program."""

    def __init__(self, address: Address, request: Callable[[bytes], Awaitable[bytes]]) -> None:
        self._request = request
        self._note = state_folder() / f"limits-{quote(address.host, safe='')}-{address.port}.json"
        self._owners: dict[bool, Position] = {}
        self._borrowed: dict[bool, Position] = {}
        """The owner's corners that have to be restored."""
        self._our_pans: list[int] = []
        """A corner with one of these pans is ours. With any other, the owner has set it since."""
        self._placed: dict[bool, tuple[Position, Position]] = {}
        """Each corner as we asked for it, and as the camera took it."""
        self._wanted: dict[bool, dict[str, tuple[int, int]]] = {up_right: {} for up_right in CORNERS}
        self._tilt_ends: dict[bool, int] = {}
        self._present_tilt = 0

    async def owners(self, axis: str) -> list[float | None]:
        """Return the owner's limits in counts, or else the tilt's ends if `set` met them, or else None."""
        with suppress(LinkError):
            for up_right in CORNERS:
                await self._read(up_right)
        found: dict[bool, int] = dict(self._tilt_ends) if axis == "tilt" else {}
        for up_right, corner in self._owners.items():
            if getattr(corner, axis) != getattr(corner.unlimited(), axis):
                found[up_right] = getattr(corner, axis)
        return [found.get(up_right) for up_right in CORNERS]

    async def set(self, axis: str, left: int, right: int, tilt: int) -> bool:
        """Return whether both limits hold. A camera that cannot report its limits keeps them as they are."""
        self._present_tilt, held = tilt, 0
        with suppress(LinkError):
            for up_right in CORNERS:
                wanted = self._wanted[up_right] | {axis: (left, right)}
                # What the camera refuses, such as a pan beyond its reach, must not spoil the other limits.
                if await self._tighten(up_right, wanted):
                    self._wanted[up_right], held = wanted, held + 1
        return held == len(CORNERS)

    async def give_back(self) -> None:
        for up_right, corner in list(self._borrowed.items()):
            with suppress(LinkError):
                if corner == corner.unlimited():
                    await self._request(frames.clear_limit(up_right, corner))
                elif not await self._place(up_right, corner):
                    continue
                del self._borrowed[up_right]
                self._save()

    async def _tighten(self, up_right: bool, wanted: dict[str, tuple[int, int]]) -> bool:
        present = await self._read(up_right)
        corner = owners = self._owners[up_right]
        for axis, ends in wanted.items():
            ours, theirs = ends[up_right], getattr(owners, axis)
            is_narrower = (theirs - ours) * (ours - ends[not up_right]) > 0
            if is_narrower or theirs == getattr(owners.unlimited(), axis):
                corner = corner._replace(**{axis: ours})
        if present == corner or self._placed.get(up_right) == (corner, present):
            return True
        if corner != owners:
            self._borrowed[up_right], self._our_pans = owners, list({*self._our_pans, corner.pan})
            self._save()
        return await self._place(up_right, corner)

    async def _place(self, up_right: bool, corner: Position) -> bool:
        """If the camera refuses a tilt, be it "no limit", bisection finds the end of its tilt range."""
        taken = corner.tilt
        if not await self._takes(up_right, corner):
            outwards = 1 if up_right else -1
            taken = self._present_tilt
            refused = corner.tilt * (outwards if corner.tilt == corner.unlimited().tilt else 1)
            if (refused - taken) * outwards < 0 or not await self._takes(up_right, corner._replace(tilt=taken)):
                return False
            while abs(refused - taken) > 1:
                middle = (taken + refused) // 2
                is_taken = await self._takes(up_right, corner._replace(tilt=middle))
                taken, refused = (middle, refused) if is_taken else (taken, middle)
            self._tilt_ends[up_right] = taken
        self._placed[up_right] = corner, corner._replace(tilt=taken)
        return True

    async def _takes(self, up_right: bool, corner: Position) -> bool:
        try:
            await self._request(frames.set_limit(up_right, corner))
        except RefusedError:
            return False
        return True

    async def _read(self, up_right: bool) -> Position:
        """Return the corner that is in force, and find out the owner's."""
        present = Position.decoded(await self._request(frames.limit_inquiry(up_right)))
        if not self._our_pans:
            with suppress(OSError, ValueError, TypeError):
                owners, self._our_pans = json.loads(self._note.read_text(encoding="utf-8"))
                self._borrowed = {side: Position(*corner) for side, corner in owners}
        if present.pan not in self._our_pans:
            self._borrowed.pop(up_right, None)
        self._owners[up_right] = self._borrowed.get(up_right, present)
        return present

    def _save(self) -> None:
        with suppress(OSError):
            if self._borrowed:
                draft = self._note.with_suffix(".draft")
                draft.write_text(json.dumps([list(self._borrowed.items()), self._our_pans]), encoding="utf-8")
                draft.replace(self._note)
            else:
                self._note.unlink()
