"""The cut and the head's motion, against OpenCV's own warp of whole pictures."""

from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from film_support import film_of, play_picture
from vision_support import SIZE, gym, slid

from tioc_ros.errors import InputError
from tioc_ros.film.bounds import Bounds
from tioc_ros.film.cutting import VirtualHead, cut
from tioc_ros.film.follower import Follower
from tioc_ros.film.mounting import Commands
from tioc_ros.film.studio import Pilot, Studio
from tioc_ros.settings.camera import Court
from tioc_ros.settings.film import Film
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import upright_picture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Mesh, Planes
from tioc_ros.vision.view import Lens, Panorama, View

PLACE_M = np.array([14.0, -8.0, 6.0])
LIMITS = np.array([(-70, 70, 20, 30), (-60, 20, 8, 12), (1, 80, 8, 8)], float)
PERIOD_S = 0.04


def lit(size, shape=None):
    picture = np.full((*size[::-1], 3), 0 if shape else 200, np.uint8)
    return shape(picture) if shape else picture


WIDE = {
    "plain": (Lens(SIZE), 90, None),
    "strip": (Lens(Size(1560, 270)), 130, None),
    "barrel": (Lens(SIZE, -0.4), 130, None),
    "panorama": (Panorama(Size(1400, 330), 1.5, -0.05), 170, None),
    "fisheye's circle": (Lens(SIZE, -0.6), 150, lambda dark: cv2.circle(dark, (480, 270), 330, (200,) * 3, -1)),
    "stitched": (
        Lens(SIZE),
        100,
        lambda dark: cv2.fillPoly(dark, [np.array([(0, 60), (960, 0), (900, 540), (70, 500)])], (200,) * 3),
    ),
}


def rigged(name):
    lens, fov_deg, shape = WIDE[name]
    head = VirtualHead.beside(View.aimed(lens, PLACE_M, 3, 20, fov_deg), Court(), Film(height_px=90))
    bounds, picture = Bounds(head), lit(lens.size, shape)
    bounds.learn_border(Planes.of(picture))
    limits = LIMITS.copy()
    limits[2, 1] = min(80, bounds.widest_deg[2])
    return head, Follower(bounds, limits, PERIOD_S), picture


def assert_within_limits(poses_deg):
    for order in (1, 2):
        assert (
            abs(np.diff(poses_deg, order, axis=0)).max(axis=0) / PERIOD_S**order <= LIMITS[:, 1 + order] + 1e-6
        ).all()


@pytest.mark.parametrize("name", WIDE)
def test_whatever_it_is_told_the_head_shows_no_black_and_keeps_its_limits(name):
    head, follower, picture = rigged(name)
    told_deg = np.random.default_rng(3).uniform((-110, -60, 15), (110, 15, 100), (7, 3)).repeat(110, axis=0)
    poses_deg = np.array([follower.step(one, head.wide, head.wide) for one in told_deg])
    assert min(cut(picture, head.wide, head.view(*pose_deg)).min() for pose_deg in poses_deg[::5]) > 190
    assert_within_limits(poses_deg)
    assert np.ptp(poses_deg[:, 0]) > 25
    home_deg = np.array([0.0, -20, 20])
    assert [follower.step(home_deg, head.wide, head.wide) for _ in range(300)][-1] == pytest.approx(home_deg, abs=0.1)


def test_away_from_the_edges_the_head_is_where_it_is_told():
    head, follower, _ = rigged("plain")
    told_deg = (0, -20, 30) + (1 - np.cos(np.arange(200) * PERIOD_S))[:, None] * (8, 1, -3)
    assert np.array([follower.step(one, head.wide, head.wide) for one in told_deg]) == pytest.approx(told_deg, abs=1e-6)


def test_at_a_side_the_pan_gives_way_and_in_a_strip_the_zoom_does():
    def first_pose_deg(name, *told_deg):
        head, follower, _ = rigged(name)
        return follower.step(np.array(told_deg, float), head.wide, head.wide)

    assert first_pose_deg("plain", 60, -20, 30) == pytest.approx((34, -20, 30), abs=3)
    pan_deg, _, fov_deg = first_pose_deg("strip", 40, -15, 60)
    assert pan_deg == pytest.approx(40, abs=0.5)
    assert 30 < fov_deg < 55


@pytest.mark.parametrize("warning_s", [0, 2])
def test_a_knock_shows_no_black_and_one_that_is_seen_coming_no_jump(warning_s):
    head, follower, picture = rigged("plain")
    knocked = View(head.wide.lens, np.array([[1, 0, 0.06], [0, 1, -0.03], [0, 0, 1]]) @ head.wide.projection)
    poses_deg = []
    for time_s in np.arange(0, 4, PERIOD_S):
        wide, coming = (knocked if time_s + ahead_s >= 3 else head.wide for ahead_s in (0, warning_s))
        poses_deg.append(follower.step(np.array([60.0, 5, 30]), wide, coming))
        assert cut(picture, wide, head.view(*poses_deg[-1])).min() > 190
    if warning_s:
        assert_within_limits(poses_deg)


