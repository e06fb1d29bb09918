"""Measures a head's speed table, acceleration and delay, by short runs to and fro about where it points."""

import dataclasses
import logging
from typing import NamedTuple

import numpy as np

from tioc_ros.errors import InputError
from tioc_ros.rigs.axis import Axis
from tioc_ros.rigs.link import Link, RefusedError
from tioc_ros.rigs.trial import LONGEST_DELAY_S, MotorFit, Trial, fit_motor, run_trial
from tioc_ros.settings.head import Head

REACH_DEG = 30.0
FIRST_SPEED_BOUND_DEG_S = 15.0
LARGEST_STEP_RATIO = 2.5
WANTED_TRAVEL_DEG = 4.0
LEAST_READINGS = 8
RUN_S = (0.8, 3.0)
CRUISE_S = 0.2
EARLY_STOP_S = 0.3
STILL_DEG = 0.1
TIMING_TRIALS = 8

log = logging.getLogger(__name__)


class _Table(NamedTuple):
    """One trial for each step from the first on, and the speed that it showed."""

    trials: list[Trial]
    speeds_deg_s: list[float]


async def calibrate(link: Link, head: Head, max_speed_deg_s: float) -> Head:
    """Return `head` with all that can be measured. Its `counts_per_degree` must be set; only its size counts.

    Each table is measured up to the first step that passes `max_speed_deg_s`. The head is left where it was.
    """
    assert head.counts_per_degree is not None
    head = dataclasses.replace(head, counts_per_degree=abs(head.counts_per_degree), reversed=False)
    start_counts = await link.position()
    bench = _Bench(Axis(link, dataclasses.replace(head, zero_counts=start_counts)))
    try:
        await bench.axis.choose_table(slow=False)
        tables = {False: await bench.measure_table(max_speed_deg_s)}
        if await link.set_slow_mode(True):
            log.info("The camera has a slow mode; measuring that too.")
            tables[True] = await bench.measure_table(max_speed_deg_s)
        await bench.return_to_start(tables[True in tables], max_speed_deg_s)
    finally:
        await bench.axis.give_back(from_slow_mode=True)
    slow = min(tables, key=lambda mode: _coarseness_deg_s(tables[mode].speeds_deg_s, max_speed_deg_s))
    trials = [trial for table in tables.values() for trial in table.trials]
    # Fast runs show the ramp best.
    fit = fit_motor(sorted(trials, key=lambda trial: abs(trial.mean_speed_deg_s))[-TIMING_TRIALS:], bench.fit)
    slowest_reply_s = max(trial.longest_reply_s for trial in trials)
    return dataclasses.replace(
        head,
        counts_per_degree=bench.sign * abs(head.counts_per_degree or 0.0),
        slow_mode=slow,
        speeds_deg_s=" ".join(f"{speed:.3g}" for speed in tables[slow].speeds_deg_s),
        accel_deg_s2=round(fit.accel_deg_s2, 1),
        delay_s=round(fit.delay_s, 3),
        reply_timeout_s=round(min(max(Head().reply_timeout_s, 3 * slowest_reply_s), 5.0), 2),
    )


