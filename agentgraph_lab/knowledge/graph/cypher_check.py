"""A Cypher query held against the graph: its labels, types, properties and arrows.

Neo4j runs such mistakes without complaint, and gives no rows or nulls.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from itertools import pairwise

from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.queries.query_defects import Defect
from agentgraph_lab.sources.neo4j.cypher_text import NAME, masked, split_params, unquoted
from agentgraph_lab.sources.neo4j.discovery import ABOUT, CONCEPT, CONCEPT_LINK, Catalogue, Kind
from agentgraph_lab.sources.neo4j.guard import check_words

_KINDS = rf"(?P<kinds>:\s*!?\s*{NAME}(?:\s*[:|&]+\s*!?\s*{NAME})*)?\s*+"
_REST = r"(?P<map>\{(?:[^{}]|\{[^{}]*\})*\})?\s*+(?:(?i:WHERE)\b[^()\[\]]*)?"
_NODE = re.compile(rf"\(\s*+(?P<variable>{NAME})?\s*+{_KINDS}{_REST}\)")
_LINK = re.compile(
    rf"\s*+(?P<back><)?\s*+-\s*+(?:\[\s*+(?P<variable>{NAME})?\s*+{_KINDS}"
    rf"(?P<range>\*[\d.\s]*)?{_REST}\])?\s*+-\s*+(?P<on>>)?\s*+(?=\()"
)
_PROPERTY = re.compile(rf"(?<![\w.`$])({NAME})\s*\.\s*({NAME})(?![\w`]*\s*\()")
_REBOUND = re.compile(rf"(?i:\bAS\s+({NAME})|[\[(]\s*({NAME})\s+IN\b)")
_MOST_LISTED = 30


def cypher_defects(text: str, catalogue: Catalogue) -> Iterator[Defect]:
    try:
        body, _ = split_params(text)
        check_words(body)
    except QueryError as error:
        yield Defect(str(error))
        return
    plain = masked(body)
    if ABOUT in plain or CONCEPT in plain or CONCEPT_LINK in plain:
        return
    # Each side of a UNION has variables of its own.
    cuts = [0, *(found.start() for found in re.finditer(r"(?i)\bUNION\b", plain)), len(plain)]
    for start, end in pairwise(cuts):
        yield from _Part(text, " " * start + plain[start:end], catalogue).defects()


def reads_graph(text: str) -> bool:
    return bool(
        re.search(r"(?i)\bMATCH\b|\)\s*<?-[-\[]|\bCOUNT\s*\{", masked(split_params(text)[0]))
    )


class _Part:
    def __init__(self, text: str, plain: str, catalogue: Catalogue) -> None:
        self._text, self._plain, self._catalogue = text, plain, catalogue
        nodes = {found.start(): found for found in _NODE.finditer(plain)}
        self._links = [
            (node, link, nodes.get(link.end()))
            for node in nodes.values()
            if (link := _LINK.match(plain, node.end()))
        ]
        self._types = self._bound([link for _, link, _ in self._links])
        # In `(r:TYPE)`, a relationship is tested.
        edge_variables = {link["variable"] for _, link, _ in self._links} - {None}
        self._nodes = [node for node in nodes.values() if node["variable"] not in edge_variables]
        self._labels = self._bound(self._nodes)

    def defects(self) -> Iterator[Defect]:
        found, links = self._catalogue, [link for _, link, _ in self._links]
        unknown = [
            Defect(f"There is no {what} {name}. {_advice(name, known)}")
            for what, known, elements in (
                ("label", found.labels, self._nodes),
                ("relationship type", found.types, links),
            )
            for element in elements
            for name in _names(element["kinds"] or "")
            if name not in known
        ]
        yield from unknown
        if not unknown:
            for link in self._links:
                yield from self._arrow(*link)
            yield from self._properties(self._nodes, self._labels, found.labels)
            yield from self._properties(links, self._types, found.types)

    def _bound(self, elements: list[re.Match[str]]) -> dict[str, set[str]]:
        rebound = {unquoted(a or b) for a, b in _REBOUND.findall(self._plain)}
        kinds: dict[str, set[str]] = defaultdict(set)
        for element in elements:
            if element["variable"] and unquoted(element["variable"]) not in rebound:
                kinds[unquoted(element["variable"])] |= _own(element)
        return kinds

    def _kinds(self, element: re.Match[str] | None, bound: Mapping[str, set[str]]) -> set[str]:
        if element is None:
            return set()
        return _own(element) or bound.get(unquoted(element["variable"] or ""), set())

    def _properties(
        self,
        elements: list[re.Match[str]],
        bound: Mapping[str, set[str]],
        known: Mapping[str, Kind],
    ) -> Iterator[Defect]:
        used = [(bound.get(unquoted(v), set()), key) for v, key in _PROPERTY.findall(self._plain)]
        for element in elements:
            inner = re.sub(r"\{[^{}]*\}", "", (element["map"] or "{}")[1:-1])
            keys = re.findall(rf"(?:^|,)\s*({NAME})\s*:", inner)
            used += [(self._kinds(element, bound), key) for key in keys]
        for kinds, key in used:
            held = [name for kind in sorted(kinds) for name in known[kind].properties]
            if kinds and unquoted(key) not in held:
                problem = f"{' or '.join(sorted(kinds))} has no property {unquoted(key)}."
                is_sure = all(known[kind].seen >= known[kind].count for kind in kinds)
                yield Defect(f"{problem} {_advice(unquoted(key), held)}", fatal=is_sure)

    def _arrow(
        self, left: re.Match[str], link: re.Match[str], right: re.Match[str] | None
    ) -> Iterator[Defect]:
        if link["range"]:
            return
        types = _own(link)
        first, second = (self._kinds(node, self._labels) for node in (left, right))
        source, target = (second, first) if link["back"] else (first, second)
        triples = [t for t in self._catalogue.triples if not types or t[1] in types]

        def exists(starts: set[str], ends: set[str]) -> bool:
            return any(a in (starts or {a}) and b in (ends or {b}) for a, _, b in triples)

        is_directed = bool(link["back"]) != bool(link["on"])
        if not triples or exists(source, target) or (not is_directed and exists(target, source)):
            return
        real = ", ".join(f"(:{a})-[:{kind}]->(:{b})" for a, kind, b in triples[:_MOST_LISTED])
        is_sure = self._catalogue.complete
        if exists(target, source):
            inner = (
                self._text[link.start() : link.end()].strip().removeprefix("<").removesuffix(">")
            )
            turned = f"{inner}>" if link["back"] else f"<{inner}"
            mended = self._text[: link.start()] + turned + self._text[link.end() :]
            problem = f"An arrow points the wrong way. The graph has {real}."
            yield Defect(problem, is_sure, mended=mended if is_sure else None)
        else:
            ends = " and ".join("|".join(sorted(side)) or "any node" for side in (source, target))
            yield Defect(f"No such relationship links {ends}. The graph has {real}.", is_sure)


def _names(kinds: str) -> list[str]:
    return [unquoted(name) for name in re.findall(NAME, kinds)]


def _own(element: re.Match[str]) -> set[str]:
    """A negation leaves open what it is."""
    kinds = element["kinds"] or ""
    return set() if "!" in kinds else set(_names(kinds))


def _advice(name: str, known: Collection[str]) -> str:
    spelt = {option.lower(): option for option in known}
    if near := get_close_matches(name.lower(), spelt, 1, 0.7):
        return f"Did you mean {spelt[near[0]]}?"
    return f"There are: {', '.join(list(known)[:_MOST_LISTED])}." if known else "It has none."
