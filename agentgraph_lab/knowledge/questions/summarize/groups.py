"""Reads what a summary is grouped by: "by store", "which month", "for each region"."""

from dataclasses import dataclass, replace

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.measuring.dimensions import requested_dimension
from agentgraph_lab.knowledge.questions.summarize.phrasing import is_quantity
from agentgraph_lab.knowledge.reading import labels, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading
from agentgraph_lab.knowledge.reading.parsing import Parsed
from agentgraph_lab.knowledge.reading.spans import is_finer
from agentgraph_lab.knowledge.reading.words import Term, is_plural, put, root, singular, use
from agentgraph_lab.knowledge.schema import TimeAxis

UNITS = ("day", "week", "month", "quarter", "year")
_ADVERBS = dict(zip(("daily", "weekly", "monthly", "quarterly", "yearly"), UNITS, strict=True))
_ADVERBS |= {"annual": "year", "annually": "year", "hourly": "hour"}
_CYCLES = {
    "hour": r"(?:hours?|times?) of (?:the )?day",
    "weekday": r"days? of (?:the )?week",
    "monthofyear": r"months? of (?:the )?year|calendar months?",
    "dayofmonth": r"days? of (?:the )?month",
}
_PARTS: dict[str, type[trees.Tree]] = {
    "hour": exp.Hour,
    "weekday": exp.Dayname,
    "monthofyear": exp.Month,
    "dayofmonth": exp.Day,
}
_TIMES = frozenset((*UNITS, *_CYCLES, "date"))
# Nouns that only say what kind of thing the word before them names.
_KINDS = english.among("airport level name code band bracket bucket")
_PERSONS = english.PEOPLE | english.among(
    "by from to owner agent assignee caller manager author name"
)


@dataclass(frozen=True)
class Split:
    """A column, or a unit of the time axis, which is known only later."""

    tree: trees.Tree | None = None
    unit: str = ""

    def on(self, reading: Reading, axis: TimeAxis | None) -> trees.Tree | None:
        if self.tree is not None:
            return self.tree
        own = trees.spelled(self.unit, reading.table)
        if own in reading.table.own_columns and own and (axis is None or self.unit not in UNITS):
            return trees.column(own)
        if axis is None:
            text = say("reading.no_time", table=reading.table.name)
            reading.ask("time", text, (), "unanswerable")
            return None
        finest = self.unit if self.unit in (*UNITS, "hour") else "day"
        if is_finer("month" if self.unit == "monthofyear" else finest, axis.grain):
            text = say("reading.finer_than_grain", period=self.unit, grain=axis.grain)
            reading.ask("grain", text, (), "unanswerable")
        time = trees.trusted(axis.sql)
        if self.unit in _PARTS:
            return _PARTS[self.unit](this=time)
        return exp.TimestampTrunc(this=time, unit=exp.var(self.unit.upper()))


def shorten_cycles(reading: Reading) -> None:
    for key, pattern in _CYCLES.items():
        plain = type(reading.words)(replace(t, named=False) for t in reading.words)
        for hit in reversed(list(plain.scan(pattern))):
            start = plain.index(hit.terms()[0])
            reading.words[start : start + len(hit.terms())] = [Term(key, "weekday", "word")]
            reading.words[start].key = key
            reading.words[start].named = key not in english.KNOWN


def is_time(term: Term) -> bool:
    return singular(term.key) in _TIMES and not term.values and not term.used


def can_group(reading: Reading, term: Term) -> bool:
    """Whether the term names something that rows have in common, and not the rows themselves."""
    if term.used or term.meaning:
        return False
    columns = [reading.table.columns[name] for name in term.columns]
    found = [c for c in columns if c.role != "measure" or not names.is_quantity(c)]
    return is_time(term) or (bool(found) and not term.rows and (term.named or not term.values))


