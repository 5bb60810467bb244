"""Reads the metric: what is measured, and how its rows are combined."""

from dataclasses import dataclass, field, replace

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.reading import labels, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import (
    Aggregate,
    Metric,
    aggregated,
    read_aggregate,
)
from agentgraph_lab.knowledge.reading.axes import Duration
from agentgraph_lab.knowledge.reading.conditions import Condition, combined
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.defaults import of_column
from agentgraph_lab.knowledge.reading.operands import measure, operand_terms, rows_of
from agentgraph_lab.knowledge.reading.spans import is_finer
from agentgraph_lab.knowledge.reading.words import Term, either, is_plural, plural, singular, use
from agentgraph_lab.knowledge.schema import TimeAxis

_ARITHMETIC: dict[str, type[trees.Tree]] = {
    "minus": exp.Sub,
    "-": exp.Sub,
    "plus": exp.Add,
    "+": exp.Add,
    "times": exp.Mul,
    "*": exp.Mul,
}
_CYCLES = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}


@dataclass
class MetricPhrase:
    """The words that make up the metric, taken before it is known whether they can be grounded."""

    aggregate: Aggregate | None = None
    operands: list[Term] = field(default_factory=list)
    per: Term | None = None
    rate: str = ""
    states: list[Condition] = field(default_factory=list)
    duration: Duration | None = None

    @property
    def has_subject(self) -> bool:
        return bool(self.operands or self.states or self.duration)


def take_metric(
    reading: Reading, conditions: list[Condition], duration: Duration | None, follows: bool
) -> MetricPhrase:
    """Uses up the metric's words, and removes from `conditions` those that it counts."""
    words = reading.words
    phrase = MetricPhrase(duration=duration)
    phrase.per = _take_denominator(reading)
    phrase.operands = operand_terms(reading)
    rate = next((t for t in words.free() if t.key in english.RATES | {"%"} and not t.named), None)
    phrase.aggregate = read_aggregate(words, phrase.operands)
    use(*phrase.operands)
    if rate:
        phrase.rate = "share" if rate.key == "%" else singular(rate.key)
        use(rate)
    measured = duration or any(t.meaning or _is_quantity(reading, t) for t in phrase.operands)
    if rate and not phrase.per:
        phrase.states = _shared(reading, conditions, rate)
    elif not measured and (phrase.operands or phrase.aggregate or not follows):
        phrase.states = [c for c in conditions if c.state and not _is_filter(reading, c)]
        if not phrase.operands and not phrase.states:
            # "Why did purchases fall?", where 'purchase' is a kind of event.
            phrase.states = [c for c in conditions if all(t.rows for t in c.terms)][:1]
        said = [term.key for state in phrase.states for term in state.terms]
        counted = phrase.aggregate or phrase.per or words.has(("more", "fewer", "many"))
        things = any(is_plural(term.key) for term in phrase.operands)
        if not (counted or things) and len(said) == 1 and said[0] in english.RATE_NOUNS:
            phrase.rate = "rate"
    conditions[:] = [c for c in conditions if c not in phrase.states]
    return phrase


def _is_quantity(reading: Reading, term: Term) -> bool:
    return any(names.is_quantity(reading.table.columns[name]) for name in term.columns)


def _take_denominator(reading: Reading) -> Term | None:
    words = reading.words
    ratios = rf"{either(english.RATES)} of (?:the )?NAME (?:to|over|and)|NAME (?:- )?to(?: -)?"
    for hit in words.scan(rf"(?:per|divided by|(?<=NAME )/|(?P<ratio>{ratios})) (?:the )?(\S+)"):
        term = hit.terms()[-1]
        if hit["ratio"].startswith("NAME") and words.after(term).key not in english.RATES:
            continue
        if term.columns or term.rows or term.key in _CYCLES.values():
            use(term, *(t for t in hit.terms() if not t.named))
            return term
    if words.has(("average", "avg", "mean")) and (cycle := words.take(either(_CYCLES))):
        return Term(_CYCLES[cycle[0]], _CYCLES[cycle[0]], "word")
    return None


def _is_filter(reading: Reading, condition: Condition) -> bool:
    words = reading.words
    before = words.before(condition.terms[0])
    if before.key == "in" and words.before(before).key in english.CHANGES:
        return False
    if condition.excluded:
        return before.key not in ("not", "non", "-")
    return before.key in english.PREPOSITIONS - {"with"}


