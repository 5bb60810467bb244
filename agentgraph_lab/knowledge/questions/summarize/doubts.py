"""What keeps a summary from being confidently wrong: words not accounted for, and notes."""

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.questions.summarize import phrasing, thresholds
from agentgraph_lab.knowledge.questions.summarize.shape import Shape
from agentgraph_lab.knowledge.reading import coverage, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.conditions import Condition
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.parsing import Parsed
from agentgraph_lab.knowledge.reading.spans import Span, day_label
from agentgraph_lab.knowledge.reading.unknowns import IGNORE
from agentgraph_lab.knowledge.reading.words import Term, either, is_plural, is_state, singular
from agentgraph_lab.knowledge.schema import TimeAxis

_STATISTIC = either(english.among("average avg mean median typical"))
_EXTREME = either(english.among("maximum max minimum min highest lowest"))
_NESTED = (
    r"(?:above|below|over|under|than|exceeds?|exceeding) (?:- |the |their |its )?(?:overall )?"
    rf"{_STATISTIC}"
    rf"|(?:{_EXTREME}|median) (?:{_STATISTIC}|total NAME|number|count|sum|daily|weekly|monthly)"
    rf"|{_STATISTIC} (?:of )?(?:the )?{_EXTREME}"
    r"|(?:second|third|2nd|3rd) (?:- )?(?:most|\w+est|USED)|both"
)


def refuse_nested(reading: Reading) -> None:
    words = reading.words
    # What has no rows here cannot be found among them.
    absent = (hit for hit in words.scan("(?:no|without) NAME") if _is_only_rows(hit.terms()[-1]))
    for hit in (*words.scan(_NESTED), *words.scan("never|cumulative|running total", True), *absent):
        thresholds.refuse_nested(reading, hit.terms())


def _is_only_rows(term: Term) -> bool:
    return term.rows and is_plural(term.key) and not term.values and term.key not in term.columns


def refuse_never(reading: Reading, parsed: Parsed, metric: Metric, shape: Shape) -> None:
    """Customers who did not buy toys are not those who bought something else."""
    counted = metric.tree.find(exp.Distinct) or (shape.subject and not shape.order)
    if counted and any(c.excluded for c in (*parsed.conditions, *parsed.metric.states)):
        for term in reading.words:
            if term.key == "not" and term.text.lower().startswith(("d", "ha")):
                thresholds.refuse_nested(reading, [term])


def refuse_denied(reading: Reading, parsed: Parsed, groups: list[trees.Tree]) -> None:
    """Drivers who "were not late" or "had no delays" are not all those with one trip on time."""
    words = reading.words
    for condition in (*parsed.conditions, *parsed.metric.states):
        denial = words.before(condition.terms[0])
        denies = denial.key in ("no", "not") and words.before(denial).key in phrasing.AUXILIARIES
        if not (condition.excluded and denies) or condition.doubts:
            continue
        held = trees.count(condition.tree.copy())
        both = exp.and_(held > 0, held < trees.count())
        mixed = trees.select(reading.table, trees.literal(1)).group_by(*groups).having(both)
        if not reading.query(mixed.limit(1)).empty:
            thresholds.refuse_nested(reading, [denial, *condition.terms])


def ask_about_rest(reading: Reading, conditions: list[Condition], spoken: list[Term]) -> None:
    """Words that a question about change may pass over, such as "large", count here.

    `spoken` were still free before the usual readers had their turn.
    """
    words = reading.words
    tested = {term for condition in conditions for term in condition.terms}
    for term in words:
        skipped = not term.used and term.kind != "symbol" and term.key not in phrasing.HARMLESS
        skipped = skipped and not (term.rows or _carries_test(reading, term, tested))
        joins = term.key == "or" and words.before(term).used and words.after(term, ("the",)).key
        # A figure such as "by 15 minutes" restates a change, but here it was meant to filter.
        figure = term in spoken and term.kind == "number" and term not in tested
        figure = figure and not _is_date(reading, term)
        if (skipped and not joins) or figure:
            text = say("reading.leftover", word=term.text)
            if reading.choose(f"unread:{term.text.casefold()}", text, [IGNORE]) == 0:
                reading.note("ignored", word=term.text)


