"""Explain the foreground as a few upright silhouettes, each of the size that its place on the floor implies.

A silhouette gains for each pixel of foreground that no other covers, and pays for each such pixel that it covers. So a
blob of two people is worth two silhouettes, and a person cut in half by a post is still worth one.
"""

import numpy as np

from tioc_ros.arrays import Floats, Floats32
from tioc_ros.compiled import njit
from tioc_ros.video.picture import Picture
from tioc_ros.vision.detection.background import contrast
from tioc_ros.vision.detection.window import PERSON_HEIGHT_M, Mask, Window, pixels_per_m
from tioc_ros.vision.view import View, smooth_table

# Columns of the table of places, which has an entry for each pixel that feet could be on.
X_M, Y_M, HEAD_U_PX, HEAD_V_PX, PX_PER_M, ROW_PX_PER_M = range(6)
# Columns of a person: the feet's pixel, height over PERSON_HEIGHT_M, gain, and the mean foreground inside.
U_PX, V_PX, STATURE, GAIN, SUPPORT = range(5)

# Shins, thighs, trunk and head: the share of the height at which each ends, half its width, the foreground at which it
# breaks even and at which it is full, and its weight. Shins are thin and may be anywhere in a stride; as they are soon
# full, they gain nothing by riding up onto the trunk when the legs are the colour of the floor.
_PART_TOPS = (0.2, 0.45, 0.85, 1.0)
_HALF_WIDTHS_M = (0.3, 0.22, 0.22, 0.11)
_BREAK_EVEN = (0.06, 0.17, 0.4, 0.3)
_FULL = (0.3, 0.65, 1.0, 0.8)
_WEIGHTS = (1.5, 1.0, 1.0, 1.5)
# Arms and a stride reach past the silhouette, and must not be taken for someone else.
_COVER_WIDENING = 1.3
_AREA_WIDTH_M = 0.44
SOLE_M = 0.05
_DEPTH_M = 0.5
_MIN_HEIGHT_PX = 8
_CLEARLY = 1.5
# Steps between the rows that are scored. Floats, as numba would compile a function anew for each integer literal.
_FINE, _COARSE = 1.0, 3.0
# Gains are in shares of a silhouette's area. These two are charged per squared share of the stature, and of the reach.
_STATURE_COST = 3.0
_PULL = 0.004
# Right, down and taller. The last two shift the feet and leave the head.
_MOVES = ((0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1), (0, 1, 1), (0, -1, -1))
KEEP_GAIN = 0.06
BIRTH_GAIN = 0.16
MAX_PEOPLE = 100


def places_table(view: View, window: Window) -> Floats32:
    """Return (height, width, 6). PX_PER_M is 0 where nobody can stand or be made out."""
    table = smooth_table(window.size, lambda pixels: _places_at(view, window, window.to_picture_px(pixels)), 4)
    usable = np.isfinite(table @ np.ones(6, np.float32)) & (table[..., PX_PER_M] * PERSON_HEIGHT_M > _MIN_HEIGHT_PX)
    return np.where(usable[..., None], table, np.float32(0))


def _places_at(view: View, window: Window, feet_px: Floats) -> Floats:
    ground_m = view.ground_m(feet_px)
    to_head_px = (view.pixels(ground_m, PERSON_HEIGHT_M) - feet_px) * window.scale
    # A silhouette stops short of the soles, where little is left of a leg.
    soles_m = view.ground_m(view.pixels(ground_m, -SOLE_M))
    px_per_m = pixels_per_m(view, ground_m) * window.scale[0]
    # A row cuts through more of a person who leans, as those at the edge of a wide picture do.
    lean = to_head_px[..., 0] / np.maximum(abs(to_head_px[..., 1]), _DEPTH_M * px_per_m)
    return np.dstack([soles_m, to_head_px, px_per_m, px_per_m * np.hypot(1, lean)])


@njit(cache=True, nogil=True)
def fit_people(
    foreground: Mask, hidden: Mask, places: Floats32, expected: Floats, stature: float, reach_m: float
) -> Floats:
    """Return (people, 5): first those `expected` (people, 3), each moved by about `reach_m` at most, then any new.

    An expected person whose gain is under KEEP_GAIN explains nothing of their own, and is hidden or gone.
    `hidden` pixels count neither for nor against anyone.
    """
    cover = hidden & np.uint8(1)
    people = np.zeros((MAX_PEOPLE, 5))
    count = len(expected)
    for index in range(count):
        _set(people[index], expected[index, U_PX], expected[index, V_PX], expected[index, STATURE], KEEP_GAIN)
        _stamp(cover, places, people[index], _COVER_WIDENING, 1.0)
    for _ in range(2):
        for index in range(count - 1, -1, -1):
            _refit(foreground, cover, places, people[index], expected[index], stature, reach_m)
    count = _add_people(foreground, cover, places, people, count, stature)
    for index in range(len(expected), count):
        _refit(foreground, cover, places, people[index], people[index], stature, np.inf)
    for person in people[:count]:
        person[SUPPORT] = _score(foreground, hidden, places, person[U_PX], person[V_PX], person[STATURE], _FINE)[1]
    return people[:count]


