"""Counting what each column holds, in the source."""

import math
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from sqlglot import exp

from agentgraph_lab.sources.base import ColumnType, Source, TableInfo

MOST_VALUES = 5_000
SAMPLE_ABOVE_ROWS = 3_000_000
SAMPLE_ROWS = 500_000
NEARLY_UNIQUE = 0.95

_QUARTILES = (0.25, 0.5, 0.75)
_COLUMNS_PER_QUERY = 25
_CELLS_PER_QUERY = 8_000_000


@dataclass(frozen=True)
class Facts:
    """`counts` has the most common values first, and all of them when `complete`."""

    name: str
    type: ColumnType
    present: int
    minimum: Any = None
    maximum: Any = None
    distinct: int = 0
    counts: dict[Any, int] = field(default_factory=dict)
    complete: bool = False
    quartiles: tuple[float, ...] = ()

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "float")

    @property
    def is_whole(self) -> bool:
        """True for floats too, since pandas holds integers with gaps as floats."""
        if self.type != "float":
            return self.type == "integer"
        return bool(self.counts) and all(float(value).is_integer() for value in self.counts)

    def is_whole_within(self, low: float, high: float) -> bool:
        return bool(self.counts) and self.is_whole and low <= self.minimum <= self.maximum <= high


def column(name: str) -> exp.Column:
    return exp.Column(this=exp.to_identifier(name, quoted=True))


def count_rows() -> exp.Count:
    return exp.Count(this=exp.Star())


class TableReader:
    """Runs the profile's queries on one table."""

    def __init__(self, source: Source, info: TableInfo) -> None:
        self.info = info
        self._source = source
        self.rows: int = self.row([count_rows()])[0]
        self.is_large = self.rows > SAMPLE_ABOVE_ROWS

    def select(self, *expressions: exp.Expr, sampled: bool = False) -> exp.Select:
        """The sample of a large table is its first rows, which are the same on every run."""
        table: exp.Expr = exp.Table(this=exp.to_identifier(self.info.name, quoted=True))
        if sampled and self.is_large:
            table = exp.select("*").from_(table).limit(SAMPLE_ROWS).subquery("head")
        return exp.Select(expressions=list(expressions)).from_(table, copy=False)

    def run(self, query: exp.Query) -> pd.DataFrame:
        return self._source.run(self._source.render(query)).frame

    def row(self, aggregates: list[exp.Expr], sampled: bool = False) -> list[Any]:
        named = [exp.alias_(value, f"c{place}") for place, value in enumerate(aggregates)]
        frame = self.run(self.select(*named, sampled=sampled))
        return [plain_values(values)[0] for _, values in frame.items()]


def gather_facts(reader: TableReader) -> dict[str, Facts]:
    names = [name for name, kind in reader.info.columns.items() if kind != "other"]
    counts = _count_values(reader, names, sampled=True)
    if reader.is_large:
        # A short list is worth a scan: a rare value must not be reported as absent.
        short = [name for name in names if len(counts[name]) <= MOST_VALUES]
        counts |= _count_values(reader, short, sampled=False)
    return {name: _facts(reader, name, counts.get(name, {})) for name in reader.info.columns}


def plain_values(values: "pd.Series[Any]") -> list[Any]:
    """Python's own types, with `None` for a missing value."""
    plain = values.dt.to_pydatetime() if values.dtype.kind == "M" else values
    missing = values.isna().tolist()
    return [None if gap else value for value, gap in zip(plain.tolist(), missing, strict=True)]


def band_edges(facts: Facts) -> tuple[float, ...]:
    """The quartiles, each moved to the roundest number that is close to it."""
    if not facts.quartiles:
        return ()
    marks = sorted({facts.minimum, *facts.quartiles, facts.maximum})
    edges = set()
    for quartile in facts.quartiles:
        gaps = [abs(mark - quartile) for mark in marks if mark != quartile]
        if gaps:
            digits = -math.floor(math.log10(min(gaps) / 2))
            digits = min(digits, 0) if facts.is_whole else digits
            edges.add(float(round(quartile, digits)) + 0.0)
    if facts.complete and set(facts.quartiles) == {facts.minimum} == {0} and facts.distinct > 1:
        # Where nearly all rows have none, as with rain, what matters is whether there is any.
        edges.add(float(sorted(facts.counts)[1]))
    return tuple(sorted(edge for edge in edges if facts.minimum < edge <= facts.maximum))


