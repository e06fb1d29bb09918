"""Measures a head's speed table, acceleration and delay, by short runs to and fro about where it points.

The reading is not trusted to keep the head safe. Each run's length is fixed beforehand from a bound on its
speed, and a faster step is sent only once the reading has followed the one before.
"""

import dataclasses
import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tioc_ros.faults import Code
from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.rigs.axis_settings import read_axis
from tioc_ros.rigs.calibration.scale import PAN_RANGE_DEG, Scale
from tioc_ros.rigs.calibration.step_response import (
    LONGEST_DELAY_S,
    MotorFit,
    StepResponse,
    fit_motor,
    record_step,
    stopped_afterwards,
)
from tioc_ros.rigs.link import Link
from tioc_ros.settings.head import Head, listed
from tioc_ros.settings.resolved import Settings

REACH_DEG = {"pan": 30.0, "tilt": 15.0, "zoom": 25.0}
FIRST_SPEED_BOUND_DEG_S = 15.0
LARGEST_STEP_RATIO = 2.5
TOP_SPEED_DEG_S, FASTEST_TOP_SPEED_DEG_S = 100.0, 300.0
"""Of a usual head and of a fast dome. They bound a step's speed while the reading or its scale is in doubt."""
DEAD_ZONE_SHARE = 0.126
"""The largest share of the top speed that a camera may ignore."""
CRAWL_DEG_S = 2.0
WANTED_TRAVEL_DEG = 4.0
LEAST_READINGS = 8
RUN_S = (0.8, 3.0)
CRUISE_S = 0.2
EARLY_STOP_S = 0.3
TIMING_RUNS = 8
DOUBTFUL_SHARE, LEAST_USUAL_SHARE = 0.3, 0.25
"""At steps above DOUBTFUL_SHARE, a head below LEAST_USUAL_SHARE of the usual speed has its scale checked."""

log = logging.getLogger(__name__)


class Table(NamedTuple):
    """The response of each step that was measured, and the speed of each step from the first on."""

    responses: list[StepResponse]
    speeds_deg_s: list[float]


async def measure_head(link: Link, settings: Settings, scale: Scale) -> Head:
    """Return the head's settings with its pan measured, as if it stood upright.

    Each table is measured up to the first step that passes the speed limit. The head is left where it was.
    """
    scale.check_range()
    pan = read_axis(settings, "pan")
    pan = pan._replace(counts_per_degree=scale.counts_per_degree, zero_counts=await link.position(), sign=1)
    runs = Runs(link, pan, scale)
    async with stopped_afterwards(link, from_slow_mode=True):
        await link.require_slow_mode(False)
        tables = {False: await runs.measure_table()}
        if await link.set_slow_mode(True):
            log.info("The camera has a slow mode; measuring that too.")
            runs.is_slow_mode = True
            tables[True] = await runs.measure_table()
        await runs.go_to(0.0, tables[runs.is_slow_mode])
    slow = min(tables, key=lambda mode: _coarseness_deg_s(tables[mode].speeds_deg_s, pan.max_speed_deg_s))
    responses = [response for table in tables.values() for response in table.responses]
    fit = runs.timing(responses)
    slowest_reply_s = max(response.longest_reply_s for response in responses)
    return dataclasses.replace(
        settings.head,
        counts_per_degree=runs.sign * scale.counts_per_degree,
        slow_mode=slow,
        speeds_deg_s=listed(tables[slow].speeds_deg_s, 3),
        accel_deg_s2=round(fit.accel_deg_s2, 1),
        delay_s=round(fit.delay_s, 3),
        reply_timeout_s=round(min(max(Head().reply_timeout_s, 3 * slowest_reply_s), 5.0), 2),
    )


