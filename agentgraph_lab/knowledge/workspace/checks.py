"""Mistakes that show without the data: in SQL, formulas, and names of metrics and steps."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ParseError, SqlglotError

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain, Metric
from agentgraph_lab.knowledge.measuring.formulas import expanded
from agentgraph_lab.knowledge.reading.trees import is_aggregate, trusted
from agentgraph_lab.knowledge.sql import parse
from agentgraph_lab.knowledge.workspace.document import Place, WorkspaceError, suggestion
from agentgraph_lab.knowledge.workspace.files import CAUSAL, SCHEMA, Contents, SchemaFile
from agentgraph_lab.registry import gathered

# Where the mistake is, and what is wrong with its remedy.
Mistakes = Iterator[tuple[Place, str]]
_MOST_TOLD = 8


def refuse(mistakes: list[WorkspaceError]) -> None:
    """Raise them as one error, a line each."""
    lines = [str(mistake) for mistake in mistakes[:_MOST_TOLD]]
    if more := len(mistakes) - len(lines):
        lines.append(f"There are {more} more.")
    if lines:
        raise WorkspaceError("\n".join(lines))


def checked_domain(contents: Contents) -> Domain:
    domain, files = contents.domain(), contents.files
    in_schema = list(_schema(contents.schema)) or list(_cycles(domain))
    refuse(
        [files[SCHEMA].mistake(*found) for found in in_schema]
        + [files[CAUSAL].mistake(*found) for found in (*_causal(contents), *_patterns(domain))]
    )
    return domain


def expressions(schema: SchemaFile) -> Iterator[tuple[Place, str, str]]:
    """Each piece of SQL over a table: its place, the table and the text."""
    for name, metric in schema.metrics.items():
        if metric.table and metric.sql:
            yield ("metrics", name, "sql"), metric.table, metric.sql
    for name, term in schema.terms.items():
        yield ("terms", name, "where"), term.table, term.where
    for number, rule in enumerate(schema.rules):
        if rule.table and rule.where:
            yield ("rules", number, "where"), rule.table, rule.where


def _schema(schema: SchemaFile) -> Mistakes:
    for name, metric in schema.metrics.items():
        yield from metric_mistakes(("metrics", name), metric, list(schema.metrics))
    for place, _, sql in expressions(schema):
        if place[0] == "metrics":
            continue
        if problem := _syntax(sql):
            yield place, problem
        elif parse(sql).find(exp.AggFunc):
            yield place, "A condition tests one row. Take the aggregate out."
    for number, rule in enumerate(schema.rules):
        if rule.where and not rule.table:
            yield ("rules", number), "A rule with `where` needs a `table`. Add it."
    for number, join in enumerate(schema.joins):
        if not join.columns or len(join.columns) != len(join.to_columns):
            yield ("joins", number), "Give one of `to_columns` for each of `columns`."


def metric_mistakes(place: Place, metric: Metric, metrics: list[str]) -> Mistakes:
    if bool(metric.sql) == (metric.formula is not None):
        yield place, "A metric has either `table` and `sql`, or a `formula`. Give one of them."
    elif metric.sql and not metric.table:
        yield place, "A metric with `sql` needs a `table`. Add it."
    elif metric.sql:
        if problem := _syntax(metric.sql):
            yield (*place, "sql"), problem
        elif not is_aggregate(trusted(metric.sql)):
            yield (*place, "sql"), "A metric is an aggregate. Put each column in sum() or the like."
    elif metric.formula is not None:
        place = (*place, "formula")
        if problem := _syntax(metric.formula):
            yield place, problem
        elif (tree := parse(metric.formula)).find(exp.AggFunc) or not tree.find(exp.Column):
            yield place, "A formula is arithmetic on metrics. For an aggregate, use `sql`."
        else:
            for part in tree.find_all(exp.Column):
                yield from unknown(place, "metric", part.name, metrics)
    if metric.low is not None and metric.high is not None and metric.low > metric.high:
        yield (*place[:2], "low"), "`low` is above `high`. Swap them."


def _syntax(sql: str) -> str | None:
    try:
        trees = [tree for tree in DuckDB().parse_into(exp.Condition, sql) if tree]
    except (SqlglotError, ValueError, LookupError, RecursionError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, ParseError) else error
        errors = cause.errors if isinstance(cause, ParseError) else []
        near = f" near {errors[0]['highlight']!r}" if errors else ""
        remedy = "Write one expression, in DuckDB's dialect."
        if sql.count("'") % 2:
            remedy = "Close its quote. If ' #' follows, put the whole value in double quotes."
        return f"{sql!r} is not valid SQL{near}. {remedy}"
    if len(trees) != 1 or trees[0].find(exp.Query, exp.Table, exp.Window):
        return f"{sql!r} is not one expression. Write it with no SELECT, window or semicolon."
    return None


def _cycles(domain: Domain) -> Mistakes:
    for name in domain.metrics:
        try:
            expanded(domain, name)
        except InputError as error:
            yield ("metrics", name, "formula"), f"{error} Give one of them `sql` of its own."
            return


def _causal(contents: Contents) -> Mistakes:
    metrics = list(contents.schema.metrics)
    for number, layer in enumerate(contents.causal.layers):
        for place, name in enumerate(layer.metrics):
            yield from unknown(("layers", number, "metrics", place), "metric", name, metrics)
    pairs = set()
    for number, edge in enumerate(contents.causal.edges):
        at = ("edges", number)
        if edge.confirmed:
            yield from unknown((*at, "cause"), "metric", edge.cause, metrics)
            yield from unknown((*at, "effect"), "metric", edge.effect, metrics)
        if edge.cause == edge.effect:
            yield at, f"{edge.cause} cannot be its own cause. Change one end."
        if (edge.cause, edge.effect) in pairs:
            yield at, f"{edge.cause} → {edge.effect} is listed twice. Keep one of them."
        if edge.lag_days < 0:
            yield (*at, "lag_days"), "A cause cannot follow its effect. Give 0 or more days."
        pairs.add((edge.cause, edge.effect))


def _patterns(domain: Domain) -> Mistakes:
    """Step types and rules are known only to the layers above, which register their check."""
    if domain.patterns:
        for check in gathered("agentgraph_lab.patterns", "WORKSPACE_CHECKS").values():
            yield from check(domain)


def unknown(place: Place, kind: str, name: str, known: list[str], of: str = "") -> Mistakes:
    if name not in known:
        within = f" in {of}" if of else ""
        yield place, f"There is no {kind} {name!r}{within}. {suggestion(name, known)}"
