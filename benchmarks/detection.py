"""The detector's people beside plain MOG2's, and its ball: python -m benchmarks.detection [--onnx NETWORK]."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from benchmarks.speed.row import SHARED
from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.camera.world.recording import Frame
from tioc_ros.files.points import read_points
from tioc_ros.settings.camera import Court
from tioc_ros.settings.vision import Detector
from tioc_ros.video.decoding import Capture, TimedPicture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size, shrunk
from tioc_ros.vision.ball.learning import learn
from tioc_ros.vision.simulated_gym import Gym, wide_view
from tioc_ros.vision.view import View
from tioc_ros.vision.wide_camera import WideCamera
from tioc_ros.workflows.detect import detect_players
from tioc_ros.workflows.learn_ball import lesson_from

Truth = dict[int, np.ndarray]
"""(things, 2) places, by the number of the frame."""
Seen = list[Frame]

MATCH_DEG, MISLEADING_DEG = 1.5, 5.0
CLIPS = {"basketball": (Court(28, 15), 1.0), "soccer": (Court(105, 68, sport="soccer"), 2.5)}
PETS_COURT = Court(length_m=30, width_m=25)


class Mog2Blobs:
    """The peer: full-frame MOG2 without shadows, cleaned, and the foot of each blob."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._subtractor = cv2.createBackgroundSubtractorMOG2()
        self._min_area_px = 150 * (view.size.height_px / 576) ** 2

    def find(self, picture: np.ndarray) -> np.ndarray:
        mask = cv2.threshold(self._subtractor.apply(picture), 200, 255, cv2.THRESH_BINARY)[1]
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((9, 3), np.uint8))
        blobs = cv2.connectedComponentsWithStats(mask)[2][1:]
        left, top, width, height, _ = blobs[blobs[:, 4] >= self._min_area_px].T
        return self._view.ground_m(np.column_stack([left + width / 2, top + height]))


def recall_and_precision(found: list[np.ndarray], truth: Truth, match_m: float) -> tuple[float, float]:
    """Match each frame's people one to one."""
    matched = 0
    for frame, true_m in truth.items():
        near = cdist(found[frame][:, :2], true_m) <= match_m
        matched += near[linear_sum_assignment(near, maximize=True)].sum()
    return matched / sum(map(len, truth.values())), matched / max(1, sum(len(found[frame]) for frame in truth))


def read_truth(path: Path, rate_hz: float) -> Truth:
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    frames = np.rint(rows[:, 0] * rate_hz).astype(int)
    return {frame: rows[frames == frame, 1:3] for frame in np.unique(frames).tolist()}


def compare(frames: Iterable[TimedPicture], wide: WideCamera, truths: dict[str, Truth], match_m: float = 1.0) -> Seen:
    """Print a row for each truth, and return what the pipeline saw in each frame."""
    peer = Mog2Blobs(wide.home)
    ours, theirs = [], []
    for time_s, picture in frames:
        found = wide.detect(wide.locate(Capture.of(time_s, picture)))
        ours.append(found or Frame(time_s, np.empty((0, 3)), ball=np.empty((0, 4))))
        theirs.append(wide.finder.on_court(peer.find(shrunk(picture, wide.home.size))))
    for name, truth in truths.items():
        both = [frame.people for frame in ours], theirs
        figures = [figure for found in both for figure in recall_and_precision(found, truth, match_m)]
        print(f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} |", flush=True)
    return ours


def ball_row(name: str, view: View, seen: Seen, truth: Truth) -> str:
    """Score the best candidate by its bearing, as a ball in the air has no place on the floor."""

    def bearings_deg(places_m: np.ndarray) -> np.ndarray:
        return np.degrees(np.arctan2(*(places_m[:, :2] - view.position_m[:2]).T))

    best_deg = [np.append(bearings_deg(seen[frame].ball), np.nan)[0] for frame in truth]
    misses_deg = abs(best_deg - bearings_deg(np.vstack(list(truth.values()))))
    return f"| {name} | {np.mean(misses_deg <= MATCH_DEG):.2f} | {np.mean(misses_deg > MISLEADING_DEG):.2f} |"


