"""A step that reads Neo4j with Cypher that a person or a model wrote."""

from collections.abc import Mapping

from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.graph.cypher_check import cypher_defects
from agentgraph_lab.sources.base import Result, Source
from agentgraph_lab.sources.neo4j.cypher_text import split_params
from agentgraph_lab.sources.neo4j.guard import check_words
from agentgraph_lab.sources.neo4j.source import Neo4jSource
from agentgraph_lab.steps.base import Resources, StepType
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.sql_query import quoted


class CypherQuery(StepType):
    """`params["query"]` is the Cypher."""

    def parameters(self, uses: str | None) -> list[str]:
        return []

    def write(self, context: Context, source: Source) -> str:
        return str(context.step.params["query"])

    def reads(self, context: Context) -> list[str]:
        return []

    def run(self, context: Context, resources: Resources) -> Result:
        query, source, limits = context.step.query or "", resources.source, resources.limits
        if not isinstance(source, Neo4jSource):
            raise QueryError(
                "Cypher runs only on Neo4j, and this data is tables. Write SQL, or copy the data "
                "there with `agentgraph graph load`."
            )
        check_words(split_params(query)[0])
        if problems := [d.problem for d in cypher_defects(query, source.catalogue) if d.fatal]:
            raise QueryError(" ".join(dict.fromkeys(problems)))
        return resources.read(query, limits.max_rows)

    def code(self, context: Context, variable: str, relations: Mapping[str, str]) -> str:
        return f"{context.step.name} = {variable}.sql({quoted(context.step.query or '')})"
