"""Finding and opening a workspace."""

import os
from pathlib import Path

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.workspace.files import (
    CausalFile,
    ExamplesFile,
    SchemaFile,
    WorkspaceFile,
    read_file,
)

_PACKAGE = Path(__file__).parents[2]


class Workspace:
    """Opening one runs none of its code. Its files are read again for each investigation."""

    def __init__(self, name: "str | os.PathLike[str] | Workspace") -> None:
        self.folder: Path = name.folder if isinstance(name, Workspace) else _find(Path(name))

    @property
    def name(self) -> str:
        return self.folder.name

    def data(self) -> dict[str, str]:
        """What `open_source` takes."""
        sources = read_file(self.folder / "workspace.yaml", WorkspaceFile).sources
        return {name: str(self.folder / os.path.expandvars(at)) for name, at in sources.items()}

    def domain(self) -> Domain:
        schema = read_file(self.folder / "schema.yaml", SchemaFile)
        causal = read_file(self.folder / "causal_graph.json", CausalFile)
        examples = [
            example
            for name in ("few_shots.json", "few_shots_auto.json")
            for example in read_file(self.folder / name, ExamplesFile).examples
        ]
        docs = sorted(self.folder.glob("docs/**/*.md"))
        return Domain(
            schema.tables,
            schema.joins,
            schema.metrics,
            schema.terms,
            schema.rules,
            causal.layers,
            causal.edges,
            causal.analysis_patterns,
            tuple(examples),
            {doc.relative_to(self.folder).as_posix(): doc.read_text("utf-8") for doc in docs},
        )


def _find(name: Path) -> Path:
    homes = (Path(), Path("workspaces"), _PACKAGE / "workspaces", _PACKAGE.parent / "workspaces")
    for home in homes:
        if (home / name / "workspace.yaml").is_file():
            return (home / name).resolve()
    raise InputError(f"There is no workspace {name}.")
