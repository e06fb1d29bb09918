"""Tapping the court's landmarks on a still of the wide camera: a step of the set-up, or a page by itself."""

import asyncio
import math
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
from tioc_ros.vision.markings import SAME_PLACE_M, court_landmarks_m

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

    def open(self, picture: Picture, court: Court, saved: CourtPoints | None = None) -> None:
        self._picture, self._court, self._size = picture, court, Size.of(picture)
        self._landmarks = list(court_landmarks_m(court).items())
        self._taps: dict[int, tuple[float, float]] = {}
        self._before: list[tuple[int, dict[int, tuple[float, float]]]] = []
        self._wrong: list[int] = []
        if saved:
            for (u_px, v_px), (x_m, y_m) in zip(saved.pixels_in(self._size).tolist(), saved.ground_m, strict=True):
                self._taps[self._landmark_at(float(x_m), float(y_m))] = u_px, v_px
        self._content.show("still", jpeg_bytes(picture, quality=92))
        self._judge_and_ask(-1)

    def _landmark_at(self, x_m: float, y_m: float) -> int:
        """A file that was written by hand may have places of its own."""
        for index, (_, place_m) in enumerate(self._landmarks):
            if math.dist(place_m, (x_m, y_m)) <= SAME_PLACE_M:
                return index
        self._landmarks.append((f"point at x {x_m:g} m, y {y_m:g} m", (x_m, y_m)))
        return len(self._landmarks) - 1

    def close(self) -> None:
        self.state = None

    def place(self, index: float, u_px: float, v_px: float) -> None:
        asked = self._index(index)
        self._before.append((asked, dict(self._taps)))
        self._taps[asked] = u_px, v_px
        self._judge_and_ask(asked)

    def choose(self, index: float) -> None:
        self._ask(self._index(index))

    def undo(self) -> None:
        """Remove the tap that is known to be wrong, or else take back the last one."""
        if not (self.state and self.state["can_undo"]):
            return
        if self._wrong:
            del self._taps[index := self._wrong[0]]
        else:
            index, self._taps = self._before.pop()
        self._fitted = self._fit()
        self._ask(index)

    def _judge_and_ask(self, last: int) -> None:
        """Ask for a wrong landmark again, or else for the next that is missing."""
        self._fitted = self._fit()
        later = [*range(last + 1, len(self._landmarks)), *range(last + 1)]
        self._ask(next(iter(self._wrong or [one for one in later if one not in self._taps]), max(last, 0)))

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
            "wrong": self._wrong,
            "can_undo": bool(self._wrong or self._before),
            **self._fitted,
        }

    def _fit(self) -> State:
        fit: State = {"usable": False, "enough": False, "lines": ""}
        self._wrong = []
        if (missing := MIN_POINTS - len(self._taps)) > 0:
            return fit | {"advice": f"Place {missing} more to see the lines."}
        try:
            calibration = calibrate(self._points(), self._size)
        except InputError as error:
            return fit | {"advice": explained(error)}
        wrong_m, is_sure = calibration.verdict
        self._wrong = [list(self._taps)[index] for index in wrong_m]
        usable = not wrong_m and bool(calibration.kept.all())
        empty_half = self._empty_half()
        advice = "Do the blue lines lie on the real ones? Then save."
        if self._wrong:
            advice = f"The {self._landmarks[self._wrong[0]][0]} seems wrong. Place it again, or Undo to remove it."
        elif not usable:
            advice = "One landmark is wrong. Place more, to find out which."
        elif empty_half:
            advice = f"Place some in the {empty_half} half too, or the players there may be seen in the wrong place."
        elif not is_sure:
            advice = f"A wrong one would not show yet. Place {GOOD_POINTS} or more, far apart."
        lines = svg_path(calibration.view.pixels(court_path_m(self._court)))
        return {"usable": usable, "enough": usable and is_sure and not empty_half, "lines": lines, "advice": advice}

    def _empty_half(self) -> str:
        """Return "left" or "right" if no tap lies in that half of the court. The half-way line is in neither."""
        from_middle_m = self._points().ground_m[:, 0] - self._court.length_m / 2
        if from_middle_m.min() > -SAME_PLACE_M:
            return "left"
        return "right" if from_middle_m.max() < SAME_PLACE_M else ""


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
