"""The drill-down: follow the most telling segments one dimension deeper, up to three.

Leads are picked by row-level evidence alone, generously. The test comes later, on `cells`.
"""

from functools import partial
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.analysis import screening
from agentgraph_lab.analysis.cube import OTHER
from agentgraph_lab.analysis.gains import stature
from agentgraph_lab.analysis.moments import ROWS, Floats, sum_by
from agentgraph_lab.chain import Assessment, Chart, Finding, Lead, Sentence, Step, say
from agentgraph_lab.knowledge.dimensions import Segment, segment_label
from agentgraph_lab.rules.change import Change
from agentgraph_lab.steps import Context

LEVELS = ("by_dimension", "pairs", "triples")
BEAM, BEAM_PER_DIMENSION = 8, 2
# A lead's gain, which is about a z-score squared, must reach this.
MIN_GAIN = 6
MAX_INNER_VALUES, COARSE_DIMENSION = 500, 30
# `cells` holds at most about this many rows, of this many dimensions.
CELL_BUDGET, CELL_DIMENSIONS, SMALL_DIMENSION = 60_000, 7, 12
# A pre-aggregated table is searched whole when rows × sets of dimensions stay under this.
EXHAUSTIVE_BUDGET = 12_000_000


class Level:
    """One step's result, with each row's segment and its gain against all other rows."""

    def __init__(self, change: Change, step: Step, first: "Level | None" = None) -> None:
        assert step.frame is not None
        self.change, self.step, self.first = change, step, first or self
        self.frame = frame = step.frame.reset_index(drop=True)
        self.moments = screening.slice_moments(frame, change.design)
        self.values = [None if pd.isna(value) else str(value) for value in frame["value"]]
        self.names = [str(name) for name in frame["dimension"]]
        kinds = {name: change.comparison.dimension(name).kind for name in set(self.names)}
        self.kinds = [kinds[name] for name in self.names]
        self.parents: list[Segment] = [{}] * len(frame)
        if first:
            leads = {label(change, lead): lead for lead in step.params["within"]}
            self.parents = [leads[within] for within in frame["within"]]
        keys = ["within", "dimension"] if first else ["dimension"]
        self.groups = np.asarray(frame.groupby(keys, sort=False).ngroup(), dtype=np.intp)
        sums = sum_by(self.moments, self.groups, int(self.groups.max()) + 1)
        self.whole: Floats = first.whole if first else sums[..., np.argmax(sums[ROWS].sum(0))]
        self.restating: dict[str, str] = {}
        self.barred: list[tuple[str, str | None]] = []
        self.mix = np.zeros(len(frame))
        if not first:
            self._vet()
        self.gain = screening.gains_against(self._evened(), self.whole[..., None], change.design)
        self.inner_gain = screening.gains_against(
            self._evened(), sums[..., self.groups], change.design
        )
        self.allowed = self._allowed()

    def segment(self, row: int) -> dict[str, str | None]:
        return {**self.parents[row], self.names[row]: self.values[row]}

    def leads(self, count: int = BEAM) -> list[int]:
        """The rows that stand out most, and also from the segment they lie in."""
        least = 0 if self.change.design.paired else MIN_GAIN
        worthy = self.allowed & (np.minimum(self.gain, self.inner_gain) > least)
        ranking = self.gain
        if not self.change.design.paired:
            ranking = ranking * stature(self.moments, self.whole[..., None])
        chosen: list[int] = []
        for row in np.flatnonzero(worthy)[np.argsort(-ranking[worthy], kind="stable")][:200]:
            siblings = [other for other in chosen if self.groups[other] == self.groups[row]]
            if siblings and not self._stands_out_without(row, siblings, least):
                continue
            alike = [other for other in chosen if self.kinds[other] == self.kinds[row]]
            room = (
                sum(self.names[other] == self.names[row] for other in chosen) < BEAM_PER_DIMENSION
            )
            # Weekdays and bands swing with the days, and would fill the beam with noise.
            room = room and (self.kinds[row] in ("column", "hour") or not alike)
            if room and all(self.segment(row) != self.segment(other) for other in chosen):
                chosen.append(int(row))
            if len(chosen) == count:
                break
        return chosen

    def _stands_out_without(self, row: int, siblings: list[int], least: float) -> bool:
        """Beside a segment that fell, every other one looks as if it rose."""
        others = self.groups == self.groups[row]
        others[siblings] = False
        whole = self.moments[..., others].sum(axis=2, keepdims=True)
        return bool(
            screening.gains_against(self.moments[..., [row]], whole, self.change.design)[0] > least
        )

    def _allowed(self) -> Any:
        first = self.first
        # A value that an edit took out of the first level stays out.
        known = set(zip(first.names, first.values, strict=True)) - set(first.barred)
        return np.array(
            [
                pair in known and pair[0] not in first.restating and pair[1] != OTHER
                for pair in zip(self.names, self.values, strict=True)
            ]
        )

    def _vet(self) -> None:
        measure, design = self.change.measure, self.change.design
        binary = measure.binary and not design.paired
        asked = self.change.context.goal.params.get("dimensions")
        for name in dict.fromkeys(self.names):
            rows = np.flatnonzero(self.frame["dimension"] == name)
            values, band = (
                self.moments[..., rows],
                self.change.comparison.dimension(name).kind == "band",
            )
            sized = measure.shape not in ("count", "distinct") and not design.paired and not asked
            if screening.restates_period(values) and self.whole[ROWS].min() > 0:
                self.restating[name] = "period" if len(rows) <= SMALL_DIMENSION else "unique"
            elif sized and screening.restates_metric(values, self.frame.iloc[rows], band, binary):
                self.restating[name] = "metric"
            elif not band:
                self.mix[rows] = screening.mix_weights(values, design)
            if binary and name not in self.restating:
                flagged = rows[screening.always_flagged(values) > 0]
                self.barred += [(name, self.values[row]) for row in flagged]

    def _evened(self) -> Floats:
        """A month with five Mondays has more Monday in it, which is no lead."""
        design, moments = self.change.design, self.moments.copy()
        kinds = {
            name: self.change.comparison.dimension(name).kind
            for name in self.first.frame["dimension"].unique()
        }
        if design.total and design.unit == "day":
            for name in (name for name, kind in kinds.items() if kind == "weekday"):
                shares = [
                    starts.day_name().value_counts(normalize=True) for starts in design.buckets
                ]
                ratios = (shares[1] / shares[0]).fillna(1).to_dict()
                days = [self.segment(row).get(name) for row in range(len(self.names))]
                moments[:, 0] *= [ratios.get(day, 1.0) for day in days]
        return moments


