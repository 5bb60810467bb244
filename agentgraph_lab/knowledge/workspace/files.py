"""The files of a workspace, and the shape of each."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from agentgraph_lab.chain.pattern import Pattern, Record
from agentgraph_lab.knowledge.domain import (
    BusinessRule,
    CausalEdge,
    Domain,
    Example,
    GraphMapping,
    Join,
    Layer,
    Metric,
    TableMeaning,
    Term,
)
from agentgraph_lab.knowledge.workspace.document import Document, read_text
from agentgraph_lab.knowledge.workspace.shapes import record_of

WORKSPACE_FORMAT = 1
WORKSPACE, SCHEMA, CAUSAL = "workspace.yaml", "schema.yaml", "causal_graph.json"
EXAMPLES, AUTO_EXAMPLES, LEDGER = "few_shots.json", "few_shots_auto.json", "setup.json"
R = TypeVar("R", bound=Record)


class WorkspaceFile(Record, frozen=True):
    """`sources` gives a path by table name, from the folder. `${VAR}` is from the environment."""

    version: int = WORKSPACE_FORMAT
    description: str = ""
    sources: dict[str, str] = {}


class SchemaFile(Record, frozen=True):
    version: int = WORKSPACE_FORMAT
    tables: dict[str, TableMeaning] = {}
    joins: tuple[Join, ...] = ()
    metrics: dict[str, Metric] = {}
    terms: dict[str, Term] = {}
    rules: tuple[BusinessRule, ...] = ()
    graph: GraphMapping = GraphMapping()


class CausalFile(Record, frozen=True):
    version: int = WORKSPACE_FORMAT
    layers: tuple[Layer, ...] = ()
    edges: tuple[CausalEdge, ...] = ()
    analysis_patterns: tuple[Pattern, ...] = ()


class ExamplesFile(Record, frozen=True):
    version: int = WORKSPACE_FORMAT
    examples: tuple[Example, ...] = ()


class LedgerFile(Record, frozen=True):
    """By file and entry, a hash of the value that set-up wrote."""

    version: int = WORKSPACE_FORMAT
    offered: dict[str, dict[str, str]] = {}


def entry_name(*keys: str) -> str:
    return " / ".join(keys)


def was_offered(folder: Path, file: str, *keys: str) -> bool:
    ledger = read_record(Document(folder / LEDGER), LedgerFile)
    return entry_name(*keys) in ledger.offered.get(file, {})


def read_record(document: Document, shape: type[R]) -> R:
    """The version comes first, since a newer format has fields that would look like mistakes."""
    version = str(document.data.get("version")) if isinstance(document.data, dict) else ""
    if version.isdecimal() and int(version) > WORKSPACE_FORMAT:
        raise document.mistake(
            ("version",),
            f"This file is in format {version}, but this version of agentgraph-lab reads up to "
            f"format {WORKSPACE_FORMAT}. Upgrade agentgraph-lab to open it.",
        )
    return record_of(document, shape)


class Contents:
    """All files of a folder, each in its right shape. One that is absent says nothing.

    `drafts` holds text by file name, to be read in place of those files.
    """

    def __init__(self, folder: Path, drafts: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self.files = {
            name: Document(folder / name, (drafts or {}).get(name))
            for name in (WORKSPACE, SCHEMA, CAUSAL, EXAMPLES, AUTO_EXAMPLES)
        }
        self.workspace = read_record(self.files[WORKSPACE], WorkspaceFile)
        self.schema = read_record(self.files[SCHEMA], SchemaFile)
        self.causal = read_record(self.files[CAUSAL], CausalFile)
        self.examples = {
            name: read_record(self.files[name], ExamplesFile).examples
            for name in (EXAMPLES, AUTO_EXAMPLES)
        }

    def domain(self) -> Domain:
        schema, causal = self.schema, self.causal
        # A proposal that nobody confirmed lapses with its metric.
        edges = [
            edge
            for edge in causal.edges
            if edge.confirmed or {edge.cause, edge.effect} <= schema.metrics.keys()
        ]
        docs = {doc.relative_to(self.folder): doc for doc in sorted(self.folder.glob("docs/**/*"))}
        return Domain(
            tables=schema.tables,
            joins=schema.joins,
            metrics=schema.metrics,
            terms=schema.terms,
            rules=schema.rules,
            graph=schema.graph,
            layers=causal.layers,
            edges=tuple(edges),
            patterns=causal.analysis_patterns,
            examples=self.examples[EXAMPLES] + self.examples[AUTO_EXAMPLES],
            proposed_examples=len(self.examples[AUTO_EXAMPLES]),
            documents={
                name.as_posix(): read_text(doc).replace("\r\n", "\n")
                for name, doc in docs.items()
                if doc.suffix.lower() in (".md", ".txt") and doc.is_file()
                # Jupyter keeps old copies in .ipynb_checkpoints.
                if not any(part.startswith(".") for part in name.parts)
            },
        )
