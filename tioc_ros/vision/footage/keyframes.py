"""Tracking a camera's rotation and zoom by matching each frame to keyframes.

Summing the motion from frame to frame would drift. A keyframe shows the same part of the gym, usually long before, so
errors do not add up, and its players have since moved and are rejected as outliers.
"""

from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np

from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.footage.pose import Pose, fit_pose
from tioc_ros.vision.matching import FLOW_WINDOW_PX, Texture, flow

WORKING_PIXELS = 480 * 270
MAX_KEYFRAMES = 300
# A new keyframe is stored this far from all others, in picture widths; a zoom by a fifth counts as much.
_SPACING = 0.2
_TRIES = 3
# A shallow pyramid comes first: at coarse levels, players drag the points around them along.
_LEVELS = (1, 3)
_TOLERANCE_PX = 1.0
_MIN_AGREEING = 12
_MIN_AGREEING_SHARE = 0.12
_SEARCHES_PER_FRAME = 4


def seen_from(texture: Picture, pose: Pose, other: Pose) -> Picture:
    """Return a picture taken at `pose` as it would look from `other`."""
    size = Size.of(texture)
    return cast(
        Picture, cv2.warpPerspective(texture, pose.homography_to(other, size.centre_px), size, borderValue=(128,))
    )


class Keyframe(Texture):
    """A picture whose pose is known."""

    def __init__(self, texture: Picture, pose: Pose) -> None:
        super().__init__(texture)
        self.pose, self.centre_px = pose, Size.of(texture).centre_px

    def distance(self, pose: Pose) -> float:
        turn = np.linalg.norm(pose.rotation[:, 2] - self.pose.rotation[:, 2])
        return float(np.hypot(turn * pose.focal_px / self.picture.shape[1], np.log(pose.focal_px / self.pose.focal_px)))


class PoseFinder:
    """Tracks the pose, relative to the first picture with enough detail, whose focal length is `focal_px`."""

    def __init__(self, focal_px: float) -> None:
        self._first_pose = Pose(np.eye(3), focal_px)
        self._random = np.random.default_rng(0)
        self._keyframes: list[Keyframe] = []
        """The least recently used comes first."""
        self._last: Keyframe | None = None
        self._last_s = 0.0
        self._step_per_s = np.zeros(4)
        self._searched = 0

    def locate(self, texture: Picture, time_s: float) -> Pose | None:
        """Return the pose, or None where the picture matches nothing seen before."""
        if self._last is None:
            first = Keyframe(texture, self._first_pose)
            if len(first.corners_px) < 2 * _MIN_AGREEING:
                return None
            self._keyframes, self._last, self._last_s = [first], first, time_s
            return first.pose
        elapsed_s = time_s - self._last_s
        for keyframe, guess, levels in self._attempts(texture, self._last, elapsed_s):
            pose = self._match(keyframe, texture, guess, levels)
            if pose is not None:
                self._step_per_s = self._last.pose.step_to(pose) / elapsed_s
                self._last, self._last_s = Keyframe(texture, pose), time_s
                self._remember(keyframe, self._last)
                return pose
        return None

    def _attempts(self, texture: Picture, last: Keyframe, elapsed_s: float) -> Iterator[tuple[Keyframe, Pose, int]]:
        guess = last.pose.moved(self._step_per_s * min(elapsed_s, 0.3))
        nearest = sorted(self._keyframes, key=lambda keyframe: keyframe.distance(guess))
        for keyframe in nearest[:_TRIES]:
            for levels in _LEVELS:
                yield keyframe, guess, levels
        # After a jerk or a cut the guess is worthless, and the picture has to be recognised.
        unknown = Keyframe(texture, guess)
        self._searched += _SEARCHES_PER_FRAME
        in_turn = [nearest[(self._searched + index) % len(nearest)] for index in range(_SEARCHES_PER_FRAME)]
        for keyframe in dict.fromkeys([nearest[0], *in_turn]):
            if (recognised := self._recognise(keyframe, unknown)) is not None:
                yield min(nearest, key=lambda other: other.distance(recognised)), recognised, _LEVELS[0]
        for levels in _LEVELS:
            yield last, guess, levels

    def _match(self, keyframe: Keyframe, texture: Picture, guess: Pose, levels: int) -> Pose | None:
        centre_px = keyframe.centre_px
        directions = keyframe.pose.directions(keyframe.corners_px - centre_px)
        shared = (abs(guess.offsets_px(directions)) < centre_px - FLOW_WINDOW_PX / 2).all(axis=1)
        if shared.sum() < _MIN_AGREEING:
            return None
        moved_px, found = flow(
            keyframe.picture, seen_from(texture, guess, keyframe.pose), keyframe.corners_px[shared], levels
        )
        if found.sum() < _MIN_AGREEING:
            return None
        offsets_px = guess.offsets_px(keyframe.pose.directions(moved_px[found] - centre_px))
        pose, agree = fit_pose(guess, directions[shared][found], offsets_px, _TOLERANCE_PX, self._random)
        return pose if agree.sum() >= max(_MIN_AGREEING, _MIN_AGREEING_SHARE * shared.sum()) else None

    def _recognise(self, keyframe: Keyframe, unknown: Keyframe) -> Pose | None:
        known_px, seen_px = (pixels - keyframe.centre_px for pixels in keyframe.features.alike_in(unknown.features))
        if len(known_px) < _MIN_AGREEING:
            return None
        pose, directions = keyframe.pose, keyframe.pose.directions(known_px)
        for tolerance_px in (20.0, 3.0):
            pose, agree = fit_pose(pose, directions, seen_px, tolerance_px, self._random)
        return pose if agree.sum() >= _MIN_AGREEING else None

    def _remember(self, used: Keyframe, newest: Keyframe) -> None:
        stored = used in self._keyframes
        if stored:
            self._keyframes.remove(used)
            self._keyframes.append(used)
        if not stored or used.distance(newest.pose) > _SPACING:
            self._keyframes = [*self._keyframes[1 - MAX_KEYFRAMES :], newest]
