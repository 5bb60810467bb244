"""A parameter that takes several values also takes one alone."""

from typing import Any


def as_list(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
