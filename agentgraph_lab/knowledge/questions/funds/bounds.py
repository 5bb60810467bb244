"""The amounts and the stretch of time that a question about money names."""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from numbers import Integral, Real
from typing import Any

from agentgraph_lab.chain import say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.questions.common import NUMBER_WORDS, blanked
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.moments import Clock
from agentgraph_lab.knowledge.reading.periods import read_periods
from agentgraph_lab.knowledge.reading.spans import Span, is_finer
from agentgraph_lab.knowledge.reading.words import Words, split

Range = list[float | None]

_CODES = r"\b(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|INR)"
_SIGN = rf"(?:[$€£¥]|{_CODES} ?)"
# As much of Europe writes it: 5.000 €.
_DOTTED = r"(?<![\w.,])[1-9]\d{0,2}(?:\.\d{3})+(?:,\d\d)?(?![.,]?\d)(?:(?<=\.000)|(?= ?(?:€|eur)))"
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "千": 1e3, "万": 1e4, "亿": 1e8}
_DIGITS = r"\d+(?:,\d{3})*(?:\.\d+)?"
_SCALE = r"(?:k|m|thousand|million)\b|[千万亿]"
_UNITS = r"dollars?|euros?|pounds?|yuan|元|块"
_NO_SUM = (
    r"(?![\dA-Za-z]|[-/:.,]\d| ?(?:days?|weeks?|months?|years?|hours?|hops?|steps?"
    r"|accounts|transfers|payments|transactions|times|senders|recipients|largest|biggest|most|%"
    r"|[年月日天步个笔次跳层]))"
)
_SUM = rf"{_SIGN}? ?({_DIGITS}(?: ?(?:{_SCALE}))?){_NO_SUM}(?: ?(?:{_UNITS}))?"
_MARKED = rf"(?={_SIGN}|\d+[,.]\d|{_DIGITS} ?(?:{_SCALE}|{_UNITS}))"
_ABOVE = (
    r"\b(?:over|above|(?:more|greater|larger|bigger) than|at least|exceeding)|>=?|≥|超过|大于"
    r"|至少|高于"
)
_BELOW = r"\b(?:under|below|(?:less|smaller) than|at most|up to)|<=?|≤|低于|小于|不足"
# For each wording: the range that its figures give.
_AMOUNTS = (
    (rf"\bbetween (?:{_MARKED}|(?!(?:19|20)\d\d\b)(?=\d{{3}})){_SUM} and {_SUM}", "between"),
    (rf"{_SUM} ?(?:or more|and (?:above|over|up)|以上)", "above"),
    (rf"{_SUM} ?(?:or less|and (?:below|under)|以下)", "below"),
    (rf"(?:{_ABOVE}) ?(?:the |an? )?{_SUM}", "above"),
    (rf"(?:{_BELOW}) ?(?:the |an? )?{_SUM}", "below"),
    (
        rf"(?:\b(?:about|around|roughly|approximately) |大?约)(?<!what about )"
        rf"(?<!how about ){_MARKED}{_SUM}",
        "about",
    ),
    (rf"(?<![A-Za-z\d_.,-])(?<!account ){_MARKED}{_SUM}", "exact"),
    (
        rf"(?:\b(?:the|that|those|its|(?:transfer|payment|sum) of|sent|received) |那笔?){_SUM}",
        "exact",
    ),
)
_STEP = r"(?:time ?steps?|steps?|ticks?|days?|times?|t ?=)"
_STEPS = (
    (rf"\b{_STEP} ?(\d+) ?(?:and|to|through|until|-|–) ?(?:{_STEP} )?(\d+)\b", (0, 0)),
    (r"第?(\d+)步?[到至]第?(\d+)步", (0, 0)),
    (rf"\bafter {_STEP} ?(\d+)\b|第(\d+)步[之以]?后", (1, None)),
    (rf"\b(?:since|from) {_STEP} ?(\d+)\b", (0, None)),
    (rf"\bbefore {_STEP} ?(\d+)\b|第(\d+)步[之以]?前", (None, -1)),
    (rf"\b(?:until|up to|by) {_STEP} ?(\d+)\b", (None, 0)),
    (rf"\b{_STEP} ?(\d+)\b|第(\d+)步", (0, 0)),
)

_COUNT = rf"([1-9]\d?|{'|'.join(NUMBER_WORDS)})"
HOPS = (
    rf"(?:\b(?:up to|at most|no more than) )?\b{_COUNT}[- ](?:hops?|levels?|degrees?)\b(?: deep)?"
    rf"|\bdepth (?:of )?{_COUNT}\b|(?<![A-Za-z\d]){_COUNT}[跳层]"
)
TOP = rf"\btop {_COUNT}\b|\b{_COUNT}(?= (?:most suspicious|strongest))|前{_COUNT}[个名条]"


