"""Which nodes are central, what groups do they form, and how does one reach another?"""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

import msgspec
import pandas as pd

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.graph import Graph, GraphModel
from agentgraph_lab.knowledge.graph.entities import ids_of
from agentgraph_lab.knowledge.graph.wording import (
    Wording,
    count_of,
    pairs_in,
    telling_words,
    wording_of,
)
from agentgraph_lab.knowledge.query_edits import checked_filter
from agentgraph_lab.knowledge.reading.asked import Asked, Reader
from agentgraph_lab.sources.names import words

# What each algorithm takes, with its defaults. `None` is a node that must be named.
DEFAULTS: dict[str, dict[str, Any]] = {
    "pagerank": {"top": 20, "near": [], "labels": [], "direction": "out", "weighted": False},
    "louvain": {"resolution": 1.0},
    "components": {"strong": False},
    "k_hop": {"start": None, "hops": 1, "direction": "both", "labels": []},
    "shortest_path": {"start": None, "end": None, "direction": "both"},
    "census": {"census": True},
}
MOST_CHOICES = 8
GO_ON = "Go on without"
_PERSONS = {"people": "person", "人": "person", "账户": "account", "用户": "user", "电影": "movie"}


class _Ask(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


def claim(asked: Asked) -> float:
    if "algorithm" in asked.params:
        return 1
    said = wording_of(asked.typed or asked.question)
    if said is None:
        return 0
    tables = asked.schema.values()
    names = {_singular(word) for t in tables for n in (t.name, *t.columns) for word in words(n)}
    # "Communities" and "PageRank" may be columns.
    if _singular(said.cue) in names:
        return 0
    if not said.is_plain:
        return 0.97 if asked.graph else 0.6
    # "The routes from A to B" may begin any question, so the graph must know every word.
    if (graph := asked.graph) is None or _kinds_named(said, graph.model)[1]:
        return 0
    found = _from_words(asked, graph, said)
    nodes = [*found.get("near", ()), *(found[key] for key in ("start", "end") if key in found)]
    return 0 if any(_matching(asked, graph, text).empty for text in nodes) else 0.96


def read(asked: Asked) -> Goal | Question:
    if (graph := asked.graph) is None:
        return Question("graph:none", say("graph.none"), outcome="unanswerable")
    try:
        return _goal(asked, graph)
    except _Ask as doubt:
        return doubt.question


def _goal(asked: Asked, graph: Graph) -> Goal:
    model, said = graph.model, wording_of(asked.typed or asked.question)
    given = {key: value for key, value in asked.params.items() if value is not None}
    before = asked.previous.params if asked.previous and asked.previous.pattern == "graph" else {}
    algorithm = (
        given.get("algorithm") or (said and said.algorithm) or asked.replies.get("graph:what")
    )
    if algorithm not in list(DEFAULTS):
        if "algorithm" in given:
            raise InputError(f"`algorithm` is one of {', '.join(DEFAULTS)}, not {algorithm!r}.")
        raise _Ask(Question("graph:what", say("graph.what"), tuple(DEFAULTS)))
    params: dict[str, Any] = {"algorithm": algorithm, **DEFAULTS[algorithm], "edge_types": []}
    params |= {key: before[key] for key in ("exclude", "where") if key in before}
    if unknown := given.keys() - params.keys() - {"exclude", "where", "now"}:
        takes = ", ".join([*params, "exclude", "where"])
        raise InputError(f"{algorithm} has no parameter {min(unknown)!r}. It takes: {takes}.")
    if algorithm == "pagerank" and len(model.nodes) > 1:
        # Between kinds, an arrow's direction is a convention, and would starve one kind of rank.
        params["direction"] = "both"
    notes = []
    if said and said.algorithm == algorithm:
        named, strange = _kinds_named(said, model)
        read = _from_words(asked, graph, said) | named
        params |= {key: value for key, value in read.items() if key in params}
        if strange and "algorithm" not in given and "where" not in given:
            key, listed = f"graph:words:{' '.join(strange)}", " ".join(strange)
            if asked.replies.get(key, "").casefold() != GO_ON.casefold():
                raise _Ask(Question(key, say("graph.strange", words=listed), (GO_ON,)))
            notes.append(say("graph.ignored", words=listed))
    params |= {key: _typed(key, value, params.get(key)) for key, value in given.items()}
    params.pop("now", None)
    model.labelled(params.get("labels") or None)
    model.typed(params["edge_types"] or None)
    labels = {"graph": algorithm, "edges": ", ".join(params["edge_types"] or model.types)}
    for key in ("start", "end"):
        if key in params:
            params[key], labels[key] = _node(asked, graph, params[key], key)
    if near := [_node(asked, graph, one, "near") for one in params.get("near", ())]:
        params["near"], labels["near"] = [n for n, _ in near], ", ".join(name for _, name in near)
    if "exclude" in params:
        params["exclude"] = ids_of(params["exclude"], graph, asked.query)
    if "where" in params:
        params["where"] = labels["where"] = checked_filter(
            params["where"], asked.schema[model.table]
        )
    shown = {"hops": params.get("hops"), "kinds": ", ".join(params.get("labels", ()))}
    if params.get("direction") in ("out", "in", "both"):
        shown[params["direction"]] = "yes"
    shown["weighted"] = params.get("weighted")
    shown["without"] = ", ".join(map(str, params.get("exclude", ())))
    labels |= {key: str(value) for key, value in shown.items() if value}
    return Goal(asked.pattern, model.table, params, _for_reading(labels), notes=tuple(notes))


def _for_reading(labels: Mapping[str, str]) -> dict[str, str]:
    """Each has a message `run.reading.<key>`, so the keys must be this pattern's own."""
    rest = {k if k == "where" else f"graph_{k}": v for k, v in labels.items() if k != "graph"}
    return {f"graph_{labels['graph']}": labels["graph"]} | rest


def _from_words(asked: Asked, graph: Graph, said: Wording) -> dict[str, Any]:
    parts = said.parts
    found: dict[str, Any] = {key: parts[key] for key in ("start", "end") if key in parts}
    found |= {key: count_of(parts[key]) for key in ("hops", "top") if key in parts}
    found |= {key: True for key in ("strong", "weighted") if key in parts}
    if "near" in parts:
        found |= {"near": [parts["near"]], "direction": "both"}
    if "arrow" in parts:
        found["direction"] = "out"
    if len(pairs := pairs_in(parts.get("ends", ""))) > 1:
        known = (p for p in pairs if not any(_matching(asked, graph, text).empty for text in p))
        found["start"], found["end"] = next(known, pairs[0])
    return found


def _singular(word: str) -> str:
    word = _PERSONS.get(word.lower(), word.lower())
    return re.sub(r"(?<=ss)es$|(?<!s)s$", "", re.sub(r"ies?$", "y", word))


def _spelt(names: Iterable[str]) -> dict[str, str]:
    return {_singular(name): name for name in names}


def _kinds_named(said: Wording, model: GraphModel) -> tuple[dict[str, list[str]], list[str]]:
    """The labels and edge types in the rest of the question, and the words that are neither."""
    labels, types = _spelt(model.nodes), _spelt(model.types)
    rest = [(word, _singular(word)) for word in telling_words(said.rest)]
    named = {
        "labels": [labels[key] for _, key in rest if key in labels],
        "edge_types": [types[key] for _, key in rest if key in types and key not in labels],
    }
    strange = [word for word, key in rest if key not in labels and key not in types]
    if len(model.nodes) > 1 and "labels" not in DEFAULTS[said.algorithm]:
        strange += named["labels"]
    elif list(model.nodes) == ["Node"] and len(strange) == 1 and strange[0].lower().endswith("s"):
        # Where nodes have no name for their kind, a lone plural is the user's word for them.
        strange = []
    return named, strange


def _typed(key: str, value: Any, usual: Any) -> Any:
    """The command line gives every value as text."""
    if key in ("near", "labels", "edge_types", "exclude"):
        with suppress(TypeError, ValueError):
            value = json.loads(value) if value[:1] == "[" else value
        return value if isinstance(value, list) else [value]
    if not isinstance(usual, int | float):
        return value
    with suppress(msgspec.ValidationError):
        number = msgspec.convert(value, type(usual), strict=False)
        if isinstance(usual, bool) or number > 0:
            return number
    kind = "true or false" if isinstance(usual, bool) else "a number above 0"
    raise InputError(f"`{key}` must be {kind}, not {value!r}.")


def _matching(asked: Asked, graph: Graph, text: str) -> pd.DataFrame:
    """By its id or name as typed, or else after a label, as in "account 42"."""
    text = text.strip()
    bare = re.sub(r"^the ", "", text, flags=re.IGNORECASE)
    tries: list[tuple[str, list[str] | None]] = [(text, None), (bare, None)]
    if worded := re.fullmatch(r"([A-Za-z_]+(?= )|[^\x00-\x7f]{1,2}) ?(.+)", bare):
        label = _spelt(graph.model.nodes).get(_singular(worded[1]))
        if label or worded[1].lower() in ("node", "节点") or list(graph.model.nodes) == ["Node"]:
            tries.append((worded[2], [label] if label else None))
    for wanted, labels in tries:
        spellings = dict.fromkeys([wanted, wanted.strip("\"'`“”‘’「」《》#")])
        found = asked.query(graph.find(list(spellings), labels))
        if len(found):
            exact = found[found["id"].isin(spellings)]
            return exact if len(exact) else found
    return found


def _node(asked: Asked, graph: Graph, given: Any, part: str) -> tuple[dict[str, str], str]:
    """The node, and its name. A reply is read like the words that it replaces."""
    if isinstance(given, Mapping):
        found = asked.query(graph.nodes([str(given.get("id"))], [str(given.get("label"))]))
        given = given.get("id")
    else:
        found = None
    text, seen = "" if given is None else str(given), set()
    while True:
        if found is None:
            found = _matching(asked, graph, text)
        if len(found) == 1:
            node = found.iloc[0]
            return {"label": str(node["label"]), "id": str(node["id"])}, str(node["name"])
        key = f"graph:{part}:{text}"
        if key not in asked.replies or key in seen:
            raise _Ask(_which(asked, graph, key, text, found))
        seen.add(key)
        text, found = asked.replies[key], None


def _which(asked: Asked, graph: Graph, key: str, text: str, found: pd.DataFrame) -> Question:
    if not text:
        return Question(key, say("graph.which_node"))
    if len(found):
        pairs = zip(found["label"], found["id"], strict=True)
        choices = tuple(f"{label} {node_id}" for label, node_id in pairs)[:MOST_CHOICES]
        return Question(key, say("graph.ambiguous", text=text, count=len(found)), choices)
    pieces = [word[:4] for word in re.findall(r"\w{3,}", text)]
    names = list(asked.query(graph.find(pieces, match="contains"))["name"]) if pieces else []
    near = get_close_matches(text, list(dict.fromkeys(names)), 3, 0.5)
    return Question(key, say("graph.unknown", text=text), tuple(near), outcome="unanswerable")


READERS = {"graph": Reader(claim, read)}
