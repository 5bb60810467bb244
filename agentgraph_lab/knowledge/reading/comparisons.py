"""Reads tests of a column against a figure or a literal, and figures that test nothing."""

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.conditions import Condition, with_doubts
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading
from agentgraph_lab.knowledge.reading.labels import in_words
from agentgraph_lab.knowledge.reading.people import PERSONS
from agentgraph_lab.knowledge.reading.trees import Tree
from agentgraph_lab.knowledge.reading.values import held_value
from agentgraph_lab.knowledge.reading.words import (
    NUMBER,
    Hit,
    Term,
    Words,
    amount,
    either,
    is_plural,
    singular,
    use,
)
from agentgraph_lab.knowledge.schema import Column

_OPERATORS: dict[str, type[Tree]] = {
    "at least|>=|no less than": exp.GTE,
    "at most|<=|up to|no more than": exp.LTE,
    "over|above|exceeding|>|(?:more|greater|higher|larger|bigger|longer) than": exp.GT,
    "under|below|<|(?:less|fewer|lower|smaller|shorter) than": exp.LT,
}
# "Revenue over cost" is a ratio, and "higher than" sets two totals side by side.
_BETWEEN_COLUMNS: dict[str, type[Tree]] = {
    **dict.fromkeys((">", "above", "exceed", "exceeds", "exceeded"), exp.GT),
    **dict.fromkeys(("<", "below"), exp.LT),
    ">=": exp.GTE,
    "<=": exp.LTE,
}
_SIGN = "|".join(f"(?P<sign{place}>{words})" for place, words in enumerate(_OPERATORS))
_UNIT = r"(?: (?P<unit>%|percent|(?:second|minute|hour|day|year)s?))?"
BOUNDS = (
    rf"(?:(?:{_SIGN}) (?P<low>{NUMBER})|between (?P<from>{NUMBER}) and (?P<to>{NUMBER})){_UNIT}"
)
_IS = r"(?:(?:is|are|was|were|of|by) )?"
_UNIT_PARTS = {
    "ms": 0.001,
    "millisecond": 0.001,
    "s": 1,
    "sec": 1,
    "min": 60,
    "hr": 3600,
    **english.SECONDS_IN,
}
_LENGTHS = ("delay", "duration", "time", "wait", "stay", "latency")
_OLDEST = 120
_ROUGHLY = r"(?:(?:about|around|roughly|nearly|almost|over|more than|some|~) )?"
_SIZE = (
    rf"{_ROUGHLY}{NUMBER}(?: (?:%|percent|percentage points?|points?|times|minutes|hours|days))?"
)
_FIGURES = (
    rf"from {_SIZE} (?:down |up )?to {_SIZE}",
    rf"(?:by|to) {_SIZE}|by (?:half|a half|a third|a quarter)",
    rf"(?P<change>{either(english.CHANGES)}) (?:of |below |above |under )?{_SIZE}",
    rf"(?<!over )(?<!above )(?<!under )(?<!below ){NUMBER} (?:%|percent)|[0-9]+x",
    rf"(?:(?<=USED )|(?<=NAME ))(?:only|just) {_SIZE}",
)


def read_comparisons(reading: Reading) -> list[Condition]:
    """Tests that name their column. They come before dates: "store 2024" is no year."""
    found = []
    for term in reading.words.free():
        if term.used or not term.columns:
            continue
        asked = len(reading.questions)
        tests = (read(reading, term) for read in (_missing, _bounded, _against_column, _equal))
        if condition := next(filter(None, tests), None):
            use(*condition.terms)
            found.append(with_doubts(reading, asked, condition))
    return found


def _after(reading: Reading, term: Term, pattern: str) -> Hit | None:
    rest = Words(reading.words[reading.words.index(term) + 1 :][:12])
    return next(rest.scan(f"^(?:{pattern})"), None)


