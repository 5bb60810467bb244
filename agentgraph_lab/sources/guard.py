"""The first of two read-only locks: a check of the whole syntax tree.

The second is each engine's own, and holds even for text that this parser misreads.
"""

import json
import re
from typing import Any

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from agentgraph_lab.errors import QueryError, QueryRefused
from agentgraph_lab.sources.duckdb_engine import connect
from agentgraph_lab.sources.server_guard import SERVERS, check_words

_OTHER_STATEMENTS = frozenset(
    "ABORT ALTER ANALYZE ATTACH BEGIN CALL CHECKPOINT COMMENT COMMIT CONNECT COPY "  # noqa: SIM905
    "CREATE DEALLOCATE DELETE DETACH DISCONNECT DROP END EXECUTE EXPLAIN EXPORT FORCE GRANT "
    "IMPORT INSERT INSTALL LOAD MERGE PRAGMA PREPARE REINDEX RELEASE REPLACE RESET REVOKE "
    "ROLLBACK SAVEPOINT SET SHOW START TRUNCATE UPDATE USE VACUUM".split()
)
_WRITES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Into, exp.Lock)
_QUOTED = (TokenType.STRING, TokenType.IDENTIFIER)
_READS = (exp.Query, exp.Values, exp.Describe, exp.Summarize, exp.Pivot)
_TABLE_FUNCTIONS = re.compile(r"range|generate_series|unnest|explode|json_each|json_tree")
_SERVER_TABLE_FUNCTIONS = re.compile(
    r"range|(exploding_)?generate_(series|subscripts)|unnest|jsonb?_\w+|string_to_table"
    r"|regexp_(matches|split_to_table)|(pos)?explode(_outer)?|inline(_outer)?|stack"
)
# A server's own tables hold passwords, their hashes, and other people's queries.
_SYSTEM_TABLES = re.compile(
    r"(pg_\w+|mysql|performance_schema|sys)\..*"
    r"|information_schema\.(?!(tables|columns|views|schemata|key_column_usage)$).*"
)
_SPARK_FORMATS = re.compile(r"parquet|csv|json|orc|text|avro|xml|delta|binaryfile|jdbc|.*\..*")
_OUTSIDE_FUNCTIONS = re.compile(
    r"read_\w+|load_extension|readfile|writefile|edit|fts3_tokenizer|getenv|current_setting"
    r"|nextval|setval|setseed|write_log|sleep_ms|pg_sleep|json_execute_serialized_sql"
)
_FILE_NAME = re.compile(r"[/\\]|\.(csv|tsv|txt|parquet|json\w*|gz|zst|db|duckdb|xlsx?)$", re.I)
_TOO_DEEP = "The query is nested too deeply to be checked."
# Around these, sqlglot and DuckDB can differ on where a name, a string or a comment ends.
_AMBIGUOUS = re.compile(r"[^ -~\n]|[$\\#`]|/\*|--")


def check_read(sql: str, dialect: str, tables: frozenset[str] = frozenset()) -> exp.Expr:
    """Return the tree of a single read, or raise. `tables` are the source's names in lower case."""
    if dialect in SERVERS:
        check_words(sql, dialect)
    statements = _parse(sql, dialect)
    if not statements:
        raise QueryError("The query is empty.")
    tree = statements[0]
    for node in tree.walk():
        if isinstance(node, _WRITES):
            raise _not_a_read(node.key)
        if isinstance(node, exp.Func) and _OUTSIDE_FUNCTIONS.fullmatch(_function_name(node)):
            raise _reaches_outside(f"{_function_name(node)}()")
        if isinstance(node, exp.Table | exp.Lateral):
            if dialect in SERVERS:
                _check_server_relation(node, dialect, tables)
            else:
                _check_relation(node, tables)
    if not isinstance(tree, _READS):
        raise QueryRefused("Only a query that reads can run. Start it with SELECT or WITH.")
    if dialect == "duckdb" and _AMBIGUOUS.search(sql):
        _check_as_duckdb_reads(sql)
    return tree


def refuse_calls(tree: exp.Expr, functions: frozenset[str]) -> None:
    """For the functions that only one server has, in lower case."""
    for function in tree.find_all(exp.Anonymous):
        if _function_name(function) in functions:
            raise _reaches_outside(f"{_function_name(function)}()")


def tables_named(tree: exp.Expr) -> set[str]:
    return {table.name.lower() for table in tree.find_all(exp.Table)}


