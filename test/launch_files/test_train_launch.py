import unittest

import launch_testing
import pytest
from launch_support import PATIENCE_S, including, scratch

from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.files.bag.writer import write_bag
from tioc_ros.files.model import read_model
from tioc_ros.files.recording import write_folder

FOLDER = scratch("train")


@pytest.mark.launch_test
def generate_test_description():
    write_folder(FOLDER / "first half", simulate_game(0, 1, 200, 10.0))
    write_bag(FOLDER / "2024", simulate_game(1, 1, 200, 10.0))
    return including("train.launch.py", recordings=f"{FOLDER}/first half,{FOLDER}/2024", out=FOLDER / "model.npz")


class TestTraining(unittest.TestCase):
    def test_the_trainer_ends(self, proc_info, proc_output):
        proc_output.assertWaitFor("Training on", timeout=PATIENCE_S, stream="stderr")
        proc_info.assertWaitForShutdown("trainer", timeout=PATIENCE_S)


@launch_testing.post_shutdown_test()
class TestModel(unittest.TestCase):
    def test_it_learned_from_both_recordings(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info, process="trainer")
        assert read_model(FOLDER / "model.npz").summary["sequences"] == 2
