"""The groups' values, and whether they are further apart than noise would put them."""

from dataclasses import replace

from agentgraph_lab.analysis.groups.group_errors import FEW_ROWS
from agentgraph_lab.chain import Assessment, Chart, Figure, Finding, Sentence, caveat, say
from agentgraph_lab.chain.assessment import Outcome
from agentgraph_lab.rules.population_words import next_step, nothing_to_go_on, styles
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.compare import groups_of, leading_row

MOST_BARS = 12
MOST_NAMED = 3


def judge_sums(context: Context) -> Assessment:
    groups, frame = groups_of(context), context.frame
    filled = frame["row_count"] > 0
    if "weight" in frame:
        filled &= frame["weight"].fillna(0) > 0
    present = set(frame.loc[filled, "side"])
    absent = tuple(name for name in groups.names if name not in present)
    metric = context.goal.labels["metric"]
    missing = say("compare.sums.absent", groups=absent, metric=metric)
    if len(present) < 2:
        return nothing_to_go_on(context, missing if absent else say("compare.sums.one_group"))
    shape = groups.population.measure.shape
    if shape == "other":
        return _without_interval(context)
    following = ("bounds", "SqlQuery") if shape == "quantile" else ("difference", "Statistic")
    return Assessment(
        say("compare.sums.done", count=len(present)),
        proximity=0.3,
        leads=(next_step(context, *following),),
        findings=(caveat("no rows", missing, context.step.id),) if absent else (),
    )


def judge_bounds(context: Context) -> Assessment:
    lead = next_step(context, "difference", "Statistic")
    return Assessment(say("compare.bounds.done"), proximity=0.4, leads=(lead,))


class Gaps:
    """A result with one row for each group."""

    def __init__(self, context: Context) -> None:
        self.context, self.step, self.frame = context, context.step, context.frame
        self.groups, self.metric = groups_of(context), context.goal.labels["metric"]
        self.style, self.gap_style = styles(self.groups.population, self.frame["value"])
        self.names = [self.groups.label(side) for side in self.frame["side"]]

    def value(self, row: int, column: str = "value") -> Figure:
        return self.step.cite(row, column, self.style)

    def gap(self, row: int) -> dict[str, Figure]:
        columns = {"gap": "difference", "low": "difference_low", "high": "difference_high"}
        return {
            name: self.step.cite(row, column, self.gap_style) for name, column in columns.items()
        }

    def extremes(self) -> Sentence:
        values = self.frame["value"].astype(float)
        top, bottom = int(values.argmax()), int(values.argmin())
        ends = {"before": self.value(bottom), "after": self.value(top)}
        return say(
            "compare.range",
            metric=self.metric,
            bottom=self.names[bottom],
            top=self.names[top],
            **ends,
        )

    def overall(self, summary: Sentence, *prose: Sentence) -> Finding:
        rows = self.groups.rows_of(*self.frame["side"])
        subject, steps = {"metric": self.metric}, (self.step.id,)
        return Finding(
            "observation",
            "metric",
            subject,
            self.metric,
            summary,
            steps,
            prose=(summary, *prose),
            rows=rows,
        )

    def segment(self, row: int) -> Finding:
        side, value = self.frame["side"].iloc[row], self.value(row)
        summary = say("compare.group", metric=self.metric, group=self.names[row], value=value)
        subject, rows = self.groups.subject(side), self.groups.rows_of(side)
        found = Finding(
            "observation", "segment", subject, self.names[row], summary, (self.step.id,), rows=rows
        )
        others = self.value(row, "others").value if "others" in self.frame else None
        return replace(found, current=value.value, baseline=others)

    def chart(self) -> Chart:
        frame = self.frame.reset_index(drop=True)
        shown = frame.nlargest(MOST_BARS, "row_count").sort_index()
        ranged = "low" in frame
        key = "compare.chart" + ".ranged" * ranged + ".largest" * (len(shown) < len(frame))
        return Chart(
            "levels",
            say(key, metric=self.metric, count=len(shown)),
            tuple(self.names[row] for row in shown.index),
            tuple(shown["value"].astype(float)),
            self.style,
            prominence=2,
            ranges=tuple(zip(shown["low"], shown["high"], strict=True)) if ranged else (),
        )


