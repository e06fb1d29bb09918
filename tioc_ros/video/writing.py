"""Encoding a film once, as H.264 and AAC, which every browser and phone plays, for any number of outputs."""

import io
import os
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from fractions import Fraction
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from typing import Any, Protocol, cast

import av
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault, FaultError
from tioc_ros.video.hdr import BT709
from tioc_ros.video.picture import Picture
from tioc_ros.video.planes import UNSPECIFIED, film_frame
from tioc_ros.video.sound import SOUND_HZ, Soundtrack
from tioc_ros.video.timeline import Chapter, Entry, Event, Timeline

FILM_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")
X264, QUALITY = "libx264", {"preset": "veryfast", "crf": "20"}
# Half the work. A file or a stream has one header, so this keeps those of the usual preset's tools that it names.
QUICKER = {"preset": "ultrafast", "crf": "23", "x264-params": "stitchable=1:cabac=1:8x8dct=1:weightp=1:deblock=0,0"}
SOUND_QUALITY = {"b": "128k", "aac_coder": "fast"}
KEY_FRAME_EVERY_S = 2.0
# Layouts: the options of each container, by its suffix.
INDEX_FIRST = {suffix: {"movflags": "faststart"} for suffix in (".mp4", ".mov")}
# Sound is encoded up to the look-ahead before its picture, so an output that starts late needs the packets before.
RECENT_PACKETS = 1000
# How far sound may trail its picture: files may be coarsely interleaved, and a live film cannot wait.
_FILE_PATIENCE_S, _LIVE_PATIENCE_S = 10.0, 0.5


class Output(Protocol):
    """A file or a stream that takes the encoded film. Of the `streams`, the first is the picture."""

    fault: Fault | None
    """Why it takes nothing just now."""

    @property
    def has_failed(self) -> bool:
        """Whether a file has broken off, or a stream has never been taken."""

    def write(self, packet: "av.Packet[Any]", streams: Sequence[Any]) -> None: ...

    def close(self) -> None: ...


def packet_s(packet: "av.Packet[Any]") -> float:
    return float((packet.dts or 0) * (packet.time_base or 0))


def is_key_frame(packet: "av.Packet[Any]", streams: Sequence[Any]) -> bool:
    return packet.stream is streams[0] and packet.is_keyframe


def mux_copy(
    container: OutputContainer, packet: "av.Packet[Any]", streams: Sequence[Any], start_s: float = 0.0
) -> None:
    """Write a packet of one of `streams`, with its times counted from `start_s`. The packet stays as it is."""
    if not container.streams:
        for stream in streams:
            container.add_stream_from_template(stream, opaque=True).time_base = stream.codec_context.time_base
    assert packet.time_base and packet.pts is not None and packet.dts is not None
    copy, start = av.Packet(bytes(packet)), round(start_s / packet.time_base)
    copy.stream, copy.time_base = container.streams[packet.stream_index], packet.time_base
    copy.pts, copy.dts, copy.duration = packet.pts - start, packet.dts - start, packet.duration or 1
    copy.is_keyframe = packet.is_keyframe
    container.mux(copy)


def set_chapters(container: OutputContainer, chapters: Sequence[Chapter], duration_s: float) -> None:
    """Call this at any time before the file is closed. One chapter alone would say nothing."""
    if len(chapters) > 1:
        edges_ms = [round(1000 * time_s) for time_s in (0, *(one.start_s for one in chapters[1:]), duration_s)]
        rows: list[Any] = [
            {"id": number, "start": start, "end": end, "time_base": Fraction(1, 1000), "metadata": {"title": title}}
            for number, (_, title), (start, end) in zip(count(1), chapters, pairwise(edges_ms))
        ]
        container.set_chapters(rows)


class FileOutput:
    """A file in the container that its name implies. A full disk is an error."""

    def __init__(self, path: Path, layout: dict[str, dict[str, str]], comment: str = "") -> None:
        self.fault: Fault | None = None
        self.has_failed, self._name = False, path.name
        self._container = av.open(str(path.absolute()), "w", container_options=layout.get(path.suffix.lower()))
        self._container.metadata["comment"] = comment
        self.set_chapters = partial(set_chapters, self._container)

    def write(self, packet: "av.Packet[Any]", streams: Sequence[Any]) -> None:
        try:
            if not self.fault:
                mux_copy(self._container, packet, streams)
        except av.FFmpegError as error:
            self._fail(error)

    def close(self) -> None:
        try:
            self._container.close()
        except av.FFmpegError as error:
            self._fail(error)

    def _fail(self, error: av.FFmpegError) -> None:
        if self.has_failed:
            return
        self.fault, self.has_failed = Code.FILE_UNWRITABLE.fault(name=self._name, cause=error.strerror), True
        raise FaultError(self.fault) from error


def require_encoder(name: str) -> None:
    """FFmpeg lists a hardware encoder even where there is no such hardware, so open it."""
    try:
        with av.open(io.BytesIO(), "w", "nut") as container:
            cast(av.VideoStream, container.add_stream(name, 30)).codec_context.pix_fmt = "nv12"
            container.start_encoding()
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"film.encoder: {name} does not open; check its hardware and driver, or use {X264}") from error


