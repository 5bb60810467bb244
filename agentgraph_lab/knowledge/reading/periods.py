"""Decides which of a question's dates is the period, and which the baseline."""

from dataclasses import dataclass, replace
from itertools import pairwise

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.dates import Phrase, find_phrases
from agentgraph_lab.knowledge.reading.intent import is_a_choice
from agentgraph_lab.knowledge.reading.moments import Clock, Resolve, shifted
from agentgraph_lab.knowledge.reading.spans import STEPS, Span, is_finer
from agentgraph_lab.knowledge.reading.words import Term, Words, joined, use

_SKIPPED = english.ARTICLES | english.among("in on at to with it was did were during for of .")
_COMPARING = ("compare", "comparing")
_UNIT = "(?:day|week|month|quarter|year)"
_YEAR_ON_YEAR = (
    rf"(?P<short>yoy|mom|wow|qoq)|(?P<unit>{_UNIT}) (?:- )?(?:on|over|to) (?:- )?{_UNIT}"
)
_THE_USUAL = (
    r"(?:than|vs|versus|against|from|compared (?:to|with)) (?:the )?"
    r"(?:before|earlier|usual|usually|normal|normally|(?:previous|prior|last) period|period before)"
    r"|(?:this|the latest|the last|the recent|recent) period"
)


@dataclass(frozen=True)
class When:
    """A period as the user put it."""

    text: str
    resolve: Resolve
    relative: bool = False
    looks_back: bool = False


@dataclass(frozen=True)
class Periods:
    """`unit` is the length that "month on month" implies when no period is named."""

    period: When | None = None
    baseline: When | None = None
    unit: str | None = None


def read_periods(reading: Reading, clock: Clock) -> Periods:
    words = reading.words
    cycle = words.take(_YEAR_ON_YEAR)
    phrases = _with_days(words, find_phrases(words))
    words.take(_THE_USUAL)
    phrases, start = _with_ranges(reading, phrases, clock, may_compare=cycle is None)
    periods: list[When] = []
    baselines: list[When] = []
    for phrase in phrases:
        marker = words.before(phrase.terms[0], _SKIPPED)
        compared = marker.key in english.VERSUS and (
            marker.key not in ("compare", "comparing") or phrase is not phrases[0]
        )
        # "Up on last year".
        on = words.before(phrase.terms[0])
        compared |= (
            on.key == "on"
            and phrase.relative
            and marker.key in ("up", "down")
            and (phrase.terms[-1].key in STEPS)
        )
        origin = marker.key in ("from", "over") and len(phrases) > 1 and phrase is phrases[-1]
        if marker.key in english.EXCLUSIONS:
            text, kept = say("reading.excluded_dates"), joined(phrase.terms).text
            if reading.choose("period:excluded", text, [f"keep {kept} in"], "unanswerable") == 0:
                reading.note("ignored", word=f"{marker.text} {kept}")
            use(marker)
            continue
        if marker.key in english.VERSUS:
            use(marker)
        looks_back = phrase.looks_back and len(phrases) > 1
        is_baseline = compared or origin or looks_back or phrase is start
        when = _open_ended(words, phrase)
        (baselines if is_baseline else periods).append(when)
    if len(periods) == 2 and not baselines and (words.has(_COMPARING) or is_a_choice(words)):
        # "And" and "or" give no direction, so time runs forwards.
        baselines.append(periods.pop(0 if _starts_earlier(*periods, clock=clock) else 1))
    unit = None
    if cycle:
        unit = (
            cycle["unit"] or {"y": "year", "m": "month", "w": "week", "q": "quarter"}[cycle[0][0]]
        )
        if not baselines:
            baselines.append(When(joined(cycle.terms()).text, shifted(unit, 1)))
    if baselines:
        words.take("compared?|comparing|comparison")
    return Periods(_only(reading, "period", periods), _only(reading, "baseline", baselines), unit)


def counted_from(asked: Periods, earlier: Span) -> Periods:
    """In a follow-up, "the week before" is the one before the earlier answer's period."""
    when = asked.period
    if when is None or not when.looks_back:
        return asked
    moved = When(when.text, lambda clock: when.resolve(replace(clock, period=earlier)))
    return replace(asked, period=moved)


def _starts_earlier(*pair: When, clock: Clock) -> bool:
    try:
        first, second = (when.resolve(clock).start for when in pair)
    except (ValueError, OverflowError):
        return False
    return first < second


def _only(reading: Reading, role: str, found: list[When]) -> When | None:
    if len(found) < 2:
        return next(iter(found), None)
    text = say(f"reading.which_{role}")
    return found[reading.choose(f"which:{role}", text, [when.text for when in found]) or 0]


def _gap(words: Words, first: Phrase, second: Phrase) -> str:
    between = words.between(first.terms[-1], second.terms[0])
    return " ".join(term.key for term in between if term.key != "the")


def _terms(words: Words, first: Phrase, second: Phrase) -> list[Term]:
    terms = [*first.terms, *words.between(first.terms[-1], second.terms[0]), *second.terms]
    use(*terms)
    return terms


