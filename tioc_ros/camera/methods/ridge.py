"""Ridge regression of a forecast, whose later horizons are unknown near the end of a sequence."""

import numpy as np

from tioc_ros.arrays import Floats


def ridge(inputs: Floats, targets: Floats, penalty: Floats) -> Floats:
    """Return weights, (terms, ..., horizons), from `inputs` (n, terms) to `targets` (n, ..., horizons).

    They minimise the square error plus Σ penalty · weight², at each horizon over the targets that are not NaN.
    """
    gram, weights = inputs.T @ inputs + np.diag(penalty), []
    for wanted in np.moveaxis(targets, -1, 0):
        unknown = inputs[np.isnan(wanted).any(axis=tuple(range(1, wanted.ndim)))]
        weights.append(np.linalg.solve(gram - unknown.T @ unknown, inputs.T @ np.nan_to_num(wanted)))
    return np.stack(weights, axis=-1)
