"""Trees in DuckDB's dialect as text for PostgreSQL that gives the same results."""

from sqlglot.generators.postgres import PostgresGenerator

from agentgraph_lab.sources.dialects.translation import Translation
from agentgraph_lab.sources.render import ReadableLayout


class _Writer(ReadableLayout, PostgresGenerator):
    pass


TRANSLATION = Translation("postgres", _Writer)
