"""The tables beside the metrics: who calls whom, and what was deployed when."""

from datetime import datetime

from sqlglot import exp

from agentgraph_lab.knowledge.schema import Column, Schema, Table
from agentgraph_lab.knowledge.sql import column, during, parse, select, sql
from agentgraph_lab.knowledge.sql import table as table_node
from agentgraph_lab.sources.names import vocabulary, words

# The likeliest first.
_SERVICE_WORDS = (
    *("service", "microservice", "svc", "服务", "服务名", "服务名称", "app", "application", "应用"),
    *("component", "workload", "deployment", "job", "container", "pod", "instance"),
)
_ENDS = (
    ("caller 调用方", "callee 被调用方 被调方"),
    ("client consumer", "server provider"),
    ("source src from", "target destination dest dst to"),
    ("parent", "child"),
    ("upstream", "downstream"),
    ("service", "dependency depends calls"),
)
_FILLERS = vocabulary("name id on " + " ".join(_SERVICE_WORDS))
_CHANGES = vocabulary(
    "deploy deploys deployment deployments deployed release releases released rollout rollouts "
    "change changes changelog version commit event events 发布 变更 部署 版本"
)


def texts(table: Table) -> list[Column]:
    timed = {name for axis in table.times for name in axis.columns}
    return [c for c in table.own_columns.values() if c.type == "text" and c.name not in timed]


def service_column(table: Table) -> Column | None:
    named = ((c, set(words(c.name))) for c in texts(table))
    fits = [
        ((place, len(parts)), found)
        for found, parts in named
        for place, word in enumerate(_SERVICE_WORDS)
        if word in parts and not parts & {"version", "level", "type"}
    ]
    return min(fits, key=lambda fit: fit[0])[1] if fits else None


def _ends(table: Table) -> tuple[Column, Column] | None:
    def named(options: str) -> list[Column]:
        wanted = vocabulary(options)
        parts = ((found, set(words(found.name))) for found in texts(table))
        return [found for found, own in parts if own & wanted and own <= wanted | _FILLERS]

    pairs = ((a, b) for ends in _ENDS for a in named(ends[0]) for b in named(ends[1]) if a is not b)
    return None if _span_ids(table) else next(pairs, None)


def _span_ids(table: Table) -> tuple[str, str, str | None] | None:
    """The columns of a span's id, its parent's and its trace's."""
    names = {frozenset(words(name)) - {"id"}: name for name in table.own_columns}
    own = names.get(frozenset({"span"})) or names.get(frozenset())
    parent = names.get(frozenset({"parent", "span"})) or names.get(frozenset({"parent"}))
    if own and parent and service_column(table):
        return own, parent, names.get(frozenset({"trace"}))
    return None


def calls_table(schema: Schema) -> Table | None:
    listed = (table for table in schema.values() if _ends(table))
    return next(listed, None) or next((t for t in schema.values() if _span_ids(t)), None)


def calls_query(table: Table) -> exp.Query:
    """`caller, callee`."""
    if ends := _ends(table):
        pairs = select(table.name, {"caller": column(ends[0].name), "callee": column(ends[1].name)})
        return pairs.distinct().order_by("caller", "callee")
    ids, service = _span_ids(table), service_column(table)
    assert ids and service

    def of(side: str, name: str) -> exp.Expr:
        return exp.column(name, side, quoted=True)

    on = sql("$a = $b", a=of("child", ids[1]), b=of("parent", ids[0]))
    if ids[2]:
        on = sql("$on AND $a = $b", on=on, a=of("child", ids[2]), b=of("parent", ids[2]))
    caller, callee = of("parent", service.name), of("child", service.name)
    return (
        exp.select(exp.alias_(caller, "caller"), exp.alias_(callee, "callee"))
        .distinct()
        .from_(exp.alias_(table_node(table.name), "child", table=True))
        .join(exp.alias_(table_node(table.name), "parent", table=True), on=on)
        .where(sql("$a <> $b", a=caller, b=callee))
        .order_by("caller", "callee")
    )


def changes_table(schema: Schema) -> Table | None:
    def is_log(table: Table) -> bool:
        measures = [c for c in table.own_columns.values() if c.type == "float"]
        named = _CHANGES & set(words(table.name))
        worded = not measures and any(_CHANGES & set(words(name)) for name in table.own_columns)
        return bool(table.times and service_column(table) and (named or worded))

    logs = [table for table in schema.values() if is_log(table) and not _span_ids(table)]
    smallest = min(logs, key=lambda table: table.rows, default=None)
    return smallest if len(schema) > 1 else None


def changes_query(table: Table, start: datetime, end: datetime) -> exp.Query:
    """`time, service`, and `change` where a column says what it was."""
    service, time = service_column(table), parse(table.times[0].sql)
    assert service
    columns = {"time": time, "service": column(service.name)}
    others = [found for found in texts(table) if found is not service]
    others.sort(key=lambda found: (not _CHANGES & set(words(found.name)), -found.distinct))
    if others:
        columns["change"] = column(others[0].name)
    within = during(time, start, end)
    return select(table.name, columns).where(within).order_by(column("time"), column("service"))


def companion_tables(schema: Schema) -> set[str]:
    found = {table.name for table in (calls_table(schema), changes_table(schema)) if table}
    return found | {table.name for table in schema.values() if _span_ids(table)}