@njit(cache=True, nogil=True)
def occupied_by(people: Floats, places: Floats32) -> Mask:
    """Return the pixels in and around the silhouettes."""
    occupied = np.zeros(places.shape[:2], np.uint8)
    for person in people:
        taller = person.copy()
        taller[STATURE] *= 1.1
        _stamp(occupied, places, taller, 2.0, 1.0)
    return occupied


@njit(cache=True, nogil=True)
def new_edges(people: Floats, places: Floats32, picture: Picture, background: Floats32) -> Floats:
    """Return each silhouette's sharpest edge that the background lacks, averaged over rows.

    A patch of sun has none. Where someone has left, more edges are lost than gained, and that too gives 0.
    """
    height, width = places.shape[:2]
    sharpness = np.zeros(len(people))
    for index, person in enumerate(people):
        place = places[int(person[V_PX]), int(person[U_PX])]
        rows = _row_count(place, person[STATURE])
        gained = lost = 0.0
        for row in range(0, rows, 2):
            line, start, stop, _ = _row(place, person[U_PX], person[V_PX], person[STATURE], row, rows, _COVER_WIDENING)
            most_gained = most_lost = 0.0
            for u in range(max(start, 1), min(stop, width - 1) if 0 <= line < height else 0):
                before = contrast(background[line, u - 1], background[line, u + 1])
                now = contrast(picture[line, u - 1], picture[line, u + 1])
                most_gained = max(most_gained, now - _CLEARLY * before)
                most_lost = max(most_lost, before - _CLEARLY * now)
            gained, lost = gained + most_gained, lost + most_lost
        sharpness[index] = 0.0 if lost > _CLEARLY * gained else 2 * gained / rows
    return sharpness


@njit(cache=True)
def _refit(
    foreground: Mask, cover: Mask, places: Floats32, person: Floats, home: Floats, stature: float, reach_m: float
) -> None:
    if person[GAIN] >= KEEP_GAIN:
        _stamp(cover, places, person, _COVER_WIDENING, -1.0)
    _climb(foreground, cover, places, person, home, stature, reach_m)
    if person[GAIN] >= KEEP_GAIN:
        _stamp(cover, places, person, _COVER_WIDENING, 1.0)


@njit(cache=True)
def _add_people(foreground: Mask, cover: Mask, places: Floats32, people: Floats, count: int, stature: float) -> int:
    """Add the best new silhouette until none is worth it. Gains only fall as others are added, so few are rescored."""
    candidates = _candidates(foreground, cover, places, stature)
    while count < MAX_PEOPLE and len(candidates):
        best = candidates[np.argmax(candidates[:, GAIN])]
        promised = best[GAIN]
        if promised < BIRTH_GAIN / 2:
            break
        best[GAIN] = _score(foreground, cover, places, best[U_PX], best[V_PX], stature, _COARSE)[0]
        if best[GAIN] >= promised:
            _set(people[count], best[U_PX], best[V_PX], stature, promised)
            _climb(foreground, cover, places, people[count], best, stature, np.inf)
            best[GAIN] = -1.0
            if people[count, GAIN] >= BIRTH_GAIN:
                _stamp(cover, places, people[count], _COVER_WIDENING, 1.0)
                count += 1
    return count


