"""All that can be retrieved, as items of one shape."""

from collections.abc import Iterable
from dataclasses import dataclass

from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.knowledge_graph import KnowledgeGraph, Node
from agentgraph_lab.knowledge.retrieval.passages import passages


@dataclass(frozen=True)
class Item:
    """`wordings` are what a question is compared with, each by itself."""

    kind: str
    name: str
    text: str
    wordings: tuple[str, ...]
    node: Node | None = None

    @property
    def meaning(self) -> str:
        """The one text that gets a vector."""
        return ". ".join(self.wordings)


def corpus(domain: Domain, patterns: Iterable[Pattern], graph: KnowledgeGraph) -> list[Item]:
    items = [Item("pattern", p.name, p.trigger, _pattern(p, domain)) for p in patterns]
    examples = {example.question: example for example in reversed(domain.examples)}
    items += [Item("example", e.question, e.query, (e.question,)) for e in examples.values()]
    for passage in passages(domain.documents):
        wordings = (f"{passage.heading}\n{passage.text}".strip(),)
        items.append(Item("passage", passage.name, passage.text, wordings))
    items += [_node(node) for node in graph.nodes.values()]
    return items


def _pattern(pattern: Pattern, domain: Domain) -> tuple[str, ...]:
    """A pattern for a named metric also answers to that metric's other names."""
    metric = domain.metrics.get(str(pattern.defaults.get("metric")))
    return (pattern.trigger, _spaced(pattern.name), *(metric.synonyms if metric else ()))


def _node(node: Node) -> Item:
    is_column = node.kind in ("column", "dimension")
    name = f"{node.table}.{node.name}" if is_column else node.name
    wordings = filter(None, (_spaced(node.name), *node.synonyms, node.description))
    return Item(node.kind, name, node.description, tuple(wordings), node)


def _spaced(name: str) -> str:
    return name.replace("_", " ").replace("-", " ")
