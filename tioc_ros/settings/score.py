"""Settings of the score that is shown in the film."""

import re
from dataclasses import dataclass

from tioc_ros.errors import InputError
from tioc_ros.settings.section import Section, setting

MAX_NAME = 30


@dataclass(frozen=True)
class Score(Section):
    """The score in the film. The film node takes changes to these while it films."""

    prefix = "score"
    board: str = setting("", "U V WIDTH HEIGHT round the scoreboard, in the wide video's pixels or shares of it.")
    home: str = setting("", "The home team's name.")
    away: str = setting("", "The away team's name.")
    home_points: int = setting(0, "The home team's score.", "", (0, 999))
    away_points: int = setting(0, "The away team's score.", "", (0, 999))
    period: int = setting(0, "The period. With 0, neither it nor the points are shown.", "", (0, 9))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"(\d{1,5}(\.\d+)?( |$)){4}|", self.board) or 0 in self.box[2:]:
            raise InputError("the scoreboard's box is four numbers: its left, top, width and height")
        if not all(len(name) <= MAX_NAME and name.isprintable() for name in (self.home, self.away)):
            raise InputError(f"a team's name is one line of at most {MAX_NAME} letters")

    @property
    def box(self) -> list[float]:
        return [float(number) for number in self.board.split()]