def _shared(reading: Reading, conditions: list[Condition], rate: Term) -> list[Condition]:
    """The conditions whose share is meant: "late" in "the share of web orders that were late"."""
    words = reading.words
    leading = [c for c in conditions if words.after(c.terms[-1], ("-",)) is rate]
    states = [c for c in conditions if c.state and not _is_filter(reading, c)]
    if leading or states:
        return leading or states
    later = [c for c in conditions if words.index(c.terms[0]) > words.index(rate)]
    if words.after(rate).key == "of":
        return later[:1] or conditions[-1:]
    return [c for c in conditions if c not in later][-1:]


def build_metric(reading: Reading, phrase: MetricPhrase, axis: TimeAxis | None) -> Metric | None:
    """`None` when a question was asked instead."""
    for state in phrase.states:
        reading.questions.extend(state.doubts)
    if phrase.duration:
        return aggregated(phrase.aggregate, phrase.duration.value, phrase.duration.label, False)
    nouns = [term for term in phrase.operands if not _is_quantity(reading, term)]
    quantities = [term for term in phrase.operands if term not in nouns]
    if defined := next((term for term in nouns if term.meaning), None):
        assert defined.meaning is not None
        label = defined.label or labels.aggregate_in_words(defined.meaning, reading.table)
        other = phrase.aggregate and phrase.aggregate.kind not in ("average", "sum", "count")
        if defined.label and (other or phrase.per):
            reading.choose(
                "two_levels", say("reading.overall_only", metric=label), [label], "unanswerable"
            )
        return Metric(defined.meaning, label)
    top: Metric | None
    if phrase.states:
        top = _of_states(reading, phrase, quantities, nouns)
    elif phrase.per:
        whole = Aggregate("sum") if quantities else None
        top = _plain(reading, whole, quantities, nouns)
        top = top and replace(top, label=top.label.removeprefix("total "))
    elif phrase.rate:
        return _rate(reading, phrase, quantities)
    else:
        return _plain(reading, phrase.aggregate, quantities, nouns)
    if top is None or phrase.per is None:
        return top
    if phrase.per.key in _CYCLES.values() and axis and not _is_quantity(reading, phrase.per):
        if len(quantities) == 1 and not phrase.states and isinstance(top.tree, exp.Sum):
            name = top.tree.this.name
            if name and not names.adds_up(name) and phrase.aggregate != Aggregate("sum"):
                # A day's delay is the average of its rows, not their total.
                return of_column(reading, name, phrase.aggregate)
        recurring = any(not noun.rows for noun in nouns)
        tree, bottom = _per_time(top.tree, phrase.per.key, axis, recurring)
        top = replace(top, tree=tree)
    elif _is_quantity(reading, phrase.per):
        bottom = exp.Sum(this=trees.column(reading.column(phrase.per, names.is_quantity).name))
    else:
        bottom = rows_of(reading, phrase.per, distinct=False).tree
    label = f"{top.label.removeprefix('number of ')} per {singular(phrase.per.text)}"
    if phrase.aggregate and phrase.aggregate.kind not in ("average", "sum", "count"):
        if bottom == trees.count() and isinstance(top.tree, exp.Sum):
            return aggregated(phrase.aggregate, top.tree.this, label, False)
        text = say("reading.two_levels", metric=label)
        reading.choose("two_levels", text, [f"average {label}"], "unanswerable")
    return Metric(trees.divided(top.tree, bottom), label)


def _per_time(
    top: trees.Tree, unit: str, axis: TimeAxis, recurring: bool
) -> tuple[trees.Tree, trees.Tree]:
    """The total, and the number of units to divide it by."""
    time = trees.trusted(axis.sql)
    if recurring and isinstance(top.this, exp.Distinct):
        # Someone who comes back counts again on each day.
        pair = (top.this.expressions[0], trees.literal("@"), trees.truncated(time.copy(), unit))
        each = exp.Concat(
            expressions=[exp.cast(part, "TEXT") if not part.is_string else part for part in pair]
        )
        return trees.count_distinct(each), trees.count_distinct(trees.truncated(time, unit))
    if unit == "week" and is_finer(axis.grain, "week"):
        # A month holds parts of weeks, which must not count as whole ones.
        return trees.scaled(top, 7), trees.count_distinct(trees.truncated(time, "day"))
    return top, trees.count_distinct(
        time if unit == axis.grain != "day" else trees.truncated(time, unit)
    )


def _plain(
    reading: Reading, aggregate: Aggregate | None, quantities: list[Term], nouns: list[Term]
) -> Metric | None:
    if not quantities:
        things = [term for term in nouns if not term.rows] or nouns
        return measure(reading, aggregate, _one(reading, things)) if things else None
    if len(quantities) == 2 and (derived := _arithmetic(reading, aggregate, *quantities)):
        return derived
    return measure(reading, aggregate, _one(reading, quantities), nouns)


