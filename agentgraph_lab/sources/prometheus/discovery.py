"""What a server has: its metrics, the services that they are about, and the calls among those."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from agentgraph_lab.errors import ConnectionLost, DataError, QueryError
from agentgraph_lab.sources.prometheus.server import Server, on_opening

# The likeliest first. A metric's service is in the first of these that it has.
SERVICE_LABELS = (
    *("destination_workload", "destination_service_name", "callee", "service", "service_name"),
    *("app", "application", "app_kubernetes_io_name", "deployment", "container", "server", "job"),
)
STATUS_LABELS = (
    *("code", "status_code", "response_code", "http_response_status_code", "http_status_code"),
    *("status", "grpc_code", "outcome", "result"),
)
CALL_LABELS = (
    ("caller", "callee"),
    ("client", "server"),
    ("source_workload", "destination_workload"),
    ("source_service", "destination_service"),
    ("source", "destination"),
    ("service", "peer_service"),
)
CATALOGUE = ("name", "type", "service_label", "status_label", "matchers", "read_at")
Get = Callable[[str, Mapping[str, Any]], Any]


def discover(server: Server, seconds: float) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The metrics, the services and the calls. It reads the index, and no sample."""

    def get(path: str, params: Mapping[str, Any]) -> Any:
        return server.get(path, params, seconds).data or []

    matchers = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in server.labels]

    def having(*labels: str) -> dict[str, str]:
        return {"match[]": "{" + ",".join([*(f'{name}!=""' for name in labels), *matchers]) + "}"}

    known = _labels(server, seconds)

    def label_by_metric(options: tuple[str, ...]) -> dict[str, str]:
        labels = [label for label in reversed(options) if label in known]
        return {n: label for label in labels for n in get("label/__name__/values", having(label))}

    homes, statuses = label_by_metric(SERVICE_LABELS), label_by_metric(STATUS_LABELS)
    if not homes and matchers:
        raise DataError(
            f"Prometheus at {server.base} has no series of a service with {', '.join(matchers)}. "
            "Check the labels after the ? in the URL."
        )
    if not homes:
        raise DataError(
            f"Prometheus at {server.location} has no series with a label that names a service, "
            "such as service, app or job."
        )
    types, now = _types(get), datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    metrics = [
        (name, types.get(name, "unknown"), label, statuses.get(name, ""), ",".join(matchers), now)
        for name, label in sorted(homes.items())
    ]
    labels = sorted(set(homes.values()))
    services = {name for label in labels for name in get(f"label/{label}/values", having(label))}
    pairs = [pair for pair in CALL_LABELS if set(pair) <= known]
    calls = {call for pair in pairs for call in _calls(get, pair, having(*pair)["match[]"])}
    return (
        pd.DataFrame(metrics, columns=list(CATALOGUE)),
        pd.DataFrame({"service": sorted(services)}),
        pd.DataFrame(sorted(calls), columns=["caller", "callee"]),
    )


def _labels(server: Server, seconds: float) -> set[str]:
    """The first request, which also shows whether this is Prometheus at all."""
    try:
        names = server.get("labels", {}, seconds).data or []
    except (ConnectionLost, DataError, QueryError) as error:
        raise on_opening(error) from None
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise on_opening(server.not_prometheus())
    return set(names)


def _types(get: Get) -> dict[str, str]:
    """Not every server has them, and backfilled series have none."""
    with suppress(DataError, QueryError):
        return {name: told[0]["type"] for name, told in dict(get("metadata", {})).items() if told}
    return {}


def _calls(get: Get, ends: tuple[str, str], selector: str) -> Iterator[tuple[str, str]]:
    """A histogram's buckets would only repeat each pair."""
    for labels in get("series", {"match[]": selector.replace("{", '{le="",', 1)}):
        if "unknown" not in (pair := (labels[ends[0]], labels[ends[1]])):
            yield pair
