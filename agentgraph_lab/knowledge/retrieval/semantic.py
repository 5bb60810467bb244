"""Matching a question with items by meaning."""

import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.retrieval.corpus import Item
from agentgraph_lab.knowledge.retrieval.embeddings import Embedder
from agentgraph_lab.knowledge.retrieval.index import Index
from agentgraph_lab.knowledge.retrieval.privacy import Privacy
from agentgraph_lab.knowledge.schema import Schema

# How long a question may spend on indexing. The next one goes on from there.
INDEXING_SECONDS = 8


class Semantic:
    """Raises `EmbeddingError` when the model, the endpoint or the index fails."""

    def __init__(self, home: Path, embedder: Embedder, schema: Schema, domain: Domain) -> None:
        self._embedder = embedder
        self._privacy = Privacy(schema, domain)
        self._index = Index(home, embedder, sorted(schema))

    def index(self, items: Sequence[Item]) -> int:
        texts = [text for text in map(self._text, items) if text]
        self._index.update(texts)
        return len(texts)

    def scores(self, question: str, items: Sequence[Item]) -> list[float | None]:
        """From 0 to 1, and `None` for an item that has no vector."""
        texts = [self._text(item) for item in items]
        if not any(texts):
            return [None] * len(items)
        if self._embedder.remote:
            question = self._privacy.outgoing(question)
        deadline: list[float] = []

        def more() -> bool:
            deadline.append(time.monotonic() + INDEXING_SECONDS)
            return time.monotonic() < deadline[0]

        cosines = self._index.similarities(question, [text for text in texts if text], more)
        # Models differ in how alike they find unrelated texts, and most texts are unrelated.
        usual = min(median(cosines.values()), 0.99)
        return [
            max(0.0, (cosines.get(text, usual) - usual) / (1 - usual)) if text else None
            for text in texts
        ]

    def _text(self, item: Item) -> str | None:
        if not self._embedder.reads(item.meaning):
            return None
        return self._privacy.outgoing_item(item) if self._embedder.remote else item.meaning
