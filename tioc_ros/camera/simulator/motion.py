"""How players and the ball move. A place is a complex number: metres from the centre, x + 1j * y."""

import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.simulator.styles import PlayStyle
from tioc_ros.compiled import compiled

Places = NDArray[np.complex128]

TICK_S = 0.1
NOBODY = -1
SPRINT_M_S = 7.5

_REACTION_S = 0.4
_ARRIVAL_S = 0.9
_WANDER_S = 2.0
_ELBOW_ROOM_M = 0.8
_BRAKING = 1.6
"""People stop this much harder than they start."""
_RUN_AHEAD_M = 8.0
"""Runners aim no farther up the field than this, so they spread into their lanes early."""
_GRAVITY_M_S2 = 9.8
_LONGEST_RISE_S = 1.2


class Pitch:
    """Two teams and a ball, seen so that the first team has the ball and attacks towards +x.

    Each player heads for their `aim` at their `pace_m_s`, unless `marks` names an attacker for them to guard.
    """

    def __init__(self, rng: np.random.Generator, style: PlayStyle, size_m: complex, players: int) -> None:
        self.rng, self.style, self.corner, self.team = rng, style, size_m / 2, players // 2
        self.goal = complex(self.corner.real - style.goal_inset_m)
        self.place: Places = np.asarray(
            size_m.imag / 5 * np.exp(2j * np.pi * (np.arange(players) + 0.5) / players) * 1j
        )
        self.aim, self.pace_m_s, self.marks = self.place.copy(), np.ones(players), np.full(players, NOBODY)
        self.ball, self.holder, self.ticks = 0j, NOBODY, 0
        self._velocity, self._wander = np.zeros_like(self.place), np.zeros_like(self.place)
        self._landing, self._height_m, self._side = 0j, style.carry_height_m, 1
        self._places: list[Places] = []
        self._heights_m: list[Floats] = []

    def turn_round(self) -> None:
        """Make the other team the first. The order of the players is reversed, so keepers stay first and last."""
        self.place, self.aim, self._velocity, self._wander = (
            -values[::-1] for values in (self.place, self.aim, self._velocity, self._wander)
        )
        self.holder = NOBODY if self.holder == NOBODY else len(self.place) - 1 - self.holder
        self.ball, self._side = -self.ball, -self._side

    def hold(self, duration_s: float, calm: bool = False) -> None:
        """Play on while the holder keeps the ball. Calm players stand still at their aims."""
        bounce = np.abs(np.cos(0.5 * np.arange(1, self._run(duration_s, False, calm) + 1)))
        self._add_heights(0.11 + (self.style.carry_height_m - 0.11) * bounce)

    def send(self, to: int | complex, duration_s: float, height_m: float | None = None, lofted: bool = True) -> None:
        """Play on while the ball flies to a player or a place, where it arrives at `height_m`."""
        self.holder, self._landing = (NOBODY, to) if isinstance(to, complex) else (int(to), 0j)
        ticks = self._run(duration_s, True, False)
        share = np.arange(1, ticks + 1) / ticks
        rise_m = (self.style.carry_height_m if height_m is None else height_m) - self._height_m
        arc_m = lofted * _GRAVITY_M_S2 / 2 * min(ticks * TICK_S, _LONGEST_RISE_S * 2) ** 2
        self._add_heights(self._height_m + share * (rise_m + arc_m * (1 - share)))

    def paths(self) -> tuple[Places, Floats]:
        """Return each tick's places, (ticks, players + 1) with the ball's last, and the ball's height."""
        return np.concatenate(self._places), np.concatenate(self._heights_m)

    def _add_heights(self, heights_m: Floats) -> None:
        self._heights_m.append(heights_m)
        self._height_m = heights_m[-1]

    def _run(self, duration_s: float, flying: bool, calm: bool) -> int:
        style, ticks = self.style, max(1, round(duration_s / TICK_S))
        # The noise is overwritten by the path, tick by tick.
        path = self.rng.standard_normal((ticks, 2 * len(self.place) + 2)).view(np.complex128)
        path *= style.wander_m * (2 * TICK_S / _WANDER_S) ** 0.5 * (0.15 if calm else 1.0)
        people = self.place, self._velocity, self._wander, self.aim, self.pace_m_s, self.marks
        defence = self.goal, style.sag, style.ball_pull, style.ball_gap_m, style.pick_up_m, style.zone_m
        ball = self.ball, self._landing, self.holder, flying
        self.ball = _move(path, *people, *ball, defence, self.corner, style.accel_m_s2, self._side)
        self._places.append(path)
        self.ticks += ticks
        return ticks


