"""From the operator's own video to pan.csv, on the wide video's clock."""

import logging
from pathlib import Path

from tioc_ros.camera.world.recording import Detections, Track
from tioc_ros.errors import InputError
from tioc_ros.files.outputs import recording_table
from tioc_ros.files.recording import PAN_NAME, PLAYERS_NAME, read_players, write_track
from tioc_ros.files.series import MAX_MAGNITUDE
from tioc_ros.video.file import VideoFile
from tioc_ros.vision.footage.reading import Footage, read_footage
from tioc_ros.vision.footage.sync import clock_offset_s
from tioc_ros.vision.wide_camera import MAX_DETECT_HZ

FOV_RANGE_DEG = (3.0, 140.0)
MIN_FOLLOWED_SHARE = 0.5

_log = logging.getLogger(__name__)


def extract_pan(
    video_path: Path, fov_deg: float, out: Path, offset_s: float | None, replace: bool
) -> tuple[Track, float | None]:
    """Write pan.csv into the folder `out`. Return the pan, and the clock offset if one was found.

    Without `offset_s`, the video is synchronised with the players in that folder, if there are any.
    """
    if not FOV_RANGE_DEG[0] <= fov_deg <= FOV_RANGE_DEG[1]:
        raise InputError(f"--fov must be from {FOV_RANGE_DEG[0]:g} to {FOV_RANGE_DEG[1]:g} degrees, not {fov_deg:g}")
    if not abs(offset_s or 0.0) < MAX_MAGNITUDE:
        raise InputError(f"--offset must be a time in seconds, not {offset_s}")
    target = recording_table(out, PAN_NAME, replace)
    video = VideoFile(video_path)
    players = read_players(out / PLAYERS_NAME) if offset_s is None and (out / PLAYERS_NAME).is_file() else None
    frames = video.frames(MAX_DETECT_HZ, "Following the camera")
    footage = read_footage(frames, video.size, fov_deg, with_drift=isinstance(players, Detections))
    _check_followed(video_path, footage)
    found_s = _offset_from_play(footage, players) if isinstance(players, Detections) else None
    pan = Track(footage.pan.time_s + (offset_s or found_s or 0.0), **footage.pan.angles())
    write_track(target, pan)
    return pan, found_s


def _check_followed(path: Path, footage: Footage) -> None:
    followed, count = len(footage.pan.time_s), footage.frame_count
    if followed < max(2, MIN_FOLLOWED_SHARE * count):
        raise InputError(
            f"{path}: the camera could be followed in only {followed} of {count} frames; "
            "it takes one camera on a tripod, with some of the room in view, and the right --fov"
        )
    if followed < count:
        _log.warning("%s: %d of %d frames matched nothing and are left out", path, count - followed, count)


def _offset_from_play(footage: Footage, players: Detections) -> float | None:
    offset_s = clock_offset_s(footage.drift, players)
    if offset_s is None:
        _log.warning(
            "The clocks are NOT lined up: the play in this video matches no moment of %s clearly. Unless both videos "
            "start together, find one moment in both and give --offset, its wide time less its time here.",
            PLAYERS_NAME,
        )
    return offset_s