def take(reading: Reading, term: Term) -> Split:
    """Uses up a term that stands where a group is expected, and asks if it names none."""
    words, table = reading.words, reading.table
    following = words.after(term)
    if singular(following.key) in _KINDS and not following.named:
        use(following)
    timed = is_time(term)
    if _is_time_column(reading, term):
        # The term stays, to choose the time axis.
        return Split(unit="day")
    use(term)
    if timed:
        return Split(unit=singular(term.key).replace("date", "day"))
    if not term.columns:
        return _asked(reading, term, _labels(reading, term))
    column = reading.column(
        term, lambda c: c.names_rows, lambda c: c.role == "dimension", lambda c: c.role != "measure"
    )
    if column.role == "measure":
        return Split(
            trees.trusted(requested_dimension(column.name, table).expression.sql("duckdb"))
        )
    return Split(trees.column(column.name))


def _labels(reading: Reading, term: Term) -> list[str]:
    found = [c.name for c in reading.table.columns.values() if c.role == "dimension"]
    people = _people(reading) if singular(term.key) in _PERSONS else []
    return list(dict.fromkeys([*people, *trees.nearest(term.text, found), *found]))


def _people(reading: Reading) -> list[str]:
    columns = reading.table.columns.values()
    return [
        c.name
        for c in columns
        if c.role == "dimension"
        if (said := names.stems(c.name)) & _PERSONS or _is_occupation(said)
    ]


def _is_occupation(stems: set[str]) -> bool:
    """`nurse` and `nurse_id` name one, and `nurse_grade` does not."""
    return bool(spoken := stems - english.SILENT_PARTS) and spoken <= english.OCCUPATIONS


def who_means_rows(reading: Reading) -> bool:
    """Whether each row is a person, and no word leads to another, such as their manager."""
    table = reading.table
    nouns = {singular(labels.thing_noun(table)), *map(singular, names.parts(table.name)[-1:])}
    others = {root(names.parts(name)[0]) for name in _people(reading) if name in table.own_columns}
    named = any(root(term.key) in others or term.rows for term in reading.words)
    return bool(nouns & english.PEOPLE) and not named


def _asked(reading: Reading, term: Term, options: list[str]) -> Split:
    options, key = options[:MOST_CHOICES], f"dimension:{term.text.casefold()}"
    if typed := trees.spelled(reading.replies.get(key, ""), reading.table):
        return Split(trees.column(typed))
    message = "reading.unknown_dimension" if term.unknown or term.used else "summary.which_group"
    if term.key in ("who", "where"):
        message = "summary.which_group"
    place = reading.choose(key, say(message, word=term.text), options, "unanswerable")
    return Split(
        trees.column(options[place or 0] if options else next(iter(reading.table.columns)))
    )


def take_who(reading: Reading, who: Term) -> Split:
    """Reads "who closed the most" as closed_by."""
    people = _people(reading)
    use(who)
    for term in reading.words.free():
        fitting = [
            n for n in people if n in term.columns or root(term.key) == root(names.parts(n)[0])
        ]
        if len(fitting) == 1 and not term.rows and (term.named or term.unknown):
            use(term)
            people = fitting
            break
    if len(people) != 1:
        return _asked(reading, who, people or _labels(reading, who))
    reading.note("read_as", word=who.text, meaning=people[0])
    return Split(trees.column(people[0]))


def take_list(reading: Reading, first: Term) -> list[Split]:
    """Reads "region and store"."""
    words, found, term = reading.words, [], first
    while True:
        found.append(take(reading, term))
        found += _telling_apart(reading, found[-1]) or _naming(reading, found[-1], term)
        link = words.after(term)
        link = words.after(link) if link.used and link in words else link
        term = words.after(link, ("and", "by", "per", "each", "the"))
        if link.key not in (",", "and", "/", "-") or not can_group(reading, term):
            return found
        if words.after(term).values or words.after(term).kind == "number":
            return found
        use(link)


