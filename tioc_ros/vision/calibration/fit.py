"""Fitting the wide camera's view to clicked points, and finding those that were clicked or typed wrongly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tioc_ros.arrays import Bools, Floats
from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault
from tioc_ros.video.picture import Size
from tioc_ros.vision.calibration.homography import (
    BARREL,
    CLICK_NOISE_RADII,
    CYLINDER,
    OFF_RADII,
    SIGNIFICANT,
    HomographyFit,
    best_fit,
    linear_homography,
    outliers,
    spread_out,
)
from tioc_ros.vision.calibration.points import CourtPoints
from tioc_ros.vision.calibration.verdict import Verdict, judge
from tioc_ros.vision.view import Panorama, View

MIN_POINTS = 4
MAX_POINTS = 500
# Wrong points are left out only if this many, and this share, remain to vouch for one another.
MIN_KEPT = 6
MIN_KEPT_SHARE = 0.7
USUAL_FOCAL_RADII = 1.2
# A right point is taken for a wrong one at most this often.
_CHANCE = 0.005
_SAMPLES = 120
_FEW_POINTS = 9


@dataclass(frozen=True)
class Calibration:
    """The fitted view, each point's error on the floor, and which points were kept as inliers."""

    view: View
    points: CourtPoints
    errors_m: Floats
    kept: Bools
    fit: HomographyFit

    @cached_property
    def verdict(self) -> Verdict:
        size = self.view.size
        return judge(self.points.pixels_in(size), self.points.ground_m, size, self.fit, self.kept)

    def doubt(self) -> Fault | None:
        """Return why the points cannot be said to fit, if so."""
        if not self.verdict.is_sure and self.kept.all():
            return Code.POINTS_UNCHECKED.fault(name=self.points.name)
        return Code.POINTS_LEFT_OUT.fault(points=text) if (text := self._name_wrong()) else None

    def left_out(self) -> str:
        """Name the points that the view does without, if there are any."""
        return "" if self.kept.all() else self._name_wrong()

    def _name_wrong(self) -> str:
        wrong, is_sure = self.verdict
        if not is_sure:
            return f"{self.points.name}: a point is wrong, but it takes more to tell which"
        named = ", ".join(
            "point {} (x {:.4g}, y {:.4g}) is {:.1f} m off".format(index + 1, *self.points.ground_m[index], error_m)
            for index, error_m in wrong.items()
        )
        return named and f"{self.points.name}: the others disagree: {named}"

    def describe(self) -> str:
        errors_m, (x_m, y_m, height_m) = self.errors_m[self.kept], self.view.position_m
        count, error = len(errors_m), f"error {np.sqrt(np.mean(errors_m**2)):.2f} m RMS, at most {errors_m.max():.2f} m"
        if count == MIN_POINTS:
            error = "which always fit: add more to see the error"
        lens = "lens distortion corrected" if self.view.lens.k1 else "no lens distortion found"
        if isinstance(self.view.lens, Panorama):
            lens = "a panorama"
        if count < BARREL.needed_points:
            lens = "too few to measure the lens"
        return f"{count} points, {error}; {lens}; camera near x {x_m:.1f}, y {y_m:.1f} m, {height_m:.1f} m up"


def calibrate(points: CourtPoints, size: Size) -> Calibration:
    """Fit the view for a picture of `size`, leaving out a few outliers. Raise InputError if the points disagree."""
    try:
        pixels = points.pixels_in(size)
        _check_layout(pixels, points.ground_m, size)
        fit, kept = _robust_fit(pixels, points.ground_m, size)
        return Calibration(_upright_view(fit), points, fit.errors_m(pixels, points.ground_m), kept, fit)
    except InputError as error:
        raise InputError(f"{points.name}: {error}") from error


def _check_layout(pixels: Floats, ground_m: Floats, size: Size) -> None:
    if not MIN_POINTS <= len(pixels) <= MAX_POINTS:
        raise InputError(f"it takes from {MIN_POINTS} to {MAX_POINTS} points, not {len(pixels)}")
    # A corner just out of the picture can be placed by eye.
    outside = np.flatnonzero((abs(pixels - size.centre_px) > 0.6 * np.array(size)).any(axis=1))
    if len(outside):
        u_px, v_px = pixels[outside[0]]
        raise InputError(f"point {outside[0] + 1}, at pixel ({u_px:g}, {v_px:g}), is outside the {size} picture")
    if np.ptp(pixels, axis=0).max() < 0.05 * size.radius_px:
        raise Code.LANDMARKS_BUNCHED.error(
            cause="the points are too close together in the picture; u_px and v_px are pixels, not fractions"
        )
    for where, places in (("on the floor", ground_m), ("in the picture", pixels)):
        if not spread_out(places):
            raise Code.LANDMARKS_BUNCHED.error(
                cause=f"the points are degenerate {where}: it takes four with no three on or near one line"
            )


