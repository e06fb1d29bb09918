"""The lattice of pan angles and speeds, and the two cameras' decision processes on it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Bools, Floats, Ints
from tioc_ros.camera.world.recording import PRESENCE_SIZE
from tioc_ros.game import Features, Game, Process
from tioc_ros.settings.camera import Limits

FEATURE_COUNT = 4 + 2 * PRESENCE_SIZE
MAX_LEARNER_CELLS = 10


class Reach(NamedTuple):
    """What the learner may do: its top speed in cells per tick, and by how many it may change that per tick."""

    speed_cells: int
    accel_cells: int


class Moves(NamedTuple):
    """A camera's states, as the angle's index and the speed that led there, and which may follow which."""

    angle: Ints
    speed: Ints
    allowed: Bools


def speed_class(move_cells: Ints, class_cells: float, speeds: int) -> Ints:
    """Return the class of each move, from -(speeds // 2), fast to the left, to speeds // 2."""
    return np.asarray(np.clip(np.rint(move_cells / class_cells), -(speeds // 2), speeds // 2), dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Lattice:
    """Angles `cell_deg` apart, a step every `tick_s`, and the moves that the operator made.

    An operator's state is angle × speeds + class, where the class bins the last move into `class_cells` cells each.
    `operator_moves`, (speeds, 2 longest + 1), tells which moves, from -longest to longest cells, follow each class.
    """

    centre_deg: float
    cell_deg: float
    angles: int
    tick_s: float
    class_cells: float
    operator_moves: Bools

    @property
    def speeds(self) -> int:
        return len(self.operator_moves)

    @property
    def longest_move_cells(self) -> int:
        return int(self.operator_moves.shape[1] // 2)

    def offset_deg(self, angle: Ints) -> Floats:
        """Return θ, the pan in degrees from the lattice's centre, for these angle indices."""
        return np.asarray((angle - (self.angles - 1) / 2) * self.cell_deg)

    def operator_state(self, angle: Ints, move_cells: Ints) -> Ints:
        return angle * self.speeds + speed_class(move_cells, self.class_cells, self.speeds) + self.speeds // 2

    @cached_property
    def operator(self) -> Moves:
        angle, row = np.divmod(np.arange(self.angles * self.speeds), self.speeds)
        state, column = np.nonzero(self.operator_moves[row])
        move = column - self.longest_move_cells
        inside = (angle[state] + move >= 0) & (angle[state] + move < self.angles)
        allowed = np.zeros((len(angle), len(angle)), dtype=bool)
        allowed[state[inside], self.operator_state(angle[state] + move, move)[inside]] = True
        # At the lattice's edge, and in a class that was never seen, the camera stops.
        stuck = np.flatnonzero(~allowed.any(axis=1))
        allowed[stuck, self.operator_state(angle[stuck], 0 * stuck)] = True
        return Moves(angle, row - self.speeds // 2, allowed)

    def reach(self, limits: Limits) -> Reach:
        """Return the most whole cells within the limits, but at least one, and no faster than the operator."""
        speed = math.floor(limits.max_speed_deg_s * self.tick_s / self.cell_deg + 1e-9)
        accel = math.floor(limits.max_accel_deg_s2 * self.tick_s**2 / self.cell_deg + 1e-9)
        return Reach(max(1, min(speed, self.longest_move_cells, MAX_LEARNER_CELLS)), max(1, accel))

    def learner(self, limits: Limits) -> Moves:
        """Return the learner's moves. Its states hold its exact speed in cells, which a limit on acceleration needs."""
        top, accel = self.reach(limits)
        angle, speed = np.divmod(np.arange(self.angles * (2 * top + 1)), 2 * top + 1)
        speed -= top
        allowed = (angle - angle[:, None] == speed) & (abs(speed - speed[:, None]) <= accel)
        while not (can_brake := allowed.any(axis=1)).all():
            angle, speed, allowed = angle[can_brake], speed[can_brake], allowed[np.ix_(can_brake, can_brake)]
        return Moves(angle, speed, allowed)

    def learner_pan_deg(self, limits: Limits) -> Floats:
        """Return the pan of each of the learner's states."""
        return self.centre_deg + self.offset_deg(self.learner(limits).angle)

    @cached_property
    def basis(self) -> Floats:
        """[θ, θ², θ̇, θ̇²] of each of the operator's states, in degrees and seconds."""
        pan_deg = self.offset_deg(self.operator.angle)
        speed_deg_s = self.operator.speed * (self.class_cells * self.cell_deg / self.tick_s)
        return np.column_stack([pan_deg, pan_deg**2, speed_deg_s, speed_deg_s**2])

    def features(self, presence: Floats) -> Features:
        """Return the paper's φ = [θ, θ², θ̇, θ̇², θX, θ̇X], for X (steps, 14).

        Σ θ̇X is summed by parts, as -Σ θẊ. That holds the true speed, where a class would let the adversary match the
        moments by creeping within it. The terms at the ends are left out, since the play goes on past them.
        """
        mixing = np.zeros((len(presence), FEATURE_COUNT, 4))
        mixing[:, :4] = np.eye(4)
        mixing[:, 4:-PRESENCE_SIZE, 0] = presence
        if len(presence) > 1:
            mixing[:, -PRESENCE_SIZE:, 0] = -np.gradient(presence, self.tick_s, axis=0)
        return Features(self.basis, mixing)

    def game(self, limits: Limits) -> Game:
        """Return the game with loss (θ - θ')². Both cameras may start anywhere."""
        learner = self.learner(limits)
        pan_deg, speed = self.offset_deg(learner.angle), learner.speed
        # With the products, the solver tells apart the few paths that a cold player mixes.
        products = self.basis[:, :1] * self.basis[:, 1:3]
        coordinates = np.column_stack([pan_deg, speed, pan_deg**2, pan_deg * speed, speed**2])
        return Game(
            Process.from_successors(self.operator.allowed, coordinates=np.column_stack([self.basis, products])),
            Process.from_successors(learner.allowed, coordinates=coordinates),
            (self.basis[:, :1] - pan_deg) ** 2,
        )
