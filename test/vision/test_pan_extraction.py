from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from vision_support import NOBODY, gym

from tioc_ros.camera.simulator.game import simulate_game, simulate_play
from tioc_ros.camera.world.recording import Track
from tioc_ros.film.cutting import cut
from tioc_ros.video.decoding import TimedPicture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size
from tioc_ros.vision.footage.pose import Pose, jacobian
from tioc_ros.vision.footage.reading import read_footage
from tioc_ros.vision.footage.sync import clock_offset_s
from tioc_ros.vision.view import Lens, View

SMALL = Size(384, 216)
FOV_DEG = 35.0


def filmed(picture, pan_deg, tilt_deg=12.0, fov_deg=FOV_DEG):
    wide = gym().view
    return cut(picture, wide, View.aimed(Lens(SMALL), wide.position_m, pan_deg, tilt_deg, fov_deg))


def recovered(pictures, fov_deg=FOV_DEG):
    return read_footage(
        (TimedPicture(index / 10, picture) for index, picture in enumerate(pictures)), SMALL, fov_deg
    ).pan


def test_the_jacobian_agrees_with_finite_differences():
    pose, offsets_px = Pose(Rotation.from_rotvec([0.1, -0.4, 0.2]).as_matrix(), 500.0), np.array([[120.0, -70.0]])
    moved = [pose.moved(1e-6 * step).offsets_px(pose.directions(offsets_px))[0] for step in np.eye(4)]
    assert jacobian(offsets_px, 500.0)[0] == pytest.approx((moved - offsets_px).T / 1e-6, abs=1e-2)


def test_a_game_with_tilt_zoom_changing_exposure_and_a_score_in_the_corner():
    play = simulate_play(5, 20, 10)
    pans_deg, pictures = 22 * np.sin(0.5 * play.time_s), []
    for (time_s, wide), pan_deg in zip(gym().frames(play), pans_deg, strict=True):
        picture = filmed(wide, pan_deg, 13 + 2 * np.sin(0.8 * time_s), FOV_DEG - 7 * np.sin(0.3 * time_s))
        picture = cv2.convertScaleAbs(picture, alpha=0.8 + 0.25 * np.sin(time_s))
        pictures.append(cv2.putText(picture, "HOME 42 : 40", (10, 205), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3, 2))
    found = recovered(pictures)
    assert found.pan_deg == pytest.approx(pans_deg, abs=0.3)
    assert found.tilt_deg == pytest.approx(-13 - 2 * np.sin(0.8 * play.time_s), abs=0.5)
    assert found.fov_deg == pytest.approx(FOV_DEG - 7 * np.sin(0.3 * play.time_s), abs=0.3)


def test_a_tight_view_in_which_the_players_run_with_the_camera():
    play = simulate_play(3, 20, 10)
    play = replace(play, **{name: getattr(play, name)[:60] for name in ("time_s", "people_m", "ball_m")})
    pans_deg = play.pan.at(play.time_s)
    pictures = (
        filmed(frame.picture, pan_deg, 12, 24) for frame, pan_deg in zip(gym().frames(play), pans_deg, strict=True)
    )
    assert np.ptp(pans_deg) > 24
    assert recovered(pictures, 24).pan_deg == pytest.approx(pans_deg - pans_deg[0], abs=0.3)


def test_errors_do_not_add_up_over_many_sweeps():
    room, pans_deg = gym().picture(NOBODY), np.tile(np.r_[-20:20:1.6, 20:-20:-4.0], 12)
    errors_deg = recovered(filmed(room, pan_deg) for pan_deg in pans_deg).pan_deg - (pans_deg + 20)
    assert abs(errors_deg[-35:] - errors_deg[35:70]).max() < 0.03


def test_a_title_a_blocked_lens_and_a_cut_leave_gaps_and_no_wrong_pan():
    room = gym().picture(NOBODY)
    title = cv2.resize(np.random.default_rng(0).integers(0, 255, (27, 48, 3), np.uint8), SMALL)
    before, after = np.linspace(-20, 20, 40), np.linspace(-12, -8, 10)
    pictures = [title * 0] * 2 + [title] * 3 + [filmed(room, -20)] * 12 + [filmed(room, pan) for pan in before]
    pan = recovered(pictures + [title * 0] * 8 + [filmed(room, pan) for pan in after])
    truth_deg = np.r_[[np.nan] * 5, [-20] * 12, before, [np.nan] * 8, after] + 20
    assert pan.pan_deg == pytest.approx(truth_deg[np.rint(pan.time_s * 10).astype(int)], abs=0.2)
    assert len(pan.time_s) >= 48


def test_a_known_pan_cut_from_real_video(shared):
    """The cut is OpenCV's own warp by K R K⁻¹, so nothing of our geometry is on both sides."""
    wide, focal_px = np.array([[1190, 0, 383.5], [0, 1190, 287.5], [0, 0, 1]]), 1250
    narrow = np.array([[focal_px, 0, 191.5], [0, focal_px, 107.5], [0, 0, 1]])
    pans_deg, pictures = 8 * np.sin(0.07 * np.arange(200)), []
    for pan_deg, frame in zip(pans_deg, VideoFile(shared / "data/pets/walkers.avi").frames(), strict=False):
        turn = Rotation.from_euler("xyx", [-16, -pan_deg, 13], degrees=True).as_matrix()
        pictures.append(cv2.warpPerspective(frame.picture, narrow @ turn @ np.linalg.inv(wide), SMALL))
    assert recovered(pictures, 2 * np.degrees(np.arctan(192 / focal_px))).pan_deg == pytest.approx(pans_deg, abs=0.1)


def drift_of(seed, start_s, stop_s):
    play = simulate_play(seed, stop_s, 10)
    speeds = np.gradient(play.people_m[:, :6, 0], play.time_s, axis=0).mean(axis=1)
    noisy = speeds + np.random.default_rng(seed).normal(0, 0.5, len(speeds))
    return Track(play.time_s - start_s, noisy).part(slice(round(10 * start_s), None))


def test_clocks_are_lined_up_by_the_same_game_and_by_no_other():
    players = simulate_game(0, 1, 3000, 10.0).players
    assert clock_offset_s(drift_of(0, 83.0, 220), players) == pytest.approx(83.0, abs=0.15)
    assert [clock_offset_s(drift_of(seed, 0, 20 + 10 * seed), players) for seed in range(1, 20)] == [None] * 19
