"""One row of the ledger, as a finding in words."""

import json
import math
from typing import Any

import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import Figure, Finding, Outcome, Sentence, Style, say
from agentgraph_lab.chain.sentence import Argument
from agentgraph_lab.knowledge.sql import sql
from agentgraph_lab.rules.change import Change

FAULTS = {
    "missing_rows": "missing data",
    "repeated_rows": "duplicated rows",
    "null_values": "missing values",
}
# Beyond this, "times the change" says only that the parts offset each other.
LARGEST_SHARE = 1.5
# One of two effects is named alone when it gives this part of both.
DOMINANT = 0.75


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

    def finding(self, parts: list["Part"], outcome: Outcome) -> Finding | None:
        earlier = [part for part in parts[: self.position] if part.is_cause]
        if self.kind in ("segment", "mix", "exception", "minor"):
            return self._of_segment(earlier)
        if self.kind in FAULTS:
            return self._of_fault()
        if self.kind == "single_row":
            return self._of_row()
        if self.kind == "days":
            return self._of_days(earlier)
        if self.kind == "calendar":
            return self._of_calendar(parts, outcome)
        summary = self.told("change.left_out")
        return self._fact("observation", {"change": "left out"}, "left out by an edit", summary, 2)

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
        span = {"first": self.change.moment(first), "last": self.change.moment(last)}
        return [say(f"change.onset.{shape}", **span, period=self.change.names["current"])]

    def outside(self, causes: list["Part"]) -> list[exp.Expr]:
        """Conditions that leave out the rows which those causes hold."""
        tests: list[exp.Expr] = [
            exp.and_(*self.change.in_segment(c.segment)) for c in causes if c.kind == "segment"
        ]
        tests += [self.change.during(c.times) for c in causes if c.kind == "days"]
        return [sql("NOT COALESCE($rows, FALSE)", rows=test) for test in tests]

    def without(self, causes: list["Part"]) -> Sentence:
        """The two periods side by side once particular days and their lengths are set aside."""
        change = self.change
        which = "days" if any(cause.kind == "days" for cause in causes) else "calendar"
        if any(cause.kind == "segment" for cause in causes):
            which = "rest"
        words: dict[str, Argument] = {
            "baseline": change.names["baseline"],
            "unit": change.unit(),
            "units": change.unit(True),
        }
        opening = say(f"change.without.{which}", **words)
        style: Style
        if change.measure.binary and change.design.total and not change.design.paired:
            key, column, style = "rate", "{}_average", "percent"
        elif change.design.total:
            key, column, style = "daily", "{}_per_bucket", "number"
        else:
            key, column, style = "level", "{}", self.style
        before, after = (self.cite(column.format(side), style) for side in change.names)
        return say(f"change.without.{key}", opening=opening, before=before, after=after, **words)

    def remainder(self, noise: Sentence, kinds: set[str]) -> Sentence:
        if not self.has("baseline"):
            return self.told("change.rest.none")
        if "mix" in kinds:
            return self.told("change.rest.mix")
        quiet = not self.number("p_value") < 0.05
        key = "change.rest.quiet" if quiet else "change.rest.moved"
        return self.told(key + ("" if "segment" in kinds else ".mended"), noise=noise)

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

    def _fact(
        self,
        role: Any,
        subject: dict[str, Any],
        label: str,
        summary: Sentence,
        position: float,
        **more: Any,
    ) -> Finding:
        prose = () if role == "caveat" else (summary,)
        steps = tuple(dict.fromkeys([*more.pop("steps", ()), self.step.id]))
        amounts = (None, None, None) if role == "caveat" else self.amounts()
        return Finding(
            role,
            "fact",
            subject,
            label,
            summary,
            steps,
            *amounts,
            prose=prose,
            position=position,
            **more,
        )

    def _steps(self, *names: str) -> tuple[str, ...]:
        return tuple(step.id for name in names if (step := self.change.context.earlier(name)))

    def _of_segment(self, earlier: list["Part"]) -> Finding:
        change, segment = self.change, self.segment
        of = (
            say("change.of.total", metric=change.metric)
            if change.design.total
            else say("change.of.rows" if change.measure.weight is None else "change.of.weight")
        )
        usual = say(
            "change.usual",
            share=self.cite("usual_share", "share"),
            of=of,
            baseline=change.names["baseline"],
        )
        if self.kind == "mix":
            prose = self._mix()
        elif self.is_cause:
            new = not self.number("usual_share") and not self.number("baseline_rows")
            usual = say("change.usual.new", baseline=change.names["baseline"]) if new else usual
            prose = [self.told("change.segment", segment=self.label, usual=usual, how=self._how())]
            prose += [] if any(part.kind == "segment" for part in earlier) else self.timing()
        else:
            prose = [self.told(f"change.segment.{self.kind}", segment=self.label)]
        level = ("by_dimension", "pairs", "triples")[len(segment) - 1]
        return Finding(
            "cause" if self.is_cause else "candidate",
            "segment",
            change.subject(segment),
            self.label + (" (mix)" if self.kind == "mix" else ""),
            prose[0],
            (*self._steps(level, "cells"), self.step.id),
            *self.amounts(),
            prose=tuple(prose) if self.is_cause else (),
            position=self._place(),
            rows=change.rows(*change.in_segment(segment), *self.outside(earlier)),
        )

    def _place(self) -> float:
        """A segment that gives little of the change is told after the days or calendar that do."""
        return 3 if abs(self.number("share")) >= 0.25 or not self.has("share") else 6

    def _how(self) -> Sentence:
        """The segment's own figures, split into volume and value or into mix and rate."""
        change = self.change
        before, after = self.cite("baseline", self.style), self.cite("current", self.style)
        if not self.number("current_rows"):
            return say("change.how.gone", period=change.names["current"])
        if not self.number("baseline_rows") or not self.has("baseline"):
            return say("change.how.new", after=after)
        if not change.design.total:
            key = "change.how.above" if change.measure.shape == "quantile" else "change.how.level"
            moved = say(key, before=before, after=after)
            if not abs(self.number("mix")) > (1 - DOMINANT) * abs(self.number("rate")):
                return moved
            shares = {
                "usual": self.cite("usual_share", "share"),
                "now": self.cite("current_share", "share"),
            }
            return say(
                "change.how.and_mix",
                moved=moved,
                **shares,
                mix=self.cite("mix", change.change_style),
            )
        moved = say("change.how.level", before=before, after=after)
        if change.design.counted or change.design.paired:
            return moved
        volume, value = abs(self.number("volume")), abs(self.number("value"))
        which = (
            "volume"
            if volume >= DOMINANT * (volume + value)
            else "value"
            if value >= DOMINANT * (volume + value)
            else "both"
        )
        rows = say(
            "change.pair", before=self.cite("baseline_rows"), after=self.cite("current_rows")
        )
        average = say(
            "change.pair", before=self.cite("baseline_average"), after=self.cite("current_average")
        )
        return say(f"change.how.{which}", moved=moved, rows=rows, average=average)

    def _mix(self) -> list[Sentence]:
        change = self.change
        dimension = change.comparison.dimension(next(iter(self.segment))).key
        shift = self.told(
            "change.mix",
            segment=self.label,
            usual=self.cite("usual_share", "share"),
            now=self.cite("current_share", "share"),
            others=self.cite("others_baseline", self.style),
        )
        rate = self.cite("rate", change.change_style)
        kind = "against" if self.row["against"] else "within"
        key = f"change.mix.{kind}.{'up' if rate.value >= 0 else 'down'}"
        return [shift, say(key, dimension=dimension, metric=change.metric, amount=abs(rate))]

    def _of_fault(self) -> Finding:
        change, nulls = self.change, self.kind == "null_values"
        style: Style = "percent" if nulls else "number"
        column = str(self.row["column"]) if nulls else ""
        found = say(
            f"change.fault.{self.kind}",
            when=change.when(self.times),
            column=column,
            found=self.cite("found", style),
            usual=self.cite("usual", style),
        )
        key = (
            "cause"
            if self.is_cause
            else "minor"
            if self.number("contribution") or not nulls
            else "aside"
        )
        subject = {
            "fault": FAULTS[self.kind],
            **self._dates(),
            **({"column": column} if nulls else {}),
        }
        return self._fact(
            "cause" if self.is_cause else "caveat",
            subject,
            f"{FAULTS[self.kind]}{f' in {column}' if nulls else ''}, {self._short_dates()}",
            self.told(f"change.fault.{key}", found=found),
            1.5,
            steps=self._steps("quality", "checks"),
            rows=change.rows(change.during(self.times)),
        )

    def _of_row(self) -> Finding:
        change, count = self.change, len(self.times)
        largest, columns = change.context.result("largest_rows"), change.context.table.columns
        named: dict[str, Any] = {}
        if largest is not None and count == 1:
            ids = [name for name in largest if name in columns and columns[name].role == "id"]
            others = [
                name for name in largest if name in columns and columns[name].role == "dimension"
            ]
            named = {str(name): largest[name].iloc[0] for name in ids[:1] or others[:3]}
        which = ", ".join(f"{name} = {value}" for name, value in named.items())
        summary = self.told(
            "change.row" if count == 1 else "change.rows",
            count=count,
            which=f" ({which})" if which else "",
            when=change.when(self.times),
            amount=self.cite("found"),
            usual=self.cite("usual"),
        )
        label = f"one row{f' ({which})' if which else ''}" if count == 1 else f"{count} rows"
        where = change.rows(change.during(self.times), change.larger_than(self.number("usual")))
        subject = {"row": named or count, **self._dates()}
        return self._fact(
            "cause", subject, label, summary, 2, steps=self._steps("largest_rows"), rows=where
        )

    def _of_days(self, earlier: list["Part"]) -> Finding:
        change, count = self.change, len(self.times)
        actual, usual = ("current", "baseline")[:: 1 if self.row["period"] == "current" else -1]
        form = (
            "total"
            if change.design.total
            else "above"
            if change.measure.shape == "quantile"
            else "level"
        )
        figures = say(
            f"change.days.{form}",
            actual=self.cite(actual, self.style),
            usual=self.cite(usual, self.style),
            other=change.names[usual],
        )
        searched = change.context.earlier("cells") and change.comparison.dimensions
        alone = searched and not any(part.kind in ("segment", "mix") for part in earlier)
        summary = self.told(
            "change.days.one" if count == 1 else "change.days",
            count=say(f"count.{count}") if count <= 9 else str(count),
            unit=change.unit(),
            units=change.unit(True),
            when=change.when(self.times),
            figures=figures,
        )
        where = change.rows(change.during(self.times), *self.outside(earlier))
        finding = self._fact(
            "cause",
            self._dates(),
            self._short_dates(),
            summary,
            5,
            steps=self._steps("over_time"),
            rows=where,
        )
        extra = (say("change.days.no_segment"),) if alone else ()
        return Finding(**{**vars(finding), "prose": (summary, *extra)})

    def _of_calendar(self, parts: list["Part"], outcome: Outcome) -> Finding | None:
        change = self.change
        same = self.number("baseline") == self.number("current")
        found = say(
            "change.calendar.weekdays" if same else "change.calendar.length",
            period=change.names["current"],
            baseline=change.names["baseline"],
            before=self.cite("baseline"),
            after=self.cite("current"),
            units=change.unit(True),
        )
        before, after = (f"{self.number(side):.0f}" for side in change.names)
        lengths = f"{after} {change.comparison.unit}s against {before}"
        subject = {"calendar": "weekdays" if same else lengths}
        if self.is_cause:
            summary = self.told("change.calendar", found=found)
            return self._fact(
                "cause",
                subject,
                f"calendar: {subject['calendar']}",
                summary,
                5.5 if len(parts) > 1 else 2.5,
                rows=change.rows(),
            )
        effect = self.cite("volume")
        if abs(effect.value) < max(0.1 * abs(change.size), 0.01 * abs(change.levels[0])):
            return None
        summary = say(
            f"change.calendar.note.{'up' if effect.value > 0 else 'down'}",
            found=found,
            amount=abs(effect),
        )
        return self._fact("caveat", subject, "calendar", summary, 0)

    def _dates(self) -> dict[str, list[str]]:
        whole_days = all(at == at.normalize() for at in self.times)
        unit = self.change.comparison.unit
        return {
            f"{unit}s": [
                at.date().isoformat() if whole_days else at.isoformat() for at in self.times
            ]
        }

    def _short_dates(self) -> str:
        unit = self.change.comparison.unit
        form = {"hour": "%H:%M", "minute": "%H:%M", "month": "%b %Y", "year": "%Y"}.get(
            unit, "%d %b"
        )
        runs = [
            [at.strftime(form).lstrip("0") if form[1] == "d" else at.strftime(form) for at in run]
            for run in self.change.runs(self.times)
        ]
        words = ["–".join(dict.fromkeys(run)) for run in runs]
        return ", ".join(words) if len(words) <= 3 else f"{len(self.times)} {unit}s"
