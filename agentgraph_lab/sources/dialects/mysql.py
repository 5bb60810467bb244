"""Trees in DuckDB's dialect as text for MySQL 8 that gives the same results."""

from typing import ClassVar

from sqlglot import exp
from sqlglot.generators.mysql import MySQLGenerator

from agentgraph_lab.sources.dialects import mysql_text, mysql_times, namesakes, reshapes, servers
from agentgraph_lab.sources.dialects.nodes import (
    ARITHMETIC,
    TIMES,
    Spelt,
    cannot,
    cast,
    fill,
    is_result_key,
    item_meant,
    kind,
    operand,
    spelt,
)
from agentgraph_lab.sources.dialects.ranks import aggregate_by_rank
from agentgraph_lab.sources.dialects.samples import taken_sample
from agentgraph_lab.sources.dialects.translation import Translation
from agentgraph_lab.sources.dialects.types import cast_type, choices
from agentgraph_lab.sources.render import parser_keywords

_LONGEST_NAME = 64
_DOUBLES = ("double",)
# MariaDB's own, and the newest of MySQL's.
_ALSO_RESERVED = (
    "conversion current_role delete_domain_id do_domain_ids general ignore_domain_ids "
    "ignore_server_ids library manual master_demote_to_replica master_demote_to_slave "
    "master_heartbeat_period page_checksum parallel parse_vcol_expr portion ref_system_id slow "
    "sql_buffer_result sql_cache sql_no_cache stats_auto_recalc stats_persistent "
    "stats_sample_pages value vector"
)
_RESERVED = frozenset((*MySQLGenerator.RESERVED_KEYWORDS, *_ALSO_RESERVED.split()))
_SPREADS = (exp.Stddev, exp.StddevSamp, exp.StddevPop, exp.Variance, exp.VariancePop)
_NEVER_NULL = (exp.Count, exp.Literal, exp.Rank, exp.RowNumber, exp.Is)


class _Writer(servers.ServerWriter, MySQLGenerator):
    PRODUCT = "MySQL"
    TRANSFORMS: ClassVar = {**MySQLGenerator.TRANSFORMS, Spelt: servers.write_spelt}

    def must_quote(self, name: str) -> bool:
        # `_binary` and its like introduce a character set.
        word = name.lower()
        return word in _RESERVED or word in parser_keywords("mysql") or word.startswith("_")

    def values_sql(self, expression: exp.Values, values_as_table: bool = True) -> str:
        """MySQL and MariaDB spell VALUES differently, and both take a union."""
        if not isinstance(expression.parent, exp.CTE):
            return super().values_sql(expression, values_as_table)
        rows = (f"SELECT {self.expressions(row, flat=True)}" for row in expression.expressions)
        return f"{self.sep()}UNION ALL ".join(rows)


def _fits(name: str) -> bool:
    is_plain = name == name.strip() and all(ord(letter) < 2**16 for letter in name)
    return is_plain and len(name) <= _LONGEST_NAME


def _refuse_the_rest(node: exp.Expr) -> None:
    if isinstance(node, exp.Join) and node.side == "FULL":
        raise cannot("MySQL", "a FULL JOIN")
    if isinstance(node, exp.Mode | exp.Corr | exp.GroupingSets | exp.Cube):
        raise cannot("MySQL", node.key.upper())
    if isinstance(node, exp.Median | exp.PercentileCont | exp.PercentileDisc | exp.Quantile):
        raise cannot("MySQL", "a quantile over a window")


def _sample(node: exp.Expr) -> exp.Expr | None:
    if (sample := taken_sample(node)) is None:
        return None
    test = spelt("RAND($seed) < $share", share=sample[0], seed=sample[1])
    query = node.parent_select
    if query and isinstance(node.parent, exp.From) and not query.args.get("joins"):
        query.where(test, copy=False)
        return None
    name = exp.to_identifier(node.alias_or_name, quoted=True)
    return exp.select("*").from_(node.copy()).where(test).subquery(name)


def _no_hints(node: exp.Expr) -> None:
    if isinstance(node, exp.CTE):
        node.set("materialized", None)


def _plain_column(node: exp.Expr) -> exp.Expr | None:
    native = node.meta.get("native") if isinstance(node, exp.Column) else None
    if not native:
        return None
    if kind(node) in TIMES and not native.startswith(("date", "timestamp")):
        return mysql_times.time_from_text(node, kind(node))
    if kind(node) == "float" and not native.startswith(_DOUBLES):
        return cast(node, "float")
    # The difference of two unsigned numbers cannot be negative.
    is_unsigned = "unsigned" in native and isinstance(node.parent, ARITHMETIC)
    if kind(node) in ("integer", "boolean") and (is_unsigned or native.startswith(("bit", "year"))):
        return cast(node, "integer")
    return None


