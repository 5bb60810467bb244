"""Which values go on from the drill-down to be measured by day, and tested."""

from collections.abc import Sequence
from itertools import zip_longest
from math import prod

import numpy as np

from agentgraph_lab.analysis.change.moments import ROWS
from agentgraph_lab.chain import Lead
from agentgraph_lab.knowledge.measuring.dimensions import Segment
from agentgraph_lab.rules.change.levels import SMALL_DIMENSION, Level
from agentgraph_lab.steps.change.queries import MANY_ROWS

# `cells` holds at most about this many rows, of this many dimensions.
CELL_BUDGET, CELL_DIMENSIONS = 60_000, 7
# A pre-aggregated table is searched whole when rows × sets of dimensions stay under this.
EXHAUSTIVE_BUDGET = 12_000_000
# `combinations` crosses at most this many values, of this many dimensions.
CROSSED_BUDGET, CROSSED_DIMENSIONS = 60_000, 9
# Gains: no search gives the first by luck, and no lead under the second could pass its test.
DECISIVE, PLAUSIBLE = 60, 16

Values = dict[str, list[str | None]]


def searched_whole(first: Level) -> bool:
    count = len(first.sizes)
    sets = count + count * (count - 1) / 2 + count * (count - 1) * (count - 2) / 6
    rows = min(first.whole[ROWS].sum(), prod(map(float, first.sizes.values())) * _buckets(first))
    return first.change.design.paired and rows * sets <= EXHAUSTIVE_BUDGET and rows <= 500_000


def worth_splitting(levels: list[Level], rows: list[int]) -> list[int]:
    """On many rows each pair is dear, so beside a clear lead those that luck gives are dropped."""
    first, level = levels[0], levels[-1]
    if level is first or first.change.design.paired or first.whole[ROWS].sum() <= MANY_ROWS:
        return rows
    best = max(above.strength[row] for above in levels for row in above.leads)
    return [row for row in rows if level.strength[row] > PLAUSIBLE * min(best / DECISIVE, 1)]


def ways_on(levels: list[Level]) -> tuple[Lead, ...]:
    """What follows the drill-down, each in case the one before it fails."""
    first, cells = levels[0], cells_lead(levels)
    if not first.is_large or first.change.design.paired or _is_decided(levels):
        return (cells,)
    names: list[str] = []
    for name in sorted(first.sizes, key=first.sizes.__getitem__)[: 2 * CROSSED_DIMENSIONS]:
        plain = first.change.comparison.dimension(name).kind in ("column", "hour")
        fits = prod(first.sizes[n] for n in (*names, name)) <= CROSSED_BUDGET
        if plain and fits and first.sizes[name] > 1 and name not in first.lumped:
            names.append(name)
    if len(names) < 2:
        return (cells,)
    crossed = first.change.lead(
        "combinations",
        "combinations",
        "combinations",
        dimensions=names[:CROSSED_DIMENSIONS],
        leave_out=first.step.params.get("leave_out"),
    )
    return crossed, cells


def cells_lead(levels: list[Level], crossed: Sequence[Segment] = ()) -> Lead:
    """Short-list values, best first, for as long as their combinations fit the budget."""
    first = levels[0]
    sizes, whole = first.sizes, searched_whole(first)
    budget = max(CELL_BUDGET // _buckets(first), 250)
    listed: Values = {}

    def admit(values: Values) -> None:
        wider = listed | {n: [*dict.fromkeys([*listed.get(n, []), *v])] for n, v in values.items()}
        combinations = prod(min(len(kept) + 1, sizes[name]) for name, kept in wider.items())
        if whole or (combinations <= budget and len(wider) <= CELL_DIMENSIONS):
            listed.update(wider)

    # On many rows each dimension is dear, so once there is a clear lead only clear ones go on.
    choosy = first.is_large and not first.change.design.paired and _is_decided(levels)
    shortlists: list[Sequence[Segment]] = [crossed]
    shortlists += [
        [level.segment(row) for row in level.leads if not choosy or level.strength[row] > PLAUSIBLE]
        for level in levels
    ]
    mixed = [row for row in np.argsort(-first.mix)[:4] if first.mix[row] and first.allowed[row]]
    shortlists.append([first.segment(row) for row in mixed])
    for segment in (segment for rank in zip_longest(*shortlists) for segment in rank if segment):
        admit({name: [value] for name, value in segment.items()})
    others = {first.names[row] for row in mixed} if choosy else set(sizes)
    for name in sorted(
        others - first.lumped,
        key=lambda n: (first.change.comparison.dimension(n).kind != "column", sizes[n], n),
    ):
        if sizes[name] > 1 and (whole or sizes[name] <= SMALL_DIMENSION):
            admit({name: [first.values[row] for row in first.rows_of[name]]})
    complete = not first.step.partial
    values = {
        name: None if complete and len(kept) == sizes[name] else sorted(kept, key=str)
        for name, kept in sorted(listed.items())
    }
    return first.change.lead(
        "cells", "cells", "cells", values=values, leave_out=first.step.params.get("leave_out")
    )


def _is_decided(levels: list[Level]) -> bool:
    return any(level.strength[row] > DECISIVE for level in levels for row in level.leads)


def _buckets(level: Level) -> int:
    return sum(len(starts) for starts in level.change.design.buckets) or 2
