"""The one action that writes to a server."""

from contextlib import ExitStack, closing
from os import PathLike
from typing import Any

import msgspec
import pandas as pd

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.graph import find_graph
from agentgraph_lab.knowledge.graph.loading import load
from agentgraph_lab.knowledge.knowledge_graph import knowledge_graph
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import opened_data
from agentgraph_lab.settings import load_settings
from agentgraph_lab.sources import open_source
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
    with ExitStack() as stack:
        if workspace is not None:
            source, schema, domain = stack.enter_context(
                opened_data(Workspace(workspace).folder, data)
            )
        else:
            domain = Domain()
            source, schema = understand(stack.enter_context(closing(open_source(data))), domain)
        if not source.has_tables:
            raise InputError("This data is in Neo4j already. Loading takes tables.")
        graph = find_graph(source, schema, domain)
        if graph is None and workspace is None:
            raise InputError(
                "This data is not a graph. Name two columns source and target, "
                "or map it under `graph` in a workspace's schema.yaml."
            )
        rules = {name: [r.where for r in t.rules if r.where] for name, t in schema.items()}
        joins = tuple(join for table in schema.values() for join in table.joins)
        knowledge = knowledge_graph(schema, msgspec.structs.replace(domain, joins=joins))
        counted = graph and graph.narrowed((), rules)
        return load(server_of(to), source, counted, knowledge, load_settings().limits, replace)
