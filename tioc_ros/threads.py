"""Compiled code releases the interpreter's lock, so threads can run it on every core."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def parallel_map(function: Callable[..., _Result], *arguments: Iterable[Any]) -> list[_Result]:
    """Like `map`, on a thread for each core."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, *arguments))
