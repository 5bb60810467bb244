"""What a query may not say to a server, judged on its words as that server splits them.

A read-only transaction still lets a query read files, take locks and end other sessions, and Spark
has no such transaction. This check does not rest on the parser, whose idea of a string or a
comment is not always the server's.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agentgraph_lab.errors import QueryRefused

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_PLAIN = r"'(?:[^']|'')*+'"
_ESCAPED = r"'(?:[^'\\]|\\.|'')*+'"
_DOUBLE = r'"(?:[^"\\]|\\.|"")*+"'
_BACKTICKS = r"`(?:[^`]|``)*+`"
# After a line break, PostgreSQL goes on with the same string, and with its way of escaping.
_CONTINUED = rf"(?:(?:[ \t\f\v]|--[^\n\r]*+)*+[\n\r](?:\s|--[^\n\r]*+)*+{_ESCAPED})*"
_COMMENT_MARK = re.compile(r"/\*|\*/")
_ROW_LOCKS = r"\bfor (?:no key |key )?(?:update|share)\b|\block in share mode\b"
_POSTGRES_CALLS = (
    r"set_config|current_setting|nextval|setval|setseed|dblink\w*|\w+_to_xml\w*|ts_stat|ts_rewrite"
    r"|crosstab\d?|connectby|xpath_table|lo(?:read|write)|txid_current|gin_clean_pending_list"
    r"|lo_(?:import|export|open|close|creat|create|unlink|get|put|from_bytea|truncate\d*)"
    r"|brin_(?:de)?summarize\w+|http_(?:get|post|put|patch|delete|head)"
    r"|pg_(?:read|ls|stat|sleep|terminate|cancel|advisory|try|notify|reload|rotate|switch|create"
    r"|drop|copy|logical|replication|promote|backup|start|stop|wal|file|log|import|export|prewarm"
    r"|get|show|current|hba)(?:_\w+)?"
)


@dataclass(frozen=True)
class _Rules:
    """`refused` is sought in the query's outline. Its first group that matches is what to name."""

    comment: str
    string: str
    name: str
    nests_comments: bool
    refused: str

    @property
    def lexer(self) -> re.Pattern[str]:
        return re.compile(
            rf"(?P<block>/\*)|(?P<comment>{self.comment})|(?P<string>{self.string})"
            rf"|(?P<name>{self.name})|(?P<word>[{_LETTER}][{_LETTER}\d$]*|\S)",
            re.DOTALL | re.ASCII,
        )


def _call(names: str) -> str:
    return rf'(?<![\w$])({names})"? \('


