"""From a question's words to the nodes that they name."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import pandas as pd

from agentgraph_lab.chain import Question, say
from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.chinese.lexicon import words_in
from agentgraph_lab.sources.names import words

MOST_CHOICES = 8
_NOUNS = {"people": "person", "人": "person", "账户": "account"}


class Ask(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


def singular(word: str) -> str:
    """In English, so that a Chinese noun finds the label that it stands for."""
    chinese = None if word.isascii() else words_in("nouns").get(word)
    word = chinese.english if chinese else _NOUNS.get(word.lower(), word.lower())
    return re.sub(r"(?<=ss)es$|(?<!s)s$", "", re.sub(r"ies?$", "y", word))


def spelt(names: Iterable[str]) -> dict[str, str]:
    """By their singular in lower case, so that REPORTS_TO is also "reports to"."""
    names = list(names)
    return {singular(" ".join(words(n))): n for n in names} | {singular(n): n for n in names}


def matching(asked: Asked, graph: Graph, text: str) -> pd.DataFrame:
    """By its id or name as typed, or else after a label, as in "account 42"."""
    text = text.strip()
    bare = re.sub(r"^the ", "", text, flags=re.IGNORECASE)
    tries: list[tuple[str, list[str] | None]] = [(text, None), (bare, None)]
    if worded := re.fullmatch(r"([A-Za-z_]+(?= )|[^\x00-\x7f]{1,2}) ?(.+)", bare):
        label = spelt(graph.model.nodes).get(singular(worded[1]))
        if label or worded[1].lower() in ("node", "节点") or list(graph.model.nodes) == ["Node"]:
            tries.append((worded[2], [label] if label else None))
    for wanted, labels in tries:
        spellings = dict.fromkeys([wanted, wanted.strip("\"'`“”‘’「」《》#")])
        found = asked.query(graph.find(list(spellings), labels))
        if len(found):
            exact = found[found["id"].isin(spellings)]
            return exact if len(exact) else found
    return found


def one_node(asked: Asked, graph: Graph, given: Any, part: str) -> tuple[dict[str, str], str]:
    """The node, and its name. A reply is read like the words that it replaces."""
    if isinstance(given, Mapping):
        found = asked.query(graph.nodes([str(given.get("id"))], [str(given.get("label"))]))
        given = given.get("id")
    else:
        found = None
    text, seen = "" if given is None else str(given), set()
    while True:
        if found is None:
            found = matching(asked, graph, text)
        if len(found) == 1:
            node = found.iloc[0]
            return {"label": str(node["label"]), "id": str(node["id"])}, str(node["name"])
        key = f"graph:{part}:{text}"
        if key not in asked.replies or key in seen:
            raise Ask(_which(asked, graph, key, text, found))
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
