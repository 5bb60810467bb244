"""Finds the phrases that name a time. Each gives a span once it is known what it counts from."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.spans import DAY, STEPS, Span, floor, is_finer
from agentgraph_lab.knowledge.reading.words import Hit, Term, Words, either


@dataclass(frozen=True)
class Clock:
    """`now` is what "last week" counts from, and `latest` bounds a month that has no year.

    `period` is set while a baseline is read: "the week before" counts from it.
    """

    now: datetime
    latest: datetime
    data: Span
    grain: str
    period: Span | None = None


Resolve = Callable[[Clock], Span]


@dataclass(frozen=True)
class Phrase:
    """`resolve` raises `ValueError` for a date that does not exist.

    `looks_back` marks "the month before", which is a baseline wherever there is a period.
    """

    terms: list[Term]
    resolve: Resolve
    relative: bool = False
    looks_back: bool = False
    time_of_day: bool = False


_MONTH = either(english.MONTH_NUMBERS)
_DAY = r"(?:[0-2]?[0-9]|3[01])(?:st|nd|rd|th)?"
_FULL_YEAR = r"(?:19|20)[0-9]{2}"
_YEAR = rf"(?: (?:, |of |in |- )?(?P<year>{_FULL_YEAR}|' [0-9]{{2}}|(?:last|this) year))?"
_UNIT = r"(?P<unit>second|minute|hour|day|week|month|quarter|year)s?"
_COUNT = rf"(?P<count>[1-9][0-9]{{0,3}}|{either(english.COUNTS)})"
_NTH = r"(?P<nth>first|second|third|fourth|last|final|1st|2nd|3rd|4th)"


def _number(text: str) -> int:
    for listing in (english.COUNTS, english.ORDINALS):
        if text in listing:
            return listing.index(text) + 1
    return int(re.sub(r"\D", "", text) or 1)


def _recurring(clock: Clock, make: Callable[[datetime], Span], cycle: relativedelta) -> Span:
    """The latest "March" in the data; for a baseline, the one that goes with the period."""
    around = clock.period.start if clock.period else clock.latest
    spans = []
    for turns in range(9):
        with suppress(ValueError):
            spans.append(make(around - cycle * turns))
    if not spans:
        raise ValueError("no such date")
    if clock.period is None:
        return next(span for span in spans if span.start <= around)
    earlier, later = next(span for span in spans if span.start < around), spans[0]
    nearer = later.start - around < around - earlier.start or not earlier.overlaps(clock.data)
    return later if later.start > around and later.overlaps(clock.data) and nearer else earlier


def _in_year(year: str, make: Callable[[int], Span]) -> Resolve:
    def resolve(clock: Clock) -> Span:
        if not year:
            return _recurring(clock, lambda moment: make(moment.year), STEPS["year"])
        if year.endswith("year"):
            return make(clock.now.year - year.startswith("last"))
        return make(_number(year) + 2000 * year.startswith("'"))

    return resolve


def _numeric(hit: Hit) -> Resolve:
    numbers = [int(part) for part in re.split(r"[-/.]", hit[0])]

    def resolve(clock: Clock) -> Span:
        if len(numbers) == 2:
            return Span.around(datetime(numbers[0], numbers[1], 1), "month")
        first, second, third = numbers
        if first > 31:
            return Span.around(datetime(first, second, third), "day")
        if first != second and max(first, second) <= 12:
            raise ValueError("day and month cannot be told apart")
        return Span.around(datetime(third, min(first, second), max(first, second)), "day")

    return resolve


def _days(hit: Hit) -> Resolve:
    month, first = english.MONTH_NUMBERS[hit["month"]], _number(hit["first"])
    last = _number(hit["last"] or hit["first"])

    def make(year: int) -> Span:
        if last < first:
            raise ValueError("the days are in the wrong order")
        return Span(datetime(year, month, first), datetime(year, month, last) + DAY)

    return _in_year(hit["year"], make)


def _month(hit: Hit) -> Resolve:
    month = english.MONTH_NUMBERS[hit["month"]]
    resolve = _in_year(hit["year"], lambda year: Span.around(datetime(year, month, 1), "month"))
    if hit["last"] and not hit["year"]:
        return lambda clock: resolve(replace(clock, latest=floor(clock.now, "month") - DAY))
    return resolve


def _numbered(hit: Hit) -> Resolve:
    """Quarters, halves and ISO weeks."""
    found = hit.match.groupdict()
    letter, nth = hit["letter"][0], hit["nth"]
    number = {"q": 4, "h": 2}[letter] if nth in ("last", "final") else _number(nth)

    def make(year: int) -> Span:
        if letter == "w":
            return Span.around(datetime.fromisocalendar(year, number, 1), "week")
        unit = "quarter" if letter == "q" else "half"
        return Span.around(datetime(year, (number - 1) * STEPS[unit].months + 1, 1), unit)

    return _in_year(found.get("year") or "", make)


def _year(hit: Hit) -> Resolve:
    return lambda clock: Span.around(datetime(int(hit["year"]), 1, 1), "year")


def _day_of_month(hit: Hit) -> Resolve:
    def make(moment: datetime) -> Span:
        return Span.around(moment.replace(day=_number(hit[0])), "day")

    return lambda clock: _recurring(clock, make, STEPS["month"])


def _weekday(hit: Hit) -> Resolve:
    weekend = hit["day"] == "weekend"
    offset = 5 if weekend else english.WEEKDAYS.index(hit["day"])

    def make(moment: datetime) -> Span:
        start = floor(moment, "week") + offset * DAY
        return Span(start, start + (1 + weekend) * DAY)

    def resolve(clock: Clock) -> Span:
        latest = clock.now - DAY if hit["which"] == "last " else clock.now
        return _recurring(replace(clock, latest=latest), make, STEPS["week"])

    return resolve


def _time_of_day(hit: Hit) -> Resolve:
    hour, minute = int(hit["hour"]), int(hit["minute"] or 0)
    if hit["half"]:
        hour = hour % 12 + 12 * (hit["half"] == "pm")

    def resolve(clock: Clock) -> Span:
        on_the_hour = not hit["minute"] or (minute == 0 and not is_finer(clock.grain, "hour"))
        second = int(hit["second"] or 0)
        unit = "hour" if on_the_hour else "second" if second else "minute"

        def make(moment: datetime) -> Span:
            return Span.around(moment.replace(hour=hour, minute=minute, second=second), unit)

        return _recurring(clock, make, STEPS["day"])

    return resolve


def _current(unit: str, back: int) -> Resolve:
    return lambda clock: Span.around(clock.now - STEPS[unit] * back, unit)


def shifted(unit: str, count: int) -> Resolve:
    """ "A year earlier": the period itself, moved back."""

    def resolve(clock: Clock) -> Span:
        if clock.period is None:
            return _current(unit, count)(clock)
        if unit == "year" and clock.period.unit == "week":
            return clock.period.earlier(STEPS["week"] * (52 * count))
        if clock.period.start + STEPS[unit] * count < clock.period.end:
            return Span(clock.period.start - STEPS[unit] * count, clock.period.start)
        return clock.period.earlier(STEPS[unit] * count)

    return resolve


def _last(hit: Hit) -> Resolve:
    unit = hit["unit"]

    def resolve(clock: Clock) -> Span:
        last = _current(unit, 1)(clock)
        # "March against last year" means last March; "March against last month" may be March.
        if clock.period and (unit == "year" or last.overlaps(clock.period)):
            return shifted(unit, 1)(clock)
        return last

    return resolve


def _rolling(hit: Hit) -> Resolve:
    unit, step = hit["unit"], STEPS[hit["unit"]] * _number(hit["count"])

    def resolve(clock: Clock) -> Span:
        if clock.period:
            return Span(clock.period.start - step, clock.period.start)
        finest = "minute" if is_finer(unit, "day") and unit != "second" else unit
        finest = finest if is_finer(unit, "day") else "day"
        end = Span.around(clock.now, clock.grain if is_finer(finest, clock.grain) else finest).end
        return Span(end - step, end)

    return resolve


def _to_date(hit: Hit) -> Resolve:
    return _current({"y": "year", "q": "quarter", "m": "month", "w": "week"}[hit[0][0]], 0)


def _back(hit: Hit) -> Resolve:
    return shifted(hit["unit"], _number(hit.match.groupdict().get("count") or "1"))


@dataclass(frozen=True)
class _Form:
    pattern: str
    read: Callable[[Hit], Resolve]
    relative: bool = False
    looks_back: bool = False
    time_of_day: bool = False


_DAYS = rf"(?:between )?(?P<first>{_DAY})(?: (?:-|to|and|through) (?:the )?(?P<last>{_DAY}))?"
_NAMED_DAY = rf"(?:{either(english.WEEKDAYS)} (?:, )?)?"
_EARLIER = r"(?:previous|prior|preceding)"
# A form earlier in the list takes its words first.
_FORMS = (
    _Form(r"[0-9]{4}(?:[-/][0-9]+){1,2}|[0-9]+[/.][0-9]+[/.][0-9]{4}", _numeric),
    _Form(
        r"(?P<hour>[0-9]{1,2})(?=:| ?[ap]m\b)(?::(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}))?\S*)?"
        r"(?: ?(?P<half>[ap]m))?",
        _time_of_day,
        time_of_day=True,
    ),
    _Form(rf"(?P<year>{_FULL_YEAR})(?: - | )?(?P<letter>[qhw])(?P<nth>[0-9]{{1,2}})", _numbered),
    _Form(
        rf"(?P<letter>[qhw]|week |quarter )(?P<nth>[0-9]{{1,2}})(?! {_MONTH}\b){_YEAR}", _numbered
    ),
    _Form(rf"{_NTH} (?P<letter>quarter|half) (?:of )?(?P<year>{_FULL_YEAR}|\w+ year)", _numbered),
    _Form(rf"(?!last){_NTH} (?P<letter>quarter|half)(?: of the year|(?! of))", _numbered),
    _Form(rf"{_NAMED_DAY}{_DAYS} (?:of )?(?P<month>{_MONTH}){_YEAR}", _days),
    _Form(rf"{_NAMED_DAY}(?P<month>{_MONTH}) (?:the )?{_DAYS}(?! %| percent){_YEAR}", _days),
    _Form(
        rf"(?:month of )?(?P<last>last )?(?P<month>{_MONTH})(?<!what may)(?<!that may)"
        rf"(?!(?<=may) (?:have|be|i|we|explain)\b){_YEAR}",
        _month,
    ),
    _Form(
        rf"(?:the )?same (?:\w+ ){{1,2}}?(?:last|(?:the )?{_EARLIER}|a) {_UNIT}"
        r"(?: ago| earlier| before)?",
        _back,
        looks_back=True,
    ),
    _Form(rf"(?:{_COUNT}|an?|the) {_UNIT} (?:earlier|before(?: that)?)", _back, looks_back=True),
    _Form(rf"(?:{_COUNT}|an?) {_UNIT} ago", _back, relative=True),
    _Form(rf"{_EARLIER} {_COUNT} {_UNIT}", _rolling, looks_back=True),
    _Form(rf"{_EARLIER} {_UNIT}", _back, looks_back=True),
    _Form(r"[yqm]td|(?:year|quarter|month|week) (?:- )?to (?:- )?date", _to_date, relative=True),
    _Form(
        rf"(?:past|the last|last(?= \S+ \w+s\b))(?: {_COUNT})? {_UNIT}(?! of)",
        _rolling,
        relative=True,
    ),
    _Form(rf"last {_UNIT}(?! of)", _last, relative=True),
    _Form(
        rf"(?:this|current|latest|recent) {_UNIT}",
        lambda hit: _current(hit["unit"], 0),
        relative=True,
    ),
    _Form(rf"next {_UNIT}", lambda hit: _current(hit["unit"], -1), relative=True),
    _Form("today|yesterday", lambda hit: _current("day", int(hit[0] != "today")), relative=True),
    _Form(
        rf"(?P<which>last |this |(?<=over )the )?(?P<day>{either(english.WEEKDAYS)}"
        r"|(?:(?<=last )|(?<=this )|(?<=over the ))weekend)",
        _weekday,
    ),
    _Form(r"[0-9]{1,2}(?:st|nd|rd|th)(?! percentile| week| half)", _day_of_month),
    _Form(
        rf"(?<!by )(?<!above )(?<!below )(?<!under )(?<![<>] )(?:year )?(?P<year>{_FULL_YEAR})(?! %| percent)",
        _year,
    ),
)
_PART = (
    rf"(?:(?P<end>first|last|final|second|1st|2nd)(?: {_COUNT})? (?P<unit>day|week|month|half)s? of"
    r"|(?P<third>early|mid|latter|(?:start|beginning|middle|end) of)(?: -)?"
    r"|(?P<week>week (?:of|starting|beginning|commencing)))(?: the)? USED"
)


def find_phrases(words: Words) -> list[Phrase]:
    """Uses up the words of each phrase. The result is in the order of the question."""
    phrases = []
    for form in _FORMS:
        for hit in words.scan(form.pattern):
            hit.take()
            marks = (form.relative, form.looks_back, form.time_of_day)
            phrases.append(Phrase(hit.terms(), form.read(hit), *marks))
    for hit in words.scan(_PART):
        for place, phrase in enumerate(phrases):
            if phrase.terms[0] is hit.terms()[-1]:
                hit.take()
                terms = [*hit.terms()[:-1], *phrase.terms]
                phrases[place] = replace(phrase, terms=terms, resolve=_part(hit, phrase.resolve))
    return sorted(phrases, key=lambda phrase: words.index(phrase.terms[0]))


def _part(hit: Hit, whole: Resolve) -> Resolve:
    """ "The first week of March", "mid March", "the week of 3 June"."""

    def resolve(clock: Clock) -> Span:
        span = whole(clock)
        if hit["week"]:
            start = floor(span.start, "week") if hit["week"] == "week of" else span.start
            return Span(start, start + STEPS["week"])
        days = (span.end - span.start).days
        if hit["third"]:
            third = timedelta(days=max(1, round(days / 3)))
            cuts = (span.start, span.start + third, span.start + 2 * third, span.end)
            place = {"ea": 0, "st": 0, "be": 0, "mi": 1}.get(hit["third"][:2], 2)
            return Span(cuts[place], cuts[place + 1])
        opening = hit["end"] in ("first", "1st")
        if hit["unit"] == "half":
            middle = span.start + days // 2 * DAY
            return Span(span.start, middle) if opening else Span(middle, span.end)
        step = STEPS[hit["unit"]] * _number(hit["count"])
        if hit["end"] in ("last", "final"):
            return Span(span.end - step, span.end)
        start = span.start if opening else span.start + step
        return Span(start, start + step)

    return resolve
