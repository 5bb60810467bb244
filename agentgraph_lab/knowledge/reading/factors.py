"""Reads which way a link runs, as in "does distance affect delay?", and the factors named."""

import re

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.spans import is_finer
from agentgraph_lab.knowledge.reading.words import Term, either, singular, use
from agentgraph_lab.knowledge.schema import Table

# Signs that stand in for the words of a link: the factor is before it, after it, or on either side.
BEFORE, AFTER, EITHER = "⇒", "⇐", "⇔"
_ACTS = r"(?:(?:driv|influenc|determin)(?:es?|ing)|(?:affect|impact|predict)(?:s|ing)?|leads? to)"
# Only after "does": "what explains it?" is about a change.
_SWAYS = r"(?:explain|hurt|harm|help|bring|make (?:an?|any|much) difference (?:to|for|in))"
_LINKED = r"(?:associated|correlated|correlates?|related|linked|connected|tied)"
_STRONGLY = r"(?:(?:most|best|more|strongly|closely|positively|negatively|really) )*"
_THINGS = r"(?:factors?|columns?|variables?|features?|things?|else)"
_GOES = rf"(?:{_LINKED} (?:with|to)|go(?:es)? with)"
_CHIEF = r"(?:(?:key|main|top|biggest|strongest|best|risk) )*"
_ROLES = r"(?:drivers|predictors?|correlates|determinants)"
_OPEN = rf"\b(?:what|which)(?:['’]s)?(?: (?:other )?{_THINGS})?"
_NOUN = r"(?:relationship|relation|correlation|association|link|connection)"
_WHO = rf"(?:who|(?:which|what) (?:\w+ of )?{either(english.PEOPLE | english.ROW_NOUNS)}s?)\b"
MOVES_WITH = (
    r"^\W*do(?:es)? (.+?) (?:go up|go down|rise|fall|grow|increase|decrease) with\b(?! time)"
)
_LINKS = {
    rf"{_OPEN}(?: is| are)? {_STRONGLY}(?:{_ACTS}|{_GOES}|matters?(?: most)? (?:for|to))\b": "",
    rf"\b{_CHIEF}(?:{_ROLES} (?:of|for)|factors (?:of|for|behind|in))\b": "",
    r"^\W*what causes\b(?!.*\bto\b)": "",
    # What sets apart the rows to which something happens.
    r"^\W*(?:what makes|what causes|why do(?:es)?) (.+?) (?:to )?(?:get|be|end up) (\w+ed)\b": (
        r"\2 rate \1"
    ),
    rf"^\W*{_WHO}(.*) (?:is|are) (?:most|more|least) likely to(?: be| get)?\b": r"\1",
    r"\bhow sensitive (?:is|are) (.+?) to\b": rf"\1 {AFTER}",
    r"\b(?:how )?do(?:es)? (.+?) vary with\b(?! time)": rf"\1 {AFTER}",
    MOVES_WITH: rf"\1 {AFTER}",
    r"^\W*do(?:es)? (?:an? )?(\w+er .+?) mean (?:an? )?(?=\w+er |more |less )": rf"\1 {BEFORE}",
    r"\bwhat does (.+) depend on\b": r"\1",
    r"^(\w+(?: \w+)?) (?<!by )(?<!many )(?:drivers|predictors)\W*$": r"\1",
    rf"\b{_NOUN} between (.+?) and\b": rf"\1 {EITHER}",
    rf"\b(?:is|are) (.+) and (.+?) {_STRONGLY}{_LINKED}\b(?! (?:with|to))": rf"\1 {EITHER} \2",
    r"\b(?:effect|impact|influence) of (.+?) on\b": rf"\1 {BEFORE}",
    r"\bha(?:ve|s) (?:an?|any) (?:effect|impact|influence) on\b": BEFORE,
    r"\b(?:depends? (?:on|upon)|(?:affected|influenced|driven|predicted) by)\b": AFTER,
    rf"\b{_STRONGLY}{_GOES}\b": EITHER,
    rf"\b((?:do|does|did|can) .+?) (?:{_ACTS}|matters? (?:for|to))\b(?= \w)": rf"\1 {BEFORE}",
    rf"^\W*(do(?:es)? .+?) {_SWAYS}\b(?= \w)": rf"\1 {BEFORE}",
}
_DEGREES = r"(?:very )?(?:long|short|big|large|small|high|low)(?:er|r|ger)?"
_SIZES = english.among("size amount length level average")
_CYCLES: dict[str, type[trees.Tree]] = {
    r"hours? of (?:the )?day|time of (?:the )?day|hour": exp.Hour,
    r"days? of (?:the )?week|weekday|weekends?": exp.Dayname,
    r"month|time of (?:the )?year|seasons?": exp.Monthname,
}