class _Bench:
    """Pans count from the start, the way that the camera's reading grows; `sign` says if that is its right."""

    def __init__(self, axis: Axis) -> None:
        self.axis = axis
        self.sign = 0
        self.fit: MotorFit | None = None

    async def measure_table(self, max_speed_deg_s: float) -> _Table:
        table = _Table([], [])
        for step in range(1, self.axis.link.step_count + 1):
            last_deg_s = table.speeds_deg_s[-1] if table.speeds_deg_s else 0.0
            if last_deg_s > max_speed_deg_s:
                break
            measured = await self._measure_step(step, last_deg_s)
            if measured is None:
                log.warning("Step %d and up need more than %g deg each way to reach speed: left out.", step, REACH_DEG)
                break
            table.trials.append(measured[0])
            table.speeds_deg_s.append(measured[1])
            log.info("Step %2d: %.3g deg/s", step, measured[1])
        if not any(table.speeds_deg_s):
            raise RefusedError("the head does not move; is it in standby, or is its reading not its pan?")
        return table

    async def return_to_start(self, table: _Table, max_speed_deg_s: float) -> None:
        for _ in range(2):
            pan_deg = (await self.axis.read()).pan_deg
            moving = {speed: step for step, speed in enumerate(table.speeds_deg_s, 1) if speed}
            gentle_deg_s = min(abs(pan_deg), max_speed_deg_s)
            speed_deg_s = max((speed for speed in moving if speed <= gentle_deg_s), default=min(moving))
            if abs(pan_deg) > speed_deg_s * CRUISE_S:
                await self._run(moving[speed_deg_s], pan_deg, abs(pan_deg) / speed_deg_s)

    async def _measure_step(self, step: int, last_deg_s: float) -> tuple[Trial, float] | None:
        """A run covers at most its speed times its length, so a bound on the speed keeps it within reach."""
        bound_deg_s = max(LARGEST_STEP_RATIO * last_deg_s, FIRST_SPEED_BOUND_DEG_S if last_deg_s < 2 else 0.0)
        wanted_s = float(np.clip(WANTED_TRAVEL_DEG / last_deg_s, *RUN_S)) if last_deg_s else 2.0
        measured = None
        for _ in range(3):
            pan_deg = (await self.axis.read()).pan_deg
            trial = await self._run(step, pan_deg, min(wanted_s, (REACH_DEG + abs(pan_deg)) / bound_deg_s))
            is_still = abs(trial.pan_deg[-1]) < STILL_DEG
            if is_still and not last_deg_s:
                return trial, 0.0
            if not self.sign:
                await self._learn_sign(trial)
            self.fit = fit_motor([trial], self.fit)
            speed_deg_s = abs(self.fit.speeds_deg_s[0])
            if is_still or self.fit.late_stops_s[0] < -EARLY_STOP_S or speed_deg_s < last_deg_s / 2:
                raise InputError(f"the head met a stop; point it at least {REACH_DEG:g} deg away from its pan limits")
            # At a crawl the ramp is too short to see, and too short to matter.
            ramp_s = speed_deg_s / self.fit.accel_deg_s2 if speed_deg_s > 2 else 0.0
            if trial.stop_s >= ramp_s + CRUISE_S:
                measured = trial, speed_deg_s
            needed_s = ramp_s + max(CRUISE_S, min(LEAST_READINGS * trial.refresh_s, RUN_S[1]))
            if trial.stop_s >= needed_s:
                break
            bound_deg_s, wanted_s = 1.15 * speed_deg_s, 1.5 * needed_s
        return measured

    async def _run(self, step: int, pan_deg: float, duration_s: float) -> Trial:
        """Run towards the start and beyond it."""
        towards = -1 if pan_deg > 0 else 1
        delay_s = min(2 * self.fit.delay_s + 0.05, LONGEST_DELAY_S) if self.fit else LONGEST_DELAY_S
        room_deg = REACH_DEG + abs(pan_deg)
        return await run_trial(self.axis, towards * (self.sign or 1) * step, duration_s, room_deg, delay_s)

    async def _learn_sign(self, trial: Trial) -> None:
        self.sign = 1 if trial.step * trial.pan_deg[-1] > 0 else -1
        # Should this program be killed in mid-run, the camera's own limits stop the head.
        await self.axis.fence((-1.2 * REACH_DEG * self.sign, 1.2 * REACH_DEG * self.sign))


def _coarseness_deg_s(speeds_deg_s: list[float], max_speed_deg_s: float) -> float:
    """The root mean square distance from a speed within the limit to the nearest step within it."""
    steps = np.array([0.0, *(speed for speed in speeds_deg_s if speed <= max_speed_deg_s)])
    wanted = np.linspace(0, max_speed_deg_s, 200)[:, None]
    return float(np.sqrt((np.abs(wanted - steps).min(axis=1) ** 2).mean()))
