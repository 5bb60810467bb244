"""The workspace that users hold."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.knowledge.domain import Role
from agentgraph_lab.knowledge.workspace import changes, data_checks, frames, places
from agentgraph_lab.knowledge.workspace.access import changing, domain_of, opened_data
from agentgraph_lab.knowledge.workspace.checks import refuse
from agentgraph_lab.knowledge.workspace.connection import VARIABLE, connect, server_url
from agentgraph_lab.knowledge.workspace.files import (
    CAUSAL,
    SCHEMA,
    WORKSPACE,
    Contents,
    was_offered,
)
from agentgraph_lab.knowledge.workspace.word_checks import shared_words
from agentgraph_lab.knowledge.workspace.writing import edited
from agentgraph_lab.settings import load_settings
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.neo4j.cypher_text import split_params, with_params
from agentgraph_lab.sources.neo4j.server import default_url


class Workspace:
    """A folder of text in which a team describes its data, by name or by path.

    Opening one runs none of its code. Its files are read again for each use.
    """

    def __init__(self, name: "str | os.PathLike[str] | Workspace") -> None:
        folder = name.folder if isinstance(name, Workspace) else places.find(places.as_path(name))
        if folder is None:
            raise places.missing(places.as_path(name))
        self.folder: Path = folder

    def __repr__(self) -> str:
        return f"Workspace({self.name!r})"

    @property
    def name(self) -> str:
        return self.folder.name

    def check(self) -> None:
        """Raise for any mistake in the files. Each metric, condition and example is run."""
        with opened_data(self.folder) as (source, schema, _):
            contents = Contents(self.folder)
            data_checks.try_expressions(contents, source, schema)
            data_checks.try_examples(contents, source)
            idle = data_checks.idle_conditions(contents.schema, source, schema)
            found = (*shared_words(contents.schema), *idle)
            refuse([contents.files[SCHEMA].mistake(*mistake) for mistake in found])

    def sql(self, query: str) -> pd.DataFrame:
        """Run a read-only query on the tables as they are, in the source's own dialect."""
        with closing(connect(Contents(self.folder))) as source:
            return _rows(source, _text(query))

    def cypher(self, query: str, **params: Any) -> pd.DataFrame:
        """Run read-only Cypher, with `params` bound to its `$names`.

        A workspace of tables is read where `load_graph` copied it: at NEO4J_URI.
        """
        body, own = split_params(_text(query))
        if server_url(self.folder):
            source = connect(Contents(self.folder))
        elif url := default_url():
            source = open_source(url)
        else:
            raise InputError(
                f"{self.name} holds tables, and Cypher needs Neo4j. Set NEO4J_URI, and copy them "
                f"there with: agentgraph graph load -w {self.name}"
            )
        try:
            return _rows(source, with_params(body, own | params) if params else query)
        except TypeError as error:
            raise InputError(
                f"A parameter is a JSON value, with times as ISO text: {error}."
            ) from None

    def schema(self) -> pd.DataFrame:
        """One row for each column: its profile and its meaning."""
        with opened_data(self.folder) as (_, schema, _):
            return frames.columns_frame(schema)

    def metrics(self) -> pd.DataFrame:
        return frames.metrics_frame(domain_of(self.folder))

    def joins(self) -> pd.DataFrame:
        return frames.joins_frame(domain_of(self.folder))

    def edges(self) -> pd.DataFrame:
        """The causal edges. Those not `confirmed` are proposals, and are never traced."""
        return frames.edges_frame(domain_of(self.folder))

    def copy(self, to: str | os.PathLike[str]) -> "Workspace":
        """A copy in a new folder, which may be changed. A `.env` file is not copied."""
        target = places.as_path(to).resolve()
        if target.exists() and (target.is_file() or any(target.iterdir())):
            raise InputError(f"{target} exists already. Choose another name for the copy.")
        sources = Contents(self.folder).workspace.sources
        places.copy_files(self.folder, target)
        with edited(target / WORKSPACE) as content:
            for name, text in sources.items():
                if text.startswith("..") and not VARIABLE.search(text):
                    content["sources"][name] = os.path.normpath(self.folder / text)
        return Workspace(target)

    def describe(
        self,
        table: str,
        column: str | None = None,
        *,
        description: str | None = None,
        synonyms: Sequence[str] | None = None,
        role: Role | None = None,
        private: bool | None = None,
    ) -> None:
        """Say what a table or a column means. What is not given stays as it is."""
        given = {"description": description, "synonyms": synonyms, "role": role, "private": private}
        with changing(self.folder, SCHEMA) as content:
            fields = {name: value for name, value in given.items() if value is not None}
            changes.describe(content, table, column, fields)

    def set_metric(self, name: str, **fields: Any) -> None:
        """Add a metric, or change those of its fields that are given. `None` removes a field."""
        with changing(self.folder, SCHEMA) as content:
            changes.set_metric(content, name, fields)

    def drop_metric(self, name: str) -> None:
        with changing(self.folder, SCHEMA) as content:
            changes.require_unused(Contents(self.folder), name)
            changes.drop_metric(content, name, was_offered(self.folder, SCHEMA, "metrics", name))

    def confirm_edge(
        self, cause: str, effect: str, *, sign: str | None = None, lag_days: int | None = None
    ) -> None:
        """Confirm a proposed causal edge, or add one of your own."""
        with changing(self.folder, CAUSAL) as content:
            changes.confirm_edge(content, cause, effect, sign, lag_days)

    def reject_edge(self, cause: str, effect: str) -> None:
        """Remove a causal edge. Set-up does not propose it again."""
        with changing(self.folder, CAUSAL) as content:
            was_proposed = was_offered(self.folder, CAUSAL, "edges", cause, effect)
            changes.reject_edge(content, cause, effect, was_proposed)


def _text(query: object) -> str:
    if not isinstance(query, str):
        raise InputError(f"A query is text, not {type(query).__name__}.")
    return query


def _rows(source: Source, query: str) -> pd.DataFrame:
    limits = load_settings().limits
    result = source.run(query, max_rows=limits.max_rows, seconds=limits.query_seconds)
    if result.cut:
        raise QueryError(f"The result is over max_rows, {limits.max_rows:,}. Narrow the query.")
    return result.frame
