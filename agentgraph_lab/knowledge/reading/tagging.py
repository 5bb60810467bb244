"""Finds the columns and values that a question's words name."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rapidfuzz.distance import OSA
from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import glossary, idioms, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.grades import graded_by
from agentgraph_lab.knowledge.reading.joined_words import (
    drop_carriers,
    prefer_names,
    prefer_near_values,
)
from agentgraph_lab.knowledge.reading.labels import in_words
from agentgraph_lab.knowledge.reading.line_revenue import line_revenue
from agentgraph_lab.knowledge.reading.meanings import meanings_of, read_defined
from agentgraph_lab.knowledge.reading.names import Fit
from agentgraph_lab.knowledge.reading.plain_values import settle_ordinary_word
from agentgraph_lab.knowledge.reading.words import (
    Term,
    Words,
    is_plural,
    is_state,
    joined,
    root,
    singular,
    split,
    squash,
)
from agentgraph_lab.knowledge.schema import Table

Values = dict[str, list[tuple[str, Any]]]

_LONGEST_NAME = 8
_MOST_LOOKUPS = 200
_FEW = 100
_CORRECTABLE = sorted(
    {*english.MONTHS, *english.WEEKDAYS, "yesterday", "quarter", "excluding", "compared"}
    | english.AGGREGATES
    | english.CHANGES
)
_WEEKDAYS = {day[:end]: day for day in english.WEEKDAYS for end in (3, 4, 5, None)}
_KINDS = english.among("type kind category class")
_COMPARING = english.among("over above under below more less by at > < >= <=")


def tagged(reading: Reading, text: str) -> Reading:
    """A reading of `text` that shares the table, notes and questions of `reading`."""
    words, table = split(text), reading.table
    values, meanings = _index(reading, words), meanings_of(table)
    terms, place = Words(), 0
    while place < len(words):
        ahead = words[place : place + _LONGEST_NAME]
        length, term = _longest_name(ahead, table, values)
        # The table's own names and values come before a measure of the same length.
        sure = bool(term.values or (term.columns and not term.guessed))
        length, term = (
            read_defined(meanings, ahead, length)
            or glossary.read_measure(reading, ahead, length + sure)
            or (length, term)
        )
        if not (sure or term.meaning) and (revenue := line_revenue(term.key, table)):
            term = Term(term.text, term.key, "word", term.spaced, named=True)
            term.meaning, term.label = revenue, term.text.lower()
            reading.note("read_as", word=term.text, meaning=in_words(revenue.this))
        terms.append(term)
        place += length
    for hit in terms.scan("(?<!based )on (?:- )?time"):
        first, *_, last = map(terms.index, hit.terms())
        terms[first : last + 1] = [joined(hit.terms())]
    result = replace(reading, words=terms)
    idioms.rewrite(result)
    for term in terms:
        if term.key == "late" and terms.after(term, ("-",)).key in english.MONTH_NUMBERS:
            term.key, term.named, term.columns, term.values = "latter", False, (), ()
        settle_ordinary_word(result, term, shouting=text.isupper())
        prefer_near_values(terms, term, table)
        prefer_names(terms, term, table)
        _prefer_defined(term, table)
        _name_rank(terms, term)
        following = terms.after(term)
        if following.key == "rate" or (following.rows and term.key.endswith("ed")):
            name_flag(term, table)
        if term.unknown:
            _tag_loosely(result, term, values)
        elif terms.after(term).key == "rate" and _is_level(term, table):
            # "Delay rate" is the share of delayed rows, and only the user can say which those are.
            term.named, term.columns = False, ()
    drop_carriers(terms, table)
    return replace(reading, words=_join_unknown(terms))


def name_flag(term: Term, table: Table) -> None:
    """A word for a move is none in "crash rate" or "dropped calls", if a flag is called by it."""
    if term.named or term.key not in english.CHANGES - {"up", "down"}:
        return
    flags = [c.name for c in table.columns.values() if names.true_value(c) is not None]
    if found := tuple(name for name in flags if names.shares_root(term.key, name)):
        term.columns, term.named = found, True


def _name_rank(words: Words, term: Term) -> None:
    """Where a column is called rank, the word is a command only at the head of a clause."""
    commands = words.before(term, ()).key in ("", ",", "and", "then", "please", "you", "to")
    if term.columns and term.key in ("rank", "list", "sort", "split") and not commands:
        term.named = True


def _prefer_defined(term: Term, table: Table) -> None:
    """Of several amounts that "sales" may be, it is the one that the workspace calls revenue."""
    if term.guessed and len(term.columns) > 1:
        fit, found = names.match_names([term.key], table.metrics)
        if fit == Fit.SYNONYM and len(found) == 1:
            total = trees.trusted(table.metrics[found[0]].sql)
            summed = total.this if isinstance(total, exp.Sum) else None
            if isinstance(summed, exp.Column) and summed.name in term.columns:
                term.columns = (summed.name,)


def _is_level(term: Term, table: Table) -> bool:
    levels = [n for n in term.columns if not names.adds_up(n) and "rate" not in names.stems(n)]
    return any(names.is_quantity(table.columns[name]) for name in levels)


def _index(reading: Reading, words: Words) -> Values:
    """Text values by key. Those that the profile does not list are looked up at the source."""
    table = reading.table
    texts = [c for c in table.columns.values() if c.type == "text" and c.role != "time"]
    index: Values = {}

    def add(name: str, value: Any, key: str = "") -> None:
        found = index.setdefault(key or squash(str(value).replace("'s", "")), [])
        if (name, value) not in found:
            found.append((name, value))

    for column in texts:
        for value in column.values:
            add(column.name, value)
        if not table.times and all(squash(str(v)) in _WEEKDAYS for v in column.values):
            for value in column.values:
                add(column.name, value, _WEEKDAYS[squash(str(value))])
    unlisted = [column for column in texts if not column.complete]
    if unlisted and (phrases := _strange_phrases(words, table, index)):
        own = [column.name for column in unlisted if not column.reach]
        for group in filter(None, [own, *([c.name] for c in unlisted if c.reach)]):
            found = reading.query(_lookup(table, group, phrases))
            for name, (_, values) in zip(group, found.items(), strict=True):
                for value in values.dropna():
                    add(name, value)
    return index


def _lookup(table: Table, columns: list[str], phrases: list[str]) -> exp.Select:
    """The values that are among the phrases. The columns share one scan."""
    subjects = [trees.column(name) for name in columns]
    tests = [trees.one_of(exp.Lower(this=subject.copy()), phrases) for subject in subjects]
    held = [exp.case().when(test, subject) for test, subject in zip(tests, subjects, strict=True)]
    lookup = trees.select(table, *(held if len(columns) > 1 else subjects)).distinct()
    return lookup.where(exp.or_(*tests)).limit(_MOST_LOOKUPS * len(columns))


def _strange_phrases(words: Words, table: Table, index: Values) -> list[str]:
    phrases: dict[str, None] = {}
    for place, term in enumerate(words):
        code = len(term.text) > 1 and term.text.isupper() and term.text.isalpha()
        # One name among many, as a composer's is, may be the name of something joined too.
        holders = [table.columns[name] for name, _ in index.get(term.key, [])]
        placed = bool(holders) and (not table.joins or any(c.distinct <= _FEW for c in holders))
        if not (term.unknown or code) or placed or _names_rows(term.key, table):
            continue
        if term.kind == "word" and names.match_columns([term.key], table)[0] >= Fit.PART:
            continue
        for start in range(max(0, place - 3), place + 1):
            for end in range(place + 1, min(len(words), start + 5) + 1):
                text = joined(words[start:end]).text
                # SQLite lowers ASCII letters only.
                phrases[text.lower()] = phrases[text.encode().lower().decode()] = None
    return list(phrases)[:_MOST_LOOKUPS]


def _longest_name(ahead: Sequence[Term], table: Table, values: Values) -> tuple[int, Term]:
    for length in range(len(ahead), 0, -1):
        window = ahead[:length]
        # A sign at either end belongs to a value such as "A+" or "/cart" only when typed as one.
        signed = "symbol" in (window[0].kind, window[-1].kind)
        if signed and not (length > 1 and _is_typed_value(window, values)):
            continue
        if length > 1 and any(term.kind in ("quoted", "sql", "date") for term in window):
            continue
        term = joined(window)
        if _tag(term, window, table, values):
            return length, term
    return 1, ahead[0]


def _is_typed_value(window: Sequence[Term], values: Values) -> bool:
    text = joined(window).text
    return any(str(v).casefold() == text.casefold() for _, v in values.get(squash(text), []))


def _tag(term: Term, window: Sequence[Term], table: Table, values: Values) -> bool:
    keys = [word.key for word in window if word.kind != "symbol"]
    ordinary = not any(word.unknown for word in window)
    dated = all(word.kind != "word" or word.key in english.CALENDAR for word in window)
    fit, columns = names.match_columns(keys, table)
    if term.kind in ("number", "date") or (len(window) > 1 and keys[-1] == "of"):
        fit = Fit.NONE
    elif term.text in table.columns:
        fit, columns = Fit.EXACT, (term.text,)
    punctuated = any(word.kind == "symbol" and word.key != "-" for word in window)
    # "Lead time" is made of plain words, but together they name lead_time_days.
    compound = len(keys) > 1 and fit == Fit.WHOLE and not dated
    compound = compound and all(names.is_quantity(table.columns[name]) for name in columns)
    if fit < Fit.PLURAL and ((ordinary and not compound) or punctuated or keys[0] == "of"):
        fit = Fit.NONE

    if ordinary and len(keys) == 1:
        # A plain word such as "total" or "year" is not about another table's figures.
        named = [table.columns[name] for name in columns]
        columns = tuple(c.name for c in named if not c.reach or c.type == "text")
        fit = fit if columns else Fit.NONE

    found = _same_text(term.text, values.get(squash(term.text), []))
    if ordinary and len(window) > 1:
        # Plain words that happen to spell a value when run together are not that value.
        found = [pair for pair in found if len(split(str(pair[1]))) == len(window)]
        found = [] if dated and any(word.kind == "word" for word in window) else found
    term.rows = not ordinary and _names_rows(term.key, table)
    if term.rows and not found and fit < Fit.WHOLE:
        # In a log of events, "signups" are those of one kind.
        found = values.get(singular(term.key), [])
    if term.rows and fit < Fit.WHOLE and not _counts_or_sums(term, fit, columns, table):
        fit = Fit.NONE
    # "Males" is a value's plural sooner than a slip for miles.
    is_word = is_state(term.key) or singular(term.key) in values
    if (found and fit < Fit.PLURAL) or (is_word and fit == Fit.SPELLING):
        fit = Fit.NONE
    term.columns = columns if fit else ()
    term.guessed = Fit.NONE < fit < Fit.WHOLE
    term.values = tuple(found)
    matched = bool(term.columns or term.values or term.rows)
    term.named = matched and (not ordinary or len(window) > 1)
    return matched


def _counts_or_sums(term: Term, fit: Fit, columns: Sequence[str], table: Table) -> bool:
    """Whether a noun for the rows names a quantity instead: "sales" in a table of that name."""
    numbers = all(names.is_quantity(table.columns[name]) for name in columns)
    return numbers and is_plural(term.key) and fit >= Fit.QUALIFIER


def _same_text(text: str, found: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Of values that differ only in their signs, as "A+" and "A-" do, the one that was typed."""
    return [pair for pair in found if str(pair[1]).casefold() == text.casefold()] or found


