"""The room as one picture of the wide camera shows it, and its points in the pictures of another camera."""

from functools import cached_property
from typing import Any, NamedTuple, cast

import cv2
import numpy as np

from tioc_ros.arrays import Bools, Floats, Floats32
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture, Size, grey_of, shrunk
from tioc_ros.vision.matching import Features
from tioc_ros.vision.view import View, box_exits_m, smooth_map

MATCH_PX = 640
"""Pictures are matched at this width or less."""
_APRON_M, _USUAL_WALL_M, _END_WALL_M, _CEILING_M = 1.0, 3.0, 12.0, 15.0
_DEPTH_DOUBT = 0.3
_HALF_PATCH_PX, _LEAST_CONTRAST, _LEAST_LIKENESS = 12, 0.004, 0.6
_PLAIN_CONTRAST = 0.04
_LARGEST_ZOOM, _ZOOM_STEPS = 2.2, (0.03, 0.003)


class Matches(NamedTuple):
    """Points of the room, and where a picture of `size` shows them."""

    size: Size
    pixels: Floats
    sharpness: Floats
    """(points, 2, 2): how well each direction is pinned down, up to 1. A point on a line may slide along it."""
    room_m: Floats
    doubt_m: Floats
    """How far each point may lie from there, along the wide camera's line of sight. On the court that is nothing."""
    sought: int = 0
    """How many points of the court were looked for."""

    @property
    def on_court(self) -> Bools:
        return np.asarray(~self.doubt_m.any(axis=1))


class Room:
    """The floor is known through the view. The rest is taken for a box, whose wall stands `wall_m` behind the court."""

    def __init__(self, picture: Picture, view: View, court: Court) -> None:
        self._grey, self.view, self.court, self.wall_m = grey_of(picture), view, court, _USUAL_WALL_M

    def recognised(self, picture: Picture) -> tuple[Floats, Floats]:
        """Return pixels of a picture, and the wide camera's lines of sight that look alike. Some are wrong."""
        theirs_px, ours_px = _features(grey_of(picture)).alike_in(self._features)
        return theirs_px, self.view.directions(ours_px)

    def along(self, sight: Floats, size: Size, pixels: Floats, sharpness: Floats) -> Matches:
        """Return the matches of pixels with the wide camera's lines of sight."""
        room_m, half_m = self._hit(self.view.position_m, sight), np.array([self.court.length_m, self.court.width_m]) / 2
        is_off = (room_m[:, 2] > 0.01) | (abs(room_m[:, :2] - half_m) > half_m + _APRON_M).any(axis=1)
        return Matches(
            size, pixels, sharpness, room_m, _DEPTH_DOUBT * is_off[:, None] * (room_m - self.view.position_m)
        )

    def near(self, picture: Picture, guess: View, reach_px: int) -> Matches:
        """Draw the room as `guess` would show it, and find each patch of that in the picture, within `reach_px`."""

        def wide_px(pixels: Floats) -> Floats:
            room_m = self._hit(guess.position_m, guess.directions(pixels))
            return self.view.pixels(room_m[..., :2], room_m[..., 2])

        doubled = smooth_map(Size(*(2 * side_px for side_px in guess.size)), lambda px: wide_px(px / 2 - 0.25))
        drawn = cast(Picture, cv2.remap(self._grey, *doubled, cv2.INTER_LINEAR))
        expected, seen = (_detail(one, guess.size) for one in (drawn, grey_of(picture)))
        found = np.array(_patches_in(expected, seen, reach_px)).reshape(-1, 8)
        sight = self.view.directions(wide_px(found[:, :2]))
        sought = self.along(sight, guess.size, found[:, 2:4], found[:, 4:].reshape(-1, 2, 2))
        is_found = np.isfinite(sight[:, 0] + found[:, 2])
        pixels, sharpness, room_m, doubt_m = (one[is_found] for one in sought[1:5])
        return Matches(guess.size, pixels, sharpness, room_m, doubt_m, int(sought.on_court.sum()))

    @cached_property
    def _features(self) -> Features:
        return _features(self._grey)

    def _hit(self, origin_m: Floats, sight: Floats) -> Floats:
        low_m = np.array([-_END_WALL_M, min(origin_m[1] - 1, -self.wall_m), 0.0])
        high_m = self.court.length_m + _END_WALL_M, self.court.width_m + self.wall_m, origin_m[2] + _CEILING_M
        return box_exits_m(origin_m, sight, low_m, np.array(high_m))


def match_size(picture: Picture, width_px: float = MATCH_PX) -> Size:
    width_px = min(width_px, MATCH_PX, picture.shape[1])
    return Size(round(width_px), round(width_px * picture.shape[0] / picture.shape[1]))


