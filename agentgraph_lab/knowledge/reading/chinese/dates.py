"""Chinese numbers and dates, as the English ones that the readers know."""

import re
from collections.abc import Callable, Iterator

from agentgraph_lab.knowledge.reading.chinese.lexicon import Token
from agentgraph_lab.knowledge.reading.vocabulary import MONTHS, WEEKDAYS

_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_FIGURE = r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,18})(?:\.[0-9]+)?"
_NUMERAL = f"[{''.join(_DIGITS)}十][{''.join(_DIGITS)}十百千万亿]{{0,15}}"
_NUMBER = f"(?:{_FIGURE}[百千万亿]{{0,2}}|{_NUMERAL})"
_SMALL = "(?:[0-9]{1,3}|[一二两三四五六七八九十]{1,3})"
_YEAR = (
    f"(?:(?P<year>(?:19|20)?[0-9]{{2}}|[{''.join(_DIGITS)}]{{4}})年度?|(?P<near>[今本去上]年))的?"
)
_TWELVE = "1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]"
_MONTH = f"(?P<month>{_TWELVE})"
_UNITS = {"分钟": "minute", "小时": "hour", "天": "day", "日": "day", "周": "week", "星期": "week"}
_UNITS |= {"礼拜": "week", "月": "month", "季度": "quarter", "季": "quarter", "年": "year"}
_UNIT = f"个?(?P<unit>{'|'.join(_UNITS)})"
_CLOCK = (
    f"(?P<half>上午|早上|凌晨|下午|晚上)?(?P<hour>{_SMALL})[点时:]"
    f"(?:(?P<minute>[0-9]{{2}}|{_SMALL}(?=分))分?)?"
)
_PARTS = {"上旬": "early", "初": "early", "中旬": "mid", "下旬": "late", "底": "late", "末": "late"}
_NAMED = {
    "今天|今日": "today",
    "昨天|昨日": "yesterday",
    "前天": "2 days ago",
    "去年": "last year",
    "前年": "2 years ago",
    "今年": "this year",
    "明年": "next year",
    "今年以来|年初至今|年初以来": "YTD",
    "去年同期|上年同期": "the same period last year",
    "上期|上一期": "the previous period",
    "上个?周末": "last weekend",
    "(?:最近|近|过去)的?半年": "the last 6 months",
}
Match = re.Match[str]


def number(text: str) -> float:
    """Of "1.5万", "二十三" or "二〇二四"."""
    if figure := re.match(_FIGURE, text):
        value = float(figure[0].replace(",", ""))
        for sign in text[figure.end() :]:
            value *= _SCALES[sign]
        return value
    for sign, scale in reversed(_SCALES.items()):
        if sign in text:
            high, low = text.split(sign, 1)
            # 一万五 is short for 一万五千.
            rest = _DIGITS[low] * scale / 10 if low in _DIGITS else number(low)
            return (number(high) if high else 1) * scale + rest
    return float("".join(str(_DIGITS[digit]) for digit in text) or 0)


def _figure(text: str) -> str:
    code = text.isdecimal() and text.startswith("0")
    return text if code else f"{number(text):.6f}".rstrip("0").rstrip(".")


def _whole(text: str) -> int:
    return int(number(text))


def _in_year(text: str, match: Match) -> str:
    if match["year"]:
        year = _whole(match["year"])
        return f"{text} {year + 2000 if year < 100 else year}".strip()
    if match["near"]:
        return f"{text} {'this' if match['near'][0] in '今本' else 'last'} year".strip()
    return text


def _month(match: Match, group: str = "month") -> str:
    return MONTHS[_whole(match[group]) - 1].title()


def _clock(match: Match) -> str:
    hour = _whole(match["hour"])
    hour += 12 * (match["half"] in ("下午", "晚上") and hour < 12)
    return f"{hour}:{_whole(match['minute'] or '0'):02}"


def _day(match: Match) -> str:
    days = " to ".join(str(_whole(day)) for day in (match["day"], match["last"]) if day)
    day = _in_year(f"{days} {_month(match)}", match)
    return f"{_clock(match)} on {day}" if match["hour"] else day


