"""A call graph in Neo4j as a table, to stand beside metrics that are kept elsewhere."""

from agentgraph_lab.errors import ConnectionLost, DataError, QueryError
from agentgraph_lab.sources.fetched import FetchedInput
from agentgraph_lab.sources.neo4j.cypher_text import name
from agentgraph_lab.sources.neo4j.server import Server
from agentgraph_lab.sources.neo4j.source import Neo4jSource

CALLS = "calls"
_CALL_WORDS = ("call", "depend", "invok")
_SERVICE = "toString(coalesce({0}.name, {0}.service, {0}.id))"


def calls_in(server: Server) -> FetchedInput:
    """The relationships that are named like calls, or else those of the graph's only type."""
    source = Neo4jSource(server)
    known = list(source.catalogue.types)
    types = [kind for kind in known if any(word in kind.lower() for word in _CALL_WORDS)]
    if not (types := types or (known if len(known) == 1 else [])):
        raise DataError(
            f"{server.title} has no relationship such as CALLS or DEPENDS_ON. "
            "Read the calls with Cypher, and pass them as a table of caller and callee."
        )
    query = (
        f"MATCH (a)-[:{'|'.join(map(name, types))}]->(b) "
        f"RETURN DISTINCT {_SERVICE.format('a')} AS caller, {_SERVICE.format('b')} AS callee "
        "ORDER BY caller, callee"
    )
    try:
        calls = source.run(query).frame.dropna()
    except (ConnectionLost, QueryError) as error:
        raise DataError(str(error)) from None
    if calls.empty:
        raise DataError(f"The services in {server.title} need a property name, service or id.")
    return FetchedInput(calls, "Neo4j", server.location, f"Calls are {' and '.join(types)}.")
