"""Counting what each column holds, in the source."""

import math
from dataclasses import dataclass, field, replace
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
# SQLite allows 2,000 columns in a result.
_COLUMNS_PER_QUERY = 300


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

    def select(self, *expressions: exp.Expr, sampled: bool = False) -> exp.Select:
        """The sample of a large table is its first rows, which are the same on every run."""
        table: exp.Expr = exp.Table(this=exp.to_identifier(self.info.name, quoted=True))
        if sampled and self.rows > SAMPLE_ABOVE_ROWS:
            table = exp.select("*").from_(table).limit(SAMPLE_ROWS).subquery("head")
        return exp.Select(expressions=list(expressions)).from_(table, copy=False)

    def run(self, query: exp.Select) -> pd.DataFrame:
        return self._source.run(self._source.render(query)).frame

    def row(self, aggregates: list[exp.Expr], sampled: bool = False) -> list[Any]:
        named = [exp.alias_(value, f"c{place}") for place, value in enumerate(aggregates)]
        frame = self.run(self.select(*named, sampled=sampled))
        return [plain_values(values)[0] for _, values in frame.items()]


def gather_facts(reader: TableReader) -> dict[str, Facts]:
    names = list(reader.info.columns)
    facts = []
    for start in range(0, len(names), _COLUMNS_PER_QUERY):
        facts += _ranges(reader, names[start : start + _COLUMNS_PER_QUERY])
    return {found.name: _with_values(reader, found) for found in facts}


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
    return tuple(sorted(edge for edge in edges if facts.minimum < edge <= facts.maximum))


def _ranges(reader: TableReader, names: list[str]) -> list[Facts]:
    aggregates: list[exp.Expr] = []
    for name in names:
        ordered = exp.null() if reader.info.columns[name] == "other" else column(name)
        aggregates += [exp.Count(this=column(name)), exp.Min(this=ordered)]
        aggregates += [exp.Max(this=ordered.copy())]
    row = reader.row(aggregates)
    return [
        Facts(name, reader.info.columns[name], *row[3 * place : 3 * place + 3])
        for place, name in enumerate(names)
    ]


def _with_values(reader: TableReader, facts: Facts) -> Facts:
    if facts.type == "other" or not facts.present:
        return replace(facts, complete=not facts.present)
    if facts.minimum == facts.maximum:
        return replace(facts, distinct=1, counts={facts.minimum: facts.present}, complete=True)
    counts = _count_values(reader, facts.name, sampled=True)
    if len(counts) <= MOST_VALUES and reader.rows > SAMPLE_ABOVE_ROWS:
        # A short list is worth a scan: a rare value must not be reported as absent.
        counts = _count_values(reader, facts.name, sampled=False)
    if len(counts) > MOST_VALUES:
        return _with_many_values(reader, replace(facts, counts=counts))
    quartiles: tuple[float, ...] = ()
    if facts.is_number:
        weights = list(counts.values())
        found = np.quantile(list(counts), _QUARTILES, weights=weights, method="inverted_cdf")
        quartiles = tuple(found.tolist())
    return replace(facts, distinct=len(counts), counts=counts, complete=True, quartiles=quartiles)


def _count_values(reader: TableReader, name: str, sampled: bool) -> dict[Any, int]:
    # Positions, because an alias could be taken for a column of the table.
    first, second = exp.Literal.number(1), exp.Literal.number(2)
    query = (
        reader.select(column(name), count_rows(), sampled=sampled)
        .where(column(name).is_(exp.null()).not_(), copy=False)
        .group_by(first, copy=False)
        .order_by(exp.Ordered(this=second, desc=True), exp.Ordered(this=first.copy()), copy=False)
        .limit(MOST_VALUES + 1, copy=False)
    )
    values, counts = (plain_values(found) for _, found in reader.run(query).items())
    return dict(zip(values, counts, strict=True))


def _with_many_values(reader: TableReader, facts: Facts) -> Facts:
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
