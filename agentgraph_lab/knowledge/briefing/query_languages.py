"""The language in which a model queries a source: what it is told, and what is held against it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from agentgraph_lab.knowledge.graph.cypher_check import cypher_defects, reads_graph
from agentgraph_lab.knowledge.queries.fan_out import Multiplied, multiplied
from agentgraph_lab.knowledge.queries.query_defects import Defect, QueryCheck
from agentgraph_lab.knowledge.queries.query_edits import tables_read
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.llm.prompts import instructions
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.neo4j.cypher_text import is_cypher, name
from agentgraph_lab.sources.neo4j.source import Neo4jSource

SQL_STEP, CYPHER_STEP = "SqlQuery", "CypherQuery"
_DIALECTS = {
    "duckdb": "DuckDB",
    "sqlite": "SQLite",
    "postgres": "PostgreSQL",
    "mysql": "MySQL",
    "spark": "Spark",
}


def step_type_of(query: str) -> str:
    return CYPHER_STEP if is_cypher(query) else SQL_STEP


def query_language_of(source: Source) -> "QueryLanguage":
    return _Cypher(source) if isinstance(source, Neo4jSource) else QueryLanguage(source)


class QueryLanguage:
    """SQL, in the source's dialect."""

    # The type of the steps that are written in it.
    step_type = SQL_STEP
    # How an example's question and query are laid out.
    example = "Q: {}\nSQL: {}"
    # Whether a query's text shows every column that it can give.
    names_what_it_reads = True
    # Whether a business rule's condition can be written into a query.
    takes_filters = True

    def __init__(self, source: Source) -> None:
        self._dialect = source.dialect

    def instructions(self, other_kinds: list[str]) -> str:
        """How to write a step. `other_kinds` describe the steps that are no query, if any."""
        own = '- "sql": a query. It may read an earlier step\'s result as a table of that name.'
        dialect = _DIALECTS.get(self._dialect, self._dialect)
        return instructions("steps", kinds="\n".join([own, *other_kinds]), dialect=dialect)

    def relationships(self) -> list[str]:
        """What the tables' own descriptions do not show."""
        return []

    def tables_in(self, queries: Iterable[str], schema: Schema) -> list[str]:
        read = {table for query in queries for table in tables_read(query)}
        return [table for table in schema if table.lower() in read]

    def refusal(self, step_type: str) -> str | None:
        """Why a query of this type cannot be planned, to follow the step's name."""
        return "has Cypher, but these are tables. Write sql." if step_type == CYPHER_STEP else None

    def stays_here(self, step_type: str) -> bool:
        """Whether a query of this type reads only earlier results, and never the source."""
        return False

    def defects(self, step_type: str, query: str, check: QueryCheck) -> Iterator[Defect]:
        return check.defects(query) if step_type == SQL_STEP else iter(())

    def multiplied(self, query: str, schema: Schema) -> list[Multiplied]:
        return multiplied(query, self._dialect, schema)


class _Cypher(QueryLanguage):
    """Beside it, SQL runs in DuckDB on earlier results."""

    step_type = CYPHER_STEP
    example = "Q: {}\n{}"
    # A node or a path brings all its properties without naming one.
    names_what_it_reads = False
    takes_filters = False

    def __init__(self, source: Neo4jSource) -> None:
        self._catalogue = source.catalogue

    def instructions(self, other_kinds: list[str]) -> str:
        kinds = ['- "cypher": a query of the graph. It cannot read earlier results.']
        if other_kinds:
            kinds.append('- "sql": a DuckDB query of earlier results alone, as tables by name.')
        return instructions("cypher_steps", kinds="\n".join([*kinds, *other_kinds]))

    def relationships(self) -> list[str]:
        triples = self._catalogue.triples
        return [f"(:{name(a)})-[:{name(kind)}]->(:{name(b)})" for a, kind, b in triples]

    def tables_in(self, queries: Iterable[str], schema: Schema) -> list[str]:
        text = " ".join(queries)
        return [table for table in schema if table in text]

    def refusal(self, step_type: str) -> None:
        return None

    def stays_here(self, step_type: str) -> bool:
        return step_type == SQL_STEP

    def defects(self, step_type: str, query: str, check: QueryCheck) -> Iterator[Defect]:
        if step_type == SQL_STEP:
            yield from replace(check, schema={}, dialect="duckdb").defects(query)
        elif step_type == CYPHER_STEP:
            yield from (found := list(cypher_defects(query, self._catalogue)))
            if not found and not reads_graph(query):
                yield Defect("It takes nothing from the graph, so its result is no evidence.")

    def multiplied(self, query: str, schema: Schema) -> list[Multiplied]:
        return []
