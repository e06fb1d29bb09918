"""Loading a recording for use: reading it, refusing the usual mistakes, and putting it on one clock."""

import logging
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from tioc_ros import progress
from tioc_ros.camera.checks.recording import checked
from tioc_ros.camera.world.recording import Recording
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.files.kept import kept_recordings
from tioc_ros.files.manifest import read_manifest, venue_of
from tioc_ros.files.recording import read_recording
from tioc_ros.settings.camera import Court
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.section import Overrides

_log = logging.getLogger(__name__)


def at_their_court(paths: Iterable[Path], settings: Settings) -> Settings:
    """Return the settings with the court in the recordings' manifests as the default. Refuse differing courts."""
    noted = [(path, court) for path in paths if (court := read_manifest(path if path.is_dir() else path.parent).court)]
    described = {f"{court.sport} on {court.length_m:.1f} x {court.width_m:.1f} m": path for path, court in noted}
    if len(described) > 1:
        courts = " but ".join(f"{path} is {court}" for court, path in described.items())
        raise InputError(f"the recordings are of different courts: {courts}. Use those of one court at a time")
    return settings.with_defaults(venue_of(noted[0][1])) if noted else settings


def load_recording(path: Path, overrides: Overrides | Settings, *, need_pan: bool = False) -> Recording:
    """Read and check a recording. With `need_pan`, its pan is checked too, and put on the players' clock."""
    settings = Settings.of(overrides)
    return _checked_at(path, read_recording(path, settings, need_pan), settings, need_pan)


def load_lesson(path: Path, settings: Settings) -> Recording:
    """Load a recording for training. It needs the operator's pan, the ball, or both."""
    recording = read_recording(path, settings)
    if recording.pan is None and recording.ball is None:
        return load_recording(path, settings, need_pan=True)
    return _checked_at(path, recording, settings, recording.pan is not None)


def load_lessons(paths: Sequence[Path], settings: Settings) -> tuple[list[Recording], Settings]:
    """Load recordings and folders of kept games for training. Return them, and the settings with their court.

    Kept games are used only if played on the other recordings' court or, if there are no others, on the newest one's.
    """
    chosen = [path for path in paths if not kept_recordings(path)]
    settings = at_their_court(chosen, settings)
    lessons = [load_lesson(path, settings) for path in chosen]
    kept = _usable([one for path in paths for one in kept_recordings(path)], settings)
    # Play that was kept from a simulated rig must not teach a real rig.
    if not all(one.simulated for one in (*lessons, *kept)):
        kept = [one for one in kept if not one.simulated]
    courts = [one.court or Court() for one in kept]
    wanted = [court for court in courts if court.sport == settings.given.get("court.sport", court.sport)]
    if wanted and not lessons:
        settings = settings.with_defaults(venue_of(wanted[-1]))
    here = [one for one, court in zip(kept, courts, strict=True) if _alike(court, settings.court)]
    if len(here) < len(kept):
        what = f"{len(kept) - len(here)} kept recordings of another sport or court"
        _log.warning(Code.KEPT_PLAY_LEFT_OUT.fault(what=what))
    if paths and not lessons + here:
        raise InputError(f"{paths[0]}: has no kept recording that can be used for {settings.court.sport}")
    return lessons + here, settings


def _usable(paths: Sequence[Path], settings: Settings) -> list[Recording]:
    """Load kept recordings, skipping bad ones with a warning: nobody chose them, and the rig may be deleting some."""
    usable = []
    for count, path in enumerate(paths):
        progress.report("Reading the kept play", count / len(paths))
        try:
            usable.append(load_lesson(path, settings.changed(venue_of(read_manifest(path).court or Court()))))
        except (InputError, OSError) as error:
            _log.warning(Code.KEPT_PLAY_LEFT_OUT.fault(what=error))
    return usable


def _alike(first: Court, second: Court) -> bool:
    return first.sport == second.sport and math.isclose(first.length_m, second.length_m, rel_tol=0.05)


def load_players(path: Path, settings: Settings) -> Recording:
    """Read and check the players and the ball alone. The pan is not even opened."""
    return _checked_at(path, read_recording(path, settings, skip_pan=True), settings, False)


def _checked_at(path: Path, recording: Recording, settings: Settings, need_pan: bool) -> Recording:
    try:
        return checked(recording, settings.court, settings.checks, need_pan)
    except InputError as error:
        folder = str(path).removesuffix(path.name)
        raise Code.LESSON_OFF_THE_PLAY.error(folder=folder, name=path.name, cause=error) from error
