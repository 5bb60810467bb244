"""Finding and opening a workspace."""

import os
from pathlib import Path

from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain, Example
from agentgraph_lab.knowledge.workspace.files import (
    CausalFile,
    ExamplesFile,
    SchemaFile,
    WorkspaceFile,
    read_file,
)
from agentgraph_lab.knowledge.workspace.writing import edited, plain

_PACKAGE = Path(__file__).resolve().parents[2]
_BUNDLED = (_PACKAGE / "workspaces", _PACKAGE.parent / "workspaces")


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

    def add_pattern(self, pattern: Pattern) -> None:
        """Keep a pattern in `causal_graph.json`, in place of any of the same name."""
        self._put("causal_graph.json", "analysis_patterns", plain(pattern), "name")

    def add_example(self, example: Example) -> None:
        """Keep an example in `few_shots.json`, in place of any with the same question."""
        self._put("few_shots.json", "examples", plain(example), "question")

    def _put(self, file: str, section: str, entry: dict[str, object], key: str) -> None:
        self.require_writable()
        self.domain()
        with edited(self.folder / file) as content:
            entries = content.setdefault(section, [])
            place = next((i for i, e in enumerate(entries) if e[key] == entry[key]), len(entries))
            entries[place : place + 1] = [entry]

    def require_writable(self) -> None:
        if self.folder.parent in _BUNDLED:
            why = "comes with agentgraph-lab"
        elif not os.access(self.folder, os.W_OK):
            why = "is read-only"
        else:
            return
        raise InputError(
            f"The workspace {self.name} {why}, so it cannot be changed. "
            f'Work on a copy: agl.Workspace("{self.name}").copy("my-{self.name}").'
        )


def _find(name: Path) -> Path:
    homes = (Path(), Path("workspaces"), *_BUNDLED)
    for home in homes:
        if (home / name / "workspace.yaml").is_file():
            return (home / name).resolve()
    raise InputError(f"There is no workspace {name}.")
