"""Writing that leaves either the whole new file or the old one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tioc_ros.errors import InputError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, and move what was written there to `path` if all went well."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".tioc-") as scratch:
            draft = Path(scratch, path.name)
            yield draft
            for written in [draft] if draft.is_file() else filter(Path.is_file, draft.rglob("*")):
                with written.open("rb") as stream:
                    os.fsync(stream.fileno())
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror or error}") from error
