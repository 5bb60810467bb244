"""Some of a source's tables, for profiling."""

from collections.abc import Mapping

from agentgraph_lab.chain.step import digest
from agentgraph_lab.knowledge.joins.joined_source import JoinedSource
from agentgraph_lab.sources.base import Source, TableInfo


class PartOfSource(JoinedSource):
    """It has a fingerprint of its own, since profiles are kept by that."""

    def __init__(self, source: Source, names: list[str]) -> None:
        super().__init__(source, {})
        self._tables = {name: source.tables[name] for name in names}
        self._fingerprint = digest(source.fingerprint_of(names))

    @property
    def plain(self) -> Source:
        return self

    @property
    def tables(self) -> Mapping[str, TableInfo]:
        return self._tables

    @property
    def fingerprint(self) -> str:
        return self._fingerprint
