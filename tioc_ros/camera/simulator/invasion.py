"""Simulated tactics of a game with a goal at each end, one possession after another."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from tioc_ros.arrays import Ints
from tioc_ros.camera.simulator.motion import NOBODY, SPRINT_M_S, Pitch, Places

_SCREEN_SHARE = 0.25
_FREE_THROW_SHARE = 0.35
# From the hoop: the shooter, the shooter's team, then the other team.
_FREE_THROW_M = -np.array(
    [4.3, 1.6 - 2.7j, 1.6 + 2.7j, 8.5 - 3j, 11 + 2j, 0.6 - 2.7j, 0.6 + 2.7j, 2.6 + 2.7j, 7 - 4j, 8]
)


class Invasion:
    """Plays possessions on a pitch. Each step of a possession chooses how the next possession starts."""

    def __init__(self, pitch: Pitch) -> None:
        self._pitch, self._rng, self._style = pitch, pitch.rng, pitch.style
        self._attackers = np.arange(int(self._style.keepers), pitch.team)
        self._defenders = len(pitch.place) - 1 - self._attackers
        spots = np.array(self._style.spots_m, complex)
        spots = np.r_[spots, spots[spots.imag != 0].conj()] - self._style.goal_inset_m
        self._spots = pitch.goal - self._style.spacing * np.resize(spots, max(len(spots), len(self._attackers)))
        self._front_m = self._spots[0].real
        self._spot_of = np.zeros(pitch.team, np.int64)
        self._start: Callable[[], float] = self._kick_off

    def play(self) -> None:
        """Play one possession."""
        pitch, count = self._pitch, len(self._attackers)
        pitch.turn_round()
        chosen = np.r_[0, 1 + self._rng.permutation(len(self._spots) - 1)][:count]
        self._spot_of[self._attackers] = chosen[_matched(pitch.place[self._attackers], self._spots[chosen])]
        self._marks = self._attackers[_matched(pitch.place[self._defenders], pitch.place[self._attackers])]
        tempo_m_s = self._start()
        self._start = self._after_steal
        if self._bring_up(tempo_m_s):
            on_the_break = tempo_m_s >= self._style.break_m_s
            if not on_the_break:
                self._settle()
            attack_s = 0.0 if on_the_break else self._style.attack_s
            while self._attack(self._rng.gamma(2.5, 0.4) * attack_s) and self._shoot(on_the_break):
                attack_s, on_the_break = self._style.attack_s * self._rng.choice([0.0, 0.8]), False

    # The starts of a possession. Each returns the speed at which the ball is then brought up.

    def _kick_off(self) -> float:
        pitch = self._pitch
        self._set_paces(self._style.walk_up_m_s)
        self._take_places()
        own_half = pitch.aim[self._attackers] - self._spots.real.max() - 1
        own_half.real *= min(1.0, 0.7 * pitch.corner.real / -own_half.real.min())
        pitch.marks[:], pitch.aim[self._attackers], pitch.aim[self._defenders] = NOBODY, own_half, -own_half
        taker = self._nearest(self._attackers, 0j)
        pitch.aim[taker] = 0j
        pitch.send(taker, 1.5 * self._style.restart_s, lofted=False)
        return self._style.walk_up_m_s

    def _from_end_line(self) -> float:
        pitch, style, rng = self._pitch, self._style, self._rng
        tempo_m_s = self._set_paces(style.walk_up_m_s)
        taker = 0 if style.keepers else self._nearest(self._attackers, pitch.ball)
        line = complex(-pitch.corner.real * (0.9 if style.keepers else 1.03), rng.normal(0, 1.5))
        self._restart(taker, line, style.restart_s * min(rng.lognormal(0, 0.35) * style.walk_up_m_s / tempo_m_s, 2.0))
        return tempo_m_s

    def _after_rebound(self) -> float:
        pitch = self._pitch
        tempo_m_s = self._set_paces(self._style.push_up_m_s)
        if self._rng.random() < 0.65:
            self._restart(pitch.holder, pitch.ball + 1, self._rng.uniform(0.4, 1.6))
        return tempo_m_s

    def _after_steal(self) -> float:
        tempo_m_s = self._set_paces(1.15 * self._style.push_up_m_s)
        if self._rng.random() < self._style.breakaway_share:
            self._paces_m_s *= self._rng.uniform(0.15, 0.7)
            return self._style.break_m_s
        return tempo_m_s

    # The steps of a possession. Each returns whether the team still has the ball.

    def _bring_up(self, tempo_m_s: float) -> bool:
        pitch, rng = self._pitch, self._rng
        lane_m = 0.4 * pitch.ball.imag + rng.normal(0, 0.5 * pitch.corner.imag)
        while pitch.ball.real < self._front_m - 1.1 * tempo_m_s:
            self._take_places()
            # Defenders whom the ball is about to pass run with it.
            beaten = self._defenders[pitch.place[self._defenders].real < pitch.ball.real + 4]
            pitch.pace_m_s[beaten] *= 1.2
            pitch.aim[pitch.holder] = complex(
                self._front_m + 3, np.clip(lane_m, 1 - pitch.corner.imag, pitch.corner.imag - 1)
            )
            pitch.pace_m_s[pitch.holder] = tempo_m_s
            pitch.hold(rng.uniform(0.5, 1.0))
            if rng.random() < self._style.forward_pass_share or pitch.holder not in self._attackers:
                if not self._pass(forwards=0.8):
                    return False
                lane_m = pitch.ball.imag
        return True

    def _settle(self) -> None:
        pitch = self._pitch
        self._move_to_spot(pitch.holder, int(np.argmin(abs(self._spots - pitch.ball))))
        self._take_places()
        pitch.aim[pitch.holder], pitch.pace_m_s[pitch.holder] = pitch.ball + 3, self._style.cut_m_s
        pitch.hold(self._style.settle_s * self._rng.gamma(2.0, 0.5))

    def _attack(self, duration_s: float) -> bool:
        pitch, style, rng = self._pitch, self._style, self._rng
        while duration_s > 1.0:
            self._paces_m_s = style.cut_m_s * rng.lognormal(0, 0.35, len(pitch.place))
            self._paces_m_s[pitch.team :] = 1.5 * style.cut_m_s
            for cutter in self._attackers[rng.random(len(self._attackers)) < style.cut_share]:
                self._move_to_spot(cutter, int(rng.integers(len(self._spots))))
            self._take_places()
            held_s = style.hold_s * rng.gamma(2.0, 0.5)
            if rng.random() < style.drive_share:
                self._drive(min(held_s, 1.6))
            else:
                # The holder works round the goal, and a team-mate may come to set a screen.
                out = (pitch.ball + pitch.aim[pitch.holder]) / 2 - pitch.goal
                pitch.aim[pitch.holder] = pitch.goal + out * np.exp(1j * rng.normal(0, 0.3))
                if rng.random() < _SCREEN_SHARE:
                    pitch.aim[self._attackers[rng.integers(len(self._attackers))]] = pitch.aim[pitch.holder] + 1
                pitch.hold(held_s)
            duration_s -= held_s + 0.6
            if not self._pass(forwards=-1.0):
                return False
        return True

    def _shoot(self, on_the_break: bool) -> bool:
        pitch, style, rng = self._pitch, self._style, self._rng
        self._take_places()
        if on_the_break or rng.random() < 0.5 or pitch.ball.real < self._front_m + 2:
            self._drive(abs(pitch.goal - pitch.ball) * rng.uniform(0.13, 0.22))
        self._take_places()
        pitch.aim[self._attackers] = pitch.place[self._attackers] - 6
        pitch.pace_m_s[self._attackers] = style.retreat_m_s
        crashing = self._attackers[rng.random(len(self._attackers)) < style.crash_share]
        pitch.aim[crashing], pitch.pace_m_s[crashing] = (pitch.place[crashing] + 3 * pitch.goal) / 4, style.cut_m_s
        pitch.aim[self._defenders] = 0.45 * pitch.place[self._defenders] + 0.55 * (pitch.goal - 1)
        pitch.marks[:], pitch.pace_m_s[self._defenders] = NOBODY, 0.7 * style.cut_m_s
        away_m = abs(pitch.goal - pitch.ball)
        pitch.send(pitch.goal, away_m / 22 if style.keepers else 0.6 + 0.12 * away_m, style.goal_height_m)
        if rng.random() < style.score_share:
            pitch.send(pitch.goal + 0.2, 0.7, lofted=False)
            self._start = self._kick_off if style.keepers else self._from_end_line
            return False
        regained = rng.random() < style.regain_share
        self._start = self._from_end_line if style.keepers else self._after_rebound
        if regained or not style.keepers:
            bounce = pitch.goal - 1 + complex(*rng.normal(0, 2.0, 2))
            pitch.send(self._nearest(self._attackers if regained else self._defenders, bounce), rng.uniform(0.8, 1.4))
        if regained:
            self._start = self._after_steal
        return regained

    def _pass(self, forwards: float) -> bool:
        pitch, style, rng = self._pitch, self._style, self._rng
        if rng.random() < style.stoppage_share and (style.keepers or pitch.ball.real > 0):
            self._stoppage()
            return True
        mates = self._attackers[self._attackers != pitch.holder]
        way = pitch.place[mates] - pitch.ball
        chosen = np.argmax((forwards * way.real - abs(way)) / style.pass_reach_m + rng.gumbel(size=len(mates)))
        kept = rng.random() > style.steal_share
        self._throw(mates[chosen] if kept else self._nearest(self._defenders, pitch.ball + way[chosen]))
        return kept

    def _stoppage(self) -> None:
        """Play free throws, of which the last is missed and regained, or else a throw-in from the side."""
        pitch, rng = self._pitch, self._rng
        self._paces_m_s = rng.uniform(1.2, 2.2, len(pitch.place))
        if len(pitch.place) == len(_FREE_THROW_M) and not self._style.keepers and rng.random() < _FREE_THROW_SHARE:
            pitch.marks[:], pitch.pace_m_s[:], pitch.aim[:] = NOBODY, self._paces_m_s, pitch.goal + _FREE_THROW_M
            for receiver in (0, 1):
                pitch.hold(rng.uniform(5, 10), calm=True)
                pitch.send(pitch.goal, 1.2, self._style.goal_height_m)
                pitch.send(receiver, 1.2)
        else:
            line = complex(pitch.ball.real, np.copysign(pitch.corner.imag + 0.2, pitch.ball.imag))
            self._restart(self._nearest(self._attackers, line), line, self._style.restart_s + rng.uniform(1, 5))

    def _restart(self, taker: int, where: complex, duration_s: float) -> None:
        """Have one player take the ball to a place, and pass it to a team-mate who comes to meet it."""
        pitch, rng = self._pitch, self._rng
        mates, outlet_m = self._attackers[self._attackers != taker], self._style.outlet_m
        receiver = self._nearest(mates, where + complex(*rng.normal(0, 3.0, 2)) + outlet_m)
        self._take_places()
        meeting = complex(outlet_m * rng.lognormal(0, 0.4), rng.normal(-0.4 * where.imag, 3.0))
        meeting = where + meeting * pitch.corner.real / 14
        pitch.aim[taker], pitch.aim[receiver] = where, complex(min(meeting.real, self._front_m), meeting.imag)
        pitch.pace_m_s[taker] = 2.2
        pitch.send(taker, duration_s / 2, lofted=False)
        pitch.hold(duration_s / 2)
        pitch.aim[receiver] += 5
        self._throw(receiver)
        self._paces_m_s[taker] *= 1.1

    def _drive(self, duration_s: float) -> None:
        pitch = self._pitch
        # Keepers are beaten from a distance.
        pitch.aim[pitch.holder] = pitch.goal + (0.4 if self._style.keepers else 0.1) * (pitch.ball - pitch.goal)
        pitch.pace_m_s[pitch.holder], pitch.pace_m_s[pitch.marks == pitch.holder] = self._style.break_m_s, SPRINT_M_S
        pitch.hold(duration_s)

    def _throw(self, receiver: int) -> None:
        pitch = self._pitch
        flight_s = 0.15 + abs(pitch.place[receiver] - pitch.ball) / self._style.pass_m_s
        pitch.send(receiver, flight_s, lofted=self._style.carry_height_m > 0.5 or flight_s > 2.0)

    def _set_paces(self, usual_m_s: float) -> float:
        """Draw the tempo of a possession, and how fast each player runs in it."""
        style, team = self._style, self._pitch.team
        tempo_m_s = usual_m_s * self._rng.lognormal(0, style.tempo_spread)
        self._paces_m_s = np.repeat([style.run_m_s, style.run_back_m_s], team) * (tempo_m_s / style.push_up_m_s) ** 0.6
        self._paces_m_s *= self._rng.lognormal(0, style.runner_spread, 2 * team)
        return tempo_m_s

    def _take_places(self) -> None:
        """Send the attackers to their spots, the defenders to their attackers, and the nearest one to the ball."""
        pitch, style = self._pitch, self._style
        short = complex(min(pitch.ball.real - self._front_m, 0.0), 0.4 * pitch.ball.imag)
        pitch.aim[:] = 0j
        pitch.aim[: pitch.team] = self._spots[self._spot_of] + style.shift * short
        pitch.aim.imag = np.minimum(np.maximum(pitch.aim.imag, 0.3 - pitch.corner.imag), pitch.corner.imag - 0.3)
        if style.keepers:
            pitch.aim[[0, -1]] = np.array([-0.93, 0.93]) * pitch.corner.real + 0.06 * pitch.ball
            if 0 < pitch.holder < pitch.team:
                nearest = np.argmin(abs(pitch.place[self._defenders] - pitch.ball - 1))
                self._marks[self._marks == pitch.holder], self._marks[nearest] = self._marks[nearest], pitch.holder
        pitch.marks[self._defenders], pitch.pace_m_s[:] = self._marks, self._paces_m_s

    def _move_to_spot(self, attacker: int, spot: int) -> None:
        self._spot_of[self._spot_of == spot] = self._spot_of[attacker]
        self._spot_of[attacker] = spot

    def _nearest(self, players: Ints, place: complex) -> int:
        return int(players[np.argmin(abs(self._pitch.place[players] - place))])


def _matched(places: Places, others: Places) -> Ints:
    """Return which of the others each place is paired with, so that the pairs are close."""
    return np.asarray(linear_sum_assignment(abs(places[:, None] - others) ** 2)[1])
