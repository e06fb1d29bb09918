"""The nearest path that keeps a rig's limits: a banded quadratic program, solved in time linear in its length.

    minimise    Σ (p[k] − aim[k])² + bend_cost · Σ (Δ²p[k])²
    subject to  low[k] ≤ p[k] ≤ high[k],   |Δp[k]| ≤ max_step,   |Δ²p[k]| ≤ max_bend

Everything is per knot: a step is speed · h and a bend is acceleration · h², for knots h seconds apart.
"""

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.camera.control.limiter import pan_envelope
from tioc_ros.camera.world.recording import Track, sequence_slices
from tioc_ros.compiled import compiled
from tioc_ros.errors import InputError
from tioc_ros.settings.camera import Limits

_MAX_ITERATIONS = 200
_GAP_SHARE = 1e-5
_GAP_PER_KNOT = 1e-6
_MAX_EXCESS = 1e-7


@compiled
def _differences(path: Floats, rows: Floats) -> None:
    """rows = G path: the n positions, then n − 1 steps, then n − 2 bends."""
    n = len(path)
    for k in range(n):
        rows[k] = path[k]
    for k in range(n - 1):
        rows[n + k] = path[k + 1] - path[k]
    for k in range(n - 2):
        rows[2 * n - 1 + k] = path[k + 2] - 2 * path[k + 1] + path[k]


@compiled
def _factor(weight: Floats, pinned: int, band: Floats) -> None:
    """Factor Gᵀ diag(weight) G as L D Lᵀ, with the first `pinned` knots held. band = (1/D, L's two subdiagonals)."""
    n = band.shape[1]
    band[:] = 0.0
    for k in range(n):
        band[0, k] = weight[k]
    for k in range(n - 1):
        band[0, k] += weight[n + k]
        band[0, k + 1] += weight[n + k]
        band[1, k] -= weight[n + k]
    for k in range(n - 2):
        bend = weight[2 * n - 1 + k]
        band[0, k] += bend
        band[0, k + 1] += 4 * bend
        band[0, k + 2] += bend
        band[1, k] -= 2 * bend
        band[1, k + 1] -= 2 * bend
        band[2, k] = bend
    for k in range(n):
        inverse = 0.0 if k < pinned else 1.0 / max(band[0, k], 1.0)  # Only rounding takes a pivot below 1.
        near, far = band[1, k], band[2, k]
        band[0, k], band[1, k], band[2, k] = inverse, near * inverse, far * inverse
        if k + 1 < n:
            band[0, k + 1] -= near * near * inverse
            band[1, k + 1] -= near * far * inverse
        if k + 2 < n:
            band[0, k + 2] -= far * far * inverse


@compiled
def _solve(band: Floats, force: Floats, move: Floats) -> None:
    """move = (L D Lᵀ)⁻¹ Gᵀ force."""
    n = len(move)
    for k in range(n):
        move[k] = force[k]
    for k in range(n - 1):
        move[k] -= force[n + k]
        move[k + 1] += force[n + k]
    for k in range(n - 2):
        bend = force[2 * n - 1 + k]
        move[k] += bend
        move[k + 1] -= 2 * bend
        move[k + 2] += bend
    for k in range(n - 2):
        move[k + 1] -= band[1, k] * move[k]
        move[k + 2] -= band[2, k] * move[k]
    move[n - 1] -= band[1, n - 2] * move[n - 2]
    following, next_but_one = 0.0, 0.0
    for k in range(n - 1, -1, -1):
        move[k] = move[k] * band[0, k] - band[1, k] * following - band[2, k] * next_but_one
        following, next_but_one = move[k], following


