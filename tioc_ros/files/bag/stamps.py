"""Which clock a bag's messages are on: their headers' stamps where those can be trusted, else the recorder's."""

import logging
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats, Ints
from tioc_ros.files.bag.cdr import NS_PER_S, to_seconds

# A detector that is slower than this is useless live, so a larger difference is one between clocks.
MAX_LATENCY_S = 1.0
_LOG = logging.getLogger(__name__)


class Times(NamedTuple):
    """When each message of a topic arrived, and when what it tells of happened."""

    received_ns: Ints
    happened_ns: Ints


def trusted_times(source: str, received_ns: Ints, stamps_ns: Ints) -> Times:
    """Take the stamps, unless they are unset, stuck, or start again, as those of a looped replay do."""
    steps_ns = np.diff(stamps_ns)
    if not stamps_ns.any():
        return Times(received_ns, received_ns)
    if (stamps_ns[1:] == 0).any() or np.count_nonzero(steps_ns) < len(steps_ns) / 10:
        cause = "are unset or stand still"
    elif steps_ns.min(initial=0) < -MAX_LATENCY_S * NS_PER_S:
        cause = f"jump back by {-steps_ns.min() / NS_PER_S:.1f} s"
    else:
        return Times(received_ns, stamps_ns)
    _LOG.warning("%s: the stamps %s, so the times of receipt are used", source, cause)
    return Times(received_ns, received_ns)


def on_players_clock(source: str, pan: Times, players: Times) -> Floats:
    """Return the pan's times in seconds. If it was stamped by another clock, the times of receipt say by how much."""
    origin_ns = players.received_ns[0]
    players_lag_s = (players.received_ns - players.happened_ns) / NS_PER_S
    lag_then_s = np.interp(pan.received_ns - origin_ns, players.received_ns - origin_ns, players_lag_s)
    ahead_s = float(np.median(lag_then_s - (pan.received_ns - pan.happened_ns) / NS_PER_S))
    if abs(ahead_s) <= MAX_LATENCY_S:
        return to_seconds(pan.happened_ns)
    _LOG.warning("%s: by the times of receipt, its clock is %+.3f s off the players'; corrected", source, ahead_s)
    return to_seconds(pan.happened_ns - round(ahead_s * NS_PER_S))
