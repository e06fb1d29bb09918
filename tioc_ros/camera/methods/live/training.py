"""Trains the live method: adapts an earlier model to a lesson (play with a pan) and to watched play (with none)."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.linalg.cython_blas  # noqa: F401  (the BLAS that numba calls, which must be loaded to be limited)
from threadpoolctl import threadpool_limits

from tioc_ros.camera.control.planner import Smoothing
from tioc_ros.camera.features.activity import least_players
from tioc_ros.camera.methods.live.descent import Job, train_networks
from tioc_ros.camera.methods.live.examples import FOLDS, MIRRORS, Clip, Lesson, Task, make_examples
from tioc_ros.camera.methods.live.forecaster import Forecaster
from tioc_ros.camera.methods.live.learned import FEATURES_OF, PRESENCE_NOTE, LiveParameters
from tioc_ros.camera.methods.live.linear import adapted, fit_line, fit_ridge, scene_penalties_s
from tioc_ros.camera.methods.live.recipe import FEATURES
from tioc_ros.camera.methods.live.style import labelled
from tioc_ros.camera.methods.live.targets import PanLimits, framing_task, lesson_of, pan_task
from tioc_ros.camera.methods.live.validation import Validation, held_out
from tioc_ros.camera.world.recording import Demonstration, Detections
from tioc_ros.camera.world.viewpoint import Viewpoint, bearing_scale_deg
from tioc_ros.settings.resolved import Settings

_log = logging.getLogger(__name__)
_STEPS_FOR_AN_HOUR = {"presence": 900, "people": 3400, "ball": 2900}
# The networks that leave a fold out only serve validation, for which this is enough.
_MOST_FOLD_STEPS = 1000
_LEARNING_RATE, _WEIGHT_DECAY = 9e-3, 0.14
_SCENE_NOISE = {"presence": 0.15, "people": 0.45, "ball": 0.55}
# A shorter lesson moves an earlier model's networks less. After watching, they need moving less still.
_FULL_RATE_S, _FULL_RATE_AFTER_WATCHING_S = 1200.0, 3100.0
# After a shorter lesson than this with no ball, the earlier model's ball forecaster is still the better one.
_BALL_WINS_S = 300.0
FRAMING_SMOOTHING = {"tilt": Smoothing(1.0, 0.3), "zoom": Smoothing(0.3, 0.15)}
_Fits = list[Forecaster]
"""A forecaster that is fitted to all examples and then, for validation, one without each fold."""


def train_live(
    shown: Sequence[Demonstration],
    watched: Sequence[Clip],
    view: Viewpoint,
    earlier: LiveParameters,
    settings: Settings,
    partial_view: bool = False,
) -> tuple[LiveParameters, dict[str, Any]]:
    """Return the trained method and what validation found. `view` is the operator's, and `watched` has the ball.

    `partial_view` says that only the people in the operator's picture were detected.
    """
    trainer, lesson = _Trainer(settings, earlier, partial_view), lesson_of(shown, view, settings.court)
    # The networks train side by side, and their matrices are too small to gain from more threads.
    with threadpool_limits(1, "blas"):
        if watched:
            trainer.learn(labelled(watched, lesson), _FULL_RATE_S, is_last=not shown)
        if shown:
            trainer.learn(lesson, _FULL_RATE_AFTER_WATCHING_S if watched else _FULL_RATE_S, is_last=True)
    if "people" not in trainer.learned:
        _log.warning(PRESENCE_NOTE)
    features = {FEATURES_OF[kind]: trainer.features[FEATURES_OF[kind]] for kind in trainer.learned}
    least = least_players([clip.players for clip in [*lesson.clips, *watched]], settings.court, earlier.least_players)
    return LiveParameters(features, trainer.learned, least), trainer.summary


class _Trainer:
    """Each call of `learn` starts from what the last one, or the earlier model, has learned."""

    def __init__(self, settings: Settings, earlier: LiveParameters, partial_view: bool) -> None:
        self._settings, self._rng, live = settings, np.random.default_rng(settings.train.seed), settings.live
        # In a partial view, who is visible tells the pan better than the formation, which the earlier model reads.
        self._crowd, usable = partial_view, live.networks and live.history and live.builtin and not partial_view
        self._starts = {kind: axes["pan"] for kind, axes in earlier.forecasters.items() if usable}
        self.features = {name: replace(one, history=live.history) for name, one in FEATURES.items()}
        self.learned: dict[str, dict[str, Forecaster]] = {}
        self.summary: dict[str, Any] = {}

    def learn(self, lesson: Lesson, full_rate_s: float, is_last: bool) -> None:
        settings, starts = self._settings, dict(self._starts)
        rig = PanLimits.of(settings.limits, bearing_scale_deg(settings.court)[1])
        for kind in _kinds_of(lesson.clips):
            # The ball's examples are the people's.
            if kind != "ball":
                mirrors = MIRRORS[:2] if kind == "presence" else MIRRORS
                examples = make_examples(lesson.clips, self.features[FEATURES_OF[kind]], self._rng, mirrors)
                task = pan_task(examples, kind, lesson, rig, settings.live.game)
            task = replace(task, kind=kind)
            pan, *by_fold = self._fit_pans(task, full_rate_s)
            self._starts[kind] = pan
            if is_last:
                validation = Validation(task, by_fold, lesson, settings)
                self.learned[kind] = {"pan": replace(pan, smoothing=validation.best_smoothing())}
                self.summary |= validation.summary(self.learned[kind]["pan"].smoothing)
                for axis in sorted(lesson.paths.keys() - {"pan"}):
                    framing = fit_ridge(framing_task(examples, kind, lesson.paths[axis], axis), scene_penalties_s(task))
                    self.learned[kind][axis] = replace(framing, smoothing=FRAMING_SMOOTHING[axis])
        if is_last and kind == "people" and "ball" in starts and examples.duration_s < _BALL_WINS_S:
            people = self.learned["people"]
            pan = adapted(task, examples.without(None), starts["people"], twin=starts["ball"])
            self.learned["ball"] = people | {"pan": replace(pan, smoothing=people["pan"].smoothing)}

    def _fit_pans(self, task: Task, full_rate_s: float) -> _Fits:
        """Start from the earlier model, or from a line if that suits better, and train networks on what is left."""
        chosen, duration_s = [task.examples.without(fold) for fold in (None, *range(FOLDS))], task.examples.duration_s
        # A short lesson shows little of the game, so a fit that leans on it more must win more clearly.
        trust = duration_s / (duration_s + 55.0)
        # Networks read the rest of the scene better than a regression, and do worse on top of one.
        penalties_s = {} if self._settings.live.networks else scene_penalties_s(task)
        plain, parked = ([fit_line(task, one, penalties_s, self._crowd, on) for one in chosen] for on in (False, True))
        fits = _first_unless_beaten(task, plain, parked, 0.9)
        if start := self._starts.get(task.kind):
            fits = _first_unless_beaten(task, [adapted(task, one, start) for one in chosen], fits, min(trust, 0.7))
        if not self._settings.live.networks:
            return fits
        goes_on = len(fits[0].networks) > 0
        steps = round(_STEPS_FOR_AN_HOUR[task.kind] * (duration_s / 3600) ** 0.75)
        rate = _LEARNING_RATE * (min(duration_s / full_rate_s, 1.0) ** 1.5 if goes_on else 1.0)
        whole = Job(fits[0], chosen[0], steps, rate, _WEIGHT_DECAY, _SCENE_NOISE[task.kind])
        folds = [Job(*pair, min(steps, _MOST_FOLD_STEPS), *whole[3:]) for pair in zip(fits, chosen, strict=True)][1:]
        # New networks differ more, so more are averaged.
        trained = train_networks(task, [whole] * (2 if goes_on else 4), folds, self._rng)
        return trained if goes_on else _first_unless_beaten(task, fits, trained, trust)


def _first_unless_beaten(task: Task, first: _Fits, second: _Fits, share: float) -> _Fits:
    """Return `second` if it has under this share of the first's error, on the folds that they never saw."""
    targets = task.targets[: task.examples.true_count, task.own]
    errors = [np.nanmean((held_out(task, fits[1:])[:, : len(task.own)] - targets) ** 2) for fits in (first, second)]
    return second if errors[1] < share * errors[0] else first


def _kinds_of(clips: Sequence[Clip]) -> list[str]:
    if not all(isinstance(clip.players, Detections) for clip in clips):
        return ["presence"]
    return ["presence", "people", *["ball"] * any(clip.ball and len(clip.ball.rows) for clip in clips)]
