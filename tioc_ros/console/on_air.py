"""What the film shows: its camera, its framing, the scoreboard, the teams, and a score that is kept by hand."""

from tioc_ros.console.cameras import require_valid
from tioc_ros.console.server import Refusal, State
from tioc_ros.console.undo import Undo
from tioc_ros.console.venue import Venue

_TEXTS = {
    "camera": "film.camera",
    "framing": "control.framing",
    "home": "score.home",
    "away": "score.away",
    "board": "score.board",
}
_COUNTS = "score.period", "score.home_points", "score.away_points"


class OnAir:
    def __init__(self, venue: Venue, undo: Undo) -> None:
        self._venue, self._undo = venue, undo

    @property
    def chosen(self) -> State:
        """The settings that the running nodes are to take."""
        return dict(self._venue.of_sport("on_air"))

    def put_on_air(self, what: str, text: str) -> None:
        before = self.chosen
        self._choose({_TEXTS.get(what, "unknown"): text.strip()})
        if what == "board" and not text:
            self._undo.offer("Removed the scoreboard.", lambda: self.put_on_air(what, before.get("score.board", "")))

    def count(self, what: str, step: float) -> None:
        """Add to the period or to a team's points. The first points start the first period."""
        if (name := f"score.{what}") not in _COUNTS:
            raise Refusal("That cannot be counted.")
        self._choose({"score.period": self.chosen.get("score.period") or 1, name: self.chosen.get(name, 0) + int(step)})

    def clear_score(self) -> None:
        before = {name: self.chosen.get(name, 0) for name in _COUNTS}
        self._choose(dict.fromkeys(_COUNTS, 0))
        self._undo.offer("Cleared the score.", lambda: self._choose(before))

    def _choose(self, changes: State) -> None:
        valid = require_valid(self.chosen | changes, "The film cannot show that.")
        self._venue.choose_for_sport("on_air", [*valid.given.items()])
