"""Least-squares fits of the floor's homography and the lens, to points with no outliers."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from tioc_ros.arrays import Bools, Floats
from tioc_ros.video.picture import Size
from tioc_ros.vision.view import Lens, Panorama, SphericalPanorama

# The error of a careful click, in radii (half diagonals of the picture): 1.1 px at 1080p.
CLICK_NOISE_RADII = 0.001
# How many times the noise's variance a lens term must explain.
SIGNIFICANT = 12.0
UNSEEN_RADII = 3.0
# A point is off only if it is so both on the floor and in the picture: far away, one pixel is much floor.
OFF_M = 0.5
OFF_RADII = 0.005


class LensModel(NamedTuple):
    kind: type[Lens]
    needed_points: int
    starts: list[tuple[float, ...]]
    """Initial values of the lens's parameters, one tuple for each start of the search."""


_BARRELS = (0.0, -0.15, -0.3, -0.5, -0.8, -1.2, -1.8)
_TURNS_AND_HORIZONS: list[tuple[float, ...]] = list(product((0.7, 1.1, 1.5, 2.0, 2.8), (-0.35, -0.15, 0.05)))
PINHOLE = LensModel(Lens, 4, [()])
BARREL = LensModel(Lens, 6, [(k1,) for k1 in _BARRELS])
CYLINDER = LensModel(Panorama, 7, _TURNS_AND_HORIZONS)
_RICHER = (
    BARREL,
    LensModel(Lens, 10, [(k1, 0.0) for k1 in _BARRELS]),
    CYLINDER,
    LensModel(SphericalPanorama, 7, _TURNS_AND_HORIZONS),
)


class HomographyFit(NamedTuple):
    """A lens and a view of the floor. `freedom` counts the points' coordinates less the fitted parameters."""

    lens: Lens
    homography: Floats
    """Maps (x_m, y_m, 1) to the lens's rays. (3, 3), or (candidates, 3, 3) during RANSAC."""
    sum_of_squares: float = 0.0
    freedom: int = 0
    redundancies: Floats = np.empty(0)
    """For each point, the least share of its squared error that shows in the residuals, over all directions."""

    def offsets_radii(self, pixels: Floats, ground_m: Floats) -> Floats:
        seen = self.lens.pixels(_homogeneous(ground_m) @ np.swapaxes(self.homography, -1, -2))
        return np.nan_to_num((seen - pixels) / self.lens.size.radius_px, nan=UNSEEN_RADII)

    def residuals_radii(self, pixels: Floats, ground_m: Floats) -> Floats:
        return np.asarray(np.linalg.norm(self.offsets_radii(pixels, ground_m), axis=-1))

    def errors_m(self, pixels: Floats, ground_m: Floats) -> Floats:
        floor = self.lens.rays(pixels) @ np.linalg.pinv(self.homography).T
        return np.asarray(np.linalg.norm(floor[:, :2] / floor[:, 2:] - ground_m, axis=1))

    @property
    def variance(self) -> float:
        return max(self.sum_of_squares / max(self.freedom, 1), CLICK_NOISE_RADII**2)


def outliers(fit: HomographyFit, pixels: Floats, ground_m: Floats, leeway: float) -> Bools:
    misses = fit.residuals_radii(pixels, ground_m)
    return ((misses > leeway * OFF_RADII) & (fit.errors_m(pixels, ground_m) > OFF_M)) | (misses > 1)


def best_fit(pixels: Floats, ground_m: Floats, size: Size) -> HomographyFit:
    """Fit a pinhole, then lenses with more parameters. Keep one of those only if it fits significantly better."""
    best = _fit(pixels, ground_m, size, PINHOLE)
    for model in _RICHER:
        if len(pixels) >= model.needed_points and best.sum_of_squares > SIGNIFICANT * CLICK_NOISE_RADII**2:
            richer = _fit(pixels, ground_m, size, model)
            terms = max(best.freedom - richer.freedom, 1)
            if best.sum_of_squares - richer.sum_of_squares > SIGNIFICANT * richer.variance * terms:
                best = richer
    return best


def _fit(pixels: Floats, ground_m: Floats, size: Size, model: LensModel) -> HomographyFit:
    """Minimise the reprojection error in pixels, starting from the best direct linear transform (DLT)."""
    lenses = {terms: model.kind(size, *terms) for terms in model.starts}
    starts = {
        terms: HomographyFit(lens, linear_homography(lens.rays(pixels), ground_m)) for terms, lens in lenses.items()
    }
    terms = min(starts, key=lambda terms: (starts[terms].offsets_radii(pixels, ground_m) ** 2).sum())
    normaliser = _normaliser(ground_m)
    linear = (starts[terms].homography @ np.linalg.inv(normaliser)).ravel()
    # A homography's scale means nothing, so it moves only square to itself.
    directions = np.linalg.svd(linear[None])[2][1:]

    def unpack(steps: Floats) -> HomographyFit:
        return HomographyFit(model.kind(size, *steps[8:]), (linear + steps[:8] @ directions).reshape(3, 3) @ normaliser)

    found = least_squares(
        lambda steps: unpack(steps).offsets_radii(pixels, ground_m).ravel(),
        np.append(np.zeros(8), terms),
        max_nfev=15,
        ftol=1e-3,
    )
    # Each point's 2 x 2 block of the hat matrix, Q Q', says how closely the fit follows that point.
    basis = np.linalg.qr(found.jac)[0].reshape(len(pixels), 2, -1)
    redundancies = 1 - np.linalg.norm(basis, ord=2, axis=(1, 2)) ** 2
    return HomographyFit(*unpack(found.x)[:2], 2 * found.cost, 2 * len(pixels) - len(found.x), redundancies)


def linear_homography(rays: Floats, ground_m: Floats) -> Floats:
    """Return the DLT homography, (..., 3, 3), from (..., points, 2) places to (..., points, 3) rays in front."""
    normaliser = _normaliser(ground_m.reshape(-1, 2))
    places = _homogeneous(ground_m) @ normaliser.T
    found = np.linalg.svd(_linear_system(places, rays), full_matrices=False)[2][..., -1, :]
    found = found.reshape(*rays.shape[:-2], 3, 3)
    ahead = np.einsum("...ni,...ij,...nj->...", rays, found, places)
    return np.asarray(np.where(ahead < 0, -1, 1)[..., None, None] * found @ normaliser)


def spread_out(places: Floats) -> bool:
    """Whether the points are in general position, so that they determine a homography."""
    scaled = _homogeneous(places) @ _normaliser(places).T
    strengths = np.linalg.svd(_linear_system(scaled, scaled), compute_uv=False)
    return bool(strengths[7] > 0.01 * strengths[0])


def _homogeneous(places: Floats) -> Floats:
    return np.concatenate([places, np.ones_like(places[..., :1])], axis=-1)


def _normaliser(places: Floats) -> Floats:
    centre = places.mean(axis=0)
    spread = max(float(np.sqrt(np.mean((places - centre) ** 2))), 1e-9)
    return np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, spread]]) / spread


def _linear_system(source: Floats, target: Floats) -> Floats:
    """Return A such that A h = 0 for the homography H with target x H source = 0."""
    crossed = np.cross(target[..., None, :], np.eye(3))
    return (crossed[..., None] * source[..., None, None, :]).reshape(*source.shape[:-2], -1, 9)
