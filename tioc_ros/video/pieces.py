"""Joining pieces of a film by copying its packets. Each piece grows to the key frames round it."""

import heapq
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import av
from av.stream import Discard

from tioc_ros import progress
from tioc_ros.errors import InputError
from tioc_ros.video.fragments import open_whole
from tioc_ros.video.timeline import Chapter, Span
from tioc_ros.video.writing import packet_s, set_chapters

Packets = Iterator[Any]


def copy_pieces(film: Path, spans: Sequence[Span], chapters: Sequence[Chapter], out: Path, comment: str) -> float:
    """Write these spans, which are in order, with the chapters that start in them. Return the length in seconds."""
    try:
        with ExitStack() as stack:
            video, sound = (stack.enter_context(open_whole(film)) for _ in range(2))
            joined = stack.enter_context(av.open(str(out.absolute()), "w"))
            joined.metadata["comment"] = comment
            sources = [video.streams.video[0], *sound.streams.audio[:1]]
            streams = {one.type: joined.add_stream_from_template(one, opaque=True) for one in sources}
            pieces = _whole_pieces(video, spans)
            length_s = _joined_s(pieces, math.inf)
            set_chapters(joined, [Chapter(_joined_s(pieces, start_s), title) for start_s, title in chapters], length_s)
            for packet in heapq.merge(_pictures(video, pieces), _sounds(sound, pieces), key=packet_s):
                packet.stream = streams[packet.stream.type]
                if packet.stream.type == "video" and packet.is_keyframe:
                    progress.report("Cutting", max(0.0, packet_s(packet) / length_s))
                joined.mux(packet)
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise InputError(f"{film}: it is damaged, and cannot be cut: {error.strerror}") from error
    return length_s


def _joined_s(pieces: Sequence[Span], time_s: float) -> float:
    """Return where a time of the film lies once the pieces are joined."""
    return sum(min(max(time_s, start_s), end_s) - start_s for start_s, end_s in pieces)


def _packets_from(container: Any, stream: Any, time_s: float) -> Packets:
    """Yield a stream's packets from the last key frame before this time."""
    for other in container.streams:
        other.discard = Discard.default if other is stream else Discard.all
    container.seek(max(0, round(time_s * av.time_base)))
    return (packet for packet in container.demux(stream) if packet.pts is not None)


def _shown_s(packet: Any) -> float:
    return float(packet.pts * packet.time_base)


def _whole_pieces(container: Any, spans: Sequence[Span]) -> list[Span]:
    stream, pieces = container.streams.video[0], list[Span]()
    for start_s, wanted_s in spans:
        start_s = end_s = next(map(_shown_s, _packets_from(container, stream, start_s)), start_s)
        for packet in _packets_from(container, stream, wanted_s):
            if packet.is_keyframe and _shown_s(packet) >= wanted_s:
                end_s = _shown_s(packet)
                break
            end_s = max(end_s, _shown_s(packet) + float((packet.duration or 1) * stream.time_base))
        if pieces and start_s <= pieces[-1][1]:
            start_s = pieces.pop()[0]
        pieces.append((start_s, end_s))
    return pieces


def _pictures(container: Any, pieces: Sequence[Span]) -> Packets:
    stream, last_dts = container.streams.video[0], -3
    for start_s, end_s in pieces:
        shift = round((_joined_s(pieces, start_s) - start_s) / stream.time_base)
        packets = _packets_from(container, stream, start_s + 1e-3)
        for packet in (one for one in packets if _shown_s(one) >= start_s):
            if _shown_s(packet) >= end_s:
                break
            # Matroska stores no times of decoding, and FFmpeg cannot tell the first two after a seek.
            packet.dts = last_dts = last_dts + 1 if packet.dts is None else packet.dts + shift
            packet.pts += shift
            yield packet


def _sounds(container: Any, pieces: Sequence[Span]) -> Packets:
    """Yield an unbroken track. Each piece starts with the packet that best makes up for the error at the last join."""
    written_s = 0.0
    for stream in container.streams.audio[:1]:
        each_s = (stream.codec_context.frame_size or 1024) / stream.codec_context.sample_rate
        for start_s, end_s in pieces:
            shift_s = _joined_s(pieces, start_s) - start_s
            for packet in _packets_from(container, stream, start_s - 1):
                if written_s + each_s / 2 > end_s + shift_s:
                    break
                if (time_s := _shown_s(packet) + shift_s) > written_s - each_s / 2:
                    written_s = written_s if time_s < written_s + each_s else time_s
                    packet.pts = packet.dts = round(written_s / stream.time_base)
                    written_s += each_s
                    yield packet
