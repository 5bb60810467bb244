"""Where a run's patterns and examples come from, and where new ones are kept."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.errors import StoreError
from agentgraph_lab.knowledge.domain import Domain, Example
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import add_example, add_pattern, domain_of
from agentgraph_lab.knowledge.workspace.writing import plain
from agentgraph_lab.store.learned import Learned
from agentgraph_lab.store.runs import current_store


class Library:
    """The workspace, or for other data the store. `source` is the data's identity."""

    def __init__(self, workspace: Workspace | None, source: str) -> None:
        self._workspace = workspace
        self._learned = Learned(current_store(), source)

    def domain(self, patterns: list[Any] | None = None) -> Domain:
        """`patterns` are those that a run recorded, which later saves must not change."""
        try:
            if self._workspace:
                domain = domain_of(self._workspace.folder)
            else:
                domain = msgspec.convert(self._learned.read(), Domain)
        except msgspec.ValidationError as error:
            path = self._learned.path
            raise StoreError(f"{path} cannot be read ({error}). Mend or delete it.") from None
        if patterns is None:
            return domain
        return replace(domain, patterns=msgspec.convert(patterns, tuple[Pattern, ...]))

    def keep_pattern(self, pattern: Pattern) -> Path:
        if self._workspace:
            add_pattern(self._workspace.folder, pattern)
            return self._workspace.folder / "causal_graph.json"
        self._learned.put("patterns", plain(pattern), "name")
        return self._learned.path

    def keep_example(self, example: Example) -> Path:
        if self._workspace:
            add_example(self._workspace.folder, example)
            return self._workspace.folder / "few_shots.json"
        self._learned.put("examples", plain(example), "question")
        return self._learned.path
