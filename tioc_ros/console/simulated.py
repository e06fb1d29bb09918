"""The cameras of `tioc console --sim`. Everything after them is what a real rig runs."""

from functools import cache

import numpy as np

from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.simulated_gym import Gym, wide_view

SIZE = Size(960, 540)
_HEAD_SIZE = Size(384, 216)


@cache
def gym(court: Court) -> Gym:
    return Gym(wide_view(court, SIZE, court.camera_z_m), court)


@cache
def empty_court(court: Court) -> Picture:
    return gym(court).picture(np.empty((0, 2)))


def head_picture(court: Court, pan_deg: float, tilt_deg: float) -> Picture:
    """Return the part of the hall that the simulated head faces. It stands where the wide camera does."""
    pan, tilt = np.radians([pan_deg, tilt_deg])
    centre_px = np.nan_to_num(gym(court).view.pixels_along(np.array([np.sin(pan), np.cos(pan), np.tan(tilt)])))
    columns, rows = (
        (np.arange(length_px) - length_px // 2 + round(middle_px)).clip(0, whole_px - 1)
        for length_px, middle_px, whole_px in zip(_HEAD_SIZE, centre_px, SIZE, strict=True)
    )
    return empty_court(court)[np.ix_(rows, columns)]