def _parse(sql: str, dialect_name: str) -> list[exp.Expr]:
    dialect = Dialect.get_or_raise(dialect_name)
    tokenizer = dialect.tokenizer()
    try:
        tokens = tokenizer.tokenize(sql)
    except TokenError:
        read = tokenizer.tokens
        line, column = (read[-1].line, read[-1].col + 1) if read else (1, 1)
        raise QueryError(
            f"Syntax error after line {line}, column {column}: a quote or comment is not closed."
        ) from None
    _check_statement_starts(tokens)
    try:
        parsed = dialect.parser().parse(tokens, sql)
    except ParseError as error:
        raise _syntax_error(error) from None
    except RecursionError:
        raise QueryError(_TOO_DEEP) from None
    return [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]


def _check_statement_starts(tokens: list[Token]) -> None:
    """Refuse other statements by their first words, because many are beyond the parser."""
    words = ["'" if token.token_type in _QUOTED else token.text.upper() for token in tokens]
    padded = [";", ";", *words, ";"]
    for earlier, before, word, after in zip(padded, padded[1:], words, padded[3:], strict=False):
        starts_cte = before == "(" and earlier in ("AS", "MATERIALIZED")
        follows_cte = before == ")" and after == "INTO"
        if (before == ";" or starts_cte or follows_cte) and word in _OTHER_STATEMENTS:
            raise _not_a_read(word)
    if ";" in " ".join(words).strip("; ").split():
        raise QueryRefused("Only one statement can run at a time. Remove all but one SELECT.")


def _check_as_duckdb_reads(sql: str) -> None:
    """With DuckDB's own parser, which runs nothing."""

    def check(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("error_type") == "not implemented":
            raise QueryRefused("Only a single SELECT can run. A PIVOT needs its list: IN (...).")
        if _OUTSIDE_FUNCTIONS.fullmatch(name := node.get("function_name", "").lower()):
            raise _reaches_outside(f"{name}()")
        if node.get("type") == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "").lower()
            if not _TABLE_FUNCTIONS.fullmatch(name):
                raise _reaches_outside(f"{name}()")
        return node

    if re.search("[\0\ud800-\udfff]", sql):
        raise QueryRefused("A query cannot hold a NUL character or half of a surrogate pair.")
    with connect() as connection:
        ((tree,),) = connection.execute("SELECT json_serialize_sql(?::TEXT)", [sql]).fetchall()
    try:
        json.loads(tree, object_hook=check)
    except RecursionError:
        raise QueryError(_TOO_DEEP) from None


def _syntax_error(error: ParseError) -> QueryError:
    if not error.errors:
        return QueryError(f"Syntax error: {error}")
    first = error.errors[0]
    near = first["highlight"]
    column = max(first["col"] - len(near) + 1, 1)
    return QueryError(f"Syntax error at line {first['line']}, column {column}, near {near!r}.")


def _check_relation(node: exp.Table | exp.Lateral, tables: frozenset[str]) -> None:
    if isinstance(node.this, exp.Func):
        if not _TABLE_FUNCTIONS.fullmatch(_function_name(node.this)):
            raise _reaches_outside(f"{_function_name(node.this)}()")
    elif isinstance(node, exp.Table):
        name = ".".join(part.name for part in node.parts)
        if name.lower() not in tables and (_FILE_NAME.search(name) or name.startswith("pragma_")):
            raise _reaches_outside(repr(node.name.rpartition("@")[2]))


def _check_server_relation(
    node: exp.Table | exp.Lateral, dialect: str, tables: frozenset[str]
) -> None:
    if isinstance(node.this, exp.Func):
        if not _SERVER_TABLE_FUNCTIONS.fullmatch(_function_name(node.this)):
            raise _reaches_outside(f"{_function_name(node.this)}()")
    elif isinstance(node, exp.Table):
        schema, name = node.db.lower(), node.name.lower()
        is_known = bool(tables & {name, f"{schema}.{name}"})
        if dialect == "spark":
            # Any library can add a format, so a name with a schema must be one of the source's.
            is_path = _SPARK_FORMATS.fullmatch(schema) and f"{schema}.{name}" not in tables
            refused = bool(is_path or (schema and tables and not is_known))
        else:
            is_catalogue = dialect == "postgres" and name.startswith("pg_") and not is_known
            refused = is_catalogue or bool(_SYSTEM_TABLES.fullmatch(f"{schema}.{name}"))
        if refused:
            raise _reaches_outside(repr(f"{schema}.{name}".lstrip(".").rpartition("@")[2]))


def _function_name(function: exp.Func) -> str:
    return (function.name if isinstance(function, exp.Anonymous) else function.sql_name()).lower()


def _not_a_read(word: str) -> QueryRefused:
    return QueryRefused(f"{word.upper()} is not allowed: a query can only read. Use SELECT.")


def _reaches_outside(what: str) -> QueryRefused:
    return QueryRefused(f"{what} is not allowed: a query can only read the tables it was given.")
