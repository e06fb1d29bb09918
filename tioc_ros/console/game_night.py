"""Game night: the picture with what the rig sees, the modes, the saved shots and the film."""

import re
import time

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.console.cameras import require_valid
from tioc_ros.console.health import health, refusal
from tioc_ros.console.landmarks import svg_path
from tioc_ros.console.rig import Angles, Layout, RunningRig
from tioc_ros.console.server import Content, Refusal, State
from tioc_ros.console.venue import Venue
from tioc_ros.settings.film import KEY_VARIABLE, STREAM_SCHEMES
from tioc_ros.settings.passwords import PASSWORD
from tioc_ros.vision.drawing import court_path_m

MODES = {"auto": "resume", "hold": "hold", "home": "home", "wide": "wide"}
MAX_SHOTS, MAX_NAME = 12, 30
MAX_DRAWN = 60
USUAL_FOV_DEG = 30.0
ASK_AGAIN_S = 3.0
FROZEN_S = 3.0
_PLAN_MARGIN_M = 2.0


class GameNight(Content):
    """By itself, it is the whole console of a rig that `ros2 launch` has started."""

    def __init__(self, rig: RunningRig, venue: Venue) -> None:
        super().__init__()
        self._rig, self._venue = rig, venue
        self._plan: tuple[Layout | None, State] = None, {}
        self._asked: tuple[str | None, float] = None, 0.0
        self._pictured_s = -FROZEN_S
        self.instant_actions |= {"mode": self.mode, "go_to_shot": self.go_to_shot}
        self.add(self.save_shot, self.remove_shot, self.film)

    def nudge(self, right: float, up: float, closer: float) -> None:
        self._rig.topics.nudge(right, up, closer)

    def mode(self, mode: str) -> None:
        if mode not in MODES:
            raise Refusal("There is no such mode.")
        if self._rig.lesson and mode != "hold":
            raise Refusal("A lesson is being recorded. End it first, under Teach.")
        self._rig.topics.call(f"controller/{MODES[mode]}")

    def save_shot(self, name: str) -> None:
        name, shots = name.strip(), self._shots()
        if not 0 < len(name) <= MAX_NAME:
            raise Refusal(f"Give the shot a name of at most {MAX_NAME} letters.")
        if not self._rig.snapshot.angles:
            raise Refusal("The camera's direction is not known yet.")
        if len(shots := shots | {name: self._rig.snapshot.angles}) > MAX_SHOTS:
            raise Refusal(f"There is room for {MAX_SHOTS} shots. Remove one first.")
        self._venue.choose_for_sport("shots", list(shots.items()))

    def remove_shot(self, name: str) -> None:
        self._venue.choose_for_sport("shots", [shot for shot in self._shots().items() if shot[0] != name])

    def go_to_shot(self, name: str) -> None:
        if name not in self._shots() or self._rig.lesson:
            raise Refusal("That shot cannot be shown now.")
        self._rig.topics.go_to(self._shots()[name])

    def _shots(self) -> dict[str, Angles]:
        return dict(self._venue.of_sport("shots"))

    def film(self, output: str) -> None:
        """Store the wanted output: "file", "stream" with a file, or "". It outlasts a crash or a power cut."""
        if output not in ("", "file", "stream") or (output == "stream" and not self._venue.choices["stream"]):
            raise Refusal("Enter the stream's address first, under Set-up.")
        self._venue.choose(filming=output)

    def set_stream(self, address: str, key: str) -> None:
        """A key alone replaces the stored one, as some sites give one for each game. Two blanks remove the stream."""
        address, key = address.strip() or self._venue.choices["stream"] * bool(key.strip()), key.strip()
        if (address or key) and not re.match(rf"({'|'.join(STREAM_SCHEMES)})://[^/?]", address):
            raise Refusal(f"The site's address must start with {', '.join(f'{one}://' for one in STREAM_SCHEMES)}")
        if not key and (whole := re.fullmatch(r"(rtmps?://[^/]+/.+)/([^/{]+)", address)):
            address, key = whole.groups()
        if key and PASSWORD not in address:
            joint = ("&" if "?" in address else "?") + "streamid=" if address.startswith("srt") else "/"
            address = address.rstrip("/") + joint + PASSWORD
        if PASSWORD in address and not key:
            raise Refusal("Enter the stream key too.")
        require_valid({"film.stream": address}, "Check the site's address, and put its key into the key's own box.")
        self._venue.set_password(KEY_VARIABLE, key)
        self._venue.choose(stream=address, filming=self._venue.choices["filming"] and "file")

    def _keep_film_as_wanted(self) -> None:
        if not (status := self._rig.snapshot.statuses.get("film")):
            return
        wanted, filming = self._venue.choices["filming"], status.values.get("filming") == "True"
        now = "" if not filming else "stream" if status.values.get("stream") else "file"
        request = None if wanted == now else "stop" if filming else "start"
        # The node's next report takes a while to show that it has obeyed.
        if request and (request != self._asked[0] or time.monotonic() - self._asked[1] > ASK_AGAIN_S):
            self._asked = request, time.monotonic()
            file = self._venue.folder / "films" / time.strftime("%Y-%m-%d_%H-%M-%S.mp4")
            outputs = {"film.file": str(file), "film.stream": self._venue.choices["stream"] * (wanted == "stream")}
            self._rig.topics.call(f"film/{request}", None if filming else outputs)

    def state(self, watched: bool) -> State:
        self._rig.snapshot = self._rig.topics.listen(watched)
        self._keep_film_as_wanted()
        if not watched:
            return {}
        snapshot, layout = self._rig.snapshot, self._rig.layout
        if snapshot.jpeg:
            self.show("wide", snapshot.jpeg)
            self._pictured_s = time.monotonic()
        controller, film = (snapshot.statuses.get(name) for name in ("controller", "film"))
        return {
            "health": self._health(),
            "refusal": refusal(snapshot.refused),
            "mode": controller and controller.values.get("mode", ""),
            "has_picture": time.monotonic() - self._pictured_s < FROZEN_S,
            "axes": sorted(snapshot.angles),
            "shots": list(self._shots()),
            "film": film
            and {
                "wanted": self._venue.choices["filming"],
                "can_stream": bool(self._venue.choices["stream"]),
                **{name: film.values.get(name) for name in ("filming", "streaming", "filmed_s")},
            },
            "court": self._court(layout) if layout else None,
            "scene": layout
            and {
                "people": _dots(layout, snapshot.people_m),
                "ball": _dots(layout, snapshot.ball_m),
                "shot": svg_path(_on_screen(layout, _shot_m(layout, snapshot.angles))) if snapshot.angles else "",
            },
        }

    def _health(self) -> tuple[str, str]:
        rig = self._rig
        return health(rig.snapshot.statuses, rig.expected, time.monotonic() - rig.changed_s, rig.last_fault)

    def _court(self, layout: Layout) -> State:
        if self._plan[0] is not layout:
            plan_size = np.add((layout.court.length_m, layout.court.width_m), 2 * _PLAN_MARGIN_M).tolist()
            lines = "" if layout.view else svg_path(_on_screen(layout, court_path_m(layout.court)))
            self._plan = layout, {"size": layout.view.size if layout.view else plan_size, "lines": lines}
        return self._plan[1]


