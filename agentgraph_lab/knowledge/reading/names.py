"""Matches words with column names, and tells from a name what kind of column it is."""

import re
from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import lru_cache

from rapidfuzz.distance import OSA

from agentgraph_lab.knowledge.measuring.dimensions import is_categorical
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.chinese.lexicon import gloss
from agentgraph_lab.knowledge.reading.words import is_plural, is_state, root, singular, squash
from agentgraph_lab.knowledge.schema import Column, Table

_ID_PARTS = frozenset({"id", "key", "no", "number", "code", "uuid"})
_PER = frozenset({"per", "usd", "eur", "gbp"})


class Fit(IntEnum):
    NONE = 0
    SPELLING = 1
    QUALIFIER = 2  # "sales" for sales_channel
    SYNONYM = 3
    PART = 4  # "price" for unit_price
    WHOLE = 5  # "transit time" for transit_time_min
    PLURAL = 6
    EXACT = 7


@lru_cache(maxsize=4096)
def parts(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return tuple(key for part in re.split(r"[\s_.\-/()\[\]]+", spaced) if (key := squash(part)))


@lru_cache(maxsize=4096)
def standard(word: str) -> str:
    word = singular(word)
    return english.ABBREVIATIONS.get(word, word)


def stems(name: str) -> set[str]:
    return {standard(part) for part in (*parts(name), *gloss(name))}


def has_plural(name: str) -> bool:
    return any(map(is_plural, parts(name)))


def is_misspelling(word: str, right: str) -> bool:
    allowed = 0 if len(right) < 5 else 1 if len(right) < 9 else 2
    close = OSA.distance(word, right, score_cutoff=allowed) <= allowed
    return close and re.sub(r"\D", "", word) == re.sub(r"\D", "", right)


def match_names(words: Sequence[str], names: Collection[str]) -> tuple[Fit, tuple[str, ...]]:
    """The names that fit the words best."""
    fits = {name: _fit(tuple(words), name) for name in names}
    if max(fits.values(), default=Fit.NONE) < Fit.SYNONYM:
        for synonym in _synonyms(standard(words[-1])):
            found = {name: _fit((*words[:-1], synonym), _without_deed(name)) for name in names}
            if (best := max(found.values(), default=Fit.NONE)) >= Fit.PART:
                return Fit.SYNONYM, tuple(name for name in names if found[name] == best)
    best = max(fits.values(), default=Fit.NONE)
    return best, tuple(name for name in names if best and fits[name] == best)


def _without_deed(name: str) -> str:
    """qty_picked is a quantity, where sales_channel is no sale."""
    said = parts(name)
    done = len(said) == 2 and said[1].endswith("ed") and standard(said[0]) == "quantity"
    return said[0] if done and not is_plan(name) and not _is_setback(said[1]) else name


def _is_setback(word: str) -> bool:
    """What was returned or cancelled is only a part of the units."""
    return root(word) in map(
        root, english.STATES | {"cancelled", "damaged", "rejected", "scrapped"}
    )


def match_columns(words: Sequence[str], table: Table) -> tuple[Fit, tuple[str, ...]]:
    """The table's own columns that fit the words best, unless joined ones fit better."""
    fit, own = match_names(words, table.own_columns)
    if not table.joins:
        return fit, own
    far_fit, far = match_joined(words, table)
    if far_fit > fit:
        return far_fit, far
    # A store's name is as much "store" as its id is.
    labels = [name for name in far if table.columns[name].names_rows and far_fit == fit]
    return fit, (*own, *labels)


def match_joined(words: Sequence[str], table: Table) -> tuple[Fit, tuple[str, ...]]:
    """The nearest of the joined columns that fit best, with or without their table's name."""
    there = {name for columns in table.joined_columns.values() for name in columns}
    loose, by_synonym = match_names(words, there)
    fits: dict[str, Fit] = {}
    for homes, columns in table.joined_columns.items():
        if names_table(words, *homes):
            dotted = {name: Fit.WHOLE for name, column in columns.items() if column.names_rows}
        else:
            dotted = _dotted_fits(tuple(words), homes, tuple(columns))
        for name in dotted.keys() | (columns.keys() & by_synonym):
            column = columns[name]
            fit = max(dotted.get(name, Fit.NONE), loose if name in by_synonym else Fit.NONE)
            # "Revenue" on an order's lines must not come to mean the order's total.
            unlikely = column.role in ("other", "time")
            unlikely = unlikely or (fit == Fit.SYNONYM and is_quantity(column))
            fits[column.name] = Fit.NONE if unlikely and fit < Fit.WHOLE else fit
    if not (best := max(fits.values(), default=Fit.NONE)):
        return best, ()
    hops = {
        n: len(c.reach.path) for n, c in table.columns.items() if c.reach and fits.get(n) == best
    }
    nearest = min(hops.values())
    return best, tuple(n for n in hops if hops[n] == nearest or table.columns[n].names_rows)


@lru_cache(maxsize=16384)
def _dotted_fits(
    words: tuple[str, ...], homes: tuple[str, ...], columns: tuple[str, ...]
) -> dict[str, Fit]:
    """The columns that the words name together with their table. Many tables reach the same one."""
    said = [home for home in homes if _may_say(words, home)]
    fits = {name: max(_fit(words, f"{home}.{name}") for home in said) for name in columns if said}
    return {name: fit for name, fit in fits.items() if fit >= Fit.WHOLE}


def _may_say(words: tuple[str, ...], name: str) -> bool:
    """False if the words cannot be the whole of any name that begins so."""
    return "".join(words).startswith(squash(name)[:-1]) or all(
        standard(part) in english.SILENT_PARTS
        or any(standard(part) == standard(word) or word.startswith(part) for word in words)
        for part in parts(name)
    )


def describing(word: str, table: Table) -> tuple[str, ...]:
    """For "by weather": all that the joined table of that name can split rows by."""
    return tuple(
        column.name
        for column in table.columns.values()
        if column.reach and names_table([word], column.reach.alias)
        if column.distinct > 1 and (is_categorical(column, table) or column.edges)
    )


def names_table(words: Sequence[str], *names: str) -> bool:
    return any(_fit(tuple(words), name) >= Fit.WHOLE for name in names)


def _synonyms(word: str) -> tuple[str, ...]:
    if word in (*english.SYNONYMS[0], "value", "amount"):
        return english.MONEY
    return next((group for group in english.SYNONYMS if word in group), ())


@lru_cache(maxsize=65536)
def _fit(words: tuple[str, ...], name: str) -> Fit:
    phrase, whole = "".join(words), squash(name)
    if phrase == whole:
        return Fit.EXACT
    if singular(phrase) == singular(whole) or (len(whole) > 2 and phrase == f"{whole}s"):
        return Fit.PLURAL
    initials = "".join(part[0] for part in parts(name))
    if phrase == initials and len(phrase) > 2 and not english.is_known(phrase):
        return Fit.SYNONYM
    # gdpPercap stops short inside its last word.
    if (
        len(words) > 2
        and phrase.startswith(whole)
        and len(whole) > len(phrase) - len(words[-1]) + 2
    ):
        return Fit.WHOLE
    fit = _fit_by_parts([word for word in words if word != "of"], parts(name))
    ordinary = any(english.is_known(word) for word in words) or is_state(phrase)
    if not fit and not ordinary and len(words) == 1 and is_misspelling(phrase, whole):
        return Fit.SPELLING
    return fit


def _fit_by_parts(words: Sequence[str], name: Sequence[str]) -> Fit:
    left, misspelled, shortened = list(name), False, 0
    for word in words:
        part = next((p for p in left if standard(p) == standard(word)), None)
        if part is None and not english.is_known(word):
            if part := next((p for p in left if _shortens(p, word)), None):
                shortened += 1
            elif not is_state(word):
                part = next((p for p in left if is_misspelling(word, p)), None)
                misspelled = True
        if part is None:
            return Fit.NONE
        left.remove(part)
    spoken = [part for part in left if standard(part) not in english.SILENT_PARTS]
    if shortened == len(words):
        return Fit.NONE if spoken else Fit.SPELLING
    if english.PLANS.intersection(spoken):
        return Fit.NONE
    if misspelled:
        return Fit.SPELLING
    if not spoken:
        return Fit.WHOLE
    head = [part for part in name if standard(part) not in english.SILENT_PARTS][-1]
    # price_per_kwh and tariff_eur_kwh are no amounts of energy.
    divides = head == name[-1] and len(name) > 2 and name[-2] in _PER and len(words) == 1
    if head not in spoken and not divides:
        return Fit.PART
    # "units" is in units_sold, but not in unit_price.
    spellings = {*name, *(english.ABBREVIATIONS.get(part, part) for part in name)}
    return Fit.QUALIFIER if spellings.issuperset(words) else Fit.NONE


def _shortens(part: str, word: str) -> bool:
    whole_word = english.is_known(part) or part in english.AMOUNTS
    return 3 <= len(part) <= min(5, len(word) - 3) and word.startswith(part) and not whole_word


def is_numeric(column: Column) -> bool:
    return column.type in ("integer", "float")


def is_named_as_key(column: Column) -> bool:
    return bool(_ID_PARTS.intersection((gloss(column.name) or parts(column.name))[-1:]))


def is_identifier(column: Column) -> bool:
    return column.role == "id" or (is_named_as_key(column) and column.role != "measure")


def is_quantity(column: Column) -> bool:
    """A measure, or a number with so few values that it was profiled as a dimension."""
    if column.role == "measure":
        return not column.flag or is_plural(squash(column.name))
    if not is_numeric(column) or column.role != "dimension" or is_identifier(column):
        return False
    counted = english.NON_ADDITIVE | english.AMOUNTS | {"quantity", "count"}
    return bool(stems(column.name) & counted) or has_plural(column.name)


def adds_up(name: str) -> bool:
    said = {*stems(name), *parts(name)}
    if "total" in said and not said & (english.RATES | {"score", "per"}):
        return True
    if english.NON_ADDITIVE & said or (gloss(name) or parts(name))[:2] == ("unit", "cost"):
        return False
    # delivery_days is how long each row took, while hours and hours_worked are amounts.
    timed = len(parts(name)) > 1 and said & english.TIME_UNITS and not said & english.AMOUNTS
    lasts = (
        standard(parts(name)[-1]) in english.TIME_UNITS or is_plural(parts(name)[0])
        if timed
        else False
    )
    return not lasts or bool(said & english.TIME_SPENT)


def is_flow(name: str) -> bool:
    """Whether the name itself shows that its total over time means something."""
    amounts = english.AMOUNTS | english.MOVEMENTS | english.TIME_SPENT | english.FLOWS
    return bool({*stems(name), *parts(name)} & amounts) or has_plural(name)


def is_level(name: str) -> bool:
    """Whether it is held at a moment, as stock is, so that days cannot be added together."""
    said = {*stems(name), *parts(name)}
    others = english.MOVEMENTS | english.NON_ADDITIVE - {"level"}
    return bool(said & english.LEVELS) and not said & others


def ages(table: Table) -> tuple[str, ...]:
    numbers = [name for name, column in table.columns.items() if is_numeric(column)]
    exact = tuple(name for name in numbers if stems(name) - {"year"} == {"age"})
    return exact or tuple(name for name in numbers if "age" in stems(name))


def is_sex(name: str) -> bool:
    return bool(stems(name) & {"gender", "sex"})


def is_plan(name: str) -> bool:
    return bool(english.PLANS.intersection(parts(name)))


def quantities(table: Table) -> list[str]:
    """Its own, since those of other tables are measured there."""
    return [c.name for c in table.own_columns.values() if is_quantity(c) and not is_plan(c.name)]


def true_value(column: Column) -> bool | int | str | None:
    """What stands for "yes" in a column of yes and no."""
    if column.type == "boolean":
        return True
    if column.flag and is_numeric(column):
        return 1
    answers = {str(value).lower(): str(value) for value in column.values}
    if column.is_listed and answers.keys() <= {"yes", "no", "y", "n", "true", "false", *"是否"}:
        return next((answers[key] for key in ("yes", "y", "true", "是") if key in answers), None)
    return None


def shares_root(word: str, name: str) -> bool:
    """Whether a word is a form of a part of the name, as "shipped" is of ship_date."""
    return bool({root(word), root(word.removesuffix("ly"))} & set(map(root, parts(name))))
