"""What one column holds, worked out from its counted values or from its rows."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from agentgraph_lab.sources.base import ColumnType

MOST_VALUES = 5_000
NEARLY_UNIQUE = 0.95
QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Facts:
    """`counts` has the most common values first, and all of them when `complete`.

    When `sampled` it has all that a sample held, and the least and the greatest of the table.
    """

    name: str
    type: ColumnType
    present: int
    minimum: Any = None
    maximum: Any = None
    distinct: int = 0
    counts: dict[Any, int] = field(default_factory=dict)
    complete: bool = False
    sampled: bool = False
    quartiles: tuple[float, ...] = ()

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "float")

    @cached_property
    def is_whole(self) -> bool:
        """True for floats too, since pandas holds integers with gaps as floats."""
        if self.type != "float":
            return self.type == "integer"
        return bool(self.counts) and all(float(value).is_integer() for value in self.counts)

    def is_whole_within(self, low: float, high: float) -> bool:
        return bool(self.counts) and self.is_whole and low <= self.minimum <= self.maximum <= high


def from_counts(name: str, kind: ColumnType, counts: dict[Any, int]) -> Facts:
    """`counts` has every value."""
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
    quartiles = np.quantile(list(counts), QUARTILES, weights=weights, method="inverted_cdf")
    return replace(facts, quartiles=tuple(quartiles.tolist()))


def from_rows(name: str, kind: ColumnType, rows: "pd.Series[Any]", share: float = 1) -> Facts:
    """If `rows` are a `share` of the table, a long list of values is taken to go on beyond them."""
    values = pa.table({"value": rows})["value"].drop_null().combine_chunks()
    if not len(values):
        return from_counts(name, kind, {})
    if pa.types.is_floating(values.type):
        # Arrow would count -0.0 apart from 0.0.
        values = pc.add(values, 0.0)
    counted = pa.Table.from_struct_array(pc.value_counts(values))
    order = [("counts", "descending"), ("values", "ascending")]
    top = counted.take(pc.select_k_unstable(counted, MOST_VALUES + 1, order))
    counts = dict(zip(_listed(top["values"]), top["counts"].to_pylist(), strict=True))
    if len(counted) <= MOST_VALUES:
        return from_counts(name, kind, counts)
    ends = pc.min_max(values).as_py()
    distinct = len(counted) if share == 1 else estimated_distinct(values, share)
    facts = Facts(name, kind, len(values), ends["min"], ends["max"], distinct, counts)
    if not facts.is_number:
        return facts
    return replace(facts, quartiles=tuple(pc.quantile(values, QUARTILES).to_pylist()))


def _listed(values: pa.ChunkedArray) -> list[Any]:
    # NumPy makes datetimes many times faster than Arrow does.
    return list(values.to_numpy().tolist())


def estimated_distinct(sample: pa.Array, share: float) -> int:
    """Haas and Stokes's first-order jackknife, from the values that a sample holds just once.

    The sample is of blocks, so equal neighbours, such as the lines of an order, are seen once.
    """
    changes = pc.not_equal(sample[1:], sample[:-1])
    runs = pa.concat_arrays([sample[:1], sample[1:].filter(changes)])
    counts = pc.value_counts(runs).field("counts").to_numpy()
    once = int((counts == 1).sum()) / len(runs)
    return round(len(counts) / (1 - once + once * share))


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
