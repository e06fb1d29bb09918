"""Draw the README's animation from simulated play: python -m benchmarks.demo_animation docs/images/demo.gif."""

import argparse
from collections import deque
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
from PIL import Image

from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.film.studio import Studio
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Planes
from tioc_ros.vision.drawing import draw_path
from tioc_ros.vision.simulated_gym import Gym, wide_view
from tioc_ros.vision.wide_camera import WideCamera
from tioc_ros.workflows.pilots import PolicyPilot

SEED, RATE_HZ = 3, 10
SHOWN = slice(20, 80)
WIDE_ROWS = slice(270, 780)
WIDTH_PX = 432
COLOURS = 48


def panels(picture: np.ndarray, head: VirtualHead, pose_deg: np.ndarray, film: np.ndarray) -> Image.Image:
    """Return the wide view, with the outline of the cut, above the cut."""
    wide, (width_px, height_px) = picture.copy(), head.lens.size
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * (width_px, height_px)
    edge_px = np.linspace(corners[:-1], corners[1:], 20, axis=1).reshape(-1, 2)
    draw_path(wide, head.wide.pixels_along(head.view(*pose_deg).directions(edge_px)), (255, 255, 255), 6)
    shown = []
    for view, caption in (
        (wide[WIDE_ROWS], "Simulated wide camera"),
        (film, "The built-in model: pan, tilt and zoom"),
    ):
        scale = WIDTH_PX / view.shape[1]
        small = cv2.resize(view, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        small = np.vstack([np.full((20, WIDTH_PX, 3), 32, np.uint8), small])
        shown.append(cv2.putText(small, caption, (6, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255,) * 3, 1, cv2.LINE_AA))
    return Image.fromarray(np.vstack(shown)[..., ::-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    # Sensor noise would not compress.
    gym = Gym(wide_view(Court(), Size(1920, 1080)), Court(), SEED, noise_levels=0.0)
    pictures = [picture for _, picture in gym.frames(simulate_play(SEED, SHOWN.stop / RATE_HZ + 2, RATE_HZ))]
    settings, detections, shots = Settings.of({"film.height_px": 360}), deque(), []
    wide = WideCamera(gym.points(), gym.view.size, settings.court, settings.detector)
    pilot = partial(PolicyPilot, read_model(BUILTIN), detections)
    studio = Studio(wide.home, Planes.of(pictures[0]), RATE_HZ, settings, pilot)
    camera = studio.camera
    studio.writer = SimpleNamespace(
        duration_s=0, add_picture=lambda frame: shots.append((camera.pose_deg, frame.to_ndarray(format="bgr24")))
    )
    for frame, found in wide.watch((Capture.of(index / RATE_HZ, one) for index, one in enumerate(pictures)), RATE_HZ):
        detections.extend([found] if found else [])
        studio.take(frame)
    images = [panels(picture, camera.head, *shot) for picture, shot in zip(pictures[SHOWN], shots[SHOWN], strict=True)]
    sample = Image.fromarray(np.vstack(images[::10]))
    palette = sample.quantize(COLOURS, Image.Quantize.FASTOCTREE)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    first.save(out, save_all=True, append_images=rest, duration=1000 // RATE_HZ, loop=0, optimize=True)
    print(f"{out}: {out.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
