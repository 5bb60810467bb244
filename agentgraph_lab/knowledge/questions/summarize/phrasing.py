"""Settles words whose meaning in a plain question differs from that in a question about change."""

import re

from sqlglot import exp

from agentgraph_lab.knowledge.reading import comparisons, labels, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.tagging import name_flag
from agentgraph_lab.knowledge.reading.words import (
    NUMBER,
    Term,
    Words,
    either,
    joined,
    put,
    root,
    singular,
    split,
    squash,
    use,
)
from agentgraph_lab.knowledge.schema import Table

AUXILIARIES = english.among("is are was were has have had do does did get got")
# Verbs that only tie a row to a place, a time or a person.
LIGHT_VERBS = english.among(
    """go goes went gone going come comes came fly flies flew flown flying operate operates operated
    serve serves served depart departs departed departing leave leaves left leaving arrive arrives
    arrived arriving land landed handle handles handled live lives living located belong belongs
    exist exists appear appears occur occurs occurred contain contains contained
    generate generates generated
    bring brings brought earn earned make makes made place placed record recorded log logged file
    filed submit submitted report reported issue issued bill billed receive receives received see
    saw take takes took run runs ran hold holds own owns cover covers stored listed work works
    include includes included collect collects collected charge charged use uses consume consumes
    consumed"""
)
# Words that can be passed over. It is a short list: "large" or "only one" would change a figure.
HARMLESS = (
    english.ARTICLES
    | english.PREPOSITIONS
    | AUXILIARIES
    | LIGHT_VERBS
    | english.among(
        """what whats which who be been being having and of by it this that these those there here
        we us i me you they them your can could would please tell show find look like want need see
        know give let lets hi hello thanks ok okay as also then about overall data dataset table
        across around whole entire instead same now ever figures numbers using based list whose
        each database so far check how actually still currently"""
    )
)
SELLING = english.among("sold sell sells selling bought purchased")
# Verbs to which "out" adds nothing.
_HANDED = english.among("pay pays paid send sent shipped handed given lent")
_PLAIN = {
    r"break(?: it| that)? down|broken down|breakdown(?: of)?|split(?: of)?|grouped": "",
    r"in total|altogether|all together|in all(?= \?|$)|of all time|all time|out(?= of)": "",
    r"makes? up|made up|accounts? for": "is",
    r"(?:highest|largest|biggest) (?:first|to (?:lowest|smallest))": "descending",
    r"(?:lowest|smallest) (?:first|to (?:highest|largest))": "ascending",
    r"most recently": "latest",
    r"on average": "average",
    r"add up|adds up(?: to)?": "total",
    r"(?<=than )an?(?= hour| day| minute)|(?<=over )an?(?= hour| minute)": "1",
    r"different(?= \S)": "distinct",
    r"(?<=NAME )ones": "",
    r"how often": "how many",
    r"(?<=longest )to|(?<=shortest )to": "time to",
    r"how long (?:does|did) it take": "average time",
    r"raised(?= the most| the fewest| by| per)": "filed",
    r"(?<=how many )times|display": "",
    r"best (?:- )?selling|top (?:- )?selling|bestselling": "top sold",
}
_CURRENCIES = (("usd",), ("eur",), ("gbp",))
_UNITS = "miles?|km|kilomet(?:er|re)s?|dollars?|usd|euros?|pounds?|kg"
_DATED = english.CALENDAR | english.among("in on during per each every by between")


def column_term(text: str, *columns: str) -> Term:
    return Term(text, squash(text), "word", columns=columns, guessed=True, named=True)


def money_columns(table: Table) -> tuple[str, ...]:
    quantities = names.quantities(table)
    found = (names.match_names([word], quantities) for word in ("revenue", "cost", "price"))
    priced = tuple(name for name in quantities if names.parts(name)[-1:] in _CURRENCIES)
    return next((columns for fit, columns in found if fit >= names.Fit.SYNONYM), priced)


def is_quantity(reading: Reading, term: Term) -> bool:
    return any(names.is_quantity(reading.table.columns[name]) for name in term.columns)