def _robust_fit(pixels: Floats, ground_m: Floats, size: Size) -> tuple[HomographyFit, Bools]:
    whole, everyone = best_fit(pixels, ground_m, size), np.ones(len(pixels), bool)
    if whole.residuals_radii(pixels, ground_m).max() < OFF_RADII / 2:
        return whole, everyone
    fit, kept = _Consensus(pixels, ground_m, size).best() or (whole, everyone)
    if kept.sum() >= max(MIN_KEPT, MIN_KEPT_SHARE * len(kept)) and not outliers(fit, pixels, ground_m, 2)[kept].any():
        return fit, kept
    if not outliers(whole, pixels, ground_m, 2).any():
        return whole, everyone
    raise Code.LANDMARKS_DISAGREE.error(
        cause="the points disagree; "
        "check the court's size and that no two are swapped, or add more to single out the wrong ones"
    )


class _Consensus:
    """The search for the inliers: RANSAC over several lenses, then refits."""

    def __init__(self, pixels: Floats, ground_m: Floats, size: Size) -> None:
        self._pixels, self._ground_m, self._size = pixels, ground_m, size
        self._fits: dict[bytes, HomographyFit] = {}

    def best(self) -> tuple[HomographyFit, Bools] | None:
        settled = [kept for kept in map(self._settled, self._guesses()) if self._enough(kept)]
        if not settled:
            return None
        kept = min(settled, key=self._cost)
        for index in sorted(np.flatnonzero(~kept), key=self._misses(kept).__getitem__):
            more = kept | (np.arange(len(kept)) == index)
            # Fisher's F test, which for the two coordinates of one point has this closed form.
            rest = self._fit(kept)
            ratio = rest.variance * rest.freedom / max(self._fit(more).sum_of_squares, 1e-12)
            if ratio ** (rest.freedom / 2) < _CHANCE:
                break
            kept = more
        return self._fit(kept), kept

    def _guesses(self) -> Iterator[Bools]:
        count, random = len(self._pixels), np.random.default_rng(0)
        if count <= _FEW_POINTS:
            yield from ~np.eye(count, dtype=bool)
        samples, found = random.random((_SAMPLES, count)).argsort()[:, :MIN_POINTS], []
        for lens in (model.kind(self._size, *terms) for model in (BARREL, CYLINDER) for terms in model.starts):
            candidates = HomographyFit(
                lens, linear_homography(lens.rays(self._pixels)[samples], self._ground_m[samples])
            )
            # These lenses are only near the true one, so the test is loose.
            misses = np.minimum(candidates.residuals_radii(self._pixels, self._ground_m) / (4 * OFF_RADII), 1)
            found.append(misses[misses.sum(axis=1).argmin()])
        yield from (misses < 1 for misses in sorted(found, key=np.sum)[:4])

    def _settled(self, kept: Bools) -> Bools:
        """Refit to the inliers and choose them again, a few times, so that they settle."""
        for _ in range(4):
            if self._enough(kept):
                leeway = max(1.0, 3 * float(np.median(self._misses(kept)[kept])) / OFF_RADII)
                kept = ~outliers(self._fit(kept), self._pixels, self._ground_m, min(leeway, 2))
        return kept

    def _cost(self, kept: Bools) -> float:
        fit = self._fit(kept)
        term_cost = SIGNIFICANT * CLICK_NOISE_RADII**2
        return float(
            fit.sum_of_squares + (~kept).sum() * (2 * OFF_RADII) ** 2 + (2 * kept.sum() - fit.freedom) * term_cost
        )

    def _enough(self, kept: Bools) -> bool:
        return bool(kept.sum() > MIN_POINTS and spread_out(self._ground_m[kept]))

    def _misses(self, kept: Bools) -> Floats:
        return self._fit(kept).residuals_radii(self._pixels, self._ground_m)

    def _fit(self, kept: Bools) -> HomographyFit:
        if (key := kept.tobytes()) not in self._fits:
            self._fits[key] = best_fit(self._pixels[kept], self._ground_m[kept], self._size)
        return self._fits[key]


def _upright_view(fit: HomographyFit) -> View:
    """Extend the floor's homography to 3D, with the focal length that makes its axes orthogonal and equally long."""
    focal = USUAL_FOCAL_RADII * np.geomspace(1 / 8, 16, 2000)
    to_camera = np.stack([1 / focal, 1 / focal, np.ones_like(focal)], axis=1)
    along, across = to_camera * fit.homography[:, 0], to_camera * fit.homography[:, 1]
    lengths = np.linalg.norm(along, axis=1), np.linalg.norm(across, axis=1)
    skew = ((along * across).sum(axis=1) / (lengths[0] * lengths[1])) ** 2 + np.log(lengths[0] / lengths[1]) ** 2
    # Seen from straight above, every focal length fits.
    best = np.argmin(skew + 1e-5 * np.log(focal / USUAL_FOCAL_RADII) ** 2)
    up = np.cross(along[best], across[best]) / np.sqrt(lengths[0][best] * lengths[1][best]) / to_camera[best]
    view = View(fit.lens, np.insert(fit.homography, 2, up, axis=1))
    if view.position_m[2] <= 0:
        raise Code.LANDMARKS_MIRRORED.error()
    return view
