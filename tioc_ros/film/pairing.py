"""Comparing a picture of the head's with the wide camera's, for the lag between the two and for their colours.

The head's view is cut from a run of wide pictures. The one in which the players stand alike is of the same moment.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import av
import cv2
import numpy as np

from tioc_ros.arrays import Floats, Floats32
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import Mesh, Planes, planes_of
from tioc_ros.vision.wide_camera import WideFrame

SIZE = Size(256, 144)
# Correlations: of the two rooms, and of the players. And by how much the best moment must outdo the usual one.
_SAME_ROOM, _SAME_PLAYERS, _CLEARLY = 0.08, 0.15, 0.1
_GAINS = 0.6, 1.6


class Pairing(NamedTuple):
    time_s: float | None
    """The wide camera's time of the head's picture. None if too little moves to tell."""
    colours: Floats
    """(3, 2): for Y, U and V, the gain and the offset that turn the wide camera's levels into the head's."""


def pair(head: Planes, frames: Sequence[WideFrame], places_m: Callable[[Floats], Floats]) -> Pairing | None:
    """`places_m` gives what lies at the pixels of the head's picture at SIZE. None if the two are not alike."""

    def cut(frame: WideFrame) -> av.VideoFrame:
        view = frame.view
        return frame.planes.warped(Mesh(SIZE, view.size, lambda px: view.pixels_along(places_m(px) - view.position_m)))

    seen, cuts = head.fitted(SIZE), [cut(frame) for frame in frames]
    details = np.array([_detail(one) for one in cuts])
    room = np.median(details, axis=0)
    # The head's angles are never exact.
    (right_px, down_px), likeness = cv2.phaseCorrelate(room, _detail(seen), cv2.createHanningWindow(SIZE, cv2.CV_32F))
    if not likeness > _SAME_ROOM:
        return None
    back = np.array([[1, 0, -right_px], [0, 1, -down_px]])
    aligned = cv2.warpAffine(_detail(seen), back, SIZE)
    players = aligned - room * (aligned * room).sum() / (room * room).sum()
    moving = (details - room) * (abs(details - room) > 0.5)
    scores = (moving * players).sum(axis=(1, 2)) / (np.sqrt((moving**2).sum(axis=(1, 2)) * (players**2).sum()) + 1e-6)
    best = int(scores.argmax())
    return Pairing(_peak_s([frame.time_s for frame in frames], scores), _colours(cuts[best], seen))


def recolour(picture: av.VideoFrame, colours: Floats) -> None:
    for plane, (gain, offset) in zip(planes_of(picture), colours, strict=True):
        plane[:] = cv2.LUT(plane, (gain * np.arange(256) + offset).clip(16, 240).round().astype(np.uint8))


def _detail(picture: av.VideoFrame) -> Floats32:
    """Return the brightness less its surroundings, scaled to a spread of 1, which exposure leaves alone."""
    luma = planes_of(picture)[0].astype(np.float32)
    detail = cv2.GaussianBlur(luma, (0, 0), 1) - cv2.blur(luma, (15, 15))
    return np.asarray(detail / (detail.std() + 1e-3), np.float32)


def _peak_s(times_s: list[float], scores: Floats) -> float | None:
    best = int(scores.argmax())
    if not 0 < best < len(scores) - 1 or scores[best] < max(_SAME_PLAYERS, float(np.median(scores)) + _CLEARLY):
        return None
    bend, slope, _ = np.polyfit(np.subtract(times_s[best - 1 : best + 2], times_s[best]), scores[best - 1 : best + 2], 2)
    return float(times_s[best] - slope / (2 * bend))


def _colours(cut: av.VideoFrame, seen: av.VideoFrame) -> Floats:
    rows = []
    for wide, head in zip(planes_of(cut), planes_of(seen), strict=True):
        # Blurring keeps the head's sharper picture from passing for more contrast.
        wide_spread, head_spread = (cv2.blur(plane, (5, 5)).std() + 0.5 for plane in (wide, head))
        gain = np.clip(head_spread / wide_spread, *_GAINS)
        rows.append((gain, head.mean() - gain * wide.mean()))
    return np.array(rows)
