"""What a search gives back."""

from dataclasses import dataclass

import pandas as pd

from agentgraph_lab.knowledge.knowledge_graph import KnowledgeGraph


@dataclass(frozen=True)
class Hit:
    """`kind` is "pattern", "example", "passage" or a kind of node. `score` runs from 0 to 1.

    An example's `name` is its question and its `text` the query. A `private` hit is about a
    private column, and must stay out of prompts. Examples and passages may hold data values.
    """

    kind: str
    name: str
    score: float
    text: str
    private: bool = False


@dataclass(frozen=True)
class Retrieved:
    """Each kind best first. `nodes` words the nodes of `graph`, with their edges.

    `model` names the embeddings, if any were used. `problem` says why they could not be.
    """

    patterns: tuple[Hit, ...]
    examples: tuple[Hit, ...]
    passages: tuple[Hit, ...]
    nodes: tuple[Hit, ...]
    graph: KnowledgeGraph
    model: str | None = None
    problem: str | None = None

    @property
    def hits(self) -> tuple[Hit, ...]:
        return self.patterns + self.examples + self.passages + self.nodes

    def frame(self) -> pd.DataFrame:
        rows = [(hit.kind, hit.name, hit.score, hit.text) for hit in self.hits]
        return pd.DataFrame(rows, columns=["kind", "name", "score", "text"])
