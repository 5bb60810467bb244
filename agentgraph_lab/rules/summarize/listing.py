"""Words a list of source rows."""

from agentgraph_lab.chain import Assessment, Chart, Sentence, say
from agentgraph_lab.knowledge.reading.labels import thing_noun
from agentgraph_lab.knowledge.reading.names import is_numeric, stems
from agentgraph_lab.knowledge.reading.words import singular
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.sql import parse
from agentgraph_lab.rules.summarize import wording
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.summarize.plain import summary_of

_NAMED = 5
_BARS = 12


def judge(context: Context) -> Assessment:
    frame, step, summary = context.frame, context.step, summary_of(context)
    if frame.empty:
        return wording.no_rows(context)
    params, chart = summary.params, None
    key = "summary.rows.first" if "limit" in params and "sort" not in params else "summary.rows"
    prose = [say(key, rows=len(frame), cites=step.id)]
    sort = parse(params["sort"]).name if "sort" in params else ""
    if sort in frame and sort in context.table.columns:
        numeric = is_numeric(context.table.columns[sort])
        names = _names(context, sort)
        items = tuple(
            say(
                "summary.item",
                name=name,
                value=step.cite(row, sort) if numeric else _moment(frame[sort].iloc[row]),
            )
            for row, name in enumerate(names[:_NAMED])
        )
        order = params.get("order", "highest") + ".time" * (not numeric)
        prose = [say(f"summary.top.{order}", metric=sort, items=items, cites=step.id)]
        if len(frame) > _NAMED:
            prose.append(say("summary.more", rows=len(frame)))
        if numeric and len(frame) > 1:
            title = say("summary.chart.rows", metric=sort)
            values = tuple(frame[sort].iloc[:_BARS].astype(float))
            chart = Chart("levels", title, tuple(names), values, prominence=2)
    if len(frame) > params.get("limit", len(frame)):
        prose.append(say("summary.tie_at_end", asked=params["limit"], rows=len(frame)))
    finding = wording.fact(context, "rows", prose, summary.condition())
    return wording.answered([finding], chart, shown=True)


def _moment(value: object) -> str:
    return str(value).removesuffix(" 00:00:00")


def _names(context: Context, sort: str) -> list[str | Sentence]:
    head = context.frame.iloc[:_BARS]
    naming = [name for name in _naming_columns(context.table) if name in head and name != sort]
    if not naming:
        return [say("summary.row", place=row + 1) for row in range(len(head))]
    name = naming[0]
    values = map(wording.plain_value, head[name])
    return [value if isinstance(value, str) else f"{name} {value}" for value in values]


def _naming_columns(table: Table) -> list[str]:
    """Those that tell rows apart, a name before an id."""
    own = table.own_columns.values()
    whose = {"full", singular(thing_noun(table)), *stems(table.name)}
    named = [c.name for c in own if stems(c.name) - whose in ({"name"}, {"title"})]
    ids = [c.name for c in own if c.role == "id" and not c.nulls]
    namesakes = [c.name for c in own if stems(c.name) == stems(table.name) and not is_numeric(c)]
    return named + namesakes + ids + list(table.key if len(table.key) == 1 else ())