@compiled
def _move(
    path: Places, place: Places, velocity: Places, wander: Places, aim: Places, pace_m_s: Floats, marks: Ints,
    ball: complex, landing: complex, holder: int, flying: bool,
    defence: tuple[complex, float, float, float, float, float], corner: complex, accel_m_s2: float, side: int,
) -> complex:  # fmt: skip
    goal, sag, ball_pull, ball_gap_m, pick_up_m, zone_m = defence
    for tick in range(len(path)):
        for person in range(len(place)):
            wander[person] += path[tick, person] - wander[person] * (TICK_S / _WANDER_S)
            # Those who wait by a side line stand stiller than those in the middle.
            restless = max(1 - (aim[person].imag / corner.imag) ** 4, 0.2)
            wanted, mark = aim[person] + wander[person] * restless, marks[person]
            if mark != NOBODY:
                out = place[mark] + velocity[mark] * _ARRIVAL_S - goal
                if mark == holder:
                    out = _capped(out, min(max(_length(out) - ball_gap_m, 0.5), pick_up_m))
                else:
                    out = _capped(out * (1 - sag - ball_pull) + (ball - goal) * ball_pull, zone_m)
                wanted = goal + out + wander[person] * 0.6
                if wanted.real > place[person].real + _RUN_AHEAD_M:
                    wanted = complex(wanted.real, place[mark].imag * (1 - sag))
            x_m = _within(min(wanted.real, place[person].real + _RUN_AHEAD_M), aim[person].real, corner.real)
            wanted = complex(x_m, _within(wanted.imag, aim[person].imag, corner.imag))
            wish = _capped((wanted - place[person]) * (1 / _ARRIVAL_S), min(pace_m_s[person], SPRINT_M_S))
            for other in range(len(place)):
                apart = place[person] - place[other]
                if 0.0 < apart.real**2 + apart.imag**2 < _ELBOW_ROOM_M**2:
                    wish += apart * (4.0 * (_ELBOW_ROOM_M / _length(apart) - 1.0))
            grip = _BRAKING if _length(wish) < _length(velocity[person]) else 1.0
            velocity[person] += _capped((wish - velocity[person]) * (1 / _REACTION_S), grip * accel_m_s2) * TICK_S
            place[person] += velocity[person] * TICK_S
        if holder != NOBODY:
            landing = place[holder] + velocity[holder] * 0.1 + _capped(wander[holder], 0.35)
        ball += (landing - ball) * (1 / (len(path) - tick) if flying else 1.0)
        for person in range(len(place)):
            path[tick, person if side > 0 else len(place) - 1 - person] = side * place[person]
        path[tick, -1] = side * ball
    return ball


@compiled
def _length(vector: complex) -> float:
    return float(np.sqrt(vector.real**2 + vector.imag**2))


@compiled
def _capped(vector: complex, longest: float) -> complex:
    return vector * (longest / max(_length(vector), longest))


@compiled
def _within(wanted_m: float, aim_m: float, line_m: float) -> float:
    """Keep a player inside the lines, or a step outside if they are sent there."""
    reach_m = min(max(line_m - 0.3, abs(aim_m)), line_m + 0.7)
    return min(max(wanted_m, -reach_m), reach_m)
