"""Undo a knock to the wide camera, by holding each picture against the one that its points belong to.

Pictures are put back where they were, so the points, the learned scene and the people being followed all stay valid.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Floats, Floats32
from tioc_ros.video.picture import Picture, Size, shrunk
from tioc_ros.vision.calibration.marks import mark_ranks, marked_sigmas
from tioc_ros.vision.detection.background import Mask
from tioc_ros.vision.detection.window import Window
from tioc_ros.vision.matching import Texture, flow, texture_of
from tioc_ros.vision.view import Lens, pixel_grid, smooth_map

CHECK_EVERY_S = 1.0
RETRY_S = 0.2
# A first picture that matches for less than this long was a fade or a damaged frame.
SETTLE_S = 1.0
RENEW_AFTER_S = 60.0
# How plainly the points lie on lines, in standard deviations: enough to keep a first picture, and to oust one.
_MARKED, _PLAINLY_MARKED = 2.0, 3.5
# The points belong to a later pose of the camera if their mean rank is better there by this much.
_BETTER_RANK = 0.04
# In the window's pixels: less than this does the detector no harm.
_TOLERANCE_PX = 0.5
_MIN_CORNERS = 15
_MIN_SHARE = 0.1
# Of the corners that matched at the last check: with fewer, look further afield; with far fewer, give up.
_DOUBTFUL_SHARE, _LOST_SHARE = 0.6, 0.3
_MIN_SEEN_SHARE = 0.7
# In levels of 255, at one corner in five.
_CHANGE = 12


@dataclass(frozen=True)
class Shift:
    """How the picture has moved: a homography of a lens's rays, which is exact for a camera that turns."""

    lens: Lens
    homography: Floats
    since: "Shift | None" = None
    """An earlier shift of the same picture. Only what has come on top of it counts."""

    def forth(self, pixels: Floats) -> Floats:
        """Return where pixels of the picture before the knock are now."""
        pixels = self.since.back(pixels) if self.since else pixels
        return self.lens.pixels(self.lens.rays(pixels) @ self.homography.T)

    def back(self, pixels: Floats) -> Floats:
        pixels = self.lens.pixels(self.lens.rays(pixels) @ np.linalg.inv(self.homography).T)
        return self.since.forth(pixels) if self.since else pixels


class Steadied(NamedTuple):
    """A picture as it came, and its window as it would be without the shift. `unseen` has left the picture."""

    picture: Picture
    window: Picture
    shift: Shift | None = None
    unseen: Mask | None = None
    is_first: bool = False
    """Whether earlier pictures were of something else, such as a title."""


