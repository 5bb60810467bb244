"""Everyday words for people and their money, which no column is called by."""

from agentgraph_lab.knowledge.reading import labels, names
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.words import Term, plural, root, singular, squash
from agentgraph_lab.knowledge.schema import Table

_ANYONE = english.among("people person staff worker")
_BUYERS = english.among("customer client buyer shopper guest member subscriber user")
_SEXES = {
    **dict.fromkeys(("woman", "women", "female", "females"), "female"),
    **dict.fromkeys(("man", "men", "male", "males"), "male"),
}
PERSONS = english.PEOPLE | english.among("respondent participant individual adult victim")
EARNING = english.among("earn earns earned earning earner earners paid pay pays")
PAY = english.among("salary wage pay compensation")
# Beside these a stay is its length, and not something to count.
_LASTING = english.among("longer longest shorter shortest average mean median")
_SPENDING = english.among("spend spends spending")


def tag_people(reading: Reading) -> None:
    table = reading.table
    nouns = {singular(labels.thing_noun(table)), *map(singular, names.parts(table.name)[-1:])}
    pay = tuple(name for name in names.quantities(table) if names.stems(name) & PAY)
    for term in reading.words:
        if term.key in _SPENDING and term.guessed and _buyers_spend(reading):
            # What a customer spends is the seller's revenue, and not its cost.
            fit, revenue = names.match_names(["revenue"], names.quantities(table))
            term.columns = revenue if fit >= names.Fit.SYNONYM else term.columns
        if not term.unknown:
            continue
        anyone = singular(term.key) in _ANYONE and nouns & english.PEOPLE
        if anyone or (singular(term.key) in PERSONS and rows_are_people(table)):
            term.rows = True
        elif term.key == "headcount" and nouns & english.PEOPLE:
            term.text = term.key = plural(min(nouns & english.PEOPLE))
            term.rows = True
        elif term.key in _SEXES:
            _tag_sex(reading, term)
        elif term.key in EARNING and not any(set(t.columns) & set(pay) for t in reading.words):
            term.columns, term.guessed = pay, bool(pay)
        elif root(term.key) == root("stay") and reading.words.has(_LASTING):
            term.columns = tuple(n for n in names.quantities(table) if "los" in names.parts(n))
            term.guessed = bool(term.columns)
        elif term.key == "profitable":
            term.columns = names.match_names(["profit"], names.quantities(table))[1]
            term.guessed = bool(term.columns)
        term.named = bool(term.rows or term.values or term.columns)


def rows_are_people(table: Table) -> bool:
    """Whether each row has an age and a sex, and nothing shows that a person has several rows."""
    columns = table.own_columns.values()
    sexed = any(names.is_sex(c.name) for c in columns)
    recurs = any(names.is_identifier(c) and c.distinct < table.rows for c in columns)
    unnamed = labels.thing_noun(table) == "rows" and not table.panel
    return sexed and bool(names.ages(table)) and unnamed and not recurs


def _buyers_spend(reading: Reading) -> bool:
    words = reading.words
    ours = any(words.scan("we (?:spend|are spending)|our spend(?:ing)?|spend(?:ing)? on", True))
    buyers = [term for term in words if singular(term.key.removesuffix("id")) in _BUYERS]
    buyers += [term for term in words if singular(term.text.split(" ")[0].lower()) in _BUYERS]
    return not ours and any(words.before(term).key != "per" for term in buyers)


def _tag_sex(reading: Reading, term: Term) -> None:
    sex = _SEXES[term.key]
    term.values = tuple(
        (column.name, value)
        for column in reading.table.columns.values()
        if names.is_sex(column.name)
        for value in column.values
        if squash(str(value)) in (sex, sex[0])
    )
    for column in reading.table.columns.values():
        flagged = names.stems(column.name) - english.SILENT_PARTS
        if flagged in ({"female"}, {"male"}) and column.flag and names.is_numeric(column):
            term.values = term.values or ((column.name, int(sex in flagged)),)