def label(change: Change, segment: Segment) -> str:
    return segment_label(segment, {name: change.comparison.dimension(name) for name in segment})


def levels_of(change: Change) -> list[Level]:
    levels: list[Level] = []
    for name in LEVELS:
        if (step := change.context.earlier(name)) is None:
            break
        first = levels[0] if levels else None
        key = ("level", step.result_key, first and first.step.result_key)
        levels.append(change.context.once(key, partial(Level, change, step, first)))
    return levels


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


def movers(level: Level, count: int) -> Any:
    """The rows that add most to the change, either way, among the table's own columns if any."""
    sizes = np.abs(screening.contributions(level.moments, level.whole, level.change.design))
    own = level.allowed & [kind == "column" for kind in level.kinds]
    coarse = own & (np.bincount(level.groups)[level.groups] <= COARSE_DIMENSION)
    usable = next((rows for rows in (coarse, own) if rows.any()), level.allowed) & (sizes > 0)
    order = sorted(
        np.flatnonzero(usable), key=lambda r: (-sizes[r], level.names[r], str(level.values[r]))
    )
    # Two columns can name the same rows, as a city and its postcode do.
    unlike = {
        level.moments[..., row].round(6).tobytes(): row for row in reversed(order[: 10 * count])
    }
    return sorted(unlike.values(), key=order.index)[:count]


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

    shortlists = [[of(level, row) for row in level.leads(8)] for level in levels]
    shortlists.append(
        [
            of(first, row)
            for row in np.argsort(-first.mix)[:4]
            if first.mix[row] and first.allowed[row]
        ]
    )
    for rank in range(8):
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
    complete = not first.step.edited or bool(first.step.filters)
    values = {
        name: None if complete and len(kept) == sizes[name] else sorted(kept, key=str)
        for name, kept in sorted(listed.items())
    }
    return first.change.lead(
        "cells", "cells", "cells", values=values, leave_out=first.step.params.get("leave_out")
    )


def _restating_notes(level: Level) -> tuple[Finding, ...]:
    """A column that changes exactly with the period may be the cause, but cannot be shown to be."""
    names = tuple(name for name, what in level.restating.items() if what == "period")
    if not names:
        return ()
    note = say("change.drill.restates_period", columns=names)
    return (Finding("caveat", "fact", {"note": note.key}, "note", note, (level.step.id,)),)


def _chart(level: Level, rows: list[int]) -> Chart | None:
    change = level.change
    if not rows or change.measure.shape == "quantile":
        return None
    parts = screening.contributions(level.moments[..., rows], level.whole, change.design)
    title: Sentence = say("change.drill.chart", metric=change.metric)
    labels = tuple(label(change, level.segment(row)) for row in rows)
    return Chart("bars", title, labels, tuple(float(part) for part in parts), change.change_style)
