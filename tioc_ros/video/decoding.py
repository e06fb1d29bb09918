"""Decoding by FFmpeg, the same for files, streams and devices."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, cast

import av
import av.filter
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from tioc_ros.video.hdr import is_hdr, tone_mapped
from tioc_ros.video.picture import Picture, Size

# Cameras write their names in any encoding, which PyAV refused by default until 19. Python 3.10 has only 17.
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_reformatters = threading.local()


class TimedPicture(NamedTuple):
    time_s: float
    picture: Picture


class Capture(NamedTuple):
    """A picture or a piece of sound, as it was decoded. With no frame, it only says that time has passed."""

    time_s: float
    frame: av.VideoFrame | av.AudioFrame | None = None
    stamp_s: float | None = None
    """The time on its message, if it came in one."""

    @classmethod
    def of(cls, time_s: float, picture: Picture, stamp_s: float | None = None) -> "Capture":
        return cls(time_s, frame_of(picture), stamp_s)


def open_input(source: str, **arguments: Any) -> InputContainer:
    return av.open(source, "r", **_ANY_METADATA, **arguments)


def likely_rate_hz(stated_hz: float) -> float:
    """A source may state no rate, or, if that varies, its clock's resolution."""
    return stated_hz if 0 < stated_hz < 500 else 30.0


def is_picture(capture: Capture) -> bool:
    return isinstance(capture.frame, av.VideoFrame)


def decoded(
    container: InputContainer,
    sound: bool = False,
    patience_s: float = math.inf,
    on_damage: Callable[[], object] = lambda: None,
) -> Iterator[av.VideoFrame | av.AudioFrame]:
    """Yield the first video stream's frames, deinterlaced where they need it, and if asked the first sound track's.

    End if nothing but sound has come for `patience_s`. Call `on_damage` for each picture that cannot be decoded.
    """
    graph, size, tracks = None, None, sound_tracks(container) if sound else []
    for frame in _undamaged(container, [*container.streams.video[:1], *tracks[:1]], patience_s, on_damage):
        if isinstance(frame, av.AudioFrame):
            yield frame
            continue
        if size != (frame.width, frame.height):
            graph, size = None, (frame.width, frame.height)
        if graph is None and frame.interlaced_frame:
            graph = av.filter.Graph()
            source = graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=frame.time_base)
            graph.link_nodes(source, graph.add("yadif", "deint=interlaced"), graph.add("buffersink")).configure()
        yield from _filtered(graph, frame) if graph else [frame]
    if graph:
        yield from _filtered(graph, None)


def sound_tracks(container: InputContainer) -> list[av.AudioStream]:
    """Return those that can be decoded. A phone may add one in a format of its own."""
    return [stream for stream in container.streams.audio if stream.codec_context]


def _undamaged(
    container: InputContainer, streams: list[Any], patience_s: float, on_damage: Callable[[], object]
) -> Iterator[av.VideoFrame | av.AudioFrame]:
    heard_s = time.monotonic()
    for packet in container.demux() if streams else ():
        try:
            if packet.stream in streams:
                yield from cast(Any, packet.decode())
        except av.FFmpegError:  # After a damaged stretch the video goes on.
            if isinstance(packet.stream, av.VideoStream):
                on_damage()
        if packet.stream is streams[0]:
            heard_s = time.monotonic()
        elif time.monotonic() - heard_s > patience_s:
            return


def _filtered(graph: av.filter.Graph, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
    graph.vpush(frame)
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()


def quarter_turns(frame: av.VideoFrame) -> int:
    """Return how often a player turns the picture counter-clockwise."""
    return round(frame.rotation / 90) % 4


def upright_size(frame: av.VideoFrame) -> Size:
    return Size(frame.height, frame.width) if quarter_turns(frame) % 2 else Size(frame.width, frame.height)


def frame_of(picture: Picture) -> av.VideoFrame:
    return av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(picture), "bgr24")


def reformatted(frame: av.VideoFrame, pixel_format: str, **options: Any) -> av.VideoFrame:
    """Convert a frame. FFmpeg's tables are slow to make, so each thread keeps those of each format."""
    if pixel_format == "bgr24" and is_hdr(frame):
        frame = tone_mapped(reformatted(frame, "yuv420p", dst_color_range=ColorRange.MPEG))
    reformatter = vars(_reformatters).setdefault(pixel_format, VideoReformatter())
    return cast(av.VideoFrame, reformatter.reformat(frame, format=pixel_format, threads=1, **options))


def upright_picture(frame: av.VideoFrame) -> Picture:
    """Return the picture as a player shows it: a phone stores portrait video on its side, with a note to turn it."""
    stored = reformatted(frame, "bgr24").to_ndarray()
    return turned(cast(Picture, stored), quarter_turns(frame))


def turned(picture: Picture, turns: int) -> Picture:
    return np.ascontiguousarray(np.rot90(picture, turns)) if turns else picture
