"""The part of the knowledge graph around what a question is about."""

from collections.abc import Mapping

from agentgraph_lab.knowledge.knowledge_graph import KnowledgeGraph, Node

MAX_SEEDS = 8
MAX_NODES = 20
HOPS = 3
LEAST = 0.2
# The share of relevance that an edge passes on: forwards, and backwards. A metric's causes matter
# more than its effects, and a column's table more than a table's every column.
PASSED_ON = {
    "has": (0.15, 0.6),
    "joins": (0.5, 0.25),
    "measures": (0.8, 0.25),
    "selects": (0.8, 0.2),
    "uses": (0.6, 0.4),
    "causes": (0.35, 0.7),
}
EDGE_WORDS = {
    "joins": "Joins {other} on {label}.",
    "measures": "{label} over {other}.",
    "selects": "Rows of {other} where {label}.",
    "causes": "Affects {other} ({label}).",
}


def spread(graph: KnowledgeGraph, matched: Mapping[str, float]) -> dict[str, float]:
    """Relevance by node id, best first: that of the best matches, fading along the edges."""
    scores = _best(matched, MAX_SEEDS)
    for _ in range(HOPS):
        before = dict(scores)
        for edge in graph.edges:
            if not edge.confirmed:
                continue
            ends = ((edge.source, edge.target), (edge.target, edge.source))
            for (near, far), share in zip(ends, PASSED_ON[edge.kind], strict=True):
                scores[far] = max(scores.get(far, 0), before.get(near, 0) * share)
    return _best(scores, MAX_NODES)


def _best(scores: Mapping[str, float], count: int) -> dict[str, float]:
    ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    return {id: score for id, score in ranked[:count] if score >= LEAST}


def in_words(node: Node, graph: KnowledgeGraph, formula: str | None) -> str:
    parts = [node.description, f"{formula}." if formula else ""]
    if node.synonyms:
        parts.append(f"Also called: {', '.join(node.synonyms)}.")
    for edge in graph.edges:
        if edge.source == node.id and edge.kind in EDGE_WORDS and edge.confirmed:
            other = graph.nodes[edge.target].name
            parts.append(EDGE_WORDS[edge.kind].format(other=other, label=edge.label))
    return " ".join(filter(None, parts))
