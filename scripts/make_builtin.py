"""Makes the built-in model from simulated play alone: `make builtin`."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from threadpoolctl import threadpool_limits

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.control.planner import Smoothing
from tioc_ros.camera.features.hindsight import Bearings
from tioc_ros.camera.methods.live.descent import Job, train_networks
from tioc_ros.camera.methods.live.examples import MIRRORS, Clip, Lesson, Task, Trajectory, make_examples
from tioc_ros.camera.methods.live.forecaster import Forecaster
from tioc_ros.camera.methods.live.learned import FEATURES_OF, LiveParameters
from tioc_ros.camera.methods.live.linear import fit_ridge
from tioc_ros.camera.methods.live.recipe import FEATURES
from tioc_ros.camera.methods.live.style import BALL_KEEPING, OperatorStyle
from tioc_ros.camera.methods.live.targets import framing_task, pan_task
from tioc_ros.camera.methods.live.training import FRAMING_SMOOTHING
from tioc_ros.camera.model import Model
from tioc_ros.camera.simulator.game import Play, simulate_game, varied_game
from tioc_ros.camera.world.recording import ball_during, demonstrations
from tioc_ros.camera.world.viewpoint import Viewpoint, bearing_scale_deg
from tioc_ros.evaluation.baselines import fit_regression
from tioc_ros.files.model import BUILTIN_PATH, write_model
from tioc_ros.settings.camera import Court, Limits
from tioc_ros.settings.sports import SPORTS

GAMES = {"basketball": 420, "futsal": 35, "handball": 30, "soccer": 50, "volleyball": 25}
GAME_S = 240.0
STEPS = {"presence": 6000, "people": 18_000, "ball": 18_000}
_CLIPS_PER_GAME = 4
_BREAKAWAY_ODDS = 5
# Each network errs on real play in its own way, so a mean of several serves better.
_MEMBERS = 4
# The zoom reads how far the ball is in doubt from the scene, so that gets less noise.
_SCENE_NOISE = {"pan": 1.0, "zoom": 0.5}
# About as steady as an operator on real basketball.
_PAN_SMOOTHING = {
    "presence": Smoothing(0.3, 0.15, 0.3),
    "people": Smoothing(0.125, 0.1, 0.3),
    "ball": Smoothing(0.165, 0.1, 0.3),
}
_ZOOM_SMOOTHING = Smoothing(1.5, 0.1)
# The field of view is this much, plus so many times what the play is expected to need.
_ZOOM_MARGIN, _ZOOM_GAIN = 0.205, 1.45
# A picture that is too narrow costs this much more than one that is too wide.
_NARROW_WEIGHT = 2.5
# So does a pan that is further than this from the ball. It makes the camera cover a pass that only may come.
_NEAR_BALL, _LOST_BALL_WEIGHT = 0.33, 65.0
# A slower rig cannot stay near the ball.
_KEEPS_UP_S = 5.0
# No pan keeps up with a rally, so the shot stays wide and only leans towards the ball.
_ACROSS_A_NET = BALL_KEEPING._replace(gain=0.35, smoothing_s=1.5)
_OPERATOR_SPREAD = np.array(OperatorStyle(0.05, 0.05, 0.02, 0.1, 0.1, 0.0))
_LEAST_PLAYERS = 4
# The features that the linear parts read. More would learn the simulator's habits.
_LINE = {kind: ["parked players line", "parked players line in 1 s"] for kind in FEATURES_OF}
_LINE["ball"] += ["ball from players", "candidate_bearing", "ball_bearing", "ball_bearing change over 5 s"]
_LINE["ball"] += [f"candidate_bearing change over {change_s} s" for change_s in (0.15, 0.5, 1.5)]
_PLACE = {"presence": ["presence_spread"], "people": ["y", "from_middle", "x_spread"]}
_PLACE["ball"] = [*_PLACE["people"], "candidate_y", "ball_from_middle"]
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class _BandedTask(Task):
    """Adds a penalty of `weight` on forecasts outside a band, shaped like the targets. NaN is no bound."""

    least: Floats
    most: Floats
    weight: float

    def slope(self, forecasts: Floats, samples: Ints) -> Floats:
        outside = np.fmax(forecasts - self.most[samples], 0) - np.fmax(self.least[samples] - forecasts, 0)
        # The penalty's slope is capped, so that unforeseeable misses do not outweigh the rest.
        return super().slope(forecasts, samples) + self.weight * outside.clip(-0.25, 0.25)


def builtin_model(seed: int = 0) -> Model:
    """Train on varied sports, fields, cameras, detectors and operators."""
    rng = np.random.default_rng(seed)
    lesson, truths = _simulated_lesson(rng)
    forecasters = {}
    for name, features in FEATURES.items():
        examples = make_examples(lesson.clips, features, rng, MIRRORS[:1])
        pan = pan_task(examples, "people", lesson, None)
        ball = _ball_ahead(pan, lesson, truths)
        pan = _BandedTask(**vars(pan), least=ball - _NEAR_BALL, most=ball + _NEAR_BALL, weight=_LOST_BALL_WEIGHT)
        for kind in (kind for kind in FEATURES_OF if FEATURES_OF[kind] == name):
            _log.info("Learning from the %s", kind)
            pans = _networks(replace(pan, kind=kind), _LINE[kind], "pan", rng)
            depth = framing_task(examples, kind, lesson.paths["tilt"], "tilt")
            tilt = fit_ridge(depth, dict.fromkeys(_PLACE[kind], 10.0))
            zoom = framing_task(examples, kind, _widths_needed(pan, pans, truths), "zoom")
            zoom = _BandedTask(**vars(zoom), least=zoom.targets, most=zoom.targets * np.nan, weight=_NARROW_WEIGHT)
            zooms = _networks(zoom, _PLACE[kind], "zoom", rng)
            widened = zooms.mixed(_ZOOM_GAIN * np.eye(zooms.layers.outputs), _ZOOM_MARGIN)
            forecasters[kind] = {
                "pan": replace(pans, smoothing=_PAN_SMOOTHING[kind]),
                "tilt": replace(tilt, smoothing=FRAMING_SMOOTHING["tilt"]),
                "zoom": replace(widened, smoothing=_ZOOM_SMOOTHING),
            }
    court, summary = Court(), {"training_s": round(examples.duration_s), "sequences": len(lesson.clips)}
    centre_deg, half_span_deg = bearing_scale_deg(court)
    regression = fit_regression(demonstrations(simulate_game(seed, 1, 9000, 5.0)), court)
    learned, reach_deg = LiveParameters(FEATURES, forecasters, _LEAST_PLAYERS), (-half_span_deg, half_span_deg)
    return Model(learned, court, Limits(), reach_deg, centre_deg, regression, True, summary, has_operator=False)


def _simulated_lesson(rng: np.random.Generator) -> tuple[Lesson, list[Bearings]]:
    """Return the clips, and for each the true bearings of the ball and the players."""
    lesson, truths = Lesson([], {"pan": [], "tilt": []}), []
    for sport, count in GAMES.items():
        for seed in rng.integers(2**31, size=count).tolist():
            rework = _with_breakaways if seed % _BREAKAWAY_ODDS == 0 else None
            recording, court, play = varied_game(seed, sport, GAME_S, rework=rework)
            ball, players = _true_bearings(play, court)
            bearings = Bearings(play.time_s, players.mean(axis=1), ball)
            style = _ACROSS_A_NET if SPORTS[sport].own_halves else BALL_KEEPING
            pan = OperatorStyle(*rng.normal(style, _OPERATOR_SPREAD)).pan(bearings)
            depth_m = (play.ball_m[:, 1] + 2 * play.players_m[:, :, 1].mean(axis=1)) / 3
            # A rig starts at any moment of play, so the games are cut.
            for frames in np.array_split(np.arange(len(play.time_s)), _CLIPS_PER_GAME):
                part = slice(frames[0], frames[-1] + 1)
                seen = recording.players.part(part), ball_during(recording, play.time_s[part])
                lesson.clips.append(Clip(court, *seen))
                lesson.paths["pan"].append(_around(pan, play.time_s[part]))
                lesson.paths["tilt"].append((play.time_s, 2 * depth_m / court.width_m - 1))
                truths.append(bearings)
    return lesson, truths


def _with_breakaways(play: Play, rng: np.random.Generator) -> Play:
    """Return the play with lone breakaways: one player stays with the ball while the others periodically lag."""
    period_s, rate_hz = rng.uniform(25.0, 45.0), 1 / (play.time_s[1] - play.time_s[0])
    behind_s = period_s * np.interp(play.time_s / period_s % 1, [0.0, 0.15, 0.45, 1.0], [0.0, 0.0, 0.27, 0.0])
    people_m = make_interp_spline(play.time_s, play.people_m, k=1)(play.time_s - behind_s)
    people_m[:, 0] = gaussian_filter1d(play.ball_m[:, :2], 0.4 * rate_hz, axis=0, mode="nearest")
    return replace(play, people_m=people_m)


def _around(path: Trajectory, time_s: Floats) -> Trajectory:
    near = (path[0] > time_s[0] - 8.0) & (path[0] < time_s[-1] + 12.0)
    return path[0][near], path[1][near]


def _true_bearings(play: Play, court: Court) -> tuple[Floats, Floats]:
    centre_deg, half_span_deg = bearing_scale_deg(court)
    view = Viewpoint.of(court, centre_deg)
    ball, players = (view.pan_to(at[..., 0], at[..., 1]) / half_span_deg for at in (play.ball_m, play.players_m))
    return ball, players


def _ball_ahead(task: Task, lesson: Lesson, truths: list[Bearings]) -> Floats:
    """Return the ball's bearings, shaped like the targets. They are NaN for a slow rig, and in sports with a net."""
    paths = [
        (one.time_s, one.ball + (np.nan if SPORTS[clip.court.sport].own_halves else 0.0))
        for clip, one in zip(lesson.clips, truths, strict=True)
    ]
    ahead = task.examples.ahead(paths)
    return np.hstack([ahead if time_s <= _KEEPS_UP_S else ahead * np.nan for time_s in task.crossing_s])