def rewrite(reading: Reading) -> None:
    words = reading.words
    _part_unknowns(words)
    for hit in words.scan("breakdown|split|display"):
        # "Had a breakdown" may name a value, where "revenue breakdown by depot" does not.
        term = hit.terms()[0]
        asks = words.after(term).key in ("by", "of", "across", "per") or words.before(term).columns
        if not (asks or term is words[0]):
            _find_value(reading, term)
    for pattern, plain in _PLAIN.items():
        for hit in words.scan(pattern, spelled=True):
            put(words, hit, *split(plain))
    for hit in words.scan(rf"(?:{either(english.COUNTS)})(?= hours?| minutes?)"):
        if words.before(hit.terms()[0]).key in ("than", "over", "under", "least"):
            put(words, hit, *split(str(english.COUNTS.index(hit[0]) + 1)))
    _read_denials(words)
    _read_losses(reading)
    _read_times(words)
    _keep_figures(reading)
    _read_units(reading)
    _read_mentions(reading)
    for term in words.free():
        if term.unknown and term.key in HARMLESS - LIGHT_VERBS:
            use(term)
        if term.key == "out" and words.before(term).key in _HANDED:
            use(term)
        name_flag(term, reading.table)
        _find_deed(reading, term)
        _add_namesakes(reading, term)
        _find_value(reading, term)
        _settle_time_verb(reading, term)
        placed = term.guessed and words.after(term).key in english.PREPOSITIONS
        if term.key in LIGHT_VERBS and (term.unknown or (placed and not term.values)):
            use(term)
    _read_spending(reading)


def _part_unknowns(words: Words) -> None:
    """Unknown neighbours were taken for one name, but a verb or a word of ours stands alone."""
    ours = LIGHT_VERBS | english.among(
        "mention mentions mentioning common popular frequent expensive distribution values"
    )
    for term in [term for term in words if term.unknown and term.kind == "word"]:
        parts = split(term.text)
        if len(parts) > 1 and any(part.key in ours for part in parts):
            words[words.index(term) : words.index(term) + 1] = parts


def _read_denials(words: Words) -> None:
    """Makes "not overtime" of "don't work overtime"."""
    denial = "(?:do|does|did|is|are|was|were|has|have)nt|(?:do|does|did|has|have) not"
    verb = either(LIGHT_VERBS | english.among("have get buy"))
    for hit in words.scan(rf"(?:{denial})(?: {verb})?", spelled=True):
        put(words, hit, Term(joined(hit.terms()).text, "not", "word"))


def _read_losses(reading: Reading) -> None:
    """To lose money is a fall of profit in a question about change, and here a profit below 0."""
    words = reading.words
    for hit in words.scan("profit fell", spelled=True):
        profit, verb = hit.terms()
        if profit.text == verb.text and len(profit.columns) == 1:
            test = exp.LT(this=trees.column(profit.columns[0]), expression=trees.literal(0))
            reading.note("read_as", word=verb.text, meaning=labels.in_words(test))
            put(words, hit, Term(verb.text, squash(verb.text), "word", meaning=test, named=True))


def _read_times(words: Words) -> None:
    """In "ordered more than 10 times" it is the rows that are counted."""
    for hit in words.scan(rf"{comparisons.BOUNDS} times", spelled=True):
        times, verb = hit.terms()[-1], words.before(hit.terms()[0])
        times.key, times.rows, times.named = "rows", True, True
        if verb.key.endswith("ed") and not (verb.values or verb.meaning or verb.columns):
            use(verb)


def _read_units(reading: Reading) -> None:
    """Drops "miles" from "over 500 miles", once it is known which column that is about."""
    words, table = reading.words, reading.table
    for hit in words.scan(rf"{NUMBER} (?P<unit>{_UNITS})", spelled=True):
        unit = hit.terms("unit")[0]
        far = unit.key[0] in "mk" and unit.key != "kg"
        found = names.match_names(["distance"], table.columns)[1] if far else money_columns(table)
        if unit.unknown and len(found) == 1 and unit.key != "kg":
            reading.note("unit_assumed", column=found[0], unit=unit.text)
            if any(found[0] in term.columns for term in words[: words.index(unit)][-5:]):
                words.remove(unit)
            else:
                words[words.index(unit)] = column_term(found[0], *found)


def _find_deed(reading: Reading, term: Term) -> None:
    """Finds net_generation in "which source generated the most"."""
    words = reading.words
    ranking = words.after(term, ("the",))
    following = words.after(ranking)
    if term.unknown and ranking.key in ("most", "least") and following.shown != "NAME":
        quantities = names.quantities(reading.table)
        term.columns = tuple(name for name in quantities if names.shares_root(term.key, name))
        term.named = term.guessed = bool(term.columns)


