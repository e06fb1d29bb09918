"""The operator's pan, tilt and zoom, and the sideways drift of the play, from the operator's own video."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from tioc_ros.camera.world.recording import Track
from tioc_ros.video.decoding import TimedPicture
from tioc_ros.video.picture import Size, grey_of, shrunk
from tioc_ros.vision.footage.keyframes import WORKING_PIXELS, Keyframe, PoseFinder, seen_from
from tioc_ros.vision.footage.pose import Pose, pans_and_tilts_deg
from tioc_ros.vision.matching import flow, texture_of

DRIFT_EVERY_S = 0.09
_LONGEST_STEP_S = 0.3
_MOVING_CONTRAST = 20
_MOVING_POINTS = 48


@dataclass(frozen=True)
class Footage:
    """The camera's angles in the frames that were tracked, and `drift`: the people's speed to the right, in deg/s."""

    pan: Track
    drift: Track
    frame_count: int


def read_footage(frames: Iterable[TimedPicture], size: Size, fov_deg: float, with_drift: bool = False) -> Footage:
    """Track the camera through the frames. At the first, the pan is 0 and the horizontal field of view `fov_deg`."""
    scale = min(1.0, np.sqrt(WORKING_PIXELS / np.prod(size)))
    small = Size(round(size.width_px * scale), round(size.height_px * scale))
    focal_px = small.width_px / 2 / np.tan(np.radians(fov_deg) / 2)
    finder = PoseFinder(focal_px)
    times_s: list[float] = []
    poses: list[Pose] = []
    drifts: list[tuple[float, float]] = []
    earlier, earlier_s, count = None, -np.inf, 0
    for time_s, picture in frames:
        count += 1
        texture = texture_of(shrunk(grey_of(picture), small))
        pose = finder.locate(texture, time_s)
        if pose is None:
            # What was followed for less time than it has now been lost was a title or a lens cap, not the gym.
            if times_s and time_s - times_s[-1] > max(1.0, times_s[-1] - times_s[0]):
                finder, times_s, poses = PoseFinder(focal_px), [], []
            continue
        times_s.append(time_s)
        poses.append(pose)
        now, elapsed_s = Keyframe(texture, pose), time_s - earlier_s
        due = not drifts or time_s - drifts[-1][0] > DRIFT_EVERY_S
        if with_drift and due and earlier is not None and elapsed_s < _LONGEST_STEP_S:
            drift_deg = _drift_deg(earlier, now)
            if drift_deg is not None:
                drifts.append((time_s - elapsed_s / 2, drift_deg / elapsed_s))
        earlier, earlier_s = now, time_s
    pan_deg, tilt_deg = pans_and_tilts_deg(np.array([pose.rotation for pose in poses])) if poses else np.empty((2, 0))
    widths_deg = 2 * np.degrees(np.arctan2(small.width_px / 2, [pose.focal_px for pose in poses]))
    return Footage(
        Track(np.array(times_s), pan_deg, tilt_deg, widths_deg), Track(*np.reshape(drifts, (-1, 2)).T), count
    )


def _drift_deg(earlier: Keyframe, now: Keyframe) -> float | None:
    """Return how far the foreground moved to the right between two frames, after removing the camera's rotation."""
    steadied = seen_from(earlier.picture, earlier.pose, now.pose)
    changed = cv2.erode(cv2.absdiff(steadied, now.picture), np.ones((2, 2), np.uint8))
    rows, columns = np.nonzero(changed > _MOVING_CONTRAST)
    points_px = np.column_stack([columns, rows]).astype(np.float64)
    before_px = earlier.pose.offsets_px(now.pose.directions(points_px - now.centre_px))
    points_px = points_px[(abs(before_px) < now.centre_px - 4).all(axis=1)]
    if len(points_px) < _MOVING_POINTS:
        return None
    points_px = points_px[:: len(points_px) // _MOVING_POINTS]
    moved_px, found = flow(now.picture, steadied, points_px, 3)
    there_and_back = found & (abs(flow(steadied, now.picture, moved_px, 3)[0] - points_px).max(axis=1) < 1)
    shifts_px = (points_px - moved_px)[there_and_back, 0]
    return float(np.degrees(shifts_px.mean() / now.pose.focal_px)) if len(shifts_px) > _MOVING_POINTS / 4 else None
