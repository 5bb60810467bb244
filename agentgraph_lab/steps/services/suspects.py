"""The ranking, as a table."""

from datetime import timedelta
from typing import Any

import pandas as pd

from agentgraph_lab.analysis.services.ranking import rank
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.metric_check import span_of
from agentgraph_lab.steps.services.search import Search

COLUMNS = (
    *("service", "role", "weight", "fault", "seen_at", "metric", "verdict", "normal", "during"),
    *("score", "began", "path", "changed_at", "change", "step"),
)


def service_suspects(context: Context, most: int = 5) -> pd.DataFrame:
    """`seen_at` is the service whose `metric` tells of the fault: for a delay, a caller."""
    search = Search(context)
    changed = _changed_just_before(search)
    ranked = rank(search.changes, search.calls, search.alerting, search.metric, changed)
    rows = []
    for suspect in ranked[: max(int(most), 1)]:
        telling = search.changes.iloc[suspect.telling.row].to_dict()
        if suspect.fault == "restart":
            telling["during"] = suspect.telling.lowest
        own = {
            "service": suspect.service,
            "role": "cause" if suspect.is_cause else "candidate",
            "weight": suspect.weight,
            "fault": suspect.fault,
            "seen_at": suspect.telling.service,
            "path": list(suspect.path),
        }
        rows.append(telling | own | changed.get(suspect.service, {}))
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _changed_just_before(search: Search) -> dict[str, dict[str, Any]]:
    """The last change of each service. One that came after the symptom may be the remedy."""
    context = search.context
    if (log := search.deploys) is None:
        return {}
    began = search.changes["began"].iloc[search.symptom.row] if search.symptom else None
    until = span_of(context, "period")[0] if began is None or pd.isna(began) else began
    log = log[pd.to_datetime(log["time"]) <= until + timedelta(seconds=context.goal.params["step"])]
    return {
        row["service"]: {"changed_at": pd.Timestamp(row["time"]), "change": row.get("change")}
        for row in log.to_dict("records")
    }
