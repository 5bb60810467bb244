"""What the data says of a key or a join. Unchanged data is not asked twice."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import pandas as pd
from sqlglot import exp

from agentgraph_lab.knowledge.domain import Join
from agentgraph_lab.knowledge.schema import Match
from agentgraph_lab.knowledge.sql import column, select, sql, table
from agentgraph_lab.sources.base import ColumnType, Source

_FAMILIES = {"float": "integer", "timestamp": "date"}
_FEW_ROWS = 2_000


@lru_cache(maxsize=16)
def _answers(fingerprint: str) -> dict[Any, Any]:
    return {}


class Checks:
    def __init__(self, source: Source) -> None:
        self.source, self.tables = source, source.tables
        self.known = _answers(source.fingerprint)

    def keys(self, name: str, columns: tuple[str, ...]) -> tuple[int, int]:
        """How many different keys the table has, and how many of them it lists more than once."""
        if (rows := self._few_rows(name)) is not None and set(columns) <= set(rows):
            keys = rows[list(columns)].dropna()
            again = keys.duplicated()
            return len(keys) - int(again.sum()), len(keys[again].drop_duplicates())
        if (question := ("keys", name, columns)) not in self.known:
            counts = {"listed": sql("COUNT(*)"), "twice": sql("COUNT(*) FILTER (WHERE n > 1)")}
            tree = select("_keys", counts).with_("_keys", _counted(name, columns))
            self.known[question] = self._numbers(tree)
        listed, repeated = self.known[question]
        return listed, repeated

    def match(self, join: Join) -> Match:
        question = ("match", join.table, join.columns, join.to, join.to_columns)
        if question not in self.known:
            self.known[question] = self._match(join)
        found: Match = self.known[question]
        return found

    def values(self, name: str, column_name: str) -> frozenset[Any]:
        if (question := ("values", name, column_name)) not in self.known:
            frame = self.frame(select(name, {"value": column(column_name)}).distinct())
            self.known[question] = frozenset(frame["value"].dropna())
        return frozenset(self.known[question])

    def kinds(self, join: Join) -> list[tuple[ColumnType, ColumnType]]:
        ours, theirs = (self.tables[name].columns for name in (join.table, join.to))
        return [(ours[a], theirs[b]) for a, b in zip(join.columns, join.to_columns, strict=True)]

    def frame(self, tree: exp.Expr) -> pd.DataFrame:
        return self.source.run(self.source.render(tree)).frame

    def _few_rows(self, name: str) -> pd.DataFrame | None:
        """A small table is fetched once, since many sets of its columns may be tried as a key."""
        info = self.tables[name]
        if (info.about_rows or 0) > _FEW_ROWS:
            return None
        if (question := ("rows", name)) not in self.known:
            plain = [c for c, kind in info.columns.items() if kind != "other"]
            rows = self.frame(select(name, {c: column(c) for c in plain}).limit(_FEW_ROWS + 1))
            self.known[question] = rows if len(rows) <= _FEW_ROWS else None
        found: pd.DataFrame | None = self.known[question]
        return found

    def _match(self, join: Join) -> Match:
        tests = [
            same_key(exp.column(f"k{place}", "_ours"), exp.column(f"k{place}", "_theirs"), *kinds)
            for place, kinds in enumerate(self.kinds(join))
        ]
        counts = {
            "all_rows": select(join.table, {"n": sql("COUNT(*)")}).subquery(),
            "keyed": sql("SUM(_ours.n)"),
            "matched": sql("SUM(_ours.n) FILTER (WHERE _theirs.n > 0)"),
            "repeated": select("_theirs", {"twice": sql("COUNT(*)")}).where("n > 1").subquery(),
            "most": sql("MAX(_ours.n)"),
        }
        tree = select("_ours", counts).join(table("_theirs"), on=exp.and_(*tests), join_type="left")
        tree = tree.with_("_ours", _counted(join.table, join.columns))
        tree = tree.with_("_theirs", _counted(join.to, join.to_columns))
        rows, keyed, matched, repeated, most = self._numbers(tree)
        return Match(rows, keyed, matched, repeated, shared=most > 1)

    def _numbers(self, tree: exp.Query) -> list[int]:
        return [0 if pd.isna(value) else int(value) for value in self.frame(tree).iloc[0]]


def match_of(source: Source, join: Join) -> Match:
    """The join's match rate, and whether the key that it leads to is unique."""
    return Checks(source).match(join)


def comparable(ours: ColumnType, theirs: ColumnType) -> bool:
    return _FAMILIES.get(ours, ours) == _FAMILIES.get(theirs, theirs)


def same_key(ours: exp.Expr, theirs: exp.Expr, our: ColumnType, their: ColumnType) -> exp.Expr:
    """Only our side is ever cast, since a cast could make two of their keys the same."""
    if not comparable(our, their):
        whole = sql("CAST($x AS BIGINT)", x=ours) if our == "float" else ours
        ours = exp.TryCast(this=whole, to=exp.DataType.build(_SQL_TYPES.get(their, their)))
    return exp.EQ(this=ours, expression=theirs)


_SQL_TYPES = {"integer": "BIGINT", "float": "DOUBLE", "other": "TEXT"}


def _counted(name: str, columns: Sequence[str]) -> exp.Select:
    keys = {f"k{place}": exp.column(key, name, quoted=True) for place, key in enumerate(columns)}
    present = [sql("$key IS NOT NULL", key=key) for key in keys.values()]
    return select(name, {**keys, "n": sql("COUNT(*)")}).where(*present).group_by(*keys.values())