def take_splits(reading: Reading, ranked: bool) -> list[Split]:
    """The groups after "by", "per" and "each". In a ranking, "by" leads to the metric instead."""
    words, found = reading.words, []
    for opener in words.free():
        if (
            opener.used
            or opener.named
            or opener.key not in ("by", "per", "each", "every", "across")
        ):
            continue
        term = words.after(opener, ("the", "each", "all", "distinct", "our", "their"))
        counted = words.after(term, ("of",))
        if term.key == "number" and not (ranked or counted.rows) and is_quantity(reading, counted):
            # "By number of cylinders".
            use(term)
            term = counted
        following = words.after(term)
        if is_time(following) and _is_time_column(reading, term):
            # "By closed month": the first word chooses the time axis.
            term = following
        elif set(term.columns) & {name for name, _ in following.values}:
            continue
        if ranked and following.key in english.RATES and not following.named:
            continue
        measured = is_quantity(reading, term) and not is_time(term)
        lower = term.unknown and term.text.islower() and opener.key != "per" and not ranked
        banded = measured and opener.key == "by" and not ranked and term.named
        if not ((can_group(reading, term) and not (measured and ranked)) or lower or banded):
            continue
        if opener.key == "per" and _divides(reading, term, ranked):
            continue
        use(opener, *(t for t in words.between(opener, term) if t.key == "each"))
        found += take_list(reading, term)
    for term in words.free():
        averaged = words.before(term).key in ("average", "avg", "mean")
        if term.key in _ADVERBS and not term.named and not averaged:
            use(term)
            found.insert(0, Split(unit=_ADVERBS[term.key]))
    for hit in words.scan("over time"):
        put(words, hit)
        found.append(Split(unit="month"))
    return found


def counted_apart(reading: Reading, parsed: Parsed) -> list[trees.Tree]:
    """In "how many men and women" each is counted."""
    words = reading.words
    return [
        condition.tree.this.copy()
        for condition in (*parsed.conditions, *parsed.metric.states)
        if isinstance(condition.tree, exp.In) and not condition.excluded
        if words.before(condition.terms[-1]).key == "and"
        if words.before(condition.terms[0], ("of",)).key == "number"
    ]


def _is_time_column(reading: Reading, term: Term) -> bool:
    columns = [reading.table.columns[name] for name in term.columns]
    return bool(columns) and not is_time(term) and all(c.role == "time" for c in columns)


def _divides(reading: Reading, term: Term, ranked: bool) -> bool:
    """Whether "per" makes a ratio, as in "average orders per day", and not a split."""
    words, table = reading.words, reading.table
    if ranked or words.has(("by", "each")):
        return True
    if not words.has(("average", "avg", "mean", "median", "typical")):
        return False
    measured = [t for t in words.free() if is_quantity(reading, t) and t is not term]
    if not measured:
        return not any(t.meaning for t in words) and not words.has(("time", "long"))
    columns = [name for t in measured for name in t.columns]
    things = singular(term.key) in english.PEOPLE or any(
        names.is_identifier(table.columns[name]) for name in term.columns
    )
    if not all(map(names.adds_up, columns)) or not (things or is_time(term)):
        return False
    flows = english.among("revenue sale spend spending spent income profit")
    if any(singular(t.key) in flows or is_plural(t.key) for t in measured):
        return True
    word = singular(term.text)
    choices = [f"the total divided by the number of {word}s", f"the average for each {word}"]
    return not reading.choose(f"per:{term.key}", say("summary.which_per", word=word), choices)


def _telling_apart(reading: Reading, split: Split) -> list[Split]:
    """The key of a joined table, if two of its rows have the same name."""
    table = reading.table
    label = table.columns[split.tree.name] if isinstance(split.tree, exp.Column) else None
    if not (label and label.names_rows and label.reach):
        return []
    *before, last = label.reach.path
    key = table.column_named(last.join.columns[0], before[-1].alias if before else "")
    if key is None or len(last.join.columns) > 1:
        return []
    counts = (trees.count_distinct(trees.column(c.name)) for c in (label, key))
    named = trees.opposite(trees.is_missing(trees.column(label.name)))
    named_apart, keys = reading.query(trees.select(table, *counts).where(named)).iloc[0]
    return [Split(trees.column(key.name))] if named_apart < keys else []


def _naming(reading: Reading, split: Split, term: Term) -> list[Split]:
    """The name beside the key, for "playlist" where names repeat too often to stand alone."""
    key = split.tree.name if isinstance(split.tree, exp.Column) else None
    return [
        Split(trees.column(column.name))
        for column in reading.table.columns.values()
        if (reach := column.reach) and reach.column.lower() in ("name", "title")
        if len(reach.path) == 1 and tuple(reach.path[0].join.columns) == (key,)
        if names.names_table([term.key], reach.table)
    ][:1]
