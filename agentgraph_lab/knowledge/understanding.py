"""A source's profile, with what its workspace says laid over it."""

from dataclasses import replace

from agentgraph_lab.knowledge.domain import ColumnMeaning, Domain, TableMeaning
from agentgraph_lab.knowledge.formulas import aggregate_of
from agentgraph_lab.knowledge.profile import profile
from agentgraph_lab.knowledge.schema import Column, NamedMetric, Schema, Table
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.render import to_sql


def understand(source: Source, domain: Domain) -> tuple[Source, Schema]:
    """The source to run queries on, and its schema."""
    return source, {name: described(table, domain) for name, table in profile(source).items()}


def described(table: Table, domain: Domain) -> Table:
    meaning = domain.tables.get(table.name, TableMeaning())
    metrics = {}
    for name, metric in domain.metrics.items():
        home = aggregate_of(domain, name)
        if home and home[0] == table.name:
            metrics[name] = NamedMetric(name, to_sql(home[1]), metric.synonyms, metric.time)
    return replace(
        table,
        columns={
            name: _column(column, meaning.columns.get(name, ColumnMeaning()))
            for name, column in table.columns.items()
        },
        times=tuple(sorted(table.times, key=lambda axis: meaning.time not in axis.columns)),
        synonyms=meaning.synonyms,
        metrics=metrics,
        terms={name: term for name, term in domain.terms.items() if term.table == table.name},
        rules=tuple(rule for rule in domain.rules if rule.table == table.name and rule.where),
    )


def _column(column: Column, meaning: ColumnMeaning) -> Column:
    return replace(column, role=meaning.role or column.role, meaning=meaning)
