"""A simulated game as two videos, with the truth beside them."""

from pathlib import Path

import numpy as np

from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.camera.world.recording import Detections, Recording
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_folder
from tioc_ros.files.outputs import check_new_recording
from tioc_ros.files.points import write_points
from tioc_ros.files.recording import write_folder
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.settings.camera import Court
from tioc_ros.settings.film import Film
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size
from tioc_ros.video.writing import write_film
from tioc_ros.vision.simulated_gym import Gym, wide_view

RATE_HZ = 15.0
WIDE_SIZE = Size(1280, 720)
OPERATOR_FILM = Film(fov_deg=35.0, height_px=360)
MAX_DURATION_S = 7200.0


def simulate_video(out: Path, seed: int, duration_s: float) -> None:
    """Write wide.mp4 with its points.csv, operator.mp4, and the recording truth/."""
    if not 1 <= duration_s <= MAX_DURATION_S or seed < 0:
        raise InputError(f"--seconds must be from 1 to {MAX_DURATION_S:g}, and --seed cannot be negative")
    check_new_recording(out)
    court = Court()
    gym, play = Gym(wide_view(court, WIDE_SIZE), court, seed), simulate_play(seed, duration_s, RATE_HZ, court)
    head = VirtualHead.beside(gym.view, court, OPERATOR_FILM)
    people = [np.column_stack([people_m, np.ones(len(people_m))]).round(3) for people_m in play.people_m]
    with atomic_folder(out) as draft:
        draft.mkdir()
        write_points(draft / "points.csv", gym.points())
        write_folder(draft / "truth", Recording("truth", Detections.from_frames(play.time_s, people), play.pan, True))
        write_film(draft / "wide.mp4", (frame.picture for frame in gym.frames(play)), RATE_HZ)
        wide = VideoFile(draft / "wide.mp4").frames(stage="Drawing the operator's video")
        filmed = (head.film(frame.picture, pan_deg) for frame, pan_deg in zip(wide, play.pan.pan_deg, strict=True))
        write_film(draft / "operator.mp4", filmed, RATE_HZ)
