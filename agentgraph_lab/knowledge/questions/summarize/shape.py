"""Reads the form of the answer: a figure, groups, a ranking, rows or a description.

It uses up its own words, and leaves the metric, the filters and the period to the usual readers.
"""

from dataclasses import dataclass, field
from typing import Literal

from agentgraph_lab.knowledge.questions.summarize import cues, groups
from agentgraph_lab.knowledge.questions.summarize.groups import Split
from agentgraph_lab.knowledge.questions.summarize.phrasing import is_quantity
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.conditions import is_flag
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.words import (
    Term,
    Words,
    either,
    is_plural,
    is_state,
    put,
    singular,
    split,
    squash,
    use,
)

View = Literal["metric", "columns", "describe", "unusual"]

_LATEST = english.among("latest newest recent last")
_EARLIEST = english.among("earliest oldest first")
_JUDGED = english.among("best worst")
_FREQUENT = english.among("common commonly popular frequent frequently often used active visited")
COUNTING = english.among("busiest quietest commonest rarest fewest") | _FREQUENT
_DEFAULT_LIMIT = 10
_STATISTIC = either(english.AGGREGATES - {"distinct", "unique", "volume", "peak"})


@dataclass
class Shape:
    """`subject` is what the question asks for: "store" in "which store, for each region".

    `adjective` is the word that ranks. `picked` are the columns that a description is about.
    """

    view: View | None = None
    subject: list[Split] = field(default_factory=list)
    splits: list[Split] = field(default_factory=list)
    order: str | None = None
    limit: int | None = None
    adjective: str = ""
    picked: list[str] = field(default_factory=list)
    # A whole question, which keeps nothing of an earlier one's form.
    complete: bool = False


def read_shape(reading: Reading, follows_ranking: bool) -> Shape:
    words, shape = reading.words, Shape()
    groups.shorten_cycles(reading)
    if _read_description(reading, shape):
        return shape
    shape.complete = any(words.scan("^(?:how m(?:any|uch)|what (?:is|was|are|were)|which|list)"))
    for hit in words.scan("how many"):
        put(words, hit, *split("number of"))
    _settle_who(reading)
    ranking = _ranking_word(reading)
    noun = _subject_noun(reading, ranking)
    if noun is not None and noun.key == "who":
        shape.subject = [groups.take_who(reading, noun)]
    elif noun is not None and noun.rows:
        shape.view = "columns"
        use(noun)
    elif noun is not None:
        shape.subject = groups.take_list(reading, noun)
    ranks = noun is not None or follows_ranking
    words.take("list")
    _read_count(reading, shape, noun, ranking)
    sorting = words.take(r"rank|(?:ranked|sort|sorted)(?: by)?")
    shape.splits = groups.take_splits(reading, ranked=bool(ranks and (ranking or sorting)))
    if ranking or sorting:
        # What is left of "by" leads to the metric.
        words.take("by(?= (?:the |their )?NAME(?! NAME)| total)")
    if ranking:
        _read_ranking(reading, shape, ranking, noun, ranks)
    elif sorting:
        shape.order = "highest"
    if direction := next(words.scan("(?:in )?(a|de)scending(?: order)?", spelled=True), None):
        direction.take()
        shape.order = "lowest" if direction[1] == "a" else "highest"
    return shape


def _read_description(reading: Reading, shape: Shape) -> bool:
    words = reading.words
    cue = list(words.scan(cues.UNUSUAL, spelled=True))
    shape.view = "unusual" if cue else None
    if not cue:
        cue = list(words.scan(cues.DESCRIBE, spelled=True))
        loose = list(words.scan("summari[sz]e|summary|distribution|distributed|spread", True))
        named = [t for t in words if t.named and t.columns and not (t.rows or t.values)]
        measured = all(is_quantity(reading, term) for term in named)
        if words.has(("by", "per", "each", "across")) or not (cue or (loose and measured)):
            for hit in loose:
                put(words, hit, *split("" if words.has(("by", "across")) else "by"))
                if (link := next(words.scan("by of"), None)) is not None:
                    put(words, link, *split("by"))
            return False
        shape.view, cue = "describe", cue + loose
    for hit in cue:
        hit.take()
    vague = (
        "anything|something|queue|backlog|log|file|frame|dataframe|looks?|seems?|patterns?|going"
        "|distribution|find|identify|highlight|spot|detect|values|most|columns?|quick|short"
    )
    for hit in words.scan(vague, spelled=True):
        hit.take()
    for term in words.free():
        tested = words.after(term).values or words.after(term).kind == "number"
        if term.rows:
            use(term)
        elif term.named and term.columns and not (term.values or tested):
            shape.picked += term.columns
            use(term)
    return True


