"""Warping one plane of a picture along a coarse mesh.

`cv2.remap` needs a place for every pixel, and with those it costs a third as much as encoding the film.
"""

import numpy as np
from numpy.typing import NDArray

from tioc_ros.arrays import Floats32
from tioc_ros.compiled import compiled

Bytes = NDArray[np.uint8]


@compiled
def warp_plane(source: Bytes, mesh_px: Floats32, cell_px: int, target: Bytes) -> None:
    """Fill `target` by bilinear interpolation. Outside the contiguous `source`, its edge is repeated.

    `mesh_px`, (2, rows, columns), holds the source's u and v for every `cell_px`-th pixel of the target, from the first
    to past the last. The many casts keep numba from widening to 64 bits, which would halve the speed.
    """
    i32, u16, u32, u64 = np.int32, np.uint16, np.uint32, np.uint64
    flat, stride, count = source.reshape(-1), i32(source.shape[1]), target.shape[1]
    flat_below = flat[stride:]
    # In 256ths of a pixel.
    last_u, last_v = i32(256 * (stride - 1) - 1), i32(256 * (source.shape[0] - 1) - 1)
    lines, shares = np.empty((2, mesh_px.shape[1], count), np.float32), np.empty(cell_px, np.float32)
    for x in range(cell_px):
        shares[x] = x / cell_px
    for axis in range(2):
        for row in range(mesh_px.shape[1]):
            for cell in range(0, count, cell_px):
                left, right = mesh_px[axis, row, cell // cell_px], mesh_px[axis, row, cell // cell_px + 1]
                span = lines[axis, row, cell : cell + cell_px]
                for x in range(len(span)):
                    span[x] = np.float32(256) * (left + (right - left) * shares[x])
    starts, across, down = np.empty(count, u32), np.empty(count, u16), np.empty(count, u16)
    upper, lower = np.empty(count, u16), np.empty(count, u16)
    for y in range(target.shape[0]):
        row, share, out = y // cell_px, shares[y % cell_px], target[y]
        u_top, u_bottom, v_top, v_bottom = lines[0, row], lines[0, row + 1], lines[1, row], lines[1, row + 1]
        # Three loops, as the first and the last can use SIMD only without the second's scattered reads.
        for x in range(count):
            u = u32(min(max(i32(u_top[x] + share * (u_bottom[x] - u_top[x])), i32(0)), last_u))
            v = u32(min(max(i32(v_top[x] + share * (v_bottom[x] - v_top[x])), i32(0)), last_v))
            starts[x], across[x], down[x] = u32(u32(v >> 8) * u32(stride)) + u32(u >> 8), u & 255, v & 255
        for x in range(count):
            at, beside = u64(starts[x]), u64(starts[x]) + u64(1)
            upper[x], lower[x] = flat[at] | flat[beside] << 8, flat_below[at] | flat_below[beside] << 8
        for x in range(count):
            top = u16((upper[x] & 255) * (256 - across[x]) + (upper[x] >> 8) * across[x])
            bottom = u16((lower[x] & 255) * (256 - across[x]) + (lower[x] >> 8) * across[x])
            out[x] = u32(top * (256 - down[x]) + bottom * down[x] + 32768) >> 16
