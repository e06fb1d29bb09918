"""Print how the built-in model and short lessons do on real play: python -m benchmarks.first_night"""

import argparse
import dataclasses
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.judge import SPLITS, judge
from benchmarks.speed.row import SHARED
from tioc_ros.camera.model import Model
from tioc_ros.camera.simulator.detector import DetectorNoise, detect_ball
from tioc_ros.camera.simulator.game import varied_game
from tioc_ros.camera.world.recording import Recording, Track, ball_during, sequence_slices
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.files.recording import read_recording, write_track
from tioc_ros.settings.camera import Limits
from tioc_ros.workflows.run import make_policy, run_players
from tioc_ros.workflows.train import train

NOISY = SPLITS["nba-noisy"]


def framing(track: Track, truth: Path = SPLITS["nba"].test) -> str:
    """Return what score_framing.py, which shares no code with the product, says of a track."""
    with tempfile.TemporaryDirectory() as scratch:
        write_track(path := Path(scratch, "track.csv"), track)
        command = [sys.executable, SHARED / "tools/score_framing.py", truth / "ball.csv", path]
        return str(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


def cut(recording: Recording, share: float, duration_s: float) -> tuple[Recording, list[Recording]]:
    """Return a lesson that starts with the sequence `share` of the way in, and the rest with no pan."""
    time_s, sequences = recording.players.time_s, sequence_slices(recording.players.time_s)
    start = sequences[int(share * len(sequences))].start
    stop = start + round(duration_s / np.median(np.diff(time_s)))

    def part(frames: slice) -> Recording:
        players = recording.players.part(frames)
        return Recording(recording.name, players, ball=ball_during(recording, players.time_s))

    rest = [part(frames) for frames in (slice(start), slice(stop, None)) if len(time_s[frames])]
    return dataclasses.replace(part(slice(start, stop)), pan=recording.pan), rest


def error_deg2(model: Model, test: Recording, with_ball: bool = True) -> tuple[float, float]:
    track = run_players(make_policy(model, {}), test.players, test.ball if with_ball else None)
    verdict = judge(NOISY.test, track, Limits())
    return verdict["mse_deg2"], verdict["rms_accel_over_operator"]


def print_builtin(_: Recording, test: Recording) -> None:
    builtin = read_model(BUILTIN)
    for name, ball, axes in (
        ("players alone", None, "pan"),
        ("ball", test.ball, "pan"),
        ("zoom", test.ball, "pan,zoom"),
    ):
        print(
            f"builtin, {name}:", framing(run_players(make_policy(builtin, {"control.axes": axes}), test.players, ball))
        )
    print("builtin, error and acceleration with the ball:", error_deg2(builtin, test))


def print_false_ball(_: Recording, test: Recording) -> None:
    """Show the real play to a simulated detector that takes a head for the ball, for 3 s at a time, if it misses it."""
    truth, builtin = read_recording(SPLITS["nba"].test), read_model(BUILTIN)
    time_s, people_m = truth.players.time_s, truth.players.people[:, :2].reshape(-1, 10, 2)
    for seen_share in (0.6, 0.3, 0.0):
        noise = DetectorNoise(ball_seen_share=seen_share, ball_spell_s=3.0, spare_balls=0, clutter=0.0, one_ball=True)
        ball = detect_ball(np.random.default_rng(0), noise, time_s, people_m, truth.ball.rows[:, :3], builtin.court)
        track = run_players(make_policy(builtin, {}), test.players, ball)
        print(f"builtin, ball found {seen_share:.0%} of the time:", framing(track))


def print_minutes(training: Recording, test: Recording) -> None:
    results = []
    for share in np.arange(0.1, 1, 0.2):
        lesson, rest = cut(training, share, 60.0)
        models = train([lesson], {}), train([lesson, *rest], {})
        results.append([error_deg2(model, test, with_ball) for model in models for with_ball in (False, True)])
    names = "1 min, players alone", "1 min, ball", "and the rest watched, players alone", "and the rest watched, ball"
    for name, (errors, accels) in zip(names, np.transpose(results, (1, 2, 0)), strict=True):
        print(f"{name}: mean {errors.mean():.1f} ({accels.mean():.2f}) of {errors.round(1)} ({accels.round(2)})")


def print_ranges(training: Recording, test: Recording) -> None:
    for duration_s in (130.0, 300.0):
        held = []
        for share in np.arange(0, 0.9, 0.09):
            model = train([cut(training, share, duration_s)[0]], {})
            low, high = (model.summary[f"expected_mse_{end}_deg2"] for end in ("low", "high"))
            held.append((low, round(error_deg2(model, test)[0], 1), high))
        print(f"{duration_s:g} s: the range held {sum(a <= b <= c for a, b, c in held)} times in {len(held)}: {held}")


def print_zoom(*_: Recording) -> None:
    split = SPLITS["soccer-early-to-late"]
    model, test = train([read_recording(split.train)], split.settings(Limits())), read_recording(split.test)
    track = run_players(make_policy(model, {"control.axes": "pan,zoom"}), test.players, test.ball)
    misses_deg = np.interp(test.pan.time_s, track.time_s, track.fov_deg) - test.pan.fov_deg
    print(f"soccer, early to late, learned zoom: {np.mean(misses_deg**2):.2f} deg²")


def print_volleyball(*_: Recording) -> None:
    games = [varied_game(seed, "volleyball", 120.0, 10.0) for seed in range(11, 16)]
    for back_m in (2.0, 3.6, 9.0, 15.0):
        for lens in ({}, {"zoom.max_deg": 60}):
            results = []
            for recording, court, play in games:
                rig = {"control.axes": "pan,tilt,zoom", "mount.x_m": court.length_m / 2, "mount.y_m": -back_m} | lens
                policy = make_policy(read_model(BUILTIN), court.as_overrides() | rig)
                track = run_players(policy, recording.players, recording.ball)
                off_deg = abs(policy.viewpoint.pan_to(*play.ball_m[:, :2].T) - track.at(play.time_s))
                is_out = off_deg > np.interp(play.time_s, track.time_s, track.fov_deg) / 2
                results.append((is_out.mean(), track.fov_deg.mean()))
            share, width_deg = np.mean(results, axis=0)
            print(f"simulated volleyball, {back_m:g} m back, {lens or 'any lens'}: out {share:.1%}, {width_deg:.0f}°")


PARTS = {
    "builtin": print_builtin,
    "false-ball": print_false_ball,
    "minutes": print_minutes,
    "ranges": print_ranges,
    "zoom": print_zoom,
    "volleyball": print_volleyball,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parts = parser.parse_args().parts
    if not SHARED.is_dir():
        print("Skipped: the real recordings (../shared) are absent.")
        return
    for part in parts:
        PARTS[part](read_recording(NOISY.train), read_recording(NOISY.test))


if __name__ == "__main__":
    main()
