import signal
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray
from rosbags.rosbag2 import Reader
from sensor_msgs.msg import JointState

from tioc_ros.files.recording import read_recording
from tioc_ros.nodes.diagnostics import DIAGNOSTICS_TOPIC
from tioc_ros.nodes.messages import angles_message, ball_message, players_message


def teach(ros, operator_topic, joint):
    """Publish at 30 Hz until the test ends. Return the list of stamps sent, which grows."""
    players, operator = ros.publisher(PoseArray, "players"), ros.publisher(JointState, operator_topic)
    ball, sent_s = ros.publisher(PoseArray, "ball"), []

    def publish():
        sent_s.append(time.time())
        players.publish(players_message(sent_s[-1], np.array([[len(sent_s), 2.0, 1.0], [3.0, 4.0, 1.0]])))
        operator.publish(angles_message(sent_s[-1], joint, len(sent_s) / 10, fov_deg=30))
        ball.publish(ball_message(sent_s[-1], np.tile([5.0, 6.0, np.nan, 0.7], (len(sent_s) % 2, 1))))

    ros.node.create_timer(1 / 30, publish)
    return sent_s


def wait_for_status(ros, text):
    reports = ros.collect(DiagnosticArray, DIAGNOSTICS_TOPIC)
    ros.wait_for(lambda: any(text in report.status[0].message for report in reports), text)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_however_it_ends_the_trainer_reads_all_but_the_last_second(ros, tmp_path, ending):
    bag = tmp_path / "lesson"
    parameters = {"out": bag, "simulated": True, "topics.operator": "tripod", "topics.joint": "yaw"}
    parameters["court.sport"] = "futsal"
    recorder = ros.start("recorder", parameters)
    sent_s = teach(ros, "tripod", "yaw")
    wait_for_status(ros, "recording the players and the operator")
    ros.wait_for(lambda: len(sent_s) > 75)
    last_sent_s = sent_s[-1]
    assert recorder.stop(ending) == (0 if ending == signal.SIGINT else -signal.SIGKILL)

    recording = read_recording(bag, need_pan=True)
    assert recording.simulated and set(recording.pan.fov_deg) == {30}
    assert (recording.court.sport, recording.court.length_m) == ("futsal", 40)
    assert set(np.diff(recording.ball.first_row)) == {0, 1}
    np.testing.assert_equal(recording.ball.rows[0], [5, 6, np.nan, 0.7])
    for time_s, numbers in (
        (recording.players.time_s, recording.players.people[::2, 0]),
        (recording.pan.time_s, recording.pan.pan_deg * 10),
    ):
        assert time_s[-1] > last_sent_s - 1.0
        assert np.diff(numbers) == pytest.approx(1)
        assert time_s == pytest.approx(np.array(sent_s)[np.rint(numbers).astype(int) - 1], abs=1e-6, rel=0)
    if ending == signal.SIGINT:
        with Reader(bag) as reader:
            assert reader.message_count == len(list(reader.messages())) > 100


def test_it_says_at_once_that_the_joint_is_wrong(ros, tmp_path):
    ros.start("recorder", {"out": tmp_path / "lesson"})
    teach(ros, "operator/joint_states", "yaw")
    wait_for_status(ros, "no joint 'pan' among yaw")


def test_an_earlier_recording_is_not_overwritten(ros, tmp_path):
    (bag := tmp_path / "lesson").mkdir()
    (bag / "lesson_0.db3").write_text("earlier")
    recorder = ros.start("recorder", {"out": bag})
    assert recorder.exit_code() == 1
    assert "exists already" in recorder.output and "Traceback" not in recorder.output
    assert (bag / "lesson_0.db3").read_text() == "earlier"
