"""One short run of the motor at one step, and the motor that best explains a few of them."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from tioc_ros.arrays import Floats
from tioc_ros.rigs.axis import SLOWEST_REFRESH_S, Axis, Reading
from tioc_ros.rigs.link import RefusedError, now_s
from tioc_ros.rigs.motor import Motor

SAMPLE_S = 0.025
LONGEST_DELAY_S = 1.0
STILL_DEG = 0.08
LONGEST_STOP_S = 5.0
REPEAT_S = 0.5


@dataclass(frozen=True)
class Trial:
    """Times count from when the step was sent, and pans from where the head stood."""

    step: int
    stop_s: float
    time_s: Floats
    pan_deg: Floats
    longest_reply_s: float

    @property
    def refresh_s(self) -> float:
        """The usual time from one new reading to the next."""
        return float(np.median(np.diff(self.time_s)))

    @property
    def mean_speed_deg_s(self) -> float:
        """The ramps up and down cancel, so this is the signed speed of the step, if the motor reached it."""
        return float(self.pan_deg[-1] / self.stop_s)


@dataclass(frozen=True)
class MotorFit:
    """Each trial has its own signed speed, and its own lateness of the stop, as no two delays are quite alike."""

    delay_s: float
    accel_deg_s2: float
    speeds_deg_s: list[float]
    late_stops_s: list[float]


async def run_trial(axis: Axis, step: int, duration_s: float, room_deg: float, delay_s: float) -> Trial:
    """Turn for `duration_s`, or less if the head would go further than `room_deg`, and wait for it to rest.

    `delay_s` is the longest that the head may take to respond.
    """
    readings = [await axis.read()]
    start_s = sent_s = now_s()
    try:
        await axis.drive(step)
        while (elapsed_s := now_s() - start_s) < duration_s:
            travel_deg = abs(readings[-1].pan_deg - readings[0].pan_deg)
            if travel_deg * (1 + delay_s / max(elapsed_s - delay_s, 0.1)) > room_deg:
                break
            if now_s() - sent_s > REPEAT_S:
                sent_s = now_s()
                await axis.drive(step)
            readings.append(await _sample(axis))
    finally:
        stop_s = now_s()
        if not await axis.insist_on_stop():
            raise RefusedError("the camera did not confirm the stop; if it still turns, switch it off")
    while not _has_rested(readings, stop_s + delay_s):
        if now_s() > stop_s + LONGEST_STOP_S:
            raise RefusedError("the head goes on turning after a stop; switch off its own tracking and its tours")
        readings.append(await _sample(axis))
    time_s, pan_deg = np.array(readings).T
    longest_reply_s = float(np.percentile(np.diff(time_s), 90))
    # A repeated reading may be an old one, unless the head was surely at rest.
    is_news = np.append(True, np.diff(pan_deg) != 0) | (time_s > time_s[-1] - 2 * SAMPLE_S)
    return Trial(step, stop_s - start_s, time_s[is_news] - start_s, pan_deg[is_news] - pan_deg[0], longest_reply_s)


def fit_motor(trials: Sequence[Trial], like: MotorFit | None = None) -> MotorFit:
    """Fit the motor by least squares on the pans."""
    count = len(trials)

    def unpacked(unknowns: Floats) -> MotorFit:
        delay_s, log_accel, *rest = unknowns.tolist()
        return MotorFit(delay_s, math.exp(log_accel), rest[:count], rest[count:])

    def misses_deg(unknowns: Floats) -> Floats:
        fit = unpacked(unknowns)
        return np.concatenate([_misses_deg(trial, fit, index) for index, trial in enumerate(trials)])

    delay_s, accel_deg_s2 = (like.delay_s, like.accel_deg_s2) if like else (0.2, 100.0)
    lowest = [0.0, math.log(2.0), *[-np.inf] * (2 * count)]
    highest = [LONGEST_DELAY_S, math.log(2000.0), *[np.inf] * (2 * count)]
    guess = [delay_s, math.log(accel_deg_s2), *(trial.mean_speed_deg_s for trial in trials), *[0.0] * count]
    return unpacked(least_squares(misses_deg, np.clip(guess, lowest, highest), bounds=(lowest, highest)).x)


def _misses_deg(trial: Trial, fit: MotorFit, index: int) -> Floats:
    motor = Motor(fit.accel_deg_s2)
    motor.set_speed(fit.delay_s, fit.speeds_deg_s[index])
    motor.set_speed(fit.delay_s + trial.stop_s + fit.late_stops_s[index], 0.0)
    misses_deg = np.array([motor.state_at(time_s)[0] for time_s in trial.time_s.tolist()]) - trial.pan_deg
    # The first reading is rounded to a count like any other, so it is no exact zero.
    # A stop that is on time counts as one more reading, which matters where readings are few.
    return np.append(misses_deg - misses_deg.mean(), fit.late_stops_s[index] * trial.mean_speed_deg_s)


async def _sample(axis: Axis) -> Reading:
    next_s = now_s() + SAMPLE_S
    reading = await axis.read()
    await asyncio.sleep(next_s - now_s())
    return reading


def _has_rested(readings: list[Reading], since_s: float) -> bool:
    last = readings[-1]
    earlier = next((one for one in reversed(readings) if one.time_s <= last.time_s - SLOWEST_REFRESH_S), None)
    return earlier is not None and earlier.time_s >= since_s and abs(last.pan_deg - earlier.pan_deg) < STILL_DEG
