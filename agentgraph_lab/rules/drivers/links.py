"""A ranking of factors as sentences, findings and charts. A link is never called a cause."""

import pandas as pd

from agentgraph_lab.analysis.groups import associations
from agentgraph_lab.chain import Chart, Finding, Sentence, say
from agentgraph_lab.rules.population_words import styles
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.drivers import factors_of, named_factors, population_of

MOST_BARS = 10
WEAK = 0.01


class Links:
    def __init__(self, context: Context) -> None:
        step = context.earlier("ranking")
        assert step is not None and step.frame is not None
        self.context, self.step, self.frame = context, step, step.frame
        self.population, self.factors = population_of(context), factors_of(context)
        self.metric = context.goal.labels["metric"]
        self.named = [factor.key for factor in named_factors(context)]
        self.style, self.gap_style = styles(self.population, self.frame["high_value"])

    def rows(self, *verdicts: str) -> list[int]:
        """Of the factors that the question is about."""
        wanted = self.frame["verdict"].isin(verdicts)
        if self.named:
            wanted &= self.frame["factor"].isin(self.named)
        return list(self.frame.index[wanted])

    def key(self, row: int) -> str:
        return str(self.frame["factor"][row])

    def level(self, row: int, text: str) -> str:
        special = text in (associations.MISSING, associations.RARE)
        return text if special else str(self.factors[self.key(row)].typed(text))

    def sentence(self, row: int) -> Sentence:
        found, cite = self.frame.iloc[row], self.step.cite
        shape = found["shape"] if found["verdict"] == "linked" else "noise"
        return say(
            f"drivers.link.{shape}",
            metric=self.metric,
            factor=self.key(row),
            low=self.level(row, found["low_level"]),
            high=self.level(row, found["high_level"]),
            before=cite(row, "low_value", self.style),
            after=cite(row, "high_value", self.style),
            **({} if shape == "noise" else {"strength": cite(row, "strength", "share")}),
        )

    def line(self, row: int) -> tuple[Sentence, ...]:
        if pd.isna(self.frame["slope"][row]):
            return ()
        slopes = {
            n: self.step.cite(row, n, self.gap_style) for n in ("slope", "slope_low", "slope_high")
        }
        correlation = self.step.cite(row, "correlation")
        return (say("drivers.line", factor=self.key(row), correlation=correlation, **slopes),)

    def finding(self, row: int, *prose: Sentence) -> Finding:
        """`baseline` and `current` are the metric at the factor's low and high end."""
        found, factor = self.frame.iloc[row], self.factors[self.key(row)]
        level = None if found["high_level"] == associations.MISSING else found["high_level"]
        rows = self.population.condition(factor.among([level]))
        return Finding(
            "candidate",
            "fact",
            {"factor": factor.key},
            factor.key,
            self.sentence(row),
            (self.step.id,),
            float(found["low_value"]),
            float(found["high_value"]),
            prose=prose,
            position=2,
            rows=None if level == associations.RARE else rows,
        )

    def strengths_chart(self, faded: set[str]) -> Chart:
        # A few of the others show what noise looks like.
        bars = min(int((self.frame["verdict"] == "linked").sum()) + 3, MOST_BARS)
        shown = self.frame[self.frame["verdict"] != "restates"].head(bars)
        standing = (shown["verdict"] == "linked") & ~shown["factor"].isin(faded)
        labels = [
            say("drivers.chart.faded" if key in faded else f"drivers.chart.{verdict}", factor=key)
            for key, verdict in zip(shown["factor"], shown["verdict"], strict=True)
        ]
        return Chart(
            "levels",
            say("drivers.chart.strengths", metric=self.metric),
            tuple(labels),
            tuple(shown["strength"].round(4)),
            "percent",
            marked=tuple(shown.index[standing]),
            prominence=0 if self.named or not standing.any() else 3,
        )

    def levels_chart(self, row: int) -> Chart:
        cells, key = self.context.ancestors["factor_sums"].frame, self.key(row)
        assert cells is not None
        levels = associations.level_values(cells[cells["factor"] == key])
        if self.factors[key].kind == "hour":
            levels = levels.loc[sorted(levels.index, key=lambda hour: hour.zfill(4))]
        most = 24 if self.factors[key].kind == "hour" else 12
        shown = levels[levels.index.isin(levels["row_count"].nlargest(most).index)]
        title = "drivers.chart.levels" + ".largest" * (len(shown) < len(levels))
        low, high = shown["value"] - shown["margin"], shown["value"] + shown["margin"]
        if self.population.measure.binary:
            low, high = low.clip(0, 1), high.clip(0, 1)
        return Chart(
            "levels",
            say(title, metric=self.metric, factor=key, count=len(shown)),
            tuple(self.level(row, text) for text in shown.index),
            tuple(shown["value"]),
            self.style,
            prominence=2,
            ranges=tuple(zip(low, high, strict=True)),
        )
