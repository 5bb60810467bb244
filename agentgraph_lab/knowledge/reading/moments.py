"""Turns a date phrase into a span, once it is known what the phrase counts from."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.spans import DAY, STEPS, Span, floor, is_finer
from agentgraph_lab.knowledge.reading.words import Hit


@dataclass(frozen=True)
class Clock:
    """`now` is what "last week" counts from, and `latest` bounds a month that has no year.

    `period` is set while a baseline is read: "the week before" counts from it. `is_over` tells
    whether the data runs to the end of the unit that holds `now`.
    """

    now: datetime
    latest: datetime
    data: Span
    grain: str
    period: Span | None = None
    is_over: Callable[[str], bool] = lambda unit: False


Resolve = Callable[[Clock], Span]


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


def numeric_date(hit: Hit) -> Resolve:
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


def named_days(hit: Hit) -> Resolve:
    month, first = english.MONTH_NUMBERS[hit["month"]], _number(hit["first"])
    last = _number(hit["last"] or hit["first"])

    def make(year: int) -> Span:
        if last < first:
            raise ValueError("the days are in the wrong order")
        return Span(datetime(year, month, first), datetime(year, month, last) + DAY)

    return _in_year(hit["year"], make)


def named_month(hit: Hit) -> Resolve:
    month = english.MONTH_NUMBERS[hit["month"]]
    resolve = _in_year(hit["year"], lambda year: Span.around(datetime(year, month, 1), "month"))
    if hit["last"] and not hit["year"]:
        return lambda clock: resolve(replace(clock, latest=floor(clock.now, "month") - DAY))
    return resolve


def numbered_unit(hit: Hit) -> Resolve:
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


def named_year(hit: Hit) -> Resolve:
    return lambda clock: Span.around(datetime(int(hit["year"]), 1, 1), "year")


def named_decade(hit: Hit) -> Resolve:
    first = int(hit[0][:4])
    return lambda clock: Span(datetime(first, 1, 1), datetime(first + 10, 1, 1))


def day_of_month(hit: Hit) -> Resolve:
    def make(moment: datetime) -> Span:
        return Span.around(moment.replace(day=_number(hit[0])), "day")

    return lambda clock: _recurring(clock, make, STEPS["month"])


def named_weekday(hit: Hit) -> Resolve:
    weekend = hit["day"] == "weekend"
    offset = 5 if weekend else english.WEEKDAYS.index(hit["day"])

    def make(moment: datetime) -> Span:
        start = floor(moment, "week") + offset * DAY
        return Span(start, start + (1 + weekend) * DAY)

    def resolve(clock: Clock) -> Span:
        latest = clock.now - DAY if hit["which"] == "last " else clock.now
        return _recurring(replace(clock, latest=latest), make, STEPS["week"])

    return resolve


def clock_time(hit: Hit) -> Resolve:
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


def current(unit: str, back: int) -> Resolve:
    return lambda clock: Span.around(clock.now - STEPS[unit] * back, unit)


def shifted(unit: str, count: int) -> Resolve:
    """Reads "a year earlier": the period itself, moved back."""

    def resolve(clock: Clock) -> Span:
        if clock.period is None:
            return current(unit, count)(clock)
        if unit == "year" and clock.period.unit == "week":
            return clock.period.earlier(STEPS["week"] * (52 * count))
        if clock.period.start + STEPS[unit] * count < clock.period.end:
            return Span(clock.period.start - STEPS[unit] * count, clock.period.start)
        return clock.period.earlier(STEPS[unit] * count)

    return resolve


def last_unit(hit: Hit) -> Resolve:
    unit = hit["unit"]

    def resolve(clock: Clock) -> Span:
        last = current(unit, 0 if clock.is_over(unit) else 1)(clock)
        # "March against last year" means last March; "March against last month" may be March.
        if clock.period and (unit == "year" or last.overlaps(clock.period)):
            return shifted(unit, 1)(clock)
        return last

    return resolve


def rolling(hit: Hit) -> Resolve:
    unit, step = hit["unit"], STEPS[hit["unit"]] * _number(hit["count"])

    def resolve(clock: Clock) -> Span:
        if clock.period:
            return Span(clock.period.start - step, clock.period.start)
        finest = "minute" if is_finer(unit, "day") and unit != "second" else unit
        finest = finest if is_finer(unit, "day") else "day"
        end = Span.around(clock.now, clock.grain if is_finer(finest, clock.grain) else finest).end
        return Span(end - step, end)

    return resolve


def to_date(hit: Hit) -> Resolve:
    return current({"y": "year", "q": "quarter", "m": "month", "w": "week"}[hit[0][0]], 0)


def units_back(hit: Hit) -> Resolve:
    return shifted(hit["unit"], _number(hit.match.groupdict().get("count") or "1"))


def part_of(hit: Hit, whole: Resolve) -> Resolve:
    """Reads "the first week of March", "mid March", "the week of 3 June"."""

    def resolve(clock: Clock) -> Span:
        span = whole(clock)
        if hit["week"] == "week ending":
            return Span(span.end - STEPS["week"], span.end)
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
