"""Places on the field."""

import numpy as np

from tioc_ros.arrays import Bools, Floats
from tioc_ros.settings.camera import Court

# Wide enough for a player who steps out, too narrow for the benches.
COURT_MARGIN_M = 0.5
_GOAL_AREA_SHARE = 0.12


def past_lines_m(x_m: Floats | float, y_m: Floats | float, length_m: float, width_m: float) -> tuple[Floats, Floats]:
    """Return how far places are past the nearer end line and the nearer side line; negative is inside."""
    return np.abs(x_m - length_m / 2) - length_m / 2, np.abs(y_m - width_m / 2) - width_m / 2


def on_court(places_m: Floats, court: Court, margin_m: float = COURT_MARGIN_M) -> Bools:
    """Return which of the rows, each starting x_m, y_m, lie within `margin_m` of the court."""
    past_m = past_lines_m(places_m[..., 0], places_m[..., 1], court.length_m, court.width_m)
    return np.asarray(np.maximum(*past_m) <= margin_m)


def has_keepers(court: Court) -> bool:
    """Return whether a field is too long for basketball or volleyball, and so is one with goals."""
    return court.length_m >= 35.0


def in_goal_area(places_m: Floats, court: Court) -> Bools:
    """Return which of the rows, each starting x_m, y_m, lie where a keeper stands: near the middle of an end line."""
    past_end_m, _ = past_lines_m(places_m[:, 0], places_m[:, 1], court.length_m, court.width_m)
    return np.asarray(np.hypot(past_end_m, places_m[:, 1] - court.width_m / 2) < _GOAL_AREA_SHARE * court.length_m)