def _ranking_word(reading: Reading) -> Term | None:
    words = reading.words
    for term in words.free():
        before, after = words.before(term, ()), words.after(term)
        if term.named or (before.key == "at" and term.key in ("least", "most")):
            continue
        if term.key == "most" and after.key == "recent":
            use(term)
        elif term.key in english.GREATEST | english.SMALLEST | _JUDGED:
            listed = words.after(term).key in ("and", ",") or before.key in ("and", ",")
            if not (listed and any(words.scan(f"{_STATISTIC} (?:and|,) (?:the )?{_STATISTIC}"))):
                return term
        elif term.key in _LATEST | _EARLIEST:
            noun = words.after(after) if _number(after) else after
            while noun.named and not noun.rows and (noun.values or is_state(noun.key)):
                noun = words.after(noun)
            # "Who was hired last?" ends with the word.
            dated = words.before(term).named and after.key in ("", "?")
            if dated or (noun.rows and not groups.is_time(noun)):
                return term
    return None


def _number(term: Term) -> int | None:
    if term.key in english.COUNTS and not term.named:
        return english.COUNTS.index(term.key) + 1
    return int(term.key) if term.key.isdecimal() and 0 < int(term.key) <= 1000 else None


def _subject_noun(reading: Reading, ranking: Term | None) -> Term | None:
    """The noun that "which", "list" or "top 5" leads to."""
    words = reading.words
    passed = english.among("the all our me us of is are was were distinct unique possible a every")
    passed |= {"sold"} | english.GREATEST | english.SMALLEST | _JUDGED | _LATEST | _EARLIEST
    for hit in words.scan(r"(?:values|kinds|types)(?: (?:of|does|do|in|for|are|can|the))+", True):
        if groups.can_group(reading, noun := words.after(hit.terms()[-1])) or noun.columns:
            hit.take()
            words.take("distinct|unique" if not words.has(("number",)) else "$^")
            return None if words.has(("number",)) else noun
    openers = ("which", "what", "whats", "list", "show", "rank", "give", "find", "name", "who")
    for opener in [t for t in words.free() if (t.key in openers and not t.named) or t is ranking]:
        if opener is ranking and opener.key in ("max", "maximum", "min", "minimum"):
            continue
        if opener is ranking and words.before(opener).key in ("has", "have", "had"):
            continue
        if opener.key == "who":
            # In "customers who" it only joins two parts of the question.
            if not words.before(opener).named:
                return opener
            continue
        term, skipped = words.after(opener), []
        while term in words and _is_modifier(reading, term, passed, ranking):
            skipped.append(term)
            term = words.after(term)
        direct = opener.key == "which" or (opener.key == "what" and not skipped)
        following = words.after(term)
        describes = following.named and not following.values and bool(following.columns)
        describes = describes and not _is_participle(following)
        describes = describes or following.key in english.AGGREGATES | english.RATES
        # "The attrition rate" is a figure, though attrition is a column to group by.
        if (term.rows and describes and not direct) or _is_rate(following):
            continue
        counted = opener is ranking and opener.key in ("most", "fewest", "least") and not skipped
        things = groups.can_group(reading, term) and (direct or not is_quantity(reading, term))
        # The most common amount is the value with the most rows, and not the highest.
        things = things or (is_quantity(reading, term) and not term.rows and _asks_for_mode(words))
        split_up = not ranking and any(
            words.scan("by|per|each|across|every|daily|weekly|monthly|yearly")
        )
        sorts = words.has(("sorted", "sort", "ranked", "rank"))
        rows = term.rows and (direct or not split_up or sorts) and not _is_amount(reading, term)
        if things and split_up and not (direct or sorts):
            continue
        if not counted and (things or rows or (direct and term.unknown)):
            use(*(t for t in skipped if t.key in ("distinct", "unique", "possible")))
            return term
    return None


