"""A constant offset between the pan's clock and the players', told apart from the operator's own lead or lag.

The pan is correlated at every lag with the play: the players' mean bearing, moved towards the ball as far as fits best.
Correlations r are compared as Fisher's z = atanh(r), whose standard error is 1 / sqrt(independent samples).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.checks.signals import STEP_S, Signals
from tioc_ros.camera.world.recording import sequence_slices
from tioc_ros.correlation import lagged_correlation
from tioc_ros.errors import InputError

HUMAN_LAG_S = 1.5
"""An operator may be this far ahead of the players, or behind them."""
_INDEPENDENT_S = 10.0
_BREAK_S = 25.0
_CLEAR_MARGIN = 1.5
_LEAST_CORRELATION = 0.75
_LEAST_OVERLAP_S = 15.0
_PEAK_HALF_WIDTH_S = 10.0
_LEAST_PAUSES = 3
_BALL_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)
# Operators reach a correlation of 0.9 or more. Another game's pan seldom reaches this many times the noise.
_POOR_OPERATOR, _CHANCE = 0.85, 3.5
# It does more often when it was shifted to where it fits best.
_CHANCE_IF_SHIFTED = 5.5


@dataclass(frozen=True)
class Match:
    """The cross-correlation of pan and play. For each lag of the pan: the correlation, and the time that overlaps."""

    lag_s: Floats
    correlation: Floats
    overlap_s: Floats

    def human(self, offset_s: float = 0.0, slack_s: float = 0.0) -> Floats:
        """Return the correlations at lags within a human's reaction time, plus `slack_s`, of `offset_s`."""
        return self.correlation[abs(self.lag_s - offset_s) <= HUMAN_LAG_S + slack_s + STEP_S / 2]

    def usable(self) -> Floats:
        """Return the correlations, with zero at the lags that leave too little overlap to mean anything."""
        return np.where(self.overlap_s >= max(_LEAST_OVERLAP_S, self.overlap_s.max() / 2), self.correlation, 0.0)


def match_signals(signals: Signals) -> Match:
    """Return the best cross-correlation of the pan with a mix of the players' and the ball's bearings.

    An operator who watches the ball trails the players' mean by a second or more, but not the ball.
    """
    off_deg, matches = signals.ball_off_deg, []
    for moved_deg in [0.0] if off_deg is None else [share * off_deg for share in _BALL_SHARES]:
        lags, correlation, overlap = lagged_correlation(signals.bearing_deg + moved_deg, signals.pan_deg)
        matches.append(Match(np.asarray(lags * STEP_S), correlation, overlap * STEP_S))
    return max(matches, key=lambda match: abs(match.usable()).max())


def best_lag_s(match: Match) -> float | None:
    """Return the lag at which the pan follows the players, or None if no one lag stands out."""
    correlation = match.usable()
    best = int(correlation.argmax())
    rival = correlation[abs(match.lag_s - match.lag_s[best]) > _PEAK_HALF_WIDTH_S].max(initial=0.0)
    # A pan of the wrong sign matches half an exchange of ends later, too.
    rival = max(rival, -match.human().min())
    if correlation[best] < _LEAST_CORRELATION or _margin(match, best, rival) < _CLEAR_MARGIN:
        return None
    return float(match.lag_s[best])


def beyond_human(match: Match, lag_s: float, offset_s: float) -> Literal["no", "perhaps", "surely"]:
    """Say whether `lag_s` fits the pan better than any lag within a human's reaction time of `offset_s`."""
    best = int(abs(match.lag_s - lag_s).argmin())
    margin = _margin(match, best, match.human(offset_s).max())
    # On a single break an operator may be seconds late, so a short recording needs stronger evidence.
    if margin > _CLEAR_MARGIN * (1 + _BREAK_S / match.overlap_s[best]):
        return "surely"
    return "perhaps" if margin > _CLEAR_MARGIN / 2 else "no"


def _margin(match: Match, index: int, rival: float) -> float:
    """Return how far the correlation at `index` is above `rival`, in standard errors of Fisher's z."""
    return float(
        (np.arctanh(match.correlation[index]) - np.arctanh(rival)) * np.sqrt(match.overlap_s[index] / _INDEPENDENT_S)
    )


def offset_by_pauses_s(players_s: Floats, pan_s: Floats, near_s: float) -> float:
    """Return the offset, close to `near_s`, at which both series stop and start together; or else zero.

    Clips that were cut from both alike give the offset itself, without the operator's lead.
    """
    ours, theirs = _sequence_edges_s(players_s), _sequence_edges_s(pan_s)
    if min(len(ours), len(theirs)) <= _LEAST_PAUSES:
        return 0.0
    nearest = np.rint(np.interp(ours[:, 0] + near_s, theirs[:, 0], np.arange(len(theirs)))).astype(int)
    offsets_s = theirs[nearest] - ours
    offset_s = float(np.median(offsets_s[:, 0]))
    tolerance_s = 0.01 + max(np.median(np.diff(players_s)), np.median(np.diff(pan_s)))
    together = (abs(offsets_s - offset_s) <= tolerance_s).all(axis=1)
    return offset_s if together.mean() >= 0.75 and abs(offset_s) > tolerance_s and abs(offset_s - near_s) < 3 else 0.0


def _sequence_edges_s(time_s: Floats) -> Floats:
    return np.array([(time_s[part.start], time_s[part.stop - 1]) for part in sequence_slices(time_s)])


def check_follows(signals: Signals, match: Match, has_positions: bool, shifted: bool) -> str:
    """Raise if the pan opposes the play or is unrelated to it. Return a warning if that is unclear, or else "".

    Another tracker's presence vectors may order their bins differently, so they only ever give the warning.
    """
    best = match.human().max() if has_positions else abs(match.human()).max()
    duration_s = len(signals.paired()[0]) * STEP_S
    strength, noise = np.arctanh(best), np.sqrt(_INDEPENDENT_S / max(duration_s, STEP_S))
    if has_positions and signals.changes_ends():
        if best < -0.6:
            raise InputError(
                "the pan turns left when the play goes right; it must be positive to the operator's right (in a bag, "
                "counter-clockwise), and x must grow to the right. If both do, the clocks differ"
            )
        # Players may run back seconds before the ball, which in a short lesson is all the play there is.
        late = match.human(slack_s=3 * _BREAK_S / duration_s).max()
        if late < 0.6 and np.arctanh(late) < np.arctanh(_POOR_OPERATOR) - 1.3 * noise:
            raise InputError(
                f"the pan does not follow the players (correlation {best:.2f}); "
                "are both from the same game, and on one clock?"
            )
    if best > 0.6 and strength > (_CHANCE_IF_SHIFTED if shifted else _CHANCE) * noise:
        return ""
    return (
        f"too short to tell whether the pan follows these players: a correlation of {best:.2f} over "
        f"{duration_s:.0f} s can be chance. Record a few minutes in which the play changes ends"
    )
