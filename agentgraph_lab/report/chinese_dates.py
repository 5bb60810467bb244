"""The English labels of periods, in Chinese."""

import re

from agentgraph_lab.knowledge.reading.vocabulary import MONTH_NUMBERS, WEEKDAYS

_MONTH = "|".join(name.title() for name in MONTH_NUMBERS)
_CLOCK = r"\d\d:\d\d(?::\d\d)?"
_DATE = re.compile(
    rf"(?:({_CLOCK}(?:–{_CLOCK})?) on )?(?:(\d\d?)(?: |$))?(?:({_MONTH})(?: |$))?(\d{{4}})?"
)


def period_in_chinese(text: str) -> str | None:
    """`None` for text that is no period. A bare year is left alone, as it may be any number."""
    if text.lower() in WEEKDAYS and text.istitle():
        return f"周{'一二三四五六日'[WEEKDAYS.index(text.lower())]}"
    if part := re.fullmatch(r"(?:Q([1-4])|H([12]))(?: (\d{4}))?", text):
        quarter, half, year = part.groups()
        name = (
            f"第{'一二三四'[int(quarter) - 1]}季度" if quarter else f"{'上下'[int(half) - 1]}半年"
        )
        return f"{year}年{name}" if year else None
    if week := re.fullmatch("the week of (.+)", text):
        return (start := period_in_chinese(week[1])) and f"{start}当周"
    if not re.search(_MONTH, text):
        return None
    whole = _DATE.fullmatch(text)
    ends = [whole] if whole else [_DATE.fullmatch(end) for end in re.split(" ?– ?| to ", text)]
    dates = [list(end.groups()) for end in ends if end]
    if len(dates) != len(ends) or len(dates) > 2:
        return None
    # English gives a shared month and year last, and Chinese first.
    for place in (2, 3):
        if not dates[0][place]:
            dates[0][place], dates[-1][place] = dates[-1][place], None
    return "至".join(_date(*parts) for parts in dates)


def _date(clock: str | None, day: str | None, month: str | None, year: str | None) -> str:
    number = month and MONTH_NUMBERS[month.lower()]
    parts = zip((year, number, day, clock), ("年", "月", "日", ""), strict=True)
    return "".join(f"{part}{unit}" for part, unit in parts if part)
