"""Fit the lattice to an operator and a rig, and put demonstrations on it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Floats, Ints
from tioc_ros.camera.methods.paper.lattice import Lattice, speed_class
from tioc_ros.camera.world.recording import Track
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Limits
from tioc_ros.settings.paper import Paper

TICK_RANGE_S = (0.1, 1.0)
# Cells left free beyond the operator's pans, on each side, when the cell is fitted.
MARGIN_CELLS = 1
# The classes of speed span this share of the moves, so that one jolt of the tripod cannot stretch them.
CLASSED_SHARE = 0.995


class LatticePath(NamedTuple):
    """A pan on the lattice: each tick's time, the angle's index, and the move that led there."""

    time_s: Floats
    angle: Ints
    move_cells: Ints


def tick_times_s(first_s: float, last_s: float, tick_s: float) -> Floats:
    """Return at least two ticks, from `first_s` to within half a tick of `last_s`."""
    return np.asarray(first_s + tick_s * np.arange(max(2, round((last_s - first_s) / tick_s) + 1)))


def fit_lattice(pans: Sequence[Track], limits: Limits, paper: Paper) -> tuple[Lattice, list[LatticePath]]:
    """Return a lattice that holds every pan, with the operator's moves counted, and each pan's path on it."""
    centre_deg, cell_deg = _fit_range(np.concatenate([pan.pan_deg for pan in pans]), paper)
    tick_s = paper.tick_s or _fit_tick_s(cell_deg, limits)
    paths = []
    for pan in pans:
        time_s = tick_times_s(pan.time_s[0], pan.time_s[-1], tick_s)
        place = np.rint((pan.at(time_s) - centre_deg) / cell_deg + (paper.angles - 1) / 2)
        # The range was checked: this only settles a pan exactly on its edge.
        angle = np.clip(place, 0, paper.angles - 1).astype(np.int64)
        paths.append(LatticePath(time_s, angle, np.diff(angle, prepend=2 * angle[0] - angle[1])))
    before = np.concatenate([path.move_cells[:-1] for path in paths])
    after = np.concatenate([path.move_cells[1:] for path in paths])
    class_cells = max(1.0, float(np.quantile(abs(after), CLASSED_SHARE)) / (paper.speeds / 2))
    # Symmetric: what was done at one angle may be done at any, mirrored, and backwards in time. Rest is always allowed.
    before, after = np.r_[0, before, -before, after, -after], np.r_[0, after, -after, before, -before]
    moves = np.zeros((paper.speeds, 2 * after.max() + 1), dtype=bool)
    moves[speed_class(before, class_cells, paper.speeds) + paper.speeds // 2, after + after.max()] = True
    return Lattice(centre_deg, cell_deg, paper.angles, tick_s, class_cells, moves), paths


def _fit_range(pan_deg: Floats, paper: Paper) -> tuple[float, float]:
    low_deg, high_deg = float(pan_deg.min()), float(pan_deg.max())
    centre_deg = (low_deg + high_deg) / 2 if paper.centre_deg is None else paper.centre_deg
    span_deg = 2 * max(high_deg - centre_deg, centre_deg - low_deg)
    cell_deg = paper.cell_deg or max(1.0, span_deg / (paper.angles - 1 - 2 * MARGIN_CELLS))
    if span_deg > paper.angles * cell_deg:
        raise InputError(
            f"the operator pans from {low_deg:.1f} to {high_deg:.1f} deg, past a lattice of {paper.angles} cells of "
            f"{cell_deg:g} deg about {centre_deg:.1f}: raise paper.angles to {math.ceil(span_deg / cell_deg)}, "
            "or leave paper.cell_deg unset"
        )
    return centre_deg, cell_deg


def _fit_tick_s(cell_deg: float, limits: Limits) -> float:
    """Return the shortest tick at which top speed is whole cells per tick, and one cell per tick² is allowed."""
    shortest_s = max(TICK_RANGE_S[0], math.sqrt(cell_deg / limits.max_accel_deg_s2))
    cell_s = cell_deg / limits.max_speed_deg_s
    return min(math.ceil(shortest_s / cell_s - 1e-9) * cell_s, TICK_RANGE_S[1])


def presence_at(ticks_s: Floats, tick_s: float, time_s: Floats, presence: Floats) -> Floats:
    """Return (ticks, 14): each tick's mean presence vector, where a frame holds until halfway to the next."""
    edges_s = np.r_[ticks_s - tick_s / 2, ticks_s[-1] + tick_s / 2] - time_s[0]
    starts_s = np.r_[0, (time_s[1:] - time_s[0] + time_s[:-1] - time_s[0]) / 2]
    areas = np.zeros(presence.shape)
    np.cumsum(presence[:-1] * np.diff(starts_s)[:, None], axis=0, out=areas[1:])
    frame = np.maximum(np.searchsorted(starts_s, edges_s) - 1, 0)
    area = areas[frame] + presence[frame] * (edges_s - starts_s[frame])[:, None]
    return np.asarray(np.diff(area, axis=0) / tick_s)
