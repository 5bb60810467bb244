"""One row of the ledger, with its cells as figures."""

import json
import math
from typing import Any

import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import Figure, Sentence, Style, say
from agentgraph_lab.knowledge.sql import sql
from agentgraph_lab.rules.change.change import Change

# Beyond this, "times the change" says only that the parts offset each other.
LARGEST_SHARE = 1.5


class Part:
    def __init__(self, change: Change, position: int) -> None:
        self.change, self.step, self.position = change, change.context.step, position
        self.row = change.context.frame.iloc[position]
        self.kind = str(self.row["part"])
        self.is_cause = bool(self.row["cause"])
        self.label = str(self.row["label"])
        # A quantile's parts are described by their share of rows above it.
        self.style: Style = "percent" if change.measure.shape == "quantile" else change.style

    def has(self, column: str) -> bool:
        return column in self.row and not pd.isna(self.row[column])

    def number(self, column: str) -> float:
        return float(self.row[column]) if self.has(column) else math.nan

    def cite(self, column: str, style: Style = "number") -> Figure:
        return self.step.cite(self.position, column, style)

    def amounts(self) -> tuple[float | None, float | None, float | None]:
        """Baseline, current and contribution, where they are in the metric's unit."""
        sides = self.change.measure.shape != "quantile" and self.kind != "calendar"
        before, after = (
            self.number(c) if sides and self.has(c) else None for c in ("baseline", "current")
        )
        return before, after, self.number("contribution") if self.has("contribution") else None

    @property
    def segment(self) -> dict[str, str | None]:
        return dict(json.loads(self.row["segment"]))

    @property
    def times(self) -> list[pd.Timestamp]:
        return [pd.Timestamp(at) for at in json.loads(self.row["times"])]

    def told(self, key: str, **words: Any) -> Sentence:
        sides = {"before": "baseline", "after": "current"}
        figures = {name: self.cite(c, self.style) for name, c in sides.items() if c in self.row}
        return say(key, metric=self.change.metric, share=self._share(), **figures, **words)

    def timing(self) -> list[Sentence]:
        if not self.has("shape"):
            return []
        shape = self.row["shape"]
        if shape == "days":
            return [say("change.onset.days", when=self.change.when(self.times))]
        first, last = self.times
        if shape == "step" and first == self.change.design.buckets[1][0]:
            shape = "from_start"
        spans = self.change.comparison.spans
        unbounded = shape in ("from_start", "gradual") or first < spans["current"][0]
        if unbounded and spans["baseline"][1] != spans["current"][0]:
            # It may have begun at any time in between, which was not looked at.
            return []
        span = {"first": self.change.moment(first), "last": self.change.moment(last)}
        return [say(f"change.onset.{shape}", **span, period=self.change.names["current"])]

    def outside(self, causes: list["Part"]) -> list[exp.Expr]:
        """Conditions that leave out the rows which those causes hold."""
        tests: list[exp.Expr] = [
            exp.and_(*self.change.in_segment(c.segment)) for c in causes if c.kind == "segment"
        ]
        tests += [self.change.during(c.times) for c in causes if c.kind == "days"]
        return [sql("NOT COALESCE($rows, FALSE)", rows=test) for test in tests]

    def _share(self) -> Sentence:
        """ "81% of the fall", or an amount where a share would mislead."""
        change = self.change
        if not self.has("contribution"):
            return say("change.share.unknown")
        amount = self.cite("contribution", change.change_style)
        if 0 < self.number("share") <= LARGEST_SHARE:
            key = "change.share.of" if self.number("share") < 1.05 else "change.share.over"
            return say(key, share=self.cite("share", "share"), noun=change.noun)
        return say(f"change.share.{'up' if amount.value >= 0 else 'down'}", amount=abs(amount))

    def steps(self, *names: str) -> tuple[str, ...]:
        return tuple(step.id for name in names if (step := self.change.context.earlier(name)))