@compiled
def project_path(
    path: Floats, pinned: int, low: Floats, high: Floats, max_step: float, max_bend: float, bend_cost: float
) -> bool:
    """Replace the aim in `path` (3 knots or more) by its projection. The first `pinned` knots stay as they are.

    A primal-dual interior-point method. Returns whether it converged.
    """
    n = len(path)
    m = 3 * n - 3
    work = np.zeros((15, m))
    cost, aim, floor, ceiling, rows, force, weight, change = (
        work[0], work[1], work[2], work[3], work[4], work[5], work[6], work[7]
    )  # fmt: skip
    above, below, push_up, push_down, up_change, down_change = work[8], work[9], work[10], work[11], work[12], work[13]
    move, band = work[14, :n], np.empty((3, n))
    for k in range(n):
        cost[k], aim[k], floor[k], ceiling[k] = 1.0, path[k], low[k], high[k]
    for k in range(n, m):
        is_bend = k >= 2 * n - 1
        cost[k], ceiling[k] = (bend_cost, max_bend) if is_bend else (0.0, max_step)
        floor[k] = -ceiling[k]
    # No move can mend a bound on pinned knots alone, so those bounds must never bind.
    for k in range(pinned):
        floor[k], ceiling[k] = path[k] - 1, path[k] + 1
    for k in range(pinned - 1):
        floor[n + k], ceiling[n + k] = path[k + 1] - path[k] - 1, path[k + 1] - path[k] + 1

    # Mostly the limits do not bind, and one linear solve is the answer.
    _differences(path, rows)
    for k in range(m):
        force[k] = cost[k] * (aim[k] - rows[k])
    _factor(cost, pinned, band)
    _solve(band, force, move)
    for k in range(n):
        path[k] += move[k]
    _differences(path, rows)
    excess = 0.0
    for k in range(m):
        if not floor[k] <= rows[k] <= ceiling[k]:
            excess = max(excess, abs(rows[k] - floor[k]) if rows[k] < floor[k] else rows[k] - ceiling[k], 1e-12)
    if excess == 0.0:
        return True

    for k in range(m):
        least = 0.3 * min(ceiling[k] - floor[k], 1.0)
        above[k], below[k] = max(rows[k] - floor[k], least), max(ceiling[k] - rows[k], least)
        push_up[k], push_down[k] = (0.1 + 10 * excess) / above[k], (0.1 + 10 * excess) / below[k]
    unmet, centring = 1.0 + excess, 0.2
    for _ in range(_MAX_ITERATIONS):
        gap, objective = 0.0, 0.0
        for k in range(m):
            gap += above[k] * push_up[k] + below[k] * push_down[k]
            objective += cost[k] * (rows[k] - aim[k]) ** 2
        enough = _GAP_SHARE * objective + _GAP_PER_KNOT * n
        if gap < enough and unmet < _MAX_EXCESS:
            return True
        # Pressing the gap lower than is needed would only ruin the conditioning.
        target = max(centring * gap, enough / 4) / (2 * m)
        for k in range(m):
            stiff_up, stiff_down = push_up[k] / above[k], push_down[k] / below[k]
            up_change[k] = target / above[k] - stiff_up * (rows[k] - floor[k])
            down_change[k] = target / below[k] - stiff_down * (ceiling[k] - rows[k])
            force[k] = cost[k] * (aim[k] - rows[k]) + push_up[k] + up_change[k] - push_down[k] - down_change[k]
            weight[k] = cost[k] + stiff_up + stiff_down
        _factor(weight, pinned, band)
        _solve(band, force, move)
        _differences(move, change)
        fastest_shrink = 0.99
        for k in range(m):
            up_change[k] -= push_up[k] / above[k] * change[k]
            down_change[k] += push_down[k] / below[k] * change[k]
            reached = rows[k] + change[k]
            slack_shrink = max(1 - (reached - floor[k]) / above[k], 1 - (ceiling[k] - reached) / below[k])
            push_shrink = max(-up_change[k] / push_up[k], -down_change[k] / push_down[k])
            fastest_shrink = max(fastest_shrink, max(slack_shrink, push_shrink))
        length = 0.99 / fastest_shrink
        for k in range(m):
            reached = rows[k] + change[k]
            above[k] += length * (reached - floor[k] - above[k])
            below[k] += length * (ceiling[k] - reached - below[k])
            push_up[k] += length * up_change[k]
            push_down[k] += length * down_change[k]
            rows[k] += length * change[k]
        for k in range(n):
            path[k] += length * move[k]
        unmet *= 1 - length
        centring = min(0.5, max(0.02, (1 - length) ** 2))
    return False


def project_track(track: Track, limits: Limits) -> Track:
    """Return the pan nearest to `track` within `limits`. For an operator's track, no rig can have less error."""
    low_deg, high_deg, max_speed_deg_s, max_accel_deg_s2 = pan_envelope(limits)
    times_s, paths_deg = [], []
    for samples in sequence_slices(track.time_s):
        stamps_s = track.time_s[samples]
        time_s, knot_s = stamps_s, 1.0
        if len(stamps_s) > 2:
            time_s = np.linspace(stamps_s[0], stamps_s[-1], len(stamps_s))
            knot_s = (stamps_s[-1] - stamps_s[0]) / (len(stamps_s) - 1)
        path = track.at(time_s)
        low, high = np.full_like(path, low_deg), np.full_like(path, high_deg)
        if len(path) < 3:
            path = np.clip(np.full_like(path, path.mean()), low, high)
        elif not project_path(path, 0, low, high, max_speed_deg_s * knot_s, max_accel_deg_s2 * knot_s**2, 0.0):
            raise InputError(f"the pan from {stamps_s[0]:.1f} s is too wild to fit to the rig's limits")
        times_s.append(time_s)
        paths_deg.append(path)
    return Track(np.concatenate(times_s), np.concatenate(paths_deg))
