"""The venue's files, the health light and the unit, with no nodes."""

import json
import os
import shutil
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest

from tioc_ros import progress
from tioc_ros.cli.main import main
from tioc_ros.console import processes, rig, set_up, simulated
from tioc_ros.console.app import VenueConsole
from tioc_ros.console.cameras import video_source
from tioc_ros.console.health import health
from tioc_ros.console.rig import NodeStatus, Snapshot
from tioc_ros.console.venue import Venue
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.files.model import BUILTIN
from tioc_ros.files.points import write_points
from tioc_ros.files.recording import write_folder
from tioc_ros.rigs.address import parse_address
from tioc_ros.rigs.claim import claim_camera
from tioc_ros.settings.camera import Court
from tioc_ros.settings.film import with_key
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.topics import Topics

CAMERAS = {
    "wide": "",
    "wide_password": "",
    "kind": "onvif",
    "host": "127.0.0.1:1",
    "user": "a",
    "password": "",
    "picture": "",
    "picture_password": "",
}


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Return a function that opens a console on one folder. `nodes` is what it last asked for."""
    nodes = {}
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(rig, "ask_for_nodes", lambda venue, wanted: (nodes.clear(), nodes.update(wanted)))

    def open_console(simulated=False):
        venue = Venue(tmp_path / "venue")
        venue.choose(simulated=simulated)
        console = VenueConsole(SimpleNamespace(topics=Topics(), listen=lambda watched: Snapshot()), venue)
        console.start()
        return SimpleNamespace(**console.actions, state=lambda: console.state(True), venue=venue, nodes=nodes)

    return open_console


def test_each_sport_keeps_its_own_files_until_its_court_changes(opened):
    console = opened(simulated=True)
    console.skip_set_up()
    console.choose_sport("futsal", 40.0, 20.0)
    assert console.state()["set_up"]["done"] == {"sport": True, "cameras": True, "landmarks": False, "head": False}
    assert "controller" not in console.nodes
    console.choose_sport("basketball", 28.65, 15.24)
    assert opened(simulated=True).nodes["controller"]["court.length_m"] == 28.65
    console.choose_sport("basketball", 28.0, 15.0)
    assert not console.state()["set_up"]["done"]["landmarks"] and "controller" not in console.nodes


def test_a_trained_model_is_used_only_when_chosen_and_can_be_taken_back(opened):
    from tioc_ros.camera.simulator.game import simulate_game

    console = opened(simulated=True)
    console.skip_set_up()
    console.venue.path("lessons").mkdir()
    write_folder(console.venue.path("lessons", "first"), simulate_game(1, 2, 300, 10.0))
    console.train()
    console.train.__self__._jobs._thread.join()
    assert not console.state()["outcome"]["failure"] and "60 s of lessons" in console.state()["teach"]["verdict"]
    assert console.nodes["controller"]["model"] == "builtin"
    (trained,) = console.venue.path("models").glob("*.npz")
    console.use_model(trained.name)
    assert opened(simulated=True).nodes["controller"]["model"] == str(trained)
    console.use_model.__self__._rig.snapshot = Snapshot({"film": NodeStatus("", {"filming": "True"})})
    with pytest.raises(InputError, match="cut the film"):
        console.use_model("")
    console.state()
    console.use_model("")
    assert console.nodes["controller"]["model"] == "builtin" and trained.exists()
    with pytest.raises(InputError, match="no such lesson"):
        console.discard_lesson("../models")
    console.discard_lesson("first")
    assert console.state()["teach"]["lessons"] == [] and console.venue.path("discarded", "first").is_dir()


def test_one_wide_camera_is_a_whole_rig_and_keeping_games_restarts_no_other_node(opened):
    console = opened()
    console.choose_sport("basketball", 28.65, 15.24)
    console.set_cameras(**CAMERAS | {"wide": "rtsp://127.0.0.1:1/main", "kind": ""})
    console.save_landmarks.__self__._save(simulated.gym(Court()).points())
    before = dict(console.nodes)
    assert before.keys() == {"controller", "film"}
    console.keep_games(True)
    assert console.nodes.pop("keeper")["keep.folder"] == str(console.venue.path("kept")) and console.nodes == before


def test_a_check_that_is_stopped_leaves_the_rig_filming(opened, monkeypatch):
    console = opened(simulated=True)
    console.skip_set_up()
    jobs = console.check.__self__._jobs
    monkeypatch.setattr(set_up, "check_rig", lambda model, settings: (jobs.stop(), progress.report("Checking")))
    console.check()
    jobs._thread.join()
    assert "driver" in console.nodes and not console.state()["outcome"]["failure"]


def test_calibrating_holds_the_camera_as_the_command_line_does(opened):
    console = opened(simulated=True)
    console.skip_set_up()
    with closing(claim_camera(parse_address(console.venue.settings().head.url), "another program")):
        console.calibrate_head(14.0, -14.0, 0.0, 0.0)
        console.check.__self__._jobs._thread.join()
    assert console.state()["outcome"]["failure"] == Code.HEAD_IN_USE.for_volunteer


def test_settings_added_by_hand_outlast_the_set_up(opened):
    console, own = opened(), {"head.reply_timeout_s": 1.0, "live.networks": False}
    console.choose_sport("basketball", 28.65, 15.24)
    console.venue.write_settings({**console.venue.settings().given, **own, "head.zero_counts": 7.0})
    console.set_cameras(**CAMERAS | {"wide": "rtsp://127.0.0.1:1/main"})
    console.choose_sport("basketball", 28.0, 15.0)
    given = console.venue.settings().given
    assert own.items() <= given.items() and "head.zero_counts" not in given


@pytest.mark.parametrize(
    ("address", "stored"),
    [("rtmp://127.0.0.1:1/live/", "rtmp://127.0.0.1:1/live/"), ("srt://127.0.0.1:1", "srt://127.0.0.1:1?streamid=")],
)
def test_a_new_stream_key_keeps_the_address(opened, address, stored):
    console = opened()
    with pytest.raises(InputError, match="must start with rtmp://"):
        console.set_stream("", "first")
    console.set_stream(address, "first")
    console.set_stream("", "second")
    assert with_key(console.venue.choices["stream"]) == stored + "second"


def test_a_stored_password_stays_with_its_camera(opened):
    console = opened()
    console.choose_sport("soccer", 100.0, 60.0)
    console.set_cameras(**CAMERAS | {"wide": "rtsp://me:p%40ss@127.0.0.1:1/main", "password": "head"})
    console.set_cameras(**CAMERAS)
    console.set_stream("rtmp://127.0.0.1:1/live/streamkey", "")
    assert sorted(filter(None, console.venue.passwords().values())) == ["head", "p@ss", "streamkey"]
    assert not [word for word in ("p@ss", "p%40ss", "streamkey", "main") if word in json.dumps(console.state())]
    console.set_cameras(**CAMERAS | {"wide": "rtsp://me@127.0.0.1:2/main", "host": "127.0.0.1:2"})
    assert list(filter(None, console.venue.passwords().values())) == ["streamkey"]
    with pytest.raises(InputError, match="must not hold a password"):
        console.set_cameras(**CAMERAS | {"wide": "rtsp://127.0.0.1:1/?pwd=hunter2"})


def test_the_points_may_be_named_from_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_points(tmp_path / "points.csv", simulated.gym(Court()).points())
    assert rig.Layout.of(Settings.of({"video.points": "~/points.csv"}), BUILTIN).view


def test_the_joystick_publishes_where_the_controller_listens(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_joy_node", lambda: "joy_node")
    monkeypatch.setattr(processes, "_Supervised", lambda name, command, environment, logs: command)
    commands, request = {}, {"passwords": {}, "nodes": {"controller": {"topics.joy": "pad"}}}
    processes._change(commands, request, tmp_path, {})
    assert "joy:=pad" in commands["joy_node"]


def test_only_files_in_the_venues_folder_are_read(tmp_path):
    venue, outside = Venue(tmp_path / "venue"), tmp_path / "outside.mp4"
    venue.folder.mkdir()
    for path in (outside, venue.folder / "inside.mp4"):
        path.touch()
    (venue.folder / "link.mp4").symlink_to(outside)
    assert video_source("inside.mp4", "", venue) == (str(venue.folder / "inside.mp4"), "")
    for address in (str(outside), "../outside.mp4", "link.mp4", f"file://{outside}", f"/dev/..{outside}", ""):
        with pytest.raises(InputError, match="venue's folder"):
            video_source(address, "", venue)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"sport": "../x"}', '{"shots": 1}', '{"shots": {"": [["a", {}]]}}', "\xff{"]
)
def test_a_damaged_file_is_named(tmp_path, text):
    (tmp_path / "console.json").write_text(text)
    with pytest.raises(InputError, match=r"console\.json"):
        Venue(tmp_path)


def test_the_light_names_the_cause_and_what_to_do():
    well = {name: NodeStatus("Following the play.", {}) for name in ("detector", "driver", "controller")}

    def light(since_s=100, ended_by=None, **changed):
        statuses = {name: status for name, status in (well | changed).items() if status}
        return health(statuses, list(well), since_s, lambda name: ended_by)

    assert light() == ("good", "Following the play.")
    assert light(controller=NodeStatus("", {"mode": "hold"})) == ("good", "Holding until you tap Auto.")
    codes = {"detector": Code.NO_PICTURE, "controller": Code.NO_PLAYERS}
    blind = {name: NodeStatus("", {}, code.fault()) for name, code in codes.items()}
    assert light(**blind) == ("bad", f"Video: {Code.NO_PICTURE.for_volunteer}")
    assert light(controller=blind["controller"])[0] == "warn"
    assert light(since_s=5, driver=None) == light(since_s=5, **blind) == ("wait", "Starting…")
    assert light(driver=None)[0] == "bad"
    full = Code.FILE_UNWRITABLE.fault(name="film.mp4", cause="the disk is full")
    assert "Make room on the disk" in light(since_s=5, driver=None, ended_by=full)[1]


def test_a_lesson_with_a_still_camera_is_named_without_its_path(opened):
    from tioc_ros.camera.simulator.game import simulate_game

    console, lesson = opened(simulated=True), simulate_game(1, 1, 100, 10.0)
    console.skip_set_up()
    lesson.pan.pan_deg[:] = 0
    write_folder(console.venue.path("lessons", "first"), lesson)
    console.train()
    console.train.__self__._jobs._thread.join()
    assert console.state()["outcome"]["failure"].startswith("In the lesson first, the camera does not follow")


def test_systemd_accepts_the_unit_which_holds_no_password(tmp_path, monkeypatch):
    monkeypatch.setenv("TIOC_HEAD_PASSWORD", "hunter2")
    monkeypatch.setenv("ROS_DOMAIN_ID", "7")
    folder = tmp_path / 'our "gym" 100% $HOME'
    assert main(["autostart", str(folder)]) == 0
    (unit,) = folder.glob("*.service")
    text = unit.read_text()
    assert (
        r'our \x22gym\x22 100%% $$HOME"' in text and 'Environment="ROS_DOMAIN_ID=7"' in text and "hunter2" not in text
    )
    assert "\nSupplementaryGroups=video audio\n" in text and "loginctl enable-linger" in text
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0 and unit.name not in verified.stderr
