"""film.launch.py: a video and its points in, a film out, and then the launch ends."""

import unittest

import launch_testing
import pytest
from launch_support import PATIENCE_S, including, scratch

from tioc_ros.video.file import VideoFile
from tioc_ros.workflows.simulate_video import simulate_video

FOLDER = scratch("film")


@pytest.mark.launch_test
def generate_test_description():
    simulate_video(FOLDER / "game", seed=0, duration_s=3)
    files = {"video": FOLDER / "game/wide.mp4", "points": FOLDER / "game/points.csv", "out": FOLDER / "film.mp4"}
    return including("film.launch.py", **files)


class TestFilm(unittest.TestCase):
    def test_the_video_is_filmed_to_its_end(self, proc_info):
        proc_info.assertWaitForShutdown(process="film", timeout=PATIENCE_S)
        launch_testing.asserts.assertExitCodes(proc_info, process="film")
        assert VideoFile(FOLDER / "film.mp4").duration_s > 1.5
