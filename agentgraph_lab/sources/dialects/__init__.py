"""Trees with DuckDB's meaning as another back end's SQL that gives the same results.

Each back end has a module of its dialect's name here, which defines `TRANSLATION`.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module

import pandas as pd
from sqlglot import exp

from agentgraph_lab.sources.base import ColumnType, TableInfo
from agentgraph_lab.sources.dialects.inline_frames import inlined
from agentgraph_lab.sources.dialects.scopes import mark
from agentgraph_lab.sources.dialects.translation import Translation

__all__ = ["result_columns", "translate", "with_frames"]


def translate(tree: exp.Expr, dialect: str, tables: Mapping[str, TableInfo]) -> str:
    """Readable SQL for "sqlite", "postgres", "mysql", "mariadb" or "spark"."""
    return _translation(dialect).write(tree, tables)


def with_frames(sql: str, dialect: str, frames: Mapping[str, pd.DataFrame] | None) -> str:
    """The query with the frames that it names written into it, as common table expressions."""
    return inlined(sql, _translation(dialect), frames) if frames else sql


def result_columns(
    tree: exp.Expr, tables: Mapping[str, TableInfo], names: Sequence[str]
) -> list[tuple[str, ColumnType | None]]:
    """The name and type of each column of a query's result, which a server gave as `names`.

    Servers cut long names short, and not all can tell a date from text, or true from 1.
    """
    fields = mark(tree.copy(), tables)
    if fields is None or len(fields) != len(names):
        return [(name, None) for name in names]
    return [
        (
            field.name if name.strip() and field.name.lstrip().startswith(name) else name,
            None if field.type == "null" else field.type,
        )
        for field, name in zip(fields, names, strict=True)
    ]


def _translation(dialect: str) -> Translation:
    found: Translation = import_module(f"{__name__}.{dialect}").TRANSLATION
    return found
