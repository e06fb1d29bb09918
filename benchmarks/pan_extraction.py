"""Error and drift of the pan that is recovered from footage: python -m benchmarks.pan_extraction."""

from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks.speed.row import SHARED
from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.camera.world.recording import Detections, Track
from tioc_ros.film.cutting import VirtualHead, cut
from tioc_ros.settings.camera import Court
from tioc_ros.settings.film import Film
from tioc_ros.settings.vision import Detector
from tioc_ros.video.decoding import Capture, TimedPicture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size
from tioc_ros.vision.footage.reading import read_footage
from tioc_ros.vision.footage.sync import clock_offset_s
from tioc_ros.vision.simulated_gym import Gym, wide_view
from tioc_ros.vision.view import Lens, View
from tioc_ros.vision.wide_camera import WideCamera

PETS_FOV_DEG = 18.0
PETS_CUT = Size(480, 360)


def pets_pan(time_s: np.ndarray) -> Track:
    return Track(time_s, 6.5 * np.sin(0.6 * time_s) + 1.5 * np.sin(2.3 * time_s))


def pets_cuts(video: VideoFile) -> Iterator[TimedPicture]:
    """Pan across the real video, which is 36 degrees wide and looks 16 degrees down, with a wobble in tilt."""
    wide = View.aimed(Lens(video.size), np.zeros(3), 0.0, 16.0, 36.0)
    for time_s, picture in video.frames():
        pan_deg = pets_pan(np.array([time_s])).pan_deg[0]
        narrow = View.aimed(Lens(PETS_CUT), np.zeros(3), pan_deg, 14.0 + 0.5 * np.sin(time_s), PETS_FOV_DEG)
        yield TimedPicture(time_s, cut(picture, wide, narrow))


def errors_deg(frames: Iterable[TimedPicture], size: Size, fov_deg: float, truth: Track) -> np.ndarray:
    """Only the first frame is lined up with the truth. NaN stands for a frame that was lost."""
    pan = read_footage(frames, size, fov_deg).pan
    found = np.isin(truth.time_s.round(4), pan.time_s.round(4))
    return np.where(found, pan.at(truth.time_s) - (truth.pan_deg - truth.pan_deg[0]), np.nan)


def clock_error_s(seed: int) -> float:
    """Line up 60 s of an operator's footage with the players detected in 90 s of wide video. NaN if it declines."""
    gym, play = Gym(wide_view(Court(), Size(1280, 720)), Court(), seed), simulate_play(seed, 90, 10)
    head = VirtualHead.beside(gym.view, Court(), Film(height_px=270))
    wide = WideCamera(gym.points(), gym.view.size, Court(), Detector())
    start_s, people, filmed = 17.3, [], []
    for (time_s, picture), pan_deg in zip(gym.frames(play), play.pan.pan_deg, strict=True):
        found = wide.detect(wide.locate(Capture.of(time_s, picture)))
        people.append(found.people if found else np.empty((0, 3)))
        if start_s <= time_s < start_s + 60:
            filmed.append(TimedPicture(time_s - start_s, head.film(picture, pan_deg)))
    drift = read_footage(filmed, head.lens.size, head.fov_deg, with_drift=True).drift
    return (clock_offset_s(drift, Detections.from_frames(play.time_s, people)) or np.nan) - start_s


def _print(name: str, errors: np.ndarray) -> None:
    tenth = len(errors) // 10
    drift = np.nanmean(errors[-tenth:]) - np.nanmean(errors[:tenth])
    figures = f"{np.sqrt(np.nanmean(errors**2)):.3f} | {np.nanmax(abs(errors)):.3f} | {drift:+.3f}"
    print(f"| {name} | {figures} | {np.isnan(errors).sum()} |", flush=True)


def main() -> None:
    print("| Footage | RMS (°) | Worst (°) | Last tenth less first (°) | Frames lost |\n|---|---|---|---|---|")
    if SHARED.is_dir():
        video = VideoFile(SHARED / "data/pets/walkers.avi")
        _print(
            "Cut from PETS, 35 s", errors_deg(pets_cuts(video), PETS_CUT, PETS_FOV_DEG, pets_pan(np.arange(350) / 10))
        )
    else:
        print("PETS is skipped: the real recordings (../shared) are absent.")
    gym, play = Gym(wide_view(Court(), Size(1280, 720)), Court(), seed=102), simulate_play(102, 600, 10)
    head = VirtualHead.beside(gym.view, Court(), Film(height_px=270))
    pairs = zip(gym.frames(play), play.pan.pan_deg, strict=True)
    frames = (TimedPicture(frame.time_s, head.film(frame.picture, pan_deg)) for frame, pan_deg in pairs)
    _print("Simulated game, 10 min", errors_deg(frames, head.lens.size, head.fov_deg, play.pan))
    print("Clock errors in three simulated games (s):", *(f"{clock_error_s(seed):+.2f}" for seed in (105, 106, 107)))


if __name__ == "__main__":
    main()
