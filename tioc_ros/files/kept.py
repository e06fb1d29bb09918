"""The folder in which a rig keeps the games that it films. They are numbered, as the rig's clock may be wrong."""

import re
import shutil
import time
from pathlib import Path

from tioc_ros.camera.world.recording import Recording
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import SCRATCH_PREFIX
from tioc_ros.files.manifest import MANIFEST_NAME, Manifest, write_manifest
from tioc_ros.files.recording import BALL_NAME, PLAYERS_NAME, write_ball, write_players

_NAME = re.compile(r"kept_(\d{6,})_\d{4}-\d\d-\d\d_\d\d-\d\d")
_OWN_FILES = (MANIFEST_NAME, BALL_NAME, PLAYERS_NAME)


def kept_recordings(folder: Path) -> list[Path]:
    """Return the kept recordings in a folder, oldest first. The list is empty for any other path."""
    return [path for path in _numbered(folder).values() if (path / PLAYERS_NAME).is_file()]


def new_kept_path(folder: Path) -> Path:
    return folder / f"kept_{max(_numbered(folder), default=(0,))[0] + 1:06d}_{time.strftime('%Y-%m-%d_%H-%M')}"


def write_kept(path: Path, recording: Recording) -> None:
    """Write or overwrite a kept recording. players.csv is written last, as readers take it to mean complete."""
    assert recording.ball is not None
    write_manifest(path, Manifest(recording.simulated, court=recording.court))
    write_ball(path / BALL_NAME, recording.ball)
    write_players(path / PLAYERS_NAME, recording.players)


def make_room(folder: Path, most_bytes: float) -> None:
    """Delete the oldest kept recordings until the rest take `most_bytes` at most.

    One that was renamed, or that a file was added to, is the user's: it is neither counted nor deleted.
    """
    try:
        total_bytes = 0
        for path in reversed(_numbered(folder).values()):
            if all(file.name in _OWN_FILES or file.name.startswith(SCRATCH_PREFIX) for file in path.iterdir()):
                total_bytes += sum(file.lstat().st_size for file in path.rglob("*"))
                if total_bytes > most_bytes and not path.is_symlink():
                    (path / PLAYERS_NAME).unlink(missing_ok=True)
                    shutil.rmtree(path)
    except OSError as error:
        raise InputError(f"{folder}: cannot make room: {error.strerror or error}") from error


def _numbered(folder: Path) -> dict[tuple[int, str], Path]:
    matches = {path: _NAME.fullmatch(path.name) for path in folder.glob("kept_*") if path.is_dir()}
    return dict(sorted(((int(match[1]), path.name), path) for path, match in matches.items() if match))
