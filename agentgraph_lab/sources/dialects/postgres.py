"""Trees in DuckDB's dialect as text for PostgreSQL that gives the same results."""

import re
from typing import ClassVar

from sqlglot import exp
from sqlglot.generators.postgres import PostgresGenerator

from agentgraph_lab.sources.dialects import namesakes, servers
from agentgraph_lab.sources.dialects import postgres_times as times
from agentgraph_lab.sources.dialects.nodes import (
    ARITHMETIC,
    NUMBERS,
    TIMES,
    Spelt,
    cast,
    compared,
    fill,
    is_result_key,
    item_meant,
    kind,
    meets_only_constants,
    operand,
    spelt,
)
from agentgraph_lab.sources.dialects.samples import sample_by_position
from agentgraph_lab.sources.dialects.translation import Translation
from agentgraph_lab.sources.dialects.types import cast_type, choices
from agentgraph_lab.sources.render import parser_keywords

_LONGEST_NAME = 63
_PLAIN_TEXT = ("text", "character varying", "varchar")
_RESERVED = frozenset(("current_date", "current_time", "current_timestamp", "grant", "system_user"))
_STATISTICS = (exp.Sum, exp.Avg, exp.Median, exp.PercentileCont, exp.Abs)


class _Writer(servers.ServerWriter, PostgresGenerator):
    PRODUCT = "PostgreSQL"
    TRANSFORMS: ClassVar = {**PostgresGenerator.TRANSFORMS, Spelt: servers.write_spelt}

    def must_quote(self, name: str) -> bool:
        return name != name.lower() or name in _RESERVED or name in parser_keywords("postgres")


def _sample_of_view(node: exp.Expr) -> exp.Expr | None:
    is_table = (info := node.meta.get("table")) and not info.is_view
    return None if is_table else sample_by_position(node)


def _plain_column(node: exp.Expr) -> exp.Expr | None:
    native = node.meta.get("native") if isinstance(node, exp.Column) else None
    if not native:
        return None
    if kind(node) in TIMES:
        return times.plain_time(node, native)
    if kind(node) == "text":
        return None if native.startswith(_PLAIN_TEXT) else cast(node, "text")
    if kind(node) == "integer":
        is_narrow = native.startswith(("integer", "smallint", "int2", "int4"))
        return cast(node, "integer") if is_narrow and isinstance(node.parent, ARITHMETIC) else None
    if kind(node) == "other" and isinstance(node.parent, exp.Distinct):
        # JSON, XML and shapes have no equality.
        return cast(node, "text")
    if kind(node) != "float":
        return None
    if native.startswith("interval"):
        return spelt("DATE_PART('epoch', $x)", x=node)
    if native.startswith("money"):
        return cast(spelt("CAST($x AS NUMERIC)", x=node), "float")
    value = node if native.startswith(("double", "float8")) else cast(node, "float")
    if (
        node.parent
        and node.arg_key == "this"
        and meets_only_constants(node)
        and _picks_rows(node.parent)
    ):
        node.parent.meta["unbounded"] = True
        return value
    # NaN is above every number, so one test leaves it out with the infinities.
    return spelt("CASE WHEN ABS($x) < 'Infinity' THEN $value END", x=node, value=value)


def _picks_rows(test: exp.Expr) -> bool:
    """Whether false will do in place of null, and the test is of a range or of equality."""
    if isinstance(test, exp.NEQ | exp.NullSafeEQ | exp.NullSafeNEQ):
        return False
    while isinstance(test.parent, exp.Connector | exp.Paren):
        test = test.parent
    return isinstance(test.parent, exp.Where | exp.If) and test.arg_key == "this"


def _finite_range(node: exp.Expr) -> exp.Expr | None:
    if not node.meta.pop("unbounded", False) or isinstance(node, exp.EQ | exp.In | exp.Between):
        return None
    edge = "$x < 'Infinity'" if isinstance(node, exp.GT | exp.GTE) else "$x > '-Infinity'"
    return node.and_(fill(edge, x=node.this))


