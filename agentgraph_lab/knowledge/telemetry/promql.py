"""Metrics in Prometheus: a PromQL expression for each, by service."""

import json
import math
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta

from agentgraph_lab.analysis.services.kinds import RESOURCES, SYMPTOMS, meaning
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.schema import Schema, Table
from agentgraph_lab.knowledge.sql import column, select
from agentgraph_lab.knowledge.telemetry.interface import (
    LookUp,
    Selection,
    Telemetry,
    complete_values,
)
from agentgraph_lab.sources.prometheus.discovery import CATALOGUE
from agentgraph_lab.sources.prometheus.ranges import RangeQuery
from agentgraph_lab.sources.prometheus.source import SERVICES

# Far below the 11,000 that the server allows a series.
MOST_POINTS = 1_500
MOST_OF_A_KIND = 8
QUANTILES = (0.5, 0.95, 0.99)
_KINDS = (*SYMPTOMS, "traffic", *RESOURCES)
# About the monitoring itself, or no measurement.
_SKIPPED = re.compile(r"^(?:go|prometheus|promhttp|net_conntrack)_|_(?:created|info)$|[^\w:]")
_NO_FAULT_OF_THE_SERVER = "OK|Canceled|InvalidArgument|NotFound|AlreadyExists|Unauthenticated"
_FAILED = "(?i)5..|(server_|status_code_)?(err|fail|timeout|exception).*"
_HISTORY = timedelta(days=3650)
# From the selector's matchers and the window of a rate.
Expression = Callable[[str, str], str]


@dataclass(frozen=True)
class Listed:
    """A row of the source's catalogue."""

    name: str
    type: str
    service_label: str
    status_label: str
    matchers: str


class Prometheus(Telemetry):
    has_rows = False

    def __init__(self, table: Table, services: Table) -> None:
        self.profiled_services = complete_values(services.columns["service"])
        self.table, self.columns, self.metrics = table, CATALOGUE, ()
        self.last = table.times[0].last
        self.first = self.last - _HISTORY
        self._expressions: dict[str, tuple[Listed, Expression]] = {}

    def load(self, look_up: LookUp) -> None:
        if self._expressions:
            return
        rows = look_up(select(self.table.name, {name: column(name) for name in CATALOGUE[:-1]}))
        listed = [Listed(*row) for row in rows.fillna("").to_numpy()]
        names = {metric.name for metric in listed}
        found = {n: (m, write) for m in listed for n, write in _expressions(m, names)}
        for kind in _KINDS:
            fitting = [n for n in found if meaning(n).kind == kind and meaning(n).side != "host"]
            fitting.sort(key=lambda name: (meaning(name).side != "own", len(name)))
            self._expressions |= {name: found[name] for name in fitting[:MOST_OF_A_KIND]}
        self.metrics = tuple(self._expressions)

    def services(self, look_up: LookUp) -> list[str]:
        return list(look_up(select(SERVICES, {"service": column("service")}))["service"])

    def step(self, look_up: LookUp, seconds: float) -> float:
        return 60 * max(math.ceil(seconds / MOST_POINTS / 60), 1)

    def query(self, selection: Selection) -> str:
        if selection.filters:
            raise InputError(
                "`where` is for tables. Narrow Prometheus by labels in its URL, as in "
                "http://HOST:9090?namespace=shop, or leave services out with `exclude`."
            )
        # A rate needs two samples, and a minute is the usual time between scrapes.
        window, written = f"{max(round(selection.step), 120)}s", {}
        for name, (metric, write) in self._expressions.items():
            label = metric.service_label
            matchers = [f'{label}!=""']
            if selection.services is not None:
                matchers = [f"{label}=~{_any_of(selection.services)}"]
            if selection.skip:
                matchers.append(f"{label}!~{_any_of(selection.skip)}")
            if name in (selection.metrics or [name]) and selection.services != []:
                written[name] = write(",".join(filter(None, [*matchers, metric.matchers])), window)
        end = min(selection.end, self.last + timedelta(seconds=1))
        return str(RangeQuery(selection.start, end, round(selection.step), written))


def _any_of(names: Collection[str]) -> str:
    escaped = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name) for name in names)
    return json.dumps("|".join(escaped), ensure_ascii=False)


def _expressions(metric: Listed, names: Collection[str]) -> Iterator[tuple[str, Expression]]:
    """What can be made of one of the server's metrics, each under a name that says so."""
    name, by = metric.name, metric.service_label
    stem, _, ending = name.rpartition("_")

    def rate(of: str, matchers: str, window: str, labels: str = by) -> str:
        return f"sum by ({labels}) (rate({of}{{{matchers}}}[{window}]))"

    def quantile(share: float) -> Expression:
        return lambda m, w: f"histogram_quantile({share}, {rate(name, m, w, f'{by}, le')})"

    def failing(matchers: str, window: str) -> str:
        is_grpc = "grpc" in metric.status_label
        test = f'!~"{_NO_FAULT_OF_THE_SERVER}"' if is_grpc else f'=~"{_FAILED}"'
        every = rate(name, matchers, window)
        failed = rate(name, f"{matchers},{metric.status_label}{test}", window)
        # Until its first failure a service has no such series.
        return f"({failed} or 0 * {every}) / {every}"

    if _SKIPPED.search(name):
        return
    is_duration = meaning(f"{stem}_mean").kind == "latency"
    if ending == "bucket":
        if is_duration:
            yield from ((f"{stem}_p{round(100 * share)}", quantile(share)) for share in QUANTILES)
    elif ending == "sum" and f"{stem}_count" in names:
        if is_duration:
            yield f"{stem}_mean", lambda m, w: f"{rate(name, m, w)} / {rate(f'{stem}_count', m, w)}"
    elif metric.type == "counter" or (metric.type != "gauge" and _counts(stem, ending, names)):
        plain = name.removesuffix("_total")
        yield f"{plain}_per_second", lambda m, w: rate(name, m, w)
        if metric.status_label and meaning(plain).kind in ("traffic", "other"):
            yield f"{plain.removesuffix('_count')}_error_ratio", failing
    # The quantiles of a summary of requests are no count of them.
    elif not (f"{name}_sum" in names and meaning(name).kind == "traffic"):
        combined = "sum" if meaning(name).kind == "traffic" else "avg"
        yield name, lambda m, w: f"{combined} by ({by}) ({name}{{{m}}})"


def _counts(stem: str, ending: str, names: Collection[str]) -> bool:
    return ending == "total" or (ending == "count" and f"{stem}_sum" in names)


def prometheus_in(schema: Schema) -> Telemetry | None:
    listings = (table for table in schema.values() if tuple(table.own_columns) == CATALOGUE)
    return next(
        (Prometheus(table, schema[SERVICES]) for table in listings if SERVICES in schema), None
    )