class FilmWriter:
    """Takes pictures at a constant rate, and sound with times from the first picture. It closes its outputs."""

    def __init__(
        self,
        outputs: Sequence[Output],
        rate_hz: float,
        sound: bool,
        live: bool = False,
        max_kbit_s: int = 0,
        encoder: str = X264,
    ) -> None:
        self.outputs, self._rate_hz, self._count = list(outputs), rate_hz, 0
        self._recent: deque[av.Packet[Any]] = deque(maxlen=RECENT_PACKETS)
        self._next_type = PictureType.NONE
        # On Linux, the encoder's threads take the priority of the thread that starts them. Detection must come first.
        self._niceness = 5 if live else 0
        self.timeline = Timeline()
        # Only at a key frame can a viewer join, or the film be cut.
        options = {"g": str(round(KEY_FRAME_EVERY_S * rate_hz))}
        if live:
            options |= {"bf": "0", "sc_threshold": "0"}  # WebRTC takes no reordered frames.
        if max_kbit_s:
            options |= {"maxrate": f"{max_kbit_s}k", "bufsize": f"{2 * max_kbit_s}k"}
        own = QUALITY | {"x264-params": f"stitchable={live:d}"} if encoder == X264 else {"b": f"{max_kbit_s or 8000}k"}
        self._usual, self._quicker = options | own, options | (QUICKER if encoder == X264 else own)
        self._options, self._encoder, self.hurry_until_s = self._usual, encoder, 0.0
        """Until then, a live film takes the quicker preset."""
        # This container only holds the encoders.
        self._encoders = self._container = av.open(io.BytesIO(), "w", "nut")
        self._video = self._coder = self._add_video()
        """Outputs know the first stream. After a change of preset, another codes the pictures in its name."""
        self._audio = self._encoders.add_stream("aac", SOUND_HZ, dict(SOUND_QUALITY)) if sound else None
        self._soundtrack = Soundtrack(_LIVE_PATIENCE_S if live else _FILE_PATIENCE_S)

    @property
    def duration_s(self) -> float:
        return self._count / self._rate_hz

    def add_output(self, output: Output) -> None:
        """Let an output join the film. The next picture is a key frame, at which it can start."""
        for packet in self._recent:
            if packet.stream is self._audio:
                output.write(packet, list(self._encoders.streams))
        self.outputs.append(output)
        self._next_type = PictureType.I

    def note(self, event: Event, text: str = "", in_s: float = 0.0) -> None:
        """Put something in the timeline, at the next picture or so long after it. Repeats are left out."""
        self.timeline.add(Entry(self.duration_s + in_s, event, text))

    def add_picture(self, frame: av.VideoFrame) -> None:
        options = self._quicker if self.duration_s < self.hurry_until_s else self._usual
        if self._count and options != self._options:
            self._encode(None)
            self._options, self._container = options, av.open(io.BytesIO(), "w", "nut")
            self._coder = self._add_video()
        if not (codec := self._coder.codec_context).is_open:
            codec.width, codec.height, codec.color_range = frame.width, frame.height, ColorRange.MPEG
            for tag in ("colorspace", "color_primaries", "color_trc"):
                setattr(codec, tag, BT709 if getattr(frame, tag) == UNSPECIFIED else getattr(frame, tag))
            with ThreadPoolExecutor(1, initializer=lambda: os.nice(self._niceness)) as starter:
                starter.submit(self._container.start_encoding).result()
        frame.pts, frame.time_base, self._count = self._count, self._video.codec_context.time_base, self._count + 1
        frame.pict_type, self._next_type = self._next_type, PictureType.NONE
        self._encode(frame)
        self._encode_sound(self._soundtrack.keep_up(self.duration_s))

    def add_sound(self, time_s: float, frame: av.AudioFrame) -> None:
        self._encode_sound(self._soundtrack.add(time_s, frame))

    def close(self) -> None:
        with ExitStack() as stack:
            for output in self.outputs:
                stack.callback(output.close)
            self.flush()

    def flush(self) -> None:
        """End the film, but leave the outputs open."""
        with self._encoders:
            if self._count:
                self._encode(None)
                self._encode_sound(self._soundtrack.silence_until(self.duration_s))
                self._encode_sound([None])

    def _add_video(self) -> av.VideoStream:
        rate_hz = Fraction(self._rate_hz).limit_denominator(1001)
        stream = cast(av.VideoStream, self._container.add_stream(self._encoder, rate_hz, dict(self._options)))
        stream.codec_context.thread_type = "FRAME"
        stream.codec_context.pix_fmt = "yuv420p" if self._encoder == X264 else "nv12"
        return stream

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in (packets := self._coder.encode(frame)):
            packet.stream = self._video
        self._send(packets)

    def _encode_sound(self, frames: Iterable[av.AudioFrame | None]) -> None:
        if self._audio:
            for frame in frames:
                self._send(self._audio.encode(frame))

    def _send(self, packets: "Iterable[av.Packet[Any]]") -> None:
        for packet in packets:
            self._recent.append(packet)
            for output in self.outputs:
                output.write(packet, list(self._encoders.streams))


def write_film(path: Path, pictures: Iterable[Picture], rate_hz: float) -> None:
    """Write pictures, with no sound. An odd last row or column is dropped."""
    with closing(FilmWriter([FileOutput(path, {})], rate_hz, sound=False)) as film:
        for picture in pictures:
            film.add_picture(film_frame(picture))