@njit(cache=True)
def _candidates(foreground: Mask, cover: Mask, places: Floats32, stature: float) -> Floats:
    """Score a grid of places, wherever the trunk would be on unexplained foreground."""
    height, width = foreground.shape
    found = np.zeros((foreground.size // 9 + height + width, 5))
    count = 0
    for v in range(0, height, 3):
        for u in range(0, width, 3):
            trunk_u = int(u + 0.6 * stature * places[v, u, HEAD_U_PX])
            trunk_v = int(v + 0.6 * stature * places[v, u, HEAD_V_PX])
            if not (places[v, u, PX_PER_M] and 0 <= trunk_v < height and 0 <= trunk_u < width):
                continue
            if foreground[trunk_v, trunk_u] and not cover[trunk_v, trunk_u]:
                gain = _score(foreground, cover, places, float(u), float(v), stature, _COARSE)[0]
                if gain >= BIRTH_GAIN / 2:
                    _set(found[count], float(u), float(v), stature, gain)
                    count += 1
    return found[:count]


@njit(cache=True)
def _climb(
    foreground: Mask, cover: Mask, places: Floats32, person: Floats, home: Floats, stature: float, reach_m: float
) -> None:
    """Move and stretch a silhouette uphill, held loosely to `home` and to the usual `stature`."""
    height, width = foreground.shape
    anchor = places[int(home[V_PX]), int(home[U_PX])]
    tall_px = max(abs(anchor[HEAD_V_PX]), _MIN_HEIGHT_PX)
    step = max(1, int(0.15 * anchor[PX_PER_M]))
    best = -np.inf
    while step:
        moved = False
        start_u, start_v, start_stature = person[U_PX], person[V_PX], person[STATURE]
        for right, down, grow in _MOVES:
            u, v, trial = start_u + right * step, start_v + down * step, start_stature + grow * step / tall_px
            if not (0 <= u < width and 0 <= v < height and places[int(v), int(u), PX_PER_M] and trial > 0.3):
                continue
            place = places[int(v), int(u)]
            strayed_m2 = (place[X_M] - anchor[X_M]) ** 2 + (place[Y_M] - anchor[Y_M]) ** 2
            gain = _score(foreground, cover, places, u, v, trial, _FINE)[0]
            worth = gain - _STATURE_COST * (trial / stature - 1) ** 2 - _PULL * strayed_m2 / reach_m**2
            if worth > best + 1e-9:
                best, moved = worth, moved or bool(right or down or grow)
                _set(person, u, v, trial, gain)
        if not moved:
            step //= 2
    if best == -np.inf:
        person[GAIN] = 0.0


@njit(cache=True)
def _set(person: Floats, u: float, v: float, stature: float, gain: float) -> None:
    person[U_PX], person[V_PX], person[STATURE], person[GAIN] = u, v, stature, gain


@njit(cache=True, inline="always")
def _row_count(place: Floats32, stature: float) -> int:
    # Seen from above, a person is still as long as wide.
    return max(1, round(max(abs(place[HEAD_V_PX]) * stature, _DEPTH_M * place[PX_PER_M])))


@njit(cache=True, inline="always")
def _row(place: Floats32, u: float, v: float, stature: float, row: int, rows: int, widening: float) -> tuple[int, ...]:
    """Return a row of a silhouette, from the feet up: its v, its first and past-the-last u, and its part."""
    share = (row + 0.5) / rows
    part = int(share > _PART_TOPS[0]) + int(share > _PART_TOPS[1]) + int(share > _PART_TOPS[2])
    middle = u + share * stature * place[HEAD_U_PX]
    half = widening * _HALF_WIDTHS_M[part] * place[ROW_PX_PER_M]
    return int(v) + (row if place[HEAD_V_PX] > 0 else -row), int(middle - half + 1), int(middle + half + 1), part


@njit(cache=True, fastmath=True, error_model="numpy")
def _score(
    foreground: Mask, cover: Mask, places: Floats32, u: float, v: float, stature: float, row_step: float
) -> tuple[float, float]:
    """Return the gain and the mean foreground, as shares of a silhouette's area."""
    height, width = foreground.shape
    place = places[int(v), int(u)]
    rows = _row_count(place, stature)
    found = gain = 0.0
    for row in range(0, rows, int(row_step)):
        line, start, stop, part = _row(place, u, v, stature, row, rows, 1.0)
        if 0 <= line < height:
            total = free = 0
            for column in range(np.uint64(max(start, 0)), np.uint64(max(min(stop, width), 0))):
                is_free = cover[np.uint64(line), column] == 0
                free += is_free
                total += is_free * foreground[np.uint64(line), column]
            found += total / 255
            gain += _WEIGHTS[part] * (min(total / 255, _FULL[part] * free) - _BREAK_EVEN[part] * free)
    area = _AREA_WIDTH_M * place[ROW_PX_PER_M] * _row_count(place, 1.0) / row_step + 1e-9
    return gain / area, found / area


@njit(cache=True)
def _stamp(cover: Mask, places: Floats32, person: Floats, widening: float, change: float) -> None:
    height, width = cover.shape
    place = places[int(person[V_PX]), int(person[U_PX])]
    rows = _row_count(place, person[STATURE])
    for row in range(rows):
        line, start, stop, _ = _row(place, person[U_PX], person[V_PX], person[STATURE], row, rows, widening)
        if 0 <= line < height:
            for column in range(max(start, 0), min(stop, width)):
                cover[line, column] += int(change)
