"""Teaching: record lessons, train on them, read the verdict, and use the new model or go back."""

import time

from tioc_ros import progress
from tioc_ros.console.jobs import Jobs
from tioc_ros.console.rig import RunningRig
from tioc_ros.console.server import Content, Refusal, State
from tioc_ros.console.set_up import SetUp
from tioc_ros.console.venue import Venue
from tioc_ros.files.kept import kept_recordings
from tioc_ros.workflows.rig import mount_at
from tioc_ros.workflows.train import train_files


class Teaching:
    def __init__(self, content: Content, rig: RunningRig, venue: Venue, jobs: Jobs, set_up: SetUp) -> None:
        self._rig, self._venue, self._jobs, self._set_up = rig, venue, jobs, set_up
        self._trained: State | None = None
        self._started_s: float | None = None
        self._was_recording = False
        content.add(self.start_lesson, self.end_lesson, self.discard_lesson, self.keep_games)
        content.add(self.train, self.use_model, self.go_back)

    def keep_hands_off(self) -> None:
        """While a lesson is recorded, only a person moves the camera: the model must not learn from itself."""
        controller, recording = self._rig.snapshot.statuses.get("controller"), bool(self._rig.lesson)
        if controller and recording and controller.values.get("mode") not in ("hold", "manual", None):
            self._rig.topics.call("controller/hold")
        elif controller and self._was_recording and not recording:
            self._rig.topics.call("controller/resume")
        self._was_recording = recording
        if not recording:
            self._started_s = None
        elif self._started_s is None and "recorder" in self._rig.snapshot.statuses:
            self._started_s = time.monotonic()

    def state(self) -> State:
        trained = self._trained if self._trained and self._trained["sport"] == self._venue.sport else None
        keeper = self._rig.snapshot.statuses.get("keeper")
        return {
            # The health light leaves this out, as the filming goes on.
            "keeping_problem": keeper.fault.for_volunteer() if keeper and keeper.fault else "",
            "recording": bool(self._rig.lesson),
            "recorded_s": None if self._started_s is None else round(time.monotonic() - self._started_s),
            "lessons": self._lesson_names(),
            "trained": trained,
            "model": [None, *self._venue.of_sport("models")][-1],
        }

    def start_lesson(self) -> None:
        self._jobs.require_idle()
        if "controller" not in self._rig.snapshot.statuses or self._rig.lesson:
            raise Refusal("A lesson can start only while the rig is filming.")
        self._venue.path("lessons").mkdir(exist_ok=True)
        self._rig.lesson = self._venue.new_path("lessons")
        self._set_up.apply()

    def end_lesson(self) -> None:
        self._rig.lesson = None
        self._set_up.apply()

    def discard_lesson(self, name: str) -> None:
        """Move the lesson aside and delete nothing, as a tap may be a slip."""
        self._jobs.require_idle()
        if name not in self._lesson_names():
            raise Refusal("There is no such lesson.")
        self._venue.path("discarded").mkdir(exist_ok=True)
        self._venue.path("lessons", name).rename(self._venue.path("discarded", name))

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

        def work() -> None:
            progress.report("Reading the lessons")
            summary = train_files(lessons, out, settings).summary
            played_s = float(summary["training_s"]) + float(summary["watched_s"])
            verdict = f"Trained on {played_s:.0f} s of play. {summary['advice']}"
            self._trained = {"sport": self._venue.sport, "name": out.name, "verdict": verdict}

        self._jobs.start("train", work)

    def use_model(self) -> None:
        if not (trained := self.state()["trained"]):
            raise Refusal("Train first.")
        if trained["name"] not in (models := self._venue.of_sport("models"))[-1:]:
            self._use([*models, trained["name"]])

    def go_back(self) -> None:
        self._use(self._venue.of_sport("models")[:-1])

    def _use(self, models: list[str]) -> None:
        self._set_up.require_idle()
        self._venue.choose_for_sport("models", models)
        self._set_up.apply()

    def _lesson_names(self) -> list[str]:
        folder = self._venue.folder / self._venue.sport / "lessons"
        return sorted(path.name for path in folder.glob("[!.]*") if path.is_dir() and path != self._rig.lesson)
