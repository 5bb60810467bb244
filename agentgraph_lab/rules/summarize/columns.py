"""Words the description of a table's columns."""

from collections.abc import Iterator

from agentgraph_lab.chain import Assessment, Chart, Sentence, say
from agentgraph_lab.rules.summarize import wording
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.summarize.plain import QUANTILES, summary_of

_NAMED = 4
_BARS = 12


def judge(context: Context) -> Assessment:
    frame = context.frame
    if not frame["rows"].iloc[0]:
        return wording.no_rows(context)
    prose = [*_prose(context), *gaps(context)]
    finding = wording.fact(context, "description", prose, summary_of(context).condition())
    return wording.answered([finding], _chart(context), shown=True)


def rows_with(context: Context, role: str) -> list[int]:
    return [row for row, found in enumerate(context.frame["role"]) if found == role]


def _prose(context: Context) -> Iterator[Sentence]:
    frame, step = context.frame, context.step
    names, whole = list(frame["column"]), len(frame) == len(context.table.own_columns)
    size = step.cite(0, "rows")
    yield say("summary.size" if whole else "summary.size.part", rows=size, columns=len(frame))
    if dated := [row for row, known in enumerate(frame["first"].notna()) if known]:
        axis = context.table.times[0]
        row = next((row for row in dated if names[row] in axis.columns), dated[0])
        first, last = (str(frame[end].iloc[row])[:10] for end in ("first", "last"))
        time = axis.label if names[row] in axis.columns else names[row]
        yield say("summary.covers", time=time, first=first, last=last, cites=step.id)
    for row in rows_with(context, "measure")[: 2 if whole else _NAMED]:
        figures = {name: step.cite(row, name) for name in ("min", "max", "mean", *QUANTILES)}
        yield say("summary.spread" + ".full" * (not whole), column=names[row], **figures)
    if labels := rows_with(context, "dimension")[:_NAMED]:
        items = (say("summary.item", name=names[r], value=step.cite(r, "distinct")) for r in labels)
        yield say("summary.distinct", items=tuple(items))


def gaps(context: Context) -> Iterator[Sentence]:
    """The columns with the most missing values."""
    frame, step = context.frame, context.step
    missing = frame["missing"].reset_index(drop=True).sort_values(ascending=False, kind="stable")
    rows = list(missing[missing > 0].index)
    items = tuple(
        say(
            "summary.item.share",
            name=frame["column"].iloc[row],
            value=step.cite(row, "missing"),
            of=(step.cite(row, "missing") / step.cite(row, "rows")).shown_as("percent"),
        )
        for row in rows[:_NAMED]
    )
    key = ".none" if not rows else ".many" * (len(rows) > _NAMED)
    yield say(f"summary.gaps{key}", items=items, count=len(rows), cites=step.id)


def _chart(context: Context) -> Chart:
    frame = context.frame
    if len(frame) == 1 and rows_with(context, "measure"):
        points = ("min", *QUANTILES, "max")
        labels = tuple(say(f"summary.point.{name}") for name in points)
        values = tuple(context.step.cite(0, name).value for name in points)
        title = say("summary.chart.spread", column=frame["column"].iloc[0])
        return Chart("levels", title, labels, values, prominence=2)
    gapped = frame[frame["missing"] > 0].nlargest(_BARS, "missing")
    if gapped.empty:
        top = frame.nlargest(_BARS, "distinct")
        counts = tuple(top["distinct"].astype(float))
        title = say("summary.chart.distinct")
        return Chart("levels", title, tuple(top["column"]), counts, prominence=2)
    shares = tuple(gapped["missing"] / gapped["rows"])
    title = say("summary.chart.gaps")
    return Chart("levels", title, tuple(gapped["column"]), shares, "percent", prominence=2)
