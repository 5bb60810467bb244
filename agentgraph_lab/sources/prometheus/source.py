"""Prometheus beside any tables. SQL sees what it has, and a range query reads its samples."""

import time
from collections.abc import Mapping
from threading import Event
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.errors import ConnectionLost, DataError, QueryError
from agentgraph_lab.settings import load_settings
from agentgraph_lab.sources.base import Result
from agentgraph_lab.sources.duckdb_source import DuckDBSource
from agentgraph_lab.sources.fetched import FetchedInput
from agentgraph_lab.sources.inputs import Input
from agentgraph_lab.sources.prometheus.discovery import SERVICE_LABELS, discover
from agentgraph_lab.sources.prometheus.ranges import is_range_query, parse_range_query
from agentgraph_lab.sources.prometheus.server import server_of

ADDED_TABLES = SERVICES, CALLS = "prometheus_services", "prometheus_calls"
_NOTE = "Prometheus is read in UTC."
_NO_SAMPLES = {"time": "datetime64[ms]", "service": "str", "metric": "str", "value": "float64"}


class PrometheusSource(DuckDBSource):
    is_server = True

    def __init__(self, name: str, url: str, tables: Mapping[str, Input]) -> None:
        self._server = server = server_of(url)
        try:
            metrics, services, calls = discover(server, load_settings().limits.query_seconds)
        except (ConnectionLost, QueryError) as error:
            raise DataError(str(error)) from None
        own = {name: metrics, SERVICES: services} | ({} if calls.empty else {CALLS: calls})
        fetched = {
            table: FetchedInput(frame, "Prometheus", server.location, _NOTE)
            for table, frame in own.items()
        }
        super().__init__({**tables, **fetched})

    def run(
        self,
        sql: str,
        *,
        max_rows: int = 1_000_000,
        seconds: float = 120,
        cancel: Event | None = None,
        frames: Mapping[str, pd.DataFrame] | None = None,
    ) -> Result:
        """A range query gives `time, service, metric, value`, with any `warnings` in `attrs`."""
        if not is_range_query(sql):
            return super().run(
                sql, max_rows=max_rows, seconds=seconds, cancel=cancel, frames=frames
            )
        query, deadline = parse_range_query(sql), time.monotonic() + seconds
        parts = [pd.DataFrame(columns=list(_NO_SAMPLES)).astype(_NO_SAMPLES)]
        warnings: dict[str, None] = {}
        for name, expression in query.expressions.items() if query.end > query.start else ():
            left = max(round(deadline - time.monotonic(), 1), 0)
            reply = self._server.get(
                "query_range", {"query": expression, **query.params}, left, cancel
            )
            warnings |= dict.fromkeys(reply.warnings)
            try:
                parts += [_samples(name, series) for series in reply.data["result"] or ()]
            except (LookupError, TypeError, ValueError):
                raise QueryError(f"The reply for {name} is not a matrix of samples.") from None
            if sum(map(len, parts)) > max_rows:
                break
        whole = pd.concat(parts, ignore_index=True)
        frame = whole.head(max_rows)
        frame.attrs = {"warnings": list(warnings)} if warnings else {}
        return Result(frame, cut=len(whole) > max_rows)


def _samples(name: str, series: Mapping[str, Any]) -> pd.DataFrame:
    labels = series["metric"]
    own = [labels[label] for label in SERVICE_LABELS if label in labels]
    own += [value for label, value in labels.items() if label != "__name__"]
    if not own:
        raise QueryError(f"The series of {name} name no service. Keep that label with `by`.")
    # Values come as text, so that NaN and Inf fit in JSON. A native histogram has none.
    pairs = np.array(series.get("values", ()), dtype=float).reshape(-1, 2)
    pairs = pairs[np.isfinite(pairs[:, 1])]
    times = np.round(pairs[:, 0] * 1000).astype("int64").astype("datetime64[ms]")
    return pd.DataFrame({"time": times, "service": own[0], "metric": name, "value": pairs[:, 1]})