def _find_value(reading: Reading, term: Term) -> None:
    """Finds 'Declined' in "declined", and '1 - Critical' in "critical"."""
    grammar = HARMLESS | english.CALENDAR | english.AGGREGATES | english.EXCLUSIONS | english.RATES
    grammar |= english.GREATEST | english.SMALLEST | english.among("or than more less per no other")
    if term.named or term.used or term.kind != "word" or term.key in grammar:
        return
    if reading.words.before(term).key == "how":
        return
    term.values = tuple(
        (column.name, value)
        for column in reading.table.columns.values()
        if column.type == "text" and column.is_listed and column.role == "dimension"
        for value in column.values
        if squash(re.sub(r"^\d+\s*[-.:]\s*", "", str(value))) == term.key
    )
    if term.values:
        term.named, term.columns = True, ()


def _settle_time_verb(reading: Reading, term: Term) -> None:
    """Tickets "closed in March" are dated by closed_at, but "open" does not mean opened_at."""
    words, table = reading.words, reading.table
    times = tuple(
        name
        for name, column in table.columns.items()
        if column.role == "time" and root(term.key) in map(root, names.parts(name))
    )
    if not times or term.rows or term.used:
        return
    if term.key in english.STATES and not term.values:
        term.named, term.columns = False, ()
    elif term.values and term.key.endswith("ed") and _is_dated(words, term):
        term.values, term.columns, term.guessed = (), times, True


def _is_dated(words: Words, term: Term) -> bool:
    if words.after(term).rows:
        return False
    return any(
        not other.values and (singular(other.key) in english.CALENDAR or other.kind == "date")
        for other in words
    ) or (words.after(term).key in _DATED and any(words.scan("(?:19|20)[0-9]{2}")))


def _read_spending(reading: Reading) -> None:
    words, money = reading.words, money_columns(reading.table)
    for hit in words.scan(r"NAME(?= (?:the )?(?:most|least)(?: \?|$| in))"):
        # Who "paid the most" is judged by the amount, though it is also a status.
        if (verb := hit.terms()[0]).key == "paid" and verb.values and money:
            words.insert(words.index(verb), column_term(verb.text, *money))
    for hit in words.scan("spent|spend|spends|spending|spenders?|paid|how much", spelled=True):
        term = hit.terms()[-1]
        if term.named or (hit[0] == "paid" and not words.has(("much", "most", "least"))):
            continue
        if any((is_quantity(reading, t) and t.named) or t.meaning for t in words.free()):
            use(*hit.terms())
        elif money and (hit[0] != "how much" or not words.has(SELLING)):
            put(words, hit, column_term(hit[0], *money))


def _keep_figures(reading: Reading) -> None:
    """In "more than 2000" no year is meant, unless the data has that year."""
    years = [range(axis.first.year, axis.last.year + 1) for axis in reading.table.times]
    for hit in reading.words.scan(comparisons.BOUNDS):
        figures = [term for term in hit.terms() if re.fullmatch(r"(19|20)\d\d", term.key)]
        if not any(int(term.key) in span for term in figures for span in years):
            for term in figures:
                term.key += ".0"


def _read_mentions(reading: Reading) -> None:
    """Reads "that mention printer" as a search of the free text."""
    words = reading.words
    texts = [name for name, column in reading.table.own_columns.items() if column.role == "text"]
    for hit in words.scan(r"mention(?:s|ing|ed)?(?: the word| an?)? \S+", spelled=True):
        sought = hit.terms()[-1].text
        if len(texts) == 1 and not re.search(r"[%_]", sought):
            test = exp.ILike(this=trees.column(texts[0]), expression=trees.literal(f"%{sought}%"))
            reading.note("read_as", word=f"mention {sought}", meaning=labels.in_words(test))
            put(words, hit, Term(sought, squash(sought), "word", meaning=test, named=True))


def _add_namesakes(reading: Reading, term: Term) -> None:
    """An album may be called what its artist is, and then either may be meant."""
    table = reading.table
    holders = [table.columns[name] for name, _ in term.values]
    if not holders or any(c.reach or 2 * c.distinct < table.rows for c in holders):
        return
    value = term.values[0][1]
    for name, column in table.columns.items():
        test = trees.one_of(trees.column(name), [value])
        if column.names_rows and column.type == "text" and reading.has_rows(test):
            term.values += ((name, value),)
