"""Registration by convention: a module adds to a table by having a table of the same name."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any


@cache
def gathered(package: str, table: str) -> dict[str, Any]:
    """The entries of `table` in each module of a package. A set gives its members as keys."""
    found: dict[str, Any] = {}
    for module in iter_modules(import_module(package).__path__, f"{package}."):
        entries = getattr(import_module(module.name), table, {})
        if not isinstance(entries, Mapping):
            found |= dict.fromkeys(entries)
        elif twice := found.keys() & entries.keys():
            raise ImportError(f"{module.name} registers {', '.join(twice)} a second time.")
        else:
            found |= entries
    return found
