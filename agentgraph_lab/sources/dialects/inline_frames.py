"""Small frames written into a query, since a read-only transaction can create no table."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import sqlglot
from sqlglot import TokenType, exp

from agentgraph_lab.errors import QueryError
from agentgraph_lab.sources.base import ColumnType
from agentgraph_lab.sources.dialects.nodes import TIMES
from agentgraph_lab.sources.dialects.translation import Translation
from agentgraph_lab.sources.dialects.types import SQL_TYPES
from agentgraph_lab.sources.frames import as_given
from agentgraph_lab.sources.guard import tables_named

MOST_CELLS = 20_000


def inlined(sql: str, translation: Translation, frames: Mapping[str, pd.DataFrame]) -> str:
    """The query's own text is kept, so that it means what its author wrote."""
    tree = sqlglot.parse_one(sql, translation.dialect)
    own = {cte.alias.lower() for cte in tree.ctes} if isinstance(tree, exp.Query) else set()
    named = tables_named(tree) - own
    spelt = {table.name.lower(): table.this for table in tree.find_all(exp.Table)}
    definitions = ",\n".join(
        f"{spelt[name.lower()].sql(translation.dialect)} AS "
        f"(\n{translation.write(_rows(name, frame), {})}\n)"
        for name, frame in frames.items()
        if name.lower() in named
    )
    if not definitions:
        return sql
    first, second, *_ = sqlglot.tokenize(sql, translation.dialect)
    if first.token_type != TokenType.WITH:
        return f"WITH {definitions}\n{sql}"
    end = (second if second.token_type == TokenType.RECURSIVE else first).end + 1
    return f"{sql[:end]} {definitions},{sql[end:]}"


def _rows(name: str, frame: pd.DataFrame) -> exp.Expr:
    if frame.size > MOST_CELLS:
        raise QueryError(
            f"The result {name} has {frame.size:,} cells, and at most {MOST_CELLS:,} can be sent "
            "to a server with a query. Repeat its query as a subquery instead."
        )
    table = as_given(frame)
    kinds = table.columns
    rows = list(zip(*(column.to_pylist() for column in table.arrow.columns), strict=True))
    values = exp.Values(
        expressions=[
            exp.Tuple(expressions=[_value(*pair) for pair in zip(row, kinds.values(), strict=True)])
            for row in rows or [(None,) * len(kinds)]
        ],
        alias=exp.TableAlias(
            this=exp.to_identifier("given"),
            columns=[exp.to_identifier(column, quoted=True) for column in kinds],
        ),
    )
    query = exp.select("*").from_(values, copy=False)
    return query if rows else query.where(exp.false(), copy=False)


def _value(value: Any, kind: ColumnType) -> exp.Expr:
    if value is None or (kind == "float" and not abs(value) < float("inf")):
        return exp.cast(exp.null(), SQL_TYPES.get(kind, "TEXT"))
    if kind in ("integer", "boolean"):
        return exp.convert(value)
    if kind == "float":
        return exp.cast(exp.convert(value), "DOUBLE")
    text = exp.Literal.string(value)
    return exp.cast(text, SQL_TYPES[kind]) if kind in TIMES else text