def slide(before: Picture, after: Picture) -> Floats:
    """Return how far the scene has moved right and down, in half widths of the picture. NaN if it is not the same."""
    size = match_size(before, MATCH_PX / 2)
    first, second = (_plain_detail(grey_of(one), size) for one in (before, after))
    left, top = size.width_px // 4, size.height_px // 3
    likeness, corner_px = _best(cv2.matchTemplate(second, first[top:-top, left:-left], cv2.TM_CCOEFF_NORMED))
    return np.asarray((corner_px - (left, top)) * 2 / size.width_px * (1 if likeness > _LEAST_LIKENESS / 2 else np.nan))


def magnification(wider: Picture, closer: Picture) -> float:
    """Return how much larger things look in the closer picture. NaN if it does not show the wider one's middle."""
    size = match_size(wider, MATCH_PX / 2)
    whole, source = _plain_detail(grey_of(wider), size), shrunk(grey_of(closer), size)

    def likeness(log_zoom: float) -> float:
        zoom = np.exp(log_zoom)
        part = Size(*(int(0.9 * side_px / zoom) for side_px in size))
        to_part = np.column_stack([np.eye(2) / zoom, part.centre_px - size.centre_px / zoom])
        small = _plain_detail(cast(Picture, cv2.warpAffine(source, to_part, part)), part)[4:-4, 4:-4]
        return _best(cv2.matchTemplate(whole, small, cv2.TM_CCOEFF_NORMED))[0]

    coarse, fine = _ZOOM_STEPS
    best = max(np.arange(0, np.log(_LARGEST_ZOOM), coarse), key=likeness)
    best = max(best + np.arange(-coarse, coarse, fine), key=likeness)
    # A lone line looks the same at any zoom.
    rival = max(likeness(best - 4 * coarse if best > 4 * coarse else best + 8 * coarse), likeness(best + 4 * coarse))
    return float(np.exp(best)) if likeness(best) > max(_LEAST_LIKENESS / 2, 1.2 * rival) else np.nan


def _features(grey: Picture) -> Features:
    return Features(grey, cv2.SIFT.create(8000, contrastThreshold=0.02))


def _detail(grey: Picture, size: Size) -> Floats32:
    """Return the local contrast, which exposure leaves alone."""
    level = np.log(shrunk(grey, size).astype(np.float32) + 20)
    return cast(Floats32, cv2.GaussianBlur(level, (0, 0), 1.0) - cv2.blur(level, (11, 11)))


def _plain_detail(grey: Picture, size: Size) -> Floats32:
    """Return the detail with its contrast capped, so that neither players nor one strong edge outweigh the room."""
    return _detail(grey, size).clip(-_PLAIN_CONTRAST, _PLAIN_CONTRAST)


def _patches_in(expected: Floats32, seen: Floats32, reach_px: int) -> list[list[float]]:
    """Return a row for each patch with any detail: its expected place, its true one or else NaN, and its sharpness."""
    half, found = _HALF_PATCH_PX, []
    padded, slopes = np.pad(seen, reach_px), np.dstack([np.gradient(expected, axis=axis) for axis in (1, 0)])
    for top in range(0, expected.shape[0] - 2 * half, 2 * half):
        for left in range(0, expected.shape[1] - 2 * half, 2 * half):
            patch = np.s_[top : top + 2 * half, left : left + 2 * half]
            if expected[patch].std() < _LEAST_CONTRAST:
                continue
            around = padded[top : top + 2 * (half + reach_px), left : left + 2 * (half + reach_px)]
            likeness, corner_px = _best(cv2.matchTemplate(around, expected[patch], cv2.TM_CCOEFF_NORMED))
            tensor, centre_px = np.cov(slopes[patch].reshape(-1, 2).T), np.array([left, top]) + half - 0.5
            seen_px = centre_px + corner_px - (reach_px if likeness > _LEAST_LIKENESS else np.nan)
            found.append([*centre_px, *seen_px, *(tensor / tensor.trace()).ravel()])
    return found


def _best(scores: Any) -> tuple[float, Floats]:
    """Return the highest score, and its place to a fraction of a pixel."""
    _, top, _, (u, v) = cv2.minMaxLoc(scores)
    place = np.array([u, v], float)
    for axis, three in enumerate((scores[v, max(u - 1, 0) : u + 2], scores[max(v - 1, 0) : v + 2, u])):
        if len(three) == 3:
            place[axis] += (three[2] - three[0]) / (2 * (2 * top - three[0] - three[2]) + 1e-9)
    return top, place
