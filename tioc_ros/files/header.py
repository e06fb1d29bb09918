"""Finding a CSV file's header, its delimiter and the wanted columns, however they were spelt."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from tioc_ros.errors import InputError

MAX_FILE_BYTES = 2**31
_HEAD_CHARACTERS = 2**16
_HEAD_LINES = 100
_DELIMITERS = ",;\t|"
_UNITS = {
    "s": ("s", "sec", "secs", "seconds"),
    "m": ("m", "meters", "metres"),
    "deg": ("deg", "degrees"),
    "px": ("px", "pixels"),
}
_SYNONYMS = {"time": ("t", "timestamp", "stamp"), "score": ("confidence", "conf")}


@dataclass(frozen=True)
class Header:
    """The number of the header's last line, from 1, its cells, and the index of each wanted column that it has."""

    line: int
    delimiter: str
    cells: list[str]
    columns: dict[str, int]


def open_text(path: Path) -> TextIO:
    """Open a table. Bytes that are not UTF-8 can only matter in a cell that is read, which then is no number."""
    return path.open(encoding="utf-8-sig", errors="replace")


def find_header(path: Path, layouts: Sequence[Sequence[str]], optional: Sequence[str] = ()) -> Header:
    """Return the first line that names all the columns of one of `layouts`."""
    wanted = [*(name for layout in layouts for name in layout), *optional]
    spellings = {name: _spellings(name) for name in wanted}
    candidates = []
    lines = _first_lines(path)
    for number, delimiter in _readings(lines):
        cells = _cells(lines[number - 1], delimiter)
        header = Header(number, delimiter, cells, _columns(path, cells, spellings))
        if any(header.columns.keys() >= set(layout) for layout in layouts):
            below = _cells("".join(lines[number : number + 1]), delimiter)
            return replace(header, line=number + 1) if _is_units_row(below, header) else header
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
    """Return the lines and delimiters to try. Spaces come last, or the title "Time and pan" would be a header."""
    delimited = [(number, one) for number, line in enumerate(lines, 1) for one in _DELIMITERS if one in line]
    return delimited + [(number, " ") for number, line in enumerate(lines, 1) if set(line).isdisjoint(_DELIMITERS)]


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _plain(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower().replace("°", "deg"))


def _is_units_row(cells: list[str], header: Header) -> bool:
    """Only the right units are passed over. Any others are then refused, as cells that are no numbers."""
    units = {index: _UNITS.get(name.rpartition("_")[2]) for name, index in header.columns.items()}
    return any(units.values()) and all(
        index < len(cells) and _plain(cells[index]) in spelt for index, spelt in units.items() if spelt
    )


def _spellings(name: str) -> list[str]:
    """Return what a column may be called, in lower-case letters and digits, the most exact first."""
    stem, _, unit = name.rpartition("_")
    if unit not in _UNITS:
        stem = name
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
