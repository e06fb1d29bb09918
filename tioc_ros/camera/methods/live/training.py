"""Trains the live method: adapts an earlier model to a lesson (play with a pan) and to watched play (with none)."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg.cython_blas  # noqa: F401  (the BLAS that numba calls, which must be loaded to be limited)
from threadpoolctl import threadpool_limits

from tioc_ros import progress
from tioc_ros.arrays import Floats
from tioc_ros.camera.control.planner import Smoothing
from tioc_ros.camera.features.inputs import FeatureSet
from tioc_ros.camera.methods.live import designs
from tioc_ros.camera.methods.live.adam import Schedule
from tioc_ros.camera.methods.live.examples import FOLDS, MIRRORS, Clip, Examples, Trajectory, make_examples
from tioc_ros.camera.methods.live.fitting import Candidate, Task, adapted_fits, best_mean, linear_fits, network_fits
from tioc_ros.camera.methods.live.forecaster import Forecaster
from tioc_ros.camera.methods.live.learned import FEATURES_OF, PRESENCE_NOTE, LiveParameters
from tioc_ros.camera.methods.live.recipe import FEATURES, HORIZONS_S
from tioc_ros.camera.methods.live.ridge import Ridge
from tioc_ros.camera.methods.live.rigs import UNLIMITED_S, PanLimits, path_to_learn, rigs_around
from tioc_ros.camera.methods.live.style import BALL_KEEPING, fit_style, in_hindsight
from tioc_ros.camera.methods.live.validation import MIN_JUDGED_S, SEARCH_SAMPLES, Validation
from tioc_ros.camera.world.field import on_court
from tioc_ros.camera.world.recording import Demonstration, Detections
from tioc_ros.camera.world.shot import depth_of, geometry_of
from tioc_ros.camera.world.viewpoint import Viewpoint, bearing_scale_deg
from tioc_ros.errors import InputError
from tioc_ros.settings.resolved import Settings

_log = logging.getLogger(__name__)
_STEPS_PER_S = {"presence": 0.2, "people": 0.95, "ball": 0.55}
_STEP_RANGE = (150, 15_000)
_MIN_EXAMPLES = 10
_PRIORS = {"networks": 4.0, "earlier model": 4.0}
# In a partial view, who is visible predicts the pan better than the formation, which is all the earlier model knows.
_PARTIAL_VIEW_PRIORS = {"crowd line": 8.0, "parked crowd line": 8.0}
# With a longer lesson than this, the earlier model is only the networks' starting point.
_OUTGROWN_S = 900.0
# After a shorter lesson than this with no ball, the earlier model's ball forecaster is still the better one.
_BALL_WINS_S = 300.0
FRAMING_SMOOTHING = {"tilt": Smoothing(1.0, 0.3), "zoom": Smoothing(0.3, 0.15)}


class Lesson(NamedTuple):
    """Training clips, and by axis the operator's path in each clip, in the units of `LiveParameters`."""

    clips: list[Clip]
    paths: dict[str, list[Trajectory]]

    @property
    def duration_s(self) -> float:
        return float(sum(np.ptp(clip.players.time_s) for clip in self.clips))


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
    trainer, lesson = _Trainer(settings, earlier, partial_view), _lesson_of(shown, view, settings)
    # The folds run side by side, and their matrices are too small to gain from more threads.
    with threadpool_limits(1, "blas"):
        if watched:
            trainer.learn(_labelled(watched, lesson), only_networks=bool(shown))
        if shown:
            trainer.learn(lesson)
    if "people" not in trainer.learned:
        _log.warning(PRESENCE_NOTE)
    features = {name: trainer.features(name) for name in {FEATURES_OF[kind] for kind in trainer.learned}}
    least_players = _least_players([*lesson.clips, *watched], earlier.least_players)
    return LiveParameters(dict(sorted(features.items())), trainer.learned, least_players), trainer.summary


def pan_task(examples: Examples, kind: str, lesson: Lesson, rig: PanLimits | None, with_game: bool = True) -> Task:
    """Return the task of forecasting the best feasible pan for `rig` and a few others; with no game, the operator's."""
    crossing_s, rigs, own = rigs_around(rig) if with_game else (np.array([UNLIMITED_S]), [None], 0)
    paths = [[path_to_learn(*path, one) for path in lesson.paths["pan"]] for one in rigs]
    targets = np.hstack([examples.ahead(of_rig, HORIZONS_S) for of_rig in paths])
    targets[examples.mirrored] *= -1
    return Task(examples, kind, targets, crossing_s, own, lesson.duration_s)


