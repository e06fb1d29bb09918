"""The sports, as data: how many play, the field's size, its lines, and the landmarks that a user can click.

Fields are symmetric, so only the far left quarter is given, without its outline. A place is (x, y) in metres, measured
as the rules do, so that it holds on a field of any size: x from the end line or, if negative, back from the half-way
line; y from the field's long axis, or SIDE for the side line.
"""

import math
from dataclasses import dataclass

Place = tuple[float, float]
SIDE = math.inf
_FOOT_M = 0.3048


@dataclass(frozen=True)
class Standard:
    """One rule book's field. In a landmark's name, {side} becomes near or far, and {end} left or right."""

    length_m: float
    width_m: float
    centre_circle_radius_m: float
    lines: list[list[Place]]
    landmarks: dict[str, Place]


@dataclass(frozen=True)
class Goal:
    """A goal, or a basket's backboard. Play within `set_play_m` of that end is an attack on it."""

    from_end_m: float
    width_m: float
    height_m: float
    set_play_m: float


@dataclass(frozen=True)
class Ball:
    diameter_m: float
    usual_height_m: float

    @property
    def rolls(self) -> bool:
        return self.usual_height_m < self.diameter_m


@dataclass(frozen=True)
class Sport:
    """A sport: how many play, and its fields by rule book. The first of `standards` gives the default size."""

    players: int
    standards: dict[str, Standard]
    ball: Ball
    goal: Goal | None = None
    own_halves: bool = False
    """Whether each team keeps to its own half, as across a net."""

    @property
    def length_m(self) -> float:
        return next(iter(self.standards.values())).length_m

    @property
    def width_m(self) -> float:
        return next(iter(self.standards.values())).width_m


def _arc(centre: Place, radius_m: float, to_deg: float = 90.0) -> list[Place]:
    """Return points on an arc, from the point nearest the half-way line round towards the side line."""
    angles = (math.radians(to_deg) * step / 12 for step in range(13))
    return [(centre[0] + radius_m * math.cos(angle), centre[1] + radius_m * math.sin(angle)) for angle in angles]


def _box(depth_m: float, width_m: float) -> list[Place]:
    return [(depth_m, 0), (depth_m, width_m / 2), (0, width_m / 2)]


def _goal_arc(post_m: float, radius_m: float) -> list[Place]:
    return [(radius_m, 0), *_arc((0, post_m), radius_m)]


def _basketball(size_m: Place, lane_m: Place, circle_m: float, basket_m: float, three_points_m: Place) -> Standard:
    """`lane_m` is depth and width. `three_points_m` is the line's distance from the basket, ahead and in the corner."""
    (depth_m, width_m), (arc_m, corner_m) = lane_m, three_points_m
    three_points = [*_arc((basket_m, 0), arc_m, math.degrees(math.asin(corner_m / arc_m))), (0, corner_m)]
    landmarks = {
        "{side} end of the {end} free-throw line": (depth_m, width_m / 2),
        "{side} side of the {end} lane, at the end line": (0, width_m / 2),
    }
    return Standard(*size_m, circle_m, [_box(*lane_m), _arc((depth_m, 0), circle_m), three_points], landmarks)


def _feet(*lengths: float) -> Place:
    return lengths[0] * _FOOT_M, lengths[1] * _FOOT_M


_BASKETBALL = {
    "nba": _basketball((28.65, 15.24), _feet(19, 16), 6 * _FOOT_M, 5.25 * _FOOT_M, _feet(23.75, 22)),
    "fiba": _basketball((28.0, 15.0), (5.8, 4.9), 1.8, 1.575, (6.75, 6.6)),
    "high-school": _basketball((25.6, 15.24), _feet(19, 12), 6 * _FOOT_M, 5.25 * _FOOT_M, _feet(19.75, 19.75)),
}
_VOLLEYBALL = Standard(18.0, 9.0, 0.0, [[(-3, 0), (-3, SIDE)]], {"{side} end of the {end} attack line": (-3, SIDE)})
_HANDBALL = Standard(
    *(40.0, 20.0, 0.0),
    [_goal_arc(1.5, 6), _goal_arc(1.5, 9), [(7, 0), (7, 0.5)]],
    {
        "{side} end of the {end} 6 m line": (0, 7.5),
        "foot of the {end} goal's {side} post": (0, 1.5),
        "middle of the {end} 7 m line": (7, 0),
    },
)
_FUTSAL = Standard(
    *(40.0, 20.0, 3.0),
    [_goal_arc(1.58, 6)],
    {
        "{side} end of the {end} penalty area's line": (0, 7.58),
        "{end} penalty mark": (6, 0),
        "{end} 10 m mark": (10, 0),
    },
)
_SOCCER = Standard(
    *(105.0, 68.0, 9.15),
    [_box(16.5, 40.32), _box(5.5, 18.32), _arc((11, 0), 9.15, math.degrees(math.acos(5.5 / 9.15)))],
    {
        "{side} corner of the {end} penalty area": (16.5, 20.16),
        "{side} side of the {end} penalty area, at the goal line": (0, 20.16),
        "{side} corner of the {end} goal area": (5.5, 9.16),
        "{end} penalty mark": (11, 0),
    },
)

SPORTS = {
    "basketball": Sport(10, _BASKETBALL, Ball(0.24, 1.0), Goal(1.2, 1.8, 3.9, 8.5)),
    "volleyball": Sport(12, {"fivb": _VOLLEYBALL}, Ball(0.21, 2.0), own_halves=True),
    "handball": Sport(14, {"ihf": _HANDBALL}, Ball(0.18, 1.3), Goal(0, 3, 2, 12)),
    "futsal": Sport(10, {"fifa-futsal": _FUTSAL}, Ball(0.2, 0.1), Goal(0, 3, 2, 11)),
    "soccer": Sport(22, {"ifab": _SOCCER}, Ball(0.22, 0.1), Goal(0, 7.32, 2.44, 22)),
}
