"""A trend question as its rules see it, and the words for its dates."""

from typing import Any

import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import Lead, Sentence, Style, say
from agentgraph_lab.chain.sentence import Argument
from agentgraph_lab.knowledge.measuring.measure import take_apart
from agentgraph_lab.knowledge.profiling.time_spellings import STAND_IN_YEAR
from agentgraph_lab.rules.change.change import RATE_WORDS
from agentgraph_lab.rules.moments import moment_in_words
from agentgraph_lab.sources.render import to_sql
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.trend.queries import Timeline
from agentgraph_lab.steps.trend.statistics import adds_up

STRETCHES = ("rise", "fall", "level")


class Trend:
    def __init__(self, context: Context) -> None:
        self.context, self.timeline = context, Timeline(context)
        self.metric, self.focus = context.goal.labels["metric"], context.goal.params["focus"]
        size = self.timeline.size
        self.unit, self.units = say(f"unit.{size}"), say(f"unit.{size}s")
        self.total = adds_up(context)[0]
        # A total means little without the length of its bucket.
        self.subject = say(f"trend.subject.{self.kind}", metric=self.metric, unit=self.unit)

    @property
    def kind(self) -> str:
        return "total" if self.total else "level"

    @property
    def style(self) -> Style:
        measured = self.context.result("series")
        if self.total or measured is None:
            return "number"
        binary = take_apart(self.context.goal.params["metric"], self.context.table).binary
        named = any(word in self.metric.lower() for word in (*RATE_WORDS, "margin"))
        fraction = measured["value"].dropna().astype(float).between(-1, 1).all()
        return "percent" if fraction and (binary or named) else "number"

    def lead(self, name: str, uses: str, *after: str, **params: Any) -> Lead:
        query = uses in ("series", "groups", "coverage")
        words = self.context.goal.labels
        title, why = (say(f"trend.{name}.{part}", **words) for part in ("title", "why"))
        kind, rule = ("SqlQuery", "support") if query else ("Statistic", uses)
        return Lead(name, kind, title, why, f"trend_{uses}", f"trend_{rule}", params, after)

    def moment(self, start: pd.Timestamp) -> Sentence:
        size = self.timeline.size
        own = size in ("minute", "day", "week") and start.year != STAND_IN_YEAR
        key = f"trend.time.{size}" if own else f"time.{size}"
        if size == "month" and start.year == STAND_IN_YEAR:
            key = f"month.{start.month}"
        return moment_in_words(key, start)

    def described(self, row: int) -> dict[str, Argument]:
        """What a sentence may say of one row of the course."""
        step, frame, style = self.context.step, self.context.frame, self.style
        moved: Style = "points" if style == "percent" else "number"
        moved = "percent" if frame["relative"][row] else moved
        change, low, high = (step.cite(row, name, moved) for name in ("change", "low", "high"))
        level = frame["part"][row] == "overall" and frame["part"][row + 1] == "level"
        if high.value < 0 and not level:
            # The verb carries the sign.
            low, high = abs(high), abs(low)
        return {
            "subject": self.subject,
            "unit": self.unit,
            "start": self.moment(frame["start"][row]),
            "end": self.moment(frame["end"][row]),
            "before": step.cite(row, "before", style),
            "after": step.cite(row, "after", style),
            "change": abs(change),
            "low": low,
            "high": high,
        }

    def rows(self, *conditions: exp.Expr) -> str:
        return to_sql(exp.and_(*self.timeline.dated(), *self.timeline.filters, *conditions))


def whole(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the rows of single groups."""
    return frame[frame["segment"].isna()] if "segment" in frame else frame


def moves(parts: pd.DataFrame) -> bool:
    return bool(parts["part"].isin(["rise", "fall", "step"]).any())
