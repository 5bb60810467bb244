"""Adjectives that compare things by a quantity which they do not name: "longer", "oldest"."""

from itertools import dropwhile

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Aggregate, Metric, aggregated
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading
from agentgraph_lab.knowledge.reading.metrics import MetricPhrase
from agentgraph_lab.knowledge.reading.words import Term, singular, use
from agentgraph_lab.knowledge.schema import Table, TimeAxis

SIZES = english.among("largest biggest smallest larger bigger smaller")
LENGTHS = english.among(
    "longest shortest slowest fastest quickest longer shorter slower faster quicker"
)
PRICES = english.among("expensive priciest costliest cheapest pricier costlier cheaper")
WEIGHTS = english.among("heaviest lightest heavier lighter")
AGES = english.among("oldest youngest older younger")
RECENCY = english.among("oldest newest older newer")
TEMPERATURES = english.among("hottest warmest coldest coolest hotter warmer colder cooler")
GRADES = TEMPERATURES | SIZES | LENGTHS | PRICES | WEIGHTS | AGES | RECENCY
_PARTS = (
    (LENGTHS, english.among("duration length time millisecond second minute hour day distance")),
    (WEIGHTS, english.among("weight mass kg")),
    (TEMPERATURES, english.among("temperature")),
    (SIZES, english.among("size byte area")),
)
_MONEY = ((SIZES, ("revenue", "cost")), (PRICES, ("revenue", "cost")))
# After these the adjective is about a figure or a change, as in "the largest drop".
_FIGURES = english.CHANGES | english.INQUIRIES | english.RATES | english.among("by gap factor")


def implied_columns(reading: Reading, adjective: str) -> list[str]:
    """The quantities that "longest" or "cheapest" may be about."""
    return _ages(reading, adjective) if adjective in AGES else graded_by(reading.table, adjective)


def graded_by(table: Table, adjective: str) -> list[str]:
    quantities = names.quantities(table)
    parts = next((parts for words, parts in _PARTS if adjective in words), frozenset())
    found = [name for name in quantities if names.stems(name) & parts]
    for word in next((money for words, money in _MONEY if adjective in words), ()):
        fit, columns = names.match_names([word], quantities)
        if fit >= names.Fit.SYNONYM:
            found += columns
            break
    if adjective in PRICES:
        found += [name for name in quantities if "price" in names.stems(name)]
    return list(dict.fromkeys(found))


def _ages(reading: Reading, adjective: str) -> list[str]:
    """The oldest claim is not the one whose holder is oldest."""
    table, ages = reading.table, list(names.ages(reading.table))
    later = dropwhile(lambda term: term.key != adjective, reading.words)
    noun = next((t for t in later if t.rows or singular(t.key) in english.PEOPLE), None)
    if not (noun and table.times and adjective in RECENCY) or singular(noun.key) in english.PEOPLE:
        return ages
    own = english.TIME_UNITS | {"age", "year", singular(noun.key)}
    return [name for name in ages if name in table.own_columns and names.stems(name) <= own]


def is_about_dates(reading: Reading, adjective: str) -> bool:
    """The oldest employee has the highest age, but the oldest ticket the earliest date."""
    return adjective in RECENCY and not implied_columns(reading, adjective)


def find_grade(reading: Reading, phrase: MetricPhrase, follows: bool) -> Term | None:
    """The adjective that says what to measure, where the other words only name things."""
    words, columns = reading.words, reading.table.columns
    measured = any(
        term.meaning or any(names.is_quantity(columns[name]) for name in term.columns)
        for term in phrase.operands
    )
    counts = phrase.aggregate is not None and phrase.aggregate.kind in ("count", "distinct")
    if measured or counts or phrase.duration or phrase.rate or (phrase.per and not phrase.per.rows):
        return None
    for term in words:
        after = words.after(term)
        bounds = after.key == "than" and words.after(after).kind == "number"
        if term.named or term.key not in GRADES or bounds or after.key in _FIGURES:
            continue
        # "The largest store by orders" says what it is judged by.
        if any(words.before(noun).key in ("by", "of") for noun in phrase.operands if noun.rows):
            continue
        lone = term.key not in SIZES and len(implied_columns(reading, term.key)) == 1
        if phrase.operands or (lone and not follows):
            return term
    return None


def graded_metric(
    reading: Reading, phrase: MetricPhrase, word: Term, axis: TimeAxis | None
) -> Metric | None:
    """The average of what the adjective is about. Only the user can make it mean a count."""
    table, aggregate = reading.table, phrase.aggregate or Aggregate("average")
    use(word)

    def of(columns: list[str]) -> list[Metric]:
        return [aggregated(aggregate, trees.column(n), n, names.adds_up(n)) for n in columns]

    likely = of(implied_columns(reading, word.key))
    if axis and is_about_dates(reading, word.key):
        last = trees.literal(axis.last.date())
        dated = exp.cast(trees.trusted(axis.sql), "DATE")
        days = exp.DateDiff(this=last, expression=dated, unit=exp.var("day"))
        likely = [aggregated(aggregate, days, f"days from {axis.label} to the last date", False)]
    if len(likely) == 1 and all(term.rows for term in phrase.operands):
        reading.note("judged_by", word=word.text, metric=likely[0].label)
        return likely[0]
    options = (likely or of(names.quantities(table)))[: MOST_CHOICES - 1]
    choices = [*(option.label for option in options), "their number"]
    text = say("summary.which_ranking", word=word.text)
    place = reading.choose(f"grade:{word.key}", text, choices)
    return None if place is None or place == len(options) else options[place]
