"""What each part earns with no model, on the cases of `causal.py`, `planted.py` and `shuffled.py`.

- No domain knowledge: the tables without their workspace, and the metric given as SQL.
- No evaluator: the same breakdowns, with nothing tested or ruled out. The largest mover is named.
- A single step: the first breakdown is judged, and its best lead is named instead of followed.
"""

import calendar
from collections import Counter
from collections.abc import Iterator

import causal
import numpy as np
import pandas as pd
import planted
from common import arguments, ask, figure, flights
from shuffled import shuffled

import agentgraph_lab as agl
from agentgraph_lab.knowledge.workspace.access import data_of

WHOLE, NO_DOMAIN = "everything", "no domain knowledge"
NO_EVALUATOR, ONE_STEP = "no evaluator", "a single step"
# What each variant names first, as values by column. It is empty where nothing is named.
Named = dict[str, dict[str, object]]
# The variant, whether there was something to find, and whether it was found or falsely claimed.
Outcome = tuple[str, bool, bool]


def first_cause(inv: agl.Investigation, kinds: tuple[str, ...]) -> dict[str, object]:
    found = inv.findings[(inv.findings["role"] == "cause") & inv.findings["kind"].isin(kinds)]
    return found["subject"].iloc[0] if len(found) else {}


def first_leads(inv: agl.Investigation) -> list[dict[str, object]]:
    """The segments that the first breakdown hands on, best first."""
    within = next((step.params["within"] for step in inv.steps if "within" in step.params), [])
    if isinstance(within, dict):
        return [{column: values[0] for column, values in within.items()}]
    return within


def upstream_mover(workspace: agl.Workspace, symptom: str, case: causal.Case) -> dict[str, object]:
    """The largest relative move of any metric upstream, in any value of its table's dimensions."""
    edges, upstream = workspace.edges().query("confirmed"), {symptom}
    while more := set(edges.loc[edges["effect"].isin(upstream), "cause"]) - upstream:
        upstream |= more
    columns, moves = workspace.schema(), {}
    for metric in workspace.metrics().query("name in @upstream and name != @symptom").itertuples():
        own = columns[columns["table"] == metric.table]
        time = metric.time or own.loc[own["role"] == "time", "column"].iloc[0]
        for name in set(own["column"]) & set(causal.ENTITIES):
            months = workspace.sql(
                f"SELECT {name}, {time} >= DATE '{case.month}' AS current, {metric.sql} AS level "
                f"FROM {metric.table} WHERE {time} >= DATE '{case.month}' - INTERVAL 1 MONTH "
                "GROUP BY ALL"
            ).pivot(index=name, columns="current", values="level")
            relative = (months[True] - months[False]).abs() / months.abs().sum(axis=1)
            moves |= {(name, value): size for value, size in relative.dropna().items()}
    return dict([max(moves, key=moves.get)])


def supply_chains(trials: int, seed: int) -> Iterator[Outcome]:
    for case in causal.cases(trials, seed):
        workspace = agl.Workspace(case.folder)
        whole = ask(case.question, workspace=workspace)
        symptom = whole.findings["subject"].iloc[0]["metric"]
        question = f"Why did it {case.asked.split()[-1]} this month?"
        plain = ask(
            question, data_of(workspace.folder), params={"metric": whole.goal.params["metric"]}
        )
        named: Named = {
            WHOLE: first_cause(whole, ("metric", "segment")),
            NO_DOMAIN: first_cause(plain, ("segment",)),
            NO_EVALUATOR: upstream_mover(workspace, symptom, case),
            ONE_STEP: next(iter(first_leads(whole)), {}),
        }
        entity = {column: value for column, value in case.root.items() if column != "metric"}
        for variant, first in named.items():
            yield variant, bool(entity), entity.items() <= first.items() if entity else bool(first)


def named_in_flights(question: str, table: pd.DataFrame) -> Named:
    """The two lesser variants are spared the columns that cannot hold a planted change."""
    inv = ask(question, {"flights": table})
    values = inv["by_dimension"].query("dimension in @planted.DIMENSIONS")
    excess = values["current_weight"] * (values["current"] - values["baseline"])
    mover = values.loc[excess.abs().idxmax()]
    leads = (lead for lead in first_leads(inv) if set(lead) <= set(planted.DIMENSIONS))
    return {
        WHOLE: first_cause(inv, ("segment",)),
        NO_EVALUATOR: {mover["dimension"]: mover["value"]},
        ONE_STEP: next(leads, {}),
    }


def flight_delays(trials: int, seed: int) -> Iterator[Outcome]:
    for case in planted.cases("+30 minutes", trials - trials // 4, seed):
        rows = case.rows[planted.DIMENSIONS].astype(str)
        for variant, first in named_in_flights(case.question, case.table).items():
            segment = {column: str(value) for column, value in first.items()}
            yield variant, True, bool(first) and planted.rows_of(rows, segment).equals(case.hit)
    real = flights()
    for trial in range(trials // 4):
        rng = np.random.default_rng([seed, trial])
        month = int(rng.integers(2, 13))
        question = f"Why did the average departure delay change in {calendar.month_name[month]}?"
        for variant, first in named_in_flights(question, shuffled(real, month, 1, rng)).items():
            yield variant, False, bool(first)


if __name__ == "__main__":
    options = arguments(__doc__, trials=40)
    for work, outcomes in {"Supply chains": supply_chains, "Flights": flight_delays}.items():
        if (options.only or "") not in work:
            continue
        counts = Counter(outcomes(options.trials, options.seed))
        for variant in dict.fromkeys(variant for variant, _, _ in counts):
            found, alarms = (
                f"{counts[variant, real, True]} of "
                f"{counts[variant, real, True] + counts[variant, real, False]}"
                for real in (True, False)
            )
            figure(f"{work}, {variant}", f"first in {found}; a false alarm in {alarms}")
