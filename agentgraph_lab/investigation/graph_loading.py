"""The one action that writes to a server."""

from os import PathLike
from typing import Any

import pandas as pd

from agentgraph_lab.errors import InputError
from agentgraph_lab.investigation.surveying import knowledge_of, surveyed
from agentgraph_lab.knowledge.graph import find_graph
from agentgraph_lab.knowledge.graph.loading import load
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.settings import load_settings
from agentgraph_lab.sources.neo4j.server import default_url, is_neo4j, server_of


def load_graph(
    data: Any = None,
    *,
    workspace: str | PathLike[str] | Workspace | None = None,
    to: Any = None,
    replace: bool = False,
) -> pd.DataFrame:
    """Copy tables into Neo4j as their graph, with the knowledge graph. Gives the counts written.

    `to` is a URL or a driver, and otherwise NEO4J_URI. If the database has nodes with the same
    labels, or an earlier load, nothing is written unless `replace` lets those be deleted.
    """
    to = default_url() if to is None else to
    if not is_neo4j(to):
        raise InputError("Name the server as bolt://HOST:PORT, with --to (to=) or in NEO4J_URI.")
    if data is None and workspace is None:
        raise InputError("Name the data to load, or a workspace.")
    with surveyed(data, None if workspace is None else Workspace(workspace)) as survey:
        source, schema = survey.source, survey.schema
        if not source.has_tables:
            raise InputError("This data is in Neo4j already. Loading takes tables.")
        graph = find_graph(source, schema, survey.domain)
        if graph is None and workspace is None:
            raise InputError(
                "This data is not a graph. Name two columns source and target, "
                "or map it under `graph` in a workspace's schema.yaml."
            )
        rules = {name: [r.where for r in t.rules if r.where] for name, t in schema.items()}
        knowledge = knowledge_of(survey)
        counted = graph and graph.narrowed((), rules)
        return load(server_of(to), source, counted, knowledge, load_settings().limits, replace)
