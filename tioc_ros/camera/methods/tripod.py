"""Estimates from a lesson where the operator stood, and which way zero pan faced.

A far camera that follows all the way pans just like a near one that holds back, so the place cannot be measured. A head
elsewhere needs only the point on the court that each pan looks at. Operators of basketball swing about as far as the
players do, so the place is fitted to make that true.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from tioc_ros.angles import wrapped_deg
from tioc_ros.arrays import Floats
from tioc_ros.camera.features.presence import bin_span_deg, mean_bearing_deg
from tioc_ros.camera.world.field import on_court
from tioc_ros.camera.world.recording import Demonstration, Detections, Players, played_s
from tioc_ros.camera.world.shot import angles_of, geometry_of, shots_along
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court, Mount
from tioc_ros.settings.resolved import Settings

_RANGE_MARGIN_DEG = 2.0
_SAME_ZERO_DEG = 5.0
# The distance of a basket from its baseline.
_BASKET_INSET_M = 1.6
# The aim's distance from the halfway line, over the players'. Real and modelled operators gave 1.01 to 1.13.
_SWING = 1.04
_QUANTILES = np.linspace(0.05, 0.95, 37)
# How far a place may misjudge the aim, as a share of the aim's spread, and still be believed.
_TOLERANCES = {"assumed": 0.05, "the head's": 0.1, "stated": 0.3}
_log = logging.getLogger(__name__)


class Tripod(NamedTuple):
    court: Court
    """With the operator's place."""
    zero_bearing_deg: float
    source: Literal["stated", "the head's", "estimated", "assumed"]


def locate_tripod(demonstrations: Sequence[Demonstration], settings: Settings) -> Tripod:
    """Return the first known place that fits the lesson, or else the place that fits it best."""
    court, candidates = settings.court, _candidates(demonstrations, settings)
    if not settings.checks.place:
        return candidates[0]
    pan_deg, aim_m, correlation = _matched_quantiles(demonstrations, court)
    both_ends = correlation > 0.5 and aim_m[2] < 0.4 * court.length_m and aim_m[-3] > 0.6 * court.length_m
    if court.sport != "basketball" or not both_ends:
        if candidates[0].source == "assumed" and settings.mount.y_m is not None:
            raise InputError(
                "the lesson was not filmed with the head at mount.*, and does not show where the operator stood: that "
                "takes basketball at both ends. Set court.camera_x_m and court.camera_y_m to the tripod's place"
            )
        return candidates[0]
    # The sampling error to allow, enough for 9 lessons of 10. It is more for an operator who strays from the players.
    chance = 5 * np.sqrt((1 - correlation**2) / played_s(demonstrations))
    fitted = _fit(pan_deg, aim_m, court, chance)
    looked_m = fitted.aim_x_m(pan_deg, court.width_m / 2)
    for one in candidates:
        view = Viewpoint.of(one.court, one.zero_bearing_deg)
        error = np.sqrt(np.mean((view.aim_x_m(pan_deg, court.width_m / 2) - looked_m) ** 2)) / looked_m.std()
        if error < _TOLERANCES[one.source] + chance:
            return one._replace(source="estimated") if one.source == "assumed" else one
    x_m, y_m = round(fitted.x_m, 2), round(fitted.y_m, 2)
    _log.warning(
        "The pan does not fit an operator at x = %g m, y = %g m. The model takes x = %.1f m, y = %.1f m, which does. "
        "If you know the place, set court.camera_x_m and court.camera_y_m; checks.place: false keeps it as stated.",
        *(court.camera_x_m, court.camera_y_m, x_m, y_m),
    )
    return Tripod(replace(court, camera_x_m=x_m, camera_y_m=y_m), fitted.zero_bearing_deg, "estimated")


def _candidates(demonstrations: Sequence[Demonstration], settings: Settings) -> list[Tripod]:
    """Return the known places at which the operator may have stood, likeliest first.

    A rig file gives the head's place as the operator's too, which holds only for a lesson filmed with that head.
    """
    court, mount = settings.court, settings.mount
    at_head = (court.camera_x_m, court.camera_y_m) == (mount.x_m, mount.y_m)
    given = Tripod(court, _estimate_zero_bearing_deg(demonstrations, court), "assumed")
    if "court.camera_y_m" in settings.given and not (at_head and settings.checks.place):
        given = given._replace(source="stated")
        if not at_head:
            return [given]
    if mount.x_m is None or mount.y_m is None or mount.y_m > 0 or mount.zero_bearing_deg is None:
        return [given]
    head = replace(court, camera_x_m=mount.x_m, camera_y_m=mount.y_m, camera_z_m=mount.z_m or court.camera_z_m)
    # A tripod may stand in the head's place with a zero of its own.
    if abs(wrapped_deg(mount.zero_bearing_deg - _estimate_zero_bearing_deg(demonstrations, head))) > _SAME_ZERO_DEG:
        return [given]
    return [Tripod(head, mount.zero_bearing_deg, "the head's"), given]


