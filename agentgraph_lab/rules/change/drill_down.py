"""The drill-down: follow the most telling segments one dimension deeper, up to three.

Leads are picked by row-level evidence alone, generously. The test comes later, on `cells`.
"""

from math import prod

import numpy as np
import pandas as pd

from agentgraph_lab.analysis import screening
from agentgraph_lab.analysis.moments import ROWS
from agentgraph_lab.chain import Assessment, Chart, Finding, Lead, Sentence, caveat, say
from agentgraph_lab.rules.change.change import Change
from agentgraph_lab.rules.change.levels import (
    LEVELS,
    SMALL_DIMENSION,
    Level,
    label,
    levels_of,
    movers,
)
from agentgraph_lab.steps import Context

MAX_INNER_VALUES = 500
# `cells` holds at most about this many rows, of this many dimensions.
CELL_BUDGET, CELL_DIMENSIONS = 60_000, 7
# A pre-aggregated table is searched whole when rows × sets of dimensions stay under this.
EXHAUSTIVE_BUDGET = 12_000_000


def judge(context: Context) -> Assessment:
    change = Change(context)
    if context.frame.empty:
        return Assessment(say("run.empty"), non_empty=False, proximity=0)
    levels = levels_of(change)
    level, rows = levels[-1], levels[-1].leads()
    findings = _restating_notes(level)
    chart = _chart(level, rows or list(movers(level, 8)))
    cells = _cells(levels)
    if not rows and not level.mix.any():
        reason = say("change.drill.dead_end" + (".deeper" if len(levels) > 1 else ""))
        leads = (cells,) if len(levels) == 1 else ()
        return Assessment(
            reason,
            proximity=0,
            findings=findings,
            leads=leads,
            fallback=(change.conclusion(),) if leads else (),
            chart=chart,
        )
    deeper = _deeper(levels, rows) if rows and not _searched_whole(levels[0]) else None
    followed = tuple(label(change, level.segment(row)) for row in rows[:3])
    reason = (
        say("change.drill.leads", leads=" · ".join(followed)) if rows else say("change.drill.mix")
    )
    return Assessment(
        reason,
        proximity=0.4 + 0.1 * len(levels),
        sufficient=deeper is None,
        findings=findings,
        leads=(deeper or cells,),
        fallback=(cells if deeper else change.conclusion(),),
        chart=chart,
    )


def judge_cells(context: Context) -> Assessment:
    change = Change(context)
    barred = [pair for level in levels_of(change)[:1] for pair in level.barred]
    reason = say("change.cells.reason", count=len(context.frame))
    listed = [pair for pair in barred if pair[0] in context.frame]
    return Assessment(
        reason, not context.frame.empty, proximity=0.8, leads=(change.conclusion(listed),)
    )


def _deeper(levels: list[Level], rows: list[int]) -> Lead | None:
    first, level = levels[0], levels[-1]
    sizes = _sizes(first)
    bands = {name for name, kind in zip(first.names, first.kinds, strict=True) if kind == "band"}
    names = [name for name, size in sizes.items() if 1 < size <= MAX_INNER_VALUES]
    names = [name for name in names if name not in bands]
    within = [level.segment(row) for row in rows]
    within = [lead for lead in within if set(names) - set(lead)]
    if len(levels) == len(LEVELS) or not within:
        return None
    leave_out = first.step.params.get("leave_out")
    return level.change.lead(
        LEVELS[len(levels)],
        "slices",
        "drill_down",
        within=within,
        dimensions=names,
        leave_out=leave_out,
    )


def _sizes(first: Level) -> dict[str, int]:
    counts = pd.Series(first.names).value_counts().sort_index()
    return {str(name): size for name, size in counts.items() if name not in first.restating}


def _searched_whole(first: Level) -> bool:
    count = len(_sizes(first))
    sets = count + count * (count - 1) / 2 + count * (count - 1) * (count - 2) / 6
    rows = min(first.whole[ROWS].sum(), prod(map(float, _sizes(first).values())) * _buckets(first))
    return first.change.design.paired and rows * sets <= EXHAUSTIVE_BUDGET and rows <= 500_000


def _buckets(level: Level) -> int:
    return sum(len(starts) for starts in level.change.design.buckets) or 2


def _cells(levels: list[Level]) -> Lead:
    """Short-list values, best first, for as long as their combinations fit the budget."""
    first = levels[0]
    sizes = _sizes(first)
    listed: dict[str, list[str | None]] = {}
    budget = max(CELL_BUDGET // _buckets(first), 250)
    whole = _searched_whole(first)

    def admit(segment: dict[str, list[str | None]]) -> None:
        wider = {
            **listed,
            **{n: list(dict.fromkeys([*listed.get(n, []), *v])) for n, v in segment.items()},
        }
        combinations = prod(min(len(values) + 1, sizes[name]) for name, values in wider.items())
        if whole or (combinations <= budget and len(wider) <= CELL_DIMENSIONS):
            listed.update(wider)

    def of(level: Level, row: int) -> dict[str, list[str | None]]:
        return {name: [value] for name, value in level.segment(row).items()}

    shortlists = [[of(level, row) for row in level.leads()] for level in levels]
    shortlists.append(
        [
            of(first, row)
            for row in np.argsort(-first.mix)[:4]
            if first.mix[row] and first.allowed[row]
        ]
    )
    for rank in range(max(map(len, shortlists))):
        for shortlist in shortlists:
            if rank < len(shortlist):
                admit(shortlist[rank])
    everything: dict[str, list[str | None]] = {name: [] for name in sizes}
    for name, value in zip(first.names, first.values, strict=True):
        everything.get(name, []).append(value)
    for name in sorted(
        sizes, key=lambda n: (first.change.comparison.dimension(n).kind != "column", sizes[n])
    ):
        if sizes[name] > 1 and (whole or sizes[name] <= SMALL_DIMENSION):
            admit({name: everything[name]})
    complete = not first.step.partial
    values = {
        name: None if complete and len(kept) == sizes[name] else sorted(kept, key=str)
        for name, kept in sorted(listed.items())
    }
    return first.change.lead(
        "cells", "cells", "cells", values=values, leave_out=first.step.params.get("leave_out")
    )


def _restating_notes(level: Level) -> tuple[Finding, ...]:
    """A column that changes exactly with the period may be the cause, but cannot be shown to be."""
    step = level.step.id
    notes = [
        caveat(
            "spelling changed", say("change.drill.respelt", column=name, values=tuple(values)), step
        )
        for name, values in level.respelt
    ]
    if names := tuple(name for name, what in level.restating.items() if what == "period"):
        note = say("change.drill.restates_period", columns=names)
        notes.append(caveat("column follows the period", note, step))
    return tuple(notes)


def _chart(level: Level, rows: list[int]) -> Chart | None:
    change = level.change
    if not rows or change.measure.shape == "quantile" or change.measure.averaged:
        return None
    parts = screening.contributions(level.moments[..., rows], level.whole, change.design)
    title: Sentence = say("change.drill.chart", metric=change.metric)
    labels = tuple(label(change, level.segment(row)) for row in rows)
    return Chart("bars", title, labels, tuple(float(part) for part in parts), change.change_style)