def _names_rows(key: str, table: Table) -> bool:
    own = {singular(squash(table.name)), *map(singular, names.parts(table.name)[-1:])}
    return singular(key) in english.ROW_NOUNS | own


def _tag_loosely(reading: Reading, term: Term, values: Values) -> None:
    """Other forms of a word: "refunds" for the value 'refunded', "Febuary" for February."""
    table, stem = reading.table, root(term.key)
    splits = reading.words.before(term, ("the",)).key in ("by", "and", "across")
    if term.kind == "sql":
        with suppress(InputError):
            term.meaning = trees.parse(term.text, table, "The metric")
    elif splits and (described := names.describing(term.key, table)):
        term.columns = described
    elif kinds := _kind_of_value(reading, term) or _graded_part(reading, term):
        term.columns = kinds
    elif term.kind == "word":
        term.values = tuple(
            pair
            for key, pairs in values.items()
            if key[:3] == stem[:3] and _is_form_of(term.key, key)
            for pair in pairs
        )
        compared = reading.words.after(term).key in _COMPARING
        term.columns = tuple(
            column.name
            for column in table.columns.values()
            if not term.values
            and not (column.reach and (column.role == "time" or names.is_quantity(column)))
            and names.shares_root(term.key, column.name)
            and (
                names.true_value(column) is not None
                or column.role == "time"
                or (names.is_quantity(column) and (compared or _is_a_count(column.name)))
            )
        )
    term.named = bool(term.meaning or term.values or term.columns)
    dates = term.text.istitle() and reading.words.before(term).key in ("in", "since", "during")
    shortest = 5 if dates else 6
    if term.unknown and len(term.key) >= shortest and not is_plural(term.key):
        right = next((word for word in _CORRECTABLE if names.is_misspelling(term.key, word)), "")
        # Two slips apart lie real words too, such as refunded and rebounded.
        is_slip = not is_state(term.key) or OSA.distance(term.key, right) == 1
        if right[:1] == term.key[:1] and len(right) >= shortest and is_slip:
            reading.note("read_as", word=term.text, meaning=right)
            term.key = right


