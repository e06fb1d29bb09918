"""Where a silhouette's feet really are. From afar, one row of pixels is half a metre of floor."""

import numpy as np

from tioc_ros.arrays import Floats, Floats32, Ints
from tioc_ros.compiled import njit
from tioc_ros.vision.detection.silhouettes import HEAD_U_PX, HEAD_V_PX, PX_PER_M, ROW_PX_PER_M, SOLE_M, U_PX, V_PX
from tioc_ros.vision.detection.window import Mask

# In shares of a person's height: how far the feet are looked for, and how many rows show the shins and the floor.
_REACH, _DEPTH = 0.2, 0.08
_HALF_STANCE_M, _SHIN_M = 0.45, 0.1
_CLEAR_EDGE = 0.7
# Legs may be the colour of the floor, so feet are looked for only this far above the fitted place.
_RISE_PX = 5
_BLUR_PX = 0.5


@njit(cache=True, nogil=True)
def feet_px(foreground: Mask, places: Floats32, people: Floats) -> Ints:
    """Return (people, 2) as u, v: where the foreground ends below each, or the fitted place if it ends nowhere near."""
    height, width = foreground.shape
    feet = people[:, U_PX : V_PX + 1].astype(np.int64)
    for foot in feet:
        u, v = foot
        place = places[v, u]
        tall_px, half_px = -place[HEAD_V_PX], _HALF_STANCE_M * place[ROW_PX_PER_M]
        reach, depth = round(_REACH * tall_px), max(2, round(_DEPTH * tall_px))
        first, lean = v - min(reach, _RISE_PX) - depth + 1, place[HEAD_U_PX] / min(place[HEAD_V_PX], -1.0)
        if half_px <= 0 or tall_px < place[PX_PER_M] or first < 0 or v + reach + depth >= height:
            continue
        filled = np.empty(v + reach + depth + 1 - first)
        for row in range(len(filled)):
            middle = u + lean * (first + row - v)
            line = foreground[first + row, max(0, round(middle - half_px)) : max(0, round(middle + half_px) + 1)]
            filled[row] = min(1.0, line.sum() / (255 * _SHIN_M * place[ROW_PX_PER_M]))
        best = _CLEAR_EDGE
        for row in range(depth, len(filled) - depth + 1):
            edge = filled[row - depth : row].mean() - filled[row : row + depth].mean()
            sole_v = max(0, round(first + row - 1 - _BLUR_PX - SOLE_M * place[PX_PER_M]))
            sole_u = min(max(round(u + lean * (sole_v - v)), 0), width - 1)
            if edge > best and places[sole_v, sole_u, PX_PER_M]:
                best, foot[0], foot[1] = edge, sole_u, sole_v
    return feet
