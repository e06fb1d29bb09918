"""The scratch file that takes moments to the process that learns the ball: plain arrays, one after another."""

from typing import IO

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.video.picture import Size
from tioc_ros.vision.ball.cutouts import Cutout, Moment
from tioc_ros.vision.ball.flights import Places
from tioc_ros.vision.ball.learning import Lesson
from tioc_ros.vision.view import Lens, Panorama, SphericalPanorama, View

_LENSES = (Lens, Panorama, SphericalPanorama)


def write_moment(stream: IO[bytes], moment: Moment, tap_px: Floats | tuple[()] = ()) -> None:
    """Append a moment, with the pixel at which someone tapped the ball in it, if any."""
    np.save(stream, np.array([moment.time_s, *tap_px]))
    np.save(stream, np.array([(*cutout.corner_px, cutout.step_px) for cutout in moment.cutouts]))
    for cutout in moment.cutouts:
        np.save(stream, cutout.picture)


def write_view(stream: IO[bytes], view: View) -> None:
    """Append the view, which ends the file: its matrix is how `read_lesson` knows that no moment follows."""
    np.save(stream, view.projection)
    np.save(stream, np.array([_LENSES.index(type(view.lens)), *view.size, view.lens.k1, view.lens.k2]))


def read_lesson(stream: IO[bytes], sport: str) -> Lesson:
    moments, taps = list[Moment](), Places()
    while (first := np.load(stream)).ndim == 1:
        if len(first) > 1:
            taps[len(moments)] = first[1:]
        moments.append(Moment(first[0], [Cutout(np.load(stream), row[:2], row[2]) for row in np.load(stream)]))
    kind, width_px, height_px, k1, k2 = np.load(stream).tolist()
    return Lesson(moments, taps, View(_LENSES[int(kind)](Size(int(width_px), int(height_px)), k1, k2), first), sport)
