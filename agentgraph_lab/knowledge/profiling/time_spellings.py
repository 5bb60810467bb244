"""The columns, alone or together, that could place a table's rows in time."""

import calendar
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

import sqlglot
from sqlglot import exp

from agentgraph_lab.knowledge.profiling.column_facts import Facts
from agentgraph_lab.knowledge.profiling.table_reader import column
from agentgraph_lab.sources.names import words

Unit = Literal["year", "quarter", "month", "week", "day"]

# For months that come with no year. It is far enough back not to be taken for a real one.
STAND_IN_YEAR = 1901

_UNIT_WORDS: dict[str, Unit] = {
    **dict.fromkeys(("year", "yr", "yyyy", "fy", "年", "年份", "年度"), "year"),
    **dict.fromkeys(("quarter", "qtr", "季度"), "quarter"),
    **dict.fromkeys(("month", "mon", "mo", "mth", "月", "月份"), "month"),
    **dict.fromkeys(("week", "wk", "weekofyear", "周"), "week"),
    **dict.fromkeys(("day", "dom", "dayofmonth", "dayofyear", "日"), "day"),
}
_FILLERS = ("of", "the", "name", "num", "number", "no", "id")
_TIME_WORDS = re.compile(
    r"\w*date|\w*time|timestamp|ts|dt|ds|epoch|unix|day|month|period|week|at|created|updated"
    r"|datekey|yearmonth|yyyymm(dd)?|ym|ymd|日期|时间|月份"
)
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(calendar.month_name[1:], 1)
    for spelling in (name.lower(), name[:3].lower(), str(number), f"{number:02}", f"{number}月")
} | {"sept": 9}
_QUARTER_NUMBERS = {f"{prefix}{n}": n for n in range(1, 5) for prefix in ("q", "qtr", "q ")}

_YEAR = "CAST(SUBSTRING(:a, 1, 4) AS INT)"
_TEXT_FORMS = {
    # Files' readers have converted these two, but a server holds them as they are.
    r"\d{4}-\d\d-\d\d": "CAST(:a AS DATE)",
    r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-][\d:]+)?)?": "CAST(:a AS TIMESTAMP)",
    r"(19|20)\d\d-(0[1-9]|1[0-2])": "CAST(:a || '-01' AS DATE)",
    r"(19|20)\d\d[-/M](0?[1-9]|1[0-2])": f"MAKE_DATE({_YEAR}, CAST(SUBSTRING(:a, 6) AS INT), 1)",
    r"(0[1-9]|1[0-2])[-/.](19|20)\d\d": (
        "MAKE_DATE(CAST(SUBSTRING(:a, 4) AS INT), CAST(SUBSTRING(:a, 1, 2) AS INT), 1)"
    ),
    r"(19|20)\d\d[- /_]?[Qq][1-4]": (
        f"MAKE_DATE({_YEAR}, CAST(SUBSTRING(:a, -1) AS INT) * 3 - 2, 1)"
    ),
    r"[Qq][1-4][- /_]?(19|20)\d\d": (
        "MAKE_DATE(CAST(SUBSTRING(:a, -4) AS INT), CAST(SUBSTRING(:a, 2, 1) AS INT) * 3 - 2, 1)"
    ),
}
# Epochs from 1990 to 2100: smaller numbers are more likely durations.
_EPOCHS = (631_152_000, 4_102_444_800)
# The years 1990 to 2050 as spreadsheets count days. Day 25569 is the epoch.
_SERIAL_DAYS = (32_874, 54_789)
_NUMBER_FORMS = {
    (1900_01_01, 2100_12_31): "MAKE_DATE(:a // 10000, :a // 100 % 100, :a % 100)",
    (1900_01, 2100_12): "MAKE_DATE(:a // 100, :a % 100, 1)",
    _EPOCHS: "MAKE_TIMESTAMP(:a * 1000000)",
    (_EPOCHS[0] * 10**3, _EPOCHS[1] * 10**3): "MAKE_TIMESTAMP(:a * 1000)",
    (_EPOCHS[0] * 10**6, _EPOCHS[1] * 10**6): "MAKE_TIMESTAMP(:a)",
    (_EPOCHS[0] * 10**9, _EPOCHS[1] * 10**9): "MAKE_TIMESTAMP(:a // 1000)",
}


@dataclass(frozen=True)
class Candidate:
    """`expression` gives a date or a timestamp from `columns`."""

    columns: tuple[str, ...]
    expression: exp.Expr


def candidates(facts: Mapping[str, Facts]) -> list[Candidate]:
    filled = [found for found in facts.values() if found.counts]
    alone = [
        Candidate((found.name,), expression)
        for found in filled
        if (expression := _single_column(found)) is not None
    ]
    taken = {candidate.columns[0] for candidate in alone}
    dated = [*alone, *_split_dates([found for found in filled if found.name not in taken])]
    return dated or list(_without_year(filled))[:1]


