"""The console in real Chromium, over real nodes and simulated cameras."""

import os
import re
import signal
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from console_support import (
    TABLET,
    holding,
    landmark_pixels,
    look,
    nodes_of,
    place_landmark,
    see,
    start_tioc,
    tablet,
    tap,
    wide_camera,
)

from tioc_ros.console import simulated
from tioc_ros.console.venue import Venue
from tioc_ros.files.ball_look import write_ball_look
from tioc_ros.files.config import read_config
from tioc_ros.files.points import read_points, write_points
from tioc_ros.settings.camera import Court
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import png_bytes
from tioc_ros.vision.ball.network import LearnedBall, new_network

NAME = "<img src=x onerror=alert(1)>"


def pressed(page, mode):
    page.wait_for_selector(f"[data-mode={mode}][aria-pressed=true]")


def test_calibrate_court_opens_the_landmarks_alone(browser, ros, tmp_path):
    (tmp_path / "wide.png").write_bytes(png_bytes(simulated.empty_court(Court())))
    ros.environment["BROWSER"] = "true"
    command, link = start_tioc(ros, "calibrate-court", tmp_path / "wide.png", "--out", tmp_path / "points.csv")
    pixels = landmark_pixels()
    with tablet(browser, link) as page:
        see(page, "Place 4 more")
        assert page.is_disabled("#save-landmarks")
        placed = [place_landmark(page, pixels) for _ in range(7)]
        skipped = page.inner_text("#prompt")
        tap(page, "Not visible")
        page.get_by_text(skipped).wait_for(state="hidden")
        wrong = place_landmark(page, pixels, miss_px=50)
        see(page, f"The {wrong} seems wrong")
        look(page, "landmarks")
        tap(page, "Undo")
        page.get_by_text("seems wrong").wait_for(state="hidden")
        see(page, f"ap the {wrong}")
        placed.append(place_landmark(page, pixels))
        assert page.get_attribute("#lines", "d").count("M") > 10
        tap(page, "Save")
        see(page, "Saved.")
    assert command.exit_code() == 0
    # On this phone, one pixel of the screen is three of the picture.
    assert read_points(tmp_path / "points.csv").pixels == pytest.approx(
        np.array([pixels[one] for one in placed]), abs=1
    )


def test_real_cameras_are_entered_and_no_password_comes_back(browser, ros, tmp_path):
    _, link = start_tioc(ros, "console", tmp_path, "--port", 0)
    with tablet(browser, link) as page:
        frames = []
        page.on("websocket", lambda socket: socket.on("framereceived", lambda text: frames.append(text)))
        page.reload()
        tap(page, "volleyball")
        tap(page, "Next")
        page.fill("[name=wide]", "rtsp://admin:hunter2@127.0.0.1:1/hunter3")
        page.select_option("[name=kind]", "onvif")
        for name, text in {"host": "127.0.0.1:1", "user": "admin", "password": "hunter4"}.items():
            page.fill(f"[name={name}]", text)
        look(page, "cameras")
        tap(page, "Next")
        see(page, "Take a picture")
    assert frames and not any("hunter" in frame for frame in frames)
    rig = read_config(tmp_path / "volleyball/rig.yaml")
    assert (rig["court.length_m"], rig["head.url"]) == (18, "onvif://admin@127.0.0.1:1")
    holders = [
        path for path in tmp_path.rglob("*.*") if b"hunter2" in path.read_bytes() or b"hunter4" in path.read_bytes()
    ]
    assert [(path.name, path.stat().st_mode & 0o777) for path in holders] == [("passwords.json", 0o600)]


def show_the_ball(page, path):
    tap(page, "Teach")
    see(page, "It has not learned the ball yet.")
    page.wait_for_function("() => document.getElementById('people').getAttribute('d')")
    tap(page, "Show it the ball")
    page.locator("#ball-still").wait_for()
    page.locator(".shield").last.wait_for(state="detached")
    page.locator("#ball-box").tap()
    see(page, "So far: 1.")
    random = np.random.default_rng(0)
    examples = random.integers(0, 255, (12, 28, 28, 3), np.uint8)
    write_ball_look(path, LearnedBall("basketball", new_network(random), examples))
    see(page, "It takes these for the ball.")
    page.locator("#ball-examples").wait_for()
    if "TIOC_SCREENS" in os.environ:
        page.screenshot(path=Path(os.environ["TIOC_SCREENS"], "ball-tapping.png"), full_page=True)
    tap(page, "Done")
    look(page, "ball")


