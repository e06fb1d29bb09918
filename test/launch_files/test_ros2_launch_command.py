"""What only the `ros2 launch` command shows: its exit code."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train.launch.py", "recordings:=absent", "out:=model.npz"], "no such recording"),
        (["controller.launch.py", "model:=absent.npz"], "cannot read the model"),
        (["controller.launch.py", "model:=absent.npz", "config:=absent.yaml"], "no such settings file"),
        (["replay_eval.launch.py", "recordings:=absent"], "needs model:= or train:="),
    ],
)
def test_a_failure_fails_the_launch(ros, arguments, cause):
    launch = ros.start_command(["ros2", "launch", "tioc_ros", *arguments])
    assert launch.exit_code() == 1
    assert cause in launch.output
