"""What goes with a metric, from row to row?"""

import re
from dataclasses import replace

from sqlglot import exp

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.knowledge.measuring.measure import take_apart
from agentgraph_lab.knowledge.measuring.population import MOST_LEVELS
from agentgraph_lab.knowledge.reading import factors, labels, names, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.asked import Asked, Reader
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.dimensions import given_dimension
from agentgraph_lab.knowledge.reading.draft import Draft, begin
from agentgraph_lab.knowledge.reading.parsing import ask_about_leftovers
from agentgraph_lab.knowledge.reading.words import split
from agentgraph_lab.sources.render import to_sql

KEYS = ("metric", "factors", "time", "period", "dimensions", "where", "now")
CLAIM = 0.7
_GOES_ON = re.compile(r"\s*(?:and|only|what about|how about)\b", re.IGNORECASE)
_MOVES = english.RISES | english.FALLS | english.among("change changes changed gap miss shortfall")


def claim(asked: Asked) -> float:
    if asked.params.get("factors"):
        return 0.95
    # "What is driving the drop?" is about a change.
    words = split(re.sub(factors.MOVES_WITH, r"\1", asked.question, flags=re.IGNORECASE))
    if words.has(_MOVES | english.VERSUS - {"than"}) or asked.params.get("baseline"):
        return 0
    if words.has(("why",)) and not any(words.scan("^why do(?:es)?")):
        return 0
    follows = asked.previous is not None and asked.previous.pattern == "drivers"
    linked = factors.marked(asked.question) is not None
    return CLAIM * bool(linked or (follows and _GOES_ON.match(asked.question)))


def read(asked: Asked) -> Goal | Question:
    given.check(asked.params, KEYS)
    marked = factors.marked(asked.question)
    columns = [column for table in asked.schema.values() for column in table.columns.values()]
    held = {str(value).lower() for column in columns for value in column.values}
    held |= {part for column in columns for part in names.parts(column.name)}
    held |= {p for t in asked.schema.values() for name in t.terms for p in names.parts(name)}
    question = factors.without_degrees(marked or asked.question, held)
    reading = begin(replace(asked, question=question))
    if isinstance(reading, Question):
        return reading
    draft = DriversDraft(reading, asked, marked is not None)
    draft.fill()
    return draft.goal()


class DriversDraft(Draft):
    daily_hours = True

    def __init__(self, reading: Reading, asked: Asked, asks_anew: bool) -> None:
        self.asks_anew = asks_anew
        with reading.muted("factors" in asked.params):
            self.named = factors.take_factors(reading)
            if asked.previous and not asks_anew and reading.words.has(("about",)):
                # "What about region?" names a factor, and "what about the West?" a filter.
                self.named = factors.read_factors(reading, [t for t in reading.words if t.columns])
        super().__init__(reading, asked)

    def fill(self) -> None:
        if metric := self.fill_metric():
            self._average(metric)
        where = self.fill_where()
        self._fill_factors()
        self.fill_dimensions()
        ask_about_leftovers(self.reading, self.parsed, self.params)
        spans = self.fill_period()
        if axis := self.parsed.axis:
            self.set("time", axis.sql, axis.label)
        if where is not None and not self.reading.questions:
            self.check_rows(where, spans)

    def _average(self, metric: Metric) -> None:
        """Rows are set against rows, so a total or a median gives way to the average."""
        reading, table = self.reading, self.reading.table
        measure = take_apart(to_sql(metric.tree), table)
        if measure.shape in ("mean", "ratio"):
            return
        value = measure.measured if measure.shape == "quantile" else measure.amount
        if isinstance(value, exp.Cast):
            value = value.this
        if value is None or measure.shape == "distinct":
            choices = names.quantities(table)
            text = say("drivers.ask.metric", metric=metric.label)
            place = reading.choose("drivers:metric", text, choices, "unanswerable")
            if place is None:
                return
            value = trees.column(choices[place])
        elif measure.shape == "quantile":
            reading.notes.append(say("drivers.note.average", metric=metric.label))
        average = exp.Avg(this=value.copy())
        self.set("metric", to_sql(average), labels.aggregate_in_words(average, table))

    def _fill_factors(self) -> None:
        reading, found = self.reading, self.named
        if "factors" in self.params or not (found or self.asks_anew):
            value = self.params.get("factors", self.earlier("factors"))
            texts = [] if value is None else given.dimension_texts(value, reading.table)
            found = [given_dimension(reading, text, self.parsed.axis) for text in texts]
        for tree in found:
            known = reading.table.columns.get(tree.name) if isinstance(tree, exp.Column) else None
            if known and known.distinct > MOST_LEVELS and not known.edges:
                text = say("drivers.ask.many_values", column=known.name)
                reading.ask("drivers:factor", text, (), "unanswerable")
        if found:
            shown = ("month" if isinstance(t, exp.Monthname) else labels.in_words(t) for t in found)
            self.set("factors", [to_sql(tree) for tree in found], ", ".join(shown))


READERS = {"drivers": Reader(claim, read)}
