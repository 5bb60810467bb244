"""The text that Spark is given, which is the second read-only lock.

Spark has no read-only transaction, and runs a command as soon as it has parsed one. But in its
grammar only a query can begin with a bracket, so whatever follows ours is a query or an error.
"""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

import sqlglot
from sqlglot import TokenType, exp

from agentgraph_lab.errors import QueryError, QueryRefused
from agentgraph_lab.sources.spark.connection import Session
from agentgraph_lab.sources.spark.tables import SparkTable, dotted, quoted

# Spark fills in ${name} from its settings and environment before it parses, even within quotes.
# It does so once, and an unknown name gives nothing, so this leaves the two signs as they were.
_UNFILLED = "$${agentgraph.nothing}{"


def tables_read(
    tree: exp.Expr, tables: Mapping[str, SparkTable], frames: Collection[str]
) -> list[SparkTable]:
    """Any other name is refused, since Spark would also read parquet.`folder` as a table."""
    own = {name.lower(): table for name, table in tables.items()}
    given = {name.lower() for name in frames}
    read = {}
    for node in tree.find_all(exp.Table):
        name = node.name.lower()
        if isinstance(node.this, exp.Func):
            continue
        if node.db:
            remedy = f"Write just {node.name}." if name in own else "Pass it as data."
            raise QueryRefused(
                f"{node.db}.{node.name} is not allowed: a query can only read the tables it was "
                f"given. {remedy}"
            )
        if name in given or _is_defined(node):
            continue
        if name not in own:
            near = get_close_matches(name, own, 3, 0) if own else []
            raise QueryError(f"There is no table {node.name}. Did you mean {' or '.join(near)}?")
        read[name] = own[name]
    return list(read.values())


def as_query(session: Session, sql: str, tables: list[SparkTable]) -> Any:
    """The DataFrame of a read. Tables are defined within it, so the session gains no view."""
    definitions, frames = [], {}
    for place, table in enumerate(tables):
        relation = dotted(table.path)
        if table.frame is not None:
            relation = f"\0frame{place}\1"
            # PySpark drops its passing view of a frame, and with it the cache of any equal frame.
            frames[f"frame{place}"] = table.frame.where("true")
        definitions.append(f"{quoted(table.info.name)} AS ({table.definition(relation)})")
    text = f"({_without_semicolons(sql)}\n)"
    if definitions:
        text = f"(WITH {', '.join(definitions)}\n{text})"
    if "${" in text and session.conf.get("spark.sql.variable.substitute").lower() == "true":
        text = text.replace("${", _UNFILLED)
    if frames:
        text = text.replace("{", "{{").replace("}", "}}")
        for name in frames:
            text = text.replace(f"\0{name}\1", f"{{{name}}}", 1)
    return session.sql(text, **frames)


def _is_defined(table: exp.Table) -> bool:
    """By a WITH clause that is in force where the name stands."""
    node: exp.Expr = table
    while parent := node.parent:
        if isinstance(parent, exp.With):
            visible = parent.expressions[: (node.index or 0) + bool(parent.recursive)]
        else:
            clause = parent.args.get("with_")
            visible = clause.expressions if clause and clause is not node else []
        if any(cte.alias.lower() == table.name.lower() for cte in visible):
            return True
        node = parent
    return False


def _without_semicolons(sql: str) -> str:
    if ";" not in sql:
        return sql
    for token in sqlglot.tokenize(sql, "spark"):
        if token.token_type == TokenType.SEMICOLON:
            sql = f"{sql[: token.start]} {sql[token.end + 1 :]}"
    return sql
