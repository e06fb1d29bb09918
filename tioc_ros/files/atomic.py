"""Atomic writes: after a crash or an error, a file is either wholly new or unchanged."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tioc_ros.errors import InputError

SCRATCH_PREFIX = ".tioc-"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, and move what was written there to `path` if all went well."""
    try:
        target = Path(os.path.realpath(path))  # A link stays, and what it points to is replaced.
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise InputError(f"{path}: cannot write: it is a device or a pipe; name a file")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=SCRATCH_PREFIX) as scratch:
            draft = Path(scratch, target.name)
            yield draft
            for written in [draft] if draft.is_file() else filter(Path.is_file, draft.rglob("*")):
                with written.open("rb") as stream:
                    os.fsync(stream.fileno())
            draft.replace(target)
    except OSError as error:
        if any(part.startswith(SCRATCH_PREFIX) for part in path.parts):
            raise  # Part of a larger draft, whose writer knows the name that the user gave.
        raise InputError(f"{path}: cannot write: {error.strerror or error}") from error


@contextmanager
def visible_draft(path: Path) -> Iterator[Path]:
    """Yield a name beside `path` for a large file, which the caller then renames. An error removes it.

    What a killed program leaves there can be seen, and the next draft replaces it.
    """
    draft = path.with_suffix(f".tioc-part{path.suffix}")
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("ab") as held:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{path}: another program is writing it; choose another name") from None
        except OSError:
            pass  # Some network disks have no locks.
        try:
            yield draft
            os.fsync(held.fileno())
        except BaseException:
            draft.unlink(missing_ok=True)
            raise


@contextmanager
def atomic_folder(path: Path, replace: bool = False) -> Iterator[Path]:
    """Like `atomic_path`, for a folder that the caller creates. Existing data is refused, unless `replace` is set."""
    if not replace:
        require_vacant(path)
    with atomic_path(path) as draft:
        yield draft
        if replace:
            path.resolve().rename(f"{draft}.old")


def require_vacant(path: Path) -> None:
    """Refuse a path that exists, unless it is an empty folder."""
    if path.exists() and not (path.is_dir() and next(path.iterdir(), None) is None):
        raise InputError(f"{path}: exists already; choose another name, or remove it first")