def _missing(reading: Reading, term: Term) -> Condition | None:
    before = reading.words.before(term)
    hit = _after(reading, term, rf"{_IS}(?P<no>not )?(?P<word>missing|null|empty|blank|present)")
    plan_follows = (
        hit and reading.words.after(hit.terms()[-1], english.ARTICLES).key in english.PLANS
    )
    may_be_null = any(reading.table.columns[name].nulls for name in term.columns)
    # In "students are missing a score" it is the score that is missing.
    lacked = reading.words.after(hit.terms()[-1], english.ARTICLES).columns if hit else ()
    if not may_be_null and any(reading.table.columns[name].nulls for name in lacked):
        return None
    if hit and not plan_follows:
        terms, present = [term, *hit.terms()], bool(hit["no"]) != (hit["word"] == "present")
    elif before.key in ("missing", "null", "no", "without") and may_be_null and not term.values:
        terms, present = [before, term], False
    else:
        return _zero(reading, term) if before.key in ("no", "zero", "without") else None
    column = reading.column(term, lambda column: column.nulls > 0)
    if before.key == "without" and not hit and names.true_value(column) is not None:
        return None
    tree = trees.is_missing(trees.column(column.name))
    return Condition(trees.opposite(tree) if present else tree, terms, state=True)


def _zero(reading: Reading, term: Term) -> Condition | None:
    """Reads "no discount", of a column that is never missing."""
    columns = [reading.table.columns[name] for name in term.columns]
    before = reading.words.before(term)
    if before.used or term.rows or not all(map(names.is_quantity, columns)):
        return None
    test = trees.one_of(trees.column(reading.column(term).name), [0])
    return Condition(test, [before, term], state=True)


def _bounded(reading: Reading, term: Term) -> Condition | None:
    words = reading.words
    hit = _after(reading, term, rf"{_IS}(?P<no>not )?{BOUNDS}")
    columns = [reading.table.columns[name] for name in term.columns]
    if not hit or not any(map(names.is_numeric, columns)) or _is_year(reading, hit):
        return None
    # "Patients over 65" is about something that patients have, never about their ids.
    things = term.rows or is_plural(term.key) or any(map(names.is_identifier, columns))
    spelled_out = term.text in term.columns and len(names.parts(term.text)) > 1
    if things and not spelled_out and not any(map(names.is_quantity, columns)):
        return None
    lead = words.before(term, english.ARTICLES | english.AGGREGATES)
    if lead.key in ("is", "was", "are", "were") and words.before(lead).key == "why":
        # "Why was latency above 200?" tells what happened to the metric.
        hit.take()
        return None
    # "Scored over 70 in maths" says afterwards which score it is.
    subject = words.after(hit.terms()[-1], ("in", "for", "on"))
    if len(subject.columns) == 1 and set(subject.columns) < set(term.columns) and not subject.used:
        term.columns = subject.columns
        use(subject)
    column = reading.column(term, names.is_quantity, names.is_numeric)
    test = _test(reading, column, hit)
    return Condition(test, [term, *hit.terms()], True, excluded=bool(hit["no"]))


def _against_column(reading: Reading, term: Term) -> Condition | None:
    """Reads "rows where close is above open"."""
    words = reading.words
    sign = _after(reading, term, rf"{_IS}(?P<sign>{either(_BETWEEN_COLUMNS)})")
    other = words.after(sign.terms()[-1], english.ARTICLES) if sign else term
    picks_rows = words.has(("where", "when", "with", "number", "which", "share", "percentage"))
    if not (sign and picks_rows) or other.used or other.columns == term.columns:
        return None
    quantities = set(names.quantities(reading.table))
    if not all(quantities.intersection(side.columns) for side in (term, other)):
        return None
    left, right = (trees.column(reading.column(t, names.is_quantity).name) for t in (term, other))
    test = _BETWEEN_COLUMNS[sign["sign"]](this=left, expression=right)
    return Condition(test, [term, *sign.terms(), other], state=True)


def _is_year(reading: Reading, hit: Hit) -> bool:
    """In "revenue over 2023" and "between 2022 and 2023" the figures name periods."""
    as_time = hit[0].startswith(("over", "between"))
    return as_time and _is_data_year(reading, hit["low"] or hit["to"])


