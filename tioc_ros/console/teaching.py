"""Teaching: record lessons, train on them, read the verdict, and choose the model."""

import time
from contextlib import suppress
from pathlib import Path

from tioc_ros.console.game_night import GameNight
from tioc_ros.console.jobs import Jobs
from tioc_ros.console.rig import VenueRig
from tioc_ros.console.server import Refusal, State
from tioc_ros.console.set_up import SetUp
from tioc_ros.console.training import dated, teach
from tioc_ros.console.venue import Venue
from tioc_ros.files.kept import kept_recordings
from tioc_ros.workflows.rig import mount_at


class Teaching:
    def __init__(self, content: GameNight, rig: VenueRig, venue: Venue, jobs: Jobs, set_up: SetUp) -> None:
        self._rig, self._venue, self._jobs, self._set_up = rig, venue, jobs, set_up
        self._undo = content.undo
        self._started_s: float | None = None
        self._begun: Path | None = None
        # A lesson that is still noted was being recorded when the console last ended.
        self._cut_short = self._was_recording = bool(venue.choices["lesson"])
        content.add(self.start_lesson, self.end_lesson, self.discard_lesson, self.keep_games)
        content.add(self.train, self.use_model)

    def keep_hands_off(self) -> None:
        """While a lesson is recorded, only a person moves the camera: the model must not learn from itself."""
        if self._rig.lesson and self._rig.lesson == self._begun and self._rig.last_fault("recorder"):
            self._rig.forget_lesson()
            self._cut_short = True
        controller, recording = self._rig.snapshot.statuses.get("controller"), bool(self._rig.lesson)
        if controller and recording and controller.values.get("mode") not in ("hold", "manual", None):
            self._rig.topics.call("controller/hold")
        elif controller and self._was_recording and not recording:
            # It is asked until it obeys, as a console that has just started may not reach it yet.
            if controller.values.get("mode") in ("hold", "manual"):
                self._rig.topics.call("controller/resume")
            else:
                self._was_recording = False
                self._venue.choose(lesson=False)
        self._was_recording |= recording
        if not recording:
            self._started_s = None
        elif self._started_s is None and "recorder" in self._rig.snapshot.statuses:
            self._started_s = time.monotonic()

    def state(self) -> State:
        keeper = self._rig.snapshot.statuses.get("keeper")
        return {
            # The health light leaves this out, as the filming goes on.
            "keeping_problem": keeper.fault.for_volunteer() if keeper and keeper.fault else "",
            "recording": bool(self._rig.lesson),
            "recorded_s": None if self._started_s is None else round(time.monotonic() - self._started_s),
            "cut_short": self._cut_short,
            "lessons": [(name, dated(name)) for name in self._lesson_names()],
            "models": [(name, dated(name)) for name in self._model_names()],
            "model": ["", *self._venue.of_sport("models")][-1],
            "verdict": self._newest_verdict(),
        }

    def start_lesson(self) -> None:
        self._jobs.require_idle()
        if self._rig.lesson:
            return
        if "controller" not in self._rig.snapshot.statuses:
            raise Refusal("A lesson can start only while the rig is filming.")
        self._venue.path("lessons").mkdir(exist_ok=True)
        self._rig.lesson, self._cut_short = self._venue.new_path("lessons"), False
        self._venue.choose(lesson=True)
        self._set_up.apply()
        self._begun = self._rig.lesson

    def end_lesson(self) -> None:
        if self._rig.lesson:
            self._rig.end_lesson()
            self._venue.choose(lesson=False)

    def discard_lesson(self, name: str) -> None:
        """Move the lesson aside and delete nothing, as a tap may be a slip."""
        self._jobs.require_idle()
        if name not in self._lesson_names():
            raise Refusal("There is no such lesson.")
        lesson, aside = self._venue.path("lessons", name), self._venue.path("discarded", name)
        aside.parent.mkdir(exist_ok=True)
        lesson.rename(aside)
        self._undo.offer(f"Discarded the lesson of {dated(name)}.", lambda: aside.rename(lesson))

    def keep_games(self, on: bool) -> None:
        if not self._venue.sport:
            raise Refusal("Finish the set-up first.")
        self._jobs.require_idle()
        self._venue.write_settings({**self._venue.settings().given, "keep.folder": str(self._venue.path("kept")) * on})
        self._set_up.apply()

    def train(self) -> None:
        lessons = [self._venue.path("lessons", name) for name in self._lesson_names()]
        if kept_recordings(self._venue.path("kept")):
            lessons.append(self._venue.path("kept"))
        if self._rig.lesson or not lessons:
            raise Refusal("Record a lesson first, and end it.")
        out = self._venue.new_path("models", ".npz")
        settings = self._venue.settings()
        if self._rig.layout:
            settings = settings.changed(mount_at(self._rig.layout.viewpoint))
        self._jobs.start("train", lambda: teach(lessons, out, self._venue.model, settings))

    def use_model(self, name: str) -> None:
        """The built-in model has the empty name."""
        if name and name not in self._model_names():
            raise Refusal("There is no such model.")
        self._set_up.require_idle()
        self._venue.choose_for_sport("models", [name] if name else [])
        self._set_up.apply()

    def _model_names(self) -> list[str]:
        folder = self._venue.folder / self._venue.sport / "models"
        return sorted((path.name for path in folder.glob("[!.]*.npz")), reverse=True)

    def _newest_verdict(self) -> str:
        with suppress(IndexError, OSError, ValueError):
            return self._venue.path("models", self._model_names()[0]).with_suffix(".txt").read_text("utf-8")
        return ""

    def _lesson_names(self) -> list[str]:
        folder = self._venue.folder / self._venue.sport / "lessons"
        return sorted(path.name for path in folder.glob("[!.]*") if path.is_dir() and path != self._rig.lesson)
