"""Words what stands out, or says that nothing does."""

from dataclasses import replace

from agentgraph_lab.chain import Assessment, Chart, Figure, Finding, Sentence, say
from agentgraph_lab.knowledge.sql import column, sql
from agentgraph_lab.rules.summarize import wording
from agentgraph_lab.rules.summarize.search import LEVELS, Standout, all_standouts
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.summarize.plain import summary_of
from agentgraph_lab.steps.summarize.search import space_of

_TOLD = 5
_BARS = 8


def judge(context: Context) -> Assessment:
    found = all_standouts(context)
    if not found:
        checked = context.ancestors["column_check"]
        sentence = say("summary.nothing", rows=checked.cite(0, "rows"))
        told = wording.fact(context, "nothing unusual", [sentence], summary_of(context).condition())
        return replace(wording.answered([told]), outcome="nothing_unusual", non_empty=False)
    findings = [_finding(context, standout, found[0]) for standout in found]
    # The lead story and the other kinds are told before further piles.
    piles = [s.kind == "concentration" and s.path[0] != found[0].path[0] for s in found]
    spoken = sorted(range(len(found)), key=piles.__getitem__)[:_TOLD]
    for position, place in enumerate(spoken):
        told = findings[place]
        findings[place] = replace(told, prose=(told.summary,), position=position)
    return wording.answered(findings, _chart(context, found[0]))


def _figures(context: Context, found: Standout) -> list[Figure]:
    return [context.ancestors[name].cite(row, key) for name, row, key in found.cells]


def _finding(context: Context, found: Standout, first: Standout) -> Finding:
    value = _figures(context, found)[0]
    space = space_of(context, context.ancestors[LEVELS[0]].params.get("terms"))
    subject = {
        name: text if name in space.terms else space.dimensions[name].typed(text)
        for name, text in found.path
    }
    if found.path:
        test = space.condition(found.path)
    else:
        subject = {"metric": found.measure}
        test = sql("$x = $value", x=column(str(found.measure)), value=value.value)
    leading = found.path[:1] == first.path[:1] and found.kind == first.kind
    return Finding(
        "cause" if leading or found.kind != "concentration" else "candidate",
        "segment" if found.path else "fact",
        subject,
        found.label,
        _sentence(context, found),
        (context.ancestors[found.cells[0][0]].id, context.step.id),
        current=value.value,
        rows=summary_of(context).condition(test),
    )


def _sentence(context: Context, found: Standout) -> Sentence:
    measure, (value, against) = found.measure or "", _figures(context, found)
    if found.kind == "outlier":
        side = "high" if value.value > against.value else "low"
        return say(f"summary.outlier.{side}", column=measure, value=value, usual=against)
    name, text = found.path[-1]
    if found.kind == "average":
        return say(
            "summary.apart", column=name, text=text, measure=measure, value=value, usual=against
        )
    key = "summary.pile" + ".part" * (len(found.path) > 1) + ".text" * found.in_text
    share = (value / against).shown_as("share")
    step, row, _ = found.cells[0]
    figures = {"rows": value, "of": against, "share": share}
    if key == "summary.pile.part.text":
        figures["everywhere"] = context.ancestors[step].cite(row, "rows")
    return say(key, column=name, text=text, **figures)


def _chart(context: Context, found: Standout) -> Chart:
    if not found.path:
        ends = ("min", "p5", "median", "p95", "max")
        checked, row = context.ancestors["column_check"], found.cells[0][1]
        names = tuple(say(f"summary.point.{end}") for end in ends)
        points = tuple(checked.cite(row, end).value for end in ends)
        title = say("summary.chart.spread", column=found.label)
        return Chart("levels", title, names, points, prominence=2)
    step, row, key = found.cells[0]
    frame = context.ancestors[step].frame
    assert frame is not None
    name, text = found.path[0]
    alike = frame[(frame["dimension"] == name) & (frame["kind"] == frame["kind"].iloc[row])]
    shown = alike[(alike["value"] == text) | alike.index.isin(alike.nlargest(_BARS, "rows").index)]
    shown = shown.sort_values(key, ascending=False)
    labels = tuple(shown["value"])
    title = say("summary.chart", metric=key, by=name)
    values = tuple(shown[key].astype(float))
    return Chart("levels", title, labels, values, marked=(labels.index(text),), prominence=2)
