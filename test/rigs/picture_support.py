"""Calibrating the simulated head by looking, in virtual time, and real footage as its scene."""

from dataclasses import replace

import cv2
import numpy as np

from tioc_ros.camera.world.viewpoint import Viewpoint
from tioc_ros.files.points import read_points
from tioc_ros.rigs.calibration.looking import Cameras
from tioc_ros.rigs.lens import LensCurve
from tioc_ros.rigs.link import now_s
from tioc_ros.rigs.sim.head import Build, SimulatedHead
from tioc_ros.rigs.sim.matching import matching_head
from tioc_ros.rigs.sim.picture import SimulatedPicture
from tioc_ros.rigs.sim.server import serving
from tioc_ros.settings.head import HeadSimulation
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import TimedPicture
from tioc_ros.video.file import VideoFile
from tioc_ros.video.picture import Size, shrunk
from tioc_ros.vision.calibration.fit import calibrate
from tioc_ros.vision.view import Lens, smooth_map
from tioc_ros.workflows.calibrate_rig import measure_rig

# Not where the calibration first takes it to be.
WALL_M = 6.0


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


def unknown_head(game, view, court, apart_m, ceiling, seed):
    """Return a head of unknown make and its picture, a random way from the wide camera and off the court's centre."""
    random = np.random.default_rng([seed, ceiling, round(apart_m)])
    way = random.normal(size=3) * (1, 0.7, 0.4)
    x_m, y_m, z_m = (view.position_m + apart_m * way / np.linalg.norm(way)).tolist()
    build = Build(counts_per_degree=random.choice([14.4, -51.2]), vendor=0x0220, wide_deg=random.uniform(55, 75))
    given = {"x_m": x_m, "y_m": y_m, "z_m": z_m, "ceiling": ceiling, "picture_delay_s": random.uniform(0.1, 0.9)}
    settings = HeadSimulation(("visca+udp", "visca+tcp", "onvif")[seed % 3], slowing=seed % 2 / 2, **given)
    head = SimulatedHead(settings, build, random.uniform(-25, 25))
    picture = SimulatedPicture(head, court, game.picture)
    picture.lens = Lens(picture.lens.size, random.uniform(-0.03, 0))
    picture.place = replace(picture.place, zero_bearing_deg=picture.place.zero_bearing_deg + random.uniform(-10, 10))
    return head, picture


def pictures_of(picture, rate_hz=10.0):
    """Return a function like `LiveSource.take`, for a simulated picture in the event loop's own time."""
    taken = [None]

    def take():
        if (sent_s := now_s() // (1 / rate_hz) / rate_hz) == taken[0]:
            return None
        taken[0] = sent_s
        return TimedPicture(sent_s, picture.sent_at(sent_s))

    return take


async def calibrated_by_looking(head, picture, room, overrides=None):
    settings = Settings.of(room.court.as_overrides() | (overrides or {}))
    async with serving(head) as address:
        return Settings.of(await measure_rig(address, settings, cameras=Cameras(room, pictures_of(picture))))


def errors_of(rig, head, picture):
    """Return the worst aim over the court in degrees, and the worst width from 10 degrees up as a share.

    The rig's file says which readings face a spot. The simulated head, turned to those, says where it truly looks.
    """
    truth, mount, aims_deg = matching_head(head, ""), rig.mount, []
    place = Viewpoint(mount.x_m, mount.y_m, mount.zero_bearing_deg)
    for x_m, y_m in np.mgrid[0:1:5j, 0:1:3j].reshape(2, -1).T * (rig.court.length_m, rig.court.width_m):
        pan = rig.head.zero_counts + rig.head.counts_per_degree * place.pan_to(x_m, y_m)
        tilt_deg = -np.degrees(np.arctan2(mount.z_m - 1, np.hypot(x_m - mount.x_m, y_m - mount.y_m)))
        tilt = rig.head.tilt_zero_counts + rig.head.tilt_counts_per_degree * (tilt_deg - mount.zero_tilt_deg)
        true, true_tilt_deg = picture.place, (tilt - truth.tilt_zero_counts) / truth.tilt_counts_per_degree
        down_deg = np.degrees(np.arctan2(true.z_m - 1, np.hypot(x_m - true.x_m, y_m - true.y_m)))
        across_deg = pan / truth.counts_per_degree - true.pan_to(x_m, y_m)
        aims_deg.append(np.hypot(across_deg, true_tilt_deg + true.zero_tilt_deg + down_deg))
    lens, true_lens = (LensCurve(one.numbers("zoom_counts"), one.numbers("zoom_fov_deg")) for one in (rig.head, truth))
    fovs_deg = np.linspace(10, min(lens.wide_deg, true_lens.wide_deg), 60)
    counts = [lens.zero_counts + lens.counts_per_degree * lens.motor_deg(one) for one in fovs_deg]
    shown_deg = [true_lens.fov_deg((one - true_lens.zero_counts) / true_lens.counts_per_degree) for one in counts]
    return max(aims_deg), np.abs(shown_deg / fovs_deg - 1).max()
