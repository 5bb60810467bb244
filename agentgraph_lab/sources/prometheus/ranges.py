"""The text of a range query: a line for the range, then named PromQL expressions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from agentgraph_lab.errors import QueryError

_START = "# PromQL from"
_HEAD = re.compile(rf"{_START} (\S+) until (\S+) every ([1-9]\d*)s\s*$", re.MULTILINE)
_NAME = re.compile(r"^# *(\S+) *$", re.MULTILINE)


@dataclass(frozen=True)
class RangeQuery:
    """Times are UTC, and `end` is not included. Each expression gives a series for each service."""

    start: datetime
    end: datetime
    step: int
    expressions: Mapping[str, str]

    def __str__(self) -> str:
        head = f"{_START} {self.start.isoformat()} until {self.end.isoformat()} every {self.step}s"
        return "\n\n".join([head, *(f"# {n}\n{text}" for n, text in self.expressions.items())])

    @property
    def params(self) -> dict[str, str]:
        start, end = (moment.replace(tzinfo=UTC).timestamp() for moment in (self.start, self.end))
        return {"start": f"{start:.3f}", "end": f"{end - 0.001:.3f}", "step": f"{self.step}s"}


def is_range_query(text: str) -> bool:
    return text.lstrip().startswith(_START)


def parse_range_query(text: str) -> RangeQuery:
    head = _HEAD.match(text.strip())
    unnamed, *parts = _NAME.split(text.strip()[head.end() :] if head else "")
    try:
        if head and not unnamed.strip():
            start, end = datetime.fromisoformat(head[1]), datetime.fromisoformat(head[2])
            named = dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
            return RangeQuery(start, end, int(head[3]), named)
    except ValueError:
        pass
    raise QueryError(
        f"Begin with a line such as `{_START} 2025-06-03T10:00:00 until 2025-06-03T15:00:00 every "
        "60s`, and put `# a_name` on a line above each expression."
    )
