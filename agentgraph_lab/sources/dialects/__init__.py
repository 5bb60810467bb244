"""Trees with DuckDB's meaning as another back end's SQL that gives the same results.

Each back end has a module of its dialect's name here, which defines `TRANSLATION`.
"""

from collections.abc import Mapping
from importlib import import_module

import pandas as pd
from sqlglot import exp

from agentgraph_lab.sources.base import TableInfo
from agentgraph_lab.sources.dialects.inline_frames import inlined
from agentgraph_lab.sources.dialects.translation import Translation

__all__ = ["translate", "with_frames"]


def translate(tree: exp.Expr, dialect: str, tables: Mapping[str, TableInfo]) -> str:
    """Readable SQL for "sqlite", "postgres", "mysql" or "spark". The tree is left as it is."""
    return _translation(dialect).write(tree, tables)


def with_frames(sql: str, dialect: str, frames: Mapping[str, pd.DataFrame] | None) -> str:
    """The query with the frames that it names written into it, as common table expressions."""
    return inlined(sql, _translation(dialect), frames) if frames else sql


def _translation(dialect: str) -> Translation:
    found: Translation = import_module(f"{__name__}.{dialect}").TRANSLATION
    return found