def _is_data_year(reading: Reading, text: str) -> bool:
    years = [range(axis.first.year, axis.last.year + 1) for axis in reading.table.times]
    return text.isdecimal() and any(int(text) in span for span in years)


def _test(reading: Reading, column: Column, hit: Hit) -> Tree:
    scale, unit = 1.0, hit["unit"].removesuffix("s")
    if unit in english.SECONDS_IN:
        scale = english.SECONDS_IN[unit] / _seconds_per_unit(reading, column, unit)
    elif unit in ("%", "percent") and (column.maximum or 0) <= 1:
        scale = 0.01
    return bounded(trees.column(column.name), hit, scale)


def _seconds_per_unit(reading: Reading, column: Column, said: str) -> float:
    """By the column's name. Minutes are taken at their word, but "2 hours" is often not."""
    for part in sorted(names.stems(column.name)):
        if part in _UNIT_PARTS:
            return _UNIT_PARTS[part]
    units = list(english.SECONDS_IN)
    if said == "minute":
        reading.note("unit_assumed", column=column.name, unit=f"{said}s")
        return english.SECONDS_IN[said]
    text = say("reading.which_unit", column=column.name)
    place = reading.choose(f"unit:{column.name}", text, [f"{unit}s" for unit in units])
    return english.SECONDS_IN[said if place is None else units[place]]


def bounded(subject: Tree, hit: Hit, scale: float = 1) -> Tree:
    """The test that a match of `BOUNDS` puts on a value."""

    def figure(group: str) -> Tree:
        value = round(amount(hit[group]) * scale, 12)
        return trees.literal(int(value) if value == int(value) else value)

    if hit["from"]:
        return exp.Between(this=subject, low=figure("from"), high=figure("to"))
    kind = next(kind for place, kind in enumerate(_OPERATORS.values()) if hit[f"sign{place}"])
    return kind(this=subject, expression=figure("low"))


def _equal(reading: Reading, term: Term) -> Condition | None:
    """Reads "store 17", "status = 'x'", "region is not West"."""
    words = reading.words
    sign = _after(
        reading, term, r"(?P<no>!=|<>|is not|not in)|==?|equals|equal to|is|:|#|in(?= \()"
    )
    written = sign is not None and sign[0] not in ("is", "is not", "#", ":")
    first = words.after(sign.terms()[-1] if sign else term, ("(",))
    columns = [reading.table.columns[name] for name in term.columns]
    labels = any(not names.is_quantity(c) and c.role not in ("time", "text") for c in columns)
    codes = [value for c in columns if c.is_listed and c.type == "integer" for value in c.values]

    def is_literal(candidate: Term) -> bool:
        if candidate.used or candidate.kind in ("symbol", "date"):
            return False
        if candidate.kind == "number":
            date = _is_data_year(reading, candidate.key) and (term.rows or is_plural(term.key))
            share = words.after(candidate).key in ("%", "percent")
            coded = labels or (amount(candidate.key) in codes and not is_plural(term.key))
            named = term.named or term.key in ("hour", "group", "level")
            dated = date or words.after(candidate).key in english.MONTH_NUMBERS
            return written or (coded and named and not dated and not share)
        if candidate.key in ("true", "false", "yes", "no") and sign:
            return True
        holds = any(name in term.columns for name, _ in candidate.values)
        strange = candidate.unknown and labels and not term.rows
        proper = candidate.kind == "quoted" or not candidate.text.islower() or sign is not None
        return (
            (holds and sign is not None) or (strange and proper) or (written and first is candidate)
        )

    if not is_literal(first) or all(column.role == "time" for column in columns):
        return None
    literals = [first]
    while words.after(literals[-1]).key in (",", "and", "or"):
        following = words.after(literals[-1], (",", "and", "or"))
        if not is_literal(following) or words.after(following).key in english.MONTH_NUMBERS:
            break
        literals.append(following)
    holders = {name for literal in literals for name, _ in literal.values}
    column = reading.column(
        term,
        lambda c: c.name in holders,
        lambda c: names.is_numeric(c) == (first.kind == "number"),
    )
    values = [
        amount(t.key)
        if t.kind == "number" and column.role == "measure"
        else held_value(reading, column, t.text)
        for t in literals
    ]
    terms = [term, *words.between(term, literals[-1]), literals[-1]]
    tree = trees.one_of(trees.column(column.name), values)
    return Condition(tree, terms, excluded=bool(sign and sign["no"]))


