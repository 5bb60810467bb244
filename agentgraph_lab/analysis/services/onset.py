"""When an incident began, where nobody has said."""

from datetime import datetime

import numpy as np

from agentgraph_lab.analysis.services.changes import UNUSUAL, Grid, usual

# The highest of many samples is held to more than the sample at a given time.
STANDS_OUT = 2 * UNUSUAL
# A later incident is preferred, unless it is less than this of the largest.
COMPARABLE = 1 / 3


def onset(grid: Grid, since: datetime | None = None) -> datetime | None:
    """The start of the latest clear rise that lasts two samples or more, in any of the series."""
    if grid.values.shape[1] < 6:
        return None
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
    if worst.max() < STANDS_OUT:
        return None
    last = np.flatnonzero(worst >= max(STANDS_OUT, COMPARABLE * worst.max()))[-1]
    row = held[:, last].argmax()
    calm = (scores[row, :last] < max(UNUSUAL, held[row, last] / 4)) & ~np.isnan(harm[row, :last])
    if not calm.any():
        return None
    began: datetime = grid.times[np.flatnonzero(calm)[-1] + 1].item()
    return began
