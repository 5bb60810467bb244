"""Getting retrieval ready during set-up, and saying how it stands."""

from contextlib import closing
from typing import TYPE_CHECKING

from agentgraph_lab.knowledge.knowledge_graph import knowledge_graph
from agentgraph_lab.knowledge.retrieval.corpus import corpus
from agentgraph_lab.knowledge.retrieval.embeddings import (
    EmbeddingError,
    LocalModel,
    configured_endpoint,
    current_embedder,
)
from agentgraph_lab.knowledge.retrieval.semantic import Semantic
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.knowledge.workspace.access import data_of, domain_of
from agentgraph_lab.settings import load_settings
from agentgraph_lab.sources.opening import open_source

if TYPE_CHECKING:
    from agentgraph_lab.knowledge.workspace import Workspace

NO_MODEL = "there is no embedding model; set-up downloads one, or set EMBEDDING_MODEL"


def build_index(
    workspace: "Workspace", download: bool = False, schema: Schema | None = None
) -> str:
    """Index a workspace ahead of its first question, and say in a line what came of it.

    With `download`, the local model is fetched unless an endpoint is configured. A failure of
    either is told, not raised. Passing `schema` saves profiling the data again.
    """
    home, domain = load_settings().home, domain_of(workspace.folder)
    try:
        local = LocalModel(home)
        if download and not configured_endpoint() and not local.present:
            local.download()
        embedder = current_embedder(home)
        if embedder is None:
            return _lexical(NO_MODEL)
        if schema is None:
            with closing(open_source(data_of(workspace.folder))) as source:
                _, schema = understand(source, domain)
        items = corpus(domain, domain.patterns, knowledge_graph(schema, domain))
        count = Semantic(home, embedder, schema, domain).index(items)
    except EmbeddingError as error:
        return _lexical(str(error))
    return f"{count} texts indexed with {embedder.name}"


def status() -> str:
    """How questions on a workspace are matched. It loads no model and calls no endpoint."""
    try:
        embedder = current_embedder(load_settings().home)
    except EmbeddingError as error:
        return _lexical(str(error))
    if embedder is None:
        return _lexical(NO_MODEL)
    origin = "" if embedder.remote else "the local model "
    return f"lexical matching, and ChromaDB vectors from {origin}{embedder.name}"


def _lexical(reason: str) -> str:
    return f"lexical matching alone: {reason}"
