"""The drill-down: follow the most telling segments one dimension deeper, up to three.

Leads are picked by row-level evidence alone, generously. The test comes later, on `cells`.
"""

import math
from itertools import accumulate

from agentgraph_lab.analysis.change import screening
from agentgraph_lab.analysis.change.combinations import best_combinations
from agentgraph_lab.analysis.change.moments import ROWS
from agentgraph_lab.chain import Assessment, Chart, Finding, Lead, Sentence, caveat, say
from agentgraph_lab.rules.change.change import Change
from agentgraph_lab.rules.change.levels import LEVELS, Level, label, levels_of, movers
from agentgraph_lab.rules.change.short_list import (
    cells_lead,
    searched_whole,
    ways_on,
    worth_splitting,
)
from agentgraph_lab.steps import Context

MAX_INNER_VALUES, MAX_INNER_VALUES_IF_LARGE = 500, 2_000
# The values of all dimensions together, inside one lead.
MAX_INNER_LISTED = 20_000
# On many rows, a value under this part of them shows best at the first level, not inside a lead.
SIZEABLE = 0.02
CROSSED_LEADS = 3
THIRD_DIMENSIONS_IF_LARGE = 30
_MOST_DRAWN = 5


def judge(context: Context) -> Assessment:
    change = Change(context)
    if context.frame.empty:
        return Assessment(say("run.empty"), non_empty=False, proximity=0)
    levels = levels_of(change)
    level, rows = levels[-1], levels[-1].leads
    findings = _restating_notes(level)
    chart = _chart(level, rows or list(movers(level, 8)))
    onward = ways_on(levels)
    if not rows and not level.mix.any():
        reason = say("change.drill.dead_end" + (".deeper" if len(levels) > 1 else ""))
        # Deeper levels go back to the fallback of the one before.
        leads = onward[:1] if len(levels) == 1 else ()
        return Assessment(
            reason,
            proximity=0,
            findings=findings,
            leads=leads,
            fallback=(onward[1:] or (change.conclusion(),)) if leads else (),
            chart=chart,
        )
    deeper = _deeper(levels, rows) if rows and not searched_whole(levels[0]) else None
    followed = tuple(label(change, level.segment(row)) for row in rows[:3])
    reason = (
        say("change.drill.leads", leads=" · ".join(followed)) if rows else say("change.drill.mix")
    )
    return Assessment(
        reason,
        proximity=0.4 + 0.1 * len(levels),
        sufficient=deeper is None,
        findings=findings,
        leads=(deeper or onward[0],),
        fallback=onward[:1] if deeper else onward[1:] or (change.conclusion(),),
        chart=chart,
    )


def judge_combinations(context: Context) -> Assessment:
    change, frame = Change(context), context.frame
    levels = levels_of(change)
    first = levels[0]
    names = [name for name in first.sizes if name in frame]
    found = best_combinations(frame, names, change.design) if len(frame) else []
    best = [segment for segment in found if segment.items() <= first.usable][:CROSSED_LEADS]
    leads = " · ".join(label(change, segment) for segment in best)
    return Assessment(
        say("change.drill.leads", leads=leads) if best else say("change.combinations.dead_end"),
        non_empty=not frame.empty,
        proximity=0.75 if best else 0,
        leads=(cells_lead(levels, best),),
        fallback=(change.conclusion(),),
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
    names = _inner_dimensions(first)
    if level is not first and first.is_large:
        names = _most_telling(level, names)
    within = [level.segment(row) for row in worth_splitting(levels, rows)]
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


def _inner_dimensions(first: Level) -> list[str]:
    """Those that split a lead, fewest values first for as long as the result stays small."""
    able = sorted((n for n in first.sizes if _splits_leads(first, n)), key=first.sizes.__getitem__)
    totals = accumulate(first.sizes[name] for name in able)
    return sorted(n for n, total in zip(able, totals, strict=True) if total <= MAX_INNER_LISTED)


def _most_telling(pairs: Level, names: list[str]) -> list[str]:
    """A dimension that completes a triple has shown itself inside one of its parents already."""

    def evidence(name: str) -> float:
        rows = pairs.rows_of.get(name)
        return -math.inf if rows is None else pairs.strength[rows].max() - 2 * math.log(len(rows))

    return sorted(sorted(names, key=evidence, reverse=True)[:THIRD_DIMENSIONS_IF_LARGE])


def _splits_leads(first: Level, name: str) -> bool:
    size = first.sizes[name]
    if size < 2 or name in first.lumped or first.change.comparison.dimension(name).kind == "band":
        return False
    if not first.is_large or first.change.design.paired:
        return size <= MAX_INNER_VALUES
    rows = first.moments[ROWS][:, first.rows_of[name]].sum(axis=0)
    return size <= MAX_INNER_VALUES_IF_LARGE and bool(rows.max() >= SIZEABLE * rows.sum())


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
    rows = rows[:_MOST_DRAWN]
    parts = screening.contributions(level.moments[..., rows], level.whole, change.design)
    title: Sentence = say("change.drill.chart", metric=change.metric)
    labels = tuple(label(change, level.segment(row)) for row in rows)
    return Chart("bars", title, labels, tuple(float(part) for part in parts), change.change_style)