def framing_task(examples: Examples, kind: str, paths: Sequence[Trajectory], axis: str, duration_s: float) -> Task:
    """Return the task of forecasting the tilt or the zoom."""
    targets = examples.ahead(paths, HORIZONS_S)
    if axis == "tilt":
        targets[examples.inputs.scene[:, list(examples.features.scene).index("mirrored_across")] > 0] *= -1
    return Task(examples, kind, targets, np.array([UNLIMITED_S]), 0, duration_s)


def _fit_framing(task: Task, axis: str) -> Forecaster:
    names, ridge = list(task.examples.features.scene), task.ridge()
    terms = designs.framing_lines(task.kind) | designs.whole_scene(names, task.kind)
    best = best_mean(task, {name: linear_fits(task, ridge, one) for name, one in terms.items()}, {})
    return replace(best.forecaster, smoothing=FRAMING_SMOOTHING[axis])


class _Trainer:
    """Each call of `learn` starts from what the last one, or the earlier model, has learned."""

    def __init__(self, settings: Settings, earlier: LiveParameters, partial_view: bool) -> None:
        self._settings, self._rng = settings, np.random.default_rng(settings.train.seed)
        self._half_span_deg = bearing_scale_deg(settings.court)[1]
        self._priors = _PARTIAL_VIEW_PRIORS if partial_view else _PRIORS
        usable = not partial_view and settings.live.history and settings.live.networks and settings.live.builtin
        self._earlier = {kind: axes["pan"] for kind, axes in earlier.forecasters.items()} if usable else {}
        self.learned: dict[str, dict[str, Forecaster]] = {}
        self.summary: dict[str, Any] = {}

    def features(self, name: str) -> FeatureSet:
        return replace(FEATURES[name], history=self._settings.live.history)

    def learn(self, lesson: Lesson, only_networks: bool = False) -> None:
        limits, examples, task = self._settings.limits, {}, None
        rig = PanLimits.of(limits, self._half_span_deg)
        self.learned = {}
        for kind in _kinds_of(lesson.clips):
            if (name := FEATURES_OF[kind]) not in examples:
                mirrors = MIRRORS[:2] if kind == "presence" else MIRRORS
                examples[name] = make_examples(lesson.clips, self.features(name), self._rng, mirrors)
                task = pan_task(examples[name], kind, lesson, rig, self._settings.live.game)
                if np.isfinite(task.targets[: task.examples.true_count, 0]).sum() < _MIN_EXAMPLES:
                    raise InputError(
                        "hardly any frame has a player on the court; check court.length_m and court.width_m"
                    )
                ridge = task.ridge()
            assert task is not None
            best = self._fit_pan(replace(task, kind=kind), ridge, only_networks)
            if only_networks:
                continue
            self.learned[kind] = {"pan": self._validated(best, kind, task.examples, lesson)}
            for axis in lesson.paths.keys() - {"pan"}:
                framing = framing_task(task.examples, kind, lesson.paths[axis], axis, task.duration_s)
                self.learned[kind][axis] = _fit_framing(framing, axis)
        lacks_ball = "people" in self.learned and "ball" not in self.learned
        if task and lacks_ball and "ball" in self._earlier and task.duration_s < _BALL_WINS_S:
            people, twins = self.learned["people"], (self._earlier["people"], self._earlier["ball"])
            pan = replace(adapted_fits(task, *twins)[-1], smoothing=people["pan"].smoothing)
            self.learned["ball"] = people | {"pan": pan}

    def _fit_pan(self, task: Task, ridge: Ridge, only_networks: bool) -> Candidate:
        progress.report(f"Learning from the {task.kind}")
        lines, earlier = designs.lines(task.kind), self._earlier.get(task.kind)
        fits = {name: linear_fits(task, ridge, terms) for name, terms in lines.items()}
        # Richer fits build on the players' line. Never on the crowd's, which the next gym's seats would upset.
        starts, names = fits["parked players line"], list(task.examples.features.scene)
        both_lines = lines["players line"] + lines["parked players line"][:2]
        halved = [term._replace(prior=term.prior / 2) for term in both_lines]
        for name, terms in designs.whole_scene(names, task.kind).items():
            fits[name] = linear_fits(task, ridge, halved + terms)
        if earlier:
            starts = adapted_fits(task, earlier)
            if task.duration_s < _OUTGROWN_S:
                fits["earlier model"] = starts
        if self._settings.live.networks:
            steps = int(np.clip(_STEPS_PER_S[task.kind] * task.duration_s, *_STEP_RANGE))
            schedule = Schedule(steps, scene_noise=0.15 if task.kind == "presence" else 0.8)
            if earlier and task.duration_s < _OUTGROWN_S:
                schedule = schedule._replace(learning_rate=1e-4 * task.duration_s**0.5, anchored=True)
            fits["networks"] = network_fits(task, starts[:FOLDS], schedule, self._rng)
            if only_networks:
                self._earlier[task.kind] = fits["networks"][-1]
        return best_mean(task, fits, self._priors)

    def _validated(self, best: Candidate, kind: str, examples: Examples, lesson: Lesson) -> Forecaster:
        """Return the forecaster with its smoothing chosen, and put the validation's figures in the summary."""
        pan = examples.ahead(lesson.paths["pan"], HORIZONS_S[:1])[: examples.true_count, 0]
        scale_deg, live = self._half_span_deg, self._settings.live
        replayed = examples, best.held_out * scale_deg, pan * scale_deg, self._settings.limits
        smoothing = Validation(*replayed, SEARCH_SAMPLES).choose_smoothing(live, lesson.duration_s)
        validation = Validation(*replayed, len(pan) + 1)
        errors, accel, _ = validation.run(smoothing)
        self.summary |= {f"validation_mse_from_{kind}_deg2": round(float(errors.mean()), 2), "forecaster": best.name}
        self.summary |= {"validation_accel_over_operator": round(accel, 2), **smoothing._asdict()}
        for name, value in zip(("low", "high"), validation.error_range_deg2(smoothing), strict=True):
            self.summary.pop(f"expected_mse_{name}_deg2", None)
            if lesson.duration_s >= MIN_JUDGED_S:
                self.summary[f"expected_mse_{name}_deg2"] = round(value, 1)
        return replace(best.forecaster, smoothing=smoothing)


