"""One search over all that is known, by words and, where it can be had, by meaning."""

from collections.abc import Iterable, Mapping, Sequence

from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.knowledge_graph import Node, knowledge_graph
from agentgraph_lab.knowledge.retrieval import lexical, neighbourhood
from agentgraph_lab.knowledge.retrieval.corpus import Item, corpus
from agentgraph_lab.knowledge.retrieval.embeddings import EmbeddingError, current_embedder
from agentgraph_lab.knowledge.retrieval.privacy import Privacy
from agentgraph_lab.knowledge.retrieval.results import Hit, Retrieved
from agentgraph_lab.knowledge.retrieval.semantic import Semantic
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.settings import load_settings

TOP = 3
LEAST = {"pattern": 0.0, "example": 0.1, "passage": 0.08}
# For a node whose name, or one of whose values, is in the question.
NAMED = 0.9
VALUE_NAMED = 0.6


def retrieve(
    question: str,
    schema: Schema,
    domain: Domain,
    patterns: Mapping[str, Pattern] | Iterable[Pattern],
    *,
    vectors: bool = True,
) -> Retrieved:
    """Never fails for want of vectors, and downloads nothing."""
    graph = knowledge_graph(schema, domain)
    items = corpus(domain, patterns.values() if isinstance(patterns, Mapping) else patterns, graph)
    scores = _by_words(question, items, schema)
    model = problem = None
    # Data that nobody has described has too little text to be worth importing ChromaDB.
    if vectors and (domain.tables or domain.metrics or domain.terms or domain.documents):
        home = load_settings().home
        try:
            if (embedder := current_embedder(home)) and embedder.reads(question):
                meanings = Semantic(home, embedder, schema, domain).scores(question, items)
                scores = [_combined(*pair) for pair in zip(scores, meanings, strict=True)]
                model = embedder.name
        except EmbeddingError as error:
            problem = str(error)
    privacy = Privacy(schema, domain)

    def hit(item: Item, score: float, text: str) -> Hit:
        private = privacy.is_private(item.name, text)
        return Hit(item.kind, item.name, round(score, 3), text, private)

    ranked = sorted(zip(items, scores, strict=True), key=lambda pair: -pair[1])

    def best(kind: str) -> tuple[Hit, ...]:
        fitting = [pair for pair in ranked if pair[0].kind == kind and pair[1] >= LEAST[kind]]
        return tuple(hit(item, score, item.text) for item, score in fitting[:TOP])

    near = neighbourhood.spread(graph, {item.node.id: score for item, score in ranked if item.node})
    by_id = {item.node.id: item for item in items if item.node}
    nodes = []
    for id, score in near.items():
        node = graph.nodes[id]
        formula = domain.metrics[node.name].formula if node.kind == "metric" else None
        nodes.append(hit(by_id[id], score, neighbourhood.in_words(node, graph, formula)))
    found = best("pattern"), best("example"), best("passage"), tuple(nodes)
    return Retrieved(*found, graph.only(near), model, problem)


def _combined(by_words: float, by_meaning: float | None) -> float:
    """Either kind of likeness is enough, and both count for more."""
    return 1 - (1 - by_words) * (1 - (by_meaning or 0))


def _by_words(question: str, items: Sequence[Item], schema: Schema) -> list[float]:
    wordings = [wording for item in items for wording in item.wordings]
    alike = dict(zip(wordings, lexical.similarities(question, wordings), strict=True))
    return [
        max(
            *(min(alike[wording], 1.0) for wording in item.wordings),
            _named(question, item.node, schema) if item.node else 0.0,
            0.0,
        )
        for item in items
    ]


def _named(question: str, node: Node, schema: Schema) -> float:
    if any(lexical.mentions(question, name) for name in (node.name, *node.synonyms)):
        # Of "revenue" the metric and "revenue" the column, the metric is meant.
        return NAMED if node.kind in ("metric", "term") else NAMED - 0.1
    if node.kind != "dimension":
        return 0.0
    column = schema[node.table or ""].columns[node.name]
    values = [*column.values, *(word for more in column.meaning.values.values() for word in more)]
    return VALUE_NAMED * any(lexical.mentions(question, v) for v in values if isinstance(v, str))
