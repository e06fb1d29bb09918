"""The detector as a real node, and the pieces of it that need no ROS."""

import threading
import time
from array import array
from contextlib import closing
from functools import partial
from itertools import cycle, islice
from types import SimpleNamespace as Fields

import av
import cv2
import numpy as np
import pytest
from vision_support import NOBODY, SIZE, RtspCamera, gym, matched, pipeline

from tioc_ros.cli.main import main
from tioc_ros.errors import InputError
from tioc_ros.files.points import write_points
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import PASSWORD_VARIABLE, Detector, Video
from tioc_ros.video.live import CaptureClock, LiveSource, Reader
from tioc_ros.video.messages import decoded_picture, raw_picture
from tioc_ros.video.writing import write_film

PEOPLE_M = np.array([[22.0, 4.0], [24.0, 9.0], [20.0, 11.0], [26.0, 6.0], [21.0, 7.0], [25.0, 12.5]])
PASSWORD = "s3cr@t/w0rd"


@pytest.fixture
def points(tmp_path):
    write_points(tmp_path / "points.csv", gym().points())
    return str(tmp_path / "points.csv")


def people_come(seconds):
    swaying = [gym().picture(PEOPLE_M + 0.05 * step) for step in (0, 1, 2, 1, 0, -1, -2, -1)]
    return [gym().picture(NOBODY)] * 20 + list(islice(cycle(swaying), 10 * seconds - 20))


def sees_everyone(message):
    places_m = np.array([(pose.position.x, pose.position.y) for pose in message.poses]).reshape(-1, 2)
    return matched(places_m, PEOPLE_M) == len(places_m) == len(PEOPLE_M)


