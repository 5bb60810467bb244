"""What a workspace knows, as DataFrames."""

import pandas as pd
from msgspec.structs import asdict

from agentgraph_lab.knowledge.domain import CausalEdge, Domain, Join, Metric
from agentgraph_lab.knowledge.schema import Schema

EXAMPLE_VALUES = 5


def columns_frame(schema: Schema) -> pd.DataFrame:
    facts = ("type", "role", "distinct", "nulls", "minimum", "maximum")
    return pd.DataFrame(
        {
            "table": table.name,
            "column": column.name,
            **{fact: getattr(column, fact) for fact in facts},
            "values": list(column.values[:EXAMPLE_VALUES]),
            "description": column.meaning.description,
            "synonyms": list(column.meaning.synonyms),
        }
        for table in schema.values()
        for column in table.own_columns.values()
    )


def metrics_frame(domain: Domain) -> pd.DataFrame:
    rows = [{"name": name, **asdict(metric)} for name, metric in domain.metrics.items()]
    return pd.DataFrame(rows, columns=["name", *Metric.__struct_fields__])


def joins_frame(domain: Domain) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, domain.joins), columns=Join.__struct_fields__)


def edges_frame(domain: Domain) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, domain.edges), columns=CausalEdge.__struct_fields__)
