"""Reads what to split by: "by region", "which store", "by hour"."""

from dataclasses import replace

from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.tagging import tagged
from agentgraph_lab.knowledge.reading.trees import Tree
from agentgraph_lab.knowledge.reading.words import Term, Words, singular, use
from agentgraph_lab.knowledge.schema import TimeAxis

_OPENERS = ("by", "which", "what", "across", "each", "per")
_SKIPPED = ("the", "each", "of", "our")
_CYCLES = {
    "hour": r"hours? of (?:the )?day|time of day",
    "weekday": r"days? of (?:the )?week",
}


def read_dimensions(reading: Reading, axis: TimeAxis | None) -> list[Tree]:
    words = reading.words
    _shorten_cycles(words)
    found = []
    for opener in words.free():
        if opener.key not in _OPENERS or opener.named:
            continue
        term = words.after(opener, _SKIPPED)
        # "What's the attrition" has lost its verb, and does not ask which one.
        if opener.key == "what" and words.after(opener).key in english.ARTICLES:
            continue
        while cuts := _dimensions(reading, opener, term, axis):
            found += cuts
            use(opener, term)
            if words.after(term).key not in (",", "and", "or"):
                break
            term = words.after(term, (",", "and", "or"))
    words.take(r"(?:split|broken|grouped|group|break)(?= (?:it |that )?(?:down )?USED)")
    return list(dict.fromkeys(found))


def _shorten_cycles(words: Words) -> None:
    for key, pattern in _CYCLES.items():
        for hit in words.scan(pattern):
            first, *rest = hit.terms()
            words[words.index(first)] = replace(first, key=key, columns=())
            for term in rest:
                words.remove(term)


def _dimensions(reading: Reading, opener: Term, term: Term, axis: TimeAxis | None) -> list[Tree]:
    if not term.used and term.columns and term.columns == names.describing(term.key, reading.table):
        return [trees.column(name) for name in term.columns]
    tree = _dimension(reading, opener, term, axis)
    return [] if tree is None else [tree]


def _dimension(reading: Reading, opener: Term, term: Term, axis: TimeAxis | None) -> Tree | None:
    if term.used or term.values or term.meaning:
        return None
    table, key = reading.table, singular(term.key)
    columns = [table.columns[name] for name in term.columns]
    if key in _CYCLES and opener.key != "per":
        if (own := trees.spelled(key, table)) in table.own_columns:
            return trees.column(str(own))
        if axis and not columns:
            time = trees.trusted(axis.sql)
            return exp.Hour(this=time) if key == "hour" else exp.Dayname(this=time)
    if key in ("day", "week", "month") and opener.key != "per" and axis:
        # The change over time is always looked at.
        use(term)
        return None
    if not columns or (term.rows and opener.key != "by"):
        return None
    labels = [c for c in columns if c.role == "dimension" and not names.is_quantity(c)]
    # "Revenue per customer" is a ratio, and "revenue per region" a split.
    few = any(c.is_listed and c.distinct <= 12 and not names.is_identifier(c) for c in labels)
    if (opener.key == "per" and not few) or (opener.key != "by" and not labels):
        return None
    if not term.named and not labels:
        return None
    column = reading.column(term, lambda c: c in labels, lambda c: not names.is_identifier(c))
    return trees.column(column.name)


def given_dimension(reading: Reading, text: str, axis: TimeAxis | None) -> Tree:
    """An item of the `dimensions` parameter: a name or an SQL expression."""
    if name := trees.spelled(text, reading.table):
        return trees.column(name)
    if text.replace("_", "").replace(" ", "").isalnum():
        phrase = replace(tagged(reading, f"by {text}"), notes=[], questions=[])
        found = read_dimensions(phrase, axis)
        if len(found) == 1 and not (phrase.words.free() or phrase.notes or phrase.questions):
            return found[0]
    tree = trees.parse(text, reading.table, "dimensions")
    if tree.find(exp.AggFunc) or not tree.find(exp.Column):
        raise InputError(f"A dimension must give a value for each row, and {text!r} does not.")
    return tree
