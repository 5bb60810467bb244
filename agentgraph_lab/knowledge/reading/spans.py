"""Stretches of time: their arithmetic and their labels."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from dateutil.relativedelta import relativedelta

from agentgraph_lab.knowledge.profiling.time_spellings import STAND_IN_YEAR
from agentgraph_lab.knowledge.reading.vocabulary import MONTHS

# From fine to coarse.
STEPS = {
    "second": relativedelta(seconds=1),
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "half": relativedelta(months=6),
    "year": relativedelta(years=1),
}
DAY = timedelta(days=1)


def is_finer(unit: str, other: str) -> bool:
    return list(STEPS).index(unit) < list(STEPS).index(other)


def floor(moment: datetime, unit: str) -> datetime:
    midnight = datetime.combine(moment.date(), time())
    if unit == "week":
        return midnight - moment.weekday() * DAY
    if is_finer(unit, "week"):
        length = midnight + STEPS[unit] - midnight
        return midnight + (moment - midnight) // length * length
    months = STEPS[unit].months or 12
    return midnight.replace(month=(moment.month - 1) // months * months + 1, day=1)


@dataclass(frozen=True)
class Span:
    """Half-open."""

    start: datetime
    end: datetime

    @classmethod
    def around(cls, moment: datetime, unit: str) -> "Span":
        start = floor(moment, unit)
        return cls(start, start + STEPS[unit])

    @property
    def unit(self) -> str | None:
        """The calendar unit that it is exactly one of."""
        return next((unit for unit in STEPS if Span.around(self.start, unit) == self), None)

    @property
    def length(self) -> relativedelta:
        """In months when it is made of whole months, which differ in their days."""
        if self.is_made_of("month"):
            return relativedelta(self.end, self.start)
        return relativedelta() + (self.end - self.start)

    @property
    def last_moment(self) -> datetime:
        return self.end - timedelta(seconds=1)

    def is_made_of(self, unit: str) -> bool:
        return floor(self.start, unit) == self.start and floor(self.end, unit) == self.end

    def earlier(self, step: relativedelta) -> "Span":
        start, end = self.start - step, self.end - step
        # 29 February has no twin a year before, and would shrink to nothing.
        return Span(start, end if end > start else start + (self.end - self.start))

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def iso(self) -> list[str]:
        ends = (self.start, self.end)
        return [(end.date() if self.is_made_of("day") else end).isoformat() for end in ends]

    @property
    def label(self) -> str:
        return re.sub(rf" (?:{STAND_IN_YEAR}|{STAND_IN_YEAR + 1})\b", "", self._label())

    def _label(self) -> str:
        start, unit = self.start, self.unit
        if unit == "year":
            return str(start.year)
        if unit == "half":
            return f"H{start.month // 6 + 1} {start.year}"
        if unit == "quarter":
            return f"Q{start.month // 3 + 1} {start.year}"
        if unit == "week":
            return f"the week of {day_label(start)}"
        if unit in ("minute", "second"):
            return f"{_clock(start)} on {day_label(start)}"
        if not self.is_made_of("day"):
            if self.end <= floor(start, "day") + DAY:
                return f"{_clock(start)}–{_clock(self.end)} on {day_label(start)}"
            return " to ".join(f"{_clock(end)} on {day_label(end)}" for end in (start, self.end))
        first, last = day_label(start).split(), day_label(self.end - DAY).split()
        if self.is_made_of("month"):
            first, last = first[1:], last[1:]
        whole = list(last)
        while first and first[-1] == last[-1]:
            del first[-1], last[-1]
        dash = "" if not first else "–" if len(first) == 1 else " – "
        return " ".join(first) + dash + " ".join(whole)


def day_label(moment: datetime) -> str:
    return f"{moment.day} {MONTHS[moment.month - 1].title()} {moment.year}"


def _clock(moment: datetime) -> str:
    return moment.strftime("%H:%M:%S" if moment.second else "%H:%M")
