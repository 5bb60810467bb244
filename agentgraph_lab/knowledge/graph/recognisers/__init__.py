"""Graph mappings for tables that declare none. Each module here has a table of `RECOGNISERS`."""

from collections.abc import Callable

import pandas as pd
from sqlglot import exp

from agentgraph_lab.knowledge.domain import GraphMapping
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.registry import gathered

LookUp = Callable[[exp.Expr], pd.DataFrame]
# It is tried on any data, so it looks at names before it runs a query.
Recogniser = Callable[[Schema, LookUp], GraphMapping | None]

_MOST_GENERAL = "edge list"


def recognise(schema: Schema, query: LookUp) -> tuple[str, GraphMapping] | None:
    recognisers: dict[str, Recogniser] = gathered(__name__, "RECOGNISERS")
    for name in sorted(recognisers, key=lambda name: name == _MOST_GENERAL):
        if mapping := recognisers[name](schema, query):
            return name, mapping
    return None