def _kind_of_value(reading: Reading, term: Term) -> tuple[str, ...]:
    """In "urban routes" the noun only says that 'urban' is a route_type."""
    holders = dict(reading.words.before(term).values)
    return tuple(n for n in holders if names.stems(n) - _KINDS == {names.standard(term.key)})


def _graded_part(reading: Reading, term: Term) -> tuple[str, ...]:
    """In "the longest wings" the two words together name wing_length."""
    graded = graded_by(reading.table, reading.words.before(term).key)
    return tuple(name for name in graded if names.standard(term.key) in names.stems(name))


def _is_a_count(name: str) -> bool:
    return is_plural(squash(name)) or (names.adds_up(name) and is_plural(names.parts(name)[0]))


def _is_form_of(word: str, value: str) -> bool:
    if singular(word) == singular(value):
        return True
    # Rainy, Japanese and European.
    stem = re.sub(r"(?<=...)(?:y|ese|i?an)$", "", word)
    if stem != word and root(stem) == root(re.sub(r"i?a$", "", value)):
        return True
    return root(word) == root(value) and (is_state(word) or is_state(value))


def _join_unknown(words: Words) -> Words:
    """Neighbouring unknown words are one name, unless the last is a noun that they qualify."""
    result = Words()
    for term in words:
        last = result[-1] if result else None
        noun = is_plural(term.key) and term.text.islower()
        apart = (noun and singular(term.key) not in english.AMOUNTS) or is_state(term.key)
        plain = last is not None and last.kind == term.kind == "word"
        if last and plain and last.unknown and term.unknown and not (apart or is_state(last.key)):
            result[-1] = joined([last, term])
        else:
            result.append(term)
    return result
