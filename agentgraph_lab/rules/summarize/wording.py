"""What the rules of `summarize` share: how a group is named, and how an answer is put together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import Assessment, Chart, Finding, Sentence, say
from agentgraph_lab.knowledge.measuring.summary import Group
from agentgraph_lab.knowledge.reading.spans import Span
from agentgraph_lab.knowledge.sql import sql
from agentgraph_lab.steps import Context


def plain_value(value: Any) -> Any:
    if pd.isna(value):
        return None
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    # A column of whole numbers turns into floats when one is missing.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def value_text(group: Group, value: Any) -> str:
    value = plain_value(value)
    if value is None:
        return f"{group.name} = NULL"
    if group.unit:
        return Span.around(pd.Timestamp(value).to_pydatetime(), group.unit).label
    bare = isinstance(value, str) and value.strip()
    return str(value) if bare else f"{group.name} {value}"


def value_name(group: Group, value: Any) -> str | Sentence:
    if plain_value(value) is None:
        return say("summary.no_value", column=group.name)
    return value_text(group, value)


def holds(group: Group, value: Any) -> exp.Expr:
    value = plain_value(value)
    if value is None:
        return sql("$x IS NULL", x=group.tree)
    if group.unit or isinstance(value, pd.Timestamp):
        value = pd.Timestamp(value).to_pydatetime()
    return sql("$x = $value", x=group.tree, value=value)


def fact(context: Context, label: str, prose: Sequence[Sentence], rows: str) -> Finding:
    subject = {"table": context.table.name}
    steps = (context.step.id,)
    return Finding(
        "observation", "fact", subject, label, prose[0], steps, prose=tuple(prose), rows=rows
    )


def answered(
    findings: Sequence[Finding], chart: Chart | None = None, shown: bool = False
) -> Assessment:
    return Assessment(
        findings[0].summary,
        proximity=1,
        sufficient=True,
        findings=tuple(findings),
        outcome="answered",
        chart=chart,
        shown=shown,
    )


def no_rows(context: Context, key: str = "summary.no_rows") -> Assessment:
    """That nothing meets the conditions is an answer too."""
    sentence = say(key, cites=context.step.id)
    return answered([fact(context, "no rows", [sentence], "FALSE")])