@pytest.mark.usefixtures("whole_rig")
def test_one_wide_camera_streams_and_keeps_games_with_no_head(browser, ros, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "vision")
    from film_support import MediaMtx

    venue = Venue(tmp_path / "venue")
    venue.choose(sport="basketball")
    write_points(venue.path("points.csv"), simulated.gym(Court()).points())
    with wide_camera() as address, closing(MediaMtx(tmp_path, {"live/k3y": {}})) as site:
        given = {"video.source": address, "video.points": "points.csv", "keep.folder": "kept", "film.height_px": 90}
        venue.write_settings(given)
        console, link = start_tioc(ros, "console", venue.folder, "--port", 0)
        with tablet(browser, link) as page:
            tap(page, "Set-up")
            page.get_by_text("Live stream").tap()
            page.fill("[name=address]", site.address("rtmp") + "/live")
            page.fill("[name=key]", "k3y")
            look(page, "stream")
            tap(page, "Save")
            tap(page, "Game")
            tap(page, "Go live")
            see(page, "Live: stop the stream")
            assert site.watch("live/k3y", 0.2)
            page.wait_for_selector("#health[data-level=good]")
            look(page, "live")
            show_the_ball(page, venue.path("points-ball.npz"))
        assert nodes_of(console).keys() == {"console", "controller", "film", "keeper"}
        assert console.stop() == 0
    assert "keeping the play" in (venue.logs / "keeper.log").read_text()
    assert VideoFile(max(venue.folder.glob("films/*.mp4"))).picture_at(0.5).std() > 10


@pytest.mark.usefixtures("whole_rig")
def test_from_an_empty_folder_to_a_filmed_game_and_a_lesson(browser, ros, tmp_path):
    from sensor_msgs.msg import JointState

    from tioc_ros.nodes.messages import joint_from

    console, link = start_tioc(ros, "console", tmp_path, "--sim", "--port", 0)
    truth = ros.collect(JointState, "sim/joint_states")

    def pan_deg():
        return joint_from(ros.wait_for(lambda: truth)[-1], "pan")[0]

    def at_rest():
        return ros.wait_for(lambda: joint_from(truth[-1], "pan")[1] == 0, "the head to stop")

    with tablet(browser, link) as page:
        see(page, "Finish the set-up")
        look(page, "sport")
        tap(page, "Next")
        tap(page, "Take a picture")
        for _ in range(8):
            place_landmark(page, landmark_pixels())
        tap(page, "Save")
        see(page, "Where is it?")
        assert float(page.input_value("[name=back_m]")) == pytest.approx(-Court().camera_y_m, abs=1)
        look(page, "head")
        pan_deg()
        tap(page, "Calibrate")
        see(page, "Do not touch it")
        ros.wait_for(lambda: abs(pan_deg()) > 0.3, "the picture to match, and the head to turn by itself")
        tap(page, "Stop")
        see(page, "Where is it?")
        at_rest()
        tap(page, "Aim by hand")
        for corner, arrow, side in (("left", "Left", -1), ("right", "Right", 1)):
            see(page, f"far {corner} corner")
            with holding(page, arrow):
                ros.wait_for(lambda side=side: side * pan_deg() > 15, "the head to turn")
            at_rest()
            look(page, "aiming")
            tap(page, "It is in the middle")
        see(page, "centre of the court")
        tap(page, "Stop")
        see(page, "Where is it?")
        at_rest()
        assert "head.speeds_deg_s" not in read_config(tmp_path / "basketball/rig.yaml")

        tap(page, "Skip set-up")
        tap(page, "Go to the game")
        page.wait_for_selector("#health[data-level=good]")
        page.wait_for_selector("#wide")
        page.wait_for_selector("#people[d^=M]", state="attached")
        with tablet(browser, link, TABLET) as other:
            tap(other, "Hold")
            pressed(page, "hold")
        at_rest()
        page.get_by_text("Save this shot").tap()
        page.fill("#save-shot input", NAME)
        tap(page, "Save shot")
        see(page, NAME)
        saved_deg = pan_deg()
        with holding(page, "Left" if saved_deg > 0 else "Right"):
            ros.wait_for(lambda: abs(pan_deg() - saved_deg) > 5, "a nudge")
        tap(page, NAME)
        ros.wait_for(lambda: abs(pan_deg() - saved_deg) < 1, "the saved shot")
        tap(page, "Wide")
        pressed(page, "wide")
        tap(page, "Auto")
        pressed(page, "auto")
        tap(page, "● Record")
        see(page, re.compile("Stop recording (?!0:00)[0-9]"))
        look(page, "game")
        page.locator("#film-file").tap()
        see(page, "● Record")

        tap(page, "Teach")
        tap(page, "Record a lesson")
        see(page, "End the lesson")
        page.wait_for_selector("[data-mode=hold][aria-pressed=true]", state="attached")
        look(page, "lesson")
        page.locator("#record").tap()
        see(page, "Lesson of")
        tap(page, "Train")
        page.wait_for_selector("#training .problem")
        look(page, "short-lesson")

    (film,) = tmp_path.glob("films/*.mp4")
    assert VideoFile(film).picture_at(0.5).std() > 10
    nodes = nodes_of(console)
    os.kill(nodes["console"], signal.SIGKILL)
    ros.wait_for(lambda: console.output.count("Open http") == 2, "the console's respawn")
    assert {**nodes_of(console), "console": 0} == {**nodes, "console": 0}

    console.kill()
    ros.wait_for(lambda: not any(map(is_running, nodes.values())), "the nodes to end")


def is_running(pid):
    try:
        with open(f"/proc/{pid}/cmdline") as words:  # noqa: PTH123
            return bool(words.read())
    except OSError:
        return False
