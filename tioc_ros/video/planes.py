"""Decoded pictures, worked on in their own Y, U and V planes: converting each to colour would cost the most."""

from collections.abc import Callable
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from tioc_ros.arrays import Floats, Floats32
from tioc_ros.errors import InputError
from tioc_ros.video.decoding import quarter_turns, turned, upright_picture, upright_size
from tioc_ros.video.mesh import Bytes, warp_plane
from tioc_ros.video.picture import Picture, Size, shrunk
from tioc_ros.vision.view import pixel_grid

_PLANAR = {f"yuv{kind}{chroma}p" for kind in ("", "j") for chroma in ("420", "422", "444")}
_CELLS = 40
# Beyond this many of the source's pixels to one of the film's, bilinear sampling makes fine lines flicker.
_MAX_STEP_PX = 2.0
# Luma and chroma from the full range of JPEG to that of video, which every player shows correctly.
_VIDEO_LEVELS = [np.linspace(16, top, 256).round().astype(np.uint8) for top in (235, 240, 240)]
# FFmpeg's numbers for colour spaces, primaries and transfer curves.
UNSPECIFIED, BT709, _BT601 = 2, 1, 6


class Converter:
    """Turns pictures into frames of video. It keeps FFmpeg's tables from one to the next."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def frame_of(self, picture: Picture) -> av.VideoFrame:
        """An odd last row or column is dropped."""
        even = picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2]
        if not even.size:
            raise InputError(f"a picture of {Size.of(picture)} is too small to film")
        return _converted(av.VideoFrame.from_ndarray(even, "bgr24"), self._reformatter)


def _converted(frame: av.VideoFrame, reformatter: VideoReformatter) -> av.VideoFrame:
    if not frame.format.is_rgb:
        return reformatter.reformat(frame, format="yuv420p", threads=1)
    return reformatter.reformat(
        frame, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG, threads=1
    )


class Planes:
    """One picture. Sizes and pixels are those of the upright picture, however it is stored."""

    def __init__(self, frame: av.VideoFrame, reformatter: VideoReformatter) -> None:
        self.size, self._turns = upright_size(frame), quarter_turns(frame)
        self._frame = frame if frame.format.name in _PLANAR else _converted(frame, reformatter)
        self._is_full_range = self._frame.color_range == ColorRange.JPEG or "j" in self._frame.format.name
        self._planes: list[Bytes] = [
            np.ndarray((one.height, one.width), np.uint8, memoryview(one), strides=(one.line_size, 1))
            for one in self._frame.planes
        ]

    @property
    def size_bytes(self) -> int:
        return sum(plane.size for plane in self._planes)

    def sample(self) -> Bytes:
        """Return a few pixels' brightness, to tell pictures apart."""
        return np.ascontiguousarray(self._planes[0][::8, ::8])

    def picture(self, size: Size, reformatter: VideoReformatter) -> Picture:
        """Return the picture in colour, at its own size or a smaller, even one."""
        if size == self.size and quarter_turns(self._frame) == self._turns:
            return upright_picture(self._frame, reformatter)
        stored = Size(*size[:: -1 if self._turns % 2 else 1])
        luma, *colour = self._planes
        # Colour has little detail to alias.
        chroma = [cv2.resize(one, (stored.width_px // 2, stored.height_px // 2)) for one in colour]
        small = self._tagged(np.concatenate([shrunk(luma, stored), *chroma], axis=None), stored)
        small.color_range = ColorRange.JPEG if self._is_full_range else ColorRange.MPEG
        small.colorspace = self._frame.colorspace
        return turned(upright_picture(small, reformatter), self._turns)

    def warped(self, mesh: "Mesh") -> av.VideoFrame:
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
        return self._tagged(film, mesh.size)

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
        part = cast(Bytes, cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        mesh_px = (mesh_px - 0.5) / 2
    return (part if halvings else part.copy()), mesh_px


class Mesh:
    """Where a grid of the film's pixels lies in the wide picture: (2, rows, columns) shares of its sides."""

    def __init__(self, size: Size, wide_size: Size, wide_px: Callable[[Floats], Floats]) -> None:
        self.size, self.cell_px = size, 2 * max(4, size.width_px // _CELLS // 2)
        nodes_px = pixel_grid(*(np.arange(0.0, side_px + self.cell_px, self.cell_px) for side_px in size))
        self.shares = np.moveaxis(np.nan_to_num((wide_px(nodes_px) + 0.5) / wide_size), -1, 0).clip(-1, 2)
