"""Checks and repairs of a pan that wraps, glitches, never moves, or is not in degrees."""

import logging
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tioc_ros.camera.checks.signals import STEP_S, Signals
from tioc_ros.camera.world.recording import SEQUENCE_GAP_S, Track
from tioc_ros.errors import InputError

MAX_PAN_RATE_HZ = 5000.0
MAX_PAN_DEG = 720.0
# No hand swings a tripod this far and this fast between two samples.
_JUMP_DEG = 10.0
_JUMP_DEG_S = 300.0
_log = logging.getLogger(__name__)


def unwrapped(name: str, pan: Track) -> Track:
    """Return the pan without its wrap at 180 or 360 degrees, provided that it then spans about half a turn at most."""
    if np.ptp(pan.pan_deg) < 300:
        return pan
    pan_deg = np.unwrap(pan.pan_deg, period=360.0)
    if np.ptp(pan_deg) > 200:
        return pan
    middle_deg = (pan_deg.min() + pan_deg.max()) / 2
    # The cut at -90 gives the same turn to all recordings of a tripod that faces near 0 or near 180.
    pan_deg -= 360 * math.floor((middle_deg + 90) / 360)
    _log.warning("%s: the pan wraps around; unwrapped it to %.0f to %.0f deg", name, pan_deg.min(), pan_deg.max())
    return replace(pan, pan_deg=pan_deg)


def without_glitches(name: str, pan: Track) -> Track:
    """Leave out readings that jump away and back within a second, as an encoder's error value does."""
    steps_deg, steps_s = np.diff(pan.pan_deg), np.diff(pan.time_s)
    jumps = np.flatnonzero(
        (steps_s <= SEQUENCE_GAP_S) & (abs(steps_deg) > np.maximum(_JUMP_DEG, _JUMP_DEG_S * steps_s))
    )
    if len(jumps) > max(4, 0.05 * len(steps_s)):
        raise InputError(
            f"the pan leaps by over {_JUMP_DEG:g} deg between samples {len(jumps)} times, first at "
            f"{pan.time_s[jumps[0]]:.2f} s; is it in encoder counts, or are two clips mixed? Use degrees"
        )
    kept = np.ones(len(pan.time_s), bool)
    for away, back in pairwise(jumps):
        brief = pan.time_s[back] - pan.time_s[away] <= SEQUENCE_GAP_S
        if kept[away] and brief and steps_deg[away] * steps_deg[back] < 0:
            kept[away + 1 : back + 1] = False
    if kept.all():
        return pan
    first_s = pan.time_s[kept.argmin()]
    _log.warning(
        "%s: left out %d readings of the pan that leap away and back, from %.2f s", name, (~kept).sum(), first_s
    )
    return Track(pan.time_s[kept], **{name: values[kept] for name, values in pan.angles().items()})


def check_range(pan: Track) -> None:
    low_deg, high_deg = pan.pan_deg.min(), pan.pan_deg.max()
    if low_deg == high_deg:
        raise InputError(f"the pan never moves from {low_deg:g} deg; was the encoder read, and the right joint?")
    if max(-low_deg, high_deg) > MAX_PAN_DEG:
        raise InputError(f"the pan runs from {low_deg:g} to {high_deg:g}; is it in encoder counts? Use degrees")


def check_scale(signals: Signals) -> None:
    """Raise if the pan moves far less or far more than the players' bearing, as it does in the wrong unit."""
    bearing_deg, pan_deg = signals.paired()
    if len(pan_deg) * STEP_S < 4:
        return
    travel_deg, span = bearing_deg.std(), f"{pan_deg.min():.3g} to {pan_deg.max():.3g}"
    if travel_deg > 5 and abs(pan_deg).max() <= 2 * math.pi and 0.004 < np.unwrap(pan_deg).std() / travel_deg < 0.04:
        raise InputError(f"the pan only runs from {span} while the play moves along; is it in radians? Use degrees")
    if (signals.changes_ends() and pan_deg.std() < 0.04 * travel_deg) or (
        len(pan_deg) * STEP_S > 60 and travel_deg > 2 and np.ptp(pan_deg) < 0.5
    ):
        raise InputError(f"the pan hardly moves ({span} deg) while the play does; was the encoder read?")
    if np.ptp(pan_deg) > 200 and pan_deg.std() > 4 * travel_deg:
        raise InputError(f"the pan runs from {span}, far more than the play; is it in encoder counts? Use degrees")
