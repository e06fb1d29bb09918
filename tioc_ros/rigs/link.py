"""What the driver needs of a camera, whatever it speaks. Directions and counts are in the camera's own frame."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol, TypeVar

from tioc_ros.faults import Code, Fault

T = TypeVar("T")
STOP_TRIES, STOP_RETRY_S = 3, 0.1


class LinkError(OSError):
    """The camera cannot be reached, or does not answer in time."""

    code = Code.HEAD_UNREACHABLE

    @property
    def fault(self) -> Fault:
        return self.code.fault(cause=self)


class RefusedError(LinkError):
    """The camera answered, and said no."""

    code = Code.HEAD_REFUSES


class UnsupportedError(RefusedError):
    """The camera has no such command or axis, so it is no use asking again."""


class DataSheet(NamedTuple):
    """What a camera, or the manual of the model that it claims to be, says of an axis. Any of it may be wrong."""

    counts_per_degree: float | None = None
    speeds_deg_s: tuple[float, ...] = ()
    """The speeds of the first few steps."""
    reading_range: tuple[float, float] | None = None
    level_counts: float = 0.0
    """The tilt's reading when the lens is level."""
    magnifications: tuple[tuple[int, float], ...] = ()
    """Zoom readings, each with its magnification over the wide end."""
    wide_deg: float | None = None


class Link(Protocol):
    """One connection to a camera, for all its axes. Any call may raise LinkError, and may be cancelled."""

    axes: set[str]
    """The axes that `stop` stops. An axis joins when it is first driven."""
    step_shares: Mapping[str, tuple[float, ...]]
    """For each axis, the share of the top speed that each step asks for, from the first on."""

    async def open(self) -> None:
        """Connect, and tell the head to stop before anything else."""

    async def drive_axes(self, steps: Mapping[str, int]) -> None:
        """Turn some axes at speed steps, while the others keep theirs. Positive is right, up and in; 0 stops."""

    async def drive(self, step: int, axis: str = "pan") -> None:
        await self.drive_axes({axis: step})

    async def stop(self) -> None:
        """Stop every axis. Like `drive_axes`, this returns once the camera has accepted it."""

    async def positions(self, axes: Sequence[str]) -> dict[str, float]:
        """Return the readings in counts: of these axes, and of any others that the same answer holds."""

    async def position(self, axis: str = "pan") -> float:
        return (await self.positions([axis]))[axis]

    async def data_sheet(self, axis: str = "pan") -> DataSheet: ...

    async def set_slow_mode(self, slow: bool) -> bool:
        """Choose the speed table, and return whether the slow one is now in force."""
        return False

    async def require_slow_mode(self, slow: bool) -> None:
        """Choose the speed table, or raise: in the wrong one, a step can be six times as fast as expected."""
        if await self.set_slow_mode(slow) != slow:
            raise RefusedError(f"its slow mode does not turn {'on' if slow else 'off'}, as head.slow_mode asks")

    async def own_limits(self, axis: str = "pan") -> list[float | None]:
        """Return the left and right, or the lower and upper, limits that the camera has, as far as they are known."""
        return [None, None]

    async def is_in_slow_mode(self) -> bool:
        """Ask a camera that has the mode whether it is still on."""
        return False

    async def fence(self, left_counts: float, right_counts: float, axis: str = "pan") -> bool:
        """Have an axis stop by itself, at these limits or by a timeout, if we die. Return whether it will."""

    async def unfence(self) -> None:
        """Give the camera back the limits that it had before `fence`."""
        return

    async def close(self) -> None:
        """Drop the connection, but keep what lets the next `open` send its stop at once."""

    async def dispose(self) -> None:
        """Drop the connection and any login."""

    async def insist_on_stop(self) -> bool:
        """Stop the head, over a new connection if need be, and return whether the camera confirmed it."""
        with suppress(LinkError):
            await self.stop()
            return True
        for _ in range(STOP_TRIES):
            await self.close()
            with suppress(LinkError):
                await self.open()
                return True
            await asyncio.sleep(STOP_RETRY_S)
        return False

    async def give_back(self, from_slow_mode: bool) -> None:
        """Restore the camera's own limits and normal speeds, if it can be reached. The head must be at rest."""
        with suppress(LinkError):
            await self.unfence()
            if from_slow_mode:
                await self.set_slow_mode(False)


def now_s() -> float:
    """The event loop's steady time."""
    return asyncio.get_running_loop().time()


async def within(timeout_s: float, work: Awaitable[T]) -> T:
    """Like `asyncio.wait_for`, which before Python 3.12 can swallow a cancellation, and so a stop."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.wait([task], timeout=timeout_s)
    except asyncio.CancelledError:
        abandon(task)
        raise
    if not task.done():
        abandon(task)
        raise LinkError(f"no answer within {timeout_s:g} s")
    return task.result()


def abandon(task: "asyncio.Future[T]") -> None:
    """Cancel a task whose outcome no longer matters."""
    task.cancel()
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
