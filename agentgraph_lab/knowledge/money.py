"""The part of a graph along which money moves."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import pandas as pd
from sqlglot import exp

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.graph.interface import Visit
from agentgraph_lab.knowledge.graph.model import GraphModel, column_for, properties_of
from agentgraph_lab.knowledge.graph.sql_graph import SqlGraph
from agentgraph_lab.knowledge.graph.sql_rows import expression
from agentgraph_lab.knowledge.sql import parse, sql
from agentgraph_lab.sources.render import to_sql

_CURRENCY = re.compile(r"currency|ccy|(?<![a-z])curr?(?![a-z])|币种|货币", re.IGNORECASE)
# Amounts and times pass through floats and microseconds on their way here.
_SLACK, _MICROSECOND = 1e-6, pd.Timedelta(1, "us")


@dataclass(frozen=True)
class Money:
    """The edge types that have a time and an amount. `currency` names a property of theirs."""

    model: GraphModel
    types: list[str]
    labels: list[str]
    currency: str | None

    @classmethod
    def of(cls, graph: Graph, params: Mapping[str, Any] = MappingProxyType({})) -> "Money":
        """`params` may narrow the `edge_types`, and name the currency among `properties`."""
        typed = graph.model.typed(params.get("edge_types"))
        edges = [edge for edge in typed if edge.time and edge.has_amount]
        known = properties_of(edges)
        if params.get("edge_types") is not None and not edges:
            raise InputError("edge_types must name edges that have a time and an amount.")
        named = params.get("properties", [name for name in known if _CURRENCY.search(name)])
        if not isinstance(named, list) or not set(named) <= set(known):
            raise InputError(
                f"properties must list the currency's column, one of {known}, or none."
            )
        return cls(
            graph.model,
            list(dict.fromkeys(edge.type for edge in edges)),
            list(dict.fromkeys(label for edge in edges for label in (edge.source, edge.target))),
            next(iter(named), None),
        )

    def visits(self, accounts: list[str]) -> list[Visit]:
        return [{"label": label, "id": str(one)} for one in accounts for label in self.labels]

    def native(self, account: str) -> str | int:
        return self.model.native_id(self.labels[0], account)

    def transfers(self, edges: pd.DataFrame) -> pd.DataFrame:
        """Edges under the names that the analysis uses, in one order whatever gave them."""
        time = edges["time"]
        if self.model.time == "timestamp":
            time = pd.to_datetime(time).dt.tz_localize(None).astype("datetime64[us]")
        columns = {
            "sender": edges["source"].astype("str"),
            "receiver": edges["target"].astype("str"),
            "amount": edges["amount"].astype(float),
            "time": time if self.model.time == "timestamp" else pd.to_numeric(time),
            "currency": edges.get(column_for(self.currency), "") if self.currency else "",
        }
        order = ["time", "sender", "receiver", "amount"]
        return pd.DataFrame(columns).sort_values(order, ignore_index=True)


def end_columns(graph: Graph | None) -> set[str]:
    """The columns that hold senders and receivers, which are no quantities even as numbers."""
    edges = graph.mapping.edges if isinstance(graph, SqlGraph) else ()
    return {end.id for edge in edges for end in (edge.source, edge.target)}


def source_rows(graph: Graph, payments: pd.DataFrame) -> str | None:
    """A condition for the rows behind payments, where one table holds them all."""
    if not isinstance(graph, SqlGraph):
        return None
    mapped = [edge for edge in graph.mapping.edges if edge.time and edge.amount]
    if len(mapped) != 1 or mapped[0].table != graph.model.table:
        return None
    edge, table = mapped[0], graph.tables[mapped[0].table]
    texts = {"payer": edge.source.id, "payee": edge.target.id}
    texts |= {"time": edge.time or "", "amount": edge.amount or ""}
    parts = {name: expression(text, table) for name, text in texts.items()}
    dated = graph.model.time == "timestamp"
    tests = [
        sql(
            "CAST($payer AS TEXT) = $sender AND CAST($payee AS TEXT) = $receiver "
            "AND $time BETWEEN $first AND $last AND ABS($amount) BETWEEN $low AND $high",
            **parts,
            sender=row["sender"],
            receiver=row["receiver"],
            first=row["first"].to_pydatetime() if dated else row["first"],
            last=(row["last"] + _MICROSECOND).to_pydatetime() if dated else row["last"],
            low=row["smallest"] * (1 - _SLACK),
            high=row["largest"] * (1 + _SLACK),
        )
        for row in payments.to_dict("records")
    ]
    kept = [parse(text) for text in (edge.where, *graph.filters.get(edge.table, ())) if text]
    return to_sql(exp.and_(exp.or_(*tests, copy=False), *kept, copy=False))
