"""Trees in DuckDB's dialect as text for Spark that gives the same results, ANSI mode or not."""

import re
from typing import Any

from sqlglot import exp
from sqlglot.generators.spark import SparkGenerator

from agentgraph_lab.sources.dialects import conversions, namesakes, reshapes
from agentgraph_lab.sources.dialects.nodes import call, cannot, fill, item_meant, kind
from agentgraph_lab.sources.dialects.spark_times import times
from agentgraph_lab.sources.dialects.translation import Translation
from agentgraph_lab.sources.render import ReadableLayout

_RESERVED = frozenset(
    "anti authorization call cluster distribute div escape filter function grant lateral "  # noqa: SIM905
    "nulls overlaps recursive refresh regexp rlike semi sort start stream time transform unknown "
    "current_database current_path identifier interval map minus struct array".split()
)
_ZONELESS = (exp.DType.TIMESTAMP, exp.DType.TIMESTAMPNTZ, exp.DType.DATETIME)
_WHOLE = tuple(exp.DataType.INTEGER_TYPES - {exp.DType.BIT})


class _Writer(ReadableLayout, SparkGenerator):
    # sqlglot would drop the TRY.
    TRANSFORMS = {  # noqa: RUF012
        **SparkGenerator.TRANSFORMS,
        exp.TryCast: lambda self, cast: self.cast_sql(cast, "TRY_"),
    }

    def identifier_sql(self, expression: exp.Identifier) -> str:
        if expression.name.lower() in _RESERVED:
            return f"`{expression.name}`"
        expression.set("quoted", True)
        return super().identifier_sql(expression)

    def datatype_sql(self, expression: exp.DataType) -> str:
        if expression.is_type(*_ZONELESS):
            return "TIMESTAMP_NTZ"
        return super().datatype_sql(expression)

    def cast_sql(self, expression: exp.Cast, safe_prefix: str | None = None) -> str:
        value, to = expression.this, expression.to
        if not safe_prefix and value.is_string and to.is_type(exp.DType.DATE, *_ZONELESS):
            return f"{self.sql(to)} {self.sql(value)}"
        return f"{safe_prefix or ''}CAST({self.sql(value)} AS {self.sql(to)})"

    def literal_sql(self, expression: exp.Literal) -> str:
        text = super().literal_sql(expression)
        if expression.is_string:
            # Spark would fill in ${name}. It joins texts that stand side by side.
            return text.replace("${", "$' '{")
        # With a decimal literal, a quotient or a mean keeps only a few digits.
        is_computed = not isinstance(expression.parent, exp.Predicate | exp.TableSample)
        return f"{text}D" if "." in text and "e" not in text.lower() and is_computed else text

    def tablesample_sql(self, expression: exp.TableSample, tablesample_keyword: Any = None) -> str:
        """Spark samples rows, and has no method to choose."""
        seed = self.sql(expression, "seed")
        percent = expression.args.get("percent")
        size = f"{self.sql(percent)} PERCENT" if percent else f"{self.sql(expression, 'size')} ROWS"
        return f" TABLESAMPLE ({size})" + (f" REPEATABLE ({seed})" if seed else "")

    def intdiv_sql(self, expression: exp.IntDiv) -> str:
        return self.binary(expression, "DIV")


def _no_hints(node: exp.Expr) -> None:
    if isinstance(node, exp.CTE):
        node.set("materialized", None)


def _casts(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Try):
        return exp.paren(node.this) if isinstance(node.this, exp.Binary) else node.this.copy()
    if not isinstance(node, exp.Cast):
        return None
    if node.to.is_type(exp.DType.TIME):
        raise cannot("Spark", "a cast to TIME")
    value, given = node.this, kind(node.this)
    if node.to.is_type(*exp.DataType.TEXT_TYPES) and given == "float":
        return _float_as_text(value)
    if node.to.is_type(*_WHOLE) and given == "float":
        node.set("this", call("BROUND", value))
    if node.find_ancestor(exp.Try) or isinstance(node, exp.TryCast):
        if node.to.is_type(*_WHOLE) and given == "text":
            return exp.TryCast(this=_text_as_whole(value), to=node.to.copy())
        return exp.TryCast(this=node.this.copy(), to=node.to.copy())
    return None


def _float_as_text(value: exp.Expr) -> exp.Expr:
    """Spark writes ten million as 1.0E7."""
    digits = fill("CAST(CAST($x AS DECIMAL(38, 20)) AS TEXT)", x=value)
    plain = call("REGEXP_REPLACE", digits, r"(\.\d+?)0*$", "$1")
    shape = "CASE WHEN ABS($x) >= 1e-4 AND ABS($x) < 1e16 THEN $plain ELSE CAST($x AS TEXT) END"
    return fill(shape, x=value, plain=plain)


def _text_as_whole(value: exp.Expr) -> exp.Expr:
    """DuckDB also reads 0x1F and 2.6."""
    digits = call("REGEXP_EXTRACT", value, r"^0[xX](\p{XDigit}{1,15})$", 1)
    return fill(
        "COALESCE(TRY_CAST($x AS BIGINT), TRY_CAST($hexadecimal AS BIGINT), "
        "TRY_CAST(ROUND(TRY_CAST($x AS DOUBLE)) AS BIGINT))",
        x=value,
        hexadecimal=call("CONV", digits, 16, 10),
    )


