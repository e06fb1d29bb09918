import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from vision_support import gym, opencv_pixels

from tioc_ros.errors import InputError
from tioc_ros.files.points import read_points, write_points
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.sports import SPORTS
from tioc_ros.video.picture import Size
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.markings import court_landmarks_m, court_lines_m

SIZE = Size(1920, 1080)
LANDMARKS_M = np.array(list(court_landmarks_m(Court(28, 15)).values()))
POSITION_M = np.array([11.0, -13.0, 8.0])


def seen(ground_m, height_m=0.0, distortion=(0, 0, 0, 0)):
    places_m = np.column_stack([ground_m, np.full(len(ground_m), height_m)])
    return opencv_pixels(places_m, POSITION_M, (13, 6, 0), 900, SIZE, distortion)


def clicks(ground_m=LANDMARKS_M, seed=0, **lens):
    noise_px = np.random.default_rng(seed).normal(0, 1.0, ground_m.shape)
    return CourtPoints("points.csv", seen(ground_m, **lens) + noise_px, ground_m.copy(), SIZE)


@pytest.mark.parametrize("distortion", [(0, 0, 0, 0), (-0.25, 0.06, 0, 0)])
def test_noisy_clicks_give_the_floor_the_vertical_and_the_cameras_place(distortion):
    view = calibrate(clicks(distortion=distortion), SIZE).view
    others_m = np.random.default_rng(1).uniform((0, 0), (28, 15), (200, 2))
    assert abs(view.ground_m(seen(others_m, distortion=distortion)) - others_m).max() < 0.25
    assert abs(view.pixels(others_m, 1.8) - seen(others_m, 1.8, distortion)).max() < 8
    assert view.position_m == pytest.approx(POSITION_M, abs=1.0)
    assert bool(view.lens.k1) == any(distortion)


def test_four_corners_will_do_and_claim_no_error():
    calibration = calibrate(clicks(LANDMARKS_M[:4]), SIZE)
    assert calibration.view.ground_m(seen(np.array([[14, 7.5]])))[0] == pytest.approx([14, 7.5], abs=0.2)
    assert "always fit" in calibration.describe()


def test_careful_clicks_are_never_refused():
    for seed in range(10):
        chosen = [0, 1, 2, 3, *np.random.default_rng(seed).choice(np.arange(4, 16), 2 + seed % 10, replace=False)]
        calibration = calibrate(clicks(LANDMARKS_M[chosen], seed, distortion=(-0.15, 0.02, 0, 0)), SIZE)
        assert calibration.errors_m.max() < 0.5
        assert not calibration.left_out()


@pytest.mark.parametrize("wrong", [[0], [3], [7], [12], [1, 6, 10, 15]])
def test_points_that_are_off_are_named_and_left_out(wrong):
    points = clicks(distortion=(-0.15, 0.02, 0, 0))
    points.ground_m[wrong, 0] += 2.0
    calibration = calibrate(points, SIZE)
    named = re.findall(r"point (\d+) \(.*?\) is (?:1\.[89]|2\.[012]) m off", calibration.left_out())
    assert [int(number) - 1 for number in named] == wrong
    assert calibration.view.position_m == pytest.approx(POSITION_M, abs=1.0)


def test_a_wrong_point_among_too_few_is_refused():
    points = clicks(LANDMARKS_M[[0, 1, 2, 3, 8, 11]])
    points.pixels[4] += 150
    with pytest.raises(InputError, match="disagree"):
        calibrate(points, SIZE)


@pytest.mark.parametrize(("name", "wrong"), [("points", [3, 4, 11, 12, 24]), ("other_camera_points", [7, 8, 20, 34])])
def test_real_mistakes_are_all_named(shared, name, wrong):
    """Beside two slips, both files give the penalty area's sides as 14.84 and 53.16, for 13.84 and 54.16."""
    points = read_points(shared / f"data/clips/soccer/{name}_as_published.csv")
    assert (np.flatnonzero(~calibrate(points, Size(3072, 1728)).kept) + 1).tolist() == wrong


@pytest.mark.parametrize(("near_m", "span_deg", "tilt_deg"), [(8, 140, 0), (3, 180, 15), (0.5, 220, 0)])
@pytest.mark.parametrize("row_of", [np.tan, np.positive], ids=["cylinder", "sphere"])
def test_panoramas(row_of, near_m, span_deg, tilt_deg):
    size, position_m = Size(4096, 1800), np.array([13.0, -near_m, 4.0])

    def unrolled(ground_m, height_m=0.0):
        sight_m = np.column_stack([ground_m, np.full(len(ground_m), height_m)]) - position_m
        x, y, z = Rotation.from_euler("x", tilt_deg, degrees=True).apply(sight_m).T
        angles = np.column_stack([np.arctan2(x, y), row_of(np.arctan2(-z, np.hypot(x, y)))])
        return angles * 4096 / np.radians(span_deg) + (2047.5, 400)

    ground_m = LANDMARKS_M[unrolled(LANDMARKS_M)[:, 1] < 1800]
    pixels = unrolled(ground_m)
    pixels[5] += 90
    calibration = calibrate(CourtPoints("points.csv", pixels, ground_m, size), size)
    assert np.flatnonzero(~calibration.kept).tolist() == [5]
    others_m = np.random.default_rng(1).uniform((0, 2), (28, 15), (50, 2))
    assert calibration.view.ground_m(unrolled(others_m)) == pytest.approx(others_m, abs=0.05)
    assert calibration.view.pixels(others_m, 1.8) == pytest.approx(unrolled(others_m, 1.8), abs=3)


