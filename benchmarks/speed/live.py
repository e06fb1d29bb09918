"""The live method beside the boosted peer: training, one control step, and a whole run."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.judge import SPLITS, without_ball
from benchmarks.peers.peer import Peer
from benchmarks.peers.tuning import tune_and_fit
from benchmarks.speed.row import SHARED, TIOC, Row, best_time_s, tioc
from tioc_ros.camera.model import Model
from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.camera.world.recording import BallCandidates, Detections, Frame, Recording, Track
from tioc_ros.files.model import read_model
from tioc_ros.files.recording import read_recording, write_folder, write_track
from tioc_ros.settings.camera import Court, Limits
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.recordings import load_players
from tioc_ros.workflows.run import make_policy, run_files

PEER_START = (
    "import numpy; from benchmarks.peers.peer import Limiter, Limits; import tioc_ros.workflows.recordings; "
    "Limiter(numpy.arange(3.0)).follow(numpy.zeros(3), 0.1, Limits())"
)


def tenfold(source: Path, out: Path) -> Path:
    """Write a recording ten times over, end to end, without its ball."""
    once = read_recording(source)
    starts_s = np.arange(10)[:, None] * np.ceil(once.pan.time_s[-1] + 10)
    people = [once.players.frame(index).people for index in range(len(once.players.time_s))]
    players = Detections.from_frames(np.round(starts_s + once.players.time_s, 3).ravel(), people * 10)
    pan = Track(np.round(starts_s + once.pan.time_s, 3).ravel(), np.tile(once.pan.pan_deg, 10))
    write_folder(out, Recording(out.name, players, pan))
    return out


def p99_ms(take: Callable[[Frame], object], players: Detections) -> float:
    times_s = [best_time_s(partial(take, players.frame(index)), 1) for index in range(len(players.time_s))]
    return 1e3 * float(np.percentile(times_s, 99))


def stepper(model: Model, ball: BallCandidates | None, axes: str) -> Callable[[Frame], object]:
    """Return a function that steps a new policy with a frame of players, and the ball's frame of that moment."""
    policy = make_policy(model, {"control.axes": axes})
    balls = {time_s: [ball.frame(index)] for index, time_s in enumerate(ball.time_s.tolist())} if ball else {}
    return lambda frame: policy.step(frame.time_s, [*balls.get(frame.time_s, ()), frame])


def step_rows(model: Model, peer: Peer) -> Iterator[Row]:
    game = simulate_game(11, 1, 2000, 60.0, ball=True)
    usual = game.players
    rng = np.random.default_rng(0)
    frames = [np.tile(usual.frame(index).people, (10, 1)) for index in range(len(usual.time_s))]
    spread = rng.normal(0, 2, (max(map(len, frames)), 3))
    crowded = Detections.from_frames(usual.time_s, [people + spread[: len(people)] for people in frames])
    peer_ms = {id(players): p99_ms(peer.aimer(), players) for players in (usual, crowded)}
    for players, ball, axes, also in (
        (usual, None, "pan", ""),
        (crowded, None, "pan", ""),
        (usual, game.ball, "pan", " and the ball"),
        (usual, game.ball, "pan,tilt,zoom", " and the ball, on three axes"),
    ):
        ours_ms = p99_ms(stepper(model, ball, axes), players)
        work = f"One control step with a new detection of {len(players.people) / len(frames):.0f} people{also}, p99"
        yield Row(work, "Boosted, no ball: features and prediction", ours_ms, peer_ms[id(players)], "ms", faster=2)
    yield Row("The same", "The budget", ours_ms, 1.0, "ms", at_most=1)


def run_rows(model_path: Path, peer: Peer, recording: Path, length: str) -> Iterator[Row]:
    """The peer is never saved, so its start is timed apart, and it pays nothing to load its trees."""
    out = model_path.with_name("track.csv")
    start_s = best_time_s(partial(subprocess.run, [sys.executable, "-c", PEER_START], check=True), 5)
    peer_s = best_time_s(lambda: write_track(out, peer.run(load_players(recording, Settings.of()).players)))
    command = [*TIOC, "run", model_path, recording, "--out", out]
    ours_s = best_time_s(partial(subprocess.run, command, check=True), 5)
    yield Row(f"`tioc run` on {length}", "Boosted: its start and run", ours_s, start_s + peer_s, faster=2)
    running_s = best_time_s(partial(run_files, model_path, recording, out, Settings.of()))
    yield Row("The same, without starting Python", "Boosted: its run", running_s, peer_s)


def training_row(name: str, recording: Path, model_path: Path) -> tuple[Row, Peer]:
    # The better of two, since the first after an install also compiles.
    ours_s, _ = min(tioc("train", recording, "--out", model_path) for _ in range(2))
    start_s = time.perf_counter()
    (peer,) = tune_and_fit(name, read_recording(recording), Court(), [Limits()])
    peer_s, also = time.perf_counter() - start_s, " with the ball" * bool(peer.design.ball)
    work = f"`tioc train` on 67 min{also}, with its validation"
    return Row(work, f"Boosted{also}: tuning and fitting", ours_s, peer_s, faster=2), peer


def measure() -> Iterator[Row]:
    if not SHARED.is_dir():
        print("Skipped the live method: the real recordings (../shared) are absent.", file=sys.stderr)
        return
    split = SPLITS["nba"]
    with tempfile.TemporaryDirectory() as folder:
        scratch, model_path = Path(folder), Path(folder, "model.npz")
        train, test = without_ball(split.train, scratch / "train"), without_ball(split.test, scratch / "test")
        usual, peer = training_row("boosted", train, model_path)
        yield usual
        yield training_row("boosted-with-ball", split.train, scratch / "ball.npz")[0]
        long_s, long_gb = tioc("train", tenfold(train, scratch / "long_train"), "--out", scratch / "long.npz")
        yield Row("`tioc train` on 11 h", "Itself on 67 min", long_s, usual.ours, at_most=10)
        yield Row("Its peak memory", "The budget", long_gb, 2.0, "GB", at_most=1)
        yield from step_rows(read_model(scratch / "ball.npz"), peer)
        yield from run_rows(model_path, peer, test, "32 min")
        yield from run_rows(model_path, peer, tenfold(test, scratch / "long_test"), "5 h")