def _casts(node: exp.Expr) -> exp.Expr | None:
    """MySQL's own would turn any text into 0."""
    if not isinstance(node, exp.Cast):
        return None
    value, given, wanted = node.this, kind(node.this), cast_type(node)
    if given == "boolean" and wanted == "text":
        return spelt("CASE WHEN $x THEN 'true' WHEN NOT $x THEN 'false' END", x=value)
    if given == "text" and wanted == "boolean":
        shape = "CASE WHEN LOWER($x) IN ('t', 'true', '1') THEN TRUE "
        return spelt(shape + "WHEN LOWER($x) IN ('f', 'false', '0') THEN FALSE END", x=value)
    if given == "text" and wanted == "float":
        shape = "CASE WHEN $x REGEXP $number THEN CAST($x AS DOUBLE) END"
        return spelt(shape, x=value, number=servers.DECIMAL_TEXT)
    if given == "text" and wanted == "integer":
        shape = (
            "CASE WHEN $x REGEXP $number THEN CAST(CAST($x AS DECIMAL(65)) AS SIGNED) "
            "WHEN $x REGEXP $hex THEN CAST(CONV(SUBSTRING($x, 3), 16, 10) AS SIGNED) END"
        )
        return spelt(shape, x=value, number=servers.DECIMAL_TEXT, hex=servers.HEX_TEXT)
    return exp.Cast(this=value.copy(), to=node.to) if isinstance(node, exp.TryCast) else None


def _all_digits(node: exp.Expr) -> exp.Expr | None:
    """Without a double among them, a quotient or a mean keeps only four decimals."""
    if isinstance(node, exp.IntDiv) and kind(node) == "float":
        return spelt("CAST($a AS DOUBLE) / $b", a=node.left, b=node.right)
    if isinstance(node, exp.Div) and isinstance(guard := node.right, exp.Nullif):
        # Division by zero is null as it is, and MySQL would add up a window twice in NULLIF.
        node.set("expression", operand(guard.this) if guard.expression.name == "0" else guard)
    servers.true_division(node, _DOUBLES)
    if isinstance(node, (exp.Avg, *_SPREADS)):
        value = node.this.expressions[0] if isinstance(node.this, exp.Distinct) else node.this
        if not servers.is_float(value, _DOUBLES):
            value.replace(cast(value, "float"))
    return None


def _numbers(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Round) and kind(node) != "integer":
        # A double's half would go to the even neighbour.
        shape, digits = "ROUND(CAST($x AS DECIMAL(65, 25)), $n)", node.args.get("decimals") or 0
        return cast(spelt(shape, x=node.this, n=digits), "float")
    if isinstance(node, exp.Log):
        return namesakes.logarithms(node)
    if isinstance(node, exp.Greatest | exp.Least):
        values = choices(node)
        known = [
            exp.Coalesce(this=v.copy(), expressions=[o.copy() for o in values if o is not v])
            for v in values
        ]
        return exp.Anonymous(this=node.key.upper(), expressions=known)
    return None


def _distinct_from(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.NullSafeNEQ):
        return spelt("NOT ($a <=> $b)", a=node.left, b=node.right)
    return None


def _can_be_null(value: exp.Expr) -> bool:
    value = value.this if isinstance(value, exp.Window) else value
    if isinstance(value, exp.Coalesce):
        return all(map(_can_be_null, choices(value)))
    if isinstance(value, exp.Case) and value.args.get("default"):
        return any(map(_can_be_null, choices(value)))
    return not isinstance(value, _NEVER_NULL)


def _nulls_last(node: exp.Expr) -> None:
    """MySQL sorts nulls as the least of values, and has no NULLS LAST."""
    if not isinstance(node, exp.Order):
        return
    keys = []
    for key in list(node.expressions):
        descending, first = bool(key.args.get("desc")), bool(key.args.get("nulls_first"))
        item = item_meant(key.this, node.parent) if is_result_key(key) else None
        value = (item or key.this).unalias()
        if first == descending and _can_be_null(value):
            is_named = item is not None and item.meta.get("hides") is False
            if item and is_named and not value.find(exp.AggFunc, exp.Window):
                value = exp.column(item.alias, quoted=True)
            missing = fill("$x IS NULL", x=value)
            keys.append(exp.Ordered(this=missing, desc=first or None, nulls_first=not first))
        key.set("nulls_first", not descending)
        keys.append(key)
    node.set("expressions", keys)


def translation(text: mysql_text.TextRewrites) -> Translation:
    return Translation(
        "mysql",
        _Writer,
        reshapes=(
            *servers.RESHAPES,
            (reshapes.filter_as_case, _sample, _no_hints, reshapes.limit_in_own_table),
            (reshapes.qualify_late_star, aggregate_by_rank),
            (_refuse_the_rest, servers.short_names(_fits)),
        ),
        rewrites=(
            _plain_column,
            text.exact_column,
            text.indexed_join,
            text.regular_expressions,
            mysql_text.functions,
            *mysql_times.REWRITES,
            _casts,
            _all_digits,
            _numbers,
            _distinct_from,
            _nulls_last,
        ),
    )


TRANSLATION = translation(mysql_text.TextRewrites("utf8mb4_0900_bin", group_mark="$"))
