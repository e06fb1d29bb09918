"""The simulator's game, drawn as a camera in the gym would see it."""

import copy
from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np

from tioc_ros import progress
from tioc_ros.arrays import Floats, Floats32
from tioc_ros.camera.simulator.game import Play, simulate_play
from tioc_ros.settings.camera import Court
from tioc_ros.settings.sports import SPORTS
from tioc_ros.video.decoding import TimedPicture
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.drawing import court_path_m, draw_path
from tioc_ros.vision.markings import court_landmarks_m, court_lines_m
from tioc_ros.vision.view import Lens, View, smooth_table

Colour = tuple[int, int, int]

LIVE_RATE_HZ, LIVE_GAME_S = 10.0, 120.0
_BARREL = -0.15
_FLOOR_PX_PER_M = 30
_APRON_M = 3.0
_TEAM_KITS, _REFEREE_KIT = ((40, 40, 200), (235, 230, 225)), (50, 50, 50)
_SKINS: tuple[Colour, ...] = ((60, 85, 130), (130, 160, 215), (40, 55, 85))
_STRIDE_M = 2.2
_LINE_M = 0.05


def wide_view(court: Court, size: Size, height_m: float = 7.0) -> View:
    """Return a camera above the operator's place, with barrel distortion, that takes in the whole court."""
    position_m = np.array([court.camera_x_m, court.camera_y_m, height_m])
    reach_m = max(court.camera_x_m, court.length_m - court.camera_x_m) + 2
    tilt_deg = np.degrees(np.arctan2(height_m, court.width_m / 2 - court.camera_y_m))
    fov_deg = 2 * np.degrees(np.arctan2(reach_m, -court.camera_y_m))
    return View.aimed(Lens(size, _BARREL), position_m, 0.0, tilt_deg, fov_deg)


