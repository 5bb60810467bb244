"""Data as an investigation would see it, for commands that ask no question."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from msgspec.structs import replace

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.knowledge_graph import KnowledgeGraph, knowledge_graph
from agentgraph_lab.knowledge.setup.survey import Survey
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import opened_data
from agentgraph_lab.sources import open_source


@contextmanager
def surveyed(data: object, workspace: Workspace | None) -> Iterator[Survey]:
    if workspace:
        with opened_data(workspace.folder, data) as opened:
            yield Survey(*opened)
    elif data is not None:
        with closing(open_source(data)) as source:
            yield Survey(*understand(source, Domain()), Domain())
    else:
        raise InputError("Name the data, or a workspace with -w WORKSPACE.")


def knowledge_of(survey: Survey) -> KnowledgeGraph:
    """With the joins that were found in the data, as well as those declared."""
    joins = tuple(join for table in survey.schema.values() for join in table.joins)
    return knowledge_graph(survey.schema, replace(survey.domain, joins=joins))
