"""One short run of the motor at one step, and the motor that best explains a few of them."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from tioc_ros import progress
from tioc_ros.arrays import Floats
from tioc_ros.faults import Code
from tioc_ros.rigs.axis import SLOWEST_REFRESH_S, HeadAxis, Reading
from tioc_ros.rigs.link import Link, RefusedError, abandon, now_s
from tioc_ros.rigs.motor import Motor

SAMPLE_S = 0.025
LONGEST_DELAY_S = 1.0
STILL_DEG = 0.08
LONGEST_STOP_S = 5.0
REPEAT_S = 0.5
LATE_REPLY_S = 0.25
LEAP_DEG = 2.0
DOINGS = {"pan": "Turning the head", "tilt": "Tilting the head", "zoom": "Zooming"}


class UnconfirmedStopError(RefusedError):
    code = Code.HEAD_NOT_STOPPED


@dataclass(frozen=True)
class StepResponse:
    """Times count from when the step was sent, and angles from where the head stood."""

    step: int
    stop_s: float
    time_s: Floats
    angle_deg: Floats
    longest_reply_s: float

    @property
    def has_moved(self) -> bool:
        """Whether the reading went one way, further than it flickered."""
        forward_deg = self.angle_deg * np.sign(self.angle_deg[-1])
        return bool(forward_deg[-1] > 3 * np.max(np.maximum.accumulate(forward_deg) - forward_deg))

    @property
    def stopped_early(self) -> bool:
        """Whether the reading came to rest before the stop was even sent."""
        changes_s = self.time_s[1:][np.diff(self.angle_deg) != 0]
        return len(changes_s) > 2 and bool(changes_s[-1] + np.diff(changes_s).max() < self.stop_s)

    @property
    def refresh_s(self) -> float:
        """The usual time from one new reading to the next."""
        return float(np.median(np.diff(self.time_s)))

    @property
    def mean_speed_deg_s(self) -> float:
        """The ramps up and down cancel, so this is the signed speed of the step, if the motor reached it."""
        return float(self.angle_deg[-1] / self.stop_s)


@dataclass(frozen=True)
class MotorFit:
    """The delay and acceleration that several runs share, and each run's signed speed and extra delay in stopping."""

    delay_s: float
    accel_deg_s2: float
    speeds_deg_s: list[float]
    late_stops_s: list[float]


@asynccontextmanager
async def stopped_afterwards(link: Link, from_slow_mode: bool) -> AsyncIterator[None]:
    """However the work ends, stop the head. Only a head that has stopped gets its limits and its mode back."""
    try:
        yield
    finally:
        await _stop(link)
        await link.give_back(from_slow_mode)


async def record_step(
    link: Link, axis: HeadAxis, step: int, duration_s: float, room_deg: float, delay_s: float
) -> StepResponse:
    """Turn for `duration_s`, or less if the head would go further than `room_deg`, and wait for it to rest.

    `delay_s` is the longest that the head may take to respond. Call this within `stopped_afterwards`.
    """
    readings = [await axis.read(link)]
    start_s = now_s()

    async def turn() -> None:
        sent_s = -math.inf
        while (elapsed_s := now_s() - start_s) < duration_s:
            travel_deg = abs(readings[-1].angle_deg - readings[0].angle_deg)
            if travel_deg * (1 + delay_s / max(elapsed_s - delay_s, 0.1)) > room_deg:
                break
            if now_s() - sent_s > REPEAT_S:
                sent_s = now_s()
                await link.drive(axis.sign * step, axis.name)
            readings.append(await _sample(link, axis, step))

    turning = asyncio.ensure_future(turn())
    try:
        # The stop does not wait for a reply that is late.
        if (await asyncio.wait([turning], timeout=duration_s + LATE_REPLY_S))[0]:
            turning.result()
    finally:
        abandon(turning)
    stop_s = now_s()
    await _stop(link)
    while not _has_rested(readings, stop_s + delay_s):
        if now_s() > stop_s + LONGEST_STOP_S:
            raise Code.HEAD_MOVES_ITSELF.error(axis=axis.name)
        readings.append(await _sample(link, axis, step))
    time_s, angle_deg = (np.array(readings) - (start_s, readings[0].angle_deg)).T
    longest_reply_s = float(np.percentile(np.diff(time_s), 90))
    has_changed = np.append(True, np.diff(angle_deg) != 0)
    _check_renewal(axis.name, time_s[has_changed], angle_deg[has_changed], longest_reply_s)
    # A repeated reading may be an old one, unless the head was surely at rest.
    is_fresh = has_changed | (time_s > time_s[-1] - 2 * SAMPLE_S)
    return StepResponse(step, stop_s - start_s, time_s[is_fresh], angle_deg[is_fresh], longest_reply_s)


