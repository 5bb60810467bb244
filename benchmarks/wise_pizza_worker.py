"""Answers `peer.py`'s questions with wise-pizza. It runs in an environment of its own.

Each line of input is a case as JSON, and each line of output its segments and the time taken.
"""

import json
import logging
import sys
import time
import warnings
from contextlib import redirect_stdout

import pandas as pd
from wise_pizza import explain_changes_in_average, explain_changes_in_totals


def segments(table: pd.DataFrame, case: dict) -> list[dict[str, list[str]]]:
    """From rows to ranked segments. wise-pizza takes each period as totals and sizes by leaf."""
    dimensions, measure = case["dimensions"], case["measure"]
    periods = []
    for month in (case["month"] - 1, case["month"]):
        leaves = table[table["month"] == month].groupby(dimensions)
        if measure:
            sums = leaves[measure].agg(total="sum", size="count").query("size > 0")
        else:
            sums = pd.DataFrame({"total": leaves.size(), "size": leaves.size()})
        periods.append(sums.astype(float).reset_index())
    explain = explain_changes_in_average if measure else explain_changes_in_totals
    fit = explain(*periods, dimensions, "total", "size", max_depth=3, solver=case["solver"])
    # The tree solver joins values with ";", and gives a long list of them a name.
    return [
        {key: fit.cluster_names.get(v, v).split(";") for key, v in found["segment"].items()}
        for found in sorted(fit.segments, key=lambda found: -abs(found["impact"]))
        # When it finds nothing, it gives one empty segment as a placeholder.
        if found["seg_size"]
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    for case in map(json.loads, sys.stdin):
        table = pd.read_parquet(case["path"])
        began = time.perf_counter()
        with redirect_stdout(sys.stderr):
            found = segments(table, case)
        print(json.dumps({"seconds": time.perf_counter() - began, "segments": found}), flush=True)
