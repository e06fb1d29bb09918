"""A real game with one trouble of a gym at a time, beside the clean one: python -m benchmarks.bad_gyms [FOLDER]."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.speed.row import SHARED
from tioc_ros.camera.world.recording import Track
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.files.points import read_points
from tioc_ros.settings.camera import Court
from tioc_ros.settings.vision import Detector
from tioc_ros.video.file import VideoFile
from tioc_ros.vision.wide_camera import WideCamera
from tioc_ros.workflows.detect import detect_players
from tioc_ros.workflows.run import make_policy, run_players

FROM_S = 2.0


def follow(path: Path) -> tuple[float, Track, str]:
    """Return the mean count of people, the built-in model's aim from them alone, and the warnings at the end."""
    video = VideoFile(path)
    wide = WideCamera(read_points(SHARED / "data/games/novellara/points.csv"), video.size, Court(28, 15), Detector())
    players, (x_m, y_m, _) = detect_players(video, wide).players, wide.home.position_m.tolist()
    venue = {"court.length_m": 28, "court.width_m": 15, "court.camera_x_m": x_m, "court.camera_y_m": y_m}
    counts = [len(players.frame(index).people) for index in np.flatnonzero(players.time_s >= FROM_S)]
    track = run_players(make_policy(read_model(BUILTIN), venue), players)
    return float(np.mean(counts)), track, ", ".join(fault.code.name for fault in wide.faults)


def print_rows(folder: Path) -> None:
    followed = {path.stem: follow(path) for path in sorted(folder.glob("*.mp4"))}
    clean = followed["clean"][1]
    print("| Video | People | Aim off by, RMS | At worst | Warnings |\n|---|--:|--:|--:|---|")
    for name, (count, track, warnings) in followed.items():
        off_deg = abs(np.interp(clean.time_s, track.time_s, track.pan_deg) - clean.pan_deg)[clean.time_s >= FROM_S]
        print(f"| {name} | {count:.1f} | {np.sqrt(np.mean(off_deg**2)):.1f}° | {off_deg.max():.1f}° | {warnings} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="clean.mp4 and spoiled copies. Unset: ffmpeg makes them.")
    folder = parser.parse_args().folder
    if not SHARED.is_dir():
        print("Skipped: the recordings (../shared) are absent.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        if not folder:
            subprocess.run([SHARED / "tools/bad_gym.sh", scratch], check=True)
        print_rows(folder or Path(scratch))


if __name__ == "__main__":
    main()