def _relative(match: Match) -> str:
    unit = _UNITS[match["unit"]]
    if match["which"] == "上上":
        return f"2 {unit}s ago"
    return f"{ {'上': 'last', '下': 'next'}.get(match['which'], 'this') } {unit}"


def _weekday(match: Match) -> str:
    day = WEEKDAYS["一二三四五六日".index(match["day"].replace("天", "日"))].title()
    return f"last {day}" if match["last"] else day


_DATES: dict[str, Callable[[Match], str]] = {
    r"[0-9]{4}[-/][0-9]{1,2}(?:[-/][0-9]{1,2})?": lambda m: m[0],
    f"(?:{_YEAR})?{_MONTH}月(?P<day>{_SMALL})(?:[日号]?[到至~-](?P<last>{_SMALL}))?[日号]"
    f"(?:{_CLOCK})?": _day,
    f"(?:{_YEAR})?{_MONTH}月份?(?P<part>{'|'.join(_PARTS)})?": lambda m: _in_year(
        f"{_PARTS.get(m['part'], '')} {_month(m)}".strip(), m
    ),
    f"(?:{_YEAR})?{_MONTH}(?:月份?)?[到至~-](?P<last>{_TWELVE})月份?": (
        lambda m: _in_year(f"from {_month(m)} to {_month(m, 'last')}", m)
    ),
    f"(?:{_YEAR})?(?:第?(?P<n>[1-4一二三四])季度?|q(?P<q>[1-4]))": lambda m: _in_year(
        f"Q{_whole(m['n'] or m['q'])}", m
    ),
    f"(?:{_YEAR})?(?P<half>[上下])半年": lambda m: _in_year(f"H{1 + (m['half'] == '下')}", m),
    f"(?:{_YEAR})?第(?P<n>{_SMALL})周": lambda m: _in_year(f"week {_whole(m['n'])}", m),
    f"{_YEAR}(?:全年)?": lambda m: _in_year("", m),
    f"(?P<which>上上|[上下本这当])一?{_UNIT}份?": _relative,
    f"(?:最近|近|过去)的?(?P<n>{_SMALL}){_UNIT}": lambda m: (
        f"the last {_whole(m['n'])} {_UNITS[m['unit']]}s"
    ),
    f"前(?P<n>{_SMALL}){_UNIT}": lambda m: f"the previous {_whole(m['n'])} {_UNITS[m['unit']]}s",
    f"未来(?P<n>{_SMALL}){_UNIT}": lambda m: f"the next {_whole(m['n'])} {_UNITS[m['unit']]}s",
    f"(?P<n>{_SMALL}){_UNIT}前": lambda m: f"{_whole(m['n'])} {_UNITS[m['unit']]}s ago",
    "(?P<last>上个?)?(?:周|星期|礼拜)(?P<day>[一二三四五六日天])": _weekday,
    _CLOCK: _clock,
}
_AMOUNTS: dict[str, Callable[[Match], str]] = {
    f"({_NUMBER}) ?%": lambda m: f"{_figure(m[1])}%",
    f"百分之({_NUMBER})": lambda m: f"{_figure(m[1])}%",
    f"({_SMALL})成": lambda m: f"{_whole(m[1]) * 10}%",
    f"({_NUMBER})个(?:百分)?点": lambda m: f"{_figure(m[1])} points",
    "一半": lambda m: "50%",
    "一倍": lambda m: "100%",
}


def figures_at(text: str, start: int) -> Iterator[tuple[int, Token]]:
    """Each date or number that begins at `start` of a folded text, and where it ends."""
    for tag, forms in (("TIME", _DATES), ("PERCENT", _AMOUNTS)):
        for pattern, english in forms.items():
            if match := re.compile(pattern).match(text, start):
                yield match.end(), Token(tag, english(match))
    for pattern, name in _NAMED.items():
        if match := re.compile(pattern).match(text, start):
            yield match.end(), Token("TIME", name)
    if match := re.compile(_NUMBER).match(text, start):
        yield match.end(), Token("NUMBER", _figure(match[0]))