@pytest.mark.parametrize(
    ("pixels", "rotation_deg"),
    [("yuv420p", 0), ("yuvj420p", 180), ("yuv444p", 90), ("yuv420p10le", -90), ("yuvj422p", 0), ("gray", 0)],
)
def test_warping_the_planes_gives_the_picture_that_warping_its_colours_does(tmp_path, pixels, rotation_deg):
    stored = np.ascontiguousarray(np.rot90(cv2.GaussianBlur(play_picture(3), (0, 0), 1.5), -rotation_deg // 90))
    with av.open(tmp_path / "wide.mov", "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "5", "preset": "ultrafast"})
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *stored.shape[:2], pixels
        stream.set_display_rotation(rotation_deg)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(stored, "bgr24")), *stream.encode()])
    frame, wide = VideoFile(tmp_path / "wide.mov").first, gym().view
    planes, picture = Planes(frame), upright_picture(frame)
    for size in (SIZE, Size(480, 270)):
        assert cv2.absdiff(planes.picture(size), cv2.resize(picture, size)).mean() < 2
    for height_px in (90, 360):
        view = VirtualHead.beside(wide, Court(), Film(height_px=height_px)).view(12, -14, 45)
        film = planes.warped(Mesh(view.size, SIZE, lambda px, view=view: wide.pixels_along(view.directions(px))))
        assert cv2.absdiff(film.to_ndarray(format="bgr24"), cut(picture, wide, view)).mean() < (
            4 if height_px == 90 else 3
        )


def filmed(captures, rate_hz):
    pilot = Pilot(SimpleNamespace(at=lambda _: np.array([-10.0, -14, 30])), hold_s=0.5)
    return [picture for picture, _ in film_of(captures, rate_hz, {"film.height_px": 180}, lambda *_: pilot)]


def test_a_film_of_uneven_video_keeps_time():
    ticks = [0, 1, 2.1, 2.3, 5, 5.9, 13, 14.45, 15.55, 16.45, 20]
    reel = filmed(
        [(tick / 10, np.full((540, 960, 3), 30 + 20 * index, np.uint8)) for index, tick in enumerate(ticks)], 10
    )
    assert [round((picture.mean() - 30) / 20) for picture in reel] == [
        0,
        1,
        2,
        2,
        2,
        4,
        *[5] * 7,
        6,
        7,
        8,
        *[9] * 4,
        10,
    ]


def test_a_knock_between_two_detections_is_undone_in_its_own_frame():
    still = play_picture(0)
    reel = filmed([(index / 30, np.roll(still, 20 * (index > 40), axis=1)) for index in range(47)], 30)
    assert max(cv2.absdiff(picture, reel[0]).mean() for picture in reel) < 2


@pytest.mark.parametrize("reach_px", [1.5, 6])
def test_the_film_of_a_swaying_camera_jolts_less_than_its_source(reach_px):
    sway_px = reach_px * np.sin(np.arange(-5, 40).clip(0)[:, None] / 30 * (4.4, 5.7)) * (1, 0.5)
    reel = filmed([(index / 30, slid(play_picture(index), *one)) for index, one in enumerate(sway_px)], 30)
    stands = [np.float32(picture[..., 1]) for picture in reel]
    moved_px = np.array([cv2.phaseCorrelate(stands[0], one)[0] for one in stands])
    assert abs(moved_px).max() < 0.3
    assert np.diff(moved_px, 2, axis=0).std() < max(0.05, np.diff(sway_px, 2, axis=0).std())


def test_a_real_heads_commands_show_the_same_spot_from_the_wide_camera():
    head = VirtualHead.beside(gym().view, Court(), Film())
    mount = {"mount.x_m": 5.0, "mount.y_m": -6.0, "mount.z_m": 4.0, "mount.zero_bearing_deg": 10.0}
    commands = Commands(head, Settings.of(mount | {"control.delay_s": 0.2}))
    commands.add(0.0, 0.0, (-10.0, 0), (30.0, 0))
    commands.add(1.0, 2 * (45.0 - 10), (10 - 2 * np.degrees(np.arctan2(3, 15 * 2**0.5)), 0), (30.0, 0))
    view = head.view(*commands.at(0.7))
    assert view.pixels(np.array([20.0, 9.0]), 1.0) == pytest.approx(view.size.centre_px, abs=1)


def test_holding_back_more_than_memory_allows_is_refused_at_once():
    with pytest.raises(InputError, match=r"6\.0 GB.*--look-ahead"):
        Studio(gym().view, Planes(av.VideoFrame(7680, 4320, "yuv420p")), 60, Settings.of(), None)
