"""Simulated tactics of a game across a net, one rally after another."""

import numpy as np

from tioc_ros.camera.simulator.motion import Pitch

_RETURN_SHARE = 0.62
# Each touch of a side: how far from the net the ball comes down, as shares of a half, its flight and its height.
_TOUCHES = (((0.35, 0.9), 0.9, 0.8), ((0.08, 0.3), 1.4, 2.2), ((0.06, 0.2), 1.3, 3.0))


class Rally:
    """Plays rallies on a pitch. The side that is about to play the ball is on the left."""

    def __init__(self, pitch: Pitch) -> None:
        self._pitch = pitch
        spots = np.array(pitch.style.spots_m, complex)
        spots = np.resize(np.r_[spots, spots[spots.imag != 0].conj()], pitch.team) - pitch.corner.real
        self._spots = np.r_[spots, -spots[::-1]]
        pitch.place[:] = self._spots

    def play(self) -> None:
        """Play a serve from behind the end line, and three touches a side until the ball is down."""
        pitch, rng = self._pitch, self._pitch.rng
        pitch.aim[:], pitch.pace_m_s[:] = self._spots, 1.5
        server = int(np.argmin(pitch.place.real))
        pitch.aim[server] = complex(-pitch.corner.real - 1.5, rng.uniform(-0.8, 0.8) * pitch.corner.imag)
        pause_s = pitch.style.restart_s * rng.uniform(0.7, 1.4)
        pitch.send(server, 0.6 * pause_s, lofted=False)
        pitch.hold(0.4 * pause_s, calm=True)
        pitch.send(pitch.ball + 0.5, 0.8, 2.8)
        pitch.pace_m_s[:], return_share = pitch.style.cut_m_s, 0.85
        pitch.turn_round()
        while rng.random() < return_share:
            for depths, flight_s, height_m in _TOUCHES:
                self._touch(depths, flight_s, height_m)
            pitch.turn_round()
            return_share = _RETURN_SHARE
        self._touch((0.2, 1.1), 0.9, 0.11)
        if rng.random() < 0.75:  # The ball was in, so the other side serves.
            pitch.turn_round()

    def _touch(self, depths: tuple[float, float], flight_s: float, height_m: float) -> None:
        pitch, rng = self._pitch, self._pitch.rng
        to = complex(-rng.uniform(*depths) * pitch.corner.real, rng.uniform(-0.8, 0.8) * pitch.corner.imag)
        pitch.aim[:] = self._spots + 0.25j * to.imag
        pitch.aim[: pitch.team] += 0.25 * (to - pitch.aim[: pitch.team])
        pitch.aim[np.argmin(abs(pitch.place[: pitch.team] - to))] = to
        pitch.send(to, flight_s * rng.uniform(0.9, 1.2), height_m)
