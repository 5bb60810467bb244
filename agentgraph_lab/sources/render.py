"""Trees as SQL that a person is glad to read."""

import re
from functools import cache

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ErrorLevel
from sqlglot.generator import Generator
from sqlglot.generators.duckdb import DuckDBGenerator
from sqlglot.parser import Parser

from agentgraph_lab.sources.duckdb_engine import connect

LINE_WIDTH = 100

_TIME_TYPES = (exp.DType.DATE, exp.DType.TIMESTAMP, exp.DType.TIMESTAMPNTZ, exp.DType.DATETIME)
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# Words that are special to SQLite, DuckDB or the parser, and that the keyword lists below lack.
_ALSO_RESERVED = (
    "add alter autoincrement commit delete drop escape index indexed insert nothing raise regexp "
    "match set transaction update user current_user current_role current_catalog current_schema "
    "session_user localtime localtimestamp if cube rollup list nullable object range"
)


def to_sql(tree: exp.Expr) -> str:
    """The tree on one line, in DuckDB's dialect."""
    return _DuckDBWriter(dialect="duckdb", unsupported_level=ErrorLevel.IGNORE).generate(tree)


def to_pretty_sql(tree: exp.Expr) -> str:
    """The tree laid out over lines, in DuckDB's dialect."""
    return _DuckDBWriter(
        dialect="duckdb",
        pretty=True,
        max_text_width=LINE_WIDTH,
        unsupported_level=ErrorLevel.IGNORE,
    ).generate(tree)


@cache
def _reserved_words() -> frozenset[str]:
    """Words that an engine, or the guard's parser, would not take for a name."""
    with connect() as connection:
        keywords = connection.sql("SELECT keyword_name, keyword_category FROM duckdb_keywords()")
        reserved = {word for word, category in keywords.fetchall() if category != "unreserved"}
    reserved |= parser_keywords("duckdb") | parser_keywords("sqlite")
    return frozenset(reserved | set(_ALSO_RESERVED.split()))


@cache
def parser_keywords(dialect_name: str) -> frozenset[str]:
    """Words that the guard's parser would not take for a name."""
    dialect = Dialect.get_or_raise(dialect_name)
    parser: type[Parser] = dialect.parser_class
    names = parser.ALIAS_TOKENS & parser.TABLE_ALIAS_TOKENS
    names -= {*parser.NO_PAREN_FUNCTIONS, *parser.STATEMENT_PARSERS}
    names -= dialect.tokenizer_class.COMMANDS
    words = [word for word, token in dialect.tokenizer_class.KEYWORDS.items() if token not in names]
    return frozenset(word.lower() for word in (*words, *parser.NO_PAREN_FUNCTION_PARSERS))


class ReadableLayout(Generator):
    """Quoting and line breaks, for any dialect."""

    def identifier_sql(self, expression: exp.Identifier) -> str:
        name = expression.name
        if _PLAIN_NAME.fullmatch(name) and name.lower() not in _reserved_words():
            return name
        return super().identifier_sql(expression)

    def select_sql(self, expression: exp.Select) -> str:
        if not self.pretty or any(s is not expression for s in expression.find_all(exp.Select)):
            return super().select_sql(expression)
        flat = self._flat(expression)
        if len(flat) <= LINE_WIDTH:
            return flat
        if isinstance(expression.parent, exp.SetOperation):
            head = f"SELECT {', '.join(map(self._flat, expression.expressions))}"
            rest = flat.removeprefix(head)
            if rest != flat and max(len(head), len(rest)) <= 2 * LINE_WIDTH:
                return f"{head}\n{rest.lstrip()}".rstrip()
        return super().select_sql(expression)

    def case_sql(self, expression: exp.Case) -> str:
        if self.pretty and len(flat := self._flat(expression)) <= LINE_WIDTH:
            return flat
        return super().case_sql(expression)

    def filter_sql(self, expression: exp.Filter) -> str:
        if self.pretty:
            return self._flat(expression)
        return super().filter_sql(expression).replace("FILTER(WHERE", "FILTER (WHERE", 1)

    def where_sql(self, expression: exp.Where) -> str:
        return self._clause(expression) or super().where_sql(expression)

    def group_sql(self, expression: exp.Group) -> str:
        return self._clause(expression) or super().group_sql(expression)

    def order_sql(self, expression: exp.Order, flat: bool = False) -> str:
        whole = isinstance(expression.parent, exp.Select) and self._clause(expression)
        return whole or super().order_sql(expression, flat)

    def _clause(self, expression: exp.Expr) -> str | None:
        """A short clause on one line of its own."""
        if self.pretty and len(flat := self._flat(expression).strip()) <= LINE_WIDTH:
            return self.seg(flat)
        return None

    def paren_sql(self, expression: exp.Paren) -> str:
        if self.pretty and len(flat := self._flat(expression)) <= LINE_WIDTH:
            return flat
        return super().paren_sql(expression)

    def not_sql(self, expression: exp.Not) -> str:
        """`x IS NOT NULL` and `x NOT IN (...)`, where sqlglot puts the NOT first."""
        inner = expression.this
        word = {exp.Is: (" IS ", " IS NOT "), exp.In: (" IN ", " NOT IN ")}.get(type(inner))
        if word and not inner.args.get("negate"):
            subject, whole = self.sql(inner.this), self.sql(inner)
            if whole.startswith(subject + word[0]):
                return subject + word[1] + whole.removeprefix(subject + word[0])
        return super().not_sql(expression)

    def ordered_sql(self, expression: exp.Ordered) -> str:
        """Nulls come last unless asked for first, as in DuckDB, however the node was built."""
        if expression.args.get("nulls_first") is None:
            expression.set("nulls_first", False)
        return super().ordered_sql(expression)

    def _flat(self, expression: exp.Expr) -> str:
        """One line. Line breaks in literals are masked, so that they are not indented later."""
        self.pretty = False
        try:
            text = self.sql(expression, comment=False)
        finally:
            self.pretty = True
        return text.replace("\n", self.SENTINEL_LINE_BREAK)


class _DuckDBWriter(ReadableLayout, DuckDBGenerator):
    def withingroup_sql(self, expression: exp.WithinGroup) -> str:
        """sqlglot's spelling of an ordered quantile is one that DuckDB refuses."""
        function, order = expression.this, self.sql(expression, "expression").strip()
        if not isinstance(function, exp.PercentileCont | exp.PercentileDisc):
            return super().withingroup_sql(expression)
        return f"{function.sql_name()}({self.sql(function.this)}) WITHIN GROUP ({order})"

    def cast_sql(self, expression: exp.Cast, safe_prefix: str | None = None) -> str:
        if not safe_prefix and expression.this.is_string and expression.to.is_type(*_TIME_TYPES):
            return f"{self.sql(expression.to)} {self.sql(expression.this)}"
        return super().cast_sql(expression, safe_prefix)