def _with_days(words: Words, phrases: list[Phrase]) -> list[Phrase]:
    """Joins "14:05" with "on 3 June", and "Monday" with "last week"."""
    result: list[Phrase] = []
    for phrase in phrases:
        last = result[-1] if result else None
        gap = _gap(words, last, phrase) if last else None
        if last is None or gap not in ("", "on", "at", ",", "of", "from", "between"):
            result.append(phrase)
        elif phrase.time_of_day and not last.time_of_day and not _has_time(last):
            result[-1] = _within(_terms(words, last, phrase), phrase, last)
        elif gap not in ("from", "between") and _is_part(last) and not _is_part(phrase):
            result[-1] = _within(_terms(words, last, phrase), last, phrase)
        else:
            result.append(phrase)
    return result


def _has_time(phrase: Phrase) -> bool:
    return any(":" in term.key or term.key.endswith(("am", "pm")) for term in phrase.terms)


def _is_part(phrase: Phrase) -> bool:
    return phrase.time_of_day or phrase.terms[-1].key in english.WEEKDAYS


def _within(terms: list[Term], part: Phrase, whole: Phrase) -> Phrase:
    def resolve(clock: Clock) -> Span:
        end = whole.resolve(clock).last_moment
        return part.resolve(replace(clock, now=end, latest=end, period=None))

    return Phrase(terms, resolve, whole.relative, whole.looks_back)


def _with_ranges(
    reading: Reading, phrases: list[Phrase], clock: Clock, may_compare: bool
) -> tuple[list[Phrase], Phrase | None]:
    """Joins the two ends of a range. In "fell from X to Y" they stay apart, and X is returned."""
    words = reading.words
    for first, second in pairwise(phrases):
        gap, opener = _gap(words, first, second), words.before(first.terms[0])
        if gap not in ("to", "and", "-", "..", "through", "thru", "until", "till"):
            continue
        try:
            start, end = _ends(first, second, clock)
        except (ValueError, OverflowError):
            continue
        opening = next((t.key for t in first.terms if t.key in ("from", "between")), opener.key)
        adjacent = start.end == end.start
        paired = (opening, gap) in (("from", "to"), ("between", "and"))
        if gap == "and" and not paired and (not adjacent or words.has(("compare", "comparing"))):
            continue
        if opener.key in ("compare", "comparing"):
            continue
        if opener.key == "between":
            use(opener)
        long_units = start.unit is not None and not is_finer(start.unit, "week")
        alike = start.unit == end.unit and (long_units or (adjacent and start.unit != "hour"))
        moves = words.has(english.CHANGES | english.INQUIRIES - {"why"})
        two_periods = (paired and moves) or (gap == "to" and adjacent and moves)
        if two_periods and alike and may_compare and len(phrases) == 2:
            if not adjacent:
                reading.note("two_periods", baseline=start.label, period=end.label)
            return _two_periods(first, second)
        merged = _range(_terms(words, first, second), first, second)
        place = phrases.index(first)
        rest = [*phrases[:place], merged, *phrases[place + 2 :]]
        return _with_ranges(reading, rest, clock, may_compare=False)
    return phrases, None


def _two_periods(first: Phrase, second: Phrase) -> tuple[list[Phrase], Phrase]:
    start = replace(first, resolve=lambda clock: _ends(first, second, clock)[0])
    return [start, replace(second, resolve=lambda clock: _ends(first, second, clock)[1])], start


def _ends(first: Phrase, second: Phrase, clock: Clock) -> tuple[Span, Span]:
    """An end that leaves out its year or its day takes it from the other."""
    clock = replace(clock, period=None)
    end = second.resolve(clock)
    start = first.resolve(replace(clock, latest=end.last_moment))
    for unit in ("day", "year"):
        horizon = Span.around(start.start, unit).last_moment
        nearer = second.resolve(replace(clock, latest=horizon))
        if start.start < nearer.start and (nearer.start < end.start or end.start <= start.start):
            return start, nearer
    return start, end


def _range(terms: list[Term], first: Phrase, second: Phrase) -> Phrase:
    def resolve(clock: Clock) -> Span:
        if clock.period:
            clock = replace(clock, latest=clock.period.start)
        start, end = _ends(first, second, clock)
        # "14:00 to 15:00" stops at 15:00, while "3 to 10 June" takes in the 10th.
        stop = end.end if end.is_made_of("day") else end.start
        if stop <= start.start:
            raise ValueError("the ends are in the wrong order")
        return Span(start.start, stop)

    return Phrase(terms, resolve, first.relative or second.relative)


def _open_ended(words: Words, phrase: Phrase) -> When:
    """Reads "since March", "after 3 June" and "before June"."""
    marker = words.before(phrase.terms[0], english.ARTICLES | {"in", "on", "from", "at"})
    text = joined(phrase.terms).text
    if marker.used or marker.key not in ("since", "after", "starting", "before"):
        return When(text, phrase.resolve, phrase.relative, phrase.looks_back)
    use(marker)

    def resolve(clock: Clock) -> Span:
        span = phrase.resolve(replace(clock, period=None))
        if marker.key == "before":
            start, end = clock.data.start, span.start
        else:
            # "After June" starts when June ends, but "after 6pm" at six.
            start = span.end if marker.key == "after" and span.is_made_of("day") else span.start
            unit = "day" if is_finer(clock.grain, "month") else clock.grain
            end = min(clock.data.end, Span.around(clock.now, unit).end)
        if end <= start:
            raise ValueError("the data does not reach that far")
        return Span(start, end)

    return When(f"{marker.text} {text}", resolve, phrase.relative)
