"""A change question as its rules see it: the overall figures, and the words for them."""

from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property
from typing import Any

import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.change.ledger import material_faults
from agentgraph_lab.chain import Figure, Lead, Sentence, Step, Style, say
from agentgraph_lab.knowledge.measuring.dimensions import Segment
from agentgraph_lab.knowledge.sql import sql
from agentgraph_lab.rules.moments import moment_in_words
from agentgraph_lab.sources.render import to_sql
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.change.queries import comparison_of
from agentgraph_lab.steps.change.statistics import design_of, overall_levels, overall_rows

RATE_WORDS: tuple[str, ...]
RATE_WORDS = ("rate", "share", "ratio", "conversion", "percent", "proportion", "fraction", "ctr")
RATE_WORDS += ("率", "占比", "比例")
MAX_LISTED_RUNS = 6


class Change:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.comparison = comparison_of(context)
        self.measure = self.comparison.measure
        self.design = design_of(self.comparison)
        labels = context.goal.labels
        self.metric = labels["metric"]
        self.names = {
            "baseline": labels.get("baseline") or labels["expected"],
            "current": labels["period"] if self.comparison.over_time else "actual",
        }

    @cached_property
    def levels(self) -> tuple[float, float]:
        before, after = overall_levels(self.context)
        return float(before), float(after)

    @property
    def size(self) -> float:
        return self.levels[1] - self.levels[0]

    @cached_property
    def style(self) -> Style:
        if self.measure.is_total or self.measure.shape == "quantile":
            return "number"
        named = any(word in self.metric.lower() for word in RATE_WORDS) or "/" in self.metric
        fraction = self.context.result("overall") is not None and all(
            0 <= x <= 1 for x in self.levels
        )
        return "percent" if self.measure.binary or (named and fraction) else "number"

    @property
    def change_style(self) -> Style:
        return "points" if self.style == "percent" else "number"

    @property
    def noun(self) -> Sentence:
        """The word for the change: rise, fall, shortfall."""
        way = "up" if self.size > 0 else "down" if self.size < 0 else "flat"
        return say(self.wording(f"change.noun.{way}"))

    def wording(self, key: str) -> str:
        """Actual does not go "from" its plan, so some messages have a form for that."""
        return key if self.comparison.over_time else f"{key}.expected"

    def during_current(self) -> Sentence:
        """ "in March", "on 3 June", "at 14:05"."""
        spans = self.comparison.spans
        hours = (spans["current"][1] - spans["current"][0]) / timedelta(hours=1) if spans else 0
        which = "on" if hours == 24 else "at" if 0 < hours <= 1 else "in"
        return say(f"time.{which}", period=self.names["current"])

    def in_unit(self, figure: Figure, side: int) -> Figure:
        """A segment's total in the metric's unit, which differs for one such as revenue per day."""
        step = self.context.earlier("overall")
        row = overall_rows(step.frame)[side] if step and step.frame is not None else None
        if step is None or row is None or not self.measure.averaged:
            return figure
        return figure * step.cite(row, "value") / step.cite(row, "total")

    def cite_levels(self) -> tuple[Figure, Figure] | None:
        """`None` when a period has no rows."""
        step = self.context.earlier("overall")
        assert step is not None and step.frame is not None
        before, after = overall_rows(step.frame)
        if before is None or after is None:
            return None
        return step.cite(before, "value", self.style), step.cite(after, "value", self.style)

    def unit(self, plural: bool = False) -> Sentence:
        return say(f"unit.{self.comparison.unit}" + ("s" if plural else ""))

    @cached_property
    def faults(self) -> pd.DataFrame:
        return material_faults(self.context.result("checks"), self.size)

    def lead(self, name: str, uses: str, rule: str, **params: Any) -> Lead:
        kind = "Statistic" if uses == "explain" else "SqlQuery"
        title, why = (say(f"change.{name}.{part}", metric=self.metric) for part in ("title", "why"))
        given = {key: value for key, value in params.items() if value is not None}
        # The verdict weighs the side branches too.
        sides = ("history", "spread") if name == "explanation" else ()
        return Lead(name, kind, title, why, uses, rule, given, sides, name == "largest_rows", sides)

    def same_rows(self, step: Step) -> bool:
        """Whether the step's figures can be set beside the overall ones."""
        overall = self.context.earlier("overall")
        return overall is None or set(step.filters) == set(overall.filters)

    def conclusion(self, barred: Sequence[Sequence[str | None]] = ()) -> Lead:
        extra = {"barred": [list(pair) for pair in barred]} if barred else {}
        return self.lead(
            "explanation", "explain", "explanation", alpha=0.05, max_segments=5, depth=3, **extra
        )

    def rows(self, *conditions: exp.Expr) -> str:
        """The condition for the source rows behind a finding."""
        tests = [*self.comparison.scope(), *conditions]
        return to_sql(exp.and_(*tests) if tests else exp.true())

    def in_segment(self, segment: Segment) -> list[exp.Expr]:
        return [self.comparison.dimension(name).among([text]) for name, text in segment.items()]

    def subject(self, segment: Segment) -> dict[str, Any]:
        dimensions = {name: self.comparison.dimension(name) for name in segment}
        return {cut.key: cut.typed(segment[name]) for name, cut in dimensions.items()}

    def runs(self, starts: Sequence[pd.Timestamp]) -> list[tuple[pd.Timestamp, pd.Timestamp]]:
        """The first and last bucket of each unbroken run."""
        runs: list[tuple[pd.Timestamp, pd.Timestamp]] = []
        for start in sorted(set(starts)):
            if runs and self.comparison.bucket_end(runs[-1][1]) == start:
                runs[-1] = (runs[-1][0], start)
            else:
                runs.append((start, start))
        return runs

    def during(self, starts: Sequence[pd.Timestamp]) -> exp.Expr:
        spans = [(a.to_pydatetime(), self.comparison.bucket_end(b)) for a, b in self.runs(starts)]
        return exp.or_(*(self.comparison.between(span) for span in spans))

    def larger_than(self, amount: float) -> exp.Expr:
        return sql("COALESCE(ABS($x), 0) > $limit", x=self.measure.amount, limit=float(amount))

    def when(self, starts: Sequence[pd.Timestamp]) -> Sentence:
        """ "8 and 9 February", "24 to 28 and 30 June"."""
        runs = self.runs(starts)
        if len(runs) > MAX_LISTED_RUNS:
            ends = {"first": self.moment(runs[0][0]), "last": self.moment(runs[-1][1])}
            return say("time.many", count=len(set(starts)), units=self.unit(True), **ends)
        one_month = self.comparison.unit == "day" and len({(s.year, s.month) for s in starts}) == 1

        def word(start: pd.Timestamp) -> Sentence | str:
            return str(start.day) if one_month else self.moment(start)

        parts: list[Sentence | str] = []
        for first, last in runs:
            if last > first and self.comparison.bucket_end(first) < last:
                parts.append(say("time.range", first=word(first), last=word(last)))
            else:
                parts += [word(start) for start in dict.fromkeys((first, last))]
        if one_month:
            return say("time.days", days=tuple(parts), month=say(f"month.{runs[0][0].month}"))
        return say("time.list", times=tuple(parts))

    def moment(self, start: pd.Timestamp) -> Sentence:
        return moment_in_words(f"time.{self.comparison.unit}", start)
