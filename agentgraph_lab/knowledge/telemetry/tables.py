"""Metrics in a table: a row for each value, for each service and time, or for each time."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.services.kinds import RESOURCES, SYMPTOMS, meaning
from agentgraph_lab.knowledge.schema import Column, Schema, Table
from agentgraph_lab.knowledge.sql import column, during, parse, select, sql
from agentgraph_lab.knowledge.telemetry.column_names import series_in
from agentgraph_lab.knowledge.telemetry.companions import calls_table, service_column, texts
from agentgraph_lab.knowledge.telemetry.interface import (
    LookUp,
    Selection,
    Telemetry,
    complete_values,
)
from agentgraph_lab.sources.names import vocabulary, words
from agentgraph_lab.sources.render import to_sql

_VALUES = vocabulary("value val reading measurement y 值 数值")
_NAMES = vocabulary("metric kpi measure indicator signal variable series 指标")
_SAMPLED_TIMES = 200


class MetricTable(Telemetry):
    def __init__(self, table: Table, metrics: Iterable[str], *placing: Column) -> None:
        axis = table.times[0]
        self.table, self.metrics = table, tuple(dict.fromkeys(metrics))
        self.first, self.last, self._time = axis.first, axis.last, parse(axis.sql)
        self.columns = (*axis.columns, *(found.name for found in placing))

    def step(self, look_up: LookUp, seconds: float) -> float:
        """That of one series, since each may be scraped at its own offset."""
        times = select(self.table.name, {"time": self._time}).distinct()
        times = times.where(sql("$time IS NOT NULL", time=self._time), *self._one_series(look_up))
        latest = times.order_by(exp.Ordered(this=column("time"), desc=True)).limit(_SAMPLED_TIMES)
        gaps = -pd.to_datetime(look_up(latest)["time"]).diff().dropna().dt.total_seconds()
        return max(round(gaps.quantile(0.25, interpolation="lower")), 1) if len(gaps) else 60

    def query(self, selection: Selection) -> exp.Query:
        columns = {"time": self._time, **self._columns(selection)}
        return select(self.table.name, columns).where(*self._conditions(selection))

    def rows(self, selection: Selection) -> str:
        return to_sql(exp.and_(*self._conditions(selection)))

    def _conditions(self, selection: Selection) -> list[exp.Expr]:
        return [during(self._time, selection.start, selection.end), *map(parse, selection.filters)]

    def _one_series(self, look_up: LookUp) -> list[exp.Expr]:
        return []

    @abstractmethod
    def _columns(self, selection: Selection) -> dict[str, exp.Expr]: ...


class ByService(MetricTable):
    """A column names the service."""

    def __init__(
        self, table: Table, metrics: Iterable[str], service: Column, *more: Column
    ) -> None:
        super().__init__(table, metrics, service, *more)
        self._service, self.profiled_services = service, complete_values(service)

    def services(self, look_up: LookUp) -> list[str]:
        if self._service.complete:
            return sorted(self._service.values)
        names = select(self.table.name, {"service": column(self._service.name)}).distinct()
        return sorted(look_up(names)["service"].dropna())

    def _one_series(self, look_up: LookUp) -> list[exp.Expr]:
        return [_among(self._service, self._service.values[:1] or self.services(look_up)[:1])]

    def _conditions(self, selection: Selection) -> list[exp.Expr]:
        found = super()._conditions(selection)
        if selection.services is not None:
            found.append(_among(self._service, selection.services))
        if selection.skip:
            found.append(exp.not_(_among(self._service, selection.skip)))
        return found


class Long(ByService):
    def __init__(self, table: Table, service: Column, metric: Column, value: Column) -> None:
        super().__init__(table, sorted(metric.values), service, metric)
        self._metric, self._value = metric, value

    def _columns(self, selection: Selection) -> dict[str, exp.Expr]:
        parts = {"service": self._service, "metric": self._metric, "value": self._value}
        return {name: column(found.name) for name, found in parts.items()}

    def _one_series(self, look_up: LookUp) -> list[exp.Expr]:
        return [*super()._one_series(look_up), _among(self._metric, self._metric.values[:1])]

    def _conditions(self, selection: Selection) -> list[exp.Expr]:
        wanted = [] if selection.metrics is None else [_among(self._metric, selection.metrics)]
        return super()._conditions(selection) + wanted


class Wide(ByService):
    def _columns(self, selection: Selection) -> dict[str, exp.Expr]:
        wanted = [name for name in self.metrics if name in (selection.metrics or self.metrics)]
        return {"service": column(self._service.name)} | {name: column(name) for name in wanted}

    def samples(self, result: pd.DataFrame) -> pd.DataFrame:
        melted = result.melt(["time", "service"], var_name="metric", value_name="its value")
        return melted.rename(columns={"its value": "value"})


class Flat(MetricTable):
    """Each column is one series, such as `cart_cpu`."""

    def __init__(self, table: Table, series: dict[str, tuple[str, str]]) -> None:
        super().__init__(table, (metric for _, metric in series.values()))
        self._series = series
        self.profiled_services = tuple(sorted({service for service, _ in series.values()}))

    def services(self, look_up: LookUp) -> list[str]:
        return list(self.profiled_services)

    def _columns(self, selection: Selection) -> dict[str, exp.Expr]:
        return {name: column(name) for name, pair in self._series.items() if selection.takes(*pair)}

    def samples(self, result: pd.DataFrame) -> pd.DataFrame:
        melted = result.melt("time", [name for name in result if name in self._series], "series")
        services, metrics = ({n: pair[i] for n, pair in self._series.items()} for i in (0, 1))
        names = melted.pop("series")
        return melted.assign(service=names.map(services), metric=names.map(metrics))


def _among(found: Column, values: Sequence[str]) -> exp.Expr:
    return column(found.name).isin(*map(exp.Literal.string, values)) if values else exp.false()


def _kinds(names: Iterable[object]) -> set[str]:
    return {str(meaning(str(name)).kind) for name in names} & {*SYMPTOMS, *RESOURCES, "traffic"}


def metric_table(table: Table, schema: Schema) -> Telemetry | None:
    if not table.times or table.times[0].grain not in ("second", "minute", "hour"):
        return None
    own = [c for c in table.own_columns.values() if c.name not in table.times[0].columns]
    numbers = [c for c in own if c.type in ("integer", "float")]
    calls = calls_table(schema)
    known = {v for c in (texts(calls) if calls else ()) for v in c.values}
    listed = [c for c in texts(table) if known & set(c.values)]
    service = max(listed, key=lambda c: len(known & set(c.values)), default=service_column(table))
    found: MetricTable | None = _long(table, service, numbers)
    if found is None and service:
        found = Wide(table, (c.name for c in numbers if c.role != "id"), service)
        others = [c for c in own if c.role == "dimension" and c.type == "text" and c is not service]
        found.is_certain = bool(listed) or (len(_kinds(found.metrics)) > 1 and not others)
    elif found is None:
        series = series_in([number.name for number in numbers], known)
        found = Flat(table, series) if len({name for name, _ in series.values()}) > 1 else None
    return found if found and _kinds(found.metrics) & {*SYMPTOMS, "cpu"} else None


def _long(table: Table, service: Column | None, numbers: list[Column]) -> Long | None:
    values = [c for c in numbers if _VALUES & set(words(c.name))]
    values = values or [c for c in numbers if len(numbers) == 1 and not _kinds([c.name])]
    names = [c for c in texts(table) if values and c is not service and _kinds(c.values)]
    if not names:
        return None
    metric = max(names, key=lambda c: (bool(_NAMES & set(words(c.name))), len(_kinds(c.values))))
    others = [c for c in texts(table) if c is not metric]
    if service is None and len(others) == 1 and len(_kinds(metric.values)) > 1:
        service = others[0]
    return Long(table, service, metric, values[0]) if service else None
