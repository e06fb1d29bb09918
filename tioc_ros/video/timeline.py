"""What happened when in a film. It lies beside the film, a line of JSON to an entry, so a crash loses at most one."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from tioc_ros.errors import InputError

HEADER = '{"format": "tioc_ros timeline", "version": 1}\n'
PLAY, PAUSE = "play", "pause"
MARKED_S = 15.0
# A shorter lull is part of the game: a throw-in, a substitution, the wait for a serve.
SHORTEST_PAUSE_S = 20.0
# What is kept before and after play, and after a mark.
LEAD_IN_S, LEAD_OUT_S = 5.0, 3.0
# A film counts as play until its first pictures have been searched.
_SETTLING_S = 0.5
_MAX_BYTES = 8 * 2**20

Span = tuple[float, float]
"""From and to, in seconds of the film."""


class Event(Enum):
    """A mark is a moment. Each of the others has a text, which holds until its next entry."""

    ACTIVITY = "activity"
    MARK = "mark"
    CAMERA = "camera"
    HOME = "home"
    AWAY = "away"


class Entry(NamedTuple):
    time_s: float
    event: Event
    text: str = ""

    def line(self) -> str:
        return json.dumps({"time_s": round(self.time_s, 3), "event": self.event.value, "text": self.text}) + "\n"


class Chapter(NamedTuple):
    start_s: float
    title: str


class Timeline:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: list[Entry] = []
        self.latest: dict[Event, str] = {}
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        """Keep an entry, unless it says nothing new."""
        if entry.event is Event.MARK or entry.text != self.latest.get(entry.event, ""):
            self.entries.append(entry)
            self.latest[entry.event] = entry.text

    def since(self, start_s: float) -> "Timeline":
        """Return the timeline of a film that starts at this time of this one."""
        earlier = {one.event: one.text for one in self.entries if one.time_s <= start_s and one.event is not Event.MARK}
        later = [one._replace(time_s=one.time_s - start_s) for one in self.entries if one.time_s > start_s]
        return Timeline([*(Entry(0.0, event, text) for event, text in earlier.items()), *later])

    def text(self) -> str:
        return HEADER + "".join(entry.line() for entry in self.entries)

    def marks(self) -> list[Span]:
        return [(max(0, one.time_s - MARKED_S), one.time_s + LEAD_OUT_S) for one in self._of(Event.MARK)]

    def play(self, duration_s: float) -> list[Span]:
        """Return all of the film but its pauses."""
        spans, start_s, changes = [], 0.0, self._of(Event.ACTIVITY)
        for change, end_s in zip(changes, [*(one.time_s for one in changes[1:]), duration_s], strict=False):
            # A timeline may go on after a film that was cut short.
            if change.text == PAUSE and min(end_s, duration_s) - change.time_s >= SHORTEST_PAUSE_S:
                spans += [(start_s, change.time_s + LEAD_OUT_S)] if change.time_s > _SETTLING_S else []
                start_s = end_s - LEAD_IN_S if end_s < duration_s else math.inf
        return spans + ([(start_s, duration_s)] if start_s < duration_s else [])

    def chapters(self, duration_s: float) -> list[Chapter]:
        play = self.play(duration_s)
        titles = dict.fromkeys([0.0, *(end_s for _, end_s in play)], "Pause")
        titles |= dict([*numbered("Play", play), *numbered("Mark", self.marks())])
        return [Chapter(start_s, title) for start_s, title in sorted(titles.items()) if start_s < duration_s]

    def _of(self, event: Event) -> list[Entry]:
        return sorted((one for one in self.entries if one.event is event), key=lambda one: one.time_s)


def numbered(name: str, spans: Iterable[Span]) -> list[Chapter]:
    return [Chapter(start_s, f"{name} {number}") for number, (start_s, _) in enumerate(spans, 1)]


def timeline_path(film: Path) -> Path:
    return film.with_name(f"{film.name}.timeline")


def read_timeline(film: Path) -> Timeline:
    """Return a film's timeline, less a last line that a crash has cut short."""
    if not (path := timeline_path(film)).is_file():
        raise InputError(
            f"{film}: there is no {path.name} beside it to say where the play and the marks are. "
            "Only films from version 0.3 on have one; move it with its film"
        )
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    lines = content.decode("utf-8-sig", "replace").split("\n")
    if lines[0].strip() != HEADER.strip() or len(content) > _MAX_BYTES:
        raise InputError(f"{path}: it is not a timeline that this version can read")
    timeline = Timeline()
    for number, line in enumerate(lines[1:], 2):
        if entry := _entry_in(line):
            timeline.add(entry)
        elif line.strip() and number < len(lines):
            raise InputError(f"{path}: line {number} is damaged; mend it, or remove it")
    return timeline


def _entry_in(line: str) -> Entry | None:
    with suppress(ValueError, TypeError, KeyError, OverflowError, RecursionError):
        fields = json.loads(line)
        entry = Entry(float(fields["time_s"]), Event(fields["event"]), str(fields["text"]))
        return entry if 0 <= entry.time_s < math.inf else None
    return None