def learned_rows(settings: Detector, until_s: Sequence[float] = (np.inf, 12.0)) -> Iterator[str]:
    """Learn `trento`'s ball with its ten taps, from the whole video and from its first 12 s. Score the rest."""
    folder = SHARED / "data/games/trento"
    video, points = VideoFile(folder / "wide.mp4"), read_points(folder / "points.csv")
    taps = np.loadtxt(folder / "ball_taps.csv", delimiter=",", skiprows=1)
    truth = {at: place_m for at, place_m in read_truth(folder / "true_ball.csv", 5).items() if at >= 60}
    whole = lesson_from(video, WideCamera(points, video.size, Court(28, 15), settings), "basketball", taps)
    for end_s in until_s:
        lesson = replace(whole, moments=[moment for moment in whole.moments if moment.time_s < end_s])
        wide = WideCamera(replace(points, ball=learn(lesson).ball), video.size, Court(28, 15), settings)
        ball = detect_players(video, wide).ball
        seen = [ball.frame(index) for index in range(len(ball.time_s))]
        yield ball_row(f"Trento, learned from {min(end_s, video.duration_s):.0f} s", wide.home, seen, truth)


def real_rows(settings: Detector) -> Iterator[str]:
    """Print the people's rows, and yield the ball's."""
    folder = SHARED / "data/pets"
    video, truth = VideoFile(folder / "walkers.avi"), read_truth(folder / "truth.csv", 10)
    parts = {"PETS, from 5 s": range(50, 350), "5 to 20 s (tuned on)": range(50, 200), "20 to 35 s": range(200, 350)}
    truths = {name: {frame: truth[frame] for frame in part} for name, part in parts.items()}
    compare(video.frames(), WideCamera(read_points(folder / "points.csv"), video.size, PETS_COURT, settings), truths)
    for name, (court, match_m) in CLIPS.items():
        folder = SHARED / "data/clips" / name
        video = VideoFile(folder / "wide.mp4")
        wide = WideCamera(read_points(folder / "points.csv"), video.size, court, settings)
        seen = compare(video.frames(), wide, {name: read_truth(folder / "true_people.csv", 25)}, match_m)
        yield ball_row(name, wide.home, seen, read_truth(folder / "true_ball.csv", 25))


def print_game_rows(settings: Detector) -> None:
    """Score `trento` as a camera gives it, and then as a file, whose start is looked at twice."""
    folder = SHARED / "data/games/trento"
    video, truth = VideoFile(folder / "wide.mp4"), read_truth(folder / "true_people.csv", 5)
    live, wide = (WideCamera(read_points(folder / "points.csv"), video.size, Court(28, 15), settings) for _ in range(2))
    parts = {"from 2 s": range(10, 120), "2 to 12 s (tuned on)": range(10, 60), "from 12 s": range(60, 120)}
    truths = {name: {at: wide.finder.on_court(truth[at]) for at in part} for name, part in parts.items()}
    compare(video.frames(), live, {f"Trento live, {name}": part for name, part in truths.items()})
    players = detect_players(video, wide).players
    found = [players.frame(index).people for index in range(len(players.time_s))]
    for name, part in truths.items():
        print("| Trento as a file, {} | {:.3f} | {:.3f} | | |".format(name, *recall_and_precision(found, part, 1.0)))


def print_simulated_rows(settings: Detector) -> None:
    for height_m in (7.0, 3.5):
        gym = Gym(wide_view(Court(), Size(1920, 1080), height_m), Court(), seed=101)
        play, wide = simulate_play(101, 60, 15), WideCamera(gym.points(), gym.view.size, Court(), settings)
        name, frames = f"Simulated game, camera {height_m:g} m up", range(75, len(play.time_s))
        compare(gym.frames(play), wide, {name: {at: wide.finder.on_court(play.people_m[at]) for at in frames}})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--onnx", default="", help="A network to score on real video, in place of the default detector."
    )
    settings = Detector(onnx=parser.parse_args().onnx)
    if not SHARED.is_dir():
        print("Real video is skipped: the recordings (../shared) are absent.")
    print("| Video | Recall | Precision | MOG2's recall | MOG2's precision |\n|---|---|---|---|---|")
    if SHARED.is_dir():
        print_game_rows(settings)
    ball_rows = list(real_rows(settings)) if SHARED.is_dir() else []
    if not settings.onnx:
        print_simulated_rows(settings)
        ball_rows += learned_rows(settings) if SHARED.is_dir() else []
    print("\n| Video | The best candidate is right | It misleads |\n|---|---|---|", *ball_rows, sep="\n")


if __name__ == "__main__":
    main()
