"""The film on the Game page, its framing and its score, in real Chromium over real nodes."""

import os
import signal

import av
import cv2
import numpy as np
import pytest
from console_support import look, nodes_of, see, start_tioc, tablet, tap, wide_camera

from tioc_ros.console import simulated
from tioc_ros.console.venue import Venue
from tioc_ros.files.points import write_points
from tioc_ros.settings.camera import Court
from tioc_ros.video.timeline import timeline_path

NAME = "<img src=x onerror=alert(1)>"


def has_caption(picture):
    """The points stand in a white cell, low in the picture."""
    return (picture[int(0.92 * len(picture)) : int(0.96 * len(picture))].min(axis=2) > 240).mean() > 0.02


@pytest.mark.usefixtures("whole_rig")
def test_the_score_and_the_framing_change_in_a_running_film(browser, ros, tmp_path):
    with wide_camera() as address:
        venue = Venue(tmp_path)
        venue.choose(sport="basketball")
        venue.write_settings({"video.source": address, "video.points": "points.csv", "film.height_px": 180})
        write_points(venue.path("points.csv"), simulated.gym(Court()).points())
        console, link = start_tioc(ros, "console", tmp_path, "--port", 0)
        with tablet(browser, link) as page:

            def shown():
                return cv2.imdecode(np.frombuffer(page.request.get(f"{link}pictures/film").body(), np.uint8), 1)

            page.wait_for_selector("#film-picture")
            page.wait_for_selector("[data-framing=normal][aria-pressed=true]")
            assert shown().shape == (180, 320, 3) and not has_caption(shown())
            see(page, "The film is cut from the wide picture.")
            assert page.is_hidden("#sources")
            page.get_by_text("Teams and score").tap()
            page.fill("[name=home]", NAME)
            tap(page, "Show the names")
            page.tap("[data-count=home_points] [value='3']")
            see(page, f"{NAME}: 3")
            tap(page, "Clear the score")
            see(page, f"{NAME}: 0")
            tap(page, "Undo")
            see(page, "Period 1")
            ros.wait_for(lambda: has_caption(shown()), "the caption")
            os.kill(nodes_of(console)["film"], signal.SIGKILL)
            page.wait_for_selector("#monitor.blind")
            tap(page, "● Record")
            see(page, "Stop recording")
            nodes = nodes_of(console)

            page.get_by_text("Show the gym's scoreboard").tap()
            page.wait_for_function("() => document.getElementById('finder-picture').naturalWidth")
            look(page, "on-air")
            page.tap("#finder")
            see(page, "Now drag")
            frame = page.locator("#finder").bounding_box()
            for share, press in ((0.3, page.mouse.down), (0.7, page.mouse.up)):
                page.mouse.move(frame["x"] + share * frame["width"], frame["y"] + share * frame["height"])
                press()
            see(page, "Remove the scoreboard")
            for framing, shows_most in (("court", True), ("tight", False)):
                page.tap(f"[data-framing={framing}]")
                page.wait_for_selector(f"[data-framing={framing}][aria-pressed=true]")
                page.wait_for_function(
                    "most => most === shot.getBBox().width > 0.8 * scene.viewBox.baseVal.width", arg=shows_most
                )
            assert nodes_of(console) == nodes
            page.get_by_text("Stop recording").tap()
            see(page, "● Record")
        console.stop()
    box = dict(Venue(tmp_path).of_sport("on_air"))["score.board"]
    assert list(map(float, box.split())) == pytest.approx([0.45, 0.45, 0.1, 0.1], abs=0.005)
    (film,) = (tmp_path / "films").glob("*.mp4")
    with av.open(film) as container:
        assert has_caption(list(container.decode(video=0))[-1].to_ndarray(format="bgr24"))
    assert NAME in timeline_path(film).read_text()


@pytest.mark.usefixtures("whole_rig")
def test_a_person_pins_either_camera(browser, ros, tmp_path):
    _, link = start_tioc(ros, "console", tmp_path, "--sim", "--port", 0)
    with tablet(browser, link) as page:
        tap(page, "Skip set-up")
        tap(page, "Go to the game")
        for button, camera, said in (
            ("Wide only", "wide", "a part of the wide"),
            ("PTZ only", "head", "the PTZ camera"),
        ):
            tap(page, button)
            page.wait_for_selector(f"[data-camera={camera}][aria-pressed=true]")
            see(page, f"On air: {said}")
        look(page, "two-cameras")
        tap(page, "Best camera")
        page.wait_for_selector("[data-camera=auto][aria-pressed=true]")