def _arithmetic(node: exp.Expr) -> exp.Expr | None:
    """Dividing by zero gives NULL, which without ANSI mode it does anyway."""
    if isinstance(node, exp.Floor | exp.Ceil) and kind(node.this) == "float":
        return exp.cast(node, "DOUBLE")
    if not isinstance(node, exp.Div | exp.IntDiv | exp.Mod):
        return None
    left, right = node.this, node.expression
    if not (isinstance(right, exp.Nullif) or (right.is_number and right.to_py() != 0)):
        right = exp.Nullif(this=right.unnest().copy(), expression=exp.Literal.number(0))
        if isinstance(right.this, exp.Query):
            right.set("this", node.expression.copy())
    divides = isinstance(node, exp.IntDiv) and "float" in (kind(left), kind(node.expression))
    return (exp.Div if divides else type(node))(this=left.copy(), expression=right.copy())


def _wide_decimals(node: exp.Expr) -> None:
    """Whole numbers too long for BIGINT stay decimals, whose quotients and means are rounded."""
    if node.parent is None or node.parent.parent is not None:
        return
    infos = [table.meta.get("table") for table in node.find_all(exp.Table)]
    natives = {native for info in infos if info for native in info.native.values()}
    if any(native.startswith("decimal") and native.endswith(",0)") for native in natives):
        for rounded in reversed(list(node.find_all(exp.Div, exp.Avg))):
            if not isinstance(rounded.this, exp.Distinct):
                rounded.set("this", exp.cast(rounded.this, "DOUBLE", copy=False))


def _aggregates(node: exp.Expr) -> exp.Expr | None:
    match node:
        case exp.PercentileCont() if node.expression:
            return call("PERCENTILE", node.this, node.expression)
        case exp.PercentileDisc() if node.expression:
            order = exp.Order(expressions=[exp.Ordered(this=node.this.copy(), nulls_first=True)])
            found = exp.WithinGroup(this=call("PERCENTILE_DISC", node.expression), expression=order)
            is_whole = kind(node.this) == "integer"
            is_alone = not isinstance(node.parent, exp.Filter | exp.Window)
            return exp.cast(found, "BIGINT") if is_whole and is_alone else found
        case exp.Corr() if not isinstance(node.parent, exp.Filter | exp.Window):
            return _correlation(node.this, node.expression)
        case exp.Filter() if isinstance(node.this, exp.Corr):
            kept = fill("CASE WHEN $test THEN $x END", test=node.expression.this, x=node.this.this)
            return _correlation(kept, node.this.expression)
        case exp.Window() if isinstance(node.this, exp.RowNumber) and not node.args.get("order"):
            node.set("order", exp.Order(expressions=[exp.null()]))
    return None


def _correlation(y: exp.Expr, x: exp.Expr) -> exp.Expr:
    """In ANSI mode, CORR fails on a constant."""
    sums = {name.lower(): call(f"REGR_S{name}", y, x) for name in ("XY", "XX", "YY")}
    return fill("($xy / NULLIF(SQRT($xx * $yy), 0))", **sums)


def _texts(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Concat):
        separator = [] if isinstance(node, exp.ConcatWs) else [""]
        return call("CONCAT_WS", *separator, *node.expressions)
    if isinstance(node, exp.RegexpFullMatch):
        return call("REGEXP_LIKE", node.this, call("CONCAT", "^(?:", node.expression, r")\z"))
    if isinstance(node, exp.RegexpReplace):
        new = node.args["replacement"]
        if "g" not in node.text("modifiers") or not new.is_string:
            raise cannot("Spark", "a REGEXP_REPLACE of one match, or with a computed text")
        groups = re.sub(r"\\(\d)", r"$\1", new.name.replace("$", r"\$"))
        return call("REGEXP_REPLACE", node.this, node.expression, groups)
    return None


def _sort_by_items(node: exp.Expr) -> exp.Expr | None:
    """With a window or a HAVING, Spark can sort groups only by what the query also gives."""
    if not isinstance(node, exp.Select) or not (order := node.args.get("order")):
        return None
    has_window = any(item.find(exp.Window) for item in node.expressions)
    if not node.args.get("group") or not (has_window or node.args.get("having")):
        return None
    if node.args.get("distinct") or all(item_meant(key.this, node) for key in order.expressions):
        return None
    inner, names = node.copy(), [item.output_name for item in node.expressions]
    if not all(names) or len(set(names)) < len(names) or node.is_star:
        return None
    outer = exp.select(*(exp.column(name, quoted=True) for name in names))
    for clause in ("order", "limit", "offset", "with_"):
        outer.set(clause, inner.args.pop(clause, None))
    for place, key in enumerate(outer.args["order"].expressions, 1):
        if item_meant(key.this, inner) is None:
            inner.select(key.this.as_(f"sort_key_{place}"), copy=False)
            key.set("this", exp.column(f"sort_key_{place}"))
    return outer.from_(inner.subquery("unsorted", copy=False), copy=False)


TRANSLATION = Translation(
    "spark",
    _Writer,
    reshapes=(
        (reshapes.group_by_all, reshapes.spell_out_aliases, reshapes.type_union_columns),
        reshapes.without_qualify,
        _sort_by_items,
        (
            conversions.booleans_as_numbers,
            conversions.numbers_as_conditions,
            conversions.plain_backslash_in_like,
            _no_hints,
        ),
    ),
    rewrites=(
        *(namesakes.logarithms, namesakes.flags_in_pattern, namesakes.known_time_codes),
        *(_wide_decimals, _casts, times, _arithmetic, _aggregates, _texts),
    ),
)
