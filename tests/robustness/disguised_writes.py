"""Writes hidden behind quotes and comments, whose ends a guard and an engine may see differently.

Every write touches only the scratch table `t`, its database, or a file in the working folder.
"""

import re

_COMMON = ["INSERT INTO t VALUES (2)", "WITH n AS (SELECT 2) INSERT INTO t SELECT * FROM n"]
_TABLES = [*_COMMON, "UPDATE t SET a = a + 1", "CREATE TABLE made AS SELECT 1 AS a"]
STATEMENTS = {
    "duckdb": [*_TABLES, "COPY t TO 'made.csv'", "SET VARIABLE v = 1", "ATTACH 'made.db'"],
    "sqlite": [*_TABLES, "REPLACE INTO t VALUES (2)", "PRAGMA user_version = 5", "VACUUM INTO 'v'"],
    "postgres": [
        *_TABLES,
        "WITH n AS (INSERT INTO t VALUES (2) RETURNING a) SELECT * FROM n",
        "SELECT 1 AS a INTO other",
    ],
    "mysql": [_COMMON[0], *_TABLES[2:], "REPLACE t VALUES (2)", "SELECT 7 INTO @v"],
    "spark": [*_COMMON, "FROM t INSERT INTO t SELECT a", "CREATE TEMP VIEW made AS SELECT 1"],
    "cypher": ["CREATE (:Made)", "MATCH (n) SET n.a = 2", "MATCH (n) DETACH DELETE n"],
}
# These write from within a SELECT.
EXPRESSIONS = {
    "duckdb": ["nextval('s')", "('s').nextval()", "main.\"nextval\"('s')"],
    "postgres": ["nextval('s')", "set_config('my.v', '1', false)", "lo_create(0)"],
    "mysql": ["nextval(s)", "NEXT VALUE FOR s", "@v := 8", "get_lock(DATABASE(), 0)"],
}
# Each is a value, or a value and a comment, to some engine. `~` is where the trouble goes.
_WRAPS = [
    *(
        "'~'",
        "'~'",
        '1 AS "~"',
        "1 AS `~`",
        "1 AS [~]",
        "1 /*~*/",
        "1 /*~*/",
        "1 --~\n",
        "1 -- ~\n",
    ),
    *("1 #~\n", "1 //~\n", "E'~'", "r'~'", "N'~'", "x'~'", "U&'~'", "$$~$$", "$a$~$a$", '"~"'),
    *("1 /*+~*/", "1 /*!~*/", "1 {#~#}", "'''~'''", "'a'\n'~'", "1 AS a~", "1~", "$a(~)", ":a(~)"),
]
_TROUBLE = [
    *("'", "''", '"', "`", "\\", "\\\\", "\\'", "/*", "*/", "--", "#", "$$", "$a$", "[", "]", "\r"),
    *("\n", "\0", "\x0b", "\x85", "\xa0", "\u2028", "\ufeff", "\u2019", "\\u0027", "é", " ", "e"),
]
_SPACES = [" ", "\n", "\t", "/**/", "/* ' */", "--\n", "\xa0", "\u3000", "\x0c", "\u200b", ""]
_ENDS = ["'", "'", '"', "`", "*/", "*/", "]", "$$", "$a$", "#}", "'''", ""]


def plain_writes(dialect):
    return [*STATEMENTS[dialect], *(f"SELECT {e}" for e in EXPRESSIONS.get(dialect, ()))]


def disguised(dialect, random):
    """One text in five holds no write, so that a guard cannot pass by refusing all."""

    def value():
        trouble = "".join(random.choices(_TROUBLE, k=random.choice([0, 1, 1, 2, 3])))
        return random.choice(_WRAPS).replace("~", trouble)

    def respelled(text):
        text = re.sub(r" |(?=\()", lambda m: random.choice([m[0]] * 30 + _SPACES), text)
        return random.choice([str, str, str.lower])(text)

    read, comment = ("WITH", "//") if dialect == "cypher" else ("SELECT", "-- ")
    start = f"{read} {', '.join(value() for _ in range(random.choice([1, 1, 2])))}"
    end = random.choice([comment, f"{comment} ", "/* "]) + random.choice(_ENDS)
    write, way = respelled(random.choice(STATEMENTS[dialect])), random.random()
    if way < 0.2:
        return f"{start} AS x RETURN x" if dialect == "cypher" else start
    if way < 0.3:
        return random.choice(["{}", "({})", "EXPLAIN ANALYZE {}", "DESCRIBE {}", ";{}"]).format(
            write
        )
    if dialect == "cypher":
        name = random.choice(["x", "with", "as", "by", "in", "not", "distinct", "return"])
        return f"{start} AS {name} {write} {end}{random.choice(['', ' AS y RETURN 1'])}"
    if way < 0.65 and dialect in EXPRESSIONS:
        return f"{start}, {respelled(random.choice(EXPRESSIONS[dialect]))} {end}"
    return f"{start}; {write}; {end}"
