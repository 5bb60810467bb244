"""Each part of the goal comes from `params`, else from the question, else from the goal before."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from agentgraph_lab.chain import Goal, Question, Sentence, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.graph.entities import ids_of
from agentgraph_lab.knowledge.lists import as_list
from agentgraph_lab.knowledge.queries.query_edits import checked_filter
from agentgraph_lab.knowledge.questions.common import as_summary, params_before
from agentgraph_lab.knowledge.questions.graph.claiming import wording_asked
from agentgraph_lab.knowledge.questions.graph.nodes import Ask, one_node
from agentgraph_lab.knowledge.questions.graph.parameters import DEFAULTS, understand
from agentgraph_lab.knowledge.questions.graph.wording import (
    NOT_OFFERED,
    following,
)
from agentgraph_lab.knowledge.reading.asked import Asked

GO_ON = "Go on without"


def read(asked: Asked) -> Goal | Question:
    if (graph := asked.graph) is None:
        return Question("graph:none", say("graph.none"), outcome="unanswerable")
    is_unnamed = (
        params_before(asked, "graph")
        and "algorithm" not in asked.params
        and not wording_asked(asked)
    )
    if is_unnamed and asked.has_tables and not following(asked.typed or asked.question, ""):
        # A new question that names no algorithm is about the table.
        return as_summary(asked)
    try:
        return _goal(asked, graph, *_params(asked, graph))
    except Ask as doubt:
        return doubt.question


def _params(asked: Asked, graph: Graph) -> tuple[dict[str, Any], list[Sentence]]:
    question, before = asked.typed or asked.question, params_before(asked, "graph")
    given = {key: value for key, value in asked.params.items() if value is not None}
    said, kept = wording_asked(asked), {"exclude", "where"}
    if said is None and before and given.get("algorithm") in (None, before["algorithm"]):
        if said := following(question, before["algorithm"]):
            kept = before.keys() - {"algorithm"}
    elif said and said.algorithm == NOT_OFFERED and "algorithm" not in given:
        text = say("graph.not_offered", words=said.cue)
        if "graph:what" not in asked.replies:
            raise Ask(Question("graph:what", text, ("pagerank", "degree"), outcome="unanswerable"))
        said = None
    algorithm = (
        given.get("algorithm") or (said and said.algorithm) or asked.replies.get("graph:what")
    )
    if algorithm not in list(DEFAULTS):
        if "algorithm" in given:
            raise InputError(f"`algorithm` is one of {', '.join(DEFAULTS)}, not {algorithm!r}.")
        raise Ask(Question("graph:what", say("graph.what"), tuple(DEFAULTS)))
    usual = DEFAULTS[algorithm]
    params: dict[str, Any] = {"algorithm": algorithm, **usual, "edge_types": []}
    takes = [*params, "exclude", "where"]
    if unknown := given.keys() - {*takes, "now"}:
        listed = ", ".join(takes)
        raise InputError(f"{algorithm} has no parameter {min(unknown)!r}. It takes: {listed}.")
    if algorithm == "pagerank" and len(graph.model.nodes) > 1:
        # Between kinds, an arrow's direction is a convention, and would starve one kind of rank.
        params["direction"] = "both"
    params |= {key: value for key, value in before.items() if key in kept and key in takes}
    notes = []
    if said and said.algorithm == algorithm:
        found = understand(asked, graph, said, usual)
        if "exclude" in found.params:
            found.params["exclude"] = [*params.get("exclude", ()), *found.params["exclude"]]
        params |= {key: value for key, value in found.params.items() if key in takes}
        unused = [
            said.parts[k] for k in ("start", "end", "hops", "top") if k in said.parts.keys() - takes
        ]
        if (strange := " ".join(found.strange + unused)) and not given.keys() & {
            "algorithm",
            "where",
        }:
            key = f"graph:words:{strange}"
            if asked.replies.get(key, "").casefold() != GO_ON.casefold():
                raise Ask(Question(key, say("graph.strange", words=strange), (GO_ON,)))
            notes.append(say("graph.ignored", words=strange))
    params |= {key: _typed(key, value, usual.get(key)) for key, value in given.items()}
    params.pop("now", None)
    return params, notes


def _goal(asked: Asked, graph: Graph, params: dict[str, Any], notes: list[Sentence]) -> Goal:
    model, types = graph.model, params["edge_types"]
    model.labelled(params.get("labels") or None)
    model.typed(types or None)
    labels = {"graph": params["algorithm"]}
    homes = sorted(graph.tables_of(types), key=lambda name: name != model.table) or [model.table]
    table = homes[0]
    if [name.lower() for name in types or model.types] != [table.lower()] or not asked.has_tables:
        labels["edges"] = ", ".join(types or model.types)
    for key in ("start", "end"):
        if key in params:
            params[key], labels[key] = one_node(asked, graph, params[key], key)
    if near := [one_node(asked, graph, one, "near") for one in params.get("near", ())]:
        params["near"], labels["near"] = [n for n, _ in near], ", ".join(name for _, name in near)
    shown = {"hops": params.get("hops"), "kinds": ", ".join(params.get("labels", ()))}
    if shown["hops"] == "any":
        shown["any"] = shown.pop("hops")
    if params.get("direction") in ("out", "in", "both"):
        shown[params["direction"]] = "yes"
    shown["weighted"] = "amount" if params.get("weighted") is True else params.get("weighted")
    if "exclude" in params:
        params["exclude"] = ids_of(params["exclude"], graph, asked.query)
        left_out = asked.query(graph.nodes(params["exclude"], properties=False))
        shown["without"] = ", ".join(dict.fromkeys(map(str, left_out["name"])))
    if "where" in params:
        table, params["where"] = _filter(asked, params["where"], homes)
        labels["where"] = params["where"]
        notes += [say("graph.where.part", table=table)] * (len(homes) > 1)
    if untraced := tuple(kind for kind in model.untraced if not types or kind in types):
        notes.append(say("graph.untraced", types=untraced))
    labels |= {key: str(value) for key, value in shown.items() if value}
    return Goal(asked.pattern, table, params, _for_reading(labels), notes=tuple(notes))


def _filter(asked: Asked, condition: Any, tables: list[str]) -> tuple[str, str]:
    """The first of the tables that has the condition's columns."""
    for table in tables:
        with suppress(InputError):
            return table, checked_filter(condition, asked.schema[table])
    raise InputError(
        f"`where` must be an SQL condition on the columns of {' or '.join(tables)}, "
        f"not {condition!r}."
    )


def _for_reading(labels: Mapping[str, str]) -> dict[str, str]:
    """Each has a message `run.reading.<key>`, so the keys must be this pattern's own."""
    rest = {k if k == "where" else f"graph_{k}": v for k, v in labels.items() if k != "graph"}
    return {f"graph_{labels['graph']}": labels["graph"]} | rest


def _typed(key: str, value: Any, usual: Any) -> Any:
    """The command line gives every value as text."""
    if key in ("near", "labels", "edge_types", "exclude"):
        with suppress(TypeError, ValueError):
            value = json.loads(value) if value[:1] == "[" else value
        return as_list(value)
    if key == "hops" and value == "any":
        return value
    if key == "weighted" and isinstance(value, str) and value.lower() not in ("true", "false"):
        return value
    if not isinstance(usual, int | float):
        return value
    with suppress(msgspec.ValidationError):
        number = msgspec.convert(value, type(usual), strict=False)
        if isinstance(usual, bool) or number > 0:
            return number
    kind = "true or false" if isinstance(usual, bool) else "a number above 0"
    raise InputError(f"`{key}` must be {kind}, not {value!r}.")
