"""Zero, sign and scale of a head, from its readings while it points at known places on the court. No I/O."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.rigs.calibration.scale import SCALE_TOLERANCE
from tioc_ros.rigs.link import DataSheet

LEAST_SPREAD_DEG = 15.0
WORST_MISS_DEG = 2.0
POINTING_TOLERANCE = 0.02
LEAST_DEPTH_RATIO = 1.25
HEIGHT_M = (1.0, 40.0)
LEVEL_WEIGHT = 0.03
"""A head is taken to be level, but a degree off level counts only as much as this much of a degree in aim."""


class LandmarkReading(NamedTuple):
    """The camera's pan and tilt readings with a point of the court in the middle of its picture."""

    x_m: float
    y_m: float
    counts: float
    tilt_counts: float = 0.0


class Alignment(NamedTuple):
    """counts = zero_counts + counts_per_degree × pan, with pan positive to the true right of the court's centre."""

    counts_per_degree: float
    zero_counts: float


def check_landmarks(viewpoint: Viewpoint, landmarks: Sequence[tuple[float, float]]) -> None:
    """Refuse landmarks that cannot give a scale, before anyone is asked to point at them."""
    if len(landmarks) < 2 or np.ptp(viewpoint.pan_to(*np.array(landmarks).T)) < LEAST_SPREAD_DEG:
        raise Code.SIGHTING_FAILED.error(cause=f"--sight needs two landmarks at least {LEAST_SPREAD_DEG:g} deg apart")


def align(viewpoint: Viewpoint, seen: Sequence[LandmarkReading], given: float | None, sheet: DataSheet) -> Alignment:
    """Fit a line through the readings. It must agree with a `given` scale, and overrules the data sheet's."""
    x_m, y_m, counts, _ = np.array(sorted(seen, key=lambda one: viewpoint.pan_to(one.x_m, one.y_m)), dtype=float).T
    pans_deg = viewpoint.pan_to(x_m, y_m)
    if np.ptp(counts) == 0:
        raise Code.SIGHTING_FAILED.error(
            cause="the head did not turn between the landmarks, or it does not report its true pan"
        )

    def slope(readings: Floats) -> float:
        return float(np.polyfit(pans_deg, readings, 1)[0])

    def fits(scale: float, readings: Floats, tolerance: float) -> bool:
        return abs(abs(slope(readings) / scale) - 1) <= tolerance

    span = float(np.ptp(sheet.reading_range)) if sheet.reading_range else 0.0
    claims = [abs(claim) for claim in ([given] if given else [sheet.counts_per_degree, span / 360]) if claim]
    # A claim that the landmarks bear out is more exact than they are.
    scale = next((one for one in claims if fits(one, counts, SCALE_TOLERANCE if given else POINTING_TOLERANCE)), None)
    for claim in claims:
        # An endless head's reading wraps round, perhaps between two landmarks.
        unwrapped = np.unwrap(counts, period=360 * claim)
        if not scale and np.abs(unwrapped - counts).max() > claim and fits(claim, unwrapped, SCALE_TOLERANCE):
            scale, counts = claim, unwrapped
    if given and not scale:
        raise Code.SCALE_DISPUTED.error(
            source="the landmarks", found=f"{abs(slope(counts)):.4g}", given=f"{abs(given):.4g}"
        )
    if not scale and len(counts) == 2 and np.ptp(counts) > span / 2 > 0:
        raise Code.HEAD_FACES_AWAY.error()
    scale = float(np.copysign(scale or slope(counts), slope(counts)))
    zero_counts = float(np.mean(counts - scale * pans_deg))
    miss_deg = np.abs((counts - zero_counts) / scale - pans_deg).max()
    if len(counts) > 2 and miss_deg > WORST_MISS_DEG:
        raise Code.SIGHTING_FAILED.error(cause=f"the landmarks disagree by {miss_deg:.1f} deg")
    return Alignment(scale, zero_counts)


class Height(NamedTuple):
    """true tilt = zero_tilt_deg + (counts - the level reading) / counts_per_degree."""

    z_m: float
    zero_tilt_deg: float
    counts_per_degree: float


def find_height(
    viewpoint: Viewpoint, seen: Sequence[LandmarkReading], z_m: float | None, scale: float | None, level_counts: float
) -> Height:
    """Fit the tilt to floor points. A nearer one overrules the sign of `scale`, and with `z_m` gives its size."""
    x_m, y_m, _, counts = np.array(seen, dtype=float).T
    ranges_m, counts = np.hypot(x_m - viewpoint.x_m, y_m - viewpoint.y_m), counts - level_counts

    def true_deg(height_m: float) -> Floats:
        return np.asarray(-np.degrees(np.arctan2(height_m, ranges_m)))

    if ranges_m.max() >= LEAST_DEPTH_RATIO * ranges_m.min():
        if not np.ptp(counts):
            raise Code.SIGHTING_FAILED.error(cause="the head did not tilt between a near and a far landmark")
        slope = float(np.polyfit(true_deg(z_m or HEIGHT_M[0]), counts, 1)[0])
        if scale and scale * slope < 0 and np.ptp(counts) < WORST_MISS_DEG * abs(scale):
            raise Code.SIGHTING_FAILED.error(cause="the head did not look further down at the nearer landmark")
        scale = float(np.copysign(scale, slope)) if scale else slope if z_m else None
    if not scale:
        raise InputError("the size of a degree of tilt is unknown; add --sight X Y Z, or --tilt-counts-per-degree N")
    readings_deg = counts / scale

    def misses_deg(height_m: Floats) -> Floats:
        zeros_deg = true_deg(height_m[0]) - readings_deg
        return np.append(zeros_deg - zeros_deg.mean(), LEVEL_WEIGHT * zeros_deg.mean())

    if z_m is None:
        if_level_m = np.mean(ranges_m * np.tan(np.radians(-readings_deg)))
        z_m = float(least_squares(misses_deg, [np.clip(if_level_m, 0.1, HEIGHT_M[1])]).x[0])
        if not HEIGHT_M[0] <= z_m <= HEIGHT_M[1]:
            raise Code.SIGHTING_FAILED.error(cause="the head does not look down on the court's centre spot")
    if (miss_deg := np.abs(misses_deg(np.array([z_m]))[:-1]).max()) > WORST_MISS_DEG:
        raise Code.SIGHTING_FAILED.error(cause=f"the landmarks' tilts disagree by {miss_deg:.1f} deg")
    return Height(z_m, float(np.mean(true_deg(z_m) - readings_deg)), scale)
