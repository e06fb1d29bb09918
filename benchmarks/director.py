"""Print what the director gives a slow head on real play: python -m benchmarks.director [--train]"""

import argparse

import numpy as np

from benchmarks.first_night import NOISY, framing
from benchmarks.judge import SPLITS
from benchmarks.speed.row import SHARED
from tioc_ros.camera.world.recording import sequence_slices
from tioc_ros.files.model import BUILTIN, read_model
from tioc_ros.files.recording import read_recording
from tioc_ros.settings.resolved import Settings
from tioc_ros.workflows.direct import direct

SLOW_HEAD = {"limits.max_speed_deg_s": 5.0, "limits.max_accel_deg_s2": 5.0, "control.delay_s": 0.15}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", action="store_true", help="Score the play on which the rule was chosen.")
    part = "train" if parser.parse_args().train else "test"
    if not SHARED.is_dir():
        print("Skipped: the real recordings (../shared) are absent.")
        return
    seen = read_recording(getattr(NOISY, part))
    track, sources = direct(read_model(BUILTIN), Settings.of(SLOW_HEAD), seen.players, seen.ball)
    on_head, sequences = np.equal(sources, "head"), sequence_slices(track.time_s)
    cuts = sum(np.count_nonzero(np.diff(on_head[ticks])) for ticks in sequences)
    minutes = sum(np.ptp(track.time_s[ticks]) for ticks in sequences) / 60
    print(framing(track, getattr(SPLITS["nba"], part)))
    print(f"On the head {on_head.mean():.1%} of the time, with {cuts / minutes:.2f} cuts a minute")


if __name__ == "__main__":
    main()
