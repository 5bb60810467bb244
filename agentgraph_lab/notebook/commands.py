"""What `%agentgraph` reports."""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import pandas as pd

from agentgraph_lab import investigation
from agentgraph_lab.investigation.suggestions import suggestions
from agentgraph_lab.investigation.surveying import knowledge_of, surveyed
from agentgraph_lab.knowledge import retrieval
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.graph.loading import stored_knowledge
from agentgraph_lab.knowledge.knowledge_graph import KnowledgeGraph
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import domain_of
from agentgraph_lab.knowledge.workspace.frames import columns_frame
from agentgraph_lab.llm.client import choose_model
from agentgraph_lab.patterns import library
from agentgraph_lab.settings import Limits
from agentgraph_lab.store.runs import current_store


def status(review: str, limits: Limits) -> str:
    store = current_store()
    facts = {
        "Version": version("agentgraph-lab"),
        "Store": store.home,
        "Runs": f"{len(store.journals()):,}, taking {_size(store.size())}",
        "Model": _model(),
        "Retrieval": retrieval.status(),
        "Review": review,
        "Limits": ", ".join(f"{name}={value}" for name, value in asdict(limits).items()),
    }
    return "\n".join(f"{name:<10}{value}" for name, value in facts.items())


def _model() -> str:
    model = choose_model(None)
    if model is None:
        return "none; set LLM_MODEL to use one"
    return f"{model.label}, shares {model.settings.sharing}"


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.0f} kB"


def delete(run_ids: list[str]) -> str:
    store, run_ids = current_store(), list(dict.fromkeys(run_ids))
    # One mistyped id must not leave the job half done.
    for run_id in run_ids:
        store.open(run_id)
    investigation.delete(run_ids)
    return f"Deleted {', '.join(run_ids)}. The store now takes {_size(store.size())}."


def schema(data: dict[str, Any], workspace: Workspace | None) -> pd.DataFrame:
    with surveyed(data or None, workspace) as survey:
        return columns_frame(survey.schema)


def graph(data: dict[str, Any], workspace: Workspace | None) -> KnowledgeGraph:
    with surveyed(data or None, workspace) as survey:
        if not survey.source.has_tables and (stored := stored_knowledge(survey.source)):
            return stored
        return knowledge_of(survey)


def examples(data: dict[str, Any], workspace: Workspace | None) -> pd.DataFrame:
    with surveyed(data or None, workspace) as survey:
        return WholeText(suggestions(survey))


def patterns(workspace: Workspace | None) -> pd.DataFrame:
    return WholeText(
        {"name": p.name, "answers": p.trigger, "parameters": ", ".join(p.parameters)}
        for p in library(domain_of(workspace.folder) if workspace else Domain()).values()
    )


class WholeText(pd.DataFrame):
    """Shows its sentences uncut, so that they can be copied."""

    def _repr_html_(self) -> str:
        return self.to_html(justify="left")