def _matched_quantiles(demonstrations: Sequence[Demonstration], court: Court) -> tuple[Floats, Floats, float]:
    """Return pans, the x that each is taken to look at, and the pan's correlation with the players.

    They are paired by rank, which is blind to the operator's lead or lag.
    """
    x_m = np.concatenate([_mean_x_m(shown.players, court) for shown in demonstrations])
    pan_deg = np.concatenate([shown.pan.at(shown.players.time_s) for shown in demonstrations])
    seen = ~np.isnan(x_m)
    if seen.sum() < len(_QUANTILES) or not np.ptp(x_m[seen]) or np.ptp(pan_deg[seen]) < _SAME_ZERO_DEG:
        return np.empty(0), np.empty(0), 0.0
    pairs = pan_deg[seen], court.length_m / 2 + _SWING * (x_m[seen] - court.length_m / 2)
    pan_deg, aim_m = np.quantile(pairs, _QUANTILES, axis=1).T
    return pan_deg, aim_m, float(np.corrcoef(pairs)[0, 1])


def _mean_x_m(players: Players, court: Court) -> Floats:
    if not isinstance(players, Detections):
        return Viewpoint.of(court).aim_x_m(mean_bearing_deg(players, court), court.width_m / 2)
    playing, count = on_court(players.people, court), len(players.time_s)
    frame = np.repeat(np.arange(count), players.counts)[playing]
    people = np.bincount(frame, minlength=count)
    return np.asarray(np.bincount(frame, players.people[playing, 0], count) / np.where(people, people, np.nan))


def _fit(pan_deg: Floats, aim_m: Floats, court: Court, chance: float) -> Viewpoint:
    middle_m, line_m = court.length_m / 2, court.width_m / 2

    def misses_m(values: Floats) -> Floats:
        view = Viewpoint(*values)
        # The place along the court shows only in a slight curve, so it is drawn gently to the halfway line.
        return np.append(view.aim_x_m(pan_deg, line_m) - aim_m, 3 * chance * (view.x_m - middle_m))

    y_m = np.clip(line_m - np.ptp(aim_m) / 2 / np.tan(np.radians(min(np.ptp(pan_deg), 160) / 2)), -199, -0.1)
    start = middle_m, y_m, np.mean(Viewpoint(middle_m, y_m).pan_to(aim_m, line_m) - pan_deg)
    bounds = [-middle_m, -200, -np.inf], [3 * middle_m, 0, np.inf]
    return Viewpoint(*least_squares(misses_m, start, bounds=bounds).x.tolist())


def _estimate_zero_bearing_deg(demonstrations: Sequence[Demonstration], court: Court) -> float:
    """Return the bearing of zero pan, taking it that the operator faces the players about as often left as right."""
    bearing_deg = np.concatenate([mean_bearing_deg(shown.players, court) for shown in demonstrations])
    pan_deg = np.concatenate([shown.pan.at(shown.players.time_s) for shown in demonstrations])
    seen = ~np.isnan(bearing_deg)
    if not seen.any():
        return 0.0
    bearing_deg, middle_deg = bearing_deg[seen], bin_span_deg(court).mean()
    # Operators lean in or out at both ends alike, so each end counts the same however long play stays there.
    ends = [end for end in (bearing_deg < middle_deg, bearing_deg >= middle_deg) if end.any()]
    return float(np.mean([np.median((bearing_deg - pan_deg[seen])[end]) for end in ends]))


def operator_view(demonstrations: Sequence[Demonstration], tripod: Tripod, mount: Mount) -> Viewpoint:
    """Return the operator's viewpoint. Zero tilt is the head's, or else puts the median aim on the long axis."""
    view = Viewpoint.of(tripod.court, tripod.zero_bearing_deg)
    tracks = [shown.pan for shown in demonstrations if shown.pan.tilt_deg is not None]
    if not tracks:
        return view
    if tripod.source == "the head's" and mount.zero_tilt_deg is not None:
        return replace(view, zero_tilt_deg=mount.zero_tilt_deg)
    pan_deg, tilt_deg = (np.concatenate([one.angles()[name] for one in tracks]) for name in ("pan_deg", "tilt_deg"))
    geometry, zeros = geometry_of(tripod.court, view), np.zeros(len(pan_deg))
    true_deg = angles_of(shots_along(pan_deg, zeros, zeros, geometry), geometry, 0.0)[1]
    return replace(view, zero_tilt_deg=float(np.median(true_deg - tilt_deg)))


def pan_range_deg(
    demonstrations: Sequence[Demonstration], court: Court, zero_bearing_deg: float
) -> tuple[float, float]:
    """Return the pans that the operator used, widened to both baskets, which a short recording may never visit."""
    used_deg = [extreme(shown.pan.pan_deg) for shown in demonstrations for extreme in (np.min, np.max)]
    baskets_m = np.array([_BASKET_INSET_M, court.length_m - _BASKET_INSET_M])
    baskets_deg = Viewpoint.of(court).pan_to(baskets_m, court.width_m / 2) - zero_bearing_deg
    reach_deg = np.r_[used_deg, baskets_deg]
    return float(reach_deg.min() - _RANGE_MARGIN_DEG), float(reach_deg.max() + _RANGE_MARGIN_DEG)
