"""Loading recordings for training and evaluation."""

from pathlib import Path

from tioc_ros.camera.recording import Recording
from tioc_ros.files.recording import read_recording
from tioc_ros.settings.camera import Court
from tioc_ros.settings.section import Overrides


def load_recording(path: Path, overrides: Overrides, court: Court | None = None, need_pan: bool = False) -> Recording:
    """Read a recording."""
    return read_recording(path, overrides, need_pan)
