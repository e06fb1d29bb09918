"""The Films page: the venue's recordings, to play, download, shorten and delete."""

import asyncio
import fcntl
import os
import re
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from aiohttp import web

from tioc_ros.console.jobs import Jobs
from tioc_ros.console.server import Content, Refusal, State
from tioc_ros.console.undo import OFFERED_S, Undo
from tioc_ros.console.venue import TIME_NAME
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import SCRATCH_PREFIX
from tioc_ros.video.file import VideoFile
from tioc_ros.video.saving import CRASH_PROOF
from tioc_ros.video.timeline import Event, Timeline, read_timeline, timeline_path
from tioc_ros.workflows.cut import cut_film

_CUTS = {"-play": "play only", "-marks": "marked moments"}
_DELETED, _PURGED_AFTER_S = ".deleted-", OFFERED_S + 5
# A cut must leave this much of the disk for the next recording.
_SPARE_BYTES = 500e6


class Films:
    """It reads only the plain files in `folder`, and never on the server's own thread."""

    def __init__(self, content: Content, folder: Path, jobs: Jobs, undo: Undo) -> None:
        self._folder, self._jobs, self._undo = folder, jobs, undo
        self._filming, self._recording = False, ""
        # A season's films take seconds to open for the first time, which must not be taken from a recording.
        self._lister = ThreadPoolExecutor(1, initializer=lambda: os.nice(10))
        content.routes |= {"/films/": self._list, "/films/{name}": self._serve}
        content.add(self.delete_film, self.cut_film)

    def give_way(self, filming: bool, recording: str) -> None:
        """Take whether a film is being made, and the file that it goes to. It gets the disk to itself."""
        self._filming, self._recording = filming, Path(recording).name
        if filming and (self._jobs.running or {}).get("name") == "cut":
            self._jobs.stop()

    def clear_leftovers(self) -> None:
        """Free the room of the hidden files that a power cut has left: deleted films, and a cut that was being made."""
        self._purge()
        for scratch in self._folder.glob(f"{SCRATCH_PREFIX}*"):
            shutil.rmtree(scratch, ignore_errors=True)

    def _purge(self, stamp: str = "") -> None:
        """Free the room of the film that was deleted at `stamp`, or of all."""
        with suppress(OSError):
            for path in self._folder.glob(f"{_DELETED}{stamp}*"):
                path.unlink()

    def delete_film(self, name: str) -> None:
        film, stamp = self._finished(name), f"{time.time_ns()}-"
        hidden = {path: path.with_name(_DELETED + stamp + path.name) for path in (film, timeline_path(film))}

        def restore() -> None:
            if film.exists() or not hidden[film].exists():
                raise Refusal("That film can no longer be brought back.")
            _move({new: old for old, new in hidden.items()})

        _move(hidden)
        self._undo.offer("Deleted the film.", restore)
        later = threading.Timer(_PURGED_AFTER_S, self._purge, [stamp])
        later.daemon = True
        later.start()

    def cut_film(self, name: str, marks: bool) -> None:
        film = self._finished(name)
        out = film.with_stem(film.stem + ("-marks" if marks else "-play"))
        about = self._describe(film)
        if self._filming:
            raise Refusal("Stop the recording and the stream first.")
        if out.exists() or out.is_symlink() or timeline_path(out).is_symlink():
            raise Refusal("That has been made already. It is in the list.")
        if not (kept_s := about["marked_s" if marks else "play_s"]):
            raise Refusal("There is nothing of that kind in this film.")
        if shutil.disk_usage(self._folder).free < about["size_bytes"] * kept_s / about["duration_s"] + _SPARE_BYTES:
            raise Refusal("The disk is too full for that. Delete a film first.")
        self._jobs.start("cut", lambda: cut_film(film, out, marks))

    async def _list(self, request: web.Request) -> web.StreamResponse:
        def described() -> list[State]:
            films = []
            for path in self._folder.glob("*"):
                with suppress(OSError):
                    films += [self._describe(path)] if self._is_film(path.name) else []
            return sorted(films, key=lambda film: (film["date"], Path(film["name"]).stem), reverse=True)

        return web.json_response(await asyncio.wrap_future(self._lister.submit(described)))

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        if not await asyncio.to_thread(self._is_film, name := request.match_info["name"]):
            raise web.HTTPNotFound
        return web.FileResponse(self._folder / name)

    def _is_film(self, name: str) -> bool:
        path = self._folder / name
        with suppress(OSError):
            is_plain = path.name == name and name.isprintable() and path.is_file() and not path.is_symlink()
            return is_plain and not name.startswith(".") and path.suffix.lower() in CRASH_PROOF
        return False

    def _finished(self, name: str) -> Path:
        if not self._is_film(name):
            raise Refusal("That film is no longer there.")
        if self._is_recording(self._folder / name):
            raise Refusal("That film is still being recorded.")
        return self._folder / name

    def _is_recording(self, film: Path) -> bool:
        """Its writer holds a lock, also for the seconds that it takes to finish. Some network disks have none."""
        with film.open("rb") as file, suppress(OSError):
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return film.name == self._recording

    def _describe(self, film: Path) -> State:
        stat, timeline, is_recording = film.stat(), Timeline(), self._is_recording(film)
        duration_s = 0.0 if is_recording else _duration_s(film, stat.st_mtime_ns)
        started = time.localtime(stat.st_mtime)
        with suppress(ValueError):
            started = time.strptime(film.name[:19], TIME_NAME)
        with suppress(InputError):
            timeline = timeline if timeline_path(film).is_symlink() else read_timeline(film)
        teams = " – ".join(filter(None, map(timeline.latest.get, (Event.HOME, Event.AWAY))))
        date = time.strftime("%Y-%m-%d %H:%M", started)
        cut = next((words for ending, words in _CUTS.items() if film.stem.endswith(ending)), "")
        can_cut = duration_s and Event.ACTIVITY in timeline.latest
        words = re.sub(r"[^\w –-]+", "_", f"{date.replace(':', '-')} {teams[:80]} {cut}").split()
        return {
            "name": film.name,
            "save_as": " ".join(words) + film.suffix,
            "date": date,
            "teams": teams,
            "cut": cut,
            "recording": is_recording,
            "duration_s": duration_s,
            "size_bytes": 0 if is_recording else stat.st_size,
            "chapters": timeline.chapters(duration_s) if can_cut else [],
            "play_s": can_cut and sum(end_s - start_s for start_s, end_s in timeline.play(duration_s)),
            "marked_s": can_cut and sum(end_s - start_s for start_s, end_s in timeline.marks()),
        }


@lru_cache(1000)
def _duration_s(film: Path, changed_ns: int) -> float:
    with suppress(InputError):
        return VideoFile(film).duration_s
    return 0.0


def _move(paths: dict[Path, Path]) -> None:
    for old, new in paths.items():
        with suppress(FileNotFoundError):
            old.rename(new)
