"""The composed shot, against a pinhole camera's picture of the goal."""

from pathlib import Path

import numpy as np
import pytest

from tioc_ros.camera.policy import Mode
from tioc_ros.camera.simulator.game import varied_game
from tioc_ros.camera.world.recording import Frame
from tioc_ros.files.model import read_model
from tioc_ros.video.picture import Size
from tioc_ros.vision.view import Lens, View
from tioc_ros.workflows.run import make_policy, run_players

ALL_AXES = {"control.axes": "pan,tilt,zoom"}


def settled(given, x_m, y_m, rate_hz=10):
    """Return the policy, and its last command, after ten people have milled round a place for 8 s."""
    policy, turns = make_policy(read_model(Path("builtin")), {"control.rate_hz": rate_hz, **given}), np.arange(10)
    for time_s in np.arange(0, 8, 1 / rate_hz):
        ring = (1 + turns % 3) * np.exp(1j * (turns + time_s * (-1) ** turns))
        command = policy.step(time_s, [Frame(time_s, np.c_[x_m + ring.real, y_m + ring.imag, np.ones(10)])])
    return policy, command


def inside(policy, command, point_m, fov_deg=None):
    """Return how far a point is from the picture's nearest edge, as a share of its width or height."""
    at, size = policy.viewpoint, Size(1600, 900)
    pose = at.zero_bearing_deg + command.pan_deg, -command.tilt[0], fov_deg or command.zoom[0]
    view = View.aimed(Lens(size), np.array([at.x_m, at.y_m, at.z_m]), *pose)
    shares = view.pixels(np.array(point_m[:2]), point_m[2]) / size
    return min(*shares, *(1 - shares))


@pytest.mark.parametrize("rate_hz", [10, 50])
@pytest.mark.parametrize(
    ("given", "play_m", "goal_m"),
    [
        ({"control.framing": "tight"}, (9.5, 5), (1.6, 7.6, 3.05)),
        ({"mount.x_m": 17.0, "mount.y_m": -7.0, "mount.z_m": 8.0}, (19.5, 6), (27.05, 7.6, 3.05)),
        ({"control.axes": "pan,tilt", "film.fov_deg": 24.0}, (8, 7), (1.6, 7.6, 3.05)),
        ({"court.sport": "handball"}, (30, 9), (40, 8.5, 2)),
    ],
)
def test_the_attacked_goal_is_well_inside_the_picture(given, play_m, goal_m, rate_hz):
    normal, bare = (
        {"control.framing": "normal"} | ALL_AXES | given | more for more in ({}, {"control.framing": "model"})
    )
    fov_deg = given.get("film.fov_deg")
    assert inside(*settled(normal, *play_m, rate_hz), goal_m, fov_deg) > 0.08
    assert inside(*settled(bare, *play_m, rate_hz), goal_m, fov_deg) < 0.08


def test_the_framings_are_in_order_and_the_coachs_shows_every_corner():
    shots = {name: settled(ALL_AXES | {"control.framing": name}, 14, 7) for name in ("tight", "normal", "wide")}
    assert np.diff([command.zoom[0] for _, command in shots.values()]).min() > 5
    policy, command = settled(ALL_AXES | {"control.framing": "court"}, 24, 7)
    assert min(inside(policy, command, (x_m, y_m, 0)) for x_m in (0, 28.65) for y_m in (0, 15.24)) > 0
    assert [speed for _, speed in command.joints.values()] == [0, 0, 0]


@pytest.mark.parametrize("place_m", [(9, -3.6), (9, -15), (3, -5)])
def test_a_volleyball_stays_in_the_picture_from_any_mount(place_m):
    recording, court, play = varied_game(4, "volleyball", 60.0, 5.0)
    mount = {"mount.x_m": place_m[0], "mount.y_m": place_m[1]}
    policy = make_policy(read_model(Path("builtin")), court.as_overrides() | ALL_AXES | mount)
    track = run_players(policy, recording.players, recording.ball)
    off_deg = abs(policy.viewpoint.pan_to(*play.ball_m[:, :2].T) - track.at(play.time_s))
    assert np.mean(off_deg > np.interp(play.time_s, track.time_s, track.fov_deg) / 2) < 0.03


def test_a_head_whose_picture_is_the_film_opens_to_the_court_when_the_players_cease():
    for picture, opens in (("/dev/video9", True), ("", False)):
        policy, before = settled(ALL_AXES | {"head.picture": picture}, 23, 7)
        after = [policy.step(8 + tick / 10) for tick in range(70)][-1]
        assert after.mode is Mode.STALE
        assert (abs(after.pan_deg) < 1 and after.zoom[0] > before.zoom[0] + 15) == opens
