"""Finds, among the conditions that a question names, those that it sets against each other."""

from dataclasses import replace

from sqlglot import exp

from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.conditions import Condition, combined, read_weekdays
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.parsing import Parsed
from agentgraph_lab.knowledge.reading.words import (
    Term,
    Words,
    is_plural,
    joined,
    plural,
    singular,
    squash,
    use,
)
from agentgraph_lab.knowledge.schema import Schema

_LONGEST_VALUE = 4
_AGAINST = english.among("vs versus against than")
DAY_KINDS = {f"{day}s" for day in english.WEEKDAYS} | english.among("weekdays weekends")
COMPARING = english.among("compare compares compared comparing comparison relative")
DIFFERING = english.among("differ differs different difference differences vary varies")


def find_marker(words: Words) -> Term | None:
    """The word between the two sides: "than", "vs", the "with" of "compare A with B"."""
    free = [term for term in words if not term.named]
    for term in free:
        bound = term.key == "than" and words.after(term).kind == "number"
        if term.key in _AGAINST and not bound and words.before(term).key != "other":
            return term
    for place, term in enumerate(free):
        links = ("with", "to") if term.key in COMPARING else ("from", "to")
        if term.key in COMPARING | DIFFERING:
            later = (t for t in free[place:] if t.key in links or t.key == "between")
            if (link := next(later, None)) and link.key != "between":
                return link
    return None


def groups_named(words: Words, schema: Schema) -> list[list[Term]]:
    """Values and kinds of day, or else a flag that says whose figure it is. It runs no query."""
    held = {squash(value) for table in schema.values() for value in table.text_values}
    held -= english.PREPOSITIONS | english.ARTICLES
    flags = {
        "".join(part for part in names.parts(name) if part not in english.SILENT_PARTS)
        for table in schema.values()
        for name, column in table.columns.items()
        if names.true_value(column) is not None
    }

    def picks_rows(run: list[Term]) -> bool:
        """In "is churn higher?" the flag is what is measured."""
        placed = any(t.key in english.PREPOSITIONS for t in words[: words.index(run[0])])
        acts = is_plural(run[-1].key) and words.before(run[0]).key in ("do", "does")
        return placed or acts or singular(words.after(run[-1]).key) in nouns

    nouns = english.PEOPLE | english.ROW_NOUNS
    flags |= {plural(flag) for flag in flags if flag}
    return _runs(words, held | DAY_KINDS) or list(filter(picks_rows, _runs(words, flags)))


def _runs(words: Words, keys: set[str]) -> list[list[Term]]:
    """The longest runs of words that spell one of the keys, each key once."""
    found, place, keys = {}, 0, keys - {""}
    while place < len(words):
        runs = (words[place : place + length] for length in range(_LONGEST_VALUE, 0, -1))
        run = next((run for run in runs if squash(joined(run).text) in keys), [])
        if run:
            found[squash(joined(run).text)] = run
        place += len(run) or 1
    return list(found.values())


def repeat_column(words: Words) -> None:
    """Makes "store 17 vs store 18" of "store 17 vs 18"."""
    for hit in words.scan(r"NAME [0-9]+ (?:vs|versus|against|with|to) (?:\. )?[0-9]+"):
        first, *_, last = hit.terms()
        if first.columns:
            words.insert(words.index(last), replace(first))


def drop_row_nouns(reading: Reading) -> None:
    """In "do dinner bills have a higher tip?" the bills are the rows, and the tip is measured."""
    words, quantities = reading.words, set(names.quantities(reading.table))
    measured = [term for term in words.free() if quantities.intersection(term.columns)]
    for term in measured[:-1]:
        owns = words.after(term).key in ("have", "get", "bring", "take")
        if owns and is_plural(term.key) and words.before(term).values:
            use(term)


