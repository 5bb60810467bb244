"""A metric in each bucket of time, and the rows that the table has there at all."""

from functools import reduce

from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.measuring.comparison import Comparison
from agentgraph_lab.knowledge.measuring.dimensions import requested_dimension
from agentgraph_lab.knowledge.schema import Grain
from agentgraph_lab.knowledge.sql import parse, select, sql
from agentgraph_lab.knowledge.units import GRAIN_SECONDS
from agentgraph_lab.steps.context import Context

MOST_GROUPS = 12
MISSING = "(missing)"


class Timeline(Comparison):
    """A goal's rows along its time axis."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.goal, context.table, context.step.filters)
        self.size: Grain = context.goal.params["grain"]

    def slot(self, unit: Grain) -> Grain:
        """The parts in which a bucket is checked for gaps: days, where the data has them."""
        day: Grain = "day"
        length = GRAIN_SECONDS.__getitem__
        return max(min(unit, day, key=length), self.grain, key=length)

    def truncated(self, unit: Grain) -> exp.Expr:
        assert self.time is not None
        # Weekly rows keep the weekday that they are dated on.
        if unit == self.grain == "week":
            return self.time
        return sql(f"DATE_TRUNC('{unit}', $time)", time=self.time)

    def dated(self) -> list[exp.Expr]:
        return self.in_periods() or [sql("$time IS NOT NULL", time=self.time)]

    def time_filters(self) -> list[exp.Expr]:
        """Those that leave out stretches of time, which must not then be read as zeros."""
        assert self.time is not None
        own = _names(self.time)
        parts = [p for f in self.filters for p in (f.flatten() if isinstance(f, exp.And) else [f])]
        return [part for part in parts if _names(part) <= own]

    def measured(self, keys: dict[str, exp.Expr]) -> exp.Select:
        columns = {**keys, "value": parse(self.goal.params["metric"]), "row_count": sql("COUNT(*)")}
        places = [str(place + 1) for place in range(len(keys))]
        tree = select(self.table.name, columns).where(*self.dated(), *self.filters)
        return tree.group_by(*places).order_by(*places)


def _names(tree: exp.Expr) -> set[str]:
    return {column.name.lower() for column in tree.find_all(exp.Column)}


def series(context: Context, unit: Grain | None = None) -> exp.Query:
    """A step that measures for a season has a `unit` of its own."""
    if unit != context.step.lead.params.get("unit"):
        raise InputError("Later steps rely on this step's unit. Use edit_goal(grain=...) instead.")
    timeline = Timeline(context)
    return timeline.measured({"bucket": timeline.truncated(unit or timeline.size)})


def groups(context: Context, limit: int = MOST_GROUPS) -> exp.Query:
    """The series of each of the groups with most rows."""
    if not isinstance(limit, int) or limit < 1:
        raise InputError(f"limit must be a whole number from 1 up, not {limit!r}.")
    timeline = Timeline(context)
    cuts = [requested_dimension(text, context.table) for text in context.goal.params["dimensions"]]
    texts = [sql("COALESCE(CAST($x AS TEXT), $none)", x=c.expression, none=MISSING) for c in cuts]
    group = reduce(lambda a, b: sql("$a || ', ' || $b", a=a, b=b), texts)
    largest = select(context.table.name, {"segment": group})
    largest = largest.where(*timeline.dated(), *timeline.filters).group_by("1")
    largest = largest.order_by("COUNT(*) DESC", "1").limit(limit)
    tree = timeline.measured({"segment": group, "bucket": timeline.truncated(timeline.size)})
    return tree.where(
        exp.paren(group).isin(query=largest) if cuts[1:] else group.isin(query=largest)
    )


def coverage(context: Context) -> exp.Query:
    """Over all rows, since a segment with none on a day when others have some is a true zero."""
    timeline = Timeline(context)
    columns = {
        "bucket": timeline.truncated(timeline.slot(timeline.size)),
        "row_count": sql("COUNT(*)"),
        "earliest": sql("MIN($time)", time=timeline.time),
        "latest": sql("MAX($time)", time=timeline.time),
    }
    tree = select(context.table.name, columns).where(*timeline.dated(), *timeline.time_filters())
    return tree.group_by("1").order_by("1")
