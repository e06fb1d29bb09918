"""Every method on the same play and the same rig, scored against the operator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast

from tioc_ros import progress
from tioc_ros.camera.checks.visibility import OWN_PICTURE, seen_through_the_pan
from tioc_ros.camera.metrics import Score, score
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.recording import Track
from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.evaluation.baselines import reg_const_track, regression_track
from tioc_ros.evaluation.fingerprints import share_trained_on
from tioc_ros.evaluation.framing import Seen, ball_path
from tioc_ros.evaluation.play import ScoredPlay, picture_width_deg
from tioc_ros.evaluation.verdict import SOME_OF_THE_PLAY, Judgement, judge
from tioc_ros.settings.report import Reporting
from tioc_ros.settings.resolved import Settings

if TYPE_CHECKING:
    from tioc_ros.camera.methods.paper.learned import PaperParameters


class Run(NamedTuple):
    """A model's commands, one track for each recording."""

    model: Model
    name: str
    commands: Sequence[Track]
    remark: str
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Method:
    """One row of the table. `tracks` has one track for each of the evaluation's sequences."""

    name: str
    offline: bool
    remark: str
    tracks: list[Track]
    score: Score

    @property
    def label(self) -> str:
        return self.name + " (offline)" * self.offline


@dataclass(frozen=True)
class Evaluation:
    """The scores of all methods. `models[0]` is under test: it gives the baselines, the rig and `controller`."""

    models: Sequence[Model]
    model_names: Sequence[str]
    play: ScoredPlay
    settings: Settings
    viewpoint: Viewpoint
    """Where the operator's camera stood."""
    methods: list[Method]
    controller: Method
    notes: list[str]
    verdict: Judgement

    @cached_property
    def balls(self) -> list[Seen]:
        """The sightings of the ball in each sequence."""
        return [ball_path(shown.ball, shown.players, self.settings.court) for shown in self.play.sequences]

    def describe(self) -> str:
        """Return one line that says what was compared, and on which rig."""
        limits = self.settings.limits
        return f"{self.play.describe()}; rig of {limits.max_speed_deg_s:g} °/s and {limits.max_accel_deg_s2:g} °/s²"


def compare(runs: Sequence[Run], play: ScoredPlay, settings: Settings, viewpoint: Viewpoint) -> Evaluation:
    """Score the runs, the paper's baselines and offline method, and the floor: the least error within the limits."""
    limits, models = settings.limits, [run.model for run in runs]
    first = replace(models[0], court=models[0].court_at(settings.court))

    def method(name: str, offline: bool, remark: str, parts: list[Track]) -> Method:
        progress.report(f"Scoring {name}")
        return Method(name, offline, remark, parts, score(play.operator, parts, limits))

    free = play.cut([regression_track(first, one.players) for one in play.recordings])
    limited = play.cut([reg_const_track(first, one.players, limits) for one in play.recordings])
    methods = [
        method("regression", False, "ignores the rig's limits", free),
        method("regConst", False, "the regression, chased within the limits", limited),
    ]
    controllers = []
    methods_differ = len({model.learned.method for model in models}) == len(models)
    for run in runs:
        kind, suffix = run.model.learned.method, "" if methods_differ else f" {run.name}"
        if kind == "paper":
            solved = list(_offline_tracks(run.model, play, settings))
            methods.append(method(f"advLearn{suffix}", True, "sees each whole sequence", solved))
        followed = play.followed(run.commands, settings.control)
        controllers.append(method(f"controller ({kind}){suffix}", False, run.remark, followed))
    floor = method("floor", True, "the operator's own pan, within the limits", play.floor(limits))
    notes = [*_caveats(runs, play, settings), *dict.fromkeys(note for run in runs for note in run.notes)]
    names = [run.name for run in runs]
    robot, trained_on = controllers[0], share_trained_on(models[0].fingerprints, play.sequences)
    verdict = judge(play, robot.tracks, robot.score, floor.score, settings, trained_on)
    return Evaluation(models, names, play, settings, viewpoint, [*methods, *controllers, floor], robot, notes, verdict)


def _offline_tracks(model: Model, play: ScoredPlay, settings: Settings) -> Iterator[Track]:
    court = model.court_at(settings.court)
    for index, shown in enumerate(play.sequences):
        progress.report("Solving the paper's game", index / len(play.sequences))
        yield cast("PaperParameters", model.learned).offline_track(shown.players, court, settings.limits)


def _caveats(runs: Sequence[Run], play: ScoredPlay, settings: Settings) -> Iterator[str]:
    """Yield what a reader should know before trusting the figures."""
    if any(run.model.simulated for run in runs):
        yield "Trained on simulated play."
    for run in runs[1:]:
        if share_trained_on(run.model.fingerprints, play.sequences) > SOME_OF_THE_PLAY:
            yield f"{run.name} was trained on some of this play, which flatters it."
    for recording in play.recordings:
        if seen_through_the_pan(recording, settings.court):
            yield f"{recording.name}: {OWN_PICTURE}."
    fov_deg = settings.report.fov_deg
    for recording in play.recordings:
        if (own_deg := picture_width_deg([recording])) and not 0.8 <= own_deg / fov_deg <= 1.25:
            yield f"{recording.name}: the operator's picture was {own_deg:g}° wide, but it is judged at {fov_deg:g}°."
    if not picture_width_deg(play.recordings) and fov_deg == Reporting.fov_deg:
        yield f"The picture's width was not recorded, so {fov_deg:g}° is assumed. Give another with --fov."
    if delay_s := settings.control.delay_s:
        yield f"The controllers' heads move {delay_s:g} s late; the other methods have no delay."
    filmed = sum(len(recording.pan.time_s) for recording in play.recordings if recording.pan)
    left_out = 1 - sum(len(pan.time_s) for pan in play.operator) / filmed
    if left_out > 0.05:
        yield f"{left_out:.0%} of the operator's pan is left out, as no players were recorded then."
