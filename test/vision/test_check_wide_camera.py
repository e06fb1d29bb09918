"""tioc check really tries the wide camera, and holds the points, the model and the court against each other."""

import re
import sys
from contextlib import closing
from dataclasses import replace
from itertools import cycle
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from vision_support import NOBODY, RtspCamera, gym

from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.camera.world.recording import Frame
from tioc_ros.cli.main import main
from tioc_ros.files.config import write_config
from tioc_ros.files.model import read_model, write_model
from tioc_ros.files.points import write_points
from tioc_ros.rigs.sim.server import free_port
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import PASSWORD_VARIABLE
from tioc_ros.video.decoding import Capture
from tioc_ros.video.writing import write_film
from tioc_ros.vision import feed
from tioc_ros.workflows.check import checklist, wide_camera
from tioc_ros.workflows.check.finding import Verdict, ok

JOINT = {"joints.output": "position", "joints.command_topic": "commands"}
MOUNT = {"mount.x_m": 14.0, "mount.y_m": -10.0, "mount.zero_bearing_deg": 0.0}


@pytest.fixture(scope="module")
def pictures():
    return [frame.picture for frame in gym().frames(simulate_play(3, 3.4, 5.0))]


@pytest.fixture
def rig(tmp_path, monkeypatch, pictures, live_model_file):
    """A sound rig but for what a test changes. Its head is a joint, and nothing is published."""
    silence = {"players": [], "presence": [], "published": {}}
    monkeypatch.setattr(checklist, "listen", lambda *_: silence)
    monkeypatch.setattr(checklist, "check_joints", lambda *_: [ok("It turns.")])
    write_film(tmp_path / "wide.mp4", pictures, 5.0)
    write_points(tmp_path / "points.csv", gym().points())
    write_model(tmp_path / "model", replace(read_model(live_model_file), simulated=False))
    return JOINT | MOUNT | {"video.source": str(tmp_path / "wide.mp4"), "video.points": str(tmp_path / "points.csv")}


def complaints(tmp_path, settings):
    lines = list(checklist.check_rig(tmp_path / "model", Settings.of(settings)))
    assert (checklist.conclusion(lines).text == "Ready.") == all(line.verdict is Verdict.OK for line in lines)
    return "\n".join(f"{one.part} {one.verdict.value} {one.text}" for one in lines if one.verdict.value != "OK")


def test_a_sound_rig_is_ready(tmp_path, rig, capsys):
    write_config(tmp_path / "rig.yaml", rig)
    assert main(["check", str(tmp_path / "model"), "--config", str(tmp_path / "rig.yaml")]) == 0
    assert capsys.readouterr().out.endswith("\nReady.\n")


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda pictures: pictures[:1] * 17, "picture FAIL .*frozen"),
        (lambda pictures: pictures[:4] + pictures[4:5] * 13, "picture FAIL .*frozen"),
        (lambda pictures: [0 * one for one in pictures], "picture FAIL .*black"),
        (lambda pictures: [one[:, :720].copy() for one in pictures], "picture FAIL .*960 x 540"),
        (lambda pictures: pictures[:3], "picture FAIL Only"),
        (lambda pictures: [gym().picture(NOBODY, time_s) for time_s in np.arange(17) / 5], "Nobody|hall is empty"),
    ],
)
def test_a_bad_picture_is_named(tmp_path, rig, pictures, spoil, said):
    write_film(tmp_path / "wide.mp4", spoil(pictures), 5.0)
    assert re.search(said, complaints(tmp_path, rig))


def test_a_dead_camera_fails(tmp_path, rig, monkeypatch):
    monkeypatch.setattr(wide_camera, "FIRST_PICTURE_S", 0.5)
    for source, said in {
        f"rtsp://127.0.0.1:{free_port('tcp')}/live": "No pictures are coming",
        str(tmp_path / "video0"): "plugged in",
    }.items():
        assert re.fullmatch(f"picture FAIL .*{said}.*", complaints(tmp_path, rig | {"video.source": source}))
    on_topics = rig | {"video.source": ""}
    assert complaints(tmp_path, on_topics).startswith("picture WARN Nothing publishes image")
    assert complaints(tmp_path, on_topics | {"video.image_topic": "wide"}).startswith("picture FAIL Nothing")


def test_a_live_stream_passes(tmp_path, rig, pictures, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "secret")
    with closing(RtspCamera(pictures, "secret")) as camera:
        assert not complaints(tmp_path, rig | {"video.source": camera.url})


@pytest.mark.parametrize(("goes_on", "said"), [(True, ""), (False, "picture FAIL No pictures are coming.*")])
def test_a_pause_as_the_watch_ends_is_told_from_a_dead_camera(tmp_path, rig, pictures, monkeypatch, goes_on, said):
    """Time stands still but for the check's own polls. The pictures stop for the last 1.2 s of its 3 s."""
    clock, feeds = SimpleNamespace(now_s=0.0), []

    def sleep(seconds):
        clock.now_s += seconds
        if clock.now_s < 1.95 or (goes_on and clock.now_s > 3.35):
            feeds[0].put(Capture.of(clock.now_s, pictures[round(10 * clock.now_s) % len(pictures)]))
            assert feeds[0].searched.wait(60)

    def fed_here(_, *rest):
        feeds.append(feed.Feed("", *rest))
        return feeds[0]

    monkeypatch.setattr(wide_camera, "Feed", fed_here)
    monkeypatch.setattr(feed.WideCamera, "detect", lambda _, frame: Frame(frame.time_s, np.ones((5, 3))))
    for module in (feed, wide_camera):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now_s, sleep=sleep))
    source = {"video.source": f"rtsp://127.0.0.1:{free_port('tcp')}/live"}
    assert re.fullmatch(said, complaints(tmp_path, rig | source))


def test_what_contradicts_the_venue_is_named(tmp_path, rig):
    school = {"court.length_m": 25.6, "court.width_m": 15.24}
    said = complaints(tmp_path, rig | school)
    assert re.search("points FAIL .*28.65 x 15.24.*25.6 x 15.24", said)
    assert "model WARN It learned basketball on 28.65 x 15.24 m, and is scaled to basketball on 25.6" in said
    model = read_model(tmp_path / "model")
    write_model(tmp_path / "model", replace(model, court=Settings.of(school).court, summary={}))
    said = complaints(tmp_path, rig)
    assert "WARN It learned basketball on 25.6" in said and "neither stated nor estimated" in said
    write_points(tmp_path / "points.csv", replace(gym().points(), court_m=None))
    assert "FAIL" in complaints(tmp_path, rig)


@pytest.mark.parametrize(("brightness", "said"), [(1, "OK +picture .*comes at"), (0, "FAIL +picture .*black")])
def test_pictures_on_a_topic_go_through_the_detector(ros, tmp_path, rig, pictures, monkeypatch, brightness, said):
    from geometry_msgs.msg import PoseArray
    from sensor_msgs.msg import CompressedImage

    followed = [ros.collect(PoseArray, topic) for topic in ("players", "ball")]
    jpegs = cycle([cv2.imencode(".jpg", one * brightness)[1].tobytes() for one in pictures])
    publisher = ros.node.create_publisher(CompressedImage, "image/compressed", 1)
    ros.node.create_timer(0.1, lambda: publisher.publish(CompressedImage(data=next(jpegs))))
    command = ["check", str(tmp_path / "model"), "--points", rig["video.points"]]
    check = ros.start_command([sys.executable, "-m", "tioc_ros", *command])
    check.exit_code()
    assert re.search(said, check.output) and not any(followed)
