"""Game night and teaching as a hurried volunteer meets them, with a stand-in for the rig's topics."""

import asyncio
import os
import re
import shutil
import threading
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from console_support import look, nodes_of, see, start_tioc, tablet, tap

from tioc_ros.camera.simulator.game import simulate_game
from tioc_ros.console import game_night, rig, simulated, training
from tioc_ros.console import venue as venue_module
from tioc_ros.console.app import VenueConsole
from tioc_ros.console.rig import NodeStatus, Snapshot
from tioc_ros.console.server import serving
from tioc_ros.console.venue import Venue
from tioc_ros.errors import InputError
from tioc_ros.evaluation.fingerprints import share_trained_on
from tioc_ros.faults import Code
from tioc_ros.files.recording import write_folder
from tioc_ros.film.bounds import Bounds
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.film.mounting import Commands, follower_limits, head_settings, without_other_head
from tioc_ros.settings.camera import Court
from tioc_ros.settings.film import Film
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.topics import Topics

AHEAD = {"pan_deg": 0.0, "tilt_deg": -12.0, "fov_deg": 20.0}


class Nodes:
    """They obey at once. `files` holds each file that the film was told to start."""

    def __init__(self):
        self.topics, self.mode, self.film_fault = Topics(), "tracking", None
        self.file, self.stream, self.files, self.marks = "", "", [], 0
        self.angles = {"angles": AHEAD, "head": AHEAD, "film": AHEAD}

    def listen(self, watched):
        film = {"file": self.file, "stream": self.stream, "filmed_s": "5.0", "streaming": str(bool(self.stream))}
        film["recording"] = str(bool(self.file and not self.film_fault))
        film |= {"marks": str(self.marks), "max_kbit_s": "3850"}
        statuses = dict.fromkeys(("driver", "recorder"), NodeStatus("", {}))
        statuses["controller"] = NodeStatus("Following the play.", {"mode": self.mode})
        return Snapshot(statuses | {"film": NodeStatus("", film, self.film_fault)}, **self.angles)

    def call(self, service, parameters=None):
        self.mode = {"controller/hold": "hold", "controller/resume": "tracking"}.get(service, self.mode)
        self.marks += service == "film/mark"
        if service == "film/stop":
            self.file = self.stream = ""
        elif service == "film/start":
            self.file, self.stream = parameters.get("film.file", self.file), parameters["film.stream"]
            self.files += filter(None, [parameters.get("film.file")])


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Return a function that starts a console on one folder, over nodes that outlive it."""
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(rig, "ask_for_nodes", lambda venue, wanted: None)
    nodes = Nodes()

    def open_console():
        venue = Venue(tmp_path / "venue")
        venue.choose(simulated=True, stream="rtmp://127.0.0.1:1/live")
        content = VenueConsole(nodes, venue)
        content.actions["skip_set_up"]()

        def state():
            return [content.state(True) for _ in range(2)][-1]

        state()
        return SimpleNamespace(**content.actions, state=state, venue=venue, nodes=nodes, content=content)

    return open_console


def trained(console):
    console.train()
    console.content._jobs._thread.join()
    assert not console.state()["outcome"]["failure"]
    return console.state()["teach"]["verdict"]


def test_the_recording_and_the_stream_end_apart(opened):
    console = opened()
    for action, on, expected in (
        (console.record, True, (True, False)),
        (console.go_live, True, (True, True)),
        (console.go_live, False, (True, False)),
        (console.go_live, True, (True, True)),
        (console.record, False, (False, True)),
        (console.record, False, (False, True)),
    ):
        action(on)
        console.state()
        assert (bool(console.nodes.file), bool(console.nodes.stream)) == expected
    assert len(console.nodes.files) == 1
    assert opened().state()["film"]["wanted"] == {"file": False, "stream": True}


def test_a_film_node_that_is_slow_to_answer_is_asked_for_one_file(opened, monkeypatch):
    console, seconds = opened(), count()
    monkeypatch.setattr(game_night, "ASK_AGAIN_S", -1)
    monkeypatch.setattr(game_night.time, "strftime", lambda _: f"{next(seconds)}.mp4")
    before = console.nodes.listen(True)
    with monkeypatch.context() as slow:
        slow.setattr(console.nodes, "listen", lambda _: before)
        console.record(True)
        console.state()
    assert len(console.nodes.files) > 1 and len(set(console.nodes.files)) == 1
    console.state()
    console.nodes.file = ""  # It has restarted.
    console.state()
    assert len(set(console.nodes.files)) == 2


def test_a_full_disk_is_red_and_takes_every_tap(opened, monkeypatch):
    console = opened()
    console.record(True)
    console.nodes.film_fault = Code.FILE_UNWRITABLE.fault(name="film.mp4", cause="full")
    assert console.state()["health"][0] == "bad" and not console.state()["film"]["recording"]
    assert not console.state()["scene"]["cut"]
    choices = console.venue.folder / "console.json"
    choices.unlink()
    choices.mkdir()
    console.record(False)
    console.save_shot("Scoreboard")
    console.nodes.film_fault = None
    assert console.state()["health"] == ("bad", Code.FILE_UNWRITABLE.for_volunteer) and not console.nodes.file
    choices.rmdir()
    monkeypatch.setattr(venue_module, "_SAVE_AGAIN_S", 0)
    assert console.state()["health"][0] == "good" and opened().state()["shots"] == ["Scoreboard"]


def test_a_setting_holds_on_a_full_disk_and_is_saved_once_there_is_room(opened, monkeypatch):
    def full(path, given):
        raise InputError(f"{path}: cannot write: No space left on device")

    console = opened()
    console.keep_games(True)
    with monkeypatch.context() as disk:
        disk.setattr(venue_module, "write_config", full)
        console.keep_games(False)
        console.save_shot("Bench")
        assert not console.state()["set_up"]["keeps_games"]
        assert console.state()["health"] == ("bad", Code.FILE_UNWRITABLE.for_volunteer)
    monkeypatch.setattr(venue_module, "_SAVE_AGAIN_S", 0)
    assert console.state()["health"][0] == "good" and not opened().state()["set_up"]["keeps_games"]


@pytest.mark.usefixtures("whole_rig")
def test_the_nodes_start_when_no_log_can_be_written(ros, tmp_path):
    venue = Venue(tmp_path / "venue")
    venue.choose(simulated=True, sport="basketball")
    venue.logs.touch()
    console, _ = start_tioc(ros, "console", venue.folder, "--sim", "--port", 0)
    ros.wait_for(lambda: "sim_head" in nodes_of(console), "the simulated head")
    assert console.stop() == 0


def test_no_shot_is_replaced_and_a_removed_one_comes_back(opened):
    console = opened()
    for name in ("Bench", "Scoreboard"):
        console.save_shot(name)
    with pytest.raises(InputError, match="already"):
        console.save_shot("Bench")
    console.remove_shot("Bench")
    offer = console.state()["undo"]["offer"]
    for _ in range(2):
        console.take_back(offer)
    assert console.state()["shots"] == ["Bench", "Scoreboard"] and console.state()["undo"] is None


def corners_px(path):
    return np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", path), float)[:32:8]


@pytest.mark.parametrize("pose_deg", [(0, -12, 20), (15, 6, 10)])
def test_the_outline_is_that_of_the_picture(opened, pose_deg):
    console, wide = opened(), simulated.gym(Court()).view
    console.record(True)
    console.nodes.angles["film"] = dict(zip(AHEAD, pose_deg, strict=True))
    # The film's own geometry, which cuts the picture.
    expected_px = wide.pixels_along(VirtualHead.beside(wide, Court(), Film()).outline(np.array([pose_deg])))[0, ::12]
    assert corners_px(console.state()["scene"]["cut"]) == pytest.approx(expected_px, abs=2)


def test_a_head_that_does_not_report_has_no_outline_and_no_shot(opened):
    console = opened()
    level_px = corners_px(console.state()["scene"]["shot"])
    console.nodes.angles["head"] = AHEAD | {"tilt_deg": 10.0}
    assert corners_px(console.state()["scene"]["shot"])[:, 1].max() < level_px[:, 1].min()
    console.nodes.angles["head"] = {}
    assert console.state()["scene"]["shot"] == console.state()["scene"]["cut"] == ""
    with pytest.raises(InputError, match="not known"):
        console.save_shot("Bench")


@pytest.mark.parametrize("aside_m", [0.0, 4.0])
def test_the_film_reaches_a_real_heads_scoreboard(aside_m):
    wide, court = simulated.gym(Court()).view, Court()
    head, board_m = VirtualHead.beside(wide, court, Film()), np.array([18.0, court.width_m + 2, 9.0])
    place_m = wide.position_m + np.array([aside_m, 0, 0])
    x_m, y_m, up_m = board_m - place_m
    mount = dict(zip(("mount.x_m", "mount.y_m", "mount.z_m"), place_m.tolist(), strict=True))
    zeros = {"mount.zero_bearing_deg": 0.0, "mount.zero_tilt_deg": 40.0, "tilt.min_deg": -60.0, "tilt.max_deg": -20.0}
    commands = Commands(head, settings := Settings.of(mount | zeros))
    tilt_deg = np.degrees(np.arctan2(up_m, np.hypot(x_m, y_m))) - 40
    commands.add(0.0, np.degrees(np.arctan2(x_m, y_m)), (tilt_deg, 0), (20.0, 0))
    bounds = Bounds(head)
    limits = follower_limits(head_settings(without_other_head(settings, head), bounds, wide.size), bounds)
    view = head.view(*commands.at(0.0).clip(limits[:, 0], limits[:, 1]))
    assert view.pixels(board_m[:2], board_m[2]) == pytest.approx(view.size.centre_px, abs=2)


@pytest.mark.parametrize("crashes", ["console", "recorder"])
def test_a_lesson_that_is_cut_short_is_told_and_frees_the_camera(opened, crashes):
    console = opened()
    console.start_lesson()
    assert console.state()["mode"] == "hold" and not console.state()["teach"]["cut_short"]
    if crashes == "console":
        console = opened()
    else:
        console.venue.logs.mkdir()
        (console.venue.logs / "recorder.ended.log").touch()
    teach = console.state()["teach"]
    assert teach["cut_short"] and not teach["recording"] and console.state()["mode"] == "tracking"
    assert not opened().state()["teach"]["cut_short"]


def test_a_still_lesson_is_left_out_and_the_verdict_is_fair_and_outlasts_a_restart(opened, monkeypatch):
    console, still, lesson = opened(), simulate_game(1, 1, 100, 10.0), simulate_game(2, 2, 300, 10.0)
    still.pan.pan_deg[:] = 0
    # This operator aims to one side, which only a lesson can teach.
    lesson.pan.pan_deg[:] += 8
    watched = replace(simulate_game(3, 1, 100, 10.0, ball=True), pan=None)
    for name, recording in {"a": still, "b": lesson, "c": watched}.items():
        write_folder(console.venue.path("lessons", name), recording)
    shares, error_deg = [], training._error_deg

    def spied(model, play, settings):
        shares.append(share_trained_on(model.fingerprints, play.sequences))
        return error_deg(model, play, settings)

    monkeypatch.setattr(training, "_error_deg", spied)
    verdict = trained(console)
    assert "60 s of lessons and 10 s of watching" in verdict and verdict.endswith("play there: a.")
    assert "better than the built-in model" in verdict and shares == [0, 0]
    console = opened()
    ((name, _),) = console.state()["teach"]["models"]
    assert console.state()["teach"]["verdict"] == verdict
    console.use_model(name)
    shutil.rmtree(console.venue.path("lessons", "c"))
    assert "record a new lesson" in trained(console)


@contextmanager
def served(content):
    """Yield the page's address."""
    links, ready, done = [], threading.Event(), threading.Event()

    async def serve():
        async with serving(content, "127.0.0.1", 0) as (link, _):
            links.append(link)
            ready.set()
            await asyncio.to_thread(done.wait)

    (thread := threading.Thread(target=lambda: asyncio.run(serve()))).start()
    try:
        assert ready.wait(60)
        yield links[0]
    finally:
        done.set()
        thread.join()


def double_tap(page, selector):
    """The page's clock stands still meanwhile, and the second tap comes once the first has changed the button."""
    button = page.locator(selector).first
    button.tap(trial=True)
    box, before = button.bounding_box(), page.inner_text("main")
    place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 2)
    page.touchscreen.tap(*place)
    while page.inner_text("main") == before:
        page.wait_for_timeout(20)
    page.touchscreen.tap(*place)
    page.clock.resume()


def test_a_double_tap_acts_once(browser, opened):
    console = opened()
    console.record(True)
    for name in "abc":
        console.venue.path("lessons", name).mkdir(parents=True)
    with served(console.content) as link, tablet(browser, link) as page:
        page.clock.install()
        page.reload()
        see(page, "Stop recording")
        double_tap(page, "#film-file")
        tap(page, "Teach")
        double_tap(page, "#lessons button")
        page.reload()
        see(page, "Discarded the lesson of a.")
        look(page, "undo")
        tap(page, "Undo")
        page.locator("#lessons li").nth(2).wait_for()
    assert len(console.nodes.files) == 1 and not console.nodes.file
    assert not list(console.venue.path("discarded").iterdir())