def marked(question: str) -> str | None:
    """The question with a sign for its link, or without its opening; `None` if it has neither."""
    for pattern, plain in _LINKS.items():
        text, count = re.subn(pattern, f" {plain} ", question, count=1, flags=re.IGNORECASE)
        if count:
            return text
    return None


def without_degrees(question: str, values: set[str]) -> str:
    """Both ends of the metric are reported, so "long delays" asks about delays."""

    def kept(match: re.Match[str]) -> str:
        return match[0] if match[1].lower() in values else ""

    return re.sub(rf"(?<![\w-])({_DEGREES}) (?!than\b)", kept, question, flags=re.IGNORECASE)


def take_factors(reading: Reading) -> list[trees.Tree]:
    words = reading.words
    sign = next((term for term in words if term.text in (BEFORE, AFTER, EITHER)), None)
    if sign is None:
        return []
    place = words.index(sign)
    left, right = words[:place], words[place + 1 :]
    after = sign.text == AFTER or (
        sign.text == EITHER and _as_metric(reading, left) >= _as_metric(reading, right)
    )
    return read_factors(reading, right if after else left)


def _as_metric(reading: Reading, terms: list[Term]) -> int:
    """How well one side would serve as the metric: an outcome best, then a quantity."""
    term = next((t for t in terms if t.unknown or (t.named and not t.rows)), None)
    if term is None:
        return 0
    columns = [reading.table.columns[name] for name in term.columns]
    outcome = singular(term.key) in english.STATES | english.RATE_NOUNS
    if term.label or outcome:
        return 3
    flag = any(names.true_value(column) is not None for column in columns)
    return 2 if any(map(names.is_quantity, columns)) else int(flag)


def read_factors(reading: Reading, terms: list[Term]) -> list[trees.Tree]:
    """The first name among the terms, and those listed with it."""
    words, found = reading.words, list[trees.Tree]()
    for term in terms:
        if term.used or term.key in (",", "and", "or"):
            continue
        following = words.after(term)
        qualifies = term.rows and not following.used and bool(following.columns)
        tree = None if qualifies else _factor(reading, term)
        if tree is not None:
            found.append(tree)
            use(term, *[following] * (following.key in _SIZES or following.rows))
        elif found and term.key not in english.ARTICLES:
            break
    return found


def _cycle(table: Table, part: type[trees.Tree]) -> trees.Tree | None:
    """The table's own column for it, or else that part of the first time that is fine enough."""
    unit = "hour" if part is exp.Hour else "weekday" if part is exp.Dayname else "month"
    if own := trees.spelled(unit, table):
        return trees.column(own)
    fine = (axis for axis in table.times if not is_finer(unit.removeprefix("week"), axis.grain))
    return next((part(this=trees.trusted(axis.sql)) for axis in fine), None)


def _factor(reading: Reading, term: Term) -> trees.Tree | None:
    table = reading.table
    for pattern, part in _CYCLES.items():
        hits = (h for h in reading.words.scan(pattern, spelled=True) if h.terms()[0] is term)
        if (hit := next(hits, None)) and (tree := _cycle(table, part)):
            hit.take()
            return tree
    if term.meaning is not None and not trees.is_aggregate(term.meaning):
        return term.meaning
    if term.columns and (term.named or term.key in map(str.lower, term.columns)):
        return trees.column(reading.column(term).name)
    if term.values:
        name, value = term.values[0]
        return trees.one_of(trees.column(name), [value])
    if term.unknown:
        usable = [c.name for c in table.columns.values() if c.role in ("measure", "dimension")]
        choices = list(dict.fromkeys([*trees.nearest(term.text, usable), *usable]))[:16]
        text = say("drivers.ask.factor", word=term.text)
        place = reading.choose(f"factor:{term.key}", text, choices, "unanswerable")
        return trees.column(choices[place or 0]) if choices else None
    return None
