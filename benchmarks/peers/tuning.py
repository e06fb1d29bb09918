"""Choosing a peer's design, lead and smoothing on blocks of the training data, and fitting it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy.optimize import brentq

from benchmarks.peers.ball import BallRule
from benchmarks.peers.features import MEAN_BEARING, History, with_ball
from benchmarks.peers.kinds import KINDS, Design, Kind
from benchmarks.peers.limiter import Limiter
from benchmarks.peers.peer import Peer
from tioc_ros.arrays import Floats
from tioc_ros.camera.world.recording import Recording, Track, sequence_slices
from tioc_ros.settings.camera import Court, Limits

SMOOTHINGS_S = (0.0, 0.05, 0.1, 0.2, 0.4, 0.8)
_MOST_SMOOTHING_S = 12.0
_MOTION_STEP_S = 0.2
# Blocks are dealt to the folds in turn, so that a short recording's only break is not all in one fold.
_BLOCKS, _FOLDS = 20, 4
_ENOUGH_VALIDATION_S = 600.0


def tune_and_fit(name: str, recording: Recording, court: Court, rigs: Sequence[Limits]) -> list[Peer]:
    """Return a peer of the kind `name` for each rig. The rigs share every fit that they can."""
    kind = KINDS[name]
    if kind.first.ball and not kind.quick:
        (follower,) = tune_and_fit("follower", recording, court, rigs[:1])
        kind = replace(kind, first=replace(kind.first, ball=follower.design.ball))
    search = _Search(kind, recording, court)
    peers = [search.best_peer(kind.first, rigs[0])]
    for limits in rigs[1:]:
        peers.append(search.best_peer(peers[-1].design if kind.quick else kind.first, limits))
    return peers


class _Search:
    """Judges settings as the test will: by the error of the limiter's output, on blocks that the fit did not see."""

    def __init__(self, kind: Kind, recording: Recording, court: Court) -> None:
        self._kind, self._court, self._pan, self._time_s = kind, court, recording.pan, recording.players.time_s
        self._recordings = recording, _mirrored(recording, court)
        sequences = [self._time_s[frames] for frames in sequence_slices(self._time_s)]
        self._sequence_end_s = np.concatenate([np.full(len(time_s), time_s[-1]) for time_s in sequences])
        self._play_s = sum(time_s[-1] - time_s[0] for time_s in sequences)
        self._folds = range(_FOLDS)[: None if kind.quick else math.ceil(_ENOUGH_VALIDATION_S * _FOLDS / self._play_s)]
        self._fold_of_frame = np.arange(len(self._time_s)) * _BLOCKS // len(self._time_s) % _FOLDS
        self._held_out = self._fold_of_frame < len(self._folds)
        self._limiter = Limiter(self._time_s[self._held_out])
        starts_s = np.concatenate(
            [np.arange(one[0], one[-1] - 2 * _MOTION_STEP_S, _MOTION_STEP_S) for one in sequences]
        )
        self._triples_s = starts_s + _MOTION_STEP_S * np.arange(3)[:, None]
        self._player_features, self._features = cache(self._player_features), lru_cache(4)(self._features)
        self._fit, self._held_out_aims_deg = cache(self._fit), cache(self._held_out_aims_deg)
        self._best_smoothing = cache(self._best_smoothing)

    def best_peer(self, design: Design, limits: Limits) -> Peer:
        while True:
            start = design
            for choice in self._kind.choices:
                others = [one for one in choice(design) if one.least_play_s <= self._play_s]
                design = min([design, *others], key=lambda one: self._best_smoothing(one, limits)[0])
            if design == start or not self._kind.quick:
                return Peer(design, self._fit(design), self._best_smoothing(design, limits)[1], limits, self._court)

    def _best_smoothing(self, design: Design, limits: Limits) -> tuple[float, float]:
        """Return the least mean square error, and the smoothing that gives it."""
        aims_deg, time_s = self._held_out_aims_deg(design), self._time_s[self._held_out]
        follow = cache(lambda smoothing_s: self._limiter.follow(aims_deg, smoothing_s, limits, design.stages))
        smoothings_s: Sequence[float] = SMOOTHINGS_S
        if self._kind.calm and (calm := self._accel(self._pan)) < self._accel(follow(0.0)):
            if self._accel(follow(_MOST_SMOOTHING_S)) > calm:
                return math.inf, _MOST_SMOOTHING_S
            least_s = brentq(lambda one_s: calm / self._accel(follow(one_s)) - 1, 0.0, _MOST_SMOOTHING_S, xtol=0.01)
            smoothings_s = [least_s, *(one_s for one_s in SMOOTHINGS_S if one_s > least_s)]
        pan_deg = self._pan.at(time_s)
        return min((np.mean((follow(one_s).at(time_s) - pan_deg) ** 2), one_s) for one_s in smoothings_s)

    def _accel(self, track: Track) -> float:
        """Return a figure in proportion to the RMS acceleration."""
        return float(np.linalg.norm(np.diff(track.at(self._triples_s), 2, axis=0)))

    def _held_out_aims_deg(self, design: Design) -> Floats:
        features, aims_deg = self._features(design.margin_m, design.ball, False), np.empty(len(self._time_s))
        for fold in self._folds:
            frames = self._fold_of_frame == fold
            aims_deg[frames] = self._fit(design, fold).predict(features[np.ix_(frames, design.columns)])
        return aims_deg[self._held_out]

    def _fit(self, design: Design, held_out_fold: int | None = None) -> Any:
        ahead_s = np.minimum(self._time_s + design.lead_s, self._sequence_end_s)
        # A frame whose target lies in a held-out block would give it away.
        fold_ahead = self._fold_of_frame[np.searchsorted(self._time_s, ahead_s)]
        used = (self._fold_of_frame != held_out_fold) & (fold_ahead != held_out_fold)
        cells, pan_deg = np.ix_(used, design.columns), self._pan.at(ahead_s[used])
        every = self._features(design.margin_m, design.ball, False)
        features = every[cells]
        if design.mirrored:
            _, centre_deg = np.polyfit(every[used, MEAN_BEARING], pan_deg, 1)
            features = np.vstack([features, self._features(design.margin_m, design.ball, True)[cells]])
            pan_deg = np.concatenate([pan_deg, 2 * centre_deg - pan_deg])
        return design.regressor().fit(features, pan_deg)

    def _features(self, margin_m: float, rule: BallRule | None, mirrored: bool) -> Floats:
        rows = self._player_features(margin_m, mirrored)
        return with_ball(rows, self._time_s, self._recordings[mirrored].ball, self._court, rule) if rule else rows

    def _player_features(self, margin_m: float, mirrored: bool) -> Floats:
        return History(self._court, margin_m).extend(self._recordings[mirrored].players)


def _mirrored(recording: Recording, court: Court) -> Recording:
    def flipped(rows: Floats) -> Floats:
        return np.column_stack([2 * court.camera_x_m - rows[:, 0], rows[:, 1:]])

    players, ball = recording.players, recording.ball
    players = replace(players, rows=flipped(players.rows))
    return replace(recording, players=players, ball=ball and replace(ball, rows=flipped(ball.rows)))