def _on_screen(layout: Layout, ground_m: Floats) -> Floats:
    if layout.view:
        return layout.view.pixels(ground_m)
    return np.asarray(ground_m * (1, -1) + (_PLAN_MARGIN_M, layout.court.width_m + _PLAN_MARGIN_M))


def _dots(layout: Layout, ground_m: Floats) -> list[list[float]]:
    places = _on_screen(layout, ground_m[:MAX_DRAWN])
    return list(places[np.isfinite(places).all(axis=1)].round(1).tolist())


def _shot_m(layout: Layout, angles: Angles) -> Floats:
    """Return the outline of the part of the court that is in the shot, dense enough to bend with a lens."""
    court, half_deg = layout.court, angles.get("fov_deg", USUAL_FOV_DEG) / 2
    across_m, edges = np.linspace(0, court.width_m, 9), []
    for pan_deg in (angles["pan_deg"] - half_deg, angles["pan_deg"] + half_deg):
        along_m = [layout.viewpoint.aim_x_m(pan_deg, y_m) for y_m in across_m]
        edges.append(np.column_stack([np.clip(along_m, 0, court.length_m), across_m]))
    left, right = edges
    return np.vstack([left, np.linspace(left[-1], right[-1], 6), right[::-1], np.linspace(right[0], left[0], 6)])