_RULES = {
    "postgres": _Rules(
        comment=r"--[^\n\r]*",
        string=rf"[eE]{_ESCAPED}{_CONTINUED}|{_PLAIN}"
        rf"|(?P<tag>\$(?:[{_LETTER}][{_LETTER}\d]*)?\$).*?(?P=tag)",
        name=r'"(?:[^"]|"")*+"',
        nests_comments=True,
        refused="|".join(
            (
                _call(rf"{_POSTGRES_CALLS}|pg_(?!typeof|size_pretty|\w+_size\b|input_is)\w+"),
                # `x.f` is another way to write `f(x)`, and U&"..." spells a name in escapes.
                rf'\. "?({_POSTGRES_CALLS})\b|(\bu &) "',
                rf"({_ROW_LOCKS})",
            )
        ),
    ),
    "mysql": _Rules(
        comment=r"(?:#|--(?=[\x00-\x20\x7f]|\Z))[^\n]*",
        string=f"{_ESCAPED}|{_DOUBLE}",
        name=_BACKTICKS,
        nests_comments=False,
        refused="|".join(
            (
                # Each of these can follow a number with no space between, as in 1e0INTO.
                r"(?:(?<= )|(?<=[\d.] e)|(?<=\\ n))\d*(into|procedure)(?= )",
                r'(?<![\w$])(load_file|sleep|benchmark|sys_(?:exec|eval|get|set))"? [(\d]',
                _call(
                    r"get_lock|release_(?:all_)?locks?|is_(?:free|used)_lock|last_insert_id"
                    r"|(?:master|source)_\w+_wait|wait_(?:for|until)_\w+|nextval|setval"
                    r"|(?:spider|keyring|group_replication|service|audit_log)_\w+"
                ),
                rf"({_ROW_LOCKS}|\bnext value for\b|@|: =)",
            )
        ),
    ),
    "spark": _Rules(
        comment=r"--(?:\\\n|[^\r\n])*",
        string=rf"[rR]'[^']*'|[rR]\"[^\"]*\"|{_ESCAPED}|{_DOUBLE}",
        name=_BACKTICKS,
        nests_comments=True,
        refused="|".join(
            (
                _call(r"(?:try_)?reflect|java_method|identifier|(?:try_)?secret|http_request"),
                r"\b(using) '|\b(insert) (?:into|overwrite)\b|\b(execute immediate)\b",
            )
        ),
    ),
}
SERVERS = frozenset(_RULES)
_WHY = {
    "@": "Variables are not allowed: they outlast a query. Use a subquery or a window function.",
    "using": "TRANSFORM is not allowed: it runs a program. A query can only read its tables.",
    "u &": 'U&"..." is not allowed. Write the name in plain double quotes.',
}


def check_words(sql: str, dialect: str) -> None:
    if "\0" in sql:
        raise QueryRefused("A query cannot hold a NUL character.")
    if dialect == "spark" and re.search(r"\$\{\S+?\}", sql):
        raise QueryRefused(
            r"${...} is not allowed: Spark puts a setting in its place. In a string, write $\{."
        )
    outline = f" {' '.join(_outline(sql, dialect))} "
    if found := re.search(_RULES[dialect].refused, outline):
        word = next(filter(None, found.groups())).replace(": =", "@")
        name = f"{word}()" if found[0].endswith("(") else word.upper()
        raise QueryRefused(
            _WHY.get(word, f"{name} is not allowed: a query can only read the tables it was given.")
        )
    if ";" in outline.strip("; "):
        raise QueryRefused("Only one statement can run at a time. Remove all but one SELECT.")
    start = re.match(r"[ ;(]*(\w*)", outline)
    if start and start[1] not in ("", "select", "with", "values", "from"):
        raise QueryRefused(
            f"{start[1].upper()} is not allowed: a query can only read. "
            "Start it with SELECT or WITH."
        )


def _outline(sql: str, dialect: str) -> Iterator[str]:
    """The words in lower case. A string is `'`, a quoted name is in `"`, and comments are gone."""
    rules, place = _RULES[dialect], 0
    lexer = rules.lexer
    while found := lexer.search(sql, place):
        place = found.end()
        if found["block"]:
            place = _comment_end(sql, place, dialect)
        elif found["string"]:
            yield "'"
        elif found["name"]:
            yield '"' + re.sub(r"\W", "_", found["name"][1:-1].lower()) + '"'
        elif found["word"]:
            # Spark takes the spaces of other scripts for spaces.
            yield from found["word"].lower().split()


def _comment_end(sql: str, place: int, dialect: str) -> int:
    if dialect == "mysql" and sql.startswith(("!", "M!", "+"), place):
        raise QueryRefused("A comment that the server runs, such as /*! or /*+, is not allowed.")
    if dialect == "spark" and sql.startswith("+", place):
        # A hint is code.
        return place
    if not _RULES[dialect].nests_comments:
        return sql.find("*/", place) + 2 if "*/" in sql[place:] else len(sql)
    depth = 1
    for mark in _COMMENT_MARK.finditer(sql, place):
        if dialect == "spark" and sql.startswith("/*+", mark.start()):
            raise QueryRefused("A hint inside a comment is not allowed. Remove one of the two.")
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(sql)
