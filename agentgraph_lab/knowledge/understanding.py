"""A source's profile, with what its workspace says laid over it and its tables joined."""

from dataclasses import replace

import msgspec
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentgraph_lab.knowledge.domain import ColumnMeaning, Domain, Join, TableMeaning
from agentgraph_lab.knowledge.graph.server_schema import server_schema
from agentgraph_lab.knowledge.joins import find_joins, find_keys
from agentgraph_lab.knowledge.joins.checks import Checks
from agentgraph_lab.knowledge.joins.inheriting import with_inherited
from agentgraph_lab.knowledge.joins.joined_source import JoinedSource
from agentgraph_lab.knowledge.joins.reach import Reacher
from agentgraph_lab.knowledge.joins.spelling import flattened, require_summable
from agentgraph_lab.knowledge.measuring.formulas import aggregate_of
from agentgraph_lab.knowledge.profiling.part_of_source import PartOfSource
from agentgraph_lab.knowledge.profiling.profile import profile
from agentgraph_lab.knowledge.schema import Column, NamedMetric, Schema, Table
from agentgraph_lab.knowledge.sql import parse
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.neo4j.source import Neo4jSource
from agentgraph_lab.sources.render import to_sql


def understand(
    source: Source, domain: Domain, only: list[str] | None = None
) -> tuple[Source, Schema]:
    """The source to run queries on, and its schema, or that of `only` some tables."""
    whole = source.plain
    if isinstance(whole, Neo4jSource):
        return whole, {n: _meant(t, domain) for n, t in server_schema(whole.catalogue).items()}
    source = whole if only is None else PartOfSource(whole, only)
    if only is not None:
        within = tuple(join for join in domain.joins if {join.table, join.to} <= set(only))
        domain = msgspec.structs.replace(domain, joins=within)
    profiled = profile(source)
    joins, keys = find_joins(source, profiled, domain), find_keys(source, profiled, domain)
    alone = {n: _meant(_keyed(t, keys[n], joins), domain) for n, t in profiled.items()}
    reacher = Reacher(Checks(source), alone, joins)
    schema = {
        name: _defined(reacher.widened(table, _named_times(table, domain)), domain)
        for name, table in alone.items()
    }
    schema = {name: with_inherited(table, schema) for name, table in schema.items()}
    return JoinedSource(whole, schema) if joins else whole, schema


def _keyed(table: Table, key: tuple[str, ...], joins: tuple[Join, ...]) -> Table:
    """A join shows that `aid` is an id, though alone it looks like a number to add up."""
    links = {name for join in joins if join.table == table.name for name in join.columns}
    links |= {name for join in joins if join.to == table.name for name in join.to_columns}
    ids = {
        name: replace(column, role="id", edges=())
        for name, column in table.columns.items()
        if name in links and column.role == "measure" and name.lower().endswith("id")
    }
    return replace(table, key=key, columns=table.columns | ids)


def _meant(table: Table, domain: Domain) -> Table:
    meaning = domain.tables.get(table.name, TableMeaning())
    return replace(
        table,
        columns={
            name: _column(column, meaning.columns.get(name, ColumnMeaning()))
            for name, column in table.columns.items()
        },
        times=tuple(sorted(table.times, key=lambda axis: meaning.time not in axis.columns)),
        synonyms=meaning.synonyms,
    )


def _column(column: Column, meaning: ColumnMeaning) -> Column:
    return replace(column, role=meaning.role or column.role, meaning=meaning)


def _named_times(table: Table, domain: Domain) -> list[str]:
    times = [metric.time for metric in domain.metrics.values() if metric.table == table.name]
    return [time for time in (domain.tables.get(table.name, TableMeaning()).time, *times) if time]


def _defined(table: Table, domain: Domain) -> Table:
    """With its metrics, terms and rules, in which joined columns have the names they have here."""

    def spelled(name: str | None) -> str | None:
        found = table.column_named(name) if name else None
        return found.name if found else name

    metrics = {}
    for name, metric in domain.metrics.items():
        home = aggregate_of(domain, name)
        if home and home[0] == table.name:
            tree = flattened(home[1], table)
            require_summable(tree, table, f"The metric {name}")
            metrics[name] = NamedMetric(name, to_sql(tree), metric.synonyms, spelled(metric.time))
    time = spelled(domain.tables.get(table.name, TableMeaning()).time)
    return replace(
        table,
        times=tuple(sorted(table.times, key=lambda axis: time not in axis.columns)),
        metrics=metrics,
        terms={
            name: msgspec.structs.replace(term, where=_condition(term.where, table))
            for name, term in domain.terms.items()
            if term.table == table.name
        },
        rules=tuple(
            msgspec.structs.replace(rule, where=_condition(rule.where, table))
            for rule in domain.rules
            if rule.table == table.name and rule.where
        ),
    )


def _condition(text: str, table: Table) -> str:
    try:
        tree: exp.Expr = parse(text)
    except SqlglotError:
        # The reader reports it, with the name of the term or rule.
        return text
    return to_sql(flattened(tree, table)) if table.joins else text
