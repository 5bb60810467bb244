"""Running the profile's queries on one table."""

from typing import Any

import pandas as pd
from sqlglot import exp

from agentgraph_lab.sources.base import Source, TableInfo

SAMPLE_ABOVE_ROWS = 500_000
# A wide table, and any table that has to travel from a server, gives the fewest.
FEWEST_SAMPLED, MOST_SAMPLED = 50_000, 200_000

_SEED = 1
_CELLS_IN_MEMORY = 8_000_000
_AGGREGATES_PER_QUERY = 900


def column(name: str) -> exp.Column:
    return exp.Column(this=exp.to_identifier(name, quoted=True))


def count_rows() -> exp.Count:
    return exp.Count(this=exp.Star())


def plain_values(values: "pd.Series[Any]") -> list[Any]:
    """Python's own types, with `None` for a missing value."""
    plain = values.dt.to_pydatetime() if values.dtype.kind == "M" else values
    missing = values.isna().tolist()
    return [None if gap else value for value, gap in zip(plain.tolist(), missing, strict=True)]


class TableReader:
    def __init__(self, source: Source, info: TableInfo) -> None:
        self.info = info
        self._source = source
        # DuckDB runs in this process, and reads one column without the others.
        self.is_at_hand = source.dialect == "duckdb" and not source.is_server
        self.rows: int = self.row([count_rows()])[0]
        self.is_large = self.rows > SAMPLE_ABOVE_ROWS

    def select(self, *expressions: exp.Expr) -> exp.Select:
        table = exp.Table(this=exp.to_identifier(self.info.name, quoted=True))
        return exp.Select(expressions=list(expressions)).from_(table, copy=False)

    def run(self, query: exp.Query) -> pd.DataFrame:
        return self._source.run(self._source.render(query)).frame

    def row(self, aggregates: list[exp.Expr]) -> list[Any]:
        found = []
        for start in range(0, len(aggregates), _AGGREGATES_PER_QUERY):
            batch = aggregates[start : start + _AGGREGATES_PER_QUERY]
            named = [exp.alias_(value, f"c{n}", copy=False) for n, value in enumerate(batch)]
            found += [plain_values(cell)[0] for _, cell in self.run(self.select(*named)).items()]
        return found

    def batches(self, names: list[str]) -> list[list[str]]:
        """As many columns as may be fetched together."""
        size = max(_CELLS_IN_MEMORY // max(self._fetched_rows, 1), 1)
        return [names[start : start + size] for start in range(0, len(names), size)]

    def fetch(self, names: list[str]) -> pd.DataFrame:
        """All rows, or of a large table a repeatable sample of blocks from all over it."""
        query = self.select(*map(column, names))
        if not self.is_large:
            return self.run(query)
        wanted = self._fetched_rows
        percent = exp.Literal.number(f"{100 * wanted / self.rows:.8f}".rstrip("0").rstrip("."))
        sample = exp.TableSample(
            method=exp.var("SYSTEM"), percent=percent, seed=exp.Literal.number(_SEED)
        )
        sampled = query.copy()
        sampled.args["from_"].this.set("sample", sample)
        frame = self.run(sampled)
        # A table of a few huge blocks can give none.
        return frame if 4 * len(frame) >= wanted else self.run(query.limit(wanted))

    @property
    def _fetched_rows(self) -> int:
        if not self.is_large:
            return self.rows
        room = _CELLS_IN_MEMORY // len(self.info.columns) if self.is_at_hand else 0
        return min(max(room, FEWEST_SAMPLED), MOST_SAMPLED, self.rows)
