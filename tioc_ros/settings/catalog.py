"""All the settings together, to check names that users type."""

import difflib
import importlib
import pkgutil
from functools import cache
from typing import Any

from tioc_ros import settings
from tioc_ros.errors import InputError
from tioc_ros.settings.section import Overrides, Section, Setting, declared_settings


@cache
def all_sections() -> list[type[Section]]:
    """Return every section that this package declares, ordered by prefix."""
    for module in pkgutil.iter_modules(settings.__path__):
        importlib.import_module(f"{settings.__name__}.{module.name}")
    return sorted(Section.__subclasses__(), key=lambda section: section.prefix)


@cache
def all_settings() -> dict[str, Setting]:
    """Return every setting, by full name."""
    return {one.name: one for section in all_sections() for one in declared_settings(section).values()}


def checked_overrides(overrides: Overrides) -> dict[str, Any]:
    """Return `overrides` with checked values. A misspelt name is answered with the nearest real one."""
    known = all_settings()
    for name in overrides:
        if name not in known:
            nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.0)[0]
            raise InputError(f"there is no setting '{name}'; did you mean '{nearest}'?")
    return {name: known[name].checked(value) for name, value in overrides.items()}
