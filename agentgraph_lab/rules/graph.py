"""Words for the results of the everyday graph algorithms."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import pandas as pd

from agentgraph_lab.chain import (
    Assessment,
    Chart,
    Entity,
    EvidenceGraph,
    Finding,
    Link,
    ResultRows,
    Sentence,
    say,
)
from agentgraph_lab.chain.evidence import State
from agentgraph_lab.rules.concluding import answered_by_rows, fact
from agentgraph_lab.steps import Context

TOLD, RINGS, CHARTED, DRAWN = 3, 6, 10, 1_000
# Below this, groups have hardly more edges inside them than chance would give.
WEAK_MODULARITY = 0.3
EITHER_WAY = "path_either_way"
Row = Mapping[Any, Any]


def central(context: Context) -> Assessment:
    step, frame = context.step, context.frame
    if frame.empty:
        return _answer(context, say("graph.central.none", cites=step.id))
    if len(frame) > 1 and frame["score"].nunique() == 1:
        key = "graph.central.tied" + ".near" * bool(step.params.get("near"))
        names = tuple(map(str, frame["name"][:TOLD]))
        return _answer(context, say(key, score=step.cite(0, "score"), names=names))
    told = _leaders(context, "score")
    text = say("graph.central.near" if step.params.get("near") else "graph.central", nodes=told)
    return _ranking(context, "score", text)


def connected(context: Context) -> Assessment:
    step, frame = context.step, context.frame
    if frame.empty:
        return _answer(context, say("graph.central.none", cites=step.id))
    text = say("graph.connected", nodes=_leaders(context, "neighbours"))
    return _ranking(context, "neighbours", text)


def _leaders(context: Context, measure: str) -> tuple[Sentence, ...]:
    return tuple(
        say("graph.central.node", name=str(name), score=context.step.cite(row, measure))
        for row, name in enumerate(context.frame["name"][:TOLD])
    )


def _ranking(context: Context, measure: str, text: Sentence) -> Assessment:
    step, frame = context.step, context.frame
    scores, top = frame[measure], frame.head(CHARTED)
    is_cut_in_a_tie = len(frame) > TOLD and scores.iloc[TOLD] == scores.iloc[TOLD - 1]
    more = [say("graph.central.more", score=step.cite(TOLD, measure))] if is_cut_in_a_tie else []
    values = tuple(map(float, top[measure]))
    chart = Chart("levels", step.lead.title, tuple(top["name"]), values, prominence=1)
    return replace(_answer(context, text, *more, members=frame), chart=chart)


def communities(context: Context) -> Assessment:
    step = context.step
    if context.frame["groups"].iloc[0] == 1:
        return _groups(context, "community")
    strength = step.cite(0, "modularity")
    key = "weak" if strength.value < WEAK_MODULARITY else "strength"
    return _groups(context, "community", say(f"graph.communities.{key}", modularity=strength))


def components(context: Context) -> Assessment:
    return _groups(context, "component")


def _groups(context: Context, group: str, *more: Sentence) -> Assessment:
    step, frame = context.step, context.frame
    counts = {name: step.cite(0, name) for name in ("groups", "nodes", "alone")}
    firsts = frame.drop_duplicates(group).head(CHARTED)
    if step.params.get("near"):
        own = [
            say(
                f"graph.{group}.own",
                size=step.cite(row, "size"),
                names=tuple(map(str, frame["name"][row : row + min(TOLD, size)])),
                nodes=counts["nodes"],
            )
            for row, size in zip(firsts.index, firsts["size"], strict=True)
        ]
        return _answer(context, *own, *more, members=frame)
    told = [
        say("graph.group", size=step.cite(row, "size"), name=str(name))
        for row, name in zip(firsts.index, firsts["name"], strict=True)
        if frame["size"].iloc[row] > 1
    ]
    kind = "strong" if step.params.get("strong") else group
    is_whole = counts["groups"].value == 1
    lines = [say(f"graph.{kind}.{'one' if is_whole else 'count'}", **counts)]
    if told and not is_whole:
        lines.append(say(f"graph.largest{'.one' * (len(told) == 1)}", groups=tuple(told[:TOLD])))
    lines += [say("graph.alone", **counts)] if counts["alone"].value else []
    answer = _answer(context, *lines, *more)
    listed = []
    for number, sentence in enumerate(told, 1):
        rows = frame[frame[group] == number]
        found = Finding(
            "candidate", "fact", {group: number}, f"{group} {number}", sentence, (step.id,)
        )
        where = ResultRows(step.id, tuple(rows.index))
        listed.append(replace(found, members=_members(context, rows), rows=where))
    chart = Chart(
        "levels", step.lead.title, tuple(firsts["name"]), tuple(firsts["size"]), prominence=1
    )
    return replace(answer, findings=(*answer.findings, *listed), chart=None if is_whole else chart)


def nearby(context: Context) -> Assessment:
    step, frame = context.step, context.frame
    start = _start_name(context)
    if frame.empty:
        return _answer(context, say("graph.nearby.none", start=start, cites=step.id))
    rings = tuple(
        say("graph.nearby.ring", count=step.cite(row, "at_this_hop"), hops=step.cite(row, "hops"))
        for row in frame.drop_duplicates("hops").index
    )
    names = tuple(map(str, frame["name"][:TOLD]))
    if len(rings) > RINGS:
        rings = (say("graph.nearby.farthest", hops=step.cite(len(frame) - 1, "hops")),)
    lines = [say("graph.nearby", start=start, nodes=step.cite(0, "nodes"), rings=rings)]
    lines.append(say("graph.nearby.names", names=names, cites=step.id))
    entities: dict[str, Entity] = {}
    links = []
    for row in frame.head(DRAWN).to_dict("records"):
        via = {key: row[f"via_{key}"] for key in ("label", "id", "name")}
        ends = _entity(context, via, "start" if row["hops"] == 1 else None), _entity(context, row)
        entities |= {entity.id: entity for entity in ends if entity.id not in entities}
        links.append(Link(ends[0].id, ends[1].id, "reaches"))
    drawn = EvidenceGraph(tuple(entities.values()), tuple(links))
    return replace(_answer(context, *lines, members=frame), evidence=drawn)


def path(context: Context) -> Assessment:
    step, frame = context.step, context.frame
    if frame.empty and step.params.get("direction") != "both" and step.name != EITHER_WAY:
        text = say("graph.path.not_along", cites=step.id)
        either = replace(
            step.lead,
            name=EITHER_WAY,
            title=say("graph.path.either.title"),
            why=say("graph.path.either.why"),
            params=step.params | {"direction": "both"},
        )
        return replace(
            _answer(context, text), proximity=0.5, outcome=None, shown=False, leads=(either,)
        )
    if frame.empty:
        return _answer(context, say("graph.path.none", cites=step.id))
    rows = frame.to_dict("records")
    entities = [_entity(context, row, "path" if row["hop"] else "start") for row in rows]
    route, links = str(rows[0]["name"]), []
    for (before, after), row in zip(pairwise(entities), rows[1:], strict=True):
        route += f" {'→' if row['direction'] == 'out' else '←'} {row['name']}"
        ends = (before.id, after.id) if row["direction"] == "out" else (after.id, before.id)
        links.append(Link(*ends, row["type"], main=True))
    key = "graph.path" + ".either" * (step.name == EITHER_WAY)
    text = say(key, hops=step.cite(len(rows) - 1, "hop"), route=route)
    if weighted := step.params.get("weighted"):
        weight = weighted if isinstance(weighted, str) else "amount"
        text = say(
            f"{key}.least", weight=weight, total=step.cite(len(rows) - 1, "total"), route=route
        )
    drawn = EvidenceGraph(tuple(entities), tuple(links))
    return replace(_answer(context, text, members=frame), evidence=drawn)


def census(context: Context) -> Assessment:
    step, frame = context.step, context.frame
    if frame.empty:
        return _answer(context, say("graph.census.none", cites=step.id))
    kinds = tuple(
        say(
            "graph.census.kind",
            count=step.cite(n, "edges"),
            kind=row["type"],
            source=row["source_label"],
            target=row["target_label"],
        )
        for n, row in enumerate(frame.head(TOLD).to_dict("records"))
    )
    totals = {name: step.cite(0, f"all_{name}") for name in ("nodes", "edges")}
    return _answer(context, say("graph.census", **totals, kinds=kinds))


def _answer(context: Context, *lines: Sentence, members: pd.DataFrame | None = None) -> Assessment:
    step = context.step
    told = fact(step.name.replace("_", " "), step.id, *lines, subject={"algorithm": step.lead.uses})
    nodes = () if members is None else _members(context, members)
    return answered_by_rows(context, replace(told, members=nodes, rows=ResultRows(step.id)))


def _members(context: Context, nodes: pd.DataFrame) -> tuple[Any, ...]:
    """The first of them: the result has all."""
    native = context.graph.model.native_id
    return tuple(map(native, nodes["label"][:DRAWN], nodes["id"][:DRAWN]))


def _start_name(context: Context) -> str:
    start = context.step.params["start"]
    if start == context.goal.params.get("start") and "graph_start" in context.goal.labels:
        return context.goal.labels["graph_start"]
    return str(start["id"] if isinstance(start, dict) else start)


def _entity(context: Context, row: Row, state: State | None = None) -> Entity:
    model = context.once("graph model", lambda: context.graph.model)
    kind, node_id = model.nodes[row["label"]], str(row["id"])
    return Entity(
        node_id if len(model.nodes) == 1 else f"{kind.label}:{node_id}",
        kind.label.lower(),
        str(row["name"]),
        state,
        {"id": node_id},
        say("graph.follow_up", node=f'{kind.label} "{node_id}"'),
        kind.colour,
        kind.shape,
    )


RULES = {
    f"graph_{rule.__name__}": rule
    for rule in (central, connected, communities, components, nearby, path, census)
}
STEP_NAMES = {EITHER_WAY}