def calendar_unit(name: str) -> tuple[Unit, tuple[str, ...]] | None:
    """`order_month` gives ("month", ("order",)). A day of the week is no unit of an axis."""
    parts = [word for word in words(name) if word not in _FILLERS]
    units = [_UNIT_WORDS[word] for word in parts if word in _UNIT_WORDS]
    if not units or units[:2] == ["day", "week"] or units[:2] == ["week", "day"]:
        return None
    unit: Unit = "month" if units == ["year", "month"] else units[0]
    return unit, tuple(word for word in parts if word not in _UNIT_WORDS)


def _fill(template: str, **parts: exp.Expr) -> exp.Expr:
    return exp.replace_placeholders(sqlglot.parse_one(template, "duckdb"), **parts)


def _integer(facts: Facts) -> exp.Expr:
    return column(facts.name) if facts.type == "integer" else exp.cast(column(facts.name), "bigint")


def _single_column(facts: Facts) -> exp.Expr | None:
    if facts.type in ("date", "timestamp"):
        return column(facts.name)
    if facts.type == "text":
        for pattern, template in _TEXT_FORMS.items():
            if all(re.fullmatch(pattern, str(value)) for value in facts.counts):
                return _fill(template, a=column(facts.name))
    if facts.is_number and any(map(_TIME_WORDS.fullmatch, words(facts.name))):
        for (low, high), template in _NUMBER_FORMS.items():
            if facts.is_whole_within(low, high):
                return _fill(template, a=_integer(facts))
        is_serial = _SERIAL_DAYS[0] <= facts.minimum <= facts.maximum <= _SERIAL_DAYS[1]
        if is_serial and words(facts.name)[-1] in ("date", "day", "datetime", "timestamp", "日期"):
            seconds = "CAST((:a - 25569) * CAST(86400 AS DOUBLE) AS BIGINT)"
            return _fill(f"MAKE_TIMESTAMP({seconds} * 1000000)", a=column(facts.name))
        if _EPOCHS[0] <= facts.minimum <= facts.maximum <= _EPOCHS[1]:
            return _fill("MAKE_TIMESTAMP(CAST(:a * 1000000 AS BIGINT))", a=column(facts.name))
    return None


def _split_dates(filled: list[Facts]) -> Iterator[Candidate]:
    """A year with the month and day, or the quarter, whose names share its other words."""
    named = {key: found for found in reversed(filled) if (key := calendar_unit(found.name))}
    for (unit, stem), year in reversed(named.items()):
        if unit != "year" or not year.is_whole_within(1800, 2200):
            continue
        month, day, quarter = (named.get((part, stem)) for part in ("month", "day", "quarter"))
        used = [year]
        parts: dict[str, exp.Expr] = {"y": _integer(year)}
        template = "MAKE_DATE(:y, 1, 1)"
        if month and (number := _numbered(month, _MONTH_NUMBERS)) is not None:
            used, parts["m"], template = [year, month], number, "MAKE_DATE(:y, :m, 1)"
            if day and (number := _day_number(day)) is not None:
                used, parts["d"], template = [year, month, day], number, "MAKE_DATE(:y, :m, :d)"
        elif quarter and (number := _numbered(quarter, _QUARTER_NUMBERS)) is not None:
            used, parts["q"], template = [year, quarter], number, "MAKE_DATE(:y, :q * 3 - 2, 1)"
        yield Candidate(tuple(found.name for found in used), _fill(template, **parts))


def _without_year(filled: list[Facts]) -> Iterator[Candidate]:
    """Names of months or quarters. They start after their longest gap, as Nov, Dec, Jan do."""
    for numbers, step in ((_MONTH_NUMBERS, 1), (_QUARTER_NUMBERS, 3)):
        for facts in filled:
            spelled = {value: str(value).strip(" .").lower() for value in facts.counts}
            if len(spelled) < 2 or not all(text in numbers for text in spelled.values()):
                continue
            if any(map(str.isdecimal, spelled.values())) and calendar_unit(facts.name) != (
                "month",
                (),
            ):
                continue
            months = {value: (numbers[text] - 1) * step + 1 for value, text in spelled.items()}
            held = sorted(set(months.values()))
            first = max(held, key=lambda month: (month - held[held.index(month) - 1]) % 12)
            dates = {v: date(STAND_IN_YEAR + (m < first), m, 1) for v, m in months.items()}
            branches = [
                exp.If(this=exp.convert(value), true=exp.Literal.string(dates[value]))
                for value in sorted(dates, key=dates.__getitem__)
            ]
            named = exp.Case(this=column(facts.name), ifs=branches)
            yield Candidate((facts.name,), exp.cast(named, "date"))


def _day_number(facts: Facts) -> exp.Expr | None:
    is_padded = all(re.fullmatch(r"[0-3]?\d", str(value)) for value in facts.counts)
    return _integer(facts) if facts.is_whole_within(1, 31) or is_padded else None


def _numbered(facts: Facts, numbers: Mapping[str, int]) -> exp.Expr | None:
    if facts.is_whole_within(1, max(numbers.values())):
        return _integer(facts)
    found = {value: numbers.get(str(value).strip(" .").lower(), 0) for value in facts.counts}
    if not all(found.values()):
        return None
    branches = [
        exp.If(this=exp.Literal.string(value), true=exp.Literal.number(found[value]))
        for value in sorted(found, key=found.__getitem__)
    ]
    return exp.Case(this=column(facts.name), ifs=branches)
