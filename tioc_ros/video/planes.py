"""Decoded pictures, worked on in their own Y, U and V planes: converting each to colour would cost the most."""

from collections.abc import Callable
from functools import cached_property
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from numpy.typing import NDArray

from tioc_ros.arrays import Floats, Floats32
from tioc_ros.errors import InputError
from tioc_ros.video.decoding import frame_of, quarter_turns, reformatted, turned, upright_size
from tioc_ros.video.hdr import BT709, is_hdr, tone_mapped
from tioc_ros.video.mesh import Bytes, warp_plane
from tioc_ros.video.picture import Picture, Size, grey_of, halved, pixel_grid, shrunk

_PLANAR = {f"yuv{kind}{chroma}p" for kind in ("", "j") for chroma in ("420", "422", "444")}
_CELLS = 40
_DARK_LEVEL = 10
# Beyond this many of the source's pixels to one of the film's, bilinear sampling makes fine lines flicker.
_MAX_STEP_PX = 2.0
# Luma and chroma from the full range of JPEG to that of video, which every player shows correctly.
_VIDEO_LEVELS = [np.linspace(16, top, 256).round().astype(np.uint8) for top in (235, 240, 240)]
# FFmpeg's numbers for colour spaces, primaries and transfer curves.
UNSPECIFIED, _BT601 = 2, 6


def film_frame(picture: Picture) -> av.VideoFrame:
    """Return a picture as an encoder takes it. An odd last row or column is dropped."""
    even = picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2]
    if not even.size:
        raise InputError(f"a picture of {Size.of(picture)} is too small to film")
    return _planar(frame_of(even))


def planes_of(frame: av.VideoFrame) -> list[Bytes]:
    """Return a planar frame's Y, U and V as arrays that share its memory."""
    return [
        np.ndarray((one.height, one.width), np.uint8, memoryview(one), strides=(one.line_size, 1))
        for one in frame.planes
    ]


def _planar(frame: av.VideoFrame) -> av.VideoFrame:
    if frame.format.name in _PLANAR:
        return frame
    colours = {"dst_colorspace": Colorspace.ITU709, "dst_color_range": ColorRange.MPEG} if frame.format.is_rgb else {}
    return reformatted(frame, "yuv420p", **colours)