def _column_of_nulls(node: exp.Expr) -> exp.Expr | None:
    """PostgreSQL takes it for text."""
    if not (isinstance(node, exp.Column | exp.Null) and kind(node) == "null" and node.parent):
        return None
    if isinstance(node.parent, _STATISTICS + ARITHMETIC):
        return cast(node, "float")
    is_value = any(node is value for value in compared(node.parent) + choices(node.parent))
    return exp.null() if is_value and isinstance(node, exp.Column) else None


def _casts(node: exp.Expr) -> exp.Expr | None:
    if not isinstance(node, exp.Cast):
        return None
    value, given, wanted = node.this, kind(node.this), cast_type(node)
    if given == "boolean" and wanted in NUMBERS:
        whole = spelt("CAST($x AS INT)", x=value)
        return whole if wanted == "integer" else cast(whole, "float")
    if given != "text" or not isinstance(node, exp.TryCast):
        return exp.Cast(this=value.copy(), to=node.to) if isinstance(node, exp.TryCast) else None
    if wanted in TIMES:
        return times.time_from_text(value, wanted)
    if wanted == "float":
        shape = "CASE WHEN $x ~ $number THEN CAST($x AS DOUBLE PRECISION) END"
        return spelt(shape, x=value, number=servers.DECIMAL_TEXT)
    if wanted == "integer":
        shape = (
            "CASE WHEN $x ~ $number THEN CAST(CAST($x AS NUMERIC) AS BIGINT) WHEN $x ~ $hex "
            "THEN CAST(CAST('x' || LPAD(SUBSTR($x, 3), 16, '0') AS BIT(64)) AS BIGINT) END"
        )
        return spelt(shape, x=value, number=servers.DECIMAL_TEXT, hex=servers.HEX_TEXT)
    shape = "CASE WHEN $x ~* '^(t|true|1)$' THEN TRUE WHEN $x ~* '^(f|false|0)$' THEN FALSE END"
    return spelt(shape, x=value) if wanted == "boolean" else cast(value, "text")


def _division(node: exp.Expr) -> exp.Expr | None:
    """By zero it gives no value, where PostgreSQL would fail."""
    if not isinstance(node, exp.Div | exp.IntDiv | exp.Mod):
        return None
    divisor = node.right
    if not isinstance(divisor, exp.Nullif) and not (divisor.is_number and divisor.to_py()):
        node.set("expression", fill("NULLIF($x, 0)", x=divisor.unnest()))
        node.right.meta["type"] = kind(divisor)
    servers.true_division(node)
    sides = {"a": node.left, "b": node.right}
    if isinstance(node, exp.Mod) and kind(node) == "float":
        return cast(spelt("CAST($a AS NUMERIC) % CAST($b AS NUMERIC)", **sides), "float")
    if isinstance(node, exp.IntDiv):
        return spelt("$a / $b" if kind(node) == "float" else "CAST(DIV($a, $b) AS BIGINT)", **sides)
    return None


def _numbers(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Round) and kind(node) != "integer":
        digits = node.args.get("decimals") or 0
        return cast(spelt("ROUND(CAST($x AS NUMERIC), $n)", x=node.this, n=digits), "float")
    if isinstance(node, exp.Log) and node.expression:
        shape = "LOG(CAST($base AS NUMERIC), CAST($x AS NUMERIC))"
        return cast(spelt(shape, base=node.this, x=node.expression), "float")
    return None


def _aggregates(node: exp.Expr) -> exp.Expr | None:
    x = node.this
    match node:
        case exp.Median():
            return spelt("PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY $x)", x=x)
        case exp.PercentileCont() | exp.PercentileDisc() | exp.Quantile():
            name = "PERCENTILE_CONT" if isinstance(node, exp.PercentileCont) else "PERCENTILE_DISC"
            share = node.args.get("quantile") or node.expression
            return spelt(f"{name}($share) WITHIN GROUP (ORDER BY $x)", x=x, share=share)
        case exp.Mode():
            return spelt("MODE() WITHIN GROUP (ORDER BY $x)", x=x)
        case exp.Min() | exp.Max() if kind(node) == "boolean":
            return spelt("BOOL_AND($x)" if isinstance(node, exp.Min) else "BOOL_OR($x)", x=x)
        case exp.ArgMax() | exp.ArgMin():
            way = " DESC" if isinstance(node, exp.ArgMax) else ""
            known = "FILTER (WHERE $x IS NOT NULL AND $y IS NOT NULL)"
            return spelt(f"(ARRAY_AGG($x ORDER BY $y{way}) {known})[1]", x=x, y=node.expression)
    return None