def _one(reading: Reading, terms: list[Term]) -> Term:
    distinct = list({term.columns or term.rows: term for term in terms}.values())
    if len(distinct) == 1:
        return terms[0]
    # In "spend on fuel" both words lead to fuel_cost.
    shared = set.intersection(*(set(term.columns) for term in distinct))
    if narrowest := [term for term in distinct if len(shared) == len(term.columns) == 1]:
        return narrowest[0]
    choices = [term.text for term in distinct]
    return distinct[reading.choose("which:metric", say("reading.which_metric"), choices) or 0]


def _arithmetic(
    reading: Reading, aggregate: Aggregate | None, left: Term, right: Term
) -> Metric | None:
    between = reading.words.between(left, right)
    operation = _ARITHMETIC.get(" ".join(term.key for term in between))
    if operation is None:
        return None
    use(*between)
    sides = [reading.column(term, names.is_quantity).name for term in (left, right)]
    value = operation(this=trees.column(sides[0]), expression=trees.column(sides[1]))
    return aggregated(aggregate, value, labels.in_words(value), any(map(names.adds_up, sides)))


def _of_states(
    reading: Reading, phrase: MetricPhrase, quantities: list[Term], nouns: list[Term]
) -> Metric:
    """How many rows, or what share of them or of a quantity, meet the conditions."""
    test = trees.all_of(combined(reading.words, phrase.states))
    first = phrase.states[0]
    worded = len(phrase.states) == 1 and len(first.terms) == 1
    worded = worded and first.terms[0].key not in ("yes", "no", "y", "n")
    word = f"{'not ' * first.excluded}{first.text}" if worded else ""
    if quantities:
        name = reading.column(_one(reading, quantities), names.is_quantity).name
        part = exp.Sum(this=trees.when(test, trees.column(name), trees.literal(0)))
        label = f"share of {name} where {labels.in_words(test)}"
        return Metric(trees.divided(part, exp.Sum(this=trees.column(name))), label)
    whole = rows_of(reading, nouns[0], distinct=False) if nouns else None
    noun = whole.label.removeprefix("number of ") if whole else labels.thing_noun(reading.table)
    described = f"{word} {noun}" if word else f"{noun} where {labels.in_words(test)}"
    # "Refunds" and "readmission" name the things themselves, and "churn rows" is no English.
    is_noun = is_plural(word) or word.endswith(("ion", "error", "failure"))
    if word and is_noun and not whole:
        described = plural(word)
    bare = bool(word) and not is_noun and noun == "rows"
    counted = trees.count(test)
    if whole and isinstance(whole.tree.this, exp.Distinct):
        counted = trees.count_distinct(trees.when(test, whole.tree.this.expressions[0].copy()))
    if not phrase.rate and not (phrase.aggregate and phrase.aggregate.kind == "average"):
        return Metric(counted, f"{word} count" if bare else f"number of {described}")
    is_named = word and reading.words.after(first.terms[-1]).key in english.RATES
    is_named = is_named or bare or word.lower() in english.RATE_NOUNS
    label = f"{word} {phrase.rate or 'rate'}" if is_named else f"share of {described}"
    if whole and isinstance(whole.tree.this, exp.Distinct):
        return Metric(trees.divided(counted, whole.tree), label)
    return Metric(trees.share_where(test), label)


def _rate(reading: Reading, phrase: MetricPhrase, quantities: list[Term]) -> Metric | None:
    """Reads "conversion rate", from a column of conversions and one of visits."""
    if not quantities:
        return None
    table, term = reading.table, quantities[0]
    top = reading.column(term, names.is_quantity).name
    if not names.adds_up(top) and not quantities[1:]:
        return of_column(reading, top, phrase.aggregate)
    others = [name for name in names.quantities(table) if name != top and names.adds_up(name)]
    said = [name for other in quantities[1:] for name in other.columns]
    bases = ("impression",) * ("click" in names.stems(top)) + english.RATE_BASES
    usual = ([name for name in others if base in names.stems(name)] for base in bases)
    likely = said or next(filter(None, usual), [])
    options = [*(likely or others), f"number of {labels.row_noun(table)}"]
    text = say("reading.which_base", column=top)
    place = 0 if len(likely) == 1 else reading.choose(f"base:{top}", text, options) or 0
    base = options[place]
    bottom = trees.count() if place == len(options) - 1 else exp.Sum(this=trees.column(base))
    label = f"{term.text} {phrase.rate}"
    reading.note("read_as", word=label, meaning=f"{top} / {base}")
    return Metric(trees.divided(exp.Sum(this=trees.column(top)), bottom), label)
