"""A hop in words and as a chart."""

from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.causal.shifts import WHOLE
from agentgraph_lab.chain import Chart, Sentence, Style, say
from agentgraph_lab.knowledge.measuring.gauge import Within
from agentgraph_lab.rules.change.change import RATE_WORDS
from agentgraph_lab.rules.moments import moment_in_words
from agentgraph_lab.steps.causal.hops import Hop
from agentgraph_lab.steps.causal.tables import in_words, shown

MOST_VALUES = 4
# A chart shows this many buckets before a move, or twice its length if that is more.
LEAD_IN = 60


def label(hop: Hop) -> str:
    return hop.metric.replace("_", " ")


def way(hop: Hop) -> str:
    return "up" if hop.direction > 0 else "down"


def place(hop: Hop, within: Within) -> Sentence:
    """ " for plant Suzhou and product fan or oven", or nothing."""
    parts = []
    for name, values in in_words(hop, within).items():
        words = [
            say("causal.missing") if value is None else say("run.verbatim", text=str(value))
            for value in values
        ]
        many = len(words) > MOST_VALUES
        key = "causal.segment.many" if many else "causal.segment"
        parts.append(say(key, column=name, values=len(words) if many else joined("or", words)))
    return say("causal.place", segments=tuple(parts)) if parts else say("causal.place.none")


def entity(hop: Hop) -> Within:
    """What the figures are of, and any other column of the table that has the move in one value."""
    assert hop.move and hop.gauge
    columns, (name, value) = hop.gauge.table.columns, hop.move.key
    alone = {n: v for n, v in hop.move.focus.items() if len(v) == 1 and not columns[n].reach}
    return ({name: [value]} if name else {}) | dict(hop.within) | alone | dict(shown(hop))


def style(hop: Hop) -> Style:
    """A ratio that stays within 0 and 1 is a percentage, unless it is a mean of amounts."""
    assert hop.gauge and hop.panel
    measure, values = hop.gauge.measure, hop.panel.series[WHOLE][0]
    named = any(word in RATE_WORDS for word in label(hop).lower().split())
    fraction = not measure.is_total and np.abs(values).max() <= 1 and measure.shape != "quantile"
    return "percent" if fraction and (named or measure.binary) else "number"


def moment(hop: Hop, start: pd.Timestamp) -> Sentence:
    assert hop.gauge is not None
    return moment_in_words(f"time.{hop.gauge.unit}", start)


def verdict(hop: Hop) -> Sentence:
    """What a check found, without figures."""
    return say(f"causal.verdict.{hop.verdict}", **words_for(hop))


def words_for(hop: Hop) -> dict[str, Any]:
    words: dict[str, Any] = {
        "metric": label(hop),
        "effect": label(hop.effect) if hop.effect else "",
        "place": place(hop, shown(hop)),
        "level": say(f"causal.level.{way(hop)}"),
    }
    if hop.move:
        words["since"] = moment(hop, hop.move.began)
    return words


def joined(how: str, parts: list[Sentence]) -> Sentence:
    first, *rest = parts
    return say(f"causal.joined.{how}", first=first, rest=joined(how, rest)) if rest else first


def chart(hop: Hop, prominence: int = 0) -> Chart | None:
    """The series behind the hop, with its move set off."""
    panel = hop.panel
    if panel is None or hop.gauge is None:
        return None
    values, weights = panel.series[hop.move.key if hop.move else WHOLE]
    first, last = panel.place(pd.Timestamp(hop.gauge.spans["current"][0])), len(values) - 1
    lead_in = max(first - max(LEAD_IN, 2 * (last - first)), 0)
    legend = hop.gauge.goal.labels["period"]
    if hop.move:
        first, last, legend = hop.move.shift.onset, hop.move.shift.last, ""
    points = [at for at in range(max(min(lead_in, first - 5), 0), len(values)) if weights[at]]
    return Chart(
        "series",
        say(
            "causal.chart",
            metric=label(hop),
            place=place(hop, shown(hop)),
            unit=say(f"unit.{hop.gauge.unit}"),
        ),
        tuple(panel.starts[at].isoformat() for at in points),
        tuple(float(values[at]) for at in points),
        style(hop),
        tuple("current" if first <= at <= last else "" for at in points),
        legend={"current": legend} if legend else {},
        prominence=prominence,
    )