def _by_code_point(value: exp.Expr, collation: str = "C") -> None:
    if kind(value) == "text" and not isinstance(value, exp.Collate):
        name = exp.to_identifier(collation, quoted=True)
        ordered = exp.Collate(this=operand(value).copy(), expression=name)
        ordered.meta["type"] = "text"
        value.replace(ordered)


def _text_order(node: exp.Expr) -> None:
    """A language's order would break ties, and cut lists, elsewhere than DuckDB does."""
    if isinstance(node, exp.Min | exp.Max | exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Between):
        if all(kind(value) == "text" for value in compared(node)):
            _by_code_point(node.this)
    elif isinstance(node, exp.Ordered) and not is_result_key(node):
        _by_code_point(node.this)
    elif isinstance(node, exp.Select) and (order := node.args.get("order")):
        for key in [ordered.this for ordered in order.expressions]:
            item = item_meant(key, node)
            if item is None and node.args.get("distinct"):
                item = next(
                    (i for i in node.expressions if _spelling(i.unalias()) == _spelling(key)), None
                )
            if item is None:
                _by_code_point(key)
            elif kind(item) == "text":
                if not isinstance(item, exp.Alias):
                    name = item.output_name or "value"
                    item = item.replace(exp.alias_(item.copy(), name, quoted=True))
                if not key.is_int:
                    key.replace(exp.column(item.alias, quoted=True))
                _by_code_point(item.this)


def _spelling(node: exp.Expr) -> str:
    return _Writer(dialect="postgres").generate(node)


def _letter_case(node: exp.Expr) -> None:
    """A value that has been through `_text_order` would know the case of ASCII letters only."""
    if isinstance(node, exp.Lower | exp.Upper | exp.ILike):
        is_derived = any("native" not in c.meta for c in node.this.find_all(exp.Column))
        if is_derived or node.this.find(exp.Collate):
            _by_code_point(node.this, "default")


def _regular_expressions(node: exp.Expr) -> exp.Expr | None:
    if not isinstance(node, exp.RegexpLike | exp.RegexpExtract | exp.RegexpReplace):
        return None
    pattern = node.expression
    if pattern.is_string:
        edges = {r"\b": r"\y", r"\B": r"\Y"}
        pattern.set("this", re.sub(r"\\.", lambda m: edges.get(m[0], m[0]), pattern.name))
    if isinstance(node, exp.RegexpLike):
        sign = "~*" if "i" in node.text("flag") else "~"
        return spelt(f"$x {sign} $pattern", x=node.this, pattern=pattern)
    if isinstance(node, exp.RegexpExtract):
        group = int(node.text("group") or 0)
        pattern = pattern if group else fill("'(' || $x || ')'", x=pattern)
        shape = "COALESCE((REGEXP_MATCH($x, $pattern))[$group], LEFT($x, 0))"
        return spelt(shape, x=node.this, pattern=pattern, group=group or 1)
    parts = {"x": node.this, "old": pattern, "new": node.args["replacement"]}
    return spelt("REGEXP_REPLACE($x, $old, $new, $how)", how=node.text("modifiers"), **parts)


TRANSLATION = Translation(
    "postgres",
    _Writer,
    reshapes=(
        *servers.RESHAPES,
        (_sample_of_view, servers.short_names(lambda name: len(name.encode()) <= _LONGEST_NAME)),
    ),
    rewrites=(
        namesakes.known_time_codes,
        _plain_column,
        _finite_range,
        _column_of_nulls,
        _casts,
        _division,
        _numbers,
        _aggregates,
        _text_order,
        _letter_case,
        _regular_expressions,
        *times.REWRITES,
    ),
)
