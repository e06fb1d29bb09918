"""All the checks in their order: refusing the usual mistakes, and putting a recording on one clock."""

import logging
from dataclasses import replace

import numpy as np

from tioc_ros.camera.checks import clocks
from tioc_ros.camera.checks.pan import MAX_PAN_RATE_HZ, check_range, check_scale, unwrapped, without_glitches
from tioc_ros.camera.checks.players import MAX_FRAME_RATE_HZ, check_positions, check_stamps
from tioc_ros.camera.checks.signals import covered, sample_signals
from tioc_ros.camera.world.recording import Detections, Players, Recording, Track
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.settings.camera import Court
from tioc_ros.settings.recording import Checks

_log = logging.getLogger(__name__)


def checked(recording: Recording, court: Court, checks: Checks, with_pan: bool) -> Recording:
    """Return the recording with its wraps, glitches and clock offset repaired. Raise for any other mistake."""
    name, players, pan = recording.name, recording.players, recording.pan
    if checks.mistakes:
        check_stamps("the players", players.time_s, MAX_FRAME_RATE_HZ, with_pan)
        if isinstance(players, Detections):
            check_positions(players, court)
    if pan is None or not with_pan:
        return recording
    pan = unwrapped(name, pan)
    if checks.mistakes:
        check_stamps("the pan", pan.time_s, MAX_PAN_RATE_HZ, with_pan)
        check_range(pan)
        pan = without_glitches(name, pan)
    _check_overlap(players, pan, least_share=0.0)
    offset_s = _clock_offset_s(recording, pan, court) if checks.clocks else 0.0
    if offset_s:
        pan = replace(pan, time_s=pan.time_s - offset_s)
    recording = replace(recording, pan=pan)
    if checks.mistakes:
        _check_against_players(recording, pan, court, shifted=bool(offset_s))
    return recording


def _clock_offset_s(recording: Recording, pan: Track, court: Court) -> float:
    """Return how far the pan's clock is ahead, and say so, if that is more than the operator's own lead explains."""
    match = clocks.match_signals(sample_signals(recording.players, pan, recording.ball, court))
    lag_s = clocks.best_lag_s(match)
    if lag_s is None:
        return 0.0
    offset_s, how = clocks.offset_by_pauses_s(recording.players.time_s, pan.time_s, lag_s), "by the pauses in both"
    verdict = clocks.beyond_human(match, lag_s, offset_s)
    if verdict == "surely":
        offset_s, how = lag_s, "by how it follows the play, so give or take the operator's own lead"
    if offset_s:
        side = f"{abs(offset_s):.2f} s {'ahead of' if offset_s > 0 else 'behind'}"
        found = f"clock offset: the pan's clock is {side} the players' ({how}); corrected"
        _log.warning(Code.LESSON_OUT_OF_STEP.fault(name=recording.name, cause=found))
    elif verdict == "perhaps":
        doubt = "a clock offset or the operator's own timing, too little play to tell; left as it is"
        found = f"the pan follows the play by {lag_s:+.1f} s: {doubt}"
        _log.warning(Code.LESSON_OUT_OF_STEP.fault(name=recording.name, cause=found))
    return offset_s


def _check_overlap(players: Players, pan: Track, least_share: float) -> None:
    """Either may cover just a part of the other, but the two must not merely touch."""
    share = covered(pan.time_s, players.time_s).mean()
    if share == 0 or (share < least_share and covered(players.time_s, pan.time_s).mean() < least_share):
        raise InputError(
            f"the clocks {'hardly' if share else 'do not'} overlap: the players run from {players.time_s[0]:.1f} to "
            f"{players.time_s[-1]:.1f} s and the pan from {pan.time_s[0]:.1f} to {pan.time_s[-1]:.1f} s; "
            "put both on one clock"
        )


def _check_against_players(recording: Recording, pan: Track, court: Court, shifted: bool) -> None:
    # Only here, as its solver takes longer to import than a short recording takes to run.
    from tioc_ros.camera.checks.visibility import OWN_PICTURE, seen_through_the_pan

    players = recording.players
    _check_overlap(players, pan, least_share=0.25)
    signals = sample_signals(players, pan, recording.ball, court)
    if np.isnan(signals.bearing_deg).all():
        raise InputError("nobody is on the court in any frame; did the detector run, and are the positions in metres?")
    check_scale(signals)
    if doubt := clocks.check_follows(signals, clocks.match_signals(signals), isinstance(players, Detections), shifted):
        _log.warning(Code.LESSON_DOUBTFUL.fault(name=recording.name, cause=doubt))
    if seen_through_the_pan(recording, court):
        _log.warning("%s: %s", recording.name, OWN_PICTURE)
