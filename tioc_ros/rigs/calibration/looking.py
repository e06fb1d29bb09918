"""Finds a head's place, scales, lens and picture delay by matching its own picture with the wide camera's."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tioc_ros import progress
from tioc_ros.faults import Code, FaultError
from tioc_ros.rigs.axis import HeadAxis
from tioc_ros.rigs.axis_settings import read_axis
from tioc_ros.rigs.calibration.landmarks import LandmarkReading
from tioc_ros.rigs.calibration.scale import USUAL_COUNTS_PER_DEGREE
from tioc_ros.rigs.calibration.slowing import Zoomer
from tioc_ros.rigs.calibration.speeds import DEAD_ZONE_SHARE, REACH_DEG, Runs, Table
from tioc_ros.rigs.calibration.step_response import LONGEST_DELAY_S, record_step, stopped_afterwards
from tioc_ros.rigs.lens import field_of_view_deg, focal_length
from tioc_ros.rigs.link import Link, RefusedError, now_s
from tioc_ros.settings.head import listed
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import TimedPicture
from tioc_ros.video.picture import Picture, shrunk
from tioc_ros.vision.head_pose import Look, Pose, is_upside_down, located, refined
from tioc_ros.vision.room import Room, magnification, match_size, slide

POLL_S, FIRST_DELAY_S, PATIENCE_S = 0.03, 1.5, 12.0
NUDGE_S, NUDGES, SEEN_DEG, ENOUGH_DEG = 1.0, 8, 0.15, 2.5
SURVEY_DEG_S, TIMING_DEG = 5.0, 4.0
SURVEY_DEG = ((0.0, -4.0), (-22.0, -4.0), (22.0, 4.0))
"""Pans and tilts about the middle of the court."""
LOWEST_TILT_DEG = -15.0
"""Many heads that stand upright cannot look much further down."""
_MOUNT = ("x_m", "y_m", "z_m", "zero_tilt_deg")
LENS_STOPS, LEAST_LENS_STOPS, NARROWEST_DEG = 17, 4, 5.0


class Cameras(NamedTuple):
    """What the wide camera sees, and a function that takes the head's newest picture, if there is a new one."""

    room: Room
    take: Callable[[], TimedPicture | None]


class _Mover(NamedTuple):
    """An axis whose scale is known roughly. Its zero is the middle of the survey."""

    axis: HeadAxis
    runs: Runs
    table: Table


