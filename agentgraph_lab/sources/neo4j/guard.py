"""Two of the three read-only locks: a check of the words, and one of the server's plan.

The third is the read transaction, which is always rolled back.
"""

import re
from collections.abc import Mapping
from typing import Any

from agentgraph_lab.errors import QueryError, QueryRefused
from agentgraph_lab.sources.neo4j.cypher_text import NAME, masked, unquoted

_TOKEN = re.compile(rf"{NAME}|\d\w*|\S")
_OPENINGS = ("MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL")
_WRITES = ("CREATE", "MERGE", "SET", "DELETE", "DETACH", "REMOVE", "FOREACH", "INSERT", "DROP")
# After these, a word is a name and not a clause.
_BEFORE_A_NAME = frozenset(
    ". : $ | & ! ( [ , = < > + - / AS BY RETURN WITH WHERE AND OR NOT IN DISTINCT UNWIND".split()  # noqa: SIM905
)
_OWN_FUNCTIONS = re.compile(
    r"(date|time|datetime|localtime|localdatetime|duration|point|vector\.similarity|coll)\.\w+"
)
_QUALIFIED_CALL = re.compile(rf"(?<![\w`])({NAME}(?:\s*\.\s*{NAME})+|(?:`[^`]*`)+)\s*\(")
_OUTSIDE_OPERATORS = ("LoadCSV", "ProcedureCall", "Show", "Terminate")


def check_words(body: str) -> None:
    # The server expands these before it reads quotes, so they could hide anything from us.
    if re.search(r"\\u+00[0-7]", body):
        raise QueryRefused("A \\u escape of a plain character is not allowed. Write it as it is.")
    text = masked(body).rstrip().removesuffix(";")
    words = [token.upper() for token in _TOKEN.findall(text)]
    if not words:
        raise QueryError("The query is empty.")
    if ";" in words:
        raise QueryRefused("Only one statement can run at a time. Remove all but one.")
    if "\\" in words:
        raise QueryRefused("A backslash is only allowed inside quotes.")
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if before in _BEFORE_A_NAME or not (after == "(" or re.fullmatch(NAME, after)):
            continue
        if word in _WRITES:
            raise QueryRefused(f"{word} is not allowed: a query can only read. Use MATCH.")
        if (word, after) == ("LOAD", "CSV"):
            raise _reaches_outside("LOAD CSV")
        if word == "USE" or (word == "CALL" and after != "("):
            raise _reaches_outside("USE" if word == "USE" else "Calling a procedure")
    for call in _QUALIFIED_CALL.finditer(text):
        function = ".".join(map(unquoted, re.findall(NAME, call[1]))).lower()
        if "." in function and not _OWN_FUNCTIONS.fullmatch(function):
            raise _reaches_outside(f"{function}()")
    if words[0] == "SELECT":
        raise QueryError(
            "This source is Neo4j, which takes Cypher. SQL can read only steps' results here."
        )
    if words[0] not in _OPENINGS:
        raise QueryRefused("Only a query that reads can run. Start it with MATCH.")


def check_plan(query_type: str | None, plan: Mapping[str, Any] | None) -> None:
    """What EXPLAIN says holds even for text that the check of the words misreads."""
    if query_type != "r" or not plan:
        raise QueryRefused("The server says that this query does not only read, so it cannot run.")
    operators = [plan]
    while operators:
        operator = operators.pop()
        if (kind := operator["operatorType"]).startswith(_OUTSIDE_OPERATORS):
            raise _reaches_outside(kind.partition("@")[0])
        operators += operator.get("children", [])


def _reaches_outside(what: str) -> QueryRefused:
    return QueryRefused(f"{what} is not allowed: a query can only read the graph it was given.")