def take_amount(text: str, is_account: Callable[[str], bool]) -> tuple[Range | None, str]:
    """The least and the most of a transfer, and the text without them."""
    found: Range = [None, None]
    swapped = str.maketrans(".,", ",.")
    text = re.sub(_DOTTED, lambda match: match[0].translate(swapped), text, flags=re.IGNORECASE)
    for pattern, kind in _AMOUNTS:
        match = re.search(pattern, text, re.IGNORECASE)
        if match is None or (kind in ("about", "exact") and found != [None, None]):
            continue
        if kind in ("between", "exact") and match[1].isdecimal() and is_account(match[1]):
            continue
        # A currency stays, since it may be a value of the transfers.
        codes = " ".join(re.findall(_CODES, match[0], re.IGNORECASE)[:1]).center(len(match[0]))
        text, value = text[: match.start()] + codes + text[match.end() :], _value(match[1])
        # "9.5k" and "9,500" are what people call 9,512.40.
        slack = 0.1 if kind == "about" else 0.02 if match[1][-1].isalpha() else 0.005
        if kind == "between":
            found = [*sorted((value, _value(match[2])))]
        elif kind in ("above", "below"):
            found[kind == "below"] = value
        else:
            found = [round(value * (1 - slack), 8), round(value * (1 + slack), 8)]
    return None if found == [None, None] else found, text


def _value(text: str) -> float:
    digits = re.match(_DIGITS, text)
    assert digits is not None
    scale = text[digits.end() :].strip().lower()
    return float(digits[0].replace(",", "")) * _SCALES.get(scale, 1)


def take_steps(text: str) -> tuple[Range | None, str]:
    """The first and the last step, where time is a number."""
    for pattern, shifts in _STEPS:
        if match := re.search(pattern, text, re.IGNORECASE):
            numbers = sorted(int(number) for number in match.groups() if number)
            ends = zip((numbers[0], numbers[-1]), shifts, strict=True)
            found: Range = [None if shift is None else end + shift for end, shift in ends]
            return found, blanked(text, *match.span())
    return None, text


def take_count(pattern: str, text: str) -> tuple[int | None, str]:
    match = re.search(pattern, text, re.IGNORECASE)
    if match is None or re.search(r"(?:than|least|over|exactly) $", text[: match.start()]):
        return None, text
    word = match[match.lastindex or 0].lower()
    return NUMBER_WORDS.get(word) or int(word), blanked(text, *match.span())


def given_count(value: Any, key: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{key} must be a whole number from 1, not {value!r}.")
    return int(value)


def given_range(value: Any, key: str) -> Range:
    pair = [value, value] if isinstance(value, int | float) else value
    if isinstance(pair, list | tuple) and len(pair) == 2:
        numbers = [float(end) for end in pair if isinstance(end, Real) and not math.isnan(end)]
        if numbers and numbers == sorted(numbers) and len(numbers) + list(pair).count(None) == 2:
            return [None if end is None else float(end) for end in pair]
    raise InputError(
        f"{key} must be a pair (least, most), of which one may be None, not {value!r}."
    )


def range_label(ends: Range) -> str:
    low, high = (None if end is None else f"{end:,.15g}" for end in ends)
    if low and high:
        return low if low == high else f"{low}–{high}"
    return f"≥ {low}" if low else f"≤ {high}"


def clock_of(first: datetime, last: datetime, now: datetime | None) -> Clock:
    def is_over(unit: str) -> bool:
        ends = Span.around(last, unit).end <= last + timedelta(days=1)
        return now is None and not is_finer(unit, "week") and ends

    data = Span(Span.around(first, "day").start, Span.around(last, "day").end)
    return Clock(now or last, min(now or last, last), data, "second", is_over=is_over)


def date_words(text: str) -> Words:
    onwards = r"\bfrom (?=\S)((?:(?!from).){3,25}?) (?:onwards?|on(?=\W*$))"
    return split(re.sub(onwards, r"since \1", text, flags=re.IGNORECASE))


def names_a_period(reading: Reading) -> bool:
    """Needs no clock of the data's, which can take a query."""
    periods = read_periods(reading, clock_of(datetime(2000, 1, 1), datetime(2000, 12, 31), None))
    return bool(periods.period or periods.baseline)


def read_period(reading: Reading, clock: Clock, value: Any = None) -> Span | None:
    """That of `value`, or else of the words."""
    if value is not None:
        when = given.period(reading, value, "period", clock)
    else:
        periods = read_periods(reading, clock)
        if periods.period and periods.baseline:
            reading.ask("funds:periods", say("funds.ask.periods"), (), "unanswerable")
        if (found := periods.period or periods.baseline) is None:
            return None
        when = found
    try:
        return when.resolve(clock)
    except (ValueError, OverflowError):
        reading.ask("funds:period", say("funds.ask.period", word=when.text), (), "unanswerable")
        return None
