"""The vector index: a ChromaDB cache that can be deleted at any time.

A vector's id is the hash of its text, so each use adds what is new and removes what is gone.
It is opened under a lock and closed again, since an open one misses another process's writes.
"""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from agentgraph_lab.chain.step import digest
from agentgraph_lab.knowledge.retrieval.embeddings import Embedder, EmbeddingError, Vectors
from agentgraph_lab.store.runs import Store

LOCK_SECONDS = 10
BATCH = 100


class Index:
    """`subject` tells one workspace's vectors from another's."""

    def __init__(self, home: Path, embedder: Embedder, subject: object) -> None:
        self._embedder, self._store = embedder, Store(home)
        self._folder = home / "index" / digest(embedder.name, subject)

    def update(self, texts: Sequence[str], more: Callable[[], bool] = lambda: True) -> None:
        self._use(texts, None, more)

    def similarities(
        self, question: str, texts: Sequence[str], more: Callable[[], bool]
    ) -> dict[str, float]:
        """The cosine by text. New texts get their vectors for as long as `more` allows."""
        return self._use(texts, self._embedder.embed([question]), more)

    def _use(
        self, texts: Sequence[str], asked: Vectors | None, more: Callable[[], bool]
    ) -> dict[str, float]:
        wanted = {digest(text): text for text in texts}

        def attempt() -> dict[str, float]:
            with self._opened() as collection:
                self._follow(collection, wanted, more)
                if asked is None:
                    return {}
                found = collection.query(asked, n_results=len(wanted), include=["distances"])
            pairs = zip(found["ids"][0], found["distances"][0], strict=True)
            return {wanted[id]: 1 - distance for id, distance in pairs}

        try:
            self._store.make_folder("index")
            with FileLock(f"{self._folder}.lock", timeout=LOCK_SECONDS):
                try:
                    return attempt()
                except EmbeddingError:
                    raise
                except Exception:
                    # Damaged, of another version, or with vectors of another length.
                    shutil.rmtree(self._folder, ignore_errors=True)
                    return attempt()
        except EmbeddingError:
            raise
        except Timeout:
            raise EmbeddingError("another process is building the index") from None
        except Exception as error:
            raise EmbeddingError(
                f"the index in {self._folder.parent} cannot be used ({type(error).__name__})"
            ) from None

    def _follow(self, collection: Any, wanted: dict[str, str], more: Callable[[], bool]) -> None:
        held = set(collection.get(include=[])["ids"])
        for ids in _batches(sorted(held - wanted.keys())):
            collection.delete(ids)
        for ids in _batches([id for id in wanted if id not in held]):
            if not more():
                raise EmbeddingError("the index is not complete yet; set-up completes it")
            collection.add(ids, self._embedder.embed([wanted[id] for id in ids]))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        import chromadb
        from chromadb.api.shared_system_client import SharedSystemClient
        from chromadb.config import Settings

        # Named in full, or CHROMA_* variables could point the client at a server.
        settings = Settings(
            anonymized_telemetry=False, chroma_api_impl="chromadb.api.rust.RustBindingsAPI"
        )
        try:
            client: Any = chromadb.PersistentClient(self._folder, settings)
        except Exception:
            # ChromaDB keeps the half-started client for this folder. Its public way to forget
            # that would also break the user's own clients.
            SharedSystemClient._identifier_to_system.pop(str(self._folder), None)
            raise
        with closing(client):
            yield client.get_or_create_collection(
                "texts", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
            )


def _batches(ids: list[str]) -> list[list[str]]:
    return [ids[start : start + BATCH] for start in range(0, len(ids), BATCH)]
