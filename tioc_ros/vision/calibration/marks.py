"""Testing whether the calibration's points still lie on painted lines, as they did when they were clicked."""

import cv2
import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.video.picture import Picture, Size

# Each point is compared with its surroundings out to this share of the half diagonal: 20 px at 1080p.
_REACH_RADII = 0.018
_REACH_PX = 20
_CLICK_PX, _WIDEST_PX = 1.5, 11


def mark_ranks(picture: Picture, pixels: Floats) -> Floats:
    """Return the rank, from 0 to 1, of each point's contrast with the floor among the pixels around it.

    On a line that is near 1. In an unrelated picture it is anything from 0 to 1, and on a plain one 0.
    """
    side_px = 2 * max(_REACH_PX, round(_REACH_RADII * Size.of(picture).radius_px)) + 1
    ranks = []
    for centre_px in np.nan_to_num(pixels).tolist():
        patch = cv2.getRectSubPix(picture, (side_px, side_px), centre_px)
        patch = cv2.resize(patch, (2 * _REACH_PX + 1,) * 2, interpolation=cv2.INTER_AREA)
        lines = cv2.absdiff(patch, cv2.medianBlur(patch, _WIDEST_PX))
        unlike = cv2.GaussianBlur(lines.sum(axis=2, dtype=np.float32), (0, 0), _CLICK_PX)
        ranks.append(np.mean(unlike < unlike[_REACH_PX, _REACH_PX]))
    return np.array(ranks)


def marked_sigmas(picture: Picture, pixels: Floats) -> float:
    """Return by how many standard deviations the points' mean rank is better than chance."""
    return float((mark_ranks(picture, pixels).mean() - 0.5) * np.sqrt(12 * len(pixels)))
