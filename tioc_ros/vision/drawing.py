"""Drawing the court over a picture."""

import cv2
import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture
from tioc_ros.vision.markings import court_lines_m
from tioc_ros.vision.view import View

_SUBPIXEL_BITS = 4


def court_path_m(court: Court) -> Floats:
    """Return all the lines as (points, 2), with NaN between them, dense enough to bend with a lens."""
    strokes = (np.linspace(line[:-1], line[1:], 2 + 240 // len(line), axis=1) for line in court_lines_m(court))
    return np.vstack([np.vstack([line.reshape(-1, 2), [np.nan, np.nan]]) for line in strokes])


def draw_path(picture: Picture, pixels: Floats, colour: tuple[int, int, int], thickness_px: int) -> None:
    """Draw through (points, 2) pixels, with a break wherever one is NaN."""
    for piece in np.ma.clump_unmasked(np.ma.masked_invalid(pixels[:, 0])):
        path = np.rint(pixels[piece] * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.polylines(picture, [path], False, colour, thickness_px, cv2.LINE_AA, _SUBPIXEL_BITS)


def with_court(picture: Picture, view: View, court: Court, points_px: Floats) -> Picture:
    """Return the picture with the court's lines and the numbered points over it."""
    drawn, unit_px = picture.copy(), max(1, round(view.size.radius_px / 600))
    draw_path(drawn, view.pixels(court_path_m(court)), (255, 255, 0), unit_px)
    for number, (u_px, v_px) in enumerate(np.rint(points_px).astype(int).tolist(), start=1):
        cv2.circle(drawn, (u_px, v_px), 5 * unit_px, (255, 0, 255), unit_px, cv2.LINE_AA)
        corner = (u_px + 6 * unit_px, v_px - 6 * unit_px)
        cv2.putText(drawn, str(number), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5 * unit_px, (255, 0, 255), unit_px)
    return drawn
