"""Reads conditions on rows: "in the West", "excluding refunds", "store 17", "over 100"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from agentgraph_lab.chain import Question, say
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.trees import Tree
from agentgraph_lab.knowledge.reading.values import held_value
from agentgraph_lab.knowledge.reading.words import (
    Term,
    Words,
    is_plural,
    is_state,
    joined,
    singular,
    squash,
    use,
)
from agentgraph_lab.knowledge.schema import Column

_LINKS = frozenset({",", "and", "or", "nor", "/"})
_BEFORE_VALUE = english.ARTICLES | english.among("is = == : in ( not other than except excluding")
_ENDS = {
    "from": english.among("origin source from start pickup departure sender"),
    "to": english.among("destination target to end dropoff arrival receiver"),
}


@dataclass
class Condition:
    """A `state` says what happened to a row, so it can be counted instead of filtered on.

    `doubts` are asked only once it is known that the part it belongs to is not overridden.
    """

    tree: Tree
    terms: list[Term]
    state: bool = False
    excluded: bool = False
    doubts: list[Question] = field(default_factory=list)

    @property
    def text(self) -> str:
        return joined(self.terms).text

    @property
    def test(self) -> Tree:
        return trees.opposite(self.tree.copy()) if self.excluded else self.tree.copy()


def with_doubts(reading: Reading, since: int, condition: Condition) -> Condition:
    condition.doubts = reading.questions[since:]
    del reading.questions[since:]
    return condition


def read_values(reading: Reading) -> list[Condition]:
    """Conditions from the values, flags and defined words that the question names."""
    words, found = reading.words, []
    for term in words.free():
        asked = len(reading.questions)
        if term.used:
            continue
        if term.meaning is not None and not trees.is_aggregate(term.meaning):
            condition = Condition(term.meaning, [term], state=True)
        elif is_flag(reading, term):
            column = reading.column(term)
            tree = trees.one_of(trees.column(column.name), [names.true_value(column)])
            condition = Condition(tree, [term], state=True)
        elif term.values and not _is_rather_a_name(reading, term):
            condition = _listed_values(reading, term)
        else:
            continue
        use(*condition.terms)
        found.append(with_doubts(reading, asked, condition))
    return found


def is_flag(reading: Reading, term: Term) -> bool:
    columns = [reading.table.columns[name] for name in term.columns]
    counts = any(names.is_numeric(c) and is_plural(squash(c.name)) for c in columns)
    flags = bool(columns) and all(names.true_value(c) is not None for c in columns)
    return flags and not counts and (term.named or term.key in english.STATES)


def _is_rather_a_name(reading: Reading, term: Term) -> bool:
    """The word is a department in "for Sales", but a quantity in "why did sales fall"."""
    if not (term.columns or term.rows):
        return False
    words, holders = reading.words, {name for name, _ in term.values}
    neighbours = (words.before(term, ("is", "=")), words.after(term))
    if any(holders.intersection(neighbour.columns) for neighbour in neighbours):
        return False
    others = any(t is not term and (t.columns or t.rows) and t.named for t in words.free())
    introduced = words.before(term).key in {"for", "in", "from"} | english.EXCLUSIONS
    if others and (introduced or term.text[:1].isupper()):
        return False
    # A log of events holds 'purchase' among its kinds, so that is not every row.
    return bool(term.columns) or singular(term.key) == singular(squash(reading.table.name))


def _listed_values(reading: Reading, first: Term) -> Condition:
    words, terms = reading.words, [first]
    holders = list(dict.fromkeys(name for name, _ in first.values))
    while words.after(terms[-1]).key in _LINKS:
        following = words.after(terms[-1], _LINKS | english.ARTICLES)
        shared = [name for name in holders if any(name == n for n, _ in following.values)]
        if following.used or not shared:
            break
        terms, holders = [*terms, following], shared
    values = [pair for term in terms for pair in term.values]
    column = _holder(reading, terms, holders)
    held = [value for name, value in values if name == column.name]
    held = held or [held_value(reading, column, term.text) for term in terms]
    tree = trees.one_of(trees.column(column.name), list(dict.fromkeys(held)))
    status = bool(names.stems(column.name) & {"status", "outcome", "result"})
    lower = not first.text[:1].isupper() or first.text.isupper()
    return Condition(tree, terms, state=status or (is_state(first.key) and lower))


def _holder(reading: Reading, terms: list[Term], holders: list[str]) -> Column:
    """The column meant by a value: told by a word beside it, by a preposition, or by the user."""
    words, columns = reading.words, reading.table.columns
    before = words.before(terms[0], _BEFORE_VALUE)
    for neighbour in (before, words.after(terms[-1])):
        named = [name for name in holders if name in neighbour.columns]
        # "Iron Maiden albums" are hardly the albums of that title.
        several = is_plural(neighbour.key) and len(terms) == 1 and len(holders) > 1
        if named and not neighbour.used and not (several and columns[named[0]].names_rows):
            use(neighbour)
            holders = named
            break
    else:
        preposition = words.before(terms[0])
        if preposition.key in _ENDS and words.before(preposition).key not in ("due", "compared"):
            ends = {
                end: [n for n, c in columns.items() if c.type == "text" and names.stems(n) & marks]
                for end, marks in _ENDS.items()
            }
            wanted = ends.pop(preposition.key)
            other_end = set(holders) <= set(*ends.values())
            holders = [n for n in holders if n in wanted] or (other_end and wanted) or holders
    if len(holders) == 1:
        return columns[holders[0]]
    text = say("reading.which_holder", value=terms[0].text)
    choices = [f"{name} = {terms[0].text}" for name in holders]
    return columns[holders[reading.choose(f"holder:{terms[0].key}", text, choices) or 0]]


def read_weekdays(words: Words, time: Tree) -> list[Condition]:
    days = "|".join(f"{day}s" for day in english.WEEKDAYS)
    one = rf"(?:{days}|weekends?|weekdays?)"
    found = []
    for hit in words.scan(rf"(?<!by )(?<!which ){one}(?: (?:,|and|or) {one})*"):
        hit.take()
        groups = {"weekend": english.WEEKDAYS[5:], "weekday": english.WEEKDAYS[:5]}
        named = [singular(word) for word in re.findall(r"\w{6,}", hit[0])]
        chosen = [day.title() for word in named for day in groups.get(word, (word,))]
        found.append(Condition(trees.one_of(exp.Dayname(this=time.copy()), chosen), hit.terms()))
    return found


def mark_exclusions(reading: Reading, conditions: list[Condition]) -> None:
    """Sorts the conditions into the question's order, and reads "excluding" and "not"."""
    words = reading.words
    conditions.sort(key=lambda condition: words.index(condition.terms[0]))
    passed = english.ARTICLES | english.PREPOSITIONS | english.among("- is are were was of (")
    last: Condition | None = None
    for condition in conditions:
        marker = words.before(condition.terms[0], passed)
        while marker.named and (marker.rows or marker.columns) and not _owned(marker, conditions):
            marker = words.before(marker, passed)
        earlier = words.before(marker)
        trailing = words.after(condition.terms[-1])
        trailing = words.after(trailing) if trailing.rows else trailing
        denied = marker.key == "no" and words.before(condition.terms[0]) is marker
        excludes = denied or marker.key in english.EXCLUSIONS | {"apart", "aside", "minus"}
        if excludes and not (marker.used or _parts_quantities(reading, marker, conditions)):
            use(marker)
        elif (earlier.key, marker.key) == ("other", "than"):
            use(earlier, marker)
        elif trailing.key == "excluded":
            use(trailing)
        elif not (last and last.excluded and _only_linked(words, last, condition)):
            last = condition
            continue
        condition.excluded, last = not condition.excluded, condition
    words.take("everything|everywhere")