class Runs:
    """Test runs around the axis's zero. `sign` is 1 if a positive step makes the angle grow, and 0 until known."""

    def __init__(
        self, link: Link, axis: HeadAxis, scale: Scale | None = None, sign: int = 0, is_slow_mode: bool = False
    ) -> None:
        """Without `scale`, the size of a degree is not in doubt."""
        self._link, self._axis, self._scale = link, axis, scale
        self._reach_deg = REACH_DEG[axis.name]
        self._is_scale_sure, self._is_range_usual = scale is None, False
        self._unseen_direction = 0
        self.sign, self.is_slow_mode = sign, is_slow_mode
        self.fit: MotorFit | None = None

    async def measure_table(self, known_deg_s: Sequence[float] = ()) -> Table:
        """Measure the steps that follow those whose speeds are known."""
        table, last_deg_s = Table([], list(known_deg_s)), max(known_deg_s, default=0.0)
        steps_to_check = self._scale.steps_to_check if self._scale and not self.is_slow_mode else 0
        for step, share in enumerate(self._link.step_shares[self._axis.name][len(known_deg_s) :], len(known_deg_s) + 1):
            if last_deg_s > self._axis.max_speed_deg_s and step > steps_to_check:
                break
            if step > 1 and not last_deg_s and not self._may_be_ignored(share):
                raise Code.HEAD_STILL.error(axis=self._axis.name)
            if share > DOUBTFUL_SHARE and last_deg_s < LEAST_USUAL_SHARE * share * TOP_SPEED_DEG_S:
                await self._check_range(step - 1)
            measured = await self._measure_step(step, share, last_deg_s)
            if measured is None:
                log.warning(Code.HEAD_SLOWER.fault(cause=f"Step {step} and up have no room to reach speed: left out."))
                break
            response, last_deg_s = measured
            table.responses.append(response)
            table.speeds_deg_s.append(last_deg_s)
            if self._scale and not self.is_slow_mode:
                self._is_scale_sure = self._scale.check(table.speeds_deg_s)
            log.info("Step %2d: %.3g deg/s", step, last_deg_s)
        if not last_deg_s:
            raise Code.HEAD_STILL.error(axis=self._axis.name)
        return table

    def timing(self, responses: list[StepResponse]) -> MotorFit:
        """Fit the motor to the fastest runs, which show its ramp best."""
        return fit_motor(sorted(responses, key=lambda one: abs(one.mean_speed_deg_s))[-TIMING_RUNS:], self.fit)

    async def go_to(self, goal_deg: float, table: Table, tries: int = 2, near_deg: float = 0.25) -> None:
        """Approach an angle by timed runs, at speeds from `table`."""
        moving = {speed: step for step, speed in enumerate(table.speeds_deg_s, 1) if speed}
        for _ in range(tries):
            off_deg = (await self._axis.read(self._link)).angle_deg - goal_deg
            gentle_deg_s = min(abs(off_deg), self._axis.max_speed_deg_s)
            speed_deg_s = max((speed for speed in moving if speed <= gentle_deg_s), default=min(moving))
            if abs(off_deg) > max(speed_deg_s * CRUISE_S, near_deg):
                response = await self.run(moving[speed_deg_s], off_deg, min(abs(off_deg) / speed_deg_s, RUN_S[1]))
                if response.stopped_early or (abs(off_deg) > WANTED_TRAVEL_DEG and not response.has_moved):
                    raise Code.HEAD_AT_LIMIT.error(axis=self._axis.name, room_deg=f"{self._reach_deg:g}")

    async def _check_range(self, step: int) -> None:
        """Tell a slow head from a scale that is too large: with the latter, the pan's range seems too short."""
        scale = self._scale
        if not scale or scale.source != "user" or self._is_scale_sure or self._is_range_usual or self.is_slow_mode:
            return
        near, far = (self.sign * scale.counts_per_degree * one for one in PAN_RANGE_DEG)
        # A range that the camera names has been checked already. VISCA shows its range by refusing limits beyond it.
        self._is_range_usual = bool(scale.sheet.reading_range) or (
            await self._link.fence(-near, near) and not await self._link.fence(-far, far)
        )
        await self.fence()
        if not self._is_range_usual:
            raise scale.too_large(f"step {step} is far slower than on most heads")

    def _may_be_ignored(self, share: float) -> bool:
        """Whether a step may be sent with no sign of motion from the one before."""
        return share <= min(DEAD_ZONE_SHARE, 2 * self._axis.max_speed_deg_s / TOP_SPEED_DEG_S)

    async def _measure_step(self, step: int, share: float, last_deg_s: float) -> tuple[StepResponse, float] | None:
        """Return a run at this step and its speed, or None if there is no room to reach that speed.

        A run covers at most its speed times its length, so a bound on the speed keeps it within reach.
        """
        top_deg_s = 0.0 if self._is_scale_sure else TOP_SPEED_DEG_S
        floor_deg_s = share * (top_deg_s if last_deg_s else FASTEST_TOP_SPEED_DEG_S) / (2 if self.is_slow_mode else 1)
        bound_deg_s = max(LARGEST_STEP_RATIO * last_deg_s, FIRST_SPEED_BOUND_DEG_S if last_deg_s < CRAWL_DEG_S else 0.0)
        wanted_s = float(np.clip(WANTED_TRAVEL_DEG / last_deg_s, *RUN_S)) if last_deg_s else 2.0
        measured = None
        for _ in range(3):
            angle_deg = (await self._axis.read(self._link)).angle_deg
            duration_s = min(wanted_s, (self._reach_deg + abs(angle_deg)) / max(bound_deg_s, floor_deg_s))
            response = await self.run(step, angle_deg, duration_s)
            if not response.has_moved:
                if last_deg_s and not (last_deg_s < CRAWL_DEG_S / 2 and self._may_be_ignored(share)):
                    raise Code.HEAD_AT_LIMIT.error(axis=self._axis.name, room_deg=f"{self._reach_deg:g}")
                return response, 0.0
            await self._check_sign(response)
            self.fit = fit_motor([response], self.fit)
            speed_deg_s = abs(self.fit.speeds_deg_s[0])
            if response.stopped_early or self.fit.late_stops_s[0] < -EARLY_STOP_S or speed_deg_s < last_deg_s / 2:
                raise Code.HEAD_AT_LIMIT.error(axis=self._axis.name, room_deg=f"{self._reach_deg:g}")
            # At a crawl the ramp is too short to see, and too short to matter.
            ramp_s = speed_deg_s / self.fit.accel_deg_s2 if speed_deg_s > CRAWL_DEG_S else 0.0
            if response.stop_s >= ramp_s + CRUISE_S:
                measured = response, speed_deg_s
            needed_s = ramp_s + max(CRUISE_S, min(LEAST_READINGS * response.refresh_s, RUN_S[1]))
            if response.stop_s >= needed_s:
                break
            bound_deg_s, wanted_s = 1.15 * speed_deg_s, 1.5 * needed_s
        return measured

    async def run(self, step: int, angle_deg: float, duration_s: float) -> StepResponse:
        """Run towards the start and beyond it, or undo a run that the reading did not show."""
        if self.is_slow_mode:
            await self._link.require_slow_mode(True)
        direction = -self._unseen_direction or (-1 if angle_deg > 0 else 1) * (self.sign or 1)
        delay_s = min(2 * self.fit.delay_s + 0.05, LONGEST_DELAY_S) if self.fit else LONGEST_DELAY_S
        response = await record_step(
            self._link, self._axis, direction * step, duration_s, self._reach_deg + abs(angle_deg), delay_s
        )
        self._unseen_direction = 0 if response.has_moved else direction
        return response

    async def _check_sign(self, response: StepResponse) -> None:
        sign = 1 if response.step * response.angle_deg[-1] > 0 else -1
        if sign == -self.sign:
            raise Code.HEAD_MOVES_ITSELF.error(axis=self._axis.name)
        if not self.sign:
            self.sign = sign
            await self.fence()

    async def fence(self) -> None:
        """Should this program be killed in mid-run, the camera's own limits stop the head."""
        await self._axis.fence(self._link, -1.2 * self._reach_deg * self.sign, 1.2 * self._reach_deg * self.sign)


def _coarseness_deg_s(speeds_deg_s: list[float], max_speed_deg_s: float) -> float:
    """The root mean square distance from a speed within the limit to the nearest step within it."""
    steps = np.array([0.0, *(speed for speed in speeds_deg_s if speed <= max_speed_deg_s)])
    wanted = np.linspace(0, max_speed_deg_s, 200)[:, None]
    return float(np.sqrt((np.abs(wanted - steps).min(axis=1) ** 2).mean()))
