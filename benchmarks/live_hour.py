"""Memory and the sound's offset in an hour of live film: python -m benchmarks.live_hour.

Small pictures and their sound are put into a live film's feed as fast as it takes them, stamped as an hour's.
"""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import av
import numpy as np

from benchmarks.speed.row import Row
from benchmarks.speed.video import resident_mb
from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.video.decoding import Capture
from tioc_ros.video.picture import Size
from tioc_ros.video.planes import film_frame
from tioc_ros.vision.feed import Feed
from tioc_ros.vision.simulated_gym import Gym, wide_view
from tioc_ros.workflows.render import live_film

MINUTES, RATE_HZ = 60, 10
CLAP_EVERY_S = 61


def film_an_hour(out: Path) -> list[float]:
    """Return the memory in MB after each minute. The camera's clock is 100 ppm slow, and the sound's as much fast."""
    gym, model = Gym(wide_view(Court(), Size(480, 270)), Court(), seed=103), read_model(BUILTIN)
    pictures = [picture for _, picture in gym.frames(simulate_play(103, 10, RATE_HZ))]
    frames, flash = [film_frame(picture) for picture in pictures], film_frame(pictures[0] | 224)
    beep = np.float32([np.sin(np.arange(4801) / 5) / 2])
    settings, memory_mb = Settings.of({"film.height_px": 90, "film.rate_hz": 30}), []
    feed = Feed("", gym.points(), settings)
    with closing(live_film(model, feed, settings)) as film:
        film.open()
        film.start(out, "")
        start_s = time.monotonic()
        for index in range(60 * MINUTES * RATE_HZ):
            is_clap = index % (CLAP_EVERY_S * RATE_HZ) == 30 * RATE_HZ
            sound = av.AudioFrame.from_ndarray(is_clap * beep, "fltp", "mono")
            sound.sample_rate = 48_000
            for frame in (flash if is_clap else frames[index % len(frames)], sound):
                feed.put(Capture(start_s + index / RATE_HZ * 1.0001, frame))
                film.step()
            if (index + 1) % (60 * RATE_HZ) == 0:
                memory_mb.append(resident_mb())
    return memory_mb


def offsets_s(film: Path) -> np.ndarray:
    """Return how long after each flash its beep begins."""
    flashes_s, beeps_s = [-1.0], [-1.0]
    with av.open(film) as container:
        for frame in container.decode():
            if isinstance(frame, av.VideoFrame):
                if frame.to_ndarray()[: frame.height].mean() > 200 and frame.time > flashes_s[-1] + 1:
                    flashes_s.append(frame.time)
            elif (loud := abs(frame.to_ndarray()[0]) > 0.15).any() and frame.time > beeps_s[-1] + 1:
                beeps_s.append(frame.time + loud.argmax() / frame.sample_rate)
    return np.subtract(beeps_s[1:], flashes_s[1:])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        memory_mb = film_an_hour(Path(scratch, "hour.mp4"))
        offsets_ms = 1000 * abs(offsets_s(Path(scratch, "hour.mp4")))
    print("Memory every 6 min (MB):", *(f"{one:.1f}" for one in memory_mb[5::6]))
    rows = (
        Row("Memory after an hour live", "Itself after 6 min", memory_mb[-1], memory_mb[5], "MB", at_most=1.05),
        Row(f"Sound's worst offset at {len(offsets_ms)} claps", "The limit", offsets_ms.max(), 50, "ms", at_most=1),
    )
    print(*(row.markdown() for row in rows), sep="\n")


if __name__ == "__main__":
    main()
