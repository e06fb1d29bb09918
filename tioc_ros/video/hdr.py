"""A phone's HDR, whether HLG or PQ, as ordinary BT.709 video. The formulas are those of ITU-R BT.2100 and BT.2087."""

import math
from functools import cache
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange

from tioc_ros.compiled import compiled

# FFmpeg's numbers for the transfer curves, and for BT.709.
_PQ, _HLG, BT709 = 16, 18, 1
# In units of paper white, which BT.2408 puts at 203 cd/m². Light above the knee is squeezed, so that the peak is white.
_WHITE_CD_M2, _KNEE, _PEAK = 203.0, 0.5, 1000 / 203


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (_PQ, _HLG)


def tone_mapped(frame: av.VideoFrame) -> av.VideoFrame:
    """Take HDR as 8-bit 4:2:0 at video levels. A picture has few colours, so each is worked out once, when it comes."""
    ordinary = av.VideoFrame(frame.width, frame.height, "yuv420p")
    source, target = (
        tuple(np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size) for plane in one.planes)
        for one in (frame, ordinary)
    )
    _map_planes(source, target, frame.width, frame.height, _known_colours(frame.color_trc), frame.color_trc == _PQ)
    ordinary.colorspace = ordinary.color_primaries = ordinary.color_trc = BT709
    ordinary.color_range = ColorRange.MPEG
    return ordinary


@cache
def _known_colours(transfer: int) -> Any:
    return np.zeros((256, 256, 256), np.int32)


@compiled
def _map_planes(source: Any, target: Any, width_px: int, height_px: int, known: Any, is_pq: bool) -> None:
    for row in range((height_px + 1) // 2):
        for column in range((width_px + 1) // 2):
            u, v, u_sum, v_sum = source[1][row, column], source[2][row, column], 2, 2
            for corner in range(4):
                down, across = min(2 * row + corner // 2, height_px - 1), min(2 * column + corner % 2, width_px - 1)
                y = source[0][down, across]
                if not known[u, v, y]:
                    known[u, v, y] = _ordinary_colour(y, u, v, is_pq)
                colour = known[u, v, y]
                target[0][down, across] = colour & 255
                u_sum, v_sum = u_sum + (colour >> 8 & 255), v_sum + (colour >> 16)
            target[1][row, column], target[2][row, column] = u_sum // 4, v_sum // 4


@compiled
def _ordinary_colour(y: int, u: int, v: int, is_pq: bool) -> int:
    """Return Y, U and V as the bytes of one number, from the lowest."""
    luma, blue, red = (y - 16.0) / 219, (u - 128.0) / 224, (v - 128.0) / 224
    r, b = _light(luma + 1.4746 * red, is_pq), _light(luma + 1.8814 * blue, is_pq)
    g = _light(luma - 0.16455 * blue - 0.57135 * red, is_pq)
    # HLG gives the scene's light, which a display of 1000 cd/m² shows with a gamma of 1.2.
    gain = (10_000 if is_pq else 1000 * (0.2627 * r + 0.678 * g + 0.0593 * b) ** 0.2) / _WHITE_CD_M2
    r, g, b = (
        gain * max(0.0, 1.6605 * r - 0.5876 * g - 0.0728 * b),
        gain * max(0.0, -0.1246 * r + 1.1329 * g - 0.0083 * b),
        gain * max(0.0, -0.0182 * r - 0.1006 * g + 1.1187 * b),
    )
    # A Möbius curve, which scales all three alike and so keeps the hue.
    top = max(r, g, b, _KNEE)
    above, softness = top - _KNEE, 1 / (1 - _KNEE) - 1 / (_PEAK - _KNEE)
    scale = min(1.0, _KNEE + above / (1 + softness * above)) / top
    r, g, b = (r * scale) ** (1 / 2.4), (g * scale) ** (1 / 2.4), (b * scale) ** (1 / 2.4)
    luma = 0.2126 * r + 0.7152 * g + 0.0722 * b
    blue, red = (b - luma) / 1.8556, (r - luma) / 1.5748
    return round(16 + 219 * luma) | round(128 + 224 * blue) << 8 | round(128 + 224 * red) << 16


@compiled
def _light(signal: float, is_pq: bool) -> float:
    """Undo the transfer curve. Both are from 0 to 1."""
    signal = min(max(signal, 0.0), 1.0)
    if is_pq:
        power = signal ** (1 / 78.84375)
        return float((max(power - 0.8359375, 0.0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125))
    return signal**2 / 3 if signal <= 0.5 else (math.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
