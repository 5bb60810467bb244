"""The ways in which text spells numbers, times and truth values.

Each is DuckDB SQL, so that one definition serves text in memory and in a Parquet view.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from agentgraph_lab.sources.base import ColumnType
from agentgraph_lab.sources.month_names import MONTH_NUMBERS

Convention = Literal["decimal point", "decimal comma", "day first", "month first", "year first"]

# In a column of numbers or times, in lower case.
MISSING = (
    *("", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "(null)", "none"),
    *("nil", "missing", "-", "--", "–", "—", ".", "?", "\\n", "#div/0!", "#value!", "#ref!"),
    *("#name?", "#num!", "#null!"),
)
SPACES = " \t\u00a0\u202f\u2009"
# Ends the text of a cell that a workbook stores as a number or a time.
STORED = "\u2063"
_SCALES = {"%": -2, "万": 4, "亿": 8}
_DIGITS = "0123456789.,-%"
_WIDE_DIGITS = "".join(chr(ord(digit) + 0xFEE0) for digit in _DIGITS)
_NARROWED = str.maketrans(_WIDE_DIGITS, _DIGITS)
CURRENCY = r"(?:US|R|A|C)?[$€£¥₹₩₽₺￥元]|USD|EUR|GBP|CHF|CNY|RMB|JPY|CAD|AUD|INR|kr\.?|zł"
# How a spreadsheet's accounting format shows zero.
NO_MONEY = rf"(?:{CURRENCY})[{SPACES}]*-|-[{SPACES}]*(?:{CURRENCY})"
INFINITY = r"[+-]?(?i:inf|infinity)"
ZONE = r"\s?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)"
CLOCK = r"\d?\d:\d\d(?::\d\d(?:[.,]\d+)?)?"


@dataclass(frozen=True)
class Spelling:
    """Text that matches `pattern` is converted by `sql`, in which `{v}` stands for the text."""

    type: ColumnType
    pattern: str
    sql: str
    convention: Convention | None = None

    def convert(self, column: str) -> str:
        """SQL that gives the value, or NULL for text that is not spelled this way."""
        text = trimmed(column)
        matches = f"regexp_full_match({text}, {quoted(self.pattern)})"
        return f"CASE WHEN {matches} THEN {self.sql.replace('{v}', text)} END"

    def matches(self, text: str) -> bool:
        return re.fullmatch(self.pattern, text, re.ASCII) is not None


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def trimmed(column: str) -> str:
    """Without outer spaces, and with full-width digits as plain ones."""
    is_plain = f"regexp_full_match({column}, '[!-~]([ -~]*[!-~])?')"
    cleaned = f"translate(trim({column}, '{SPACES}'), '{_WIDE_DIGITS}', '{_DIGITS}')"
    return f"CASE WHEN {is_plain} THEN {column} ELSE {cleaned} END"


def trim(text: str) -> str:
    """What `trimmed` does, in Python."""
    return text.strip(SPACES).translate(_NARROWED)


def is_present(column: str) -> str:
    return f"lower({trimmed(column)}) NOT IN ({', '.join(map(quoted, MISSING))})"


def _numbers(convention: Convention, point: str, thousands: str) -> Iterator[Spelling]:
    """Whole numbers, then fractions. A leading zero or a 19th digit marks a code, not a number."""
    gap = f"[{SPACES}]*"
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}'’{SPACES}]\d{{3}}){{1,5}}"
    indian = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    whole = rf"(?:0|[1-9]\d{{0,17}}|{grouped}|{indian})"
    fraction = rf"(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][+-]?\d{{1,3}})?"

    def signed(digits: str, units: str) -> str:
        amount = rf"(?:(?:{CURRENCY}){gap})?[-−]?{digits}(?:{gap}(?:{units}))?"
        return rf"[-+−]?{amount}|{digits}-|(?:(?:{CURRENCY}){gap})?\({amount}\)|{NO_MONEY}"

    bare = f"regexp_replace({{v}}, {quoted(CURRENCY)}, '', 'g')"
    digits = f"replace(regexp_replace({bare}, '[^-0-9eE{point}]|^-+|-$', '', 'g'), ',', '.')"
    digits = f"coalesce(nullif({digits}, ''), '0')"
    sign = "CASE WHEN regexp_matches({v}, '^[^0-9]*[-−(]|-$') THEN -1 ELSE 1 END"
    # Scaling by the exponent keeps 7.3% equal to 0.073, which dividing would not.
    scales = "".join(f"WHEN contains({{v}}, '{mark}') THEN 'e{n}' " for mark, n in _SCALES.items())
    yield Spelling(
        "integer", signed(whole, CURRENCY), f"{sign} * TRY_CAST({digits} AS BIGINT)", convention
    )
    yield Spelling(
        "float",
        signed(fraction, f"{CURRENCY}|%|[万亿]元?"),
        f"{sign} * TRY_CAST({digits} || CASE {scales}ELSE '' END AS DOUBLE) + 0",
        convention,
    )


def _times(
    pattern: str, formats: list[str], convention: Convention | None, text: str = "{v}"
) -> Iterator[Spelling]:
    """Dates, then dates with times. `formats` have single spaces between their parts."""
    text = rf"regexp_replace({text}, '(\d)(?:st|nd|rd|th)\b| ?(?:星期|周).', '\1')"
    text = rf"regexp_replace({text}, '(?i)\bsept\b', 'Sep')"
    text = rf"regexp_replace({text}, '^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ', '')"
    text = rf"regexp_replace({text}, '(\d)T(\d)', '\1 \2')"
    text = rf"regexp_replace({text}, '(?i)(\d)([ap]m)$', '\1 \2')"
    text = f"trim(regexp_replace({text}, '[-/., 年月日년월일{SPACES}]+', ' ', 'g'))"
    clocks = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S %f", " %I:%M %p", " %I:%M:%S %p"]
    with_clocks = [date + clock for date in formats for clock in clocks]
    yield Spelling("date", pattern, f"CAST(try_strptime({text}, {formats}) AS DATE)", convention)
    yield Spelling(
        "timestamp",
        rf"(?:{pattern})(?:,?[ T]+{CLOCK}(?:[{SPACES}]?[AaPp][Mm])?)?",
        f"try_strptime({text}, {with_clocks})",
        convention,
    )


def _with_month_number() -> str:
    """SQL that turns "3 de enero de 2024" into "3 1 2024", and an unknown month into NULL."""
    text = f"regexp_replace(lower({{v}}), ' de |{_YEAR_MARK}', ' ', 'g')"
    text = rf"regexp_replace({text}, '^(\d+)er ', '\1 ')"
    place = f"list_position({list(MONTH_NUMBERS)}, regexp_extract({text}, '\\pL+'))"
    month = f"list_extract({list(MONTH_NUMBERS.values())}, {place})"
    before, after = (rf"regexp_extract({text}, '^(\PL*)\pL+(.*)', {part})" for part in (1, 2))
    return f"({before} || ' ' || {month} || ' ' || {after})"


def _date(pattern: str, formats: list[str]) -> Spelling:
    return next(_times(pattern, formats, None))


def _any_of(*forms: tuple[str, list[str]]) -> tuple[str, list[str]]:
    return "|".join(pattern for pattern, _ in forms), [f for _, formats in forms for f in formats]


_ISO_DATE = r"\d{4}-\d\d-\d\d"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:19|20)\d\d"
_MONTH_NUMBER = r"(?:0?[1-9]|1[0-2])"
# Letters of any script, in a form that Python and DuckDB read alike.
_WORD = r"[^\x00-@\[-`{-~]{3,12}\.?"
_YEAR_MARK = f"[{SPACES}][\u0433r][.]"
_DAY_AND_WORD = rf"\d\d?(?:er|\.)?(?: de |[- /])?{_WORD}(?: de |[- /])?"
DAY_WORD_YEAR = rf"{_DAY_AND_WORD}{_YEAR}(?:{_YEAR_MARK})?"
_PLAIN_DATES = (
    (r"\d{4}[-/.年년] ?\d\d?[-/.月월] ?\d\d?[.日일]?(?: ?(?:星期|周).)?", ["%Y %m %d"]),
    (rf"{_WEEKDAY}{_DAY}[- /]{_MONTH},?[- /]\d{{4}}", ["%d %b %Y", "%d %B %Y"]),
    (rf"{_WEEKDAY}{_MONTH}[- ]{_DAY},?[- ]\d{{4}}", ["%b %d %Y", "%B %d %Y"]),
)
_DAY_FIRST = r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}", ["%d %m %Y"]
_MONTH_FIRST = r"\d\d?[-/]\d\d?[-/]\d{4}", ["%m %d %Y"]
MONTH_AND_SHORT_YEAR = _date(rf"{_MONTH}-\d\d", ["%b %y", "%B %y"])
_WITHOUT_ZONE = rf"regexp_replace({{v}}, '(:\d\d(?:\.\d+)?){ZONE}$', '\1')"

# Every spelling begins like this.
OPENING = re.compile(
    rf"\W*(?:(?:{CURRENCY})\W*)?\d|{_WEEKDAY}(?:\d|{_MONTH})|\W?(?i:true|false|inf)"
    rf"|{NO_MONEY}|{_WORD}(?: de |[- ]){_YEAR}$"
)

# Of the spellings that fit a column, the first of each convention counts.
SPELLINGS = (
    Spelling("boolean", "(?i:true|false)", "lower({v}) = 'true'"),
    Spelling("integer", r"[+-]?(?:0|[1-9]\d{0,17})", "TRY_CAST({v} AS BIGINT)"),
    Spelling("date", _ISO_DATE, "TRY_CAST({v} AS DATE)"),
    Spelling(
        "timestamp",
        rf"{_ISO_DATE}(?:[ T]{CLOCK}(?:{ZONE})?)?",
        f"TRY_CAST({_WITHOUT_ZONE} AS TIMESTAMP)",
    ),
    Spelling(
        "float",
        rf"[+-]?(?:(?:0|[1-9]\d{{0,17}})(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{{1,3}})?|{INFINITY}",
        "TRY_CAST({v} AS DOUBLE)",
        "decimal point",
    ),
    *_numbers("decimal point", ".", ","),
    *_numbers("decimal comma", ",", "."),
    *(spelling for form in _PLAIN_DATES for spelling in _times(*form, None)),
    *_times(rf"\d\d?[- ]{_MONTH}[- ]\d\d", ["%d %b %y", "%d %B %y"], None),
    *_times(rf"{_MONTH}[- ]\d{{4}}", ["%b %Y", "%B %Y"], None),
    _date(rf"{_MONTH_NUMBER}/{_YEAR}", ["%m %Y"]),
    _date(rf"{_YEAR}(?:/{_MONTH_NUMBER}|年{_MONTH_NUMBER}月)", ["%Y %m"]),
    MONTH_AND_SHORT_YEAR,
    *_times(*_DAY_FIRST, "day first"),
    *_times(*_MONTH_FIRST, "month first"),
    *_times(r"\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d", ["%d %m %y"], "day first"),
    *_times(r"\d\d?[-/]\d\d?[-/]\d\d", ["%m %d %y"], "month first"),
    *_times(r"\d\d[-/]\d\d[-/]\d\d", ["%y %m %d"], "year first"),
    # A column that people typed into holds several spellings.
    *_times(*_any_of(*_PLAIN_DATES, _DAY_FIRST), "day first"),
    *_times(*_any_of(*_PLAIN_DATES, _MONTH_FIRST), "month first"),
    *_times(DAY_WORD_YEAR, ["%d %m %Y"], None, _with_month_number()),
    *_times(rf"{_DAY_AND_WORD}\d\d", ["%d %m %y"], None, _with_month_number()),
    *_times(rf"{_WORD}(?: de |[- ]){_YEAR}", ["%m %Y"], None, _with_month_number()),
)
