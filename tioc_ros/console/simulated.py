"""The cameras of `tioc console --sim`. Everything after them is what a real rig runs."""

from functools import cache

import numpy as np

from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.simulated_gym import Gym, wide_view

SIZE = Size(960, 540)


@cache
def gym(court: Court) -> Gym:
    return Gym(wide_view(court, SIZE, court.camera_z_m), court)


@cache
def empty_court(court: Court) -> Picture:
    return gym(court).picture(np.empty((0, 2)))
