"""What `%agentgraph` reports."""

from contextlib import closing
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import pandas as pd

from agentgraph_lab import investigation
from agentgraph_lab.investigation.opening import current_store
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.profile import profile
from agentgraph_lab.patterns import library
from agentgraph_lab.settings import Limits
from agentgraph_lab.sources import open_source

EXAMPLE_VALUES = 5


def status(review: str, limits: Limits) -> str:
    store = current_store()
    facts = {
        "Version": version("agentgraph-lab"),
        "Store": store.home,
        "Runs": f"{len(store.journals()):,}, taking {_size(store.size())}",
        "Model": "none",
        "Review": review,
        "Limits": ", ".join(f"{name}={value}" for name, value in asdict(limits).items()),
    }
    return "\n".join(f"{name:<8}{value}" for name, value in facts.items())


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.0f} kB"


def history(search: str) -> pd.DataFrame:
    return investigation.history(search)


def delete(run_ids: list[str]) -> str:
    store, run_ids = current_store(), list(dict.fromkeys(run_ids))
    # One mistyped id must not leave the job half done.
    for run_id in run_ids:
        store.open(run_id)
    investigation.delete(run_ids)
    return f"Deleted {', '.join(run_ids)}. The store now takes {_size(store.size())}."


def schema(data: dict[str, Any]) -> pd.DataFrame:
    with closing(open_source(data)) as source:
        tables = profile(source)
    facts = ("type", "role", "distinct", "nulls", "minimum", "maximum")
    return pd.DataFrame(
        {
            "table": table.name,
            "column": column.name,
            **{fact: getattr(column, fact) for fact in facts},
            "values": list(column.values[:EXAMPLE_VALUES]),
        }
        for table in tables.values()
        for column in table.columns.values()
    )


def patterns() -> pd.DataFrame:
    return pd.DataFrame(
        {"name": p.name, "answers": p.trigger, "parameters": ", ".join(p.parameters)}
        for p in library(Domain()).values()
    )
