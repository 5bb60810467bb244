"""The statistics of `explain-change`: from the chain's results to the functions of `analysis`."""

import json
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.change.cube import Cube
from agentgraph_lab.analysis.change.faults import find_faults
from agentgraph_lab.analysis.change.ledger import Ledger, material_faults
from agentgraph_lab.analysis.change.moments import PERIODS, Design, Floats, moments_of
from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.measuring.comparison import Comparison
from agentgraph_lab.knowledge.measuring.dimensions import RESERVED, segment_label
from agentgraph_lab.steps.change.queries import comparison_of
from agentgraph_lab.steps.context import Context


def design_of(comparison: Comparison) -> Design:
    measure, timed = comparison.measure, comparison.over_time
    buckets = tuple(comparison.buckets(period) for period in PERIODS) if timed else ()
    return Design(
        total=measure.is_total,
        counted=measure.is_total and (measure.shape != "sum" or measure.binary),
        paired=comparison.paired,
        accrues=timed and measure.shape in ("count", "sum"),
        averaged=measure.averaged,
        unit=comparison.unit if timed else None,
        buckets=buckets,
    )


def overall_rows(overall: pd.DataFrame) -> list[int | None]:
    """The position of each period's row."""
    periods = list(overall["period"])
    return [periods.index(period) if period in periods else None for period in PERIODS]


def overall_levels(context: Context) -> Floats:
    overall = context.result("overall")
    if overall is None:
        raise QueryError("The overall figures are needed, but that step has no result.")
    values = overall["value"].astype(float)
    empty = 0.0 if comparison_of(context).measure.is_total else np.nan
    found = [np.nan if row is None else values.iloc[row] for row in overall_rows(overall)]
    return np.where(np.isnan(found), empty, found)


def checks(context: Context) -> pd.DataFrame:
    comparison = comparison_of(context)
    measure = comparison.measure
    filtered = {c.name.lower() for test in comparison.filters for c in test.find_all(exp.Column)}
    about_nulls = measure.counts_missing or any(
        test.find(exp.Is) and not test.find(exp.Or) for test in comparison.filters
    )
    over_time = context.whole("over_time") if measure.shape != "other" else None
    quality = context.whole("quality")
    return find_faults(
        design_of(comparison), over_time, quality, measure.columns, filtered, not about_nulls
    )


def explain(
    context: Context,
    alpha: float = 0.05,
    max_segments: int = 5,
    depth: int = 3,
    barred: Sequence[Sequence[str | None]] = (),
) -> pd.DataFrame:
    if not 0 < alpha < 1 or max_segments < 0 or depth not in (1, 2, 3):
        raise QueryError(
            "alpha must lie between 0 and 1, depth be 1 to 3, and max_segments 0 or more."
        )
    comparison, levels = comparison_of(context), overall_levels(context)
    design, overall = design_of(comparison), context.ancestors["overall"]
    assert overall.frame is not None
    whole = np.zeros((6, 2))
    for side, row in enumerate(overall_rows(overall.frame)):
        if row is not None:
            whole[:, side] = moments_of(overall.frame, design)[:, row]
    faults = material_faults(context.result("checks"), float(levels[1] - levels[0]))
    cells = context.earlier("cells")
    source = cells or (None if faults["material"].any() else context.earlier("over_time"))
    cube, names = None, []
    if source is not None and source.frame is not None:
        names = [str(name) for name in source.frame if name not in RESERVED] if cells else []
        slices = context.result("by_dimension")
        searched = Counter([] if slices is None else slices["dimension"].astype(str).tolist())
        if first := context.earlier("by_dimension"):
            # Values that were lumped had their chance to be among the largest.
            for name in searched.keys() & set(first.params.get("largest_of", ())):
                searched[name] = max(searched[name], comparison.dimension(name).size)
        bands = [name for name in searched if comparison.dimension(name).kind == "band"]
        cube = Cube(source.frame, names, design, searched, depth, bands)
    dimensions = {name: comparison.dimension(name) for name in names}
    ledger = Ledger(cube, levels, whole, faults).explain(
        alpha,
        max_segments,
        barred={(str(name), value) for name, value in barred},
        narrowed=source is not None
        and (source.partial or set(source.filters) != set(overall.filters)),
    )
    labels = [
        segment_label(json.loads(text), dimensions) if isinstance(text, str) else None
        for text in ledger["segment"]
    ]
    ledger.insert(1, "label", pd.Series(labels, dtype="str"))
    return ledger[[*ledger.columns.drop("segment"), "segment"]]


STATISTICS: dict[str, Callable[..., pd.DataFrame]] = {"checks": checks, "explain": explain}