@pytest.mark.parametrize(
    ("pixels", "ground_m", "cause"),
    [
        (seen(LANDMARKS_M[:3]), LANDMARKS_M[:3], "from 4 to"),
        (seen(LANDMARKS_M[[0, 2, 4, 5]]), LANDMARKS_M[[0, 2, 4, 5]], "degenerate"),
        (seen(LANDMARKS_M[[0, 1, 2, 2, 1]]), LANDMARKS_M[[0, 1, 2, 2, 1]], "degenerate"),
        (seen(LANDMARKS_M[[0, 1, 3, 2]]), LANDMARKS_M[:4], "swapped"),
        (seen(LANDMARKS_M), LANDMARKS_M[:, ::-1], "mirrored"),
        (seen(LANDMARKS_M) / SIZE, LANDMARKS_M, "not fractions"),
        (seen(LANDMARKS_M) * 2, LANDMARKS_M, "outside the 1920 x 1080 picture"),
        (seen(LANDMARKS_M) / 2, LANDMARKS_M, "set on a smaller one"),
        (seen(LANDMARKS_M), np.random.default_rng(0).permutation(LANDMARKS_M), "disagree"),
    ],
)
def test_useless_points_are_refused_with_the_cause(pixels, ground_m, cause):
    with pytest.raises(InputError, match=cause):
        calibrate(CourtPoints("points.csv", pixels, ground_m), SIZE)


def test_feet_are_refused_unless_the_court_is_that_large():
    points = CourtPoints("points.csv", seen(LANDMARKS_M), LANDMARKS_M / 0.3048)
    with pytest.raises(InputError, match="not feet"):
        points.resolve(Settings.of())
    assert points.resolve(Settings.of({"court.length_m": 92.0})).court.length_m == 92


def test_a_points_file_keeps_its_court_and_serves_another_resolution(tmp_path):
    write_points(tmp_path / "points.csv", CourtPoints("", seen(LANDMARKS_M), LANDMARKS_M, SIZE, (28.0, 15.0)))
    points = read_points(tmp_path / "points.csv")
    court = points.resolve(Settings.of()).court
    assert (court.length_m, court.width_m) == (28.0, 15.0)
    small = calibrate(points, Size(640, 360)).view
    assert small.ground_m((seen(LANDMARKS_M) + 0.5) / 3 - 0.5) == pytest.approx(LANDMARKS_M, abs=0.01)
    with pytest.raises(InputError, match="1920 x 1080, and this one is 640 x 480"):
        calibrate(points, Size(640, 480))


def test_landmarks_are_where_the_rule_books_put_them():
    foot_m = 0.3048
    name = "near end of the right free-throw line"
    assert court_landmarks_m(Court())[name] == pytest.approx((75 * foot_m, 17 * foot_m), abs=0.01)
    assert court_landmarks_m(Court(25.6))[name] == pytest.approx((65 * foot_m, 19 * foot_m), abs=0.01)
    assert court_landmarks_m(Court(28, 15))[name] == pytest.approx((22.2, 5.05))
    assert name not in court_landmarks_m(Court(26, 14)), "its size does not tell the lane's width"
    pitch = court_landmarks_m(Court(100, 64, sport="soccer"))
    assert pitch["far corner of the right penalty area"] == pytest.approx((83.5, 32 + 3.66 + 16.5))
    assert court_landmarks_m(Court(16, 8, sport="volleyball"))["near end of the left attack line"] == (5, 0)


@pytest.mark.parametrize("scale", [1.0, 0.85, 0.3, 1.5])
@pytest.mark.parametrize("sport", SPORTS)
def test_every_sports_landmarks_lie_on_its_lines_on_a_field_of_any_size(sport, scale):
    court = Court(scale * SPORTS[sport].length_m, scale * SPORTS[sport].width_m, sport=sport)
    painted_m = np.vstack([np.linspace(line[:-1], line[1:], 999).reshape(-1, 2) for line in court_lines_m(court)])
    assert ((painted_m > -1e-9) & (painted_m < np.array([court.length_m, court.width_m]) + 1e-9)).all()
    for name, place_m in court_landmarks_m(court).items():
        assert name.endswith("mark") or np.linalg.norm(painted_m - place_m, axis=1).min() < 0.1, name


def test_points_of_another_venue_than_the_stated_one_are_refused(tmp_path):
    nba = gym().points()
    for points in (nba, CourtPoints("by hand", nba.pixels, nba.ground_m)):
        assert points.resolve(Settings.of({"court.length_m": 28.7})).court.length_m == 28.7
        with pytest.raises(InputError, match=r"for a court of 28\.65 x 15\.24 m, but the court is 25\.6 x"):
            points.resolve(Settings.of({"court.length_m": 25.6}))
    write_points(tmp_path / "points.csv", CourtPoints("", nba.pixels, nba.ground_m, None, (38.0, 18.0), "futsal"))
    futsal = read_points(tmp_path / "points.csv")
    court = futsal.resolve(Settings.of()).court
    assert (court.sport, court.length_m, court.width_m) == ("futsal", 38, 18)
    with pytest.raises(InputError, match="for futsal, but"):
        futsal.resolve(Settings.of({"court.sport": "handball"}))
