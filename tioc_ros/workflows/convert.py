"""From a CSV folder to a bag, and back."""

import logging
from pathlib import Path

from tioc_ros.errors import InputError
from tioc_ros.files.outputs import check_new_recording
from tioc_ros.files.recording import is_bag, read_recording, write_folder
from tioc_ros.settings.resolved import Settings

_log = logging.getLogger(__name__)


def convert(source: Path, out: Path, settings: Settings) -> None:
    """Write the recording in the other format, without checking its units or correcting its clocks."""
    check_new_recording(out)
    if out.suffix.lower() in (".csv", ".db3", ".mcap", ".bag"):
        raise InputError(f"{out}: the result is a folder; leave out {out.suffix}")
    recording = read_recording(source, settings)
    if is_bag(source):
        write_folder(out, recording)
    else:
        from tioc_ros.files.bag.writer import write_bag

        write_bag(out, recording, settings.topics)
    pan = "no pan" if recording.pan is None else f"{len(recording.pan.time_s)} samples of pan"
    ball = "" if recording.ball is None else f", {len(recording.ball.time_s)} frames of the ball"
    kind = "CSV folder" if is_bag(source) else "bag"
    _log.info("Wrote the %s %s: %d frames, %s%s", kind, out, len(recording.players.time_s), pan, ball)
