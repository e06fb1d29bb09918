"""What the players intend: possessions, as a list of beats of a few seconds each, on a court of standard size."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats

LENGTH_M, WIDTH_M = 28.65, 15.24
TEAM_SIZE = 5
PLAYERS = 2 * TEAM_SIZE
PEOPLE = PLAYERS + 2
"""Two teams, then two referees."""
AT_HOOP = -1

WALK_M_S, JOG_M_S, RUN_M_S, SPRINT_M_S = 1.8, 3.4, 4.8, 7.0

# Places are (metres from the attacked baseline, metres from the court's long axis).
_HOOP = np.array([1.6, 0.0])
_OFFENCE = np.array([[9.2, 0.0], [6.8, -5.2], [6.8, 5.2], [1.4, -6.4], [1.4, 6.4], [2.4, -2.4], [2.4, 2.4], [5.6, 0.0]])
_BREAK_LANES = np.array([[2.6, 0.0], [2.4, -4.0], [2.4, 4.0], [8.0, -2.5], [11.0, 2.5]])
_FREE_THROW_ATTACK = np.array([[5.9, 0.0], [3.2, -2.7], [3.2, 2.7], [10.0, -3.5], [12.0, 2.5]])
_FREE_THROW_DEFENCE = np.array([[4.2, 2.7], [2.2, -2.7], [2.2, 2.7], [9.0, -4.5], [9.5, 4.0]])
_REFEREES = np.array([[0.1, 3.5], [9.5, -7.2]])


class Beat(NamedTuple):
    """Everyone heads for a place at a pace. A player whose place is NaN guards the opposite number."""

    duration_s: float
    places_m: Floats
    paces_m_s: Floats
    ball_holder: int
    hoop_m: Floats


class _Possession:
    """One team's turn with the ball. `play` yields its beats, and leaves in `gives_break` how it ended."""

    def __init__(self, rng: np.random.Generator, team: int) -> None:
        self._rng, self._team = rng, team
        self._spots = np.r_[0, 1 + rng.permutation(len(_OFFENCE) - 1)]
        self._holder = 0
        self.gives_break = False

    def play(self, on_the_break: bool) -> Iterator[Beat]:
        rng = self._rng
        if on_the_break:
            yield from self._fast_break()
        else:
            yield self._bring_up()
        passes = 0 if on_the_break and rng.random() < 0.7 else rng.integers(2, 8)
        while True:
            for _ in range(passes):
                yield self._pass_and_cut()
                if rng.random() < 0.04:  # Stolen.
                    self.gives_break = True
                    return
            yield self._beat(rng.uniform(1.0, 1.6), (self._set_places() * 2 + _HOOP) / 3, JOG_M_S, AT_HOOP)
            outcome = rng.choice(["scored", "fouled", "lost", "regained"], p=[0.4, 0.1, 0.37, 0.13])
            if outcome != "regained":
                break
            passes = rng.integers(1, 4)
        if outcome == "fouled":
            yield from self._free_throws()
        elif outcome == "scored":
            yield self._beat(rng.uniform(1.0, 2.5), self._set_places() + np.array([5.0, 0.0]), WALK_M_S, AT_HOOP)
        else:
            self.gives_break = rng.random() < 0.4

    def _bring_up(self) -> Beat:
        pace_m_s = self._rng.uniform(2.6, 4.4)
        beat = self._beat(17.0 / pace_m_s, self._set_places(), RUN_M_S, 0)
        beat.paces_m_s[self._team * TEAM_SIZE] = pace_m_s
        return beat

    def _fast_break(self) -> Iterator[Beat]:
        for _ in range(2):
            self._holder = int(self._rng.integers(3))
            yield self._beat(self._rng.uniform(1.8, 2.3), _BREAK_LANES, SPRINT_M_S, self._holder)

    def _pass_and_cut(self) -> Beat:
        rng = self._rng
        self._holder = int(self._holder + rng.integers(1, TEAM_SIZE)) % TEAM_SIZE
        for _ in range(2):
            cutter, spot = rng.integers(TEAM_SIZE), rng.integers(len(_OFFENCE))
            self._spots[[cutter, spot]] = self._spots[[spot, cutter]]
        return self._beat(rng.uniform(1.2, 3.0), self._set_places(), JOG_M_S, self._holder)

    def _free_throws(self) -> Iterator[Beat]:
        for duration_s, holder in ((6.0, 0), (1.5, AT_HOOP), (4.0, 0), (1.5, AT_HOOP)):
            beat = self._beat(duration_s, _FREE_THROW_ATTACK, WALK_M_S, holder, scatter_m=0.05)
            first_defender = (1 - self._team) * TEAM_SIZE
            beat.places_m[first_defender : first_defender + TEAM_SIZE] = self._on_court(_FREE_THROW_DEFENCE)
            yield beat

    def _set_places(self) -> Floats:
        return _OFFENCE[self._spots[:TEAM_SIZE]]

    def _beat(self, duration_s: float, attack: Floats, pace_m_s: float, holder: int, scatter_m: float = 0.6) -> Beat:
        first = self._team * TEAM_SIZE
        places_m = np.full((PEOPLE, 2), np.nan)
        places_m[first : first + TEAM_SIZE] = self._on_court(attack + self._rng.normal(0, scatter_m, attack.shape))
        # The referee who led at one end trails at the other, each on their own side.
        places_m[PLAYERS:] = self._on_court(_REFEREES[[self._team, 1 - self._team]] * (1, 1 - 2 * self._team))
        paces_m_s = pace_m_s * self._rng.uniform(0.8, 1.1, PEOPLE)
        ball_holder = AT_HOOP if holder == AT_HOOP else first + holder
        return Beat(duration_s, places_m, paces_m_s, ball_holder, self._on_court(_HOOP))

    def _on_court(self, places: Floats) -> Floats:
        if self._team == 0:
            return np.add(places * (-1, 1), (LENGTH_M, WIDTH_M / 2))
        return np.add(places, (0.0, WIDTH_M / 2))


def write_script(rng: np.random.Generator, duration_s: float) -> list[Beat]:
    """Return whole possessions that last at least `duration_s`. Team 0 attacks the right-hand hoop."""
    beats: list[Beat] = []
    team, on_the_break, elapsed_s = int(rng.integers(2)), False, 0.0
    while elapsed_s < duration_s:
        possession = _Possession(rng, team)
        for beat in possession.play(on_the_break):
            beats.append(beat)
            elapsed_s += beat.duration_s
        team, on_the_break = 1 - team, possession.gives_break
    return beats
