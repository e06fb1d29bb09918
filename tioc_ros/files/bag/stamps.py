"""The times of a bag's messages: their headers' stamps where those can be trusted, else the times of receipt."""

import logging
from typing import Any, NamedTuple

import numpy as np

from tioc_ros.arrays import Floats, Ints

NS_PER_S = 1_000_000_000
# A detector that is slower than this is useless live, so a larger difference is one between clocks.
MAX_LATENCY_S = 1.0
_log = logging.getLogger(__name__)


class Times(NamedTuple):
    """For each message of a topic: when it was received, and when it was measured."""

    received_ns: Ints
    happened_ns: Ints


def stamp_ns(stamp: Any) -> int:
    return int(stamp.sec * NS_PER_S + stamp.nanosec)


def to_ns(time_s: Floats) -> Ints:
    """Convert seconds to nanoseconds. The fraction is scaled apart, to keep the digits of a time since 1970."""
    whole_s = np.floor(time_s)
    return np.asarray(whole_s.astype(np.int64) * NS_PER_S + np.rint((time_s - whole_s) * NS_PER_S).astype(np.int64))


def to_seconds(time_ns: Ints) -> Floats:
    """The exact inverse of `to_ns` for times with up to 9 decimals. Past 2^53, an int64 is no exact float."""
    return np.where(np.abs(time_ns) < 2**53, time_ns / NS_PER_S, time_ns // NS_PER_S + time_ns % NS_PER_S / NS_PER_S)


def trusted_times(source: str, received_ns: Ints, stamps_ns: Ints) -> Times:
    """Use the headers' stamps, unless they are unset, stuck or jump back. Then use the times of receipt."""
    steps_ns = np.diff(stamps_ns)
    if not stamps_ns.any():
        return Times(received_ns, received_ns)
    if (stamps_ns[1:] == 0).any() or np.count_nonzero(steps_ns) < len(steps_ns) / 10:
        cause = "are unset or stand still"
    elif steps_ns.min(initial=0) < -MAX_LATENCY_S * NS_PER_S:
        cause = f"jump back by {-steps_ns.min() / NS_PER_S:.1f} s"
    else:
        return Times(received_ns, stamps_ns)
    _log.warning("%s: the stamps %s, so the times of receipt are used", source, cause)
    return Times(received_ns, received_ns)


def on_players_clock(source: str, other: Times, players: Times) -> Floats:
    """Return a topic's times in seconds, less any offset from the players' clock that the times of receipt show."""
    origin_ns = players.received_ns[0]
    players_lag_s = (players.received_ns - players.happened_ns) / NS_PER_S
    lag_then_s = np.interp(other.received_ns - origin_ns, players.received_ns - origin_ns, players_lag_s)
    ahead_s = float(np.median(lag_then_s - (other.received_ns - other.happened_ns) / NS_PER_S))
    if abs(ahead_s) <= MAX_LATENCY_S:
        return to_seconds(other.happened_ns)
    _log.warning("%s: by the times of receipt, its clock is %+.3f s off the players'; corrected", source, ahead_s)
    return to_seconds(other.happened_ns - round(ahead_s * NS_PER_S))