def _without_interval(context: Context) -> Assessment:
    gaps = Gaps(context)
    summary = gaps.extremes()
    findings = (
        gaps.overall(summary, say("compare.no_interval")),
        *map(gaps.segment, range(len(gaps.names))),
    )
    return Assessment(
        summary,
        proximity=1,
        sufficient=True,
        findings=findings,
        outcome="answered",
        chart=gaps.chart(),
    )


def judge(context: Context) -> Assessment:
    gaps, frame = Gaps(context), context.frame
    known = frame["difference_low"].notna().any()
    outcome: Outcome = (
        "answered" if frame["clear"].any() else "nothing_unusual" if known else "inconclusive"
    )
    overall = _two(gaps) if len(frame) == 2 else _many(gaps)
    population = gaps.groups.population
    has_mix = known and population.measure.shape in ("mean", "ratio") and gaps.groups.third_columns
    return Assessment(
        overall.summary,
        proximity=1,
        sufficient=not has_mix,
        findings=(overall, *map(gaps.segment, range(len(frame))), *_caveats(gaps)),
        leads=(next_step(context, "mix", "SqlQuery"),) if has_mix else (),
        outcome=outcome,
        chart=gaps.chart(),
    )


def _two(gaps: Gaps) -> Finding:
    first, second, gap = gaps.value(0), gaps.value(1), gaps.gap(0)
    names = {"first": gaps.names[0], "second": gaps.names[1]}
    clear, size = gaps.frame["clear"].iloc[0], gap["gap"].value
    way = ("higher" if size > 0 else "lower") if clear else "alike"
    summary = say(f"compare.two.{way}", metric=gaps.metric, before=first, after=second, **names)
    if gaps.frame["difference_low"].isna().all():
        prose = [say("compare.too_few")]
    else:
        prose = [say("compare.gap.clear" if clear else "compare.gap.noise", **gap)]
    measure = gaps.groups.population.measure
    if (
        clear
        and measure.shape == "sum"
        and not (measure.averaged or measure.binary or gaps.context.table.panel)
    ):
        rows = [gaps.step.cite(row, "row_count") for row in (0, 1)]
        sizes = {"before": first / rows[0], "after": second / rows[1]}
        prose.append(say("compare.volume", rows=rows[0], other_rows=rows[1], **sizes, **names))
    return replace(
        gaps.overall(summary, *prose), baseline=second.value, current=first.value, contribution=size
    )


def _many(gaps: Gaps) -> Finding:
    frame = gaps.frame
    if frame["difference_low"].isna().all():
        return gaps.overall(gaps.extremes(), say("compare.too_few"))
    if not frame["clear"].any():
        row = leading_row(frame)
        noise = say("compare.many.noise", count=len(frame), group=gaps.names[row], **gaps.gap(row))
        return gaps.overall(gaps.extremes(), noise)
    prose = [say("compare.many.differ", count=len(frame), clear=int(frame["clear"].sum()))]
    for way, sign in (("above", 1), ("below", -1)):
        sizes = (frame["difference"] * sign)[frame["clear"]]
        rows = sizes[sizes > 0].nlargest(MOST_NAMED).index
        named = tuple(
            say("compare.many.one", group=gaps.names[row], **gaps.gap(row)) for row in rows
        )
        prose += [say(f"compare.many.{way}", groups=named)] if named else []
    return gaps.overall(gaps.extremes(), *prose)


def _caveats(gaps: Gaps) -> list[Finding]:
    frame, step, population = gaps.frame, gaps.step.id, gaps.groups.population
    if frame["difference_low"].isna().all():
        return []
    found = []
    few = tuple(
        name for name, rows in zip(gaps.names, frame["row_count"], strict=True) if rows < FEW_ROWS
    )
    if few and not (population.table.panel or population.is_ratio_of_counts):
        key = "compare.note.few_rows" + ".many" * (len(few) > MOST_NAMED)
        found.append(caveat("few rows", say(key, groups=few, count=len(few), least=FEW_ROWS), step))
    if population.time is not None and not frame["by_time"].any():
        found.append(caveat("short period", say("compare.note.short"), step))
    return found