def take_rest(reading: Reading) -> bool:
    """Uses up "the other regions"."""
    words, quantities = reading.words, set(names.quantities(reading.table))
    found = False
    for hit in words.scan("other(?! than)"):
        noun = words.after(hit.terms()[-1], english.ARTICLES | {"of"})
        measured = noun.values or noun.meaning or quantities.intersection(noun.columns)
        if is_plural(noun.key) and (noun.named or noun.unknown) and not measured:
            use(noun)
        hit.take()
        found = True
    return found


def take_column(reading: Reading) -> trees.Tree | None:
    """The column of "do the regions differ?" and "compare the carriers"."""
    words, columns = reading.words, reading.table.columns
    for term in words.free():
        kinds = [n for n in term.columns if columns[n].role == "dimension"]
        kinds = [name for name in kinds if not names.is_quantity(columns[name])]
        before, after = words.before(term, english.ARTICLES | {"different"}), words.after(term)
        if not kinds or term.values or after.values or after.kind == "number":
            continue
        led = before.key in COMPARING | {"between", "among"} and is_plural(term.key)
        flag = names.true_value(columns[kinds[0]]) is not None
        # In "does opinion differ between men and women?" it is what is measured.
        measured = not is_plural(term.key) and sum(bool(t.values) for t in words) > 1
        if not (flag or term.rows or measured) and (led or after.key in DIFFERING | COMPARING):
            use(term)
            return trees.column(reading.column(term, lambda c: c.role == "dimension").name)
    return None


def take_sides(
    reading: Reading, parsed: Parsed, marker: Term | None, rest: bool
) -> list[trees.Tree]:
    """A test for each group. Those conditions are then neither filters nor part of the metric."""
    words = reading.words
    found = sorted(
        [*parsed.conditions, *parsed.metric.states], key=lambda c: words.index(c.terms[0])
    )
    place = words.index(marker) if marker in words and marker else len(words)
    left = [c for c in found if words.index(c.terms[0]) < place]
    sides = _opposed(left, found[len(left) :], parsed, rest) if marker else []
    if sides:
        tests = [trees.all_of(combined(words, side)) for side in sides]
    else:
        sides, tests = _listed(reading, found)
    for condition in (condition for side in sides for condition in side):
        reading.questions.extend(condition.doubts)
        for held in (parsed.conditions, parsed.metric.states):
            held[:] = [other for other in held if other is not condition]
    return tests


def _subject(condition: Condition) -> list[str]:
    return trees.columns_in(condition.tree)


def _opposed(
    left: list[Condition], right: list[Condition], parsed: Parsed, rest: bool
) -> list[list[Condition]]:
    shared = [_subject(c) for c in left if _subject(c) in map(_subject, right)]
    if shared:
        return [[c for c in side if _subject(c) in shared] for side in (left, right)]
    plain = [c for c in left if c not in parsed.metric.states] or left
    if not plain or not (rest or right):
        return []
    return [plain[-1:]] if rest else [plain[-1:], right[:1]]


def _listed(
    reading: Reading, found: list[Condition]
) -> tuple[list[list[Condition]], list[trees.Tree]]:
    """Reads "between A and B", where no word stands against the other."""
    words = reading.words
    lists = [c for c in found if isinstance(c.tree, exp.In) and len(c.terms) > 1 and not c.excluded]
    # In "for web and app, compare West and East" the first list is a filter.
    lists.sort(key=lambda c: words.before(c.terms[0]).key in english.PREPOSITIONS)
    for condition in lists[:1]:
        subject = condition.tree.this
        if isinstance(subject, exp.Dayname):
            days = (Words([replace(term, used=False)]) for term in condition.terms)
            return [[condition]], [c.tree for day in days for c in read_weekdays(day, subject.this)]
        values = condition.tree.expressions
        return [[condition]], [exp.EQ(this=subject.copy(), expression=v.copy()) for v in values]
    for condition in found:
        twins = [other for other in found if _subject(other) == _subject(condition)]
        if len(twins) > 1:
            return [twins], [twin.test for twin in twins]
    return [], []