def _asks_for_mode(words: Words) -> bool:
    return any(words.scan("(?:most|least) (?:common|frequent|popular)|commonest|rarest", True))


def _settle_who(reading: Reading) -> None:
    """In "who is our best customer" a noun tells what kind of person is asked for."""
    words = reading.words
    ends = english.GREATEST | english.SMALLEST | _JUDGED
    ranked = [words.after(term) for term in words if term.key in ends]
    people = any(term.named and singular(term.key) in english.PEOPLE for term in words)
    if people or any(groups.can_group(reading, t) and not is_quantity(reading, t) for t in ranked):
        for hit in words.scan("^who(?= (?:is|are|was|were|the|our))"):
            hit.terms()[0].key = "what"
    elif groups.who_means_rows(reading):
        for hit in words.scan("^who"):
            put(words, hit, *split("which"), Term("row", "row", "word", rows=True, named=True))


def _is_participle(term: Term) -> bool:
    """As in "tickets resolved in an hour", where the word leads to resolution_hours."""
    return term.key.endswith("ed") and term.key not in map(squash, term.columns)


def _is_rate(term: Term) -> bool:
    return term.key in english.RATES and not term.named


def _is_amount(reading: Reading, term: Term) -> bool:
    return is_quantity(reading, term) and singular(term.key) in ("sale", "revenue")


def _is_modifier(
    reading: Reading, term: Term, passed: frozenset[str], ranking: Term | None
) -> bool:
    following = reading.words.after(term)
    if term.values or (term.meaning and not term.label):
        return not term.rows and not (term.columns and not following.named)
    if following.rows and is_flag(reading, term):
        return True
    if term.columns and any(name in term.columns for name, _ in reading.words.before(term).values):
        return True
    if ranking and reading.words.before(term) is ranking and term.guessed and following.named:
        # "The highest paid employees", "the most profitable products".
        return is_quantity(reading, term) and term.key.endswith(("able", "paid", "ed", "ing"))
    adjective = term.key in _FREQUENT | {"expensive", "sold"} and ranking is not None
    return adjective or (not term.named and (term.key in passed or bool(_number(term))))


def _read_count(reading: Reading, shape: Shape, noun: Term | None, ranking: Term | None) -> None:
    words = reading.words
    places = [words.after(ranking), words.before(ranking)] if ranking else []
    places += [words.before(noun)] if noun else []
    for term in places:
        bounds = words.before(term).key in ("than", "least", "over", "under")
        if (count := _number(term)) and not term.used and not bounds:
            shape.limit = count
            use(term)
            return


def _read_ranking(
    reading: Reading, shape: Shape, word: Term, noun: Term | None, ranks: bool
) -> None:
    words = reading.words
    following = words.after(word)
    stated = following.key in english.AGGREGATES - {"total"} or following.key in english.RATES
    lowest = word.key in english.SMALLEST | _EARLIEST
    if not ranks and not (shape.splits and (stated or word.key in COUNTING | {"most", "top"})):
        if shape.limit is None and word.key not in _JUDGED | COUNTING | {"most", "least", "top"}:
            # "The longest delay" is a figure, and no ranking.
            words[words.index(word)] = split("minimum" if lowest else "maximum")[0]
            return
        shape.view = "columns"
    use(word)
    shape.order, shape.adjective = "lowest" if lowest else "highest", word.key
    for term in words.free():
        # In "top 5 longest" the second word says what ranks, and which way.
        near = word.key in ("top", "bottom") and not term.named
        near = near and words.before(term).key != "at" and term.key[:3] not in ("max", "min")
        if near and term.key in english.GREATEST | english.SMALLEST | _JUDGED:
            use(term)
            shape.adjective = term.key
            shape.order = "lowest" if term.key in english.SMALLEST else "highest"
    for term in words.free():
        graded = words.before(term).key in ("most", "least") and not (term.values or term.meaning)
        if graded and term.key in _FREQUENT | {"expensive"}:
            use(term)
            shape.adjective = term.key
    if shape.limit is None:
        several = noun is not None and is_plural(noun.key)
        shape.limit = _DEFAULT_LIMIT if several else 1
