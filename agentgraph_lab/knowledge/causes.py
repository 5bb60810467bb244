"""The confirmed causal edges, and the dimensions that the tables at their two ends share."""

from collections.abc import Iterable

from sqlglot import exp

from agentgraph_lab.chain import Goal
from agentgraph_lab.knowledge.domain import CausalEdge, Domain
from agentgraph_lab.knowledge.measuring.dimensions import is_categorical
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.schema import Column, NamedMetric, Schema, Table
from agentgraph_lab.knowledge.sql import parse
from agentgraph_lab.sources.names import names_a_code, words
from agentgraph_lab.sources.render import to_sql


def causes_of(domain: Domain, metric: str) -> list[CausalEdge]:
    return [e for e in domain.edges if e.confirmed and e.effect == metric and e.cause != metric]


def upstream_of(domain: Domain, metric: str) -> list[str]:
    """Its causes, and theirs, nearest first."""
    found = [metric]
    for effect in found:
        found += dict.fromkeys(e.cause for e in causes_of(domain, effect) if e.cause not in found)
    return found[1:]


def longest_lag(domain: Domain, metric: str) -> int:
    """In days, an upper bound on how long before the metric any of its root causes can move."""
    lags, frontier = {metric: 0}, [metric]
    for effect in frontier:
        for edge in causes_of(domain, effect):
            if edge.cause not in lags:
                frontier.append(edge.cause)
            lags[edge.cause] = max(lags.get(edge.cause, 0), lags[effect] + edge.lag_days)
    return max(lags.values())


def home_of(schema: Schema, metric: str) -> Table | None:
    """The table on which the metric can be followed over time."""
    return next((t for t in schema.values() if metric in t.metrics and t.times), None)


def metric_of(goal: Goal, table: Table) -> NamedMetric | None:
    """The workspace's metric that a goal is about."""

    def plain(text: str) -> str:
        return to_sql(trees.parse(text, table, "The metric")).lower()

    asked = plain(goal.params["metric"])
    same = [metric for metric in table.metrics.values() if plain(metric.sql) == asked]
    timed = {column.name for column in parse(goal.params.get("time") or "0").find_all(exp.Column)}
    label = goal.labels.get("metric")
    return max(same, key=lambda m: (m.label == label, m.time in timed), default=None)


def counterpart(name: str, table: Table, other: Table, domain: Domain) -> str | None:
    """The column of `other` that is the same dimension: by a join, or by name and values."""
    ours = table.columns.get(name)
    if ours is None or table.name == other.name:
        return name if ours else None
    origin = _origin(ours, table, domain)
    linked = (c.name for c in other.columns.values() if _origin(c, other, domain) == origin)
    alike = (
        column.name
        for column in other.columns.values()
        if _bare(column) == _bare(ours) and _holds_the_same(ours, column)
        if is_categorical(ours, table) or is_categorical(column, other) or ours.role == "id"
    )
    return next(linked, None) or next(alike, None)


def name_column(key: Column, table: Table) -> Column | None:
    """The column that names what `key` only identifies, in the table or in one that it joins."""
    for known in table.columns.values():
        if known.names_rows and known.reach and not key.reach:
            first, *further = known.reach.path
            if first.join.columns == (key.name,) and not further:
                return known
    if not names_a_code(key.name):
        return None
    stem = words(key.name)[:-1]
    beside = (
        known
        for known in table.own_columns.values()
        if known.type == "text" and words(known.name) in (stem, [*stem, "name"], [*stem, "title"])
        if 0.9 * key.distinct <= known.distinct <= key.distinct
    )
    return next(beside, None) if stem else None


def _bare(column: Column) -> str:
    return (column.reach.column if column.reach else column.name).lower()


def _origin(column: Column, table: Table, domain: Domain) -> tuple[str, str]:
    """The table and column whose values it holds."""
    if column.reach:
        return column.reach.table, column.reach.column
    for join in domain.joins:
        if join.table == table.name and column.name in join.columns:
            return join.to, join.to_columns[join.columns.index(column.name)]
    return table.name, column.name


def _holds_the_same(one: Column, other: Column) -> bool:
    """Two columns called `status` may have nothing to do with each other."""
    if not (one.is_listed and other.is_listed):
        return one.type == other.type
    ours, theirs = _texts(one.values), _texts(other.values)
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _texts(values: Iterable[object]) -> set[str]:
    return {str(value).removesuffix(".0") for value in values}
