"""The virtual camera: it turns as it is told, and cuts its picture out of the wide one."""

import math

import av
import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.model import reframed
from tioc_ros.film.bounds import Bounds
from tioc_ros.film.cutting import VirtualHead
from tioc_ros.film.follower import Follower
from tioc_ros.film.mounting import follower_limits, head_settings, without_other_head
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.planes import Mesh, Planes
from tioc_ros.vision.view import View
from tioc_ros.vision.wide_camera import WideFrame

BORDER_EVERY_S = 1.0


class VirtualCamera:
    def __init__(self, home: View, first: Planes, rate_hz: float, settings: Settings) -> None:
        """`home` is the wide camera's view by its points, and `first` any of its pictures."""
        self.head = VirtualHead.beside(home, settings.court, settings.film)
        self._bounds = Bounds(self.head)
        self._source_size = first.size
        self.settings = self._first = head_settings(without_other_head(settings, self.head), self._bounds, first.size)
        """Those for a policy that is to steer this camera."""
        self._follower = Follower(self._bounds, follower_limits(self.settings, self._bounds), 1 / rate_hz)
        self.pose_deg: Floats | None = None
        self._border_s = -math.inf
        self._still: tuple[Floats, Floats | None] | None = None
        self._mesh: tuple[Mesh, Floats, View] | None = None
        first.warped(self._mesh_for(self._bounds.widest_deg, home))  # Load the compiled code before pictures come.

    def reframe(self, framing: str) -> None:
        self.settings = head_settings(reframed(self._first, framing), self._bounds, self._source_size)
        # The range is never closed again, as a view that lay outside it would jump.
        self._follower.high_deg = np.maximum(
            self._follower.high_deg, follower_limits(self.settings, self._bounds)[:, 1]
        )

    def turn(self, told_deg: Floats, frame: WideFrame, newest: WideFrame) -> None:
        """Take one step towards a pose. It stays inside `frame`, and makes room for the `newest` one that is held."""
        if newest.time_s - self._border_s >= BORDER_EVERY_S:
            self._bounds.learn_border(newest.planes)
            self._border_s = newest.time_s
        if self.settings.control.framing == "court":
            told_deg = self._clear_of_edges(told_deg, frame.view)
        self.pose_deg = self._follower.step(told_deg, frame.view, newest.view)

    def cut(self, frame: WideFrame) -> av.VideoFrame:
        assert self.pose_deg is not None
        return frame.planes.warped(self._mesh_for(self.pose_deg, frame.view))

    def _clear_of_edges(self, told_deg: Floats, wide: View) -> Floats:
        """Return the nearest pose to one that is held, with room all round. Pressed into a corner, it would stir."""
        if self._still and abs(told_deg - self._still[0]).max() > 1e-3:
            self._still = told_deg, None
            return told_deg
        if not self._still or (fitted_deg := self._still[1]) is None:
            fitted_deg = self._follower.settled(told_deg, wide) * (1, 1, 0.97)
            self._still = told_deg, fitted_deg
        return fitted_deg

    def _mesh_for(self, pose_deg: Floats, wide: View) -> Mesh:
        if self._mesh is None or self._mesh[2] is not wide or abs(pose_deg - self._mesh[1]).max() > 1e-4:
            view = self.head.view(*pose_deg)
            mesh = Mesh(view.size, wide.size, lambda pixels: wide.pixels_along(view.directions(pixels)))
            self._mesh = mesh, pose_deg, wide
        return self._mesh[0]
