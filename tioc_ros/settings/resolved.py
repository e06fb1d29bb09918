"""All the settings together, as typed values. The command line, a node or the Python API resolves them once."""

import dataclasses
import difflib
from dataclasses import dataclass
from functools import cache
from typing import Any

from tioc_ros.errors import InputError
from tioc_ros.settings.axes import Tilt, Zoom
from tioc_ros.settings.camera import Control, Court, Limits, Mount, Training
from tioc_ros.settings.console import Console
from tioc_ros.settings.film import Film, Score
from tioc_ros.settings.head import Head, HeadSimulation, LensAngles
from tioc_ros.settings.joints import Joints
from tioc_ros.settings.joystick import Joystick
from tioc_ros.settings.live import Live
from tioc_ros.settings.paper import Paper
from tioc_ros.settings.recording import Checks, Keep
from tioc_ros.settings.report import Reporting
from tioc_ros.settings.section import Overrides, Section, Setting, declared_settings
from tioc_ros.settings.simulation import Simulation
from tioc_ros.settings.topics import Topics
from tioc_ros.settings.vision import Detector, Video


@dataclass(frozen=True)
class Settings:
    """One attribute for each section, named by its prefix: `settings.limits.max_speed_deg_s`."""

    checks: Checks
    console: Console
    control: Control
    court: Court
    detector: Detector
    film: Film
    head: Head
    joints: Joints
    joystick: Joystick
    lens: LensAngles
    keep: Keep
    limits: Limits
    live: Live
    mount: Mount
    paper: Paper
    report: Reporting
    score: Score
    sim: HeadSimulation
    simulate: Simulation
    topics: Topics
    train: Training
    video: Video
    tilt: Tilt
    zoom: Zoom
    given: Overrides
    """What the user set, by full name: to hand on to a node, or to write to a file."""
    defaults: tuple[Overrides, ...]
    """Values for settings that the user did not give, such as a model's limits. Later ones win."""
    files: tuple[str, ...] = ()
    """The settings files that `given` was read from, which no output may replace."""

    @classmethod
    def of(cls, overrides: "Overrides | Settings | None" = None, defaults: tuple[Overrides, ...] = ()) -> "Settings":
        """Build checked settings from values by full name. A Settings is returned as it is."""
        if isinstance(overrides, Settings):
            return overrides
        given = checked_overrides(overrides or {})
        sections: dict[str, Any] = {section.prefix: section() for section in all_sections()}
        # A size among the defaults, such as a points file's, is that of the user's sport unless it names another.
        sport = {name: value for name, value in given.items() if name == "court.sport"}
        for layer in (*defaults, given):
            sections = {prefix: section.overridden({**sport, **layer}) for prefix, section in sections.items()}
        return cls(**sections, given=given, defaults=defaults)

    def changed(self, overrides: Overrides) -> "Settings":
        """Return these settings as if the user had also given `overrides`."""
        return Settings.of({**self.given, **overrides}, self.defaults).read_from(*self.files)

    def with_defaults(self, defaults: Overrides) -> "Settings":
        """Return these settings with `defaults` added at the lowest priority."""
        return Settings.of(self.given, (defaults, *self.defaults)).read_from(*self.files)

    def read_from(self, *files: str) -> "Settings":
        return dataclasses.replace(self, files=files)


@cache
def all_sections() -> list[type[Section]]:
    kinds = (field.type for field in dataclasses.fields(Settings))
    return [kind for kind in kinds if kind in Section.__subclasses__()]


@cache
def all_settings() -> dict[str, Setting]:
    """Return every setting, by full name."""
    return {one.name: one for section in all_sections() for one in declared_settings(section).values()}


def checked_overrides(overrides: Overrides) -> dict[str, Any]:
    """Return `overrides` with checked values. A misspelt name is answered with the nearest real one."""
    known = all_settings()
    for name in overrides:
        if name not in known:
            # It may be a section or a name alone. Several sections share some names, and the pan's come first.
            halves = [one for one in known if str(name).lower() in one.split(".")]
            nearest = (halves or difflib.get_close_matches(str(name).lower(), known, n=1, cutoff=0.0))[0]
            raise InputError(f"there is no setting '{name}'; did you mean '{nearest}'?")
    return {name: known[name].checked(value) for name, value in overrides.items()}
