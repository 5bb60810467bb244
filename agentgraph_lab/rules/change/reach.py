"""Which dimensions the search takes in, and what it says of the others."""

from dataclasses import dataclass
from itertools import accumulate

from agentgraph_lab.chain import Sentence, say
from agentgraph_lab.knowledge.measuring.dimensions import RESERVED, Dimension, of_column
from agentgraph_lab.knowledge.schema import Column
from agentgraph_lab.rules.change.change import Change
from agentgraph_lab.steps.change.queries import rows_compared
from agentgraph_lab.steps.change.slices import LARGEST_VALUES, MAX_DIMENSIONS

# Every value of a dimension is listed up to this many; more if it was asked for by name.
LISTED_VALUES, LISTED_VALUES_IF_ASKED = 10_000, 200_000
# The largest values are found up to this many, in this many dimensions.
MAX_VALUES, MAX_LUMPED = 2_000_000, 5
# Rows × dimensions that the first level may read, though it always takes this many dimensions.
MAX_READ, MIN_DIMENSIONS = 2_000_000_000, 20
# The values of all dimensions together, unless they were asked for by name.
MAX_LISTED = 200_000
# An id is worth searching when this part of its rows repeat a value.
REPEATING = 0.002
NAMED_COLUMNS = 12


@dataclass(frozen=True)
class Reach:
    """Of the `lumped` dimensions, only the largest values are searched."""

    names: list[str]
    lumped: list[str]
    notes: list[Sentence]


def reach_of(change: Change) -> Reach:
    context = change.context
    asked = bool(context.goal.params.get("dimensions"))
    ids = [] if asked else _long_ids(change)
    unique = [known for known in ids if not _repeats(known, context.table.rows)]
    offered = [*change.comparison.dimensions.values()]
    offered += [of_column(known) for known in ids if known not in unique]
    # Values of a column that turned null seem to vanish, and nulls to take their place.
    broken = set(change.faults["column"].dropna())
    sound = [dimension for dimension in offered if dimension.key not in broken]
    listed = LISTED_VALUES_IF_ASKED if asked else LISTED_VALUES
    wide = sorted((d for d in sound if d.size > listed), key=lambda d: d.size)
    lumped = wide if asked else [d for d in wide if d.size <= MAX_VALUES][:MAX_LUMPED]
    too_wide = wide[len(lumped) :]
    joined = {name for name, column in context.table.columns.items() if column.reach}
    ranked = sorted(
        (d for d in sound if d not in too_wide),
        key=lambda d: (d.kind == "band", d.key in joined, d.size),
    )
    most = int(max(MAX_READ // max(rows_compared(context), 1), MIN_DIMENSIONS))
    most = MAX_DIMENSIONS if asked else min(most, MAX_DIMENSIONS)
    if not asked:
        sizes = (LARGEST_VALUES if d in lumped else d.size for d in ranked)
        most = min(most, sum(total <= MAX_LISTED for total in accumulate(sizes)))
    kept = {dimension.name for dimension in ranked[:most]}
    lumped = [dimension for dimension in lumped if dimension.name in kept]
    notes = [
        say(f"change.checks.{key}", columns=_named(dimensions), **words)
        for key, dimensions, words in (
            ("largest_values", lumped, {"count": LARGEST_VALUES, "limit": LISTED_VALUES_IF_ASKED}),
            ("too_many_values", too_wide, {}),
            ("too_many_columns", ranked[most:], {"limit": most}),
            ("ids", [of_column(c) for c in unique if c.distinct > LISTED_VALUES_IF_ASKED], {}),
        )
        if dimensions
    ]
    return Reach([d.name for d in sound if d.name in kept], [d.name for d in lumped], notes)


def _long_ids(change: Change) -> list[Column]:
    """One heavy value among a million leaves a column looking like an id."""
    taken = RESERVED | change.measure.columns | {n.lower() for n in change.comparison.dimensions}
    return [
        known
        for known in change.context.table.own_columns.values()
        if known.role == "id" and known.distinct > LISTED_VALUES and known.name.lower() not in taken
    ]


def _repeats(known: Column, rows: int) -> bool:
    return rows - known.nulls - known.distinct >= REPEATING * rows


def _named(dimensions: list[Dimension]) -> tuple[str | Sentence, ...]:
    names, more = [d.key for d in dimensions[:NAMED_COLUMNS]], len(dimensions) - NAMED_COLUMNS
    return (*names, say("change.checks.more_columns", count=more)) if more > 0 else tuple(names)