def _carries_test(reading: Reading, term: Term, tested: set[Term]) -> bool:
    """In "the age of readmitted patients" the noun picks out no rows itself."""
    people = is_plural(term.key) and singular(term.key) in english.PEOPLE
    return people and bool(term.columns) and reading.words.before(term) in tested


def _is_date(reading: Reading, term: Term) -> bool:
    place = reading.words.index(term)
    near = reading.words[max(0, place - 3) : place + 4]
    dated = english.MONTH_NUMBERS.keys() | english.among(
        "last past ago week quarter percentile pm am first"
    )
    year = term.key.isdecimal() and 1900 < int(term.key) < 2100
    return year or any(other.key in dated for other in near)


def check_bounds(reading: Reading, conditions: list[Condition], group: str) -> Condition | None:
    """The condition in "customers who spent over 40", if it is about each customer's total."""
    words = reading.words
    for condition in conditions:
        tree = condition.tree
        if not isinstance(tree, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Between):
            continue
        if tree.expression is not None and tree.expression.find(exp.Column):
            continue
        # With any discount at all, the total is above 0 as well.
        if isinstance(tree, exp.GT) and tree.expression.name == "0":
            continue
        of_rows = any(term.rows for term in words[: words.index(condition.terms[-1])])
        if names.adds_up(tree.this.name) and names.adds_up(condition.terms[0].text) and not of_rows:
            text = say("summary.bound_on", phrase=condition.text, group=group)
            if reading.choose("bound", text, ["single rows", f"each {group}'s total"]) == 1:
                return condition
    return None


def happened(reading: Reading, axis: TimeAxis | None) -> Condition | None:
    """Orders "shipped" are those that have a ship date."""
    for term in reading.words:
        dates = axis and term.used and axis.columns == term.columns and is_state(term.key)
        if dates and reading.table.columns[term.columns[0]].nulls:
            known = trees.opposite(trees.is_missing(trees.column(term.columns[0])))
            return Condition(known, [term])
    return None


def note_unranked(reading: Reading, groups: list[trees.Tree], scope: list[trees.Tree]) -> None:
    for tree in groups:
        gapped = [name for name in trees.columns_in(tree) if reading.table.columns[name].nulls]
        if gapped:
            missing = trees.all_of([*scope, trees.is_missing(tree.copy())])
            found = reading.query(trees.select(reading.table, trees.count()).where(missing))
            if rows := int(found.to_numpy()[0, 0]):
                reading.notes.append(say("summary.unranked", column=gapped[0], rows=rows))


def note_edges(reading: Reading, axis: TimeAxis, unit: str | None, spans: list[Span]) -> None:
    """A first or last month that the data covers only in part looks smaller than it was."""
    first, last = (Span.around(end, unit) for end in (axis.first, axis.last)) if unit else spans * 2
    if all(first.overlaps(span) for span in spans) and coverage.data_start(reading, axis, first):
        reading.note("starts_inside", period=first.label, first=day_label(axis.first))
    if all(last.overlaps(span) for span in spans) and coverage.data_end(reading, axis, last):
        reading.note("ends_inside", period=last.label, last=day_label(axis.last))


def check_verbs(reading: Reading) -> None:
    """In "which user submitted the most", the verb need not mean the status 'Submitted'."""
    words = reading.words
    for term in words.free():
        ranks = words.after(term, ("the",)).key in english.GREATEST | english.SMALLEST
        if term.values and term.key.endswith("ed") and ranks:
            name, value = term.values[0]
            choices = ["all rows", f"only rows where {name} is {value}"]
            text = say("summary.which_verb", word=term.text)
            term.used = reading.choose(f"verb:{term.key}", text, choices) == 0
