"""The call graph as evidence: who was checked, and the fault's path."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

import pandas as pd

from agentgraph_lab.chain import Entity, Event, EvidenceGraph, Link, say
from agentgraph_lab.chain.evidence import State
from agentgraph_lab.rules.services.wording import moved, what
from agentgraph_lab.steps.services.search import Search

MOST_SERVICES = 500


def checked_services(
    search: Search, services: Iterable[str], ill: Collection[str]
) -> EvidenceGraph:
    names = [name for name in services if name not in search.context.excluded][:MOST_SERVICES]
    entities = (_entity(search, name, "found" if name in ill else "background") for name in names)
    return EvidenceGraph(tuple(entities), _links(search, set(names)), row_level=False)


def whole_picture(search: Search, suspects: pd.DataFrame, is_news: bool) -> EvidenceGraph:
    """`is_news` says that the first suspect is worth a look, even if it is not the cause."""
    first = suspects.iloc[0] if is_news else None
    path: Sequence[str] = [] if first is None else list(first["path"])
    states: dict[str, State] = dict.fromkeys(search.calls.routes(search.alerting), "background")
    tellings = {name: health.telling for name, health in search.health.items()}
    states |= {name: "found" for name, series in tellings.items() if series and series.unusual}
    if first is not None:
        states |= dict.fromkeys(path, "path")
        states[first["service"]] = "culprit" if first["role"] == "cause" else "found"
    states.setdefault(search.alerting, "start")
    names = sorted(states, key=lambda name: states[name] == "background")[:MOST_SERVICES]
    return EvidenceGraph(
        tuple(_entity(search, name, states[name]) for name in names),
        _links(search, set(names), set(pairwise(path))),
        _events(search, [name for name in names if states[name] != "background"]),
        replaces=True,
        row_level=False,
    )


def _entity(search: Search, name: str, state: State) -> Entity:
    health = search.health.get(name)
    properties = {}
    if health and (series := health.telling):
        properties = {"metric": series.metric, "normal": series.normal, "during": series.during}
    if name == search.alerting and state != "culprit":
        state = "start"
    follow_up = say("services.follow_up", value=name) if health else None
    return Entity(name, "service", name, state, properties, follow_up)


def _links(
    search: Search, names: Collection[str], main: Collection[tuple[str, str]] = ()
) -> tuple[Link, ...]:
    pairs = (pair for pair in search.calls.pairs if pair[0] in names or pair[1] in names)
    return tuple(Link(*pair, "calls", main=pair in main) for pair in pairs)


def _events(search: Search, names: Collection[str]) -> tuple[Event, ...]:
    events = []
    for name in names:
        series = search.health[name].telling if name in search.health else None
        series = search.symptom if name == search.alerting else series
        if series and pd.notna(began := search.changes["began"].iloc[series.row]):
            way = moved(series.normal, series.during)
            text = say("services.event.moved", service=name, name=series.metric, moved=way)
            events.append(Event(began.isoformat(), name, text))
    log = search.deploys
    for row in [] if log is None else log[log["service"].isin(names)].to_dict("records"):
        text = say("services.event.changed", service=row["service"], what=what(row.get("change")))
        events.append(Event(pd.Timestamp(row["time"]).isoformat(), row["service"], text))
    return tuple(events)
