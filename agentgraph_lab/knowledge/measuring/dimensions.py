"""The ways in which a table can be cut into segments."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.schema import Column, Table
from agentgraph_lab.knowledge.sql import column, parse, sql
from agentgraph_lab.sources.base import ColumnType
from agentgraph_lab.sources.names import may_be_coded, names_a_code, vocabulary, words
from agentgraph_lab.sources.render import to_sql

# Names that the queries give to columns of their own.
RESERVED = frozenset(
    {"period", "bucket", "amount", "weight", "measured", "within", "row_count", "total", "value"}
    | {"squares", "products", "weight_squares", "dimension", "low", "high", "is_current", "marks"}
)

MOST_JOINED = 40
_TOTALS = vocabulary("total subtotal amount sum revenue sale tax")

# A segment: a value for each of some dimensions, by name. Values are text, as in step results.
Segment = Mapping[str, str | None]


@dataclass(frozen=True)
class Dimension:
    """`name` is its column in step results, and `key` its name in a finding's subject."""

    name: str
    key: str
    expression: exp.Expr
    type: ColumnType = "other"
    size: int = 0
    kind: Literal["column", "hour", "weekday", "band"] = "column"

    def typed(self, text: str | None) -> Any:
        if text is None:
            return None
        try:
            if self.type in ("integer", "float"):
                return int(text) if text.lstrip("-").isdecimal() else _whole_if_it_is(float(text))
        except ValueError:
            return text
        return text.lower() in ("true", "1") if self.type == "boolean" else text

    def among(self, texts: Iterable[str | None], subject: exp.Expr | None = None) -> exp.Expr:
        """The condition that it has one of these values; on `subject`, or else on source rows."""
        subject = subject or self.expression
        values = [self.typed(text) for text in texts]
        known = [exp.convert(value) for value in values if value is not None]
        comparable = self.type in ("integer", "float", "boolean", "text")
        compared = subject if comparable else sql("CAST($x AS TEXT)", x=subject)
        tests = [sql("$x IS NULL", x=subject)] if None in values else []
        if len(known) == 1:
            tests.insert(0, sql("$x = $value", x=compared, value=known[0]))
        elif known:
            tests.insert(0, compared.isin(*known))
        return exp.or_(*tests)


def _whole_if_it_is(number: float) -> float:
    return int(number) if number.is_integer() else number


def segment_label(segment: Segment, dimensions: Mapping[str, Dimension]) -> str:
    return ", ".join(
        f"{dimensions[name].key} is missing"
        if text is None
        else f"{dimensions[name].key} = {dimensions[name].typed(text)}"
        for name, text in segment.items()
    )


def is_categorical(known: Column, table: Table) -> bool:
    """A dimension, or a measure whose few whole values may just as well be codes."""
    if known.role != "measure":
        return known.role == "dimension"
    return known.type == "integer" and may_be_coded(known.name, known.distinct, table.rows)


def natural_dimensions(
    table: Table, time: exp.Expr | None, spent: set[str], *, hours: bool, weekdays: bool
) -> list[Dimension]:
    """The table's own dimensions, then hour, weekday and bands. `spent` columns are left out."""
    usable = [c for c in _telling_columns(table) if c.name.lower() not in spent]
    found = [of_column(c) for c in usable if is_categorical(c, table) and _size(c) > 1]
    kinds = {dimension.kind for dimension in found}
    if time is not None and hours and "hour" not in kinds:
        found.append(_hour(time))
    if time is not None and weekdays and "weekday" not in kinds:
        found.append(_weekday(time))
    if not table.panel:
        found += [_band(c) for c in usable if c.edges and not is_categorical(c, table)]
    return distinctly_named(found)


def _telling_columns(table: Table) -> list[Column]:
    """The table's own columns and the nearest joined ones, with names in place of their ids."""
    own = table.own_columns
    taken = {name.lower() for name in own}
    joined, named = [], set()
    for known in table.columns.values():
        if known.reach is None or not (is_categorical(known, table) or known.edges):
            continue
        # A total that is made of these very rows would only restate the metric.
        name = known.reach.column
        restates = name.lower() in taken or not _TOTALS.isdisjoint(words(name))
        # Over a few rows, as three plants are, bands of each figure would all say the same.
        last = known.reach.path[-1].join
        is_few = last.table == table.name and all(own[n].distinct <= 4 for n in last.columns)
        if known.role != "measure" or not (restates or is_few):
            joined.append(known)
    joined = joined[:MOST_JOINED]
    for known in joined:
        if known.names_rows and known.reach and len(known.reach.path) == 1:
            (hop,) = known.reach.path
            if hop.match.matched == hop.match.keyed and len(hop.join.columns) == 1:
                named |= {name for name in hop.join.columns if names_a_code(name)}
    return [*(known for name, known in own.items() if name not in named), *joined]


def requested_dimension(text: object, table: Table) -> Dimension:
    """A column's name or an SQL expression. A measure of many values is cut into bands."""
    try:
        tree = column(str(text)) if table.column_named(str(text)) else parse(str(text))
    except SqlglotError:
        tree = column(str(text))
    columns = [table.column_named(node.name, node.table) for node in tree.find_all(exp.Column)]
    if not columns or not all(columns):
        raise InputError(
            f"The dimension {text!r} is not a column of {table.name}, nor made of them."
        )
    if isinstance(tree, exp.Column) and (known := columns[0]):
        return _band(known) if known.edges and not known.is_listed else of_column(known)
    if isinstance(tree, exp.Hour):
        return _hour(tree.this)
    if isinstance(tree, exp.Dayname):
        return _weekday(tree.this)
    return Dimension(to_sql(tree), to_sql(tree), tree)


def distinctly_named(dimensions: list[Dimension]) -> list[Dimension]:
    taken, named = set(RESERVED), []
    for dimension in dimensions:
        name = dimension.name
        while name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        named.append(replace(dimension, name=name))
    return named


def _size(known: Column) -> int:
    return known.distinct + (known.nulls > 0)


def of_column(known: Column) -> Dimension:
    dimension = Dimension(known.name, known.name, column(known.name), known.type, _size(known))
    word = known.name.lower().replace("_", "").replace(" ", "")
    if word in ("weekday", "dayofweek", "dow", "dayname"):
        return replace(dimension, kind="weekday")
    return replace(dimension, kind="hour") if word in ("hour", "hourofday") else dimension


def _hour(time: exp.Expr) -> Dimension:
    return Dimension("hour", "hour", sql("HOUR($time)", time=time), "integer", 24, "hour")


def _weekday(time: exp.Expr) -> Dimension:
    return Dimension("weekday", "weekday", sql("DAYNAME($time)", time=time), "text", 7, "weekday")


def _band(known: Column) -> Dimension:
    edges = [_whole_if_it_is(float(edge)) for edge in known.edges]
    marks = [f"{edge:,}" for edge in edges]
    labels = [f"under {marks[0]}", *map("{} to under {}".format, marks, marks[1:])]
    subject, case = column(known.name), exp.Case()
    for edge, label in zip(edges, labels, strict=True):
        case = case.when(sql("$x < $edge", x=subject, edge=edge), exp.convert(label))
    last = exp.convert(f"{marks[-1]} or more")
    case = case.when(sql("$x >= $edge", x=subject, edge=edges[-1]), last)
    return Dimension(f"{known.name}_band", known.name, case, "text", len(edges) + 1, "band")
