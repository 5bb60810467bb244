"""Intervals hold the truth about 95 times in 100, also when a day's rows move together."""

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.groups.group_errors import errors_of

CONTRAST = np.array([1.0, -1.0])


def cells(rng, days=30, rows=50):
    amounts = rng.normal(0, 1, (2 * days, rows)) + rng.normal(0, 0.5, (2 * days, 1))
    keys = {"side": np.repeat(["a", "b"], days), "bucket": np.tile(np.arange(days), 2)}
    sums = {"row_count": rows, "total": amounts.sum(1), "squares": (amounts**2).sum(1)}
    return pd.DataFrame(keys | sums)


def test_days_are_allowed_for_where_rows_alone_would_mislead():
    rng = np.random.default_rng(0)
    trials = [errors_of(cells(rng), "side") for _ in range(120)]
    gaps = np.array([abs(CONTRAST @ errors.values) for errors in trials])
    assert 0.9 <= np.mean(gaps <= [errors.margin(CONTRAST) for errors in trials]) <= 0.99
    assert np.mean(gaps <= [1.96 * errors.row_error(CONTRAST) for errors in trials]) < 0.6
