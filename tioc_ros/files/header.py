"""Finding a CSV file's header, its delimiter and the wanted columns, however they were spelt."""

import csv
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import TextIO

from tioc_ros.errors import InputError

MAX_FILE_BYTES = 2**31
_HEAD_CHARACTERS = 2**16
_HEAD_LINES = 100
_DELIMITERS = ",;\t|"
_UNITS = {
    "s": ("s", "sec", "secs", "second", "seconds"),
    "m": ("m", "meter", "meters", "metre", "metres"),
    "deg": ("deg", "degree", "degrees"),
    "px": ("px", "pixel", "pixels"),
}
_NO_UNIT = ("", "na", "none")
_SYNONYMS = {"time": ("t", "timestamp", "stamp"), "score": ("confidence", "conf"), "fov": ("hfov",)}
_OTHER_UNITS = "ft|feet|foot|cm|mm|rad|radians?"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Header:
    """A CSV file's header. `line` is its last line, counted from 1, and `columns` maps wanted names to indices."""

    line: int
    delimiter: str
    cells: list[str]
    columns: dict[str, int]
    units: list[str] | None = None


def open_text(path: Path) -> TextIO:
    """Open a CSV file. Bytes that are not UTF-8 are replaced, so they cause an error only in a column that is used."""
    return path.open(encoding="utf-8-sig", errors="replace")


def find_header(path: Path, layouts: Sequence[Sequence[str]], optional: Sequence[str] = ()) -> Header:
    """Return the first line that names all the columns of one of `layouts`."""
    wanted = [*(name for layout in layouts for name in layout), *optional]
    spellings = {name: _spellings(name) for name in wanted}
    candidates = []
    lines = _first_lines(path)
    for number, delimiter in _readings(lines):
        # numpy writes a header as a comment. Between spaces, its mark would pass for a first column.
        cells = _cells(lines[number - 1].removeprefix("# "), delimiter)
        header = Header(number, delimiter, cells, _columns(path, cells, spellings))
        if any(header.columns.keys() >= set(layout) for layout in layouts):
            _warn_of_other_units(path, cells, [name for name in optional if name not in header.columns])
            return _with_units_row(path, header, lines)
        candidates.append(header)
    nearest = max(candidates, key=lambda header: (len(header.columns), len(header.cells) > 1))
    layout = max(layouts, key=lambda names: len(nearest.columns.keys() & names))
    missing = ", ".join(name for name in layout if name not in nearest.columns)
    found = ", ".join(nearest.cells)[:120]
    raise InputError(f"{path}: no column {missing}; the header needs {', '.join(layout)}, but has {found!r}")


def _first_lines(path: Path) -> list[str]:
    if not path.is_file():
        raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 30} GiB; split it")
    with open_text(path) as stream:
        head = stream.read(_HEAD_CHARACTERS)
    if "\0" in head:
        raise InputError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'")
    if not head.strip():
        raise InputError(f"{path}: the file is empty")
    return head.split("\n")[:_HEAD_LINES]


def _readings(lines: list[str]) -> list[tuple[int, str]]:
    """Return the (line number, delimiter) pairs to try. Spaces come last, or "Time and pan" would be a header."""
    delimited = [(number, one) for number, line in enumerate(lines, 1) for one in _DELIMITERS if one in line]
    return delimited + [(number, " ") for number, line in enumerate(lines, 1) if set(line).isdisjoint(_DELIMITERS)]


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _plain(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower().replace("°", "deg"))


def is_comment(cells: list[str]) -> bool:
    """Whether a row is a comment. In a row of several cells the # must stand alone, since it could begin #N/A."""
    return cells[0].split()[:1] == ["#"] if len(cells) > 1 else cells[0].lstrip().startswith("#")


def _warn_of_other_units(path: Path, cells: list[str], absent: list[str]) -> None:
    for name, cell in product(absent, cells):
        if re.fullmatch(f"({'|'.join(_spellings(name))})({_OTHER_UNITS})", _plain(cell)):
            _log.warning("%s: left out the column %r; give it as %s", path, cell, name)


def _with_units_row(path: Path, header: Header, lines: list[str]) -> Header:
    """Extend the header over a row of units below it, if any. Refuse a wrong unit; ignore a dash or a blank."""
    rows = enumerate((_cells(line, header.delimiter) for line in lines[header.line :]), header.line + 1)
    number, cells = next(((number, cells) for number, cells in rows if "".join(cells).strip()), (0, []))
    given = {name: cells[index] for name, index in header.columns.items() if index < len(cells) and _unit(name)}
    if not given or cells == header.cells or is_comment(cells) or re.search(r"\d", "".join(given.values())):
        return header
    for name, cell in given.items():
        if _plain(cell) not in (*_UNITS[_unit(name)], *_NO_UNIT):
            raise InputError(f"{path}: line {number}: {name} is {cell[:40]!r}, but must be a number in {_unit(name)}")
    return replace(header, line=number, units=cells)


def _unit(name: str) -> str:
    return unit if (unit := name.rpartition("_")[2]) in _UNITS else ""


def _spellings(name: str) -> list[str]:
    """Return what a column may be called, in lower-case letters and digits, the most exact first."""
    unit = _unit(name)
    stem = name.removesuffix(unit).rstrip("_")
    stems = [stem.replace("_", ""), *_SYNONYMS.get(stem, ())]
    return [one + spelt for spelt in (*_UNITS.get(unit, ()), "") for one in stems]


def _columns(path: Path, cells: list[str], spellings: dict[str, list[str]]) -> dict[str, int]:
    plain = list(map(_plain, cells))
    columns = {}
    for name, options in spellings.items():
        spelt = next((option for option in options if option in plain), None)
        if spelt and plain.count(spelt) > 1:
            raise InputError(f"{path}: more than one column is called {name}; keep one")
        if spelt:
            columns[name] = plain.index(spelt)
    return columns
