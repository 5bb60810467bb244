"""The trace as tables: each hop with its evidence, and the paths in order."""

from dataclasses import replace

import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.causal.shifts import WHOLE
from agentgraph_lab.knowledge.causes import name_column
from agentgraph_lab.knowledge.measuring.dimensions import of_column
from agentgraph_lab.knowledge.measuring.gauge import Within
from agentgraph_lab.sources.names import names_a_code, words
from agentgraph_lab.sources.render import to_sql
from agentgraph_lab.steps.causal.checks import filters_of
from agentgraph_lab.steps.causal.hops import Hop
from agentgraph_lab.steps.causal.trail import Trail
from agentgraph_lab.steps.context import Context

MOST_PATHS = 3
EVIDENCE = ["metric", "effect", "verdict", "segment", "since", "until", "usual", "during"]
COLUMNS = [*EVIDENCE, "threshold", "sigmas", "checked_within", "step"]


def hops(context: Context) -> pd.DataFrame:
    return pd.DataFrame([_evidence(hop, context) for hop in Trail(context).hops], columns=COLUMNS)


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


def in_words(hop: Hop, within: Within) -> dict[str, list[object]]:
    """With names in place of ids: `supplier_id` 17 is supplier Acme."""
    found: dict[str, list[object]] = {}
    named = []
    for name, values in (typed(hop, within) if within else {}).items():
        called: list[object] = [hop.names.get((name, text)) for text in within[name]]
        if None not in called:
            stem = "_".join(words(name)[:-1]) if names_a_code(name) else ""
            found[stem if stem and stem not in found else name] = called
            named.append(called)
        elif values not in named:
            found[name] = values
    return found


def subject_of(hop: Hop, within: Within) -> dict[str, object]:
    """The table's own columns and values, with the name beside each id."""
    assert hop.gauge is not None
    table, found = hop.gauge.table, dict[str, list[object]]()
    for name, values in typed(hop, within).items():
        called: list[object] = [hop.names.get((name, text)) for text in within[name]]
        if None not in called and (naming := name_column(table.columns[name], table)):
            found[naming.name] = called
        found[name] = values
    named = {n + "_" * (n == "metric"): v[0] if len(v) == 1 else v for n, v in found.items()}
    return {"metric": hop.metric} | named


def rows_of(hop: Hop, context: Context) -> str:
    """The condition for the rows of its table that a hop's figures are of."""
    assert hop.gauge and hop.move and hop.step
    gauge, move = hop.gauge, hop.move
    span = move.began.to_pydatetime(), move.panel.ends[move.shift.last].to_pydatetime()
    tests = [
        gauge.between(span),
        *filters_of(replace(context, step=hop.step), gauge),
        *gauge.among(hop.step.params.get("within") or {}),
        *gauge.among(shown(replace(hop, within={}))),
    ]
    return to_sql(exp.and_(*{to_sql(test): test for test in tests}.values()))


def as_text(hop: Hop, within: Within) -> str:
    return ", ".join(
        f"{name} = {' | '.join('NULL' if value is None else str(value) for value in values)}"
        for name, values in in_words(hop, within).items()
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
