"""How well calibrating by looking aims the simulated head: python -m benchmarks.looking

Each cell is the worst of three heads of unknown make. Real footage is cut from the 4K video of Trento.
"""

import argparse
import logging
import runpy
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.rig import run_in_virtual_time
from benchmarks.speed.row import SHARED
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Size
from tioc_ros.vision.room import Room
from tioc_ros.vision.simulated_gym import Gym, LiveGame, wide_view
from tioc_ros.vision.view import View

SEEDS = range(3)
SUPPORT = runpy.run_path(str(Path(__file__).parents[1] / "test/rigs/picture_support.py"))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    logging.disable(logging.INFO)
    footage = SUPPORT["Footage"](SHARED / "data/games/trento")
    gyms = [Gym(wide_view(Court(), Size(1920, 1080)), Court(), seed) for seed in SEEDS]
    scenes = {
        "Trento": [(footage, footage.view, footage.court) for _ in SEEDS],
        "Simulated": [(LiveGame(gym, Court()), gym.view, Court()) for gym in gyms],
    }
    print("| Scene | Apart | Mount | Aim | Width | Picture's delay |\n|---|---|---|---|---|---|")
    for name, each in scenes.items():
        for apart_m, mount in ((0.3, "Upright"), (0.3, "Hanging"), (5, "Upright"), (5, "Hanging")):
            aim_deg, width, delay_s = np.max([_errors(*each[seed], apart_m, mount, seed) for seed in SEEDS], axis=0)
            print(f"| {name} | {apart_m} m | {mount} | {aim_deg:.2f}° | {width:.1%} | {1000 * delay_s:.0f} ms |")


def _errors(game: Any, view: View, court: Court, apart_m: float, mount: str, seed: int) -> tuple[float, ...]:
    head, picture = SUPPORT["unknown_head"](game, view, court, apart_m, mount == "Hanging", seed)
    rig = run_in_virtual_time(SUPPORT["calibrated_by_looking"](head, picture, Room(game.picture(0.0), view, court)))
    return *SUPPORT["errors_of"](rig, head, picture), abs(rig.head.picture_delay_s - head.settings.picture_delay_s)


if __name__ == "__main__":
    main()
