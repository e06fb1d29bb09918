"""Reading and writing tables of numbers as CSV."""

import csv
import math
import re
import warnings
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from tioc_ros.arrays import Floats
from tioc_ros.errors import InputError
from tioc_ros.files.atomic import atomic_path
from tioc_ros.files.header import Header, find_header, is_comment, open_text

MAX_DECIMALS = 9
_BLOCK_CHARACTERS = 2**16
_BLANKS = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")
# Thousands separators leave no doubt where a different decimal mark follows them.
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<group>[,.' \xa0\u202f])\d{3}((?P=group)\d{3})*(?!(?P=group))[,.]\d+")


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), may_be_blank: Collection[str] = ()
) -> dict[str, Floats]:
    """Return the named columns in the file's order. Values are finite, but for NaN in `may_be_blank` columns."""
    return read_columns(path, find_header(path, [required], optional), may_be_blank)


def read_columns(
    path: Path, header: Header, may_be_blank: Collection[str] = (), may_be_empty: bool = False
) -> dict[str, Floats]:
    """Like `read_table`, for a header that is already found."""
    columns = _read_regular(path, header)
    if columns is None and may_be_blank and header.delimiter != " ":
        columns = _read_regular(chain.from_iterable(_blocks_with_nan(path, header.delimiter)), header)
    if columns is None or any(_has_holes(values, name in may_be_blank) for name, values in columns.items()):
        columns = _read_by_cell(path, header, may_be_blank)
    if not may_be_empty and not len(next(iter(columns.values()))):
        raise InputError(f"{path}: there are no rows below the header")
    return columns


def _has_holes(values: Floats, may_be_blank: bool) -> bool:
    return bool(np.isinf(values).any() if may_be_blank else not np.isfinite(values).all())


def _read_regular(source: Path | Iterable[str], header: Header) -> dict[str, Floats] | None:
    """Read a file or its lines with numpy, ten times as fast as `_read_by_cell`. None if any row is irregular."""
    # A field for every column, wanted or not, makes numpy refuse rows of another length.
    wanted = header.columns.values()
    fields = [(str(index), "f8" if index in wanted else "U2") for index in range(len(header.cells))]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # An empty table gets our own message.
            rows = np.loadtxt(
                source, fields, None, header.delimiter, skiprows=header.line, ndmin=1, encoding="utf-8", quotechar='"'
            )
    except ValueError:
        return None
    # A row that is commented out parses as any other, if the mark is in a column of labels.
    if 0 not in wanted and np.isin(rows["0"], ("#", "# ", " #")).any():
        return None
    return {name: rows[str(index)] for name, index in header.columns.items()}


def _blocks_with_nan(path: Path, delimiter: str) -> Iterator[list[str]]:
    """Yield a file's lines in blocks, with "nan" in each empty cell after the first, since numpy refuses those."""
    empty, filled = 2 * delimiter, f"{delimiter}nan{delimiter}"
    with open_text(path) as stream:
        while block := stream.read(_BLOCK_CHARACTERS) + stream.readline():
            # Twice, because two empty cells in a row share a delimiter.
            block = block.replace(empty, filled).replace(empty, filled).removesuffix("\n") + "\n"
            yield block.replace(f"{delimiter}\n", f"{delimiter}nan\n").split("\n")[:-1]


def _read_by_cell(path: Path, header: Header, may_be_blank: Collection[str]) -> dict[str, Floats]:
    values = array("d")
    marks = _DecimalMarks()
    for line, cells in table_rows(path, header):
        for name, index in header.columns.items():
            cell = cells[index]
            try:
                value = marks.number(cell, line)
            except ValueError:
                value = math.inf
            if not math.isfinite(value) and (math.isinf(value) or name not in may_be_blank):
                found = f"{cell[:40]!r}, not a plain number" if cell.strip() else "blank"
                raise InputError(f"{path}: line {line}: {name} is {found}")
            values.append(value)
    marks.check(path, header.delimiter)
    return dict(zip(header.columns, np.frombuffer(values).reshape(-1, len(header.columns)).T, strict=True))


def table_rows(path: Path, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and cells of each row, without empty rows, comments and repeats of the header."""
    least, most = max(header.columns.values()) + 1, len(header.cells)
    with open_text(path) as stream:
        for _ in range(header.line):
            next(stream)
        reader = csv.reader(stream, delimiter=header.delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                line = header.line + reader.line_num
                if not "".join(cells).strip() or is_comment(cells) or cells in (header.cells, header.units):
                    continue
                if len(cells) < least or (len(cells) > most and "".join(cells[most:]).strip()):
                    cause = "is it cut short?" if len(cells) < most else "with decimal commas, separate by semicolons"
                    raise InputError(f"{path}: line {line} has {len(cells)} cells under {most} headings; {cause}")
                yield line, cells
        except csv.Error as error:
            raise InputError(f"{path}: line {header.line + reader.line_num}: {error}; is a quote left open?") from error


class _DecimalMarks:
    """Parses numbers with a decimal point or comma. `check` then refuses a file in which the comma is ambiguous."""

    def __init__(self) -> None:
        self.point: str | None = None
        self.comma: str | None = None
        self.comma_is_decimal = False

    def number(self, cell: str, line: int) -> float:
        if len(cell) > 6 and (grouped := _GROUPED.fullmatch(cell)):
            cell = cell.replace(grouped["group"], "")
        if "," in cell:
            self.comma = self.comma or f"{cell!r} on line {line}"
            self.comma_is_decimal = self.comma_is_decimal or not _THOUSANDS.fullmatch(cell)
            cell = cell.replace(",", ".")
        elif "." in cell:
            self.point = self.point or f"{cell!r} on line {line}"
        elif cell.strip().lower() in _BLANKS:
            return math.nan
        return float(cell.replace("−", "-"))

    def check(self, path: Path, delimiter: str) -> None:
        fix = "save it with one decimal mark and no thousands separators"
        if self.comma and self.point:
            raise InputError(f"{path}: it has both {self.comma} and {self.point}; {fix}")
        if self.comma and not self.comma_is_decimal and delimiter != ";":
            raise InputError(f"{path}: the comma in {self.comma} could mark decimals or thousands; {fix}")


def write_table(
    path: Path,
    columns: Mapping[str, Floats],
    decimals: int | None = None,
    words: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Write columns of equal length, and after them any of `words`.

    Without `decimals`, each column gets the fewest that lose nothing, up to 9.
    """
    arrays = [np.asarray(values, np.float64) for values in columns.values()]
    places = [_decimals_needed(values) if decimals is None else decimals for values in arrays]
    # Or a tiny negative value would be written as -0.000.
    arrays = [np.where(abs(one) <= 0.5 / 10.0**count, 0.0, one) for one, count in zip(arrays, places, strict=True)]
    words = words or {}
    row = ",".join([*(f"%.{count}f" for count in places), *["%s"] * len(words)]) + "\n"
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8") as stream:
        stream.write(",".join([*columns, *words]) + "\n")
        # A memoryview yields plain floats, which format several times as fast as numpy's.
        stream.writelines(map(row.__mod__, zip(*(one.data for one in arrays), *words.values(), strict=True)))


def _decimals_needed(values: Floats) -> int:
    size = np.abs(values[np.isfinite(values)])
    for decimals in range(MAX_DECIMALS):
        scaled = (size - np.floor(size)) * 10**decimals
        size = size[np.abs(scaled - np.rint(scaled)) > np.maximum(np.spacing(size), 1e-10) * 10**decimals]
        if not len(size):
            return decimals
    return MAX_DECIMALS
