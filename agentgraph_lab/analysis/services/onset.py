"""When incidents began and ended, whatever time was given."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from agentgraph_lab.analysis.services.changes import UNUSUAL, Floats, Grid, usual

# The highest of many samples is held to more than the sample at a given time.
STANDS_OUT = 2 * UNUSUAL
# A later incident is preferred, unless it is less than this of the largest.
COMPARABLE = 1 / 3
# A symptom that grows by this factor may have a new cause.
WORSE = 1.5


@dataclass(frozen=True)
class Incident:
    """`ended` is None while it lasts. `scores` has a row for each series, and 0 for a gap."""

    began: datetime
    ended: datetime | None
    times: NDArray[np.datetime64]
    scores: Floats

    def overlaps(self, start: datetime, end: datetime) -> bool:
        return self.began < end and (self.ended is None or self.ended > start)

    def only_goes_on(self, start: datetime, end: datetime) -> bool:
        """Whether it was about as bad just before this time, so that nothing new came on top."""
        is_before = self.times < np.datetime64(start)
        before = self.scores[:, is_before & (self.times >= np.datetime64(self.began))][:, -3:]
        within = self.scores[:, ~is_before & (self.times < np.datetime64(end))]
        if not (self.overlaps(start, end) and before.size and within.size):
            return False
        bar = np.maximum(WORSE * before.max(axis=1), UNUSUAL)
        return bool((np.quantile(within, 2 / 3, axis=1) < bar).all())


def incidents(grid: Grid, since: datetime | None = None) -> Iterator[Incident]:
    """The clear rises that last two samples or more, in any of the series. The latest is first."""
    if grid.values.shape[1] < 6:
        return
    harm = grid.values * grid.signs[:, None]
    # An incident can fill one half of the samples, so the calmer half stands for normal.
    early, late = (usual(half, grid.series["metric"]) for half in np.array_split(harm, 2, axis=1))
    middle, spread = np.fmin(early[0], late[0]), np.fmin(early[1], late[1])
    excess = np.nan_to_num(harm - middle[:, None])
    spread = np.where(spread > 0, spread, np.maximum(excess.max(axis=1), 1e-300) / (2 * STANDS_OUT))
    scores = excess / spread[:, None]
    held = np.minimum(scores[:, :-1], scores[:, 1:])
    if since is not None:
        held[:, grid.times[1:] < np.datetime64(since)] = 0
    worst = held.max(axis=0)
    clear = np.flatnonzero(worst >= max(STANDS_OUT, COMPARABLE * worst.max()))
    while len(clear):
        last = clear[-1]
        row = held[:, last].argmax()
        known = ~np.isnan(harm[row])
        calm = np.flatnonzero(
            (scores[row, :last] < max(UNUSUAL, held[row, last] / 4)) & known[:last]
        )
        if not len(calm):
            return
        ended = _recovery(grid.times[known], scores[row, known], grid.times[last])
        yield Incident(grid.times[calm[-1] + 1].item(), ended, grid.times, scores)
        clear = clear[clear < calm[-1]]


def _recovery(
    times: NDArray[np.datetime64], scores: Floats, last: np.datetime64
) -> datetime | None:
    """The first of three normal samples in a row."""
    normal = (scores < UNUSUAL) & (times > last)
    lasting = np.flatnonzero(normal[:-2] & normal[1:-1] & normal[2:])
    ended: datetime | None = times[lasting[0]].item() if len(lasting) else None
    return ended
