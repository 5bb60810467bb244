"""What PostgreSQL and MySQL need alike."""

import hashlib
from collections.abc import Callable
from typing import ClassVar

from sqlglot import exp
from sqlglot.generator import Generator

from agentgraph_lab.sources.dialects import conversions, reshapes
from agentgraph_lab.sources.dialects.nodes import Spelt, cannot, cast, kind
from agentgraph_lab.sources.dialects.scopes import branches
from agentgraph_lab.sources.render import ReadableLayout

RESHAPES = (
    (reshapes.group_by_all, reshapes.spell_out_aliases, reshapes.type_union_columns),
    (reshapes.without_qualify, reshapes.sort_union_outside),
    (
        reshapes.name_subqueries,
        reshapes.name_sort_places,
        conversions.booleans_as_numbers,
        reshapes.count_if_as_count,
        conversions.texts_before_joining,
        conversions.try_each_cast,
        conversions.numbers_as_conditions,
    ),
    (
        conversions.drop_idle_casts,
        conversions.float_as_text,
        conversions.extract_time_parts,
        conversions.quantile_as_function,
        conversions.substring_from_end,
        conversions.text_searches,
        conversions.plain_backslash_in_like,
    ),
)
DECIMAL_TEXT = "^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,2})? *$"
HEX_TEXT = "^0[xX][0-9a-fA-F]{1,15}$"
CLOCK_TEXT = "(?:[ T](?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:[.][0-9]{1,6})?)?)?"

_TIME_TYPES = (exp.DType.DATE, exp.DType.TIMESTAMP, exp.DType.TIMESTAMPNTZ, exp.DType.DATETIME)


class ServerWriter(ReadableLayout):
    PRODUCT: ClassVar[str]

    def must_quote(self, name: str) -> bool:
        return False

    def identifier_sql(self, expression: exp.Identifier) -> str:
        expression.set("quoted", True)
        if self.must_quote(expression.name):
            return Generator.identifier_sql(self, expression)
        return super().identifier_sql(expression)

    def cast_sql(self, expression: exp.Cast, safe_prefix: str | None = None) -> str:
        text = expression.this
        if text.is_string and expression.to.is_type(*_TIME_TYPES):
            if expression.to.is_type(exp.DType.DATE) and len(text.name) == len("2000-01-01"):
                return f"DATE {self.sql(text)}"
            if not expression.to.is_type(exp.DType.DATE) and ":" in text.name:
                return f"TIMESTAMP {self.sql(text)}"
        return super().cast_sql(expression)

    def div_sql(self, expression: exp.Div) -> str:
        return self.binary(expression, "/")

    def unsupported(self, message: str) -> None:
        raise cannot(self.PRODUCT, f"this ({message.rstrip('.')})")


def write_spelt(writer: Generator, node: Spelt) -> str:
    return node.filled([writer.sql(part) for part in node.expressions])


def is_float(node: exp.Expr, natives: tuple[str, ...] | None = None) -> bool:
    """With `natives`, only if the server surely holds it as one of those and not as a decimal."""
    if natives is None:
        return kind(node) == "float"
    if isinstance(node, exp.Column):
        return str(node.meta.get("native")).startswith(natives)
    if isinstance(node, exp.Add | exp.Sub | exp.Mul):
        return is_float(node.left, natives) or is_float(node.right, natives)
    if isinstance(node, exp.Paren | exp.Sum | exp.Nullif | exp.Abs | exp.Coalesce | exp.Window):
        return is_float(node.this, natives)
    return isinstance(node, exp.Cast | exp.Div | exp.Avg) and kind(node) == "float"


def true_division(node: exp.Expr, natives: tuple[str, ...] | None = None) -> None:
    if isinstance(node, exp.Div) and not any(is_float(n, natives) for n in (node.left, node.right)):
        node.set("this", cast(node.left, "float"))


def short_names(fits: Callable[[str], bool]) -> Callable[[exp.Expr], None]:
    """Names that the server would cut or refuse are replaced, except in the result itself."""

    def shorten(tree: exp.Expr) -> None:
        if tree.parent is None or tree.parent.parent is not None:
            return
        unfit = [name for name in tree.find_all(exp.Identifier) if not fits(name.name)]
        if not unfit:
            return
        result = branches(tree)[0]
        items = result.expressions if isinstance(result, exp.Select) else []
        for name in unfit:
            holder = name.parent
            is_own = holder is not None and "item" in holder.meta and holder.parent_select is result
            is_item = any(holder is item for item in items) and name.arg_key != "table"
            if holder and is_own:
                holder.replace(exp.convert(holder.meta["item"] + 1))
            if is_own or (is_item and isinstance(holder, exp.Alias)):
                continue
            whole = name.copy()
            digest = hashlib.sha256(name.name.lower().encode()).hexdigest()[:8]
            start = "".join(c for c in name.name[:16] if c.isalnum() and ord(c) < 2**16)
            name.set("this", f"{start}_{digest}")
            if is_item and holder:
                holder.replace(exp.alias_(holder.copy(), whole))

    return shorten
