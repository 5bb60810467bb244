"""Rewrites turns of phrase into the plain words that the other readers know."""

from sqlglot import exp

from agentgraph_lab.knowledge.reading import glossary, labels, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.people import tag_people
from agentgraph_lab.knowledge.reading.words import (
    NUMBER,
    Term,
    Words,
    either,
    joined,
    put,
    singular,
    split,
)
from agentgraph_lab.knowledge.schema import Column

_MOVE = either(english.CHANGES | {"get", "getting", "go", "going"})
_BECOME = r"(?:(?:go|goes|going|gone|went|turns?|turned|turning) )"
# A pattern, and what stands in its place.
_PLAIN = {
    rf"(?:start(?:s|ed|ing)?|beg[iau]n(?:s|ning)?|continue[sd]?)(?: to)?(?= {_MOVE})": "",
    rf"{_BECOME}negative|negative(?! NAME)(?= (?:in|on|last|this|for|since|\?)|$)": "down",
    rf"{_BECOME}positive|shoot up|shot up|picks? up|picked up|blow up|blew up": "up",
    r"through the roof|take off|took off|creep up|crept up|creeping up": "up",
    r"off a cliff|dry up|dried up|taper(?:ed)? off|tail(?:ed)? off": "down",
    r"(?:takes?|took|taken) a (?:hit|dive)": "fell",
    rf"(?<!\S )(?=when )when(?= did .*{_MOVE})": "why",
    r"aged(?= (?:over|under|above|below|between))|years? old|years of age": "",
    r"signed up": "signup",
    r"(?<=below )zero|(?<=above )zero|(?<=under )zero|(?<=than )zero": "0",
    r"noon|midday": "12pm",
    r"(?<=before )midnight|(?<=and )midnight|(?<=to )midnight": "12am",
    r"older than(?= [0-9])": "age over",
    r"younger than(?= [0-9])": "age under",
}
_LOSS = (
    r"(?:lose|loses|losing|lost) (?:so much |more )?money"
    r"|(?:make|made|making|run|ran) (?:at )?a loss"
    r"|(?:in|into) the red|unprofitable|loss (?:- )?making"
)
_OPEN_RANGE = (
    rf"(?:aged )?(?P<figure>{NUMBER}(?: NAME(?= or more))?) "
    r"(?:\+(?! [0-9])|(?:and|or) (?:over|above|older|more))"
)
_AGE_BAND = r"(?P<side>over|under) (?:- )?(?P<figure>[0-9]{1,2})s"
_HTTP = (
    r"(?:http )?(?:(?P<class>[1-5])xxs?|(?P<code>[45][0-9]{2})(?:s|(?= errors?))"
    r"|(?P<side>server|client)(?= errors?))(?: errors?| responses?)?"
    r"|(?:http )?(?P<bad>errors?|failures?|failed)|(?P<good>success|successful)"
)
# Words that only say what kind of quantity the word before them is.
_KINDS = english.among("time duration length score rating level")
_TAKING = english.among("take takes took taking longer shorter slower faster slow average median")


def rewrite(reading: Reading) -> None:
    words = reading.words
    for pattern, plain in _PLAIN.items():
        for hit in words.scan(pattern, spelled=True):
            put(words, hit, *_ordinary(reading, plain))
    for hit in words.scan(_OPEN_RANGE, spelled=True):
        put(words, hit, *split("at least"), *hit.terms("figure"))
    for hit in words.scan(_AGE_BAND, spelled=True):
        put(words, hit, *_ordinary(reading, f"age {hit['side']} {hit['figure']}"))
    for hit in words.scan(_LOSS, spelled=True):
        columns = glossary.profit_columns(reading.table)
        text = joined(hit.terms()).text if columns else "profit"
        profit = Term(text, "profit", "word", columns=columns, guessed=True, named=bool(columns))
        put(words, hit, profit, Term(joined(hit.terms()).text, "fell", "word"))
    tag_people(reading)
    _count_days(reading)
    _name_years_of_study(reading)
    _read_shares_of(reading)
    _unname_week_edges(words)
    _read_http_statuses(reading)
    _read_active_people(reading)
    _absorb_neighbours(reading)


def _ordinary(reading: Reading, text: str) -> Words:
    terms = split(text)
    for term in terms:
        if term.key == "age":
            term.columns = names.ages(reading.table)
            term.named = bool(term.columns)
    return terms


def _count_days(reading: Reading) -> None:
    """Where each row is one day, "rainy days" are rows."""
    table = reading.table
    daily = [axis.columns[0] for axis in table.times[:1] if axis.grain == "day"]
    if daily and table.columns[daily[0]].distinct == table.rows:
        for hit in reading.words.scan("(?:many|of|NAME) days(?! ago| to| between| from)"):
            days = hit.terms()[-1]
            days.rows = days.named = not days.columns


def _name_years_of_study(reading: Reading) -> None:
    """No date is meant by "year 9", where a column such as year_group holds a 9."""
    for hit in reading.words.scan("year [0-9]{1,2}"):
        year, figure = hit.terms()
        if found := tuple(
            name
            for name, column in reading.table.columns.items()
            if "year" in names.parts(name) and names.is_numeric(column)
            if (column.minimum or 0) <= int(figure.key) <= (column.maximum or 0) < 100
        ):
            year.columns, year.named, year.guessed = found, True, True
            put(reading.words, hit, year, *split("="), figure)