class Planes:
    """One picture. Sizes and pixels are those of the upright picture, however it is stored."""

    def __init__(self, frame: av.VideoFrame, upside_down: bool = False) -> None:
        self.size, self._turns, self._source = upright_size(frame), (quarter_turns(frame) + 2 * upside_down) % 4, frame
        # A picture that came in colour is split into planes only if it is filmed.
        self._colour = self._in_colour(frame) if frame.format.is_rgb else None

    @classmethod
    def of(cls, picture: Picture) -> "Planes":
        return cls(frame_of(picture))

    @property
    def size_bytes(self) -> int:
        return sum(plane.buffer_size for plane in self._source.planes)

    @property
    def is_black(self) -> bool:
        levels = self._brightness[::32, ::32]
        return bool(levels.mean() < _DARK_LEVEL + (0 if self._colour is not None or self._is_full_range else 15))

    def levels_at(self, shares: Floats) -> NDArray[np.int16]:
        """Return the brightness at (..., 2) places, given as shares of the width and height."""
        pixels = (shares * self.size).astype(int).clip(0, np.subtract(self.size, 1))
        return self._brightness[pixels[..., 1], pixels[..., 0]].astype(np.int16)

    def grey(self, size: Size) -> Picture:
        if self._colour is not None:
            return shrunk(grey_of(self._colour), size)
        return turned(shrunk(self._planes[0], self._as_stored(size)), self._turns)

    def picture(self, size: Size) -> Picture:
        """Return the picture in colour, at its own size or a smaller one."""
        if self._colour is not None:
            return self._colour if size == self.size else shrunk(self._colour, size)
        if size == self.size:
            return self._in_colour(self._source)
        stored = Size(*(side_px + side_px % 2 for side_px in self._as_stored(size)))
        luma, *colour = self._planes
        # Colour has little detail to alias.
        chroma = [cv2.resize(one, (stored.width_px // 2, stored.height_px // 2)) for one in colour]
        small = self._tagged(np.concatenate([shrunk(luma, stored), *chroma], axis=None), stored)
        small.color_range = ColorRange.JPEG if self._is_full_range else ColorRange.MPEG
        small.colorspace = self._frame.colorspace
        picture = self._in_colour(small)
        return picture if Size.of(picture) == size else shrunk(picture, size)

    def fitted(self, size: Size) -> av.VideoFrame:
        """Return the picture as a frame of film. One of another shape loses its edges."""
        scale = np.divide(self.size, size).min()
        return self.warped(
            Mesh(size, self.size, lambda pixels: self.size.centre_px + scale * (pixels - size.centre_px))
        )

    def warped(self, mesh: "Mesh") -> av.VideoFrame:
        """Return the part of the picture that lies under a mesh, as a frame of film."""
        width_px, height_px = mesh.size
        film = np.empty(width_px * height_px * 3 // 2, np.uint8)
        targets = [film[: width_px * height_px].reshape(height_px, -1)]
        targets += list(film[width_px * height_px :].reshape(2, height_px // 2, -1))
        u_px, v_px = (mesh.shares * np.array(self.size)[:, None, None] - 0.5).astype(np.float32)
        size = self.size
        for _ in range(self._turns):
            u_px, v_px, size = size.height_px - 1 - v_px, u_px, Size(*size[::-1])
        step_px = np.hypot(u_px[0, 1] - u_px[0, 0], v_px[0, 1] - v_px[0, 0]) / mesh.cell_px
        halvings = int(np.log2(max(1, 2 * step_px / _MAX_STEP_PX)))
        for plane, target, levels in zip(self._planes, targets, _VIDEO_LEVELS, strict=True):
            scale_u, scale_v = plane.shape[1] / size.width_px, plane.shape[0] / size.height_px
            part, mesh_px = _part_under(plane, u_px * scale_u, v_px * scale_v, halvings)
            warp_plane(part, mesh_px, mesh.cell_px * target.shape[1] // width_px, target)
            if self._is_full_range:
                cv2.LUT(target, levels, target)
        frame = self._tagged(film, mesh.size)
        # The film has far fewer pixels to convert than its source.
        return tone_mapped(frame) if is_hdr(frame) else frame

    @cached_property
    def _frame(self) -> av.VideoFrame:
        return _planar(self._source)

    @cached_property
    def _planes(self) -> list[Bytes]:
        return planes_of(self._frame)

    @property
    def _brightness(self) -> Bytes:
        return np.rot90(self._planes[0], self._turns) if self._colour is None else self._colour[..., 1]

    @property
    def _is_full_range(self) -> bool:
        return self._frame.color_range == ColorRange.JPEG or "j" in self._frame.format.name

    def _in_colour(self, frame: av.VideoFrame) -> Picture:
        return turned(cast(Picture, reformatted(frame, "bgr24").to_ndarray()), self._turns)

    def _as_stored(self, size: Size) -> Size:
        return Size(*size[:: -1 if self._turns % 2 else 1])

    def _tagged(self, planes: Bytes, size: Size) -> av.VideoFrame:
        """Return a 4:2:0 frame in the source's colours. Players take untagged video for BT.709 only if it is large."""
        # Not `from_numpy_buffer`, which in PyAV 17 rounds the height down to a multiple of 4.
        frame, source = av.VideoFrame.from_ndarray(planes.reshape(-1, size.width_px), "yuv420p"), self._frame
        usual = BT709 if source.height > 576 else _BT601
        frame.colorspace = usual if source.colorspace == UNSPECIFIED else source.colorspace
        frame.color_primaries, frame.color_trc = source.color_primaries, source.color_trc
        return frame


def _part_under(plane: Bytes, u_px: Floats32, v_px: Floats32, halvings: int) -> tuple[Bytes, Floats32]:
    """Return a copy of the part of a plane that a mesh covers, halved so many times, and the mesh in its pixels.

    A picture that was held back has left the processor's cache. One straight copy fetches it far sooner than warping.
    """
    step = 2**halvings

    def span(places_px: Floats32, side_px: int) -> slice:
        # In whole steps, so that the halved pixels stay the same ones as the view moves; and two at least.
        first = max(0, min(int(places_px.min()) // step - 1, side_px // step - 2))
        return slice(step * first, step * max(first + 2, int(places_px.max()) // step + 2))

    across, down = span(u_px, plane.shape[1]), span(v_px, plane.shape[0])
    part, mesh_px = plane[down, across], np.array([u_px - across.start, v_px - down.start])
    for _ in range(halvings):
        part, mesh_px = halved(part), (mesh_px - 0.5) / 2
    return (part if halvings else part.copy()), mesh_px


class Mesh:
    """Where a grid of the film's pixels lies in the wide picture: (2, rows, columns) shares of its sides."""

    def __init__(self, size: Size, wide_size: Size, wide_px: Callable[[Floats], Floats]) -> None:
        self.size, self.cell_px = size, 2 * max(4, size.width_px // _CELLS // 2)
        nodes_px = pixel_grid(*(np.arange(0.0, side_px + self.cell_px, self.cell_px) for side_px in size))
        self.shares = np.moveaxis(np.nan_to_num((wide_px(nodes_px) + 0.5) / wide_size), -1, 0).clip(-1, 2)
