"""The time buckets of both periods, on one axis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.change.moments import PERIODS, Design, Floats, Ints, moments_of, sum_by

MIN_BUCKETS = 4


@dataclass(frozen=True)
class Timeline:
    """`side` is 0 for the baseline's buckets and 1 for the current period's."""

    starts: pd.DatetimeIndex
    side: Ints
    unit: str | None

    @classmethod
    def of(cls, design: Design) -> "Timeline":
        """Without a time axis, each side is one bucket."""
        if not design.buckets:
            return cls(pd.DatetimeIndex([pd.NaT, pd.NaT]), np.arange(2), None)
        sides = np.repeat([0, 1], [len(starts) for starts in design.buckets])
        return cls(pd.DatetimeIndex(np.concatenate(design.buckets)), sides, design.unit)

    def __len__(self) -> int:
        return len(self.side)

    @cached_property
    def season(self) -> Ints:
        """The weekday of a day, the hour of an hour; one season for other units."""
        if self.unit in ("day", "hour"):
            return np.asarray(self.starts.day_of_week if self.unit == "day" else self.starts.hour)
        return np.zeros(len(self), dtype=np.intp)

    @cached_property
    def time_of_year(self) -> Ints:
        """The month of a bucket that is a week or longer; the same for all shorter ones."""
        if self.unit in ("week", "month", "quarter"):
            return np.asarray(self.starts.month)
        return np.zeros(len(self), dtype=np.intp)

    def place(self, frame: pd.DataFrame) -> Ints:
        """Each row's bucket."""
        if not frame["period"].isin(PERIODS).all():
            raise ValueError("period must be 'baseline' or 'current'")
        side = (frame["period"] == PERIODS[1]).to_numpy().astype(np.intp)
        if self.unit is None:
            return side
        times = pd.DatetimeIndex(pd.to_datetime(frame["bucket"], format="ISO8601"))
        places = np.zeros(len(frame), dtype=np.intp)
        for which in (0, 1):
            own = np.flatnonzero(self.side == which)
            at = np.searchsorted(
                self.starts[own].to_numpy(), times[side == which].to_numpy(), "right"
            )
            places[side == which] = own[np.maximum(at - 1, 0)]
        return places

    def series(self, frame: pd.DataFrame, design: Design) -> Floats:
        """Moments for each bucket."""
        return sum_by(moments_of(frame, design), self.place(frame), len(self))

    def sides(self, series: Floats) -> Floats:
        """Moments for each period."""
        return sum_by(series, self.side, 2)