class Steadier:
    """Pictures are held against `original`, the one saved with `points_px`, or else against the first of the court.

    The points may have been set on a later picture than that. The painted lines under them tell which.
    """

    def __init__(self, lens: Lens, window: Window, points_px: Floats, original: Picture | None) -> None:
        self._lens, self._window, self._points_px = lens, window, points_px
        self._shift: Shift | None = None
        self.origin: Shift | None = None
        """From the steadied pictures to the one that the points were set on."""
        self.moved: Shift | None = None
        """From the picture that the points were set on to the newest."""
        self.is_vouched_for = False
        """The caller sets this on seeing people, as a title shows none."""
        self._marked, self._first_s = -np.inf, 0.0
        self._reference: Texture | None = None
        self._reference_s = self._checked_s = -np.inf
        self._matched = self._most_matched = 0
        self._lost, self._trusted = False, False
        self._at_corners: NDArray[np.int16] = np.empty(0, np.int16)
        self._mapped: tuple[Shift, tuple[Floats32, Floats32], Mask] | None = None
        if original is not None:
            self._start_from(shrunk(original, lens.size), 0.0)
            self._trusted = self.is_vouched_for = self._reference is not None

    def steadied(self, picture: Picture, time_s: float) -> Steadied | None:
        """Return None while the picture cannot be matched. Times must not go back."""
        taken = self._take(picture, self._shift)
        if time_s - self._checked_s < (RETRY_S if self._lost else CHECK_EVERY_S):
            if self._lost:
                return None
            if self._reference is None or self._change(taken) < _CHANGE:
                return taken
        self._checked_s = time_s
        found = self._locate(taken) if self._reference else None
        self._lost = found is None and self._trusted and not self._outdoes_first(picture, time_s)
        if self._lost:
            return None
        if found is None:
            taken = self._start_from(picture, time_s)
        else:
            self._matched, taken = found
            self._most_matched = max(self._matched, self._most_matched)
            if taken.shift is not self._shift:
                self._move_to(taken)
            self._trusted |= time_s - self._reference_s >= SETTLE_S
            # Stands fill and the sun moves. Renewing no sooner than that keeps errors from adding up.
            if time_s - self._reference_s > RENEW_AFTER_S and self._matched < _DOUBTFUL_SHARE * self._most_matched:
                self._refer_to(taken, time_s)
        if self._reference:
            self._at_corners = self._corner_levels(taken)
        return taken

    def distance_px(self, shift: Shift | None) -> float:
        """Return the furthest that a shift moves any part of the court's picture."""
        if shift is None:
            return 0.0
        pixels = self._window.to_picture_px(pixel_grid(*(np.linspace(0, side_px, 5) for side_px in self._window.size)))
        return float(np.nan_to_num(np.linalg.norm(shift.forth(pixels) - pixels, axis=-1)).max())

    def _outdoes_first(self, picture: Picture, time_s: float) -> bool:
        """Whether a picture that does not match the first is likelier to be the one of the court."""
        if self.is_vouched_for and time_s - self._first_s > RENEW_AFTER_S:
            return False
        if not self.is_vouched_for and self._marked < _MARKED:
            return True
        return marked_sigmas(picture, self._points_px) > max(_PLAINLY_MARKED, self._marked + 1)

    def _start_from(self, picture: Picture, time_s: float) -> Steadied:
        earlier, taken = self._reference, self._take(picture, None)
        self._shift = self.origin = self.moved = None
        self._trusted = self.is_vouched_for = False
        self._marked, self._first_s = marked_sigmas(picture, self._points_px), time_s
        self._refer_to(taken, time_s)
        return taken._replace(is_first=self._reference is not earlier)

    def _move_to(self, taken: Steadied) -> None:
        self._shift = taken.shift
        moved = replace(taken.shift or Shift(self._lens, np.eye(3)), since=self.origin)
        if (marked := marked_sigmas(taken.picture, self._points_px)) > _MARKED:
            corrected = mark_ranks(taken.picture, moved.forth(self._points_px))
            if np.mean(mark_ranks(taken.picture, self._points_px) - corrected) > _BETTER_RANK:
                self.origin, self._marked = taken.shift, marked
        self.moved = None if self.origin is taken.shift else moved

    def _refer_to(self, taken: Steadied, time_s: float) -> None:
        texture = Texture(texture_of(taken.window, self._window.size))
        if len(texture.corners_px) >= 4 * _MIN_CORNERS:
            self._reference, self._reference_s, self._matched, self._most_matched = texture, time_s, 0, 0
        elif not self._trusted:
            self._reference = None

    def _change(self, taken: Steadied) -> float:
        return float(np.quantile(abs(self._corner_levels(taken) - self._at_corners).max(axis=1), 0.8))

    def _corner_levels(self, taken: Steadied) -> NDArray[np.int16]:
        """Return a few pixels around each corner. While they stay alike, there is no need to measure."""
        assert self._reference
        around_px = self._reference.corners_px.astype(int)[:, None] + [(0, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)]
        u_px, v_px = np.moveaxis(around_px.clip(0, np.subtract(self._window.size, 1)), -1, 0)
        return taken.window[v_px, u_px, 1].astype(np.int16)

    def _locate(self, taken: Steadied) -> tuple[int, Steadied] | None:
        """Return how many corners match under the best shift, and the picture under it."""
        assert self._reference
        matched, best = self._follow(taken)
        needed = max(_MIN_CORNERS, _MIN_SHARE * len(self._reference.corners_px))
        if not self._matched or matched < _DOUBTFUL_SHARE * self._matched:
            pairs_px = self._reference.recognised_in(Texture(texture_of(taken.window, self._window.size)))
            if rough := self._fit(*pairs_px, taken.shift, 3.0)[1]:
                other_matched, other = self._follow(self._take(taken.picture, rough))
                if other_matched * _DOUBTFUL_SHARE > matched:
                    matched, best = other_matched, other
            else:
                # Corners on a line still match after a move along it.
                needed = max(needed, _LOST_SHARE * self._matched)
        in_view = best.unseen is None or np.mean(best.unseen == 0) >= _MIN_SEEN_SHARE
        return (matched, best) if matched >= needed and in_view else None

    def _follow(self, taken: Steadied) -> tuple[int, Steadied]:
        """Take up what little shift is left. Players move too, but the room outvotes them."""
        assert self._reference
        corners_px, reference = self._reference.corners_px, self._reference.picture
        for tries_left in (2, 1, 0):
            now = texture_of(taken.window, self._window.size)
            moved_px, there = flow(reference, now, corners_px, 1)
            back_px, back = flow(now, reference, moved_px, 1)
            sure = there & back & (np.linalg.norm(back_px - corners_px, axis=1) < _TOLERANCE_PX)
            still = int((np.linalg.norm(moved_px - corners_px, axis=1)[sure] < _TOLERANCE_PX).sum())
            if not tries_left or still >= 0.8 * sure.sum():
                break
            agreeing, shift = self._fit(corners_px[sure], moved_px[sure], taken.shift, _TOLERANCE_PX)
            if shift is None or still >= 0.8 * agreeing:
                break
            is_none = self.distance_px(shift) * self._window.scale[0] < _TOLERANCE_PX
            taken = self._take(taken.picture, None if is_none else shift)
        return still, taken

    def _fit(self, then: Floats, now: Floats, shift: Shift | None, tolerance_px: float) -> tuple[int, Shift | None]:
        """From pairs of the window's pixels, taken under `shift`, to how many agree, and on which whole shift."""
        then_px, now_px = self._window.to_picture_px(then), self._window.to_picture_px(now)
        now_px, tolerance_px = shift.forth(now_px) if shift else now_px, tolerance_px / self._window.scale[0]
        best: tuple[int, Shift | None] = _MIN_CORNERS - 1, None
        # A camera turns behind its lens, but a stabiliser or a crop moves the finished picture.
        for lens in dict.fromkeys([self._lens, Lens(self._lens.size)]):
            rays = np.stack([lens.rays(then_px), lens.rays(now_px)])
            ahead = rays[:, (rays[..., 2] > 0.2).all(axis=0)]
            if ahead.shape[1] >= _MIN_CORNERS:
                source, target = ahead[..., :2] / ahead[..., 2:] * lens.size.radius_px
                found = cv2.findHomography(source, target, cv2.RANSAC, tolerance_px)[0]
                if found is not None:
                    scale = np.array([1, 1, 1 / lens.size.radius_px])
                    rival = Shift(lens, found * scale / scale[:, None])
                    agreeing = int((np.linalg.norm(rival.forth(then_px) - now_px, axis=1) < tolerance_px).sum())
                    best = (agreeing, rival) if agreeing > best[0] else best
        return best

    def _take(self, picture: Picture, shift: Shift | None) -> Steadied:
        window = self._window
        if shift is None:
            return Steadied(picture, shrunk(window.crop(picture), window.size))
        # Halving first, as `shrunk` does, gives the same sharpness as before the knock.
        step = 2 ** int(np.log2(1 / window.scale.max()))
        size = Size(*(side_px // step for side_px in Size.of(picture)))
        if self._mapped is None or self._mapped[0] is not shift:
            u_px, v_px = smooth_map(window.size, lambda px: (shift.forth(window.to_picture_px(px)) + 0.5) / step - 0.5)
            outside = (abs(u_px - size.centre_px[0]) > size[0] / 2) | (abs(v_px - size.centre_px[1]) > size[1] / 2)
            self._mapped = shift, (u_px, v_px), outside.astype(np.uint8) * np.uint8(255)
        _, (u_px, v_px), unseen = self._mapped
        steady = cv2.remap(shrunk(picture, size), u_px, v_px, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return Steadied(picture, cast(Picture, steady), shift, unseen)
