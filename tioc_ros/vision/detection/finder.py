"""From one picture of the wide camera to the people and the ball on the court."""

from pathlib import Path

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.field import on_court
from tioc_ros.camera.world.recording import Frame
from tioc_ros.faults import Code, Fault
from tioc_ros.settings.camera import Court
from tioc_ros.settings.vision import Detector
from tioc_ros.video.picture import Picture
from tioc_ros.vision.ball.finder import BallFinder
from tioc_ros.vision.ball.places import candidates
from tioc_ros.vision.detection.freezes import FreezeWatch
from tioc_ros.vision.detection.motion_detector import MotionDetector
from tioc_ros.vision.detection.network import NetworkDetector
from tioc_ros.vision.detection.window import SteadyWindow, Window
from tioc_ros.vision.steadier import Scene
from tioc_ros.vision.view import View

_MUCH_HIDDEN = 0.08


class Finder:
    """Runs the detector of people, the freeze watch and the ball finder. `home` is the view that the points give."""

    def __init__(self, home: View, window: Window, court: Court, settings: Detector) -> None:
        self._home, self._court, self._margin_m = home, court, settings.margin_m
        self._people = (
            NetworkDetector(Path(settings.onnx), window, settings)
            if settings.onnx
            else MotionDetector(home, window, court, settings.still_s)
        )
        self._steady, self.ball = SteadyWindow(window), BallFinder(home, court)
        self.freezes = FreezeWatch(home, window)
        self._scene: Scene | None = None

    @property
    def faults(self) -> list[Fault]:
        share = self._people.clutter.hidden_share if isinstance(self._people, MotionDetector) else 0.0
        return [Code.COURT_HIDDEN.fault(percent=10 * round(10 * share))] if share >= _MUCH_HIDDEN else []

    def find(self, picture: Picture, view: View, scene: Scene, time_s: float) -> Frame | Fault:
        """Return what is on the court, or why the picture is not to be believed. Times must rise."""
        steadied = self._steady.take(picture, view, scene.first_view)
        if isinstance(self._people, NetworkDetector):
            people, named_ball = self._placed(view, *self._people.find(picture))
        else:
            if scene is not self._scene:
                self._people.restart()
            self._scene = scene
            if (found := self._people.find(steadied, time_s)) is None:
                return Code.LIGHT_CHANGED.fault()
            people, named_ball = found, np.empty((0, 3))
            if scene.first_view is not self._home:
                people[:, :2] = scene.first_view.ground_m(self._home.pixels(people[:, :2]))
        players = self.on_court(people)
        if self.freezes.is_frozen(picture, steadied.picture, players[:, :2], time_s):
            return Code.PICTURE_FROZEN.fault()
        scene.has_people |= len(players) > 0
        sightings = np.vstack([named_ball, self.ball.find(picture, view, people[:, :2], time_s)])
        return Frame(time_s, players, ball=candidates(self._home, self._court, sightings))

    def from_boxes(self, view: View, people: Floats, balls: Floats, time_s: float) -> Frame:
        """Take another detector's (boxes, 5): centre u, v, width and height in pixels, and score."""
        people, sightings = self._placed(view, people, balls)
        return Frame(time_s, self.on_court(people), ball=candidates(self._home, self._court, sightings))

    def on_court(self, people: Floats) -> Floats:
        return people[on_court(people, self._court, self._margin_m)]

    def _placed(self, view: View, people: Floats, balls: Floats) -> tuple[Floats, Floats]:
        """From boxes to people as x_m, y_m, score, and to balls as u_px, v_px, score in the home view."""
        feet_m = view.ground_m(people[:, :2] + people[:, 3:4] * (0, 0.5))
        balls_px = self._home.pixels_along(view.directions(balls[:, :2]))
        return np.column_stack([feet_m, people[:, 4]]), np.column_stack([balls_px, balls[:, 4]])
