"""A filter written for a server reaches later steps as DuckDB's SQL, and must mean the same."""

from collections.abc import Callable

import pandas as pd
from sqlglot import exp

from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.knowledge.queries.query_edits import added_conditions
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.sql import parse, select, sql
from agentgraph_lab.sources.base import Source


def require_same_rows(
    proposed: str, edited: str, table: Table, source: Source, look_up: Callable[[str], pd.DataFrame]
) -> None:
    counting = select(table.name, {"n": sql("COUNT(*)")})
    own = {name.lower() for name in table.own_columns}
    for text, written in added_conditions(proposed, edited, table, source.dialect)[0].items():
        for column in written.find_all(exp.Column):
            column.set("table", None)
        if any(column.name.lower() not in own for column in written.find_all(exp.Column)):
            continue
        spelt = written.sql(source.dialect)
        here = f"{source.render(counting)} WHERE {spelt}"
        try:
            later = source.render(counting.where(parse(text)))
            if later.split() == here.split() or look_up(later).equals(look_up(here)):
                continue
        except QueryError as error:
            raise InputError(f"Later steps could not use the filter {spelt}: {error}") from None
        raise InputError(
            f"Later steps would read the filter {spelt} as DuckDB does, and get other rows than "
            "this step. Spell text as it is stored, with its case, or give the filter in "
            "DuckDB's SQL: params={'where': ...}."
        )
