"""What a question's words say of an algorithm's parameters, and which of them say nothing."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.graph.model import properties_of
from agentgraph_lab.knowledge.graph.recognisers.edge_list import STEPS
from agentgraph_lab.knowledge.questions.graph.nodes import matching, singular, spelt
from agentgraph_lab.knowledge.questions.graph.wording import (
    Wording,
    count_of,
    pairs_in,
    telling_words,
)
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.sources.names import words

# What each algorithm takes, with its defaults. `None` is a node that must be named.
DEFAULTS: dict[str, dict[str, Any]] = {
    "pagerank": {"top": 20, "near": [], "labels": [], "direction": "out", "weighted": False},
    "degree": {"degree": True, "top": 20, "labels": [], "direction": "both"},
    "louvain": {"resolution": 1.0, "near": []},
    "components": {"strong": False, "near": []},
    "k_hop": {"start": None, "hops": 1, "direction": "both", "labels": []},
    "shortest_path": {"start": None, "end": None, "direction": "both", "weighted": False},
    "census": {"census": True},
}
_WITHOUT = r"without|avoiding|excluding|except|ignoring|not (?:via|through)"
_BY = r"weighted by|in terms of|by"
_CLAUSE = re.compile(rf",? (?=(?:{_WITHOUT}|{_BY}|via|through|along|using|over|in|only) )", re.I)
_LEFT_OUT = re.compile(rf"(?:\b(?:{_WITHOUT}) |不经过|不含|排除)(.+)", re.I)
_WEIGHT = re.compile(rf"\b(?:{_BY}) (?:the |total )*|按", re.I)
_WEIGHTED = re.compile(r"\bweighted\b|加权", re.I)
_AMOUNTS = ("amount", "weight", "value", "金额")
# The noun that is asked for, as in "which airports" or "most central papers".
_SUBJECT = re.compile(
    r"(?i:\b(?:(?:which|what|many|top)(?: \d+)?|the \d+|(?:the|top|\d+) (?:most|best)[ -]\w+"
    r"|^most \w+)) ([a-z]+)\b"
)
_MOST_CUTS = 4


@dataclass
class Understood:
    """`strange` are the words that could not be applied. `is_known` says that its nodes exist."""

    params: dict[str, Any] = field(default_factory=dict)
    strange: list[str] = field(default_factory=list)
    is_known: bool = True


def understand(asked: Asked, graph: Graph, said: Wording, takes: Collection[str]) -> Understood:
    parts, found = said.parts, Understood()
    params = found.params
    params |= {key: count_of(parts[key]) for key in ("hops", "top") if key in parts}
    for part, key, value in (
        ("near", "direction", "both"),
        ("arrow", "direction", "out"),
        ("inward", "direction", "in"),
        ("strong", "strong", True),
        ("any", "hops", "any"),
        ("twice", "hops", 2),
    ):
        params |= {key: value} if part in parts else {}
    params |= {"edge_types": [parts["type"]]} if "type" in parts else {}
    rest = f"{said.rest} {_nodes(asked, graph, parts, found)}"
    rest = _left_out(asked, graph, rest, params)
    if "weighted" in takes:
        rest = _weight(asked, graph, rest, params)
    _kinds(asked, graph, rest, takes, found)
    return found


def _nodes(asked: Asked, graph: Graph, parts: dict[str, str], found: Understood) -> str:
    """Gives back what follows the last name. Only the graph can tell where a name ends."""
    keys = [key for key in ("start", "end", "near") if key in parts]
    if not keys:
        return ""
    whole = parts.get("ends") or parts[keys[0]]
    cuts = [len(whole), *[cut.start() for cut in _CLAUSE.finditer(whole)][:_MOST_CUTS][::-1]]
    readings = [
        (names, whole[cut:])
        for cut in cuts
        for names in (pairs_in(whole[:cut]) if len(keys) > 1 else [(whole[:cut],)])
    ]
    exists: dict[str, bool] = {}

    def known(name: str) -> bool:
        if name not in exists:
            exists[name] = not matching(asked, graph, name).empty
        return exists[name]

    chosen = next((one for one in readings if all(map(known, one[0]))), None)
    found.is_known = chosen is not None
    # Where no reading fits, the one with a node that exists is the one to ask about.
    chosen = chosen or next((one for one in readings if any(map(known, one[0]))), None)
    names, rest = chosen or ([parts[key] for key in keys], "")
    found.params |= {k: [n] if k == "near" else n for k, n in zip(keys, names, strict=True)}
    return rest


def _left_out(asked: Asked, graph: Graph, rest: str, params: dict[str, Any]) -> str:
    if not (said := _LEFT_OUT.search(rest)):
        return rest
    whole = said[1].strip()
    for cut in [len(whole), *[cut.start() for cut in _CLAUSE.finditer(whole)][:_MOST_CUTS]]:
        for names in ([whole[:cut]], re.split(r",? (?:and|or) |, |[、和]", whole[:cut])):
            nodes = [matching(asked, graph, name) for name in names]
            if all(len(found) for found in nodes):
                params["exclude"] = [node_id for found in nodes for node_id in found["id"]]
                return f"{rest[: said.start()]} {whole[cut:]}"
    return rest


def _weight(asked: Asked, graph: Graph, rest: str, params: dict[str, Any]) -> str:
    model, tables = graph.model, [asked.schema[name] for name in graph.tables_of()]
    columns = [column for table in tables for column in table.own_columns.values()]
    numbers = {c.name for c in columns if c.type in ("integer", "float") and c.role == "measure"}
    held = properties_of(model.edges)
    weights = {
        name: name
        for name in held
        if any(c.name == name and c.type in ("integer", "float") for c in columns)
    }
    if any(edge.has_amount for edge in model.edges):
        # A number that is no property has become the amount, unless it is the time.
        others = [name for name in numbers if name not in held and not STEPS & set(words(name))]
        weights = (
            dict.fromkeys([*_AMOUNTS, *(others if len(others) == 1 else ())], "amount") | weights
        )
    for said in _WEIGHT.finditer(rest):
        for name in sorted(weights, key=len, reverse=True):
            spelling = "[ _]?".join(map(re.escape, words(name)))
            if named := re.match(rf"{spelling}(?![a-z0-9_])", rest[said.end() :], re.I):
                params["weighted"] = weights[name]
                return _WEIGHTED.sub(
                    " ", f"{rest[: said.start()]} {rest[said.end() + named.end() :]}"
                )
    if (
        "amount" in weights
        and _WEIGHTED.search(rest)
        and not re.search("weighted by|按", rest, re.I)
    ):
        params["weighted"] = "amount"
        return _WEIGHTED.sub(" ", rest)
    return rest


def _kinds(
    asked: Asked, graph: Graph, rest: str, takes: Collection[str], found: Understood
) -> None:
    model = graph.model
    labels, types = spelt(model.nodes), spelt(model.types)
    named = []
    for key in sorted((key for key in labels | types if " " in key), key=len, reverse=True):
        rest, count = re.subn(rf"\b{re.escape(key)}s?\b", " ", rest, flags=re.I)
        named += [key] * bool(count)
    told = telling_words(rest)
    named += [singular(word) for word in told]
    kinds = [labels[key] for key in named if key in labels]
    edge_types = [types[key] for key in named if key in types and key not in labels]
    found.params |= {key: v for key, v in (("labels", kinds), ("edge_types", edge_types)) if v}
    found.strange = [word for word in told if singular(word) not in labels | types]
    if len(model.nodes) > 1 and "labels" not in takes:
        found.strange += kinds
    elif list(model.nodes) == ["Node"] and len(found.strange) == 1:
        # Where nodes have no name for their kind, the noun asked for is the user's word for them.
        columns = {singular(name) for table in asked.schema.values() for name in table.columns}
        nouns = {
            noun
            for noun in _SUBJECT.findall(asked.typed or asked.question)
            if singular(noun) not in columns
        }
        found.strange = [word for word in found.strange if word not in nouns]
