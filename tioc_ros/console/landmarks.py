"""Tapping the court's landmarks on a still of the wide camera: a step of the set-up, or a page by itself."""

import asyncio
import threading
import webbrowser
from collections.abc import Callable

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.console.access import announce
from tioc_ros.console.server import TICK_S, Content, Refusal, State, explained, serving
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Court
from tioc_ros.video.picture import Picture, Size, jpeg_bytes
from tioc_ros.vision.calibration.fit import MIN_POINTS, calibrate
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.drawing import court_path_m
from tioc_ros.vision.markings import court_landmarks_m

GOOD_POINTS = 8


def svg_path(places: Floats) -> str:
    """Return the `d` of an SVG path through (points, 2), with a break wherever one is NaN."""
    pieces = np.ma.clump_unmasked(np.ma.masked_invalid(places[:, 0])) if len(places) else []
    return "".join("M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in places[piece].tolist()) for piece in pieces)


class Landmarks:
    """Asks for each landmark in turn, then again for those skipped, and draws the court that the taps so far imply."""

    def __init__(self, content: Content, save: Callable[[CourtPoints], object]) -> None:
        self._content, self._save = content, save
        self.state: State | None = None
        content.add(self.place, self.choose, self.undo, self.save_landmarks)
        content.actions["close_landmarks"] = self.close

    def open(self, picture: Picture, court: Court) -> None:
        self._picture, self._court, self._size = picture, court, Size.of(picture)
        self._landmarks = list(court_landmarks_m(court).items())
        self._taps: dict[int, tuple[float, float]] = {}
        self._content.show("still", jpeg_bytes(picture, quality=92))
        self._ask(0)

    def close(self) -> None:
        self.state = None

    def place(self, index: float, u_px: float, v_px: float) -> None:
        asked = self._index(index)
        self._taps.pop(asked, None)
        self._taps[asked] = u_px, v_px
        later = [*range(asked + 1, len(self._landmarks)), *range(asked + 1)]
        self._ask(next((one for one in later if one not in self._taps), asked))

    def choose(self, index: float) -> None:
        self._ask(self._index(index))

    def undo(self) -> None:
        if self.state and self._taps:
            self._ask(self._taps.popitem()[0])

    def save_landmarks(self) -> None:
        if not (self.state and self.state["usable"]):
            raise Refusal("The landmarks do not fit yet.")
        self._save(self._points())
        self.close()

    def _index(self, index: float) -> int:
        if self.state is None:
            raise Refusal("Take a picture first.")
        return int(index) % len(self._landmarks)

    def _points(self) -> CourtPoints:
        pixels = np.array(list(self._taps.values())).reshape(-1, 2)
        ground_m = np.array([self._landmarks[index][1] for index in self._taps]).reshape(-1, 2)
        court_m = self._court.length_m, self._court.width_m
        return CourtPoints("Landmarks", pixels, ground_m, self._size, court_m, self._court.sport, self._picture)

    def _ask(self, index: int) -> None:
        self.state = {
            "size": self._size,
            "court_m": (self._court.length_m, self._court.width_m),
            "plan": svg_path(court_path_m(self._court)),
            "all": self._landmarks,
            "asking": index,
            "taps": [(one, *pixel) for one, pixel in self._taps.items()],
            **self._fit(),
        }

    def _fit(self) -> State:
        fit: State = {"usable": False, "enough": False, "lines": "", "wrong": []}
        if (missing := MIN_POINTS - len(self._taps)) > 0:
            return fit | {"advice": f"Place {missing} more to see the lines."}
        try:
            calibration = calibrate(self._points(), self._size)
        except InputError as error:
            return fit | {"advice": explained(error)}
        wrong = [index for index, kept in zip(self._taps, calibration.kept, strict=True) if not kept]
        advice = "Do the blue lines lie on the real ones? Then save."
        enough = len(self._taps) >= min(GOOD_POINTS, len(self._landmarks)) and not wrong
        if wrong:
            advice = f"The {self._landmarks[wrong[0]][0]} seems wrong. Undo, or pick it on the plan and place it again."
        elif not enough:
            advice = f"It fits. {GOOD_POINTS} or more, far apart, fit better."
        lines = svg_path(calibration.view.pixels(court_path_m(self._court)))
        return {"usable": True, "enough": enough, "lines": lines, "wrong": wrong, "advice": advice}


class _LandmarksAlone(Content):
    def __init__(self) -> None:
        super().__init__()
        self.saved: list[CourtPoints] = []
        self.landmarks = Landmarks(self, self.saved.append)

    def state(self, watched: bool) -> State:
        return {"alone": True, "landmarks": self.landmarks.state, "saved": bool(self.saved)}


def ask_in_browser(picture: Picture, court: Court) -> CourtPoints:
    """Open the page on loopback, and return the points once the user saves them."""
    content = _LandmarksAlone()
    content.landmarks.open(picture, court)

    async def serve() -> None:
        async with serving(content, "127.0.0.1", 0) as (link, _):
            announce(link)
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
            while content.landmarks.state:
                await asyncio.sleep(TICK_S)
            await asyncio.sleep(2 * TICK_S)  # For the page to hear that it is over.

    asyncio.run(serve())
    if not content.saved:
        raise InputError("the landmarks were cancelled, so nothing is saved")
    return content.saved[0]
