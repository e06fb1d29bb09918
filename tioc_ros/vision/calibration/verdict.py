"""Whether the points vouch for one another. A fit alone cannot tell, as it bends to a wrong point that stands apart."""

from typing import NamedTuple

import numpy as np

from tioc_ros.arrays import Bools, Floats
from tioc_ros.video.picture import Size
from tioc_ros.vision.calibration.homography import SIGNIFICANT, HomographyFit, best_fit, outliers, spread_out

# In variances of a click: the cost of calling a point wrong, and by how much one explanation must beat all others.
_WRONG_COST, _MARGIN = 18.0, 10.0
# Of a point's squared error, at least this share must show in the residuals, or a large one could go unseen.
_LEAST_REDUNDANCY = 0.005
# Coordinates to spare. With fewer, a lens term can hide a wrong point.
_LEAST_FREEDOM = 5
_MOST_SUSPECTS, _MOST_SWAPPED = 8, 2


class Verdict(NamedTuple):
    """How far off each wrong point is, by its index. Unless it `is_sure`, any may be wrong."""

    wrong_m: dict[int, float]
    is_sure: bool


def judge(pixels: Floats, ground_m: Floats, size: Size, fit: HomographyFit, kept: Bools) -> Verdict:
    """Compare the `fit` of the `kept` points with its rivals, in which the least checked points are the wrong ones."""
    if 2 * len(kept) - 8 < _LEAST_FREEDOM:
        return Verdict({}, False)
    fits = [(fit, kept)]
    for rival in _rivals(kept, np.flatnonzero(kept)[fit.redundancies.argsort()[:_MOST_SUSPECTS]].tolist()):
        if rival.sum() >= 4 and spread_out(ground_m[rival]):
            other = best_fit(pixels[rival], ground_m[rival], size)
            # A point that is left out, and yet lies where the others put it, explains nothing.
            if outliers(other, pixels, ground_m, 1)[kept & ~rival].all():
                fits.append((other, rival))
    variance = min(one.variance for one, _ in fits)
    costs = np.array([_cost(one, used, variance) for one, used in fits])
    best, used = fits[costs.argmin()]
    is_checked = best.freedom >= _LEAST_FREEDOM and best.redundancies.min() >= _LEAST_REDUNDANCY
    is_sure = (costs < costs.min() + _MARGIN).sum() == 1
    is_sure = is_sure and (not used.all() or is_checked)
    errors_m = best.errors_m(pixels, ground_m)
    return Verdict({int(index): float(errors_m[index]) for index in np.flatnonzero(~used) if is_sure}, bool(is_sure))


def _rivals(kept: Bools, suspects: list[int]) -> list[Bools]:
    """Leave out one more point, take one back, or both."""
    indices, out = np.arange(len(kept)), np.flatnonzero(~kept)
    taken_back = [kept | (indices == index) for index in out] if len(out) <= _MOST_SWAPPED else []
    return taken_back + [one & (indices != index) for one in (kept, *taken_back) for index in suspects]


def _cost(fit: HomographyFit, used: Bools, variance: float) -> float:
    terms = 2 * used.sum() - fit.freedom
    return float(fit.sum_of_squares / variance + SIGNIFICANT * terms + _WRONG_COST * (~used).sum())