def fit_motor(responses: Sequence[StepResponse], like: MotorFit | None = None) -> MotorFit:
    """Fit the motor by least squares on the angles."""
    count = len(responses)

    def unpacked(unknowns: Floats) -> MotorFit:
        delay_s, log_accel, *rest = unknowns.tolist()
        return MotorFit(delay_s, math.exp(log_accel), rest[:count], rest[count:])

    def misses_deg(unknowns: Floats) -> Floats:
        fit = unpacked(unknowns)
        return np.concatenate([_misses_deg(response, fit, index) for index, response in enumerate(responses)])

    delay_s, accel_deg_s2 = (like.delay_s, like.accel_deg_s2) if like else (0.2, 100.0)
    lowest = [0.0, math.log(2.0), *[-np.inf] * (2 * count)]
    highest = [LONGEST_DELAY_S, math.log(2000.0), *[np.inf] * (2 * count)]
    guess = [delay_s, math.log(accel_deg_s2), *(response.mean_speed_deg_s for response in responses), *[0.0] * count]
    return unpacked(least_squares(misses_deg, np.clip(guess, lowest, highest), bounds=(lowest, highest)).x)


def _misses_deg(response: StepResponse, fit: MotorFit, index: int) -> Floats:
    motor = Motor(fit.accel_deg_s2)
    motor.set_speed(fit.delay_s, fit.speeds_deg_s[index])
    motor.set_speed(fit.delay_s + response.stop_s + fit.late_stops_s[index], 0.0)
    misses_deg = np.array([motor.state_at(time_s)[0] for time_s in response.time_s.tolist()]) - response.angle_deg
    # The first reading is rounded to a count like any other, so it is no exact zero.
    # A stop that is on time counts as one more reading, which matters where readings are few.
    return np.append(misses_deg - misses_deg.mean(), fit.late_stops_s[index] * response.mean_speed_deg_s)


async def _stop(link: Link) -> None:
    if not await link.insist_on_stop():
        raise UnconfirmedStopError("the camera did not confirm the stop; if it still turns, switch it off")


async def _sample(link: Link, axis: HeadAxis, step: int) -> Reading:
    progress.report(f"{DOINGS[axis.name]} at speed step {abs(step)}")
    next_s = now_s() + SAMPLE_S
    reading = await axis.read(link)
    await asyncio.sleep(next_s - now_s())
    return reading


def _check_renewal(name: str, time_s: Floats, angle_deg: Floats, reply_s: float) -> None:
    """Refuse a reading that leaps after a long pause. The arguments are the first reading and each changed one."""
    pauses_s = np.diff(np.append(LONGEST_DELAY_S, time_s[1:]))
    leaps = (pauses_s > SLOWEST_REFRESH_S + 2 * reply_s) & (np.abs(np.diff(angle_deg)) > LEAP_DEG)
    if leaps.any():
        raise Code.HEAD_READING_SLOW.error(axis=name, pause_s=f"{pauses_s[leaps].max():.1f}")


def _has_rested(readings: list[Reading], since_s: float) -> bool:
    last = readings[-1]
    earlier = next((one for one in reversed(readings) if one.time_s <= last.time_s - SLOWEST_REFRESH_S), None)
    return earlier is not None and earlier.time_s >= since_s and abs(last.angle_deg - earlier.angle_deg) < STILL_DEG
