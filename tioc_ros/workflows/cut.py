"""Make a shorter film: the game without its pauses, or the marked moments."""

from pathlib import Path

from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path, require_vacant
from tioc_ros.video.file import VideoFile
from tioc_ros.video.pieces import copy_pieces
from tioc_ros.video.saving import CRASH_PROOF
from tioc_ros.video.timeline import Entry, Event, Timeline, numbered, read_timeline, timeline_path

CUT_MARK = "Cut by tioc_ros"
# A Matroska file whose writer crashed states no length.
_UNSTATED_LENGTH_S = 1e6


def cut_film(film: Path, out: Path, marks: bool) -> float:
    """Write the film's marked moments, or else its play, to a new file. Return its length in seconds."""
    for path in (film, out):
        if path.suffix.lower() not in CRASH_PROOF:
            raise InputError(f"{path}: only a film whose name ends in one of {', '.join(CRASH_PROOF)} can be cut")
    require_vacant(out)
    duration_s, timeline = VideoFile(film).duration_s or _UNSTATED_LENGTH_S, read_timeline(film.resolve())
    if Event.ACTIVITY not in timeline.latest:
        raise InputError(f"{film}: it is a cut already; cut the whole film")
    spans = [span for span in (timeline.marks() if marks else timeline.play(duration_s)) if span[0] < duration_s]
    if not spans:
        raise InputError(f"{film}: {'nothing in it was marked' if marks else 'no play was seen in it'}")
    teams = Timeline(Entry(0.0, side, timeline.latest.get(side, "")) for side in (Event.HOME, Event.AWAY))
    with atomic_path(timeline_path(out.resolve())) as timeline_draft, atomic_path(out) as draft:
        timeline_draft.write_text(teams.text())
        length_s = copy_pieces(film, spans, numbered("Mark" if marks else "Play", spans), draft, CUT_MARK)
        require_vacant(out)
    return length_s
