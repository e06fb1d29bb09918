"""What only the `ros2 launch` command shows: its exit code, what it prints and what it leaves behind."""

import os
import re
import signal
from contextlib import closing
from pathlib import Path

import pytest
from sensor_msgs.msg import JointState

from tioc_ros.nodes.messages import joint_from
from tioc_ros.rigs.claim import claim_topic

POINTS = "u_px,v_px,x_m,y_m\n100,600,0,0\n1180,600,28.65,0\n900,300,28.65,15.24\n380,300,0,15.24\n"
RIG = ["rig.launch.py", "sim:=true", "manual:=true", "joystick:=false"]


@pytest.fixture
def launch(ros, tmp_path):
    """Start `ros2 launch` in a folder that also gets its logs and parameter files."""
    (tmp_path / "points.csv").write_text(POINTS)
    (tmp_path / "secret.yaml").write_text("head:\n  url: onvif://admin:hunter2@127.0.0.1\n")
    ros.environment |= dict.fromkeys(["TMPDIR", "ROS_LOG_DIR", "XDG_STATE_HOME"], str(tmp_path))
    return lambda *words: ros.start_command(["env", "-C", tmp_path, "ros2", "launch", "tioc_ros", *words])


def files_with_the_password(folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def still_running(launch):
    """Return the pids of the launch's nodes that have not ended. An orphan may stay a zombie."""

    def runs(pid):
        try:
            return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
        except OSError:
            return False

    return list(filter(runs, re.findall(r"process started with pid \[(\d+)\]", launch.output)))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train.launch.py recordings:=absent out:=model.npz", "no such recording"),
        ("train.launch.py recordings:=. out:=model.npz method:=lve", "must be one of"),
        ("controller.launch.py model:=absent.npz", "cannot read the model"),
        ("controller.launch.py model:=absent.npz config:=absent.yaml", "cannot read the settings"),
        ("controller.launch.py model:=absent.npz confg:=gym.yaml", "no launch argument 'confg'"),
        ("controller.launch.py model:=absent.npz config:=secret.yaml", "must not hold a password"),
        ("replay_eval.launch.py recordings:=absent", "needs model:= or train:="),
        ("replay_eval.launch.py model:=absent.npz", "cannot read the model"),
        ("record.launch.py sim:=true out:=.", "exists already"),
        ("record.launch.py video:=rtsp://127.0.0.1/?pwd=hunter2 points:=points.csv", "must not hold a password"),
        ("record.launch.py points:=rtsp://admin:hunter2@127.0.0.1", "admin:***@"),
        ("rig.launch.py sim:=true manual:=true points:=points.csv out:=film.mp4", "with manual:=true"),
        ("rig.launch.py sim:=yes", "sim:= must be true or false"),
        ("rig.launch.py sim:=true video:=absent.mp4 points:=points.csv", "no such video file"),
        ("rig.launch.py sim:=true video:=rtsp://127.0.0.1/{password} points:=points.csv", "is not set"),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(launch, tmp_path, arguments, cause):
    failed = launch(*arguments.split())
    assert failed.exit_code() == 1
    (line,) = (line for line in failed.output.splitlines() if not line.startswith("[INFO] [launch]"))
    assert cause in line and "hunter2" not in line
    assert files_with_the_password(tmp_path) == ["secret.yaml"]


def test_a_node_that_refuses_its_input_is_not_respawned(launch, tmp_path):
    (tmp_path / "rig.yaml").write_text("{joints: {output: position, command_topic: cmd}, topics: {joy: a b}}")
    failed = launch(
        "rig.launch.py", "manual:=true", "rig:=rig.yaml", "points:=points.csv", "video:=rtsp://127.0.0.1:1/hunter2"
    )
    assert failed.exit_code() == 1
    assert "topics.joy" in failed.output and failed.output.count("process started") == 3
    assert "Traceback" not in failed.output
    assert files_with_the_password(tmp_path) == ["secret.yaml"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_the_nodes_end_with_the_launch(ros, launch, number):
    head = ros.collect(JointState, "pan/joint_states")
    running = launch(*RIG)
    ros.wait_for(lambda: head and joint_from(head[-1], "pan"), "the driver")
    assert len(still_running(running)) == 4
    running.stop(number)
    ros.wait_for(lambda: not still_running(running), "the nodes to end")


def test_a_second_launch_for_the_same_head_starts_nothing(ros, launch):
    with closing(claim_topic(int(ros.environment["ROS_DOMAIN_ID"]), "/pan/command", "/controller")):
        second = launch(*RIG)
        assert second.exit_code() == 1
    assert "is in use by /controller" in second.output and "process started" not in second.output


def test_nodes_that_are_still_loading_end_with_the_launch_too(ros, launch):
    running = launch(*RIG)
    ros.wait_for(
        lambda: sum("setpriv" not in Path(f"/proc/{pid}/comm").read_text() for pid in still_running(running)) == 4
    )
    running.stop(signal.SIGKILL)
    ros.wait_for(lambda: not still_running(running), "the nodes to end")


def test_the_console_serves_game_night_and_the_rig_films_on_without_it(ros, launch, tmp_path, browser):
    (tmp_path / "rig.yaml").write_text("console: {port: 0}")
    commands = ros.collect(JointState, "pan/command")
    running = launch("rig.launch.py", "sim:=true", "rig:=rig.yaml", "console:=true", "joystick:=false")
    page = browser.new_page()
    page.set_default_timeout(240_000)
    page.goto(ros.wait_for(lambda: re.search(r"Open (http\S+)\n", running.output), "the address")[1])
    page.wait_for_selector("#health[data-level=good]")
    page.wait_for_selector("#people[d^=M]", state="attached")
    page.get_by_role("button", name="Hold").click()
    page.wait_for_selector("[data-mode=hold][aria-pressed=true]")
    assert page.is_hidden("#tabs")
    page.close()
    os.kill(int(re.search(r"\[console-\d+\]: process started with pid \[(\d+)", running.output)[1]), signal.SIGKILL)
    ros.wait_for(lambda: running.output.count("Open http") == 2, "the console's respawn")
    commands.clear()
    ros.wait_for(lambda: commands, "more commands")
    assert running.output.count("process has died") == 1
