"""Real footage as the simulated head's scene."""

import cv2
import numpy as np

from tioc_ros.files.points import read_points
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size, shrunk
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.view import smooth_map

WALL_M = 3.0


class Footage:
    """A 4K game, laid on a floor and on a wall behind the court, so that a head elsewhere sees it with parallax.

    It takes the place of `LiveGame`: `picture` with no view is the wide camera's, at 1080p.
    """

    def __init__(self, folder, frames=25):
        video, points = VideoFile(folder / "wide.mp4"), read_points(folder / "points.csv")
        self.court, self._source = points.resolve(Settings.of()).court, calibrate(points, video.size).view
        self.view = calibrate(points, Size(1920, 1080)).view
        self._rate_hz = video.rate_hz
        self._pictures = [frame.picture for _, frame in zip(range(frames), video.frames(), strict=False)]

    def picture(self, time_s, view=None):
        whole = self._pictures[int(time_s * self._rate_hz) % len(self._pictures)]
        if view is None:
            return shrunk(whole, self.view.size)

        def source_px(pixels):
            sight, place_m = view.directions(pixels / 2 - 0.25), view.position_m
            to_floor = place_m[2] / np.maximum(-sight[..., 2:], 1e-6)
            to_wall = (self.court.width_m + WALL_M - place_m[1]) / np.maximum(sight[..., 1:2], 1e-6)
            room_m = place_m + sight * np.minimum(to_floor, to_wall)
            return self._source.pixels(room_m[..., :2], room_m[..., 2])

        doubled = Size(2 * view.size.width_px, 2 * view.size.height_px)
        return shrunk(cv2.remap(whole, *smooth_map(doubled, source_px), cv2.INTER_LINEAR), view.size)
