"""Checks that stamps are seconds, and that positions are metres from the near left corner."""

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.field import on_court
from tioc_ros.camera.world.recording import SEQUENCE_GAP_S, Detections
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court

MAX_FRAME_RATE_HZ = 300.0
_METRES_PER_FOOT = 0.3048
_SAMPLED_FRAMES = 150
_MOTION_S = 2.0
_MOTION_M = 0.75
_LEAST_MOVERS = 30
_MARGIN_M = 1.0


def check_stamps(what: str, time_s: Floats, max_rate_hz: float, for_training: bool) -> None:
    """Raise if the usual step between stamps shows that they are not seconds. `what` names them in the message."""
    if len(time_s) < 5:
        return
    steps_s = np.diff(time_s)
    usual_s = float(np.median(steps_s))
    if usual_s > 1.01 * SEQUENCE_GAP_S:
        raise InputError(
            f"the stamps of {what} are typically {usual_s:g} s apart, and a pause of over {SEQUENCE_GAP_S:g} s ends a "
            "sequence; are they milliseconds or frame numbers? Use seconds"
        )
    if usual_s < 1 / max_rate_hz:
        raise InputError(
            f"the stamps of {what} are typically {usual_s:.2g} s apart, over the limit of {max_rate_hz:g} Hz; "
            "use seconds, and one stamp for all the rows of a frame"
        )
    if for_training and (steps_s == np.round(steps_s)).all():
        raise InputError(f"the stamps of {what} are whole numbers; are they frame numbers, or rounded? Use seconds")


def check_positions(players: Detections, court: Court) -> None:
    """Raise if too few of the moving people are on the court. Seated people, however many, do not count."""
    everyone = players.people[:: len(players.people) // 10_000 + 1, :2]
    if len(everyone) < _LEAST_MOVERS:
        return
    size_m = np.array([court.length_m, court.width_m])
    if size_m.min() > 5 and np.percentile(np.abs(everyone), 98) < 1.5:
        raise InputError("all positions lie within 1.5 of the origin; are they fractions of the court? Use metres")
    judged = everyone if np.median(np.abs(everyone).max(axis=1)) > 3 * size_m.max() else _movers(players)
    if not len(judged):
        return
    share = share_on_court(judged, court)
    cause = _wrong_axes(judged, court) if share < 0.7 else None
    if cause is None and share < 0.35:
        cause = _wrong_unit(judged, court)
    if cause:
        (left, near), (right, far) = np.percentile(judged, [2, 98], axis=0)
        raise InputError(
            f"only {share:.0%} of the players are on the {court.length_m:g} x {court.width_m:g} m court "
            f"(x {left:.0f} to {right:.0f}, y {near:.0f} to {far:.0f}): {cause}. "
            "Use metres from the near left corner, x along the court"
        )


def _movers(players: Detections) -> Floats:
    """Return (people, 2) places of moving people in sampled frames: nobody was there shortly before or after."""
    time_s = players.time_s
    apart_s = min(_MOTION_S, (time_s[-1] - time_s[0]) / 3)
    frames = np.unique(np.linspace(0, len(time_s) - 1, _SAMPLED_FRAMES).astype(int))
    around = np.searchsorted(time_s, time_s[frames, None] + [-apart_s, apart_s]).clip(max=len(time_s) - 1)
    found = []
    for three in np.column_stack([frames, around]):
        now, *others = (players.rows_of(f)[:, :2] for f in three)
        distance_m = np.linalg.norm(now[:, None] - np.concatenate(others), axis=2)
        found.append(now[distance_m.min(axis=1, initial=np.inf) > _MOTION_M])
    movers = np.concatenate(found)
    # A few people who stroll past an empty court prove nothing.
    return movers if len(movers) >= max(_LEAST_MOVERS, len(frames)) else movers[:0]


def share_on_court(places_m: Floats, court: Court) -> float:
    return float(on_court(places_m, court, _MARGIN_M).mean())


def _wrong_axes(places: Floats, court: Court) -> str | None:
    """Return the mistake of origin or axes whose repair would put the places on the court, if there is one."""
    size_m = np.array([court.length_m, court.width_m])
    mended = {
        "the origin seems to be the court's centre": places + size_m / 2,
        "x seems to count from the halfway line": places + size_m * [0.5, 0],
        "y seems to count from the middle of the court": places + size_m * [0, 0.5],
        "x and y seem to be swapped": places[:, ::-1],
        "y seems to point towards the camera": places * [1, -1],
    }
    shares = {cause: share_on_court(places_m, court) for cause, places_m in mended.items()}
    return next((cause for cause, share in shares.items() if share > max(0.8, max(shares.values()) - 0.03)), None)


def _wrong_unit(places: Floats, court: Court) -> str:
    size_m = np.array([court.length_m, court.width_m])
    mended = {
        "they seem to be in feet": places * _METRES_PER_FOOT,
        "they seem to be in feet, from the court's centre": places * _METRES_PER_FOOT + size_m / 2,
    }
    for cause, places_m in mended.items():
        if share_on_court(places_m, court) > 0.75:
            return cause
    if np.median(np.abs(places).max(axis=1)) > 3 * size_m.max():
        return "they seem to be in pixels, centimetres or millimetres"
    return "their unit or origin is wrong, or court.length_m and court.width_m are"
