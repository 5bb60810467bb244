"""Quantiles and ARG_MAX from numbered rows, for a back end that has no such aggregates."""

from sqlglot import exp

from agentgraph_lab.sources.dialects.nodes import fill, item_meant

_QUANTILES = (exp.Median, exp.PercentileCont, exp.PercentileDisc, exp.Quantile)
_BELOW = "MAX(CASE WHEN $place - 1 <= $share * ($size - 1) THEN $x END)"
_ABOVE = "MIN(CASE WHEN $place - 1 >= $share * ($size - 1) THEN $x END)"
_BETWEEN = f"{_BELOW} + ({_ABOVE} - {_BELOW}) * (($share * (COUNT($x) - 1)) % 1)"
_REACHING = "MIN(CASE WHEN $place >= $share * $size THEN $x END)"
_READING = ("from_", "joins", "where")


def aggregate_by_rank(node: exp.Expr) -> None:
    """The SELECT then reads a subquery, which numbers the rows of each of its groups."""
    if not isinstance(node, exp.Select):
        return
    wanted = [
        part
        for part in _after_reading(node)
        if isinstance(part, (*_QUANTILES, exp.ArgMax, exp.ArgMin))
        if not (isinstance(part.parent, exp.Window) and part.arg_key == "this")
    ]
    if not wanted:
        return
    rows = _NumberedRows(node)
    for aggregate in wanted:
        computed = rows.computed(aggregate)
        is_operand = isinstance(aggregate.parent, exp.Binary | exp.Unary | exp.Predicate)
        aggregate.replace(exp.paren(computed, copy=False) if is_operand else computed)
    for column in _after_reading(node):
        if isinstance(column, exp.Column) and not {"item", "numbered"} & column.meta.keys():
            passed = rows.column(column, column.name if not column.table else "column")
            renamed = column.parent is node and passed.name != column.name
            column.replace(exp.alias_(passed, column.this.copy()) if renamed else passed)
    items = [
        value if value.output_name == name else exp.alias_(value, name, quoted=True)
        for value, name in rows.names.items()
    ]
    inner = exp.Select(expressions=items)
    for key in _READING:
        inner.set(key, node.args.pop(key, None))
    node.from_(inner.subquery("numbered", copy=False), copy=False)


def _after_reading(query: exp.Select) -> list[exp.Expr]:
    """The nodes that work on the rows read, without those of subqueries."""
    clauses = [*query.expressions, *map(query.args.get, ("group", "having", "order"))]
    return [
        part
        for clause in clauses
        if clause
        for part in clause.walk(prune=lambda inner: isinstance(inner, exp.Query))
    ]


class _NumberedRows:
    def __init__(self, query: exp.Select) -> None:
        keys = query.args["group"].expressions if query.args.get("group") else []
        self.keys = [(item_meant(key, query) or key).unalias().copy() for key in keys]
        self.taken = {name.lower() for name in query.named_selects}
        self.names: dict[exp.Expr, str] = {}

    def column(self, value: exp.Expr, stem: str) -> exp.Column:
        if value not in self.names:
            name, used = stem, {name.lower() for name in self.names.values()}
            is_own = isinstance(value, exp.Column) and value.name == stem
            while name.lower() in used or (name.lower() in self.taken and not is_own):
                name = f"{stem}_{len(used)}" if name == stem else f"{name}_"
            self.names[value.copy()] = name
        column = exp.column(self.names[value], quoted=True)
        column.meta["numbered"] = True
        return column

    def computed(self, aggregate: exp.Expr) -> exp.Expr:
        x = self.column(aggregate.this, "ranked")
        if isinstance(aggregate, exp.ArgMax | exp.ArgMin):
            key = fill(
                "CASE WHEN $x IS NOT NULL THEN $y END", x=aggregate.this, y=aggregate.expression
            )
            place = self._place(key, descending=isinstance(aggregate, exp.ArgMax))
            shape = "MAX(CASE WHEN $place = 1 AND $key IS NOT NULL THEN $x END)"
            return fill(shape, place=place, key=self.column(key, "sort_key"), x=x)
        size = self.column(self._over(exp.Count(this=aggregate.this.copy())), "size")
        share = aggregate.args.get("quantile") or aggregate.expression or 0.5
        shape = _BETWEEN if isinstance(aggregate, exp.Median | exp.PercentileCont) else _REACHING
        return fill(shape, x=x, place=self._place(aggregate.this), size=size, share=share)

    def _place(self, key: exp.Expr, descending: bool = False) -> exp.Column:
        ordered = exp.Ordered(this=key.copy(), desc=descending or None, nulls_first=False)
        return self.column(self._over(exp.RowNumber(), exp.Order(expressions=[ordered])), "place")

    def _over(self, function: exp.Expr, order: exp.Order | None = None) -> exp.Window:
        keys = [key.copy() for key in self.keys if key.find(exp.Column)]
        return exp.Window(this=function, partition_by=keys, order=order)
