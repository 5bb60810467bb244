"""The trace as tables: each hop with its evidence, and the paths in order."""

import pandas as pd

from agentgraph_lab.analysis.shifts import WHOLE
from agentgraph_lab.knowledge.dimensions import of_column
from agentgraph_lab.knowledge.gauge import Within
from agentgraph_lab.steps.causal.trail import Hop, Trail
from agentgraph_lab.steps.context import Context

MOST_PATHS = 3
EVIDENCE = ["metric", "effect", "verdict", "segment", "since", "until", "usual", "during"]
COLUMNS = [*EVIDENCE, "threshold", "sigmas", "checked_within", "step"]


def hops(context: Context) -> pd.DataFrame:
    trail = Trail(context)
    return pd.DataFrame([_evidence(hop, context) for hop in trail.hops], columns=COLUMNS)


def paths(context: Context) -> pd.DataFrame:
    """Each path from its root down to the symptom. With no path, the symptom has the only row."""
    rows = [
        {"path": rank, "score": round(score, 3), **_evidence(hop, context)}
        for rank, (score, path) in enumerate(ranked(Trail(context)), start=1)
        for hop in path
    ]
    return pd.DataFrame(rows, columns=["path", "score", *COLUMNS])


def leading_roots(trail: Trail) -> list[Hop]:
    """A root that several paths lead to counts once."""
    best: dict[str, Hop] = {}
    for root in trail.roots:
        best.setdefault(root.metric, root)
    return list(best.values())[:MOST_PATHS]


def ranked(trail: Trail) -> list[tuple[float, list[Hop]]]:
    found = [(r.score, [trail.everywhere(r), *r.path[1:]]) for r in leading_roots(trail)]
    return found or [(0, [trail.symptom])]


def shown(hop: Hop) -> Within:
    """The rows that a hop's figures are of."""
    name, value = hop.move.key if hop.move else WHOLE
    return {**hop.within, name: [value]} if name else hop.within


def typed(hop: Hop, within: Within) -> dict[str, list[object]]:
    assert hop.gauge is not None
    columns = hop.gauge.table.columns
    return {
        name: list(map(of_column(columns[name]).typed, texts)) for name, texts in within.items()
    }


def as_text(hop: Hop, within: Within) -> str:
    return ", ".join(
        f"{name} = {' | '.join('NULL' if value is None else str(value) for value in values)}"
        for name, values in (typed(hop, within) if within else {}).items()
    )


def _evidence(hop: Hop, context: Context) -> dict[str, object]:
    row: dict[str, object] = {
        "metric": hop.metric,
        "effect": hop.effect and hop.effect.metric,
        "verdict": hop.verdict,
        "segment": as_text(hop, shown(hop)),
        "checked_within": as_text(hop, hop.within),
        "step": hop.step and hop.step.id,
    }
    shift = hop.move.shift if hop.move else hop.shifts.get(WHOLE)
    if shift is None or hop.panel is None:
        return row
    defined = context.domain.metrics[hop.metric]
    return row | {
        "since": hop.panel.starts[shift.onset],
        "until": hop.panel.starts[shift.last],
        "usual": shift.usual,
        "during": shift.during,
        "threshold": defined.high if hop.direction > 0 else defined.low,
        "sigmas": round(shift.evidence, 1),
    }
