"""Game night: the picture with what the rig sees, the modes, the saved shots and the film."""

import math
import shutil
import time
from contextlib import suppress

from tioc_ros.console.health import health, refusal
from tioc_ros.console.on_air import OnAir
from tioc_ros.console.rig import Angles, LaunchedRig, Layout
from tioc_ros.console.scene import court_plan, scene
from tioc_ros.console.server import Content, Refusal, State
from tioc_ros.console.undo import Undo
from tioc_ros.console.venue import FILMING, TIME_NAME, Outputs, Venue
from tioc_ros.faults import Code

MODES = {"auto": "resume", "hold": "hold", "home": "home", "wide": "wide"}
MAX_SHOTS, MAX_NAME = 12, 30
ASK_AGAIN_S = 3.0
FROZEN_S = 3.0
_SOUND_AND_INDEX_KBIT_S = 150


class GameNight(Content):
    """By itself, it is the whole console of a rig that `ros2 launch` has started."""

    def __init__(self, rig: LaunchedRig, venue: Venue) -> None:
        super().__init__()
        self._rig, self._venue, self._films_folder = rig, venue, venue.folder / "films"
        self._plan: tuple[Layout | None, State] = None, {}
        self._asked: tuple[Outputs | None, float] = None, 0.0
        self._next_file = ""
        self._told: tuple[State, float] = {}, 0.0
        self.undo = Undo(self)
        self._on_air = on_air = OnAir(venue, self.undo)
        self.instant_actions |= {"mode": self.mode, "go_to_shot": self.go_to_shot, "mark": self.mark}
        self.add(self.save_shot, self.remove_shot, self.record, self.go_live)
        self.add(on_air.put_on_air, on_air.count, on_air.clear_score)

    def nudge(self, right: float, up: float, closer: float) -> None:
        self._rig.topics.nudge(right, up, closer)

    def mode(self, mode: str) -> None:
        if mode not in MODES:
            raise Refusal("There is no such mode.")
        if self._rig.lesson and mode != "hold":
            raise Refusal("A lesson is being recorded. End it first, under Teach.")
        self._rig.topics.call(f"controller/{MODES[mode]}")

    def save_shot(self, name: str) -> None:
        if not 0 < len(name := name.strip()) <= MAX_NAME:
            raise Refusal(f"Give the shot a name of at most {MAX_NAME} letters.")
        snapshot = self._rig.snapshot
        if not (angles := snapshot.head if "driver" in self._rig.expected else snapshot.angles):
            raise Refusal("The camera's direction is not known. See the light above.")
        self._add_shot(name, angles, MAX_SHOTS)

    def _add_shot(self, name: str, angles: Angles, place: int) -> None:
        if name in self._shots():
            raise Refusal(f"There is a shot called “{name}” already. Remove it first, or choose another name.")
        if len(shots := self._venue.of_sport("shots")) >= MAX_SHOTS:
            raise Refusal(f"There is room for {MAX_SHOTS} shots. Remove one first.")
        self._venue.choose_for_sport("shots", [*shots[:place], (name, angles), *shots[place:]])

    def remove_shot(self, name: str) -> None:
        if name in (shots := self._shots()):
            self._venue.choose_for_sport("shots", [shot for shot in shots.items() if shot[0] != name])
            self.undo.offer(f"Removed “{name}”.", lambda: self._add_shot(name, shots[name], list(shots).index(name)))

    def go_to_shot(self, name: str) -> None:
        if name not in self._shots() or self._rig.lesson:
            raise Refusal("That shot cannot be shown now.")
        self._rig.topics.go_to(self._shots()[name])

    def _shots(self) -> dict[str, Angles]:
        return dict(self._venue.of_sport("shots"))

    @property
    def _wanted(self) -> Outputs:
        return FILMING[self._venue.choices["filming"]]

    def _want(self, outputs: Outputs) -> None:
        """The wish is stored, so that it outlasts a crash or a power cut."""
        self._venue.choose(filming=next(name for name, one in FILMING.items() if one == outputs))

    def record(self, on: bool) -> None:
        self._want(self._wanted._replace(file=on))

    def mark(self) -> None:
        if not self._film_state()["recording"]:
            raise Refusal("Nothing is being recorded, so nothing was marked.")
        self._rig.topics.call("film/mark")

    def go_live(self, on: bool) -> None:
        """Going live records too."""
        if on and not self._venue.choices["stream"]:
            raise Refusal("Enter the stream's address first, under Set-up.")
        self._want(Outputs(file=on or self._wanted.file, stream=on))

    def _keep_film_as_wanted(self) -> None:
        if not (status := self._rig.snapshot.statuses.get("film")):
            return
        wanted, now = self._wanted, Outputs(bool(status.values.get("file")), bool(status.values.get("stream")))
        if wanted.file and not now.file:
            # A slow node is asked twice, and a second name would split the film.
            self._next_file = self._next_file or str(self._films_folder / time.strftime(f"{TIME_NAME}.mp4"))
        else:
            self._next_file = ""
        # The node's next report takes a while to show that it has obeyed.
        if wanted != now and (wanted != self._asked[0] or time.monotonic() - self._asked[1] > ASK_AGAIN_S):
            self._asked = wanted, time.monotonic()
            outputs = {"film.stream": self._venue.choices["stream"] * wanted.stream}
            if not (wanted.file and now.file):
                outputs["film.file"] = self._next_file
            self._rig.topics.call("film/start" if any(wanted) else "film/stop", outputs if any(wanted) else None)

    def _hours_left(self) -> float | None:
        """Return how long the disk lasts at the least: at the film's highest bit rate."""
        with suppress(OSError, KeyError):
            disk = shutil.disk_usage(self._films_folder if self._films_folder.exists() else self._venue.folder)
            kbit_s = float(self._rig.snapshot.values("film")["max_kbit_s"]) + _SOUND_AND_INDEX_KBIT_S
            return math.floor(10 * disk.free / (kbit_s * 1000 / 8 * 3600)) / 10
        return None

    def _film_state(self) -> State:
        """Return what is wanted, and what the film's node reports to be happening."""
        values = self._rig.snapshot.values("film")
        return {
            "wanted": self._wanted._asdict(),
            "can_stream": bool(self._venue.choices["stream"]),
            "filmed_s": values.get("filmed_s"),
            "marks": int(values.get("marks", 0)),
            "camera": values.get("camera"),
            "source": values.get("on_air"),
            **{name: values.get(name) == "True" for name in ("recording", "streaming")},
        }

    def state(self, watched: bool) -> State:
        self._rig.snapshot = self._rig.topics.listen(watched)
        # It is told again now and then, as a node may have restarted.
        if (on_air := self._on_air.chosen) and (told := (on_air, time.monotonic() // ASK_AGAIN_S)) != self._told:
            self._told = told
            self._rig.topics.tell(on_air)
        self._keep_film_as_wanted()
        self._venue.save_if_due()
        if not watched:
            return {}
        snapshot, layout = self._rig.snapshot, self._rig.layout
        for name, jpeg in snapshot.jpegs.items():
            self.show(name, jpeg)
        controller, film = (snapshot.statuses.get(name) for name in ("controller", "film"))
        fresh = {name for name, (shown_s, _) in self.pictures.items() if abs(time.time() - shown_s) < FROZEN_S}
        outputs = self._film_state()
        films = outputs["recording"] or outputs["streaming"]
        return {
            "health": self._health(),
            "refusal": refusal(snapshot.refused),
            "mode": controller and controller.values.get("mode", ""),
            "has_picture": "wide" in fresh,
            "on_air": on_air | {"seen": "film" in fresh, "framing": controller and controller.values.get("framing")},
            "axes": sorted(snapshot.angles),
            "shots": list(self._shots()),
            "hours_left": self._hours_left(),
            "film": outputs if film or "film" in self._rig.expected else None,
            "court": self._court(layout) if layout else None,
            "scene": layout and scene(layout, snapshot, "driver" in self._rig.expected, films),
            "undo": self.undo.state(),
        }

    def _health(self) -> tuple[str, str]:
        rig, film = self._rig, self._film_state()
        level, text = health(rig.snapshot.statuses, rig.expected, time.monotonic() - rig.changed_s, rig.last_fault)
        if level != "bad" and self._venue.unsaved:
            return "bad", Code.FILE_UNWRITABLE.for_volunteer
        if level == "good" and self._wanted.file and not film["recording"]:
            return "wait", "The recording has not started yet."
        if level == "good" and self._wanted.stream and not film["streaming"]:
            return "wait", Code.STREAM_CONNECTING.for_volunteer
        return level, text

    def _court(self, layout: Layout) -> State:
        if self._plan[0] is not layout:
            self._plan = layout, court_plan(layout)
        return self._plan[1]
