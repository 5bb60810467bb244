"""Words one figure, a split into groups, or a ranking."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from agentgraph_lab.chain import Assessment, Chart, Figure, Finding, Sentence, Style, caveat, say
from agentgraph_lab.knowledge.units import unit_starts
from agentgraph_lab.rules.summarize import wording
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.summarize.plain import summary_of

_NAMED = 5
_LISTED = 8
_BARS = 12
_WHOLE_CYCLE = 31
_FINDINGS = 20
# An average of fewer rows than this is easily first or last by chance.
_FEW_ROWS = 30


def judge(context: Context) -> Assessment:
    result = _Result(context)
    if context.frame.empty:
        return wording.no_rows(
            context, "summary.no_groups" if "having" in result.params else "summary.no_rows"
        )
    if not result.known:
        return wording.no_rows(context, "summary.no_values")
    if not result.groups:
        return wording.answered(result.overall())
    first, *rest = (result.finding(row) for row in result.in_order[:_FINDINGS])
    told = replace(first, prose=tuple(result.prose()))
    chart = result.chart()
    return wording.answered([told, *rest, *result.caveats()], chart, shown=chart is None)


class _Result:
    def __init__(self, context: Context) -> None:
        self.context, self.step, self.frame = context, context.step, context.frame
        self.summary = summary = summary_of(context)
        self.params, self.groups = summary.params, summary.groups
        self.metric = next(iter(summary.metrics))
        self.style: Style = "percent" if summary.is_share else "number"
        self.order = self.params.get("order", "highest")
        values = self.frame[self.metric].reset_index(drop=True)
        self.values = values.astype(float)
        self.known = list(self.values.dropna().index)
        ranked = self.values.dropna().sort_values(ascending=self.order == "lowest", kind="stable")
        self.in_order = self.known if "limit" in self.params else list(ranked.index)

    def has(self, name: str) -> bool:
        return self.summary.free(name) in self.frame and name not in self.summary.metrics

    def cite(self, row: int, name: str, style: Style = "number") -> Figure:
        return self.step.cite(row, self.summary.free(name), style)

    def value(self, row: int) -> Figure:
        return self.step.cite(row, self.metric, self.style)

    def overall(self) -> list[Finding]:
        found = []
        for name in self.summary.metrics:
            value = self.value(0) if name == self.metric else self.step.cite(0, name)
            sentence = say("summary.value", metric=name, value=value)
            if (
                name == self.metric
                and self.has("rows")
                and (rows := self.cite(0, "rows")).value != 1
            ):
                sentence = say("summary.value.of_rows", metric=name, value=value, rows=rows)
            told = wording.fact(self.context, name, [sentence], self.summary.condition())
            found.append(
                replace(told, kind="metric", subject={"metric": name}, current=value.value)
            )
        return found

    def name(self, row: int) -> str | Sentence:
        name, *others = (wording.value_name(g, self.frame[g.name].iloc[row]) for g in self.groups)
        for other in others:
            name = say("summary.pair", first=name, second=other)
        return name

    def item(self, row: int) -> Sentence:
        if self.has("share") and (self.values >= 0).all() and self.values.any():
            share = self.cite(row, "share", "percent")
            return say("summary.item.share", name=self.name(row), value=self.value(row), of=share)
        return say("summary.item", name=self.name(row), value=self.value(row))

    def items(self, rows: Sequence[int]) -> tuple[Sentence, ...]:
        return tuple(map(self.item, rows))

    def finding(self, row: int) -> Finding:
        held = [(group, self.frame[group.name].iloc[row]) for group in self.groups]
        return Finding(
            "observation",
            "segment",
            {group.name: wording.plain_value(value) for group, value in held},
            ", ".join(wording.value_text(*pair) for pair in held),
            say("summary.group", metric=self.metric, item=self.item(row)),
            (self.step.id,),
            current=self.value(row).value,
            rows=self.summary.condition(*(wording.holds(*pair) for pair in held)),
        )

    def level_with(self, row: int) -> list[int]:
        same = np.isclose(self.values, self.values[row], rtol=1e-12, atol=0)
        return [other for other in self.in_order if same[other]]

    def prose(self) -> Iterator[Sentence]:
        limit, rows = self.params.get("limit"), self.in_order
        if self.summary.within:
            named = self.items(rows[:_LISTED])
            within = tuple(self.summary.within)
            yield say(f"summary.within.{self.order}", metric=self.metric, by=within, items=named)
            yield from self._more(_LISTED)
        elif limit == 1:
            yield self._end(self.order, rows[0])
            if behind := rows[len(self.level_with(rows[0])) :][:2]:
                yield say("summary.next", items=self.items(behind))
        elif limit or "order" in self.params:
            shown = 10 if limit else _NAMED
            yield say(
                f"summary.top.{self.order}", metric=self.metric, items=self.items(rows[:shown])
            )
            yield from self._more(shown)
            if limit and len(rows) > limit:
                yield say("summary.tie_at_end", asked=limit, rows=len(rows))
        elif len(self.frame) <= _LISTED:
            by = tuple(group.name for group in self.groups)
            yield say("summary.split", metric=self.metric, by=by, items=self.items(self.known))
        else:
            yield from self._extremes()

    def _more(self, named: int) -> Iterator[Sentence]:
        if len(self.frame) > named:
            yield say("summary.more", rows=len(self.frame))

    def _extremes(self) -> Iterator[Sentence]:
        named = self.frame[[group.name for group in self.groups]].notna().all(axis=1).to_numpy()
        rows = [row for row in self.in_order if named[row]] or self.in_order
        yield self._end("highest", rows[0])
        if rows[-1] not in self.level_with(rows[0]):
            yield self._end("lowest", rows[-1])
        if unnamed := [row for row in self.in_order if not named[row]]:
            yield say("summary.unnamed", items=self.items(unnamed[:1]))
        yield from self._more(0)

    def _end(self, order: str, row: int) -> Sentence:
        tied = self.level_with(row)
        if len(tied) == 1:
            return say(f"summary.{order}", metric=self.metric, item=self.item(row))
        names = tuple(map(self.name, tied[:_NAMED]))
        key = f"summary.{order}.tie" + ".many" * (len(tied) > _NAMED)
        return say(key, metric=self.metric, names=names, value=self.value(row), count=len(tied))

    def caveats(self) -> Iterator[Finding]:
        if not self.has("rows"):
            return
        sizes = self.frame[self.summary.free("rows")].to_numpy()
        limit, rows = self.params.get("limit"), self.in_order
        told = rows[:limit] if limit and not self.summary.within else rows
        if not (few := [row for row in told if sizes[row] < _FEW_ROWS]):
            return
        items = tuple(
            say("summary.item", name=self.name(row), value=self.cite(row, "rows"))
            for row in few[:_NAMED]
        )
        sentence = say("summary.few_rows" + ".many" * (len(few) > _NAMED), items=items)
        solid = next((row for row in rows if sizes[row] >= _FEW_ROWS), None)
        if limit == 1 and solid is not None and not self.summary.within:
            sentence = say("summary.few_rows.leader", items=items, item=self.item(solid))
        yield caveat("small groups", sentence, self.step.id)

    def chart(self) -> Chart:
        by = tuple(group.name for group in self.groups)
        title = say("summary.chart", metric=self.metric, by=by)
        ranked = "order" in self.params or "limit" in self.params
        in_turn = len(self.groups) == 1 and self.groups[0].in_sequence and not ranked
        if in_turn and self.groups[0].unit and len(self.known) > 2:
            return self._series(title)
        whole = in_turn and len(self.known) <= _WHOLE_CYCLE
        rows = self.known if whole else self.in_order[:_BARS]
        if len(rows) < len(self.known):
            title = say("summary.chart.part", title=title, shown=len(rows), rows=len(self.known))
        leading = self.params.get("limit") == 1 and not self.summary.within
        marked = tuple(range(len(self.level_with(rows[0])))) if leading else ()
        labels, values = tuple(map(self.name, rows)), tuple(self.values[rows])
        return Chart("levels", title, labels, values, self.style, marked=marked, prominence=2)

    def _series(self, title: Sentence) -> Chart:
        group = self.groups[0]
        times = pd.DatetimeIndex(pd.to_datetime(self.frame[group.name]))
        series = self.values.set_axis(times)[times.notna()].sort_index()
        if self.summary.adds_up and "having" not in self.params and not self.step.partial:
            # A month with no rows is a zero, which a line drawn across it would hide.
            every = unit_starts(series.index[0], series.index[-1], group.unit)  # type: ignore[arg-type]
            if not self.summary.table.panel and len(every) < 5 * len(series):
                series = series.reindex(series.index.union(every), fill_value=0)
        labels = tuple(time.isoformat() for time in series.index)
        groups = ("current",) * len(labels)
        return Chart("series", title, labels, tuple(series), self.style, groups, prominence=2)
