"""Trees in DuckDB's dialect as text for MySQL and MariaDB that gives the same results."""

from sqlglot.generators.mysql import MySQLGenerator

from agentgraph_lab.sources.dialects.translation import Translation
from agentgraph_lab.sources.render import ReadableLayout


class _Writer(ReadableLayout, MySQLGenerator):
    pass


TRANSLATION = Translation("mysql", _Writer)