def skip_figures(reading: Reading) -> None:
    """Figures such as "by 12%" and "from 521 to 1,261" only restate the change."""
    for pattern in _FIGURES:
        for hit in reading.words.scan(pattern):
            use(*(term for term in hit.terms() if term.key not in english.CHANGES))


def skip_yearlike_figures(reading: Reading) -> None:
    """In "from 2500 to 2000" no year is meant."""
    for hit in reading.words.scan(rf"from (?P<low>{NUMBER}) to (?P<high>{NUMBER})(?! of| -| to)"):
        ends = [amount(hit[end]) for end in ("low", "high")]
        if max(ends) > 31 and not all(1900 < end < 2100 for end in ends):
            hit.take()


def _bounded_columns(
    reading: Reading, hit: Hit, owner: Term, said: list[str]
) -> tuple[list[str], bool]:
    """The columns that a bound may be about, and whether the first needs no asking."""
    table, unit = reading.table, hit["unit"].removesuffix("s")
    quantities, ages = names.quantities(table), list(names.ages(table))
    figure = amount(hit["low"] or hit["to"])
    priced = any(term.text[:1] in "$€£" for term in hit.terms())
    sexed = any(names.is_sex(name) for name, _ in owner.values)
    person = sexed or singular(owner.key) in PERSONS
    if not priced and (unit == "year" or (person and not unit)):
        sure = len(ages) == 1 and figure <= _OLDEST
        return list(dict.fromkeys([*ages, *said, *quantities]))[:MOST_CHOICES], sure
    money = names.match_names(["revenue"], quantities)[1]
    likely = [*money] if priced and money else [*said, *money]
    if unit in english.SECONDS_IN:
        timed = [n for n in quantities if names.stems(n) & {*_UNIT_PARTS, *_LENGTHS}]
        likely = [n for n in said if n in timed] or timed
    elif unit:
        likely = said
    options = list(dict.fromkeys(likely)) or quantities
    # "Orders over 100" bounds each row. What bounds a customer or a store is less plain.
    grouped = person or (bool(owner.columns) and not owner.rows)
    if grouped and not (priced or unit):
        return list(dict.fromkeys([*options, *quantities]))[:MOST_CHOICES], False
    return options[:MOST_CHOICES], len(options) == 1


def read_bare_bounds(reading: Reading) -> list[Condition]:
    """Reads "orders over 100", which names no column, and "over 5 units"."""
    words, table, found = reading.words, reading.table, []
    for hit in words.scan(BOUNDS):
        asked, terms = len(reading.questions), hit.terms()
        following = words.after(terms[-1], ("of", "in"))
        said = [
            name
            for term in words.free()
            for name in term.columns
            if term.named and names.is_quantity(table.columns[name])
        ]
        if not following.used and set(following.columns) & set(said):
            column = reading.column(following, names.is_quantity)
            terms = [*terms, following]
        else:
            owner = words.before(terms[0], ("who", "that", "are", "were"))
            options, sure = _bounded_columns(reading, hit, owner, said)
            if not options:
                continue
            text = say("reading.which_bounded", phrase=hit[0])
            place = 0 if sure else reading.choose(f"bound:{hit[0]}", text, options)
            column = table.columns[options[place or 0]]
            if sure:
                reading.note("read_as", word=hit[0], meaning=in_words(_test(reading, column, hit)))
            carries = owner.named and is_plural(owner.key) and not owner.values
            led = words.before(owner).key in english.PREPOSITIONS - {"in"}
            if carries and led and not set(owner.columns) & set(said):
                terms = [owner, *terms]
        use(*terms)
        condition = Condition(_test(reading, column, hit), terms)
        found.append(with_doubts(reading, asked, condition))
    return found
