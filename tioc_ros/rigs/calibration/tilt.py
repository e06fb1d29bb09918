"""Measures a head's tilt: its speeds from short runs, and its height and zero from points on the floor."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.rigs.axis import ACCEL_HEADROOM, HeadAxis
from tioc_ros.rigs.axis_settings import LIMIT_SETTINGS, limit_settings, read_axis, too_fast
from tioc_ros.rigs.calibration.landmarks import LandmarkReading, find_height
from tioc_ros.rigs.calibration.speeds import REACH_DEG, Runs
from tioc_ros.rigs.calibration.step_response import stopped_afterwards
from tioc_ros.rigs.link import Link
from tioc_ros.settings.head import listed
from tioc_ros.settings.resolved import Settings


async def calibrate_tilt(
    link: Link, settings: Settings, viewpoint: Viewpoint, seen: Sequence[LandmarkReading]
) -> dict[str, Any]:
    """Return the tilt's settings, given the pan's. It raises InputError if the tilt cannot be used."""
    head, sheet, z_m = settings.head, await link.data_sheet("tilt"), settings.mount.z_m
    # VISCA, which names no range for its readings, counts the tilt as it does the pan.
    claim = head.tilt_counts_per_degree or (sheet.counts_per_degree if sheet.reading_range else head.counts_per_degree)
    size = abs(claim or find_height(viewpoint, seen, z_m, None, sheet.level_counts).counts_per_degree)
    start = await link.position("tilt")
    # A head often looks down as far as it can, so the runs lie towards the level.
    middle = np.mean(sheet.reading_range) if sheet.reading_range and not sheet.counts_per_degree else sheet.level_counts
    origin = start + float(np.clip(middle - start, -REACH_DEG["tilt"] * size, REACH_DEG["tilt"] * size))
    tilt = read_axis(settings, "tilt")._replace(counts_per_degree=size, zero_counts=origin, sign=1)
    runs = Runs(link, tilt, is_slow_mode=head.slow_mode)
    async with stopped_afterwards(link, head.slow_mode):
        table = await runs.measure_table()
        await runs.go_to((start - origin) / size, table, 4)
        own_scale = runs.sign * size
        height = find_height(viewpoint, seen, z_m, -own_scale if head.reversed else own_scale, sheet.level_counts)
        found = {
            "head.tilt_counts_per_degree": float(f"{height.counts_per_degree:.6g}"),
            "head.tilt_zero_counts": float(f"{sheet.level_counts:.6g}"),
            "head.tilt_reversed": height.counts_per_degree * own_scale < 0,
            "head.tilt_speeds_deg_s": listed(table.speeds_deg_s, 3),
            "head.tilt_accel_deg_s2": round(runs.timing(table.responses).accel_deg_s2, 1),
            "mount.z_m": round(height.z_m, 2),
            "mount.zero_tilt_deg": round(height.zero_tilt_deg, 2),
        }
        tilt = read_axis(settings.changed(found), "tilt")
        # A camera refuses a limit beyond its reach, which shows where that ends.
        await tilt.fence(link, tilt.low_deg, tilt.high_deg)
        tilt = await tilt.narrowed_to_camera(link)
    first_deg, last_deg = sorted(map(tilt.degrees, sheet.reading_range or (-math.inf, math.inf)))
    low_deg, high_deg = round(max(tilt.low_deg, first_deg), 1), round(min(tilt.high_deg, last_deg), 1)
    return found | keepable_limits(settings, tilt._replace(low_deg=low_deg, high_deg=high_deg))


def keepable_limits(settings: Settings, axis: HeadAxis) -> dict[str, float]:
    """Return the settings of a measured axis's limits, lowered to what its motor can do."""
    if axis.slowest_deg_s() > axis.max_speed_deg_s:
        # Only the default speed limit of the tilt or the zoom gives way to a motor that cannot go so slowly.
        if axis.name == "pan" or LIMIT_SETTINGS[axis.name][2] in settings.given:
            raise too_fast(axis)
        axis = axis._replace(max_speed_deg_s=math.floor(axis.slowest_deg_s()) + 1.0)
    accel_deg_s2 = min(axis.max_accel_deg_s2, round(axis.accel_deg_s2 / ACCEL_HEADROOM, 1))
    return limit_settings(axis._replace(max_accel_deg_s2=accel_deg_s2))
