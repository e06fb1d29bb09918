"""Finding a silhouette's feet."""

import numpy as np

from tioc_ros.vision.detection.silhouettes import U_PX, V_PX
from tioc_ros.vision.detection.soles import feet_px


def test_a_person_on_a_pixel_that_shows_no_floor_keeps_their_place():
    people = np.zeros((1, max(U_PX, V_PX) + 1))
    people[0, [U_PX, V_PX]] = 20, 25
    assert feet_px(np.zeros((50, 50), np.uint8), np.zeros((50, 50, 6), np.float32), people).tolist() == [[20, 25]]