def _networks(task: Task, features: list[str], axis: str, rng: np.random.Generator) -> Forecaster:
    """Return networks on top of a regression. Simulated play is plentiful, so they need little weight decay."""
    start = fit_ridge(task, dict.fromkeys(features, 10.0))
    members, steps = (_MEMBERS, STEPS[task.kind]) if axis == "pan" else (2, STEPS[task.kind] // 2)
    noise = 0.15 if task.kind == "presence" else _SCENE_NOISE[axis]
    job = Job(start, task.examples.without(None), steps, 4e-3, 0.05, noise)
    return train_networks(task, [job] * members, [], rng)[0]


def _widths_needed(task: Task, pans: Forecaster, truths: list[Bearings]) -> list[Trajectory]:
    """Return each clip's zoom target: the field of view that keeps the ball in view of `pans` for 1 s each way.

    A forecast of this widens the picture where the pan is likely to miss the ball, as when play splits.
    """
    examples, paths = task.examples, []
    pan = pans.for_rigs(task.crossing_s[:1]).forecast(examples.inputs, np.arange(examples.true_count))[:, 0]
    starts = np.searchsorted(examples.clip, np.arange(len(truths) + 1))
    for start, stop, bearings in zip(starts, starts[1:], truths, strict=False):
        time_s = examples.time_s[start:stop]
        off = abs(np.interp(time_s, bearings.time_s, bearings.ball) - pan[start:stop])
        paths.append((time_s, 2 * maximum_filter1d(off, 9)))
    return paths


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    with threadpool_limits(1, "blas"):
        write_model(BUILTIN_PATH, builtin_model())
