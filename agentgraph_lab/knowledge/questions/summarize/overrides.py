"""Checks the `params` that only a summary has."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.schema import Table

# Each of these parameters makes the goal one kind of summary.
VIEWS = ("metric", "columns", "describe", "unusual")
_KEYS = (
    *VIEWS,
    *("also", "dimensions", "order", "limit", "within", "having", "sort"),
    *("time", "period", "where", "now"),
)


def check(params: Mapping[str, Any]) -> None:
    given.check(params, _KEYS)
    if len(views := [key for key in VIEWS if params.get(key) is not None]) > 1:
        raise InputError(f"Give only one of {' and '.join(views)}: each is another kind of answer.")
    if params.get("order") not in (None, "highest", "lowest"):
        raise InputError(f"order must be 'highest' or 'lowest', not {params['order']!r}.")
    limit = params.get("limit")
    whole = isinstance(limit, Integral | str) and str(limit).isdecimal() and int(limit) > 0
    if limit is not None and not whole:
        raise InputError(f"limit must be a whole number above 0, not {limit!r}.")
    for key in ("having", "sort"):
        if not isinstance(params.get(key), str | None):
            raise InputError(f"{key} must be a name or SQL, as text, not {params[key]!r}.")


def column_names(value: Any, table: Table, key: str) -> list[str]:
    """`True` stands for all columns."""
    if value is True:
        return list(table.own_columns)
    found = [trees.spelled(text, table) for text in given.dimension_texts(value, table)]
    if not found or None in found:
        raise InputError(f"{key} must list columns of {table.name}, not {value!r}.")
    return [name for name in dict.fromkeys(found) if name]


def on_groups(text: str, table: Table, key: str) -> trees.Tree:
    tree = trees.parse(text, table, key)
    if not trees.is_aggregate(tree):
        raise InputError(f"{key} must be made of aggregates such as COUNT(*), not {text!r}.")
    return tree
