"""No change in the set-up loses work, or sends a password to another camera."""

import os
import shutil
from pathlib import Path

import pytest
from test_console_venue import CAMERAS, opened  # noqa: F401

from tioc_ros.console import simulated
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.calibrate_rig import with_asked_limits
from tioc_ros.workflows.check.checklist import check_rig

WIDE = "rtsp://admin@127.0.0.1:3/main"
STORED = CAMERAS | {"host": "127.0.0.1:4", "user": "admin"}


@pytest.fixture
def reopened(opened, tmp_path):  # noqa: F811
    """The folder was written by version 0.2.0: futsal was set up first, and then basketball with other cameras."""
    shutil.copytree(Path(__file__).with_name("stored") / "venue_v1", tmp_path / "venue")
    return opened


def passwords():
    return [os.environ[f"TIOC_{camera}_PASSWORD"] for camera in ("VIDEO", "HEAD", "PICTURE")]


def test_version_1_opens_whole_and_its_passwords_stay_with_their_cameras(reopened):
    reopened().choose_sport("futsal", 40.0, 20.0)
    console = reopened()
    assert passwords() == ["", "", ""] and not console.venue.settings().head.picture
    assert "driver" in console.nodes and dict(console.venue.of_sport("shots")) == {"Bench": {"pan_deg": -20}}
    console.set_cameras(**CAMERAS | {"wide_password": "second", "kind": ""})
    assert passwords() == ["second", "", ""]
    console.choose_sport("basketball", 28.65, 15.24)
    assert passwords() == ["of-the-wide", "of-the-head", "of-the-head"]
    assert console.venue.settings().head.picture == "rtsp://admin@127.0.0.1:5/ptz"
    assert console.nodes["controller"]["model"].endswith("2026-11-07_18-30-00.npz")
    assert (console.venue.secret(), os.environ["TIOC_STREAM_KEY"]) == ("of-the-console", "of-the-stream")
    console.set_cameras(**STORED | {"wide": WIDE, "picture": "rtsp://admin@127.0.0.1:7/ptz"})
    assert passwords() == ["of-the-wide", "of-the-head", ""]


def test_changing_back_restores_the_landmarks_and_the_calibration(reopened):
    console = reopened()
    before, points = console.venue.settings().given, console.venue.path("points.csv").read_text()
    console.choose_sport("basketball", 28.0, 15.0)
    assert "head.speeds_deg_s" not in console.venue.settings().given
    console.save_landmarks.__self__._save(simulated.gym(Court(28, 15)).points())
    console.choose_sport("basketball", 28.65, 15.24)
    console.set_cameras(**STORED | {"wide": WIDE + "x", "kind": ""})
    assert "controller" not in console.nodes
    console = reopened()
    console.set_cameras(**STORED | {"wide": WIDE})
    assert console.venue.settings().given == before and console.venue.path("points.csv").read_text() == points
    assert passwords() == ["of-the-wide", "of-the-head", "of-the-head"]


def test_saved_landmarks_are_mended_and_four_are_never_said_to_fit(opened):  # noqa: F811
    console = opened(simulated=True)
    console.skip_set_up()
    console.see_landmarks()
    taps = console.state()["landmarks"]["taps"]
    assert len(taps) == 16 and console.state()["landmarks"]["enough"]
    console.place(1, taps[1][1] + 40, taps[1][2])
    console.place(*taps[5])
    with pytest.raises(InputError, match="do not fit"):
        console.save_landmarks()
    console.undo()
    assert console.state()["landmarks"]["taps"] == [taps[0], *taps[2:]]
    console.take_picture()
    console.check.__self__._jobs._thread.join()
    for corner in taps[:4]:
        console.place(*corner)
    assert "would not show" in console.state()["landmarks"]["advice"]
    console.save_landmarks()
    lines = check_rig(console.venue.model, console.venue.settings())
    assert [next(lines).verdict.value for _ in range(2)] == ["OK", "WARN"]


@pytest.mark.parametrize(
    ("steps", "limit", "asked"),
    [("2 13.2 24", 13.2, 20), ("2 6", 6.0, 20), ("2 9.5 13", 9.5, 9.975), ("2 9.5 13", 10.0, 10)],
)
def test_a_measured_top_speed_is_no_ceiling_but_the_users_limit_is(steps, limit, asked):
    rig = {"head.counts_per_degree": 14.4, "head.speeds_deg_s": steps, "limits.max_speed_deg_s": limit}
    assert with_asked_limits(Settings.of(rig)).limits.max_speed_deg_s == asked


def test_landmarks_on_one_half_are_never_said_to_be_enough(opened):  # noqa: F811
    console = opened(simulated=True)
    console.skip_set_up()
    console.see_landmarks()
    saved = console.state()["landmarks"]
    left = [tap for tap in saved["taps"] if saved["all"][tap[0]][1][0] <= Court().length_m / 2]
    console.take_picture()
    console.check.__self__._jobs._thread.join()
    for tap in left:
        console.place(*tap)
    landmarks = console.state()["landmarks"]
    assert landmarks["usable"] and not landmarks["enough"] and "in the right half" in landmarks["advice"]
    for tap in saved["taps"]:
        console.place(*tap)
    assert console.state()["landmarks"]["enough"]
