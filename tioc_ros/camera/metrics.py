"""Scores of a pan track: its error against an operator's, its smoothness, and its use of the rig's limits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.world.recording import Track
from tioc_ros.settings.camera import Limits

MOTION_STEP_S = 0.2
"""Motion is compared at this step: finer ones measure an encoder's noise, not what a viewer sees."""
RESTING_DEG_S = 1.0
MOVING_DEG_S = 2.0
LIMIT_TOLERANCE = 0.02
"""Finite differences of rounded stamps are this far off. Within it of a limit, a track is at the limit."""

MIN_GROUPS = 5
BLOCK_S = 30.0
_RESAMPLES = 2000


@dataclass(frozen=True)
class Score:
    """One method over all sequences. None marks a figure that the data cannot give."""

    sequence_loss_deg2: float
    """The paper's equation 3: (1/N) Σₙ Σₜ (θₙₜ − θ′ₙₜ)², over the operator's samples."""
    mse_deg2: float
    mse_interval_deg2: tuple[float, float] | None
    p99_error_deg: float
    accel_over_operator: float | None
    moves_while_operator_rests: float | None
    peak_speed_deg_s: float
    peak_accel_deg_s2: float
    share_at_speed_limit: float
    share_at_accel_limit: float
    keeps_limits: bool


def score(operator: Sequence[Track], tracks: Sequence[Track], limits: Limits) -> Score:
    """Score `tracks` against `operator`. Each has one track per sequence."""
    errors_deg = [error_deg(human, track) for human, track in zip(operator, tracks, strict=True)]
    error = np.concatenate(errors_deg)
    accel_over_operator, moves_while_operator_rests = calmness(operator, tracks)
    speed, accel = (abs(np.concatenate(parts)) for parts in zip(*map(_derivatives, tracks), strict=True))
    speed_use, accel_use = speed / limits.max_speed_deg_s, accel / limits.max_accel_deg_s2
    return Score(
        sequence_loss_deg2=float(np.sum(error**2) / len(operator)),
        mse_deg2=float(np.mean(error**2)),
        mse_interval_deg2=_mse_interval(error**2, resampling_groups(operator)[1]),
        p99_error_deg=float(np.percentile(abs(error), 99)),
        accel_over_operator=accel_over_operator,
        moves_while_operator_rests=moves_while_operator_rests,
        peak_speed_deg_s=float(speed.max(initial=0.0)),
        peak_accel_deg_s2=float(accel.max(initial=0.0)),
        share_at_speed_limit=float(np.sum(speed_use > 1 - LIMIT_TOLERANCE) / max(len(speed), 1)),
        share_at_accel_limit=float(np.sum(accel_use > 1 - LIMIT_TOLERANCE) / max(len(accel), 1)),
        keeps_limits=bool(max(speed_use.max(initial=0.0), accel_use.max(initial=0.0)) <= 1 + LIMIT_TOLERANCE),
    )


def calmness(operator: Sequence[Track], tracks: Sequence[Track]) -> tuple[float | None, float | None]:
    """Return the RMS acceleration over the operator's, and the share of their rests that is spent moving."""
    human_speed, human_accel = map(np.concatenate, visible_motion(operator, operator))
    track_speed, track_accel = map(np.concatenate, visible_motion(operator, tracks))
    resting, moving = abs(human_speed) < RESTING_DEG_S, abs(track_speed) > MOVING_DEG_S
    accel = _ratio(np.linalg.norm(track_accel), np.linalg.norm(human_accel))
    return accel, _ratio(np.count_nonzero(moving & resting), np.count_nonzero(resting))


def error_deg(operator: Track, track: Track) -> Floats:
    """Return the track's pan less the operator's, at the operator's stamps."""
    return track.at(operator.time_s) - operator.pan_deg


def visible_motion(operator: Sequence[Track], tracks: Sequence[Track]) -> tuple[list[Floats], list[Floats]]:
    """Return each track's speeds (deg/s) and accelerations (deg/s^2), every MOTION_STEP_S of the operator's time."""
    pans_deg = [
        track.at(np.arange(human.time_s[0], human.time_s[-1] - MOTION_STEP_S, MOTION_STEP_S))
        for human, track in zip(operator, tracks, strict=True)
    ]
    speed, accel = ([np.diff(pan, order) / MOTION_STEP_S**order for pan in pans_deg] for order in (1, 2))
    return speed, accel


def resampling_groups(operator: Sequence[Track]) -> tuple[str, Ints]:
    """Return what a confidence interval resamples, in words, and the group of each of the operator's samples.

    Errors within a sequence are correlated, so whole sequences are drawn. A few long ones are cut into blocks.
    """
    if len(operator) >= MIN_GROUPS:
        return "sequences", np.repeat(np.arange(len(operator)), [len(human.time_s) for human in operator])
    blocks = [(human.time_s - human.time_s[0]) // BLOCK_S for human in operator]
    starts = np.concatenate([np.diff(block, prepend=-1) > 0 for block in blocks])
    return f"blocks of {BLOCK_S:g} s", np.cumsum(starts) - 1


def _mse_interval(square_errors: Floats, groups: Ints) -> tuple[float, float] | None:
    """Return the mean's 95% bootstrap interval, or None with too few groups. The seed is fixed, for repeatability."""
    sums, counts = np.bincount(groups, square_errors), np.bincount(groups)
    if len(sums) < MIN_GROUPS:
        return None
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
    low, high = np.percentile([sums[draw].sum() / counts[draw].sum() for draw in draws], [2.5, 97.5])
    return float(low), float(high)


def _derivatives(track: Track) -> tuple[Floats, Floats]:
    speed = np.diff(track.pan_deg) / np.diff(track.time_s)
    return speed, 2 * np.diff(speed) / (track.time_s[2:] - track.time_s[:-2])


def _ratio(part: float | np.number, whole: float | np.number) -> float | None:
    return float(part / whole) if whole > 0 else None