def _read_shares_of(reading: Reading) -> None:
    """One quantity "as a percentage of" another is their ratio."""
    quantities = set(names.quantities(reading.table))
    for hit in reading.words.scan(
        rf"NAME as (?:a )?(?:{either(english.RATES)}|%) of (?:\S+ )??NAME"
    ):
        top, *between, bottom = hit.terms()
        plain = between[-1].key in ("of", "the", "total")
        if plain and quantities & set(top.columns) and quantities & set(bottom.columns):
            put(reading.words, hit, *split("ratio of"), top, *split("to"), bottom)


def _unname_week_edges(words: Words) -> None:
    """In "the week ending 9 June" the words are part of a date, though a column has that name."""
    edges = {f"week{edge}" for edge in ("ending", "ended", "starting", "beginning", "commencing")}
    for term in list(words):
        following = words.after(term, ("on", "the"))
        dated = following.key[:1].isdigit() or following.key in english.CALENDAR
        if term.key in edges and dated:
            place = words.index(term)
            words[place : place + 1] = split(f"week {term.key.removeprefix('week')}")
    for hit in words.scan("week (?:ending|ended)", spelled=True):
        put(words, hit, *split("week ending"))


def _is_http_status(column: Column) -> bool:
    codes = [str(value).removesuffix(".0") for value in column.values]
    named = names.stems(column.name) & {"status", "code", "http", "response"}
    valid = all(code.isdecimal() and int(code) < 600 for code in codes)
    return bool(named) and column.is_listed and "200" in codes and valid


def _read_http_statuses(reading: Reading) -> None:
    words = reading.words
    column = next(filter(_is_http_status, reading.table.columns.values()), None)
    if column is None:
        return
    marked = any(names.stems(name) & {"error", "failure"} for name in reading.table.columns)
    for hit in words.scan(_HTTP, spelled=True):
        if marked and hit["bad"]:
            continue
        status = trees.column(column.name)
        status = status if names.is_numeric(column) else exp.cast(status, "INT")
        first = int(hit["class"] or (4 if hit["side"] == "client" else 5)) * 100
        test: trees.Tree
        if hit["code"]:
            test = trees.one_of(status, [int(hit["code"])])
        elif hit["good"]:
            test = exp.LT(this=status, expression=trees.literal(400))
        else:
            test = exp.Between(
                this=status, low=trees.literal(first), high=trees.literal(first + 99)
            )
        text = joined(hit.terms()).text
        reading.note("read_as", word=text, meaning=labels.in_words(test))
        put(words, hit, Term(text, text.lower(), "word", meaning=test, named=True))


def _absorb_neighbours(reading: Reading) -> None:
    """Makes one name of "wait times" or "guest rating", where one of the words is the column."""
    words, columns = reading.words, reading.table.columns
    for term in list(words):
        quantities = [name for name in term.columns if names.is_quantity(columns[name])]
        if not (term.named and quantities) or term not in words:
            continue
        before, after = words.before(term, ()), words.after(term)
        factor = words.after(after)
        multiplies = after.key == "times" and (factor.named or factor.kind == "number")
        other = after.values or (after.named and not (after.guessed or after.columns == ()))
        averaged = not any(map(names.adds_up, quantities))
        if singular(after.key) in _KINDS and not (multiplies or other):
            words.remove(after)
        elif singular(after.key) == "size" and after.unknown:
            # "Order size" is an average, but "which order size" asks for one of them.
            picked = before.key in ("which", "by", "per", "each", "common")
            place = words.index(after)
            words[place : place + 1] = [] if picked else split(" average")
        elif term.rows and averaged and term.text not in columns and not words.has(_TAKING):
            # "Deliveries" are the rows, though delivery_days has a name like theirs.
            term.columns = ()
        ids = all(names.is_identifier(columns[name]) for name in before.columns)
        whose = averaged and before.key in english.PEOPLE and ids and not before.values
        advertised = any(names.stems(name) & {"click", "impression"} for name in columns)
        if whose or (advertised and before.unknown and before.key in ("ad", "advertising")):
            words.remove(before)


def _read_active_people(reading: Reading) -> None:
    """In a log of what people did, the active ones are those who appear in it."""
    words, table = reading.words, reading.table
    for hit in words.scan(r"(?P<daily>daily )?active(?= \S)|dau", spelled=True):
        if hit[0] == "dau":
            fit, found = names.match_names(["user"], table.columns)
            people = Term("users", "users", "word", columns=found if fit else (), named=True)
        else:
            people = words.after(hit.terms()[-1])
        ids = [table.columns[name] for name in people.columns]
        marked = any(names.stems(name) & {"status", "state", "active"} for name in table.columns)
        if marked or not ids or not all(map(names.is_identifier, ids)):
            continue
        reading.note("active", column=ids[0].name)
        daily = split("average daily") if hit["daily"] or hit[0] == "dau" else Words()
        put(words, hit, *daily, *[people] * (hit[0] == "dau"))
