"""A compiled reader for large tables in plain fixed-point notation, which is what trackers write."""

from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tioc_ros.arrays import Floats, Ints
from tioc_ros.files.header import Header

_NEWLINE, _RETURN, _QUOTE, _MINUS, _POINT, _ZERO, _N, _A = b'\n\r"-.0na'
_MAX_DIGITS = 18
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_MAX_DIGITS + 1)])


def read_fixed_point(path: Path, header: Header) -> dict[str, Floats] | None:
    """Return the header's columns, or None if any row is not plain."""
    text = np.asarray(np.memmap(path, np.uint8, "r"))
    if text[-1] != _NEWLINE:
        return None
    places = np.full(len(header.cells), -1, np.int64)
    places[list(header.columns.values())] = range(len(header.columns))
    start, rows = _body(text, header.line)
    if start < 0 or rows * 2 * len(header.columns) > len(text):
        return None
    columns = np.empty((len(header.columns), rows))
    is_plain = _parse(text[start:], ord(header.delimiter), places, columns)
    return dict(zip(header.columns, columns, strict=True)) if is_plain else None


@njit(cache=True)
def _body(text: NDArray[np.uint8], header_lines: int) -> tuple[int, int]:
    """Return where the rows start, or -1 if the lines above end in another way, and how many rows there are."""
    lines = 0
    for at in range(len(text)):
        lines += text[at] == _NEWLINE
    rows = lines - header_lines
    for at in range(len(text)):
        if text[at] == _RETURN and text[at + 1] != _NEWLINE:
            break
        header_lines -= text[at] == _NEWLINE
        if header_lines == 0:
            return at + 1, rows
    return -1, 0


@njit(cache=True)
def _parse(text: NDArray[np.uint8], delimiter: int, places: Ints, columns: Floats) -> bool:
    """Put cell c of each row into columns[places[c]]. The text ends in a newline, at which every scan stops."""
    at = 0
    for row in range(columns.shape[1]):
        for cell in range(len(places)):
            if places[cell] >= 0:
                columns[places[cell], row], at = _number(text, at)
                if at < 0:
                    return False
            else:
                while text[at] != delimiter and text[at] != _NEWLINE and text[at] != _RETURN and text[at] != _QUOTE:
                    at += 1
            is_last = cell == len(places) - 1
            at += is_last and text[at] == _RETURN
            if text[at] != (_NEWLINE if is_last else delimiter):
                return False
            at += 1
    return True


@njit(cache=True, inline="always")
def _number(text: NDArray[np.uint8], at: int) -> tuple[float, int]:
    """Return the number and the offset after it, or -1. Two exact floats divide to the float nearest the decimal."""
    if text[at] == _N and text[at + 1] == _A and text[at + 2] == _N:
        return np.nan, at + 3
    is_negative = text[at] == _MINUS
    at += is_negative
    start, point, mantissa = at, -1, np.int64(0)
    while True:
        digit = np.int64(text[np.uint64(at)]) - _ZERO
        if 0 <= digit <= 9:
            mantissa = 10 * mantissa + digit
        elif digit == _POINT - _ZERO and point < 0:
            point = at
        else:
            break
        at += 1
    if not 0 < at - start - (point >= 0) <= _MAX_DIGITS or mantissa > 2**53:
        return 0.0, -1
    value = mantissa / _POWERS_OF_TEN[at - point - 1 if point >= 0 else 0]
    return float(-value if is_negative else value), at
