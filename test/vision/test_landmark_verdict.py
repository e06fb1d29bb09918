import numpy as np
import pytest
from test_court_calibration import LANDMARKS_M, SIZE, clicks

from tioc_ros.faults import Code
from tioc_ros.vision.calibration.fit import calibrate

LENSES = [(0, 0, 0, 0), (-0.15, 0.02, 0, 0)]


@pytest.mark.parametrize(("count", "code"), [(4, Code.POINTS_UNCHECKED), (6, Code.POINTS_UNCHECKED), (8, None)])
def test_it_takes_more_than_six_to_know_that_they_fit(count, code):
    doubt = calibrate(clicks(LANDMARKS_M[:count]), SIZE).doubt()
    assert (doubt and doubt.code) is code


def test_a_corner_that_is_off_never_fits_and_no_other_is_blamed():
    named = 0
    for seed in range(100, 116):
        points, corner = clicks(LANDMARKS_M[:8], seed, distortion=LENSES[seed // 4 % 2]), seed % 4
        turn = np.random.default_rng(seed).uniform(0, 2 * np.pi)
        points.pixels[corner] += 45 * np.array([np.cos(turn), np.sin(turn)])
        calibration = calibrate(points, SIZE)
        assert calibration.doubt() and set(calibration.verdict.wrong_m) <= {corner}, seed
        named += len(calibration.verdict.wrong_m)
    assert named >= 8