class Gym:
    """A wooden floor with shadows and reflections, stands behind it, and a sensor's noise."""

    def __init__(self, view: View, court: Court, seed: int = 0, noise_levels: float = 2.5) -> None:
        self.view = view
        random = np.random.default_rng(seed)
        self._court = court
        self._floor, self._stands = _draw_floor(court, random), _draw_stands(court.length_m + 80, random)
        self._empty = self._draw_room(grid_px=1, line_px=view.size.width_px / 1400)
        self._kits = [kit for kit in _TEAM_KITS for _ in range(SPORTS[court.sport].players // 2)] + [_REFEREE_KIT] * 2
        self._heights_m = random.uniform(1.7, 2.05, len(self._kits))
        self._noise = random.normal(0, noise_levels, (view.size.height_px + 64, view.size.width_px, 3)).astype(np.int8)

    def points(self) -> CourtPoints:
        """Return the landmarks, as perfect clicks would give them."""
        ground_m = np.array(list(court_landmarks_m(self._court).values()))
        venue = (self._court.length_m, self._court.width_m), self._court.sport
        return CourtPoints("the simulated gym", self.view.pixels(ground_m), ground_m, self.view.size, *venue)

    def seen_from(self, view: View) -> "Gym":
        """Return the same gym through another camera, whose picture is no larger. This is quick."""
        gym = copy.copy(self)
        gym.view, gym._noise = view, self._noise[:, : view.size.width_px]
        distance_m = np.linalg.norm(view.position_m - (self._court.length_m / 2, self._court.width_m / 2, 0))
        gym._empty = gym._draw_room(grid_px=8, line_px=float(_LINE_M / distance_m / np.radians(view.span_deg(1))))
        return gym

    def frames(self, play: Play) -> Iterator[TimedPicture]:
        for time_s, *moment in zip(play.time_s, *_moments(play), strict=True):
            progress.report("Drawing the game", float(time_s / max(play.time_s[-1], 1)))
            yield TimedPicture(float(time_s), self.playing(time_s, *moment))

    def playing(self, time_s: float, people_m: Floats, walked_m: Floats, ball_m: Floats) -> Picture:
        picture = self._draw_people(people_m, walked_m)
        self._stroke(picture, np.array([ball_m[:2], ball_m[:2]]), ball_m[[2, 2]], 0.24, (20, 110, 235))
        return self._with_noise(picture, time_s)

    def picture(self, people_m: Floats, time_s: float = 0.0) -> Picture:
        """Return players and referees who stand at (people, 2) places. Only the noise depends on the time."""
        return self._with_noise(self._draw_people(people_m, np.zeros(len(people_m))), time_s)

    def _with_noise(self, picture: Picture, time_s: float) -> Picture:
        first_row = np.random.default_rng(round(1000 * time_s)).integers(64)
        return cast(Picture, cv2.add(picture, self._noise[first_row : first_row + len(picture)], dtype=cv2.CV_8U))

    def _draw_people(self, people_m: Floats, walked_m: Floats) -> Picture:
        far_first = np.argsort(-np.linalg.norm(people_m - self.view.position_m[:2], axis=1))
        margin_px = self.view.size.radius_px * (1 + 0.2 / np.radians(self.view.span_deg(self.view.size.width_px)))
        off_centre_px = np.linalg.norm(self.view.pixels(people_m[far_first], 1.0) - self.view.size.centre_px, axis=1)
        far_first = far_first[~(off_centre_px > margin_px)]
        shaded, mirrored = self._empty.copy(), self._empty.copy()
        for index in far_first:
            shadow_m = people_m[index] + np.array([[-0.1, 0.0], [0.7, 0.3]])
            self._stroke(shaded, shadow_m, np.zeros(2), 0.22, (0, 0, 0))
            self._draw_person(mirrored, index, people_m[index], walked_m[index], -1)
        picture = cast(
            Picture, cv2.addWeighted(cv2.addWeighted(shaded, 0.6, mirrored, 0.4, 0), 0.4, self._empty, 0.6, 0)
        )
        for index in far_first:
            self._draw_person(picture, index, people_m[index], walked_m[index], 1)
        return picture

    def _draw_person(self, picture: Picture, index: int, place_m: Floats, walked_m: float, upwards: int) -> None:
        kit, skin = self._kits[index], _SKINS[index % len(_SKINS)]
        swing_m = 0.25 * np.sin(2 * np.pi * walked_m / _STRIDE_M)
        # Each limb runs between two (sideways m, share of the height) places, and has a thickness in metres.
        limbs = [((0.0, 0.55), (0.0, 0.74), 0.38, kit), ((0.0, 0.93), (0.0, 0.94), 0.21, skin)]
        for side in (-1, 1):
            knee, foot_m = (side * (0.1 + swing_m / 2), 0.3), side * (0.12 + swing_m)
            limbs += [(knee, (foot_m, 0.04), 0.13, skin), ((side * 0.08, 0.5), knee, 0.18, kit)]
            limbs += [((foot_m, 0.03), (foot_m + 0.05, 0.03), 0.11, (30, 30, 30))]
            limbs += [((side * 0.2, 0.8), (side * (0.3 - swing_m / 2), 0.5), 0.09, skin)]
        for start, end, thickness_m, colour in limbs:
            ends_m = place_m + np.array([[start[0], 0.0], [end[0], 0.0]])
            heights_m = upwards * self._heights_m[index] * np.array([start[1], end[1]])
            self._stroke(picture, ends_m, heights_m, thickness_m, colour)

    def _stroke(self, picture: Picture, ends_m: Floats, heights_m: Floats, thickness_m: float, colour: Colour) -> None:
        beside_m = ends_m[0] + (thickness_m, 0)
        pixels = self.view.pixels(np.array([*ends_m, beside_m]), heights_m[[0, 1, 0]])
        if np.isfinite(pixels).all():
            draw_path(picture, pixels[:2], colour, max(1, round(float(np.linalg.norm(pixels[2] - pixels[0])) - 1)))

    def _draw_room(self, grid_px: int, line_px: float) -> Picture:
        """Cast rays, `grid_px` apart, at the floor, and past the apron at the stands."""
        view, wall_y_m = self.view, self._court.width_m + _APRON_M

        def places_px(pixels: Floats) -> Floats:
            sight, floor_m = view.directions(pixels), np.nan_to_num(view.ground_m(pixels), nan=1e3)
            wall_m = view.position_m + sight * (wall_y_m - view.position_m[1]) / np.maximum(sight[..., 1:2], 1e-6)
            return np.dstack([floor_m + _APRON_M, (wall_m[..., ::2] + (40, 0)) / 2]) * _FLOOR_PX_PER_M

        table = smooth_table(view.size, places_px, grid_px)
        floor = _sample(self._floor, table[..., :2], (70, 62, 58))
        room = _sample(self._stands, table[..., 2:], (95, 88, 84))
        cv2.copyTo(floor, (table[..., 1] < (wall_y_m + _APRON_M) * _FLOOR_PX_PER_M).astype(np.uint8), room)
        draw_path(room, view.pixels(court_path_m(self._court)), (245, 245, 245), max(1, round(line_px)))
        return room


class LiveGame:
    """One game, over and over. Every simulated camera on a machine shows the same moment of it at one steady time."""

    def __init__(self, gym: Gym, court: Court) -> None:
        self._gym, self._moments = gym, _moments(simulate_play(0, LIVE_GAME_S, LIVE_RATE_HZ, court))

    def picture(self, time_s: float, view: View | None = None) -> Picture:
        """Return what a camera sees; by default the gym's own."""
        frame, share = divmod(time_s % LIVE_GAME_S * LIVE_RATE_HZ, 1)
        pairs = (one.take([int(frame), int(frame) + 1], axis=0, mode="clip") for one in self._moments)
        gym = self._gym.seen_from(view) if view else self._gym
        return gym.playing(time_s % LIVE_GAME_S, *(now + share * (then - now) for now, then in pairs))


def _moments(play: Play) -> tuple[Floats, Floats, Floats]:
    """Return, for each frame, the people's places, how far each has walked, and the ball's place."""
    steps_m = np.linalg.norm(np.diff(play.people_m, axis=0, prepend=play.people_m[:1]), axis=2)
    return play.people_m, np.cumsum(steps_m, axis=0), play.ball_m


def filmed(picture: Picture, blur_px: Floats, upside_down: bool) -> Picture:
    """Return a picture as the simulated head gives it: smeared by its motion, brighter and bluer than the wide one."""
    width_px, height_px = 1 + 2 * np.rint(np.abs(blur_px) / 2).astype(int)
    exposed = cv2.transform(cv2.blur(picture, (width_px, height_px)), np.diag([1.2, 1.12, 1.04]))
    return cast(Picture, cv2.rotate(exposed, cv2.ROTATE_180) if upside_down else exposed)


def _sample(texture: Picture, places_px: Floats32, beyond: Colour) -> Picture:
    u_px, v_px = cv2.split(places_px.clip(-10, 3e4))
    return cast(Picture, cv2.remap(texture, u_px, v_px, cv2.INTER_LINEAR, borderValue=beyond))


def _draw_floor(court: Court, random: np.random.Generator) -> Picture:
    width_px, height_px = (
        round((side_m + 2 * _APRON_M) * _FLOOR_PX_PER_M) for side_m in (court.length_m, court.width_m)
    )
    planks = cv2.resize(random.uniform(0.93, 1.05, (60, 24)), (width_px, height_px), interpolation=cv2.INTER_NEAREST)
    floor = (planks[..., None] * (115, 170, 215)).astype(np.uint8)
    # The area before each goal is painted: it is what the sport's first line encloses.
    for line_m in court_lines_m(court)[1:5]:
        area_m = np.vstack([line_m, (line_m[-1, 0], line_m[0, 1])])
        cv2.fillPoly(floor, [np.rint((area_m + _APRON_M) * _FLOOR_PX_PER_M).astype(np.int32)], (150, 95, 45))
    return floor


def _draw_stands(length_m: float, random: np.random.Generator) -> Picture:
    """Return a wall, bottom row first, with rows of seats and some banners."""
    px_per_m = _FLOOR_PX_PER_M // 2
    wall = np.full((14 * px_per_m, round(length_m * px_per_m), 3), (120, 112, 106), np.uint8)
    for low_m, high_m, size_m, count in ((1, 5, (0.4, 0.5), 1500), (6, 10, (1.2, 2.0), 25)):
        for corner_m in random.uniform((0, low_m), (length_m, high_m), (count, 2)):
            (left, bottom), (right, top) = (np.array([corner_m, corner_m + size_m]) * px_per_m).astype(int)
            wall[bottom:top, left:right] = random.integers(40, 150) + random.integers(0, 60, 3)
    return cast(Picture, cv2.GaussianBlur(wall, (3, 3), 0))
