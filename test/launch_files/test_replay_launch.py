import unittest

import launch_testing
import pytest
from launch_support import PATIENCE_S, including, scratch

from tioc_ros.files.config import write_config
from tioc_ros.files.recording import read_track

FOLDER = scratch("replay")


@pytest.mark.launch_test
@launch_testing.parametrize("real_time", [False, True])
def generate_test_description(real_time):
    write_config(FOLDER / "small.yaml", {"simulate.sequences": 4, "simulate.frames": 240})
    out = FOLDER / str(real_time)
    return including("replay_eval.launch.py", config=FOLDER / "small.yaml", out=out, real_time=real_time)


class TestReplay(unittest.TestCase):
    def test_it_prints_the_table_and_ends(self, proc_info, proc_output):
        for method in ("regConst", "advLearn", "controller (live)"):
            proc_output.assertWaitFor(method, timeout=PATIENCE_S, stream="stdout")
        proc_info.assertWaitForShutdown("evaluator", timeout=PATIENCE_S)


@launch_testing.post_shutdown_test()
class TestResults(unittest.TestCase):
    def test_every_node_ends_cleanly_and_the_figure_is_there(self, proc_info, real_time):
        for node in ("trainer", "controller", "player", "evaluator"):
            launch_testing.asserts.assertExitCodes(proc_info, process=node, strict_proc_matching=False)
        assert (FOLDER / str(real_time) / "figure1.png").read_bytes().startswith(b"\x89PNG")
        assert len(read_track(FOLDER / str(real_time) / "track_1.csv").time_s) > 300