def test_raw_pictures_with_padded_rows():
    for encoding, pixel in {"bgr8": [10, 20, 30], "rgb8": [30, 20, 10], "rgba8": [30, 20, 10, 255]}.items():
        rows = bytes(pixel * 2 + [0] * 3) * 2
        assert raw_picture(rows, encoding, 2, 2, len(rows) // 2).tolist() == [[[10, 20, 30]] * 2] * 2
    assert raw_picture(bytes(([200, 0] * 2 + [0] * 4) * 2), "bayer_rggb8", 4, 4, 4)[1, 1].tolist() == [0, 0, 200]
    assert raw_picture(bytes([90, 81, 240, 81]), "yuv422", 2, 1, 4)[0, 0] == pytest.approx([0, 0, 255], abs=3)
    for bad in (lambda: raw_picture(b"123", "bgr8", 2, 2, 6), lambda: raw_picture(b"1", "32FC1", 1, 1, 1)):
        with pytest.raises(InputError):
            bad()
    with pytest.raises(InputError):
        decoded_picture(b"")


def test_a_picture_that_was_held_up_keeps_its_capture_time():
    clock = CaptureClock()
    arrivals = [(0.0, 50.0), (0.1, 50.1), (0.2, 50.9), (0.3, 50.9), (0.0, 70.0)]
    assert [clock.captured_s(*arrival) for arrival in arrivals] == pytest.approx([50.0, 50.1, 50.2, 50.3, 70.0])


def test_a_slow_reader_gets_the_newest_picture_and_no_backlog(tmp_path):
    write_film(tmp_path / "ramp.avi", [np.full((48, 64, 3), level, np.uint8) for level in range(0, 201, 20)], 100)
    with closing(LiveSource(str(tmp_path / "ramp.avi"))) as source:
        source.start()
        deadline_s = time.monotonic() + 60
        while not source.ended and time.monotonic() < deadline_s:
            time.sleep(0.01)
        assert (source.take().picture.mean(), source.take()) == (pytest.approx(200, abs=5), None)


def test_a_password_in_the_address_is_refused_without_being_repeated():
    with pytest.raises(InputError, match=PASSWORD_VARIABLE) as refusal:
        Video(source="rtsp://admin:hunter2@127.0.0.1/live")
    assert "hunter2" not in str(refusal.value)


def test_points_are_checked_against_a_live_camera(points, tmp_path, monkeypatch, capfd):
    with closing(RtspCamera(people_come(2), PASSWORD)) as camera:
        monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
        assert main(["calibrate-court", camera.url, "--points", points]) == 0
        assert cv2.imread(str(tmp_path / "points-overlay.png")).shape[1::-1] == SIZE
        monkeypatch.setattr("tioc_ros.video.live._SNAPSHOT_PATIENCE_S", 0.5)
        assert main(["calibrate-court", camera.url.replace("admin", "admin:wr0ng"), "--points", points]) == 1
        assert camera.refusals
    said = capfd.readouterr().err
    assert "no picture came" in said
    assert "wr0ng" not in said


def test_a_stream_that_falls_silent_is_opened_again(monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    monkeypatch.setattr("tioc_ros.video.live.TIMEOUTS_S", (8.0, 0.5))
    with closing(RtspCamera(people_come(2), PASSWORD)) as camera, closing(LiveSource(camera.url)) as source:
        arrived = source.arrived
        source.start()
        assert arrived.wait(60)
        camera.pictures = []
        assert camera.left_in_silence.wait(60)
        camera.pictures = [gym().picture(PEOPLE_M)]
        arrived.clear()
        assert arrived.wait(60)


@pytest.mark.parametrize("compresses", [True, False])
def test_a_usb_camera_that_drops_out_comes_back_in_its_best_format(tmp_path, monkeypatch, compresses):
    write_film(tmp_path / "camera.avi", [np.zeros((48, 64, 3), np.uint8)], 10)
    formats, arrived = [], threading.Semaphore(0)

    def open_device(address, options, **_):
        """It gives one picture, and drops out."""
        if "input_format" in options and not compresses:
            raise av.ArgumentError(22, "Invalid argument")
        formats.append(options.get("input_format"))
        return av.open(tmp_path / "camera.avi")

    monkeypatch.setattr("tioc_ros.video.live.open_input", open_device)
    monkeypatch.setattr("tioc_ros.video.live.RETRY_S", 0.01)
    with closing(Reader("/dev/video99", lambda _: arrived.release())) as source:
        source.start()
        assert all(arrived.acquire(timeout=60) for _ in range(3))
    assert set(formats) == {"mjpeg" if compresses else None}


def test_another_detectors_boxes():
    """vision_msgs is seldom installed, so plain objects carry its fields."""
    pytest.importorskip("rclpy")
    from tioc_ros.nodes.wide_camera import boxes_from

    def detection(place_m, *guesses):
        u_px, v_px = gym().view.pixels(place_m)
        box = Fields(center=Fields(position=Fields(x=u_px, y=v_px - 20)), size_x=15.0, size_y=40.0)
        return Fields(bbox=box, results=[Fields(hypothesis=Fields(class_id=c, score=s)) for c, s in guesses])

    classes = [[("Person", 0.9)], [("32", 0.5), ("0", 0.45)], [], [("sports ball", 0.9)], [("person", 0.1)]]
    detections = [detection(place_m, *guesses) for place_m, guesses in zip(PEOPLE_M, classes, strict=False)]
    message = Fields(detections=[*detections, detection(np.array([10.0, 18.0]))])
    _, people, _, ball = pipeline().from_boxes(*boxes_from(message, Detector()), 0.0)
    assert ball[:, 3].tolist() == [0.9, 0.5]
    assert gym().view.pixels(ball[:, :2]) == pytest.approx(gym().view.pixels(PEOPLE_M[[3, 1]]) - (0, 20), abs=0.1)
    assert people == pytest.approx(np.column_stack([PEOPLE_M[:3], [0.9, 0.45, 1.0]]), abs=0.01)


def test_pictures_on_topics_keep_their_stamps_and_bad_ones_do_no_harm(ros, points):
    from geometry_msgs.msg import PoseArray
    from sensor_msgs.msg import CompressedImage, Image
    from std_msgs.msg import Header

    from tioc_ros.nodes.messages import any_publisher, stamp_s, to_stamp

    players, node = ros.collect(PoseArray, "players"), ros.start("detector", {"video.points": points})
    balls = ros.collect(PoseArray, "ball")
    raw, compressed = (
        ros.publisher(Image, "image"),
        ros.publisher(CompressedImage, "image/compressed", any_publisher(5)),
    )

    def answer(publisher, message, time_s):
        message.header = Header(stamp=to_stamp(time_s))
        answered = lambda: [one for one in players if stamp_s(one.header.stamp) == time_s]  # noqa: E731
        return ros.wait_for(lambda: answered() or publisher.publish(message) or time.sleep(0.2), "an answer")[0]

    def image(people_m):
        rgb = gym().picture(people_m)[..., ::-1].tobytes()
        return Image(
            width=SIZE.width_px, height=SIZE.height_px, step=3 * SIZE.width_px, encoding="rgb8", data=array("B", rgb)
        )

    assert not answer(raw, image(NOBODY), 100.0).poses
    subscribers = partial(ros.node.get_subscriptions_info_by_topic, "/image")
    ros.wait_for(lambda: [one.qos_profile.reliability.name for one in subscribers()] == ["RELIABLE"], "a reliable link")
    broken = CompressedImage(data=b"no picture")
    ros.wait_for(lambda: compressed.publish(broken) or "neither JPEG nor PNG" in node.output, "a complaint")
    answer(raw, image(PEOPLE_M), 100.5)
    jpeg = cv2.imencode(".jpg", gym().picture(PEOPLE_M))[1].tobytes()
    assert sees_everyone(answer(compressed, CompressedImage(data=array("B", jpeg)), 101.0))
    ros.wait_for(lambda: 101.0 in [stamp_s(one.header.stamp) for one in balls], "the ball's frame of the same stamp")
    assert node.stop() == 0


def test_a_frozen_stream_publishes_nothing_and_says_so(ros, points):
    from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
    from geometry_msgs.msg import PoseArray

    from tioc_ros.nodes.messages import stamp_s

    players, reports = ros.collect(PoseArray, "players"), ros.collect(DiagnosticArray, "/diagnostics")

    def complaints():
        errors = [one for one in reports if one.status[0].level == DiagnosticStatus.ERROR]
        return [one for one in errors if "frozen" in one.status[0].message]

    with closing(RtspCamera([gym().picture(NOBODY)], PASSWORD)) as camera:
        ros.environment[PASSWORD_VARIABLE] = PASSWORD
        ros.start("detector", {"video.points": points, "video.source": camera.url})
        ros.wait_for(lambda: players, "the empty gym")
        camera.pictures = [gym().picture(PEOPLE_M)]
        ros.wait_for(lambda: len(complaints()) > 1, "two reports of the freeze")
    assert any(map(sees_everyone, players))
    assert stamp_s(players[-1].header.stamp) < stamp_s(complaints()[0].header.stamp)


def test_rtsp_logs_in_reconnects_and_keeps_the_password_to_itself(ros, points):
    from geometry_msgs.msg import PoseArray

    from tioc_ros.nodes.messages import stamp_s

    players = ros.collect(PoseArray, "players")
    with closing(RtspCamera(people_come(5), PASSWORD)) as camera:
        ros.environment[PASSWORD_VARIABLE] = PASSWORD
        node = ros.start("detector", {"video.points": points, "video.source": camera.url})
        ros.wait_for(lambda: any(map(sees_everyone, players)), "the players")
        camera.hang_up.set()
        ros.wait_for(lambda: camera.plays == 2, "a new connection")
        again_s = time.time()
        ros.wait_for(lambda: stamp_s(players[-1].header.stamp) > again_s, "fresh players")
        assert node.stop() == 0
    assert "No pictures are coming" in node.output
    assert "s3cr" not in node.output


def test_from_video_through_detector_and_controller_to_the_simulated_head(ros, points, live_model_file, tmp_path):
    from sensor_msgs.msg import JointState

    from tioc_ros.nodes.messages import joint_from
    from tioc_ros.workflows.rig import rig_settings, with_simulated_head

    write_film(tmp_path / "wide.mp4", people_come(8), 10)
    video = {"video.points": points, "video.source": str(tmp_path / "wide.mp4")}
    settings = rig_settings(with_simulated_head(Settings.of(video)), live_model_file).given
    truth, measured = ros.collect(JointState, "sim/joint_states"), ros.collect(JointState, "pan/command")
    nodes = [ros.start("sim_head", settings), ros.start("driver", settings)]
    nodes.append(ros.start("controller", settings | {"model": str(live_model_file), "wait_for_head": True}))
    ros.wait_for(lambda: measured, "the controller to hear the head")
    assert ros.start("detector", settings).exit_code() == 0
    bearing_deg = np.degrees(np.arctan2(PEOPLE_M[:, 0] - 14.33, PEOPLE_M[:, 1] + 14.8)).mean()
    assert joint_from(truth[0], "pan")[0] == pytest.approx(0, abs=1)
    assert joint_from(truth[-1], "pan")[0] == pytest.approx(bearing_deg, abs=7)
    assert [node.stop() for node in reversed(nodes)] == [0, 0, 0]
