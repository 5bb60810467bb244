"""Gathering the facts of a table's columns, in the way that its size and its source make cheapest.

The number of rows, and each column's nulls and range, are exact whatever the size.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from sqlglot import exp

from agentgraph_lab.knowledge.profiling.column_facts import (
    MOST_VALUES,
    NEARLY_UNIQUE,
    QUARTILES,
    Facts,
    from_counts,
    from_rows,
)
from agentgraph_lab.knowledge.profiling.table_reader import (
    TableReader,
    column,
    count_rows,
    plain_values,
)
from agentgraph_lab.sources.base import ColumnType

# Up to this size, a column that looks like a key in a sample has its values counted.
KEYS_COUNTED_TO_ROWS = 3_000_000
_MOST_KEYS_COUNTED = 8
_COLUMNS_PER_QUERY = 25
_COUNTING_THREADS = 2


def gather_facts(reader: TableReader) -> dict[str, Facts]:
    kinds = reader.info.columns
    names = [name for name, kind in kinds.items() if kind != "other"]
    if reader.is_large:
        facts = _from_sample(reader, names)
    elif reader.is_at_hand or reader.rows <= MOST_VALUES:
        # So few rows are no more than a list of their values would be.
        facts = _fetched(reader, names)
    else:
        counted = _count_values(reader, names)
        facts = {name: _in_source(reader, name, counts) for name, counts in counted.items()}
    others = [name for name in kinds if name not in facts]
    present = reader.row([exp.Count(this=column(name)) for name in others])
    facts |= {name: Facts(name, "other", n) for name, n in zip(others, present, strict=True)}
    return {name: facts[name] for name in kinds}


def _fetched(reader: TableReader, names: list[str]) -> dict[str, Facts]:
    facts: dict[str, Facts] = {}
    # Arrow counts without Python's lock.
    with ThreadPoolExecutor(_COUNTING_THREADS) as pool:
        for batch in reader.batches(names):
            frame = reader.fetch(batch)
            count = partial(from_rows, share=len(frame) / reader.rows if reader.is_large else 1)
            kinds = [reader.info.columns[name] for name in batch]
            found = pool.map(count, batch, kinds, [rows for _, rows in frame.items()])
            facts.update(zip(batch, found, strict=True))
    return facts


def _from_sample(reader: TableReader, names: list[str]) -> dict[str, Facts]:
    seen = _fetched(reader, names)
    # Where a column is read alone, a short list is worth a scan. Elsewhere each would read it all.
    short = [name for name in names if seen[name].complete and reader.is_at_hand]
    facts = {}
    for name, counts in _count_values(reader, short).items():
        if len(counts) <= MOST_VALUES:
            facts[name] = from_counts(name, seen[name].type, counts)
        else:
            seen[name] = replace(seen[name], counts=counts, distinct=len(counts), complete=False)
    rest = [found for name, found in seen.items() if name not in facts]
    totals = iter(reader.row([total for found in rest for total in _totals(found)]))
    for found in rest:
        facts[found.name] = _widened(found, next(totals), next(totals), next(totals))
    return facts | _counted_keys(reader, [facts[found.name] for found in rest])


def _totals(facts: Facts) -> list[exp.Expr]:
    value = column(facts.name)
    ordered = exp.cast(value, "int") if facts.type == "boolean" else value
    return [exp.Count(this=value), exp.Min(this=ordered.copy()), exp.Max(this=ordered.copy())]


def _widened(seen: Facts, present: int, low: Any, high: Any) -> Facts:
    """A sample's facts with the table's totals. The ends show a rare flag or a late release."""
    if seen.type == "boolean" and present:
        low, high = bool(low), bool(high)
    facts = replace(seen, present=present, minimum=low, maximum=high)
    if not seen.complete:
        is_unique = max(seen.counts.values()) == 1
        return replace(facts, distinct=present if is_unique else min(seen.distinct, present))
    counts = seen.counts | {end: 1 for end in (low, high) if present and end not in seen.counts}
    is_whole = seen.type == "boolean" or low == high
    return replace(
        facts, counts=counts, distinct=len(counts), complete=is_whole, sampled=not is_whole
    )


def _counted_keys(reader: TableReader, estimated: list[Facts]) -> dict[str, Facts]:
    """Whether rows can be counted in place of a key's values must not rest on an estimate."""
    able = [found for found in estimated if found.type == "text" or found.is_whole]
    keys = [f for f in able if f.distinct > max(NEARLY_UNIQUE * f.present, MOST_VALUES)]
    return {f.name: replace(f, distinct=_key_count(reader, f)) for f in keys[:_MOST_KEYS_COUNTED]}