def _parts_quantities(reading: Reading, marker: Term, conditions: Sequence[Condition]) -> bool:
    """In "revenue minus cost in the West" it is the cost that is taken away, not the West."""
    quantities = set(names.quantities(reading.table))
    left, right = reading.words.before(marker), reading.words.after(marker, english.ARTICLES)
    both = all(quantities.intersection(term.columns) for term in (left, right))
    return both and left.columns != right.columns and not (right.rows or _owned(right, conditions))


def _owned(term: Term, conditions: Sequence[Condition]) -> bool:
    return any(term in condition.terms for condition in conditions)


def _only_linked(words: Words, first: Condition, second: Condition) -> bool:
    between = words.between(first.terms[-1], second.terms[0])
    keys = {term.key for term in between if not term.rows} - english.ARTICLES
    return bool(keys) and keys <= _LINKS


def combined(words: Words, conditions: Sequence[Condition]) -> list[Tree]:
    """The tests that must all hold. Values of one column are alternatives, as are "a or b"."""
    tests: list[Tree] = []
    for place, condition in enumerate(conditions):
        test, last = condition.test, conditions[place - 1]
        twin = next((i for i, other in enumerate(tests) if _same_column(other, test)), None)
        gap = [term.key for term in words.between(last.terms[-1], condition.terms[0])]
        if twin is not None:
            values = list(dict.fromkeys([*_values(tests[twin]), *_values(test)]))
            tests[twin] = exp.In(this=test.this, expressions=values)
        elif place and "or" in gap and not condition.excluded:
            tests[-1] = exp.Or(this=tests[-1], expression=test)
        else:
            tests.append(test)
    return tests


def _same_column(one: Tree, other: Tree) -> bool:
    return bool(_values(one) and _values(other) and one.this == other.this)


def _values(test: Tree) -> list[Any]:
    if isinstance(test, exp.In):
        return test.expressions
    return [test.expression] if isinstance(test, exp.EQ) else []
