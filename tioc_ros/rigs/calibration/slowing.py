"""Many cameras slow their pan and tilt as they zoom in. This measures by how much, at each reading of the zoom."""

import logging
from contextlib import suppress
from typing import Any

import numpy as np

from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.rigs.axis_settings import read_axis
from tioc_ros.rigs.calibration.speeds import Runs, Table
from tioc_ros.rigs.calibration.step_response import LONGEST_DELAY_S, record_step, stopped_afterwards
from tioc_ros.rigs.link import Link, LinkError
from tioc_ros.settings.head import listed
from tioc_ros.settings.resolved import Settings

FIRST_RUN_S, LONGEST_RUN_S, TRIES, NEAR_PERCENT = 0.6, 6.0, 6, 1.0
STOPS_PERCENT, PROBE_PERCENT, TABLE_PERCENT = (8, 16, 25, 37, 50, 62, 75, 87, 100), 75, 50
PAN_DEG_S, PAN_S = 10.0, 1.5
UNSLOWED_SHARE = 0.85

log = logging.getLogger(__name__)


class Zoomer:
    """Moves a zoom of which nothing is known yet, in percent of its travel. Use it within `stopped_afterwards`."""

    def __init__(self, link: Link, wide_counts: float, tele_counts: float) -> None:
        self._link, self._percent_s = link, 0.0
        self._axis = HeadAxis.unmeasured("zoom", (tele_counts - wide_counts) / 100, wide_counts)

    @classmethod
    async def of(cls, link: Link) -> "Zoomer | None":
        with suppress(LinkError):
            await link.position("zoom")
            if ends := (await link.data_sheet("zoom")).reading_range:
                return cls(link, *ends)
        return None

    async def percent(self) -> float:
        return (await self._axis.read(self._link)).angle_deg

    async def go_to(self, percent: float) -> float:
        """Go as near as the zoom will, and return its reading in counts."""
        shares = self._link.step_shares["zoom"]
        step = int(np.argmin(np.abs(np.array(shares) - 0.5))) + 1
        for _ in range(TRIES):
            if abs(off := percent - await self.percent()) < NEAR_PERCENT:
                break
            run_s = min(abs(off) / self._percent_s, LONGEST_RUN_S) if self._percent_s else FIRST_RUN_S
            run = await record_step(self._link, self._axis, step if off > 0 else -step, run_s, np.inf, LONGEST_DELAY_S)
            if not run.has_moved:
                break
            self._percent_s = max(self._percent_s, abs(run.mean_speed_deg_s))
        return await self._link.position("zoom")


async def measure_slowing(link: Link, settings: Settings, zoomer: Zoomer) -> dict[str, Any]:
    """Return the settings of a pan that slows, given its speeds at the wide end. The zoom is left there."""
    pan = read_axis(settings, "pan")._replace(zero_counts=await link.position())
    runs = Runs(link, pan, sign=1, is_slow_mode=settings.head.slow_mode)
    speeds_deg_s = {step: speed for step, speed in pan.usable_steps().items() if speed > 0}
    step = min(speeds_deg_s, key=lambda one: abs(speeds_deg_s[one] - PAN_DEG_S))

    async def share_at(percent: float) -> tuple[float, float]:
        counts = await zoomer.go_to(percent)
        run = await runs.run(step, (await pan.read(link)).angle_deg, PAN_S)
        return counts, float(np.clip(abs(run.mean_speed_deg_s) / speeds_deg_s[step], 0.01, 1.0))

    found, table = {}, Table([], list(pan.speeds_deg_s))
    async with stopped_afterwards(link, runs.is_slow_mode):
        await runs.fence()
        shares = {await link.position("zoom"): 1.0}
        if (await share_at(PROBE_PERCENT))[1] < UNSLOWED_SHARE:
            log.info("The camera slows its pan as it zooms in; measuring that.")
            shares |= dict([await share_at(percent) for percent in reversed(STOPS_PERCENT)])
            # Steps that are too fast at the wide end are of use further in, and safe to measure there.
            share = (await share_at(TABLE_PERCENT))[1]
            slowed = await runs.measure_table([share * speed for speed in pan.speeds_deg_s])
            found = {
                "head.speeds_deg_s": listed((speed / share for speed in slowed.speeds_deg_s), 3),
                "head.slowing_counts": listed(sorted(shares)),
                "head.slowing_shares": listed((shares[counts] for counts in sorted(shares)), 3),
            }
        await zoomer.go_to(0.0)
        await runs.go_to(0.0, table)
    return found
