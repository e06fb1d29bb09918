"""Time `tioc cut --play-only` on a long live film of the usual bit rate: python -m benchmarks.cut_hours [MINUTES].

Eight seconds are encoded, and their packets repeated. Two hours need 7 GB of the temporary folder.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import av
import numpy as np

from tioc_ros.video.planes import film_frame
from tioc_ros.video.saving import LiveFile
from tioc_ros.video.timeline import PAUSE, PLAY, Entry, Event, Timeline, timeline_path
from tioc_ros.video.writing import FilmWriter, packet_s

RATE_HZ, KBIT_S, LOOP_S = 30, 4320, 8


def write_long_film(path: Path, minutes: int) -> None:
    """One minute in every six is a pause."""
    random, seed = np.random.default_rng(0), LiveFile(path.with_stem("seed"))
    with closing(FilmWriter([seed], RATE_HZ, sound=True, live=True, max_kbit_s=KBIT_S)) as writer:
        for index in range(2 * LOOP_S * RATE_HZ):
            writer.add_picture(film_frame(random.integers(0, 255, (180, 320, 3), np.uint8)))
            sound = av.AudioFrame.from_ndarray(random.normal(0, 0.1, (1, 1600)).astype(np.float32), "fltp", "mono")
            sound.sample_rate = 48_000
            writer.add_sound(index / RATE_HZ, sound)
    with av.open(seed.path) as source, av.open(path, "w") as film:
        streams = [film.add_stream_from_template(one, opaque=True) for one in source.streams]
        packets = [one for one in source.demux() if one.size and LOOP_S <= packet_s(one) < 2 * LOOP_S]
        for loop in range(minutes * 60 // LOOP_S):
            for packet in packets:
                copy, shift = av.Packet(bytes(packet)), round((loop - 1) * LOOP_S / packet.time_base)
                copy.stream, copy.time_base = streams[packet.stream_index], packet.time_base
                copy.pts = copy.dts = packet.dts + shift
                copy.is_keyframe, copy.duration = packet.is_keyframe, packet.duration
                film.mux(copy)
    pauses = (Entry(60.0 * minute, Event.ACTIVITY, PLAY if minute % 6 else PAUSE) for minute in range(minutes))
    timeline_path(path).write_text(Timeline(pauses).text())


def main() -> None:
    minutes = int(sys.argv[1]) if sys.argv[1:] else 120
    with tempfile.TemporaryDirectory() as folder:
        write_long_film(film := Path(folder, "film.mp4"), minutes)
        command = [sys.executable, "-m", "tioc_ros", "cut", film, "--play-only", "--out", film.with_stem("play")]
        start_s = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        assert status == 0
        print(
            f"{minutes} min, {film.stat().st_size / 1e9:.2f} GB: {time.monotonic() - start_s:.1f} s, "
            f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1000:.0f} MB"
        )


if __name__ == "__main__":
    main()