def _facts(reader: TableReader, name: str, counts: dict[Any, int]) -> Facts:
    kind = reader.info.columns[name]
    if kind == "other":
        return Facts(name, kind, *reader.row([exp.Count(this=column(name))]))
    if len(counts) > MOST_VALUES:
        totals = reader.row([total(this=column(name)) for total in (exp.Count, exp.Min, exp.Max)])
        return _with_estimates(reader, replace(Facts(name, kind, *totals), counts=counts))
    facts = Facts(
        name,
        kind,
        present=sum(counts.values()),
        minimum=min(counts, default=None),
        maximum=max(counts, default=None),
        distinct=len(counts),
        counts=counts,
        complete=True,
    )
    if not (facts.is_number and counts):
        return facts
    weights = list(counts.values())
    quartiles = np.quantile(list(counts), _QUARTILES, weights=weights, method="inverted_cdf")
    return replace(facts, quartiles=tuple(quartiles.tolist()))


def _count_values(
    reader: TableReader, names: list[str], sampled: bool
) -> dict[str, dict[Any, int]]:
    """Each column's most common values. Columns share a query, as far as memory allows."""
    size = min(max(_CELLS_PER_QUERY // max(reader.rows, 1), 1), _COLUMNS_PER_QUERY)
    counts: dict[str, dict[Any, int]] = {name: {} for name in names}
    for start in range(0, len(names), size):
        batch = names[start : start + size]
        kinds = list(dict.fromkeys(reader.info.columns[name] for name in batch))
        branches = [_most_common(reader, name, kinds, sampled) for name in batch]
        frame = reader.run(reduce(partial(exp.union, distinct=False, copy=False), branches))
        for name, rows in frame.groupby("name"):
            slot = _slot(reader.info.columns[str(name)])
            rows = rows[rows[slot].notna()].sort_values(["n", slot], ascending=[False, True])
            counts[str(name)] = dict(zip(plain_values(rows[slot]), rows["n"].tolist(), strict=True))
    return counts


def _slot(kind: ColumnType) -> str:
    return f"{kind}_value"


def _most_common(
    reader: TableReader, name: str, kinds: list[ColumnType], sampled: bool
) -> exp.Query:
    """Values keep their type by coming back in a column for that type."""
    own = reader.info.columns[name]
    # Positions, because an alias could be taken for a column of the table.
    value, count = exp.Literal.number(1), exp.Literal.number(2)
    counted = (
        reader.select(column(name).as_(_slot(own)), count_rows().as_("n"), sampled=sampled)
        .group_by(value, copy=False)
        .order_by(exp.Ordered(this=count, desc=True), exp.Ordered(this=value.copy()), copy=False)
        .limit(MOST_VALUES + 2, copy=False)
    )
    slots = [column(_slot(k)) if k == own else exp.null().as_(_slot(k)) for k in kinds]
    outer = exp.Select(expressions=[exp.Literal.string(name).as_("name"), column("n"), *slots])
    return outer.from_(counted.subquery(copy=False), copy=False)


def _with_estimates(reader: TableReader, facts: Facts) -> Facts:
    aggregates: list[exp.Expr] = [
        exp.Count(this=column(facts.name)),
        exp.Count(this=exp.Distinct(expressions=[column(facts.name)])),
    ]
    if facts.is_number:
        aggregates += [
            exp.PercentileCont(this=column(facts.name), expression=exp.Literal.number(share))
            for share in _QUARTILES
        ]
    seen, distinct, *quartiles = reader.row(aggregates, sampled=True)
    if seen and distinct >= NEARLY_UNIQUE * seen:
        distinct = round(distinct * facts.present / seen)
    return replace(
        facts,
        distinct=max(distinct, len(facts.counts)),
        quartiles=tuple(quartiles) if seen else (),
    )
