"""Calendar units, finest first."""

from datetime import datetime

import pandas as pd

from agentgraph_lab.knowledge.schema import Grain

GRAIN_SECONDS: dict[Grain, float] = {
    "second": 1,
    "minute": 60,
    "hour": 3_600,
    "day": 86_400,
    "week": 7 * 86_400,
    "month": 30.44 * 86_400,
    "quarter": 91.31 * 86_400,
    "year": 365.25 * 86_400,
}
_FREQUENCIES = dict(zip(GRAIN_SECONDS, ["s", "min", "h", "D", "W-SUN", "M", "Q", "Y"], strict=True))


def unit_around(moment: datetime, unit: Grain) -> tuple[datetime, datetime]:
    """The half-open span of the unit that holds the moment. Weeks start on Monday."""
    period = pd.Period(moment, _FREQUENCIES[unit])
    return period.start_time.to_pydatetime(), (period + 1).start_time.to_pydatetime()


def unit_starts(start: datetime, end: datetime, unit: Grain) -> pd.DatetimeIndex:
    """The start of each unit that overlaps a half-open span."""
    last = pd.Timestamp(end) - pd.Timedelta(microseconds=1)
    return pd.period_range(start, last, freq=_FREQUENCIES[unit]).start_time