class Survey:
    """Call `run` once. Between its timed runs the head rests, so a picture that fails cannot leave it turning."""

    def __init__(self, link: Link, settings: Settings, cameras: Cameras) -> None:
        self._link, self._settings, self._room, self._take = link, settings, *cameras
        self._is_upside_down, self._delay_s = False, FIRST_DELAY_S
        self._movers: dict[str, _Mover] = {}
        self._start: dict[str, float] = {}

    async def run(self, has_tilt: bool, zoomer: Zoomer | None) -> tuple[dict[str, Any], list[LandmarkReading]]:
        """Return settings, and the readings with which the head would face the court's corners and centre."""
        room, court = self._room, self._room.court
        self._is_upside_down = await asyncio.to_thread(is_upside_down, room, await self._picture())
        first = Look(await self._picture())
        if not (pose := await asyncio.to_thread(located, room, first.picture, room.view.position_m)):
            raise Code.LOOKING_FAILED.error(
                cause="the head's picture does not show the court that the wide camera sees"
            )
        self._start = await self._link.positions(["pan"])
        async with stopped_afterwards(self._link, from_slow_mode=False):
            await self._link.require_slow_mode(False)
            await self._learn_to_move(pose, has_tilt)
            self._delay_s = await self._picture_delay_s(self._movers["pan"])
            pose = await self._look_around(first, pose)
            # The middle of the far line shows both the floor and the wall.
            await self._go_to(0.0, 4.0)
            found = await self._lens(pose, zoomer) if zoomer else {}
            await self._go_to(0.0, 0.0)
        found |= {"head.picture_delay_s": round(self._delay_s, 3), "head.picture_upside_down": self._is_upside_down}
        place = pose.x_m, pose.y_m, max(pose.z_m, 1.0), pose.tilt_deg
        found |= {f"mount.{name}": round(one, 2) for name, one in zip(_MOUNT, place, strict=True)}
        scales = {"pan": 0.0, "tilt": 0.0} | {name: one.axis.counts_per_degree for name, one in self._movers.items()}
        found["head.counts_per_degree"] = scales["pan"] / pose.pan_gain
        if scales["tilt"]:
            found["head.tilt_counts_per_degree"] = scales["tilt"] / pose.tilt_gain
        spots_m = np.array([(0, 0), (1, 0), (0, 1), (1, 1), (0.5, 0.5)]) * (court.length_m, court.width_m)
        start, scale = np.array([self._start["pan"], self._start.get("tilt", 0.0)]), np.array([*scales.values()])
        return found, [LandmarkReading(*spot, *(start + scale * pose.turn_to(*spot))) for spot in spots_m]

    async def _learn_to_move(self, pose: Pose, has_tilt: bool) -> None:
        pan_deg, tilt_deg = pose.turn_to(self._room.court.length_m / 2, self._room.court.width_m / 2)
        await self._add_mover("pan", pose, pan_deg)
        if has_tilt:
            # A tilt that fails here fails again in its own calibration, which says why.
            with suppress(FaultError, RefusedError):
                await self._add_mover("tilt", pose, 4 + max(tilt_deg, min(2.0, LOWEST_TILT_DEG - pose.tilt_deg)))

    async def _add_mover(self, name: str, pose: Pose, middle_deg: float) -> None:
        scale, sign = await self._rough_scale(name, pose)
        axis, reach_deg = read_axis(self._settings, name), REACH_DEG[name]
        middle = self._start[name] + scale * float(np.clip(middle_deg, -reach_deg, reach_deg))
        speed_deg_s = min(axis.max_speed_deg_s, SURVEY_DEG_S)
        axis = axis._replace(counts_per_degree=scale, zero_counts=middle, sign=sign, max_speed_deg_s=speed_deg_s)
        runs = Runs(self._link, axis, sign=1)
        await runs.fence()
        self._movers[name] = _Mover(axis, runs, await runs.measure_table())

    async def _rough_scale(self, name: str, pose: Pose) -> tuple[float, int]:
        """Return the counts in a degree to the right or up, and the sign of the step that goes there.

        Nothing says yet how large a count is, so it sends only the lowest steps, for a second at a time.
        """
        link, sheet = self._link, await self._link.data_sheet(name)
        usual = np.ptp(sheet.reading_range) / 360 if sheet.reading_range else USUAL_COUNTS_PER_DEGREE
        steps = [step for step, share in enumerate(link.step_shares[name], 1) if step == 1 or share <= DEAD_ZONE_SHARE]
        for index, step in enumerate(sorted({steps[0], steps[len(steps) // 2], steps[-1]}) * 2):
            before, moved_deg, direction = await self._picture(), 0.0, (-1) ** index
            axis = HeadAxis.unmeasured(name, float(sheet.counts_per_degree or usual), await link.position(name))
            for _ in range(NUDGES):
                await record_step(link, axis, direction * step, NUDGE_S, math.inf, LONGEST_DELAY_S)
                right, down = slide(before, await self._picture()) / focal_length(pose.fov_deg)
                slope = -right / math.cos(math.radians(pose.tilt_deg)) if name == "pan" else down
                last_deg, moved_deg = moved_deg, math.degrees(math.atan(slope))
                if abs(moved_deg) >= ENOUGH_DEG:
                    if not (counts := (await axis.read(link)).angle_deg * axis.counts_per_degree):
                        raise Code.HEAD_STILL.error(axis=name)
                    return counts / moved_deg, direction if moved_deg > 0 else -direction
                if not abs(moved_deg) > abs(last_deg) + SEEN_DEG:
                    break
        raise Code.LOOKING_FAILED.error(cause="the picture does not move with the head; it may be another camera's")

    async def _picture_delay_s(self, pan: _Mover) -> float:
        """Return how much later the picture passes each part of a short turn than the reading does."""
        await pan.runs.go_to(TIMING_DEG / 2, pan.table, 6)
        speeds_deg_s = tuple(pan.table.speeds_deg_s)
        step = max(pan.axis._replace(speeds_deg_s=speeds_deg_s).usable_steps()) or len(speeds_deg_s)
        pictures = [TimedPicture(now_s(), await self._picture())]
        start_s = now_s()
        turning = asyncio.ensure_future(
            pan.runs.run(step, TIMING_DEG / 2, min(TIMING_DEG / speeds_deg_s[step - 1], 2.0))
        )
        try:
            while not (await asyncio.wait([turning], timeout=POLL_S))[0]:
                pictures += filter(None, [self._newest()])
        finally:
            turning.cancel()
            await asyncio.wait([turning])
        turn, end_s = turning.result(), now_s() + FIRST_DELAY_S
        while now_s() < end_s:
            await asyncio.sleep(POLL_S)
            pictures += filter(None, [self._newest()])
        slides = await asyncio.to_thread(
            lambda: np.array([slide(pictures[0].picture, one.picture)[0] for one in pictures])
        )
        shares = slides / slides[-1]
        # The turn counts its times from the reply to its first reading, which it dates halfway through that request.
        passed_s = start_s - turn.time_s[0] * 2 + np.interp(shares, turn.angle_deg / turn.angle_deg[-1], turn.time_s)
        lags_s = (np.array([one.time_s for one in pictures]) - passed_s)[abs(shares - 0.5) < 0.35]
        if not len(lags_s):
            raise Code.LOOKING_FAILED.error(cause="too few pictures come while the head turns")
        return float(np.clip(np.median(lags_s), 0, 3))

    async def _look_around(self, first: Look, pose: Pose) -> Pose:
        looks, found = [first], None
        for goal_deg in SURVEY_DEG:
            turned_deg = await self._go_to(*goal_deg)
            looks.append(Look(await self._picture(), *turned_deg))
            pose = (found := await asyncio.to_thread(refined, self._room, looks, pose)) or pose
        if not found:
            raise Code.LOOKING_FAILED.error(cause="the head's pictures of the court do not fit its readings")
        return found

    async def _go_to(self, *goal_deg: float) -> list[float]:
        """Turn near to a pan and a tilt, and return how far each reading then is from the first look's."""
        turned_deg = []
        for (name, (axis, runs, table)), angle_deg in zip(self._movers.items(), goal_deg, strict=False):
            await runs.go_to(angle_deg, table, 12, near_deg=2.0)
            turned_deg.append((await axis.read(self._link)).angle_deg - axis.degrees(self._start[name]))
        return turned_deg

    async def _lens(self, pose: Pose, zoomer: Zoomer) -> dict[str, Any]:
        """Each picture is matched with the one before, as the wide camera sees too little detail for a close shot."""
        picture = await self._picture()
        counts, focals = [await self._link.position("zoom")], [float(focal_length(pose.fov_deg))]
        for percent in np.linspace(0, 100, LENS_STOPS)[1:]:
            reading, wider, picture = await zoomer.go_to(percent), picture, await self._picture()
            growth = await asyncio.to_thread(magnification, wider, picture)
            if not (growth > 1 and reading > counts[-1]) or field_of_view_deg(focals[-1]) < NARROWEST_DEG:
                break
            counts.append(reading)
            focals.append(focals[-1] * growth)
        await zoomer.go_to(0.0)
        table = {
            "head.zoom_counts": listed(counts),
            "head.zoom_fov_deg": listed(field_of_view_deg(np.array(focals)), 4),
        }
        return table if len(counts) >= LEAST_LENS_STOPS else {}

    async def _picture(self) -> Picture:
        """Wait for a picture that was taken after this call."""
        due_s = now_s() + self._delay_s
        await asyncio.sleep(self._delay_s)
        while now_s() < due_s + PATIENCE_S:
            progress.report("Matching the head's picture with the wide camera's")
            if (newest := self._newest()) and newest.time_s >= due_s:
                return newest.picture
            await asyncio.sleep(POLL_S)
        raise Code.LOOKING_FAILED.error(cause="no picture comes from the head; check its address and password")

    def _newest(self) -> TimedPicture | None:
        if not (newest := self._take()):
            return None
        picture = shrunk(newest.picture, match_size(newest.picture))
        return TimedPicture(newest.time_s, picture[::-1, ::-1] if self._is_upside_down else picture)
