"""What `%agentgraph` reports."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import pandas as pd
from msgspec.structs import replace

from agentgraph_lab import investigation
from agentgraph_lab.errors import InputError
from agentgraph_lab.investigation.opening import current_store
from agentgraph_lab.investigation.suggestions import suggestions
from agentgraph_lab.knowledge import retrieval
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.graph.loading import stored_knowledge
from agentgraph_lab.knowledge.knowledge_graph import KnowledgeGraph, knowledge_graph
from agentgraph_lab.knowledge.setup.survey import Survey
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import domain_of, opened_data
from agentgraph_lab.knowledge.workspace.frames import columns_frame
from agentgraph_lab.llm.client import choose_model
from agentgraph_lab.patterns import library
from agentgraph_lab.settings import Limits
from agentgraph_lab.sources import open_source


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


def history(search: str) -> pd.DataFrame:
    return investigation.history(search)


def delete(run_ids: list[str]) -> str:
    store, run_ids = current_store(), list(dict.fromkeys(run_ids))
    # One mistyped id must not leave the job half done.
    for run_id in run_ids:
        store.open(run_id)
    investigation.delete(run_ids)
    return f"Deleted {', '.join(run_ids)}. The store now takes {_size(store.size())}."


def workspace_named(word: str, namespace: Mapping[str, Any]) -> Workspace:
    """A name, a folder, or a variable that holds a workspace."""
    held = namespace.get(word)
    return Workspace(held if isinstance(held, Workspace) else word)


@contextmanager
def surveyed(data: dict[str, Any], workspace: Workspace | None) -> Iterator[Survey]:
    if workspace:
        with opened_data(workspace.folder, data or None) as opened:
            yield Survey(*opened)
    elif data:
        with closing(open_source(data)) as source:
            yield Survey(*understand(source, Domain()), Domain())
    else:
        raise InputError("Name the data, or a workspace with -w WORKSPACE.")


def schema(data: dict[str, Any], workspace: Workspace | None) -> pd.DataFrame:
    with surveyed(data, workspace) as survey:
        return columns_frame(survey.schema)


def graph(data: dict[str, Any], workspace: Workspace | None) -> KnowledgeGraph:
    with surveyed(data, workspace) as survey:
        if not survey.source.has_tables and (stored := stored_knowledge(survey.source)):
            return stored
        joins = tuple(join for table in survey.schema.values() for join in table.joins)
        return knowledge_graph(survey.schema, replace(survey.domain, joins=joins))


def examples(data: dict[str, Any], workspace: Workspace | None) -> pd.DataFrame:
    with surveyed(data, workspace) as survey:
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
