"""Questions with their queries, which between them cover every metric and every join."""

from collections.abc import Iterator

from sqlglot import exp

from agentgraph_lab.knowledge import sql
from agentgraph_lab.knowledge.domain import Example, Join
from agentgraph_lab.knowledge.measuring.formulas import aggregate_of, expanded
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.schema import NamedMetric, Table
from agentgraph_lab.knowledge.setup.survey import Survey
from agentgraph_lab.knowledge.setup.wording import groupings, row_noun, rows_noun, spaced

Pair = tuple[str, exp.Select]


def covering_examples(survey: Survey) -> Iterator[Example]:
    pairs = [
        *(pair for t in survey.schema.values() for m in t.metrics.values() for pair in _of(m, t)),
        *(_across(n, survey) for n in survey.domain.metrics if not aggregate_of(survey.domain, n)),
        *(_through(join, survey) for table in survey.schema.values() for join in table.joins),
    ]
    return (Example(question, survey.source.render(query)) for question, query in pairs)


def _select(table: Table, columns: dict[str, exp.Expr]) -> exp.Select:
    """Over the rows that the business rules let count."""
    rules = [trees.parse(rule.where or "", table, "A rule") for rule in table.rules]
    for column in (column for rule in rules for column in rule.find_all(exp.Column)):
        if table.joins and column.name in table.own_columns:
            column.set("table", exp.to_identifier(table.name, quoted=True))
    return sql.select(table.name, columns).where(*rules)


def _of(metric: NamedMetric, table: Table) -> Iterator[Pair]:
    value: dict[str, exp.Expr] = {metric.name: trees.parse(metric.sql, table, metric.name)}
    yield f"What is the {metric.label}?", _select(table, value)
    for column in [c for c in groupings(table) if c.name != metric.name][:1]:
        group = sql.column(column.name)
        query = _select(table, {column.name: group, **value}).group_by(group)
        question = f"What is the {metric.label} by {spaced(column.name)}?"
        yield question, query.order_by(exp.Literal.number(2).desc())
    axes = [axis for axis in table.times if metric.time in axis.columns] or table.times
    if axes and axes[0].first.date().replace(day=1) < axes[0].last.date().replace(day=1):
        unit = axes[0].grain if axes[0].grain in ("quarter", "year") else "month"
        period = trees.truncated(trees.trusted(axes[0].sql), unit)
        query = _select(table, {unit: period, **value}).group_by(period)
        yield f"What is the {metric.label} by {unit}?", query.order_by(exp.Literal.number(1))


def _across(name: str, survey: Survey) -> Pair:
    """Each part of a formula over several tables is computed on its own, so none is multiplied."""

    def computed(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        table = survey.schema[survey.domain.metrics[node.name].table or ""]
        part = trees.parse(table.metrics[node.name].sql, table, node.name)
        return _select(table, {node.name: part}).subquery()

    value = exp.alias_(expanded(survey.domain, name).transform(computed), name, quoted=True)
    return f"What is the {name.replace('_', ' ')}?", exp.select(value)


def _through(join: Join, survey: Survey) -> Pair:
    """Counting the rows of the many side cannot multiply anything."""
    table, other = survey.schema[join.table], survey.schema[join.to]
    alias = f"{join.to}_2" if join.to == join.table else join.to
    own = [c for c in other.own_columns.values() if c.name not in join.to_columns]
    texts = [c for c in own if c.type == "text" and not c.meaning.private]
    by = next((c.name for c in [*groupings(other), *texts] if c in texts), join.to_columns[0])
    group = exp.column(by, alias, quoted=True)
    keys = [
        exp.column(ours, join.table, quoted=True).eq(exp.column(theirs, alias, quoted=True))
        for ours, theirs in zip(join.columns, join.to_columns, strict=True)
    ]
    target = sql.table(join.to)
    query = _select(table, {by: group, "row_count": trees.count()}).join(
        target if alias == join.to else target.as_(alias, quoted=True),
        exp.and_(*keys),
        join_type="left",
    )
    is_one_of_several = alias != join.to or sum(j.to == join.to for j in table.joins) > 1
    via = f", through {' and '.join(join.columns)}" if is_one_of_several else ""
    label = f"{row_noun(join.to)} {spaced(by).removeprefix(f'{row_noun(join.to)} ')}"
    question = f"How many {rows_noun(table.name)} are there by {label}{via}?"
    return question, query.group_by(group).order_by(exp.Literal.number(2).desc())
