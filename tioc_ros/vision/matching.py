"""Finding the points of one picture in another, whatever the light."""

from functools import cached_property
from typing import cast

import cv2
import numpy as np

from tioc_ros.arrays import Bools, Floats
from tioc_ros.video.picture import Picture

# OpenCV works on 8 pixels at once, so 16 is much quicker than 15.
FLOW_WINDOW_PX = 16
_LOCAL_PX = 13
_SATURATION = np.rint(128 + 127 * np.tanh((np.arange(256) - 128) / 8)).astype(np.uint8)
_QUALITY = 0.003
_PIXELS_PER_CORNER = 650
_PIXELS_PER_FEATURE = 216


def texture_of(grey: Picture) -> Picture:
    """Return the local contrast, which exposure leaves alone. It saturates, so that a floor's grain counts."""
    grey = cast(Picture, cv2.convertScaleAbs(grey, None, 0.92, 20))
    ratio = cv2.divide(grey, cv2.blur(grey, (_LOCAL_PX, _LOCAL_PX)), scale=128)
    return cast(Picture, cv2.LUT(ratio, _SATURATION))


def flow(first: Picture, second: Picture, points_px: Floats, levels: int) -> tuple[Floats, Bools]:
    """Return where (points, 2) of the first picture are in the second, and which were found."""
    moved_px, difference = flow_from(points_px, first, second, points_px, levels)
    return moved_px, np.isfinite(difference)


def flow_from(
    guess_px: Floats, first: Picture, second: Picture, points_px: Floats, levels: int
) -> tuple[Floats, Floats]:
    """As `flow`, from a guess, and with each patch's mean difference in levels. That of a lost point is infinite."""
    moved_px, found, difference = cv2.calcOpticalFlowPyrLK(
        *(first, second, points_px.astype(np.float32), guess_px.astype(np.float32)),
        winSize=(FLOW_WINDOW_PX, FLOW_WINDOW_PX),
        maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return moved_px.reshape(-1, 2).astype(np.float64), np.where(found, difference, np.inf).ravel()


class Features:
    """A picture's distinctive points, by one of OpenCV's detectors, such as ORB or SIFT."""

    def __init__(self, picture: Picture, detector: cv2.Feature2D) -> None:
        points, self._descriptors = detector.detectAndCompute(picture, None)
        self._pixels, self._norm = np.array([point.pt for point in points]).reshape(-1, 2), detector.defaultNorm()

    def alike_in(self, other: "Features") -> tuple[Floats, Floats]:
        """Return (points, 2) pixels here and in `other` that pass Lowe's ratio test. Some are wrong."""
        enough = min(len(self._pixels), len(other._pixels)) > 1
        rivals = cv2.BFMatcher(self._norm).knnMatch(self._descriptors, other._descriptors, k=2) if enough else []
        clear = [best for best, rival in rivals if best.distance < 0.8 * rival.distance]
        return self._pixels[[one.queryIdx for one in clear]], other._pixels[[one.trainIdx for one in clear]]


class Texture:
    """A picture from `texture_of`, and its points that can be found again."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture

    @cached_property
    def corners_px(self) -> Floats:
        """Faint corners count too, and all keep their distance, so that the room outvotes the players."""
        count = max(200, self.picture.size // _PIXELS_PER_CORNER)
        corners = cv2.goodFeaturesToTrack(self.picture, count, _QUALITY, 16, blockSize=7)
        return np.empty((0, 2)) if corners is None else corners.reshape(-1, 2).astype(np.float64)

    @cached_property
    def features(self) -> Features:
        """These are recognised again however far they have moved."""
        orb = cv2.ORB.create(max(600, self.picture.size // _PIXELS_PER_FEATURE), fastThreshold=10)
        return Features(self.picture, orb)
