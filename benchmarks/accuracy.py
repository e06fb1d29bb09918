"""Print the error and calmness of every method on the real recordings: python -m benchmarks.accuracy"""

import argparse
import dataclasses
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.judge import SPLITS, Split, judge, without_ball
from benchmarks.peers.kinds import KINDS
from benchmarks.peers.tuning import tune_and_fit
from benchmarks.speed.row import SHARED
from tioc_ros.camera.control.projection import project_track
from tioc_ros.camera.model import Model
from tioc_ros.camera.world.recording import Detections, Track
from tioc_ros.evaluation.baselines import reg_const_track
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.files.recording import BALL_NAME, PAN_NAME, read_recording, read_track
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.run import make_policy, run_files, run_players
from tioc_ros.workflows.train import train, train_files

PEERS = (*KINDS, "floor")
TABLES = {
    "Players alone": (
        "regConst",
        "centroid",
        "calm-centroid",
        "forest",
        "boosted",
        "ours",
        "ours-taught-with-ball",
        "floor",
    ),
    "With the ball": ("follower", "calm-follower", "boosted-with-ball", "ours-with-ball"),
}
_FIGURES = ("mse_deg2", "rms_accel_over_operator", "moves_while_operator_rests")
_LEGEND = "Mean square error in deg² (RMS acceleration over the operator's, share of the operator's rest spent moving)."
Verdicts = dict[str, dict[str, Any]]
"""The judge's figures, by column."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", choices=SPLITS, default=list(SPLITS))
    parser.add_argument("--only", choices=("peers", "ours"), help="Leave out the other side.")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    arguments = parser.parse_args()
    if not SHARED.is_dir():
        print("Skipped: the real recordings (../shared) are absent.")
        return
    rows: dict[str, list[Verdicts]] = {}
    for name in arguments.data:
        split = SPLITS[name]
        tracks = list(_peer_tracks(split, arguments.peers)) if arguments.only != "ours" else []
        tracks += [one for limits in split.rigs if arguments.only != "peers" for one in _our_tracks(split, limits)]
        for limits in split.rigs:
            rig = f"{limits.max_speed_deg_s:g}, {limits.max_accel_deg_s2:g}"
            verdicts = {column: judge(split.test, track, limits) for column, own, track in tracks if own == limits}
            rows[f"{name}, {rig}"] = [verdicts]
            print(f"{name}, {rig}:", *(f"{key} {_cell([verdicts], key)};" for key in verdicts), file=sys.stderr)
            if "-to-" in name:
                mean = f"{name.split('-')[0]}, mean of both, {rig}"
                rows[mean] = [*rows.pop(mean, []), verdicts]
    print(_LEGEND)
    for title, columns in TABLES.items():
        _print_table(title, columns, {name: runs for name, runs in rows.items() if "mean" not in name or len(runs) > 1})
    if "nba-noisy" in arguments.data and arguments.only != "peers":
        print_calm_operator()
        taught = train([read_recording(SPLITS["nba-noisy"].train)], {})
        print(f"Handball, taught on nba-noisy: {handball_attack(taught)}")
        print(f"Handball, builtin: {handball_attack(read_model(BUILTIN))}")


def print_calm_operator() -> None:
    """Another style: the noisy players, with a smoother and earlier pan."""
    split, pans, limits = SPLITS["nba-noisy"], SHARED / "data/nba/calm_operator", Limits(15, 20)
    lesson = dataclasses.replace(read_recording(split.train), pan=read_track(pans / "train_pan.csv"), ball=None)
    track = run_players(make_policy(train([lesson], limits.as_overrides()), {}), read_recording(split.test).players)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(pans / "test_pan.csv", Path(folder, PAN_NAME))
        print("\nThe calm operator, 15, 20:", _cell([{"ours": judge(Path(folder), track, limits)}], "ours"))


def handball_attack(model: Model) -> str:
    """Another field, made up: twelve players mill at one goal and a keeper at the other, seen from 8 m back."""
    rng, time_s = np.random.default_rng(0), np.arange(0, 30, 0.1)
    places_m = np.vstack([rng.uniform((3, 3), (11, 17), (12, 2)), (38.5, 10)])
    people_m = places_m + np.sin(0.9 * time_s[:, None, None] + rng.uniform(0, 7, places_m.shape))
    players = Detections.from_frames(time_s, [np.c_[one, np.ones(len(one))] for one in people_m])
    venue = {"court.length_m": 40, "court.width_m": 20, "court.camera_x_m": 20, "court.camera_y_m": -8}
    policy = make_policy(model, venue)
    aim_deg, attack_deg = run_players(policy, players).pan_deg[600:].mean(), policy.viewpoint.pan_to(*places_m[:12].T)
    return f"aims at {aim_deg:.1f}°; the attack is from {attack_deg.min():.1f}° to {attack_deg.max():.1f}°"


def _peer_tracks(split: Split, columns: Sequence[str]) -> Iterator[tuple[str, Limits, Track]]:
    lesson, test = read_recording(split.train), read_recording(split.test)
    for column in columns:
        if column == "floor":
            yield from ((column, limits, project_track(test.pan, limits)) for limits in split.rigs)
        elif lesson.ball or not KINDS[column].first.ball:
            for peer in tune_and_fit(column, lesson, split.settings(Limits()).court, split.rigs):
                print(f"{column} on {lesson.name}: {peer.describe()}", file=sys.stderr)
                yield column, peer.limits, peer.run(test.players, test.ball)


def _our_tracks(split: Split, limits: Limits) -> Iterator[tuple[str, Limits, Track]]:
    """`tioc train` and `tioc run` with only the venue and the limits given, and the model's own baseline."""
    with tempfile.TemporaryDirectory() as folder:
        model_path, track_path = Path(folder, "model"), Path(folder, "track.csv")
        lesson, test = without_ball(split.train, Path(folder, "train")), without_ball(split.test, Path(folder, "test"))

        def run(recording: Path) -> Track:
            run_files(model_path, recording, track_path, Settings.of())
            return read_track(track_path)

        model = train_files([lesson], model_path, split.settings(limits))
        yield "regConst", limits, reg_const_track(model, read_recording(test).players, limits)
        yield "ours", limits, run(test)
        if (split.train / BALL_NAME).exists():
            train_files([split.train], model_path, split.settings(limits))
            yield "ours-taught-with-ball", limits, run(test)
            yield "ours-with-ball", limits, run(split.test)


def _print_table(title: str, columns: Sequence[str], rows: dict[str, list[Verdicts]]) -> None:
    rows = {name: runs for name, runs in rows.items() if runs[0].keys() & columns}
    columns = [column for column in columns if any(column in runs[0] for runs in rows.values())]
    if rows:
        headings = " | ".join(column.replace("-", " ") for column in columns)
        print(f"\n| {title}: data, rig (°/s, °/s²) | {headings} |\n|---{'|---' * len(columns)}|")
    for name, runs in rows.items():
        print(f"| {name} | {' | '.join(_cell(runs, column) if column in runs[0] else '' for column in columns)} |")


def _cell(runs: Sequence[Verdicts], column: str) -> str:
    error, accel, moves = (np.mean([run[column][figure] for run in runs]) for figure in _FIGURES)
    invalid = "" if all(run[column]["valid"] for run in runs) else " **invalid**"
    return f"{error:.1f} ({accel:.2f}, {moves:.2f}){invalid}"


if __name__ == "__main__":
    main()
