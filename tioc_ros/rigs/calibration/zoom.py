"""Measures a zoom: its field of view at each reading, which no camera reports, and its motor's speeds."""

import asyncio
import logging
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.rigs.axis import SLOWEST_REFRESH_S
from tioc_ros.rigs.axis_settings import read_axis
from tioc_ros.rigs.calibration.speeds import REACH_DEG, Runs, Table
from tioc_ros.rigs.calibration.step_response import stopped_afterwards
from tioc_ros.rigs.calibration.tilt import keepable_limits
from tioc_ros.rigs.lens import field_of_view_deg, focal_length
from tioc_ros.rigs.link import DataSheet, Link, LinkError
from tioc_ros.settings.head import LensAngles, listed
from tioc_ros.settings.resolved import Settings

Asker = Callable[[str], None]
"""Returns once someone has done what the sentence asks."""

EDGE = "pan until that spot touches the picture's left or right edge."
TASKS = [
    "Zoom in on a small, far spot, and centre the picture on it.",
    f"Zoom right out, and {EDGE}",
    *[f"Zoom in until things look about half as large again, and {EDGE}"] * 4,
]
CURVE_POINTS = 13
END_SHARE = 0.02
FASTEST_OF_LIMIT = 3.0
"""A step that is too fast at the wide end is of use further in."""
EVEN_SPEED_RATIO = 1.3

log = logging.getLogger(__name__)


async def calibrate_zoom(link: Link, settings: Settings, ask: Asker | None) -> dict[str, Any]:
    """Return the zoom's settings, given the pan's and any tilt's. It raises InputError if the zoom cannot be used."""
    try:
        start, sheet = await link.position("zoom"), await link.data_sheet("zoom")
    except LinkError as error:
        raise InputError("the camera does not report a zoom") from error
    found: dict[str, Any] = {}
    if ask or not settings.head.zoom_counts or settings.lens != LensAngles():
        counts, focals = await _sighted(link, settings, sheet, ask) if ask else _from_data_sheet(sheet, settings.lens)
        found = {"head.zoom_counts": listed(counts), "head.zoom_fov_deg": listed(field_of_view_deg(focals), 4)}
    widest_deg = min(settings.changed(found).head.numbers("zoom_fov_deg")[0], 170.0)
    found["zoom.max_deg"] = settings.given.get("zoom.max_deg", widest_deg)
    zoom = read_axis(settings.changed(found), "zoom")
    size, origin_deg = abs(zoom.counts_per_degree), max(widest_deg - 1.2 * REACH_DEG["zoom"], widest_deg / 2)
    origin = zoom.zero_counts + origin_deg * zoom.counts_per_degree
    zoom = zoom._replace(zero_counts=origin, max_speed_deg_s=FASTEST_OF_LIMIT * zoom.max_speed_deg_s)
    runs = Runs(link, zoom, sign=1)
    async with stopped_afterwards(link, from_slow_mode=False):
        table = await runs.measure_table()
        await _check_even_speed(runs, table, (widest_deg - origin_deg) / 2)
        await runs.go_to(min(zoom.degrees(start), widest_deg - origin_deg - 1), table, 4)
    fit = runs.timing(table.responses)
    found |= {
        "head.zoom_speeds": listed((speed * size for speed in table.speeds_deg_s), 3),
        "head.zoom_accel": float(f"{fit.accel_deg_s2 * size:.3g}"),
        "head.zoom_delay_s": round(fit.delay_s, 3),
    }
    return found | keepable_limits(settings, read_axis(settings.changed(found), "zoom"))


def _from_data_sheet(sheet: DataSheet, lens: LensAngles) -> tuple[Floats, Floats]:
    """Return readings, and the focal length at each."""
    wide_deg = lens.wide_deg or sheet.wide_deg
    if wide_deg and sheet.magnifications and not lens.tele_deg:
        counts, magnifications = np.array(sheet.magnifications).T
        return counts, magnifications * focal_length(wide_deg)
    if not (wide_deg and lens.tele_deg and sheet.reading_range):
        raise InputError("its field of view is unknown; add --measure-lens, or the data sheet's --wide DEG --tele DEG")
    log.warning(Code.LENS_ESTIMATED.fault())
    # Of the lenses in Sony's manuals, none zooms much faster than by equal ratios. So play is not cut off.
    ends = focal_length(np.array([wide_deg, lens.tele_deg]))
    return np.linspace(*sheet.reading_range, CURVE_POINTS), np.geomspace(ends[0], ends[1], CURVE_POINTS)


async def _sighted(link: Link, settings: Settings, sheet: DataSheet, ask: Asker) -> tuple[Floats, Floats]:
    """Return readings and their focal lengths, measured by a person and extended to the tele end.

    The pan that takes a spot from the picture's centre to its edge gives half the field of view.
    """
    pan, tilt, poses = read_axis(settings, "pan"), read_axis(settings, "tilt"), []
    for task in TASKS:
        await link.close()
        ask(task)
        await link.open()
        await asyncio.sleep(SLOWEST_REFRESH_S)
        seen = await link.positions(["pan", "zoom"])
        tilt_deg = (tilt.degrees(seen["tilt"]) if tilt.speeds_deg_s else 0.0) + (settings.mount.zero_tilt_deg or 0.0)
        poses.append((math.radians(pan.degrees(seen["pan"])), math.radians(tilt_deg), seen["zoom"]))
    spot_pan, spot_tilt, _ = poses[0]
    pans, tilts, counts = np.array(sorted(poses[1:], key=lambda pose: pose[2])).T
    sideways = np.abs(np.cos(spot_tilt) * np.sin(spot_pan - pans))
    ahead = np.cos(spot_tilt) * np.cos(spot_pan - pans) * np.cos(tilts) + np.sin(spot_tilt) * np.sin(tilts)
    first, last = sheet.reading_range or (0.0, 1.0)
    if counts[0] > first + END_SHARE * (last - first):
        raise InputError("it was not zoomed right out when asked; try --measure-lens again")
    if min(sideways.min(), ahead.min(), np.diff(counts).min()) <= 0 or np.diff(ahead / sideways).min() <= 0:
        raise InputError("the picture did not narrow from each zoom to the next; try --measure-lens again")
    focals = ahead / sideways
    if counts[-1] >= last:
        return counts, focals
    growth = (focals[-1] / focals[-2]) ** ((last - counts[-1]) / (counts[-1] - counts[-2]))
    tele = focal_length(settings.lens.tele_deg) if settings.lens.tele_deg else focals[-1] * growth
    rest_counts, rest = np.linspace(counts[-1], last, 4)[1:], np.geomspace(focals[-1], tele, 4)[1:]
    return np.append(counts, rest_counts), np.append(focals, rest)


async def _check_even_speed(runs: Runs, table: Table, apart_deg: float) -> None:
    """The servo takes each step for one speed of the reading, all along the zoom."""
    step, speeds = next(step for step, speed in enumerate(table.speeds_deg_s, 1) if speed), []
    for place_deg in (-apart_deg, apart_deg):
        await runs.go_to(place_deg, table)
        speeds.append(abs((await runs.run(step, place_deg, 1.5)).mean_speed_deg_s))
    if max(speeds) > EVEN_SPEED_RATIO * min(speeds):
        raise InputError("its reading does not change at an even speed")