def _kinds_of(clips: Sequence[Clip]) -> list[str]:
    if not all(isinstance(clip.players, Detections) for clip in clips):
        return ["presence"]
    return ["presence", "people", *["ball"] * any(clip.ball and len(clip.ball.rows) for clip in clips)]


def _lesson_of(shown: Sequence[Demonstration], view: Viewpoint, settings: Settings) -> Lesson:
    court, tracks = settings.court, [one.pan for one in shown]
    centre_deg, half_span_deg = bearing_scale_deg(court)
    paths = {
        "pan": [(one.time_s, (one.pan_deg + view.zero_bearing_deg - centre_deg) / half_span_deg) for one in tracks]
    }
    geometry = geometry_of(court, view)
    paths["tilt"] = [
        (one.time_s, depth_of(one.pan_deg, one.tilt_deg, geometry).clip(-4, 4))
        for one in tracks
        if one.tilt_deg is not None
    ]
    paths["zoom"] = [(one.time_s, one.fov_deg / half_span_deg) for one in tracks if one.fov_deg is not None]
    clips = [Clip(court, one.players, one.ball) for one in shown]
    return Lesson(clips, {axis: found for axis, found in paths.items() if len(found) == len(clips)})


def _labelled(watched: Sequence[Clip], lesson: Lesson) -> Lesson:
    """Return watched play with a synthetic pan, in the style of the lesson's operator or else the built-in style."""
    progress.report("Finding the ball's path")
    taught = [
        (bearings, pan)
        for clip, pan in zip(lesson.clips, lesson.paths["pan"], strict=True)
        if isinstance(clip.players, Detections) and clip.ball and (bearings := in_hindsight(clip))
    ]
    style = (
        fit_style([bearings for bearings, _ in taught], [pan for _, pan in taught]) if lesson.clips else BALL_KEEPING
    )
    _log.debug("%s", style)
    seen = [(clip, bearings) for clip in watched if (bearings := in_hindsight(clip))]
    if not seen:
        raise InputError("nobody is on the court in the recordings with no pan; check court.length_m and court.width_m")
    return Lesson([clip for clip, _ in seen], {"pan": [style.pan(bearings) for _, bearings in seen]})


def _least_players(clips: Sequence[Clip], usual: int) -> int:
    """Return the fewest people who make a game: as usual, unless the lesson was of a drill with fewer."""
    counts: list[Floats] = [np.full(1, np.inf)]
    for court, players, _ in clips:
        if isinstance(players, Detections):
            counts.append(np.diff(np.r_[0, np.cumsum(on_court(players.people, court))][players.first_row]))
    seen = np.concatenate(counts)
    return int(np.clip(0.6 * np.quantile(seen[seen > 0], 0.2, method="lower"), min(usual, 1), usual))