def _key_count(reader: TableReader, key: Facts) -> int:
    if reader.rows <= KEYS_COUNTED_TO_ROWS:
        return int(reader.row([_distinct(key.name)])[0])
    # A sample of single rows hides that neighbours share a value, as the lines of an order do.
    head = reader.run(reader.select(column(key.name)).limit(MOST_VALUES)).iloc[:, 0].dropna()
    share = head.nunique() / len(head) if len(head) else 1
    return min(key.distinct, round(key.present * share))


def _distinct(name: str) -> exp.Expr:
    return exp.Count(this=exp.Distinct(expressions=[column(name)]))


def _in_source(reader: TableReader, name: str, counts: dict[Any, int]) -> Facts:
    kind = reader.info.columns[name]
    if len(counts) <= MOST_VALUES:
        return from_counts(name, kind, counts)
    facts = Facts(name, kind, 0, counts=counts)
    quartiles: list[exp.Expr] = [
        exp.PercentileCont(this=column(name), expression=exp.Literal.number(share))
        for share in QUARTILES * facts.is_number
    ]
    present, low, high, distinct, *found = reader.row(
        [*_totals(facts), _distinct(name), *quartiles]
    )
    return Facts(name, kind, present, low, high, distinct, counts, quartiles=tuple(found))


def _count_values(reader: TableReader, names: list[str]) -> dict[str, dict[Any, int]]:
    """Each column's most common values."""
    counts: dict[str, dict[Any, int]] = {name: {} for name in names}
    for start in range(0, len(names), _COLUMNS_PER_QUERY):
        batch = names[start : start + _COLUMNS_PER_QUERY]
        kinds = list(dict.fromkeys(reader.info.columns[name] for name in batch))
        branches = [_most_common(reader, name, kinds) for name in batch]
        frame = reader.run(reduce(partial(exp.union, distinct=False, copy=False), branches))
        for name, rows in frame.groupby("name"):
            slot = _slot(reader.info.columns[str(name)])
            rows = rows[rows[slot].notna()].sort_values(["n", slot], ascending=[False, True])
            counts[str(name)] = dict(zip(plain_values(rows[slot]), rows["n"].tolist(), strict=True))
    return counts


def _slot(kind: ColumnType) -> str:
    return f"{kind}_value"


def _most_common(reader: TableReader, name: str, kinds: list[ColumnType]) -> exp.Query:
    """Values keep their type by coming back in a column for that type."""
    own = reader.info.columns[name]
    # Positions, because an alias could be taken for a column of the table.
    value, count = exp.Literal.number(1), exp.Literal.number(2)
    counted = (
        reader.select(column(name).as_(_slot(own)), count_rows().as_("n"))
        .group_by(value, copy=False)
        .order_by(exp.Ordered(this=count, desc=True), exp.Ordered(this=value.copy()), copy=False)
        .limit(MOST_VALUES + 2, copy=False)
    )
    slots = [column(_slot(k)) if k == own else _null(k).as_(_slot(k)) for k in kinds]
    outer = exp.Select(expressions=[exp.Literal.string(name).as_("name"), column("n"), *slots])
    return outer.from_(counted.subquery("counted", copy=False), copy=False)


def _null(kind: ColumnType) -> exp.Expr:
    """Typed, since PostgreSQL takes the first two bare nulls of a union for text."""
    return exp.cast(exp.null(), {"integer": "bigint", "float": "double"}.get(kind, kind))
